"""The cube core's transfers and accumulators, where it needs no vector core.

A tile of three fractals by three tells the layouts apart. The products are of whole numbers, so
they are exact.
"""

import numpy as np
from e2e.ops.cases.products import OPERANDS, accumulate, product, sum_type, whole_numbers
from e2e.ops.kernel import UNWRITTEN
from e2e.ops.table import cases, wide
from support.kernels import DTYPES


def window(array, at, shape, real=None):
    """The window of `array` at `at`, zero past its edges and past the real shape."""
    tile = np.zeros(shape, array.dtype)
    for index in np.ndindex(*np.maximum(real or shape, 0)):
        source = np.add(at, index)
        if ((source >= 0) & (source < array.shape)).all():
            tile[index] = array[tuple(source)]
    return tile


def placed(tile, at, shape, real=None):
    """An unwritten array of `shape`, after `tile` is stored at `at`."""
    back = [-offset for offset in at]
    stored = window(np.ones(tile.shape, bool), [0, 0], tile.shape, real)
    return np.where(window(stored, back, shape), window(tile, back, shape), UNWRITTEN).astype(
        tile.dtype
    )


def exact(left, right):
    return (wide(left) @ wide(right) + 0.0).astype(
        np.int32 if left.dtype == np.int8 else np.float32
    )


def expect_operand(k, operand, values, side):
    """Checks a tile in L0A or L0B by multiplying it with another."""
    if side == "L0A":
        other = whole_numbers(k, operand.dtype, (values.shape[1], 20))
        k.expect(product(k, operand, k.tile(other, memory="L0B")), exact(values, other))
    else:
        other = whole_numbers(k, operand.dtype, (20, values.shape[0]))
        k.expect(product(k, k.tile(other, memory="L0A"), operand), exact(other, values))


def copy(k, source, at, shape, memory, dtype=None, op="copy", attributes=""):
    text = f"asctile.{op} {source}[{k.indices(at)}] {attributes} : {source.type}, $T"
    return k.op(text, dtype or source.dtype, shape, memory)


def times(k, count, unit):
    """A run-time offset that is known to be a multiple of `unit`."""
    return k.same("arith.muli", k.scalar(count), k.constant(unit))


def sums(k, dtype="f16", shape=(40, 50), size=5):
    a, b = (
        whole_numbers(k, dtype, (shape[0], 9), size),
        whole_numbers(k, dtype, (9, shape[1]), size),
    )
    return product(k, k.tile(a, memory="L0A"), k.tile(b, memory="L0B")), exact(a, b)


# The row, the column in units of 32, and the real shape.
CLIPS = {
    "above left": (-21, -1, None),
    "below right": (35, 1, None),
    "outside": (70, 0, None),
    "real shape": (3, 0, (18, 37)),
    "no rows": (0, 0, (0, 37)),
}


@cases(dtype=["f16", "f32", "i8"], clip=CLIPS, side=["L0A", "L0B"])
def load_is_zero_where_clipped(k, dtype, clip, side):
    row, column, real = CLIPS[clip]
    array = whole_numbers(k, dtype, (60, 75))
    at, limits = [k.scalar(row), times(k, column, 32)], real and [k.scalar(n) for n in real]
    tile = k.load(k.input(array), (48, 80), at, real=limits, memory=side)
    expect_operand(k, tile, window(array, (row, column * 32), (48, 80), real), side)


@cases(dtype=["f16", "f32"], pitch=[100, 70_000])
def rows_of_a_view(k, dtype, pitch):
    """The longer pitch is past the field of the instruction."""
    array = whole_numbers(k, dtype, (19, pitch))
    suffix = f" offset({k.constant(7)}) strides({k.scalar(pitch, 'i64')} : i64)"
    view = k.view(k.pointer(array), (19, 40), suffix=suffix)
    expect_operand(
        k, k.load(view, (32, 48), memory="L0A"), window(array[:, 7:47], (0, 0), (32, 48)), "L0A"
    )


@cases(plane=[1, 3])
def matrix_of_a_higher_rank(k, plane):
    array = whole_numbers(k, "f16", (3, 20, 40))
    tile = k.load(k.input(array), (20, 40), [k.scalar(plane, "i64"), 0, 0], memory="L0B")
    expect_operand(k, tile, array[plane] if plane < 3 else 0 * array[0], "L0B")


@cases(dtype=OPERANDS, side=["L0A", "L0B"], transposed=[False, True])
def window_of_l1(k, dtype, side, transposed):
    array = whole_numbers(k, dtype, (104, 140))
    values = array[32:101, 64:107]
    flag = f"{{asctile.transpose_{side[-1].lower()}}}" if transposed else ""
    values = values.T if transposed else values
    at = [times(k, 1, 32), times(k, 2, 32)]
    tile = copy(k, k.tile(array, memory="L1"), at, values.shape, side, attributes=flag)
    expect_operand(k, tile, values, side)


@cases(dtype=["f16", "f32"], side=["L0A", "L0B"])
def unaligned_window_is_loaded_again(k, dtype, side):
    array = whole_numbers(k, dtype, (50, 70))
    staged = k.load(k.input(array), real=[k.scalar(40), k.scalar(30)], memory="L1")
    tile = copy(k, staged, [5, 3], (40, 40), side)
    expect_operand(k, tile, window(array[:40, :30], (5, 3), (40, 40)), side)


@cases(dtype=["f16", "f32"])
def window_of_a_bias(k, dtype):
    row = whole_numbers(k, dtype, (64,), 100)
    bias = copy(k, k.tile(row, memory="L1"), [times(k, 3, 16)], (16,), "BT")
    a, b = whole_numbers(k, "f16", (20, 9)), whole_numbers(k, "f16", (9, 16))
    result = product(k, k.tile(a, memory="L0A"), k.tile(b, memory="L0B"), bias)
    k.expect(result, wide(a) @ wide(b) + wide(row[48:]), "f32")


@cases(clip=CLIPS)
def store_is_clipped(k, clip):
    row, column, real = CLIPS[clip]
    result, values = sums(k)
    out = k.output(placed(values, (row, column * 32), (60, 75), real))
    k.store(result, out, [k.scalar(row), times(k, column, 32)], real and map(k.scalar, real))


@cases(
    mode=[("f16", "f16"), ("f16", "i8"), ("i8", "i8")],
    part=[((0, 0), (40, 64)), ((5, 16), (30, 37))],
)
def part_of_a_product_goes_to_l1(k, mode, part):
    (at, shape), (result, values) = part, sums(k, mode[0], (40, 64), 2)
    staged = copy(k, result, at, shape, "L1", mode[1], "copy_fixpipe", "{quantize, relu}")
    expected = window(np.maximum(values, 0), at, shape).astype(DTYPES[mode[1]])
    expect_operand(k, copy(k, staged, [0, 0], shape, "L0A"), expected, "L0A")


@cases(kind=["Add", "Max", "Min"], dtype=["f16", "i8"], blocks=3)
def atomic_from_l0c(k, kind, dtype):
    result, values = sums(k, dtype)
    before = whole_numbers(k, result.dtype, (37, 45), 20)
    part = values[:37, :45]
    after = {
        "Add": before + 3 * part,
        "Max": np.maximum(before, part),
        "Min": np.minimum(before, part),
    }
    out = k.output(after[kind], initial=before)
    k.store(result, out, op=f"atomic_rmw <{kind}>")


@cases(start=["f16", "i8", "bias"], rounds=[0, 3], rewritten=True)
def accumulator_starts_afresh_on_every_path(k, start, rounds):
    """Pass `n` makes a new accumulator, and adds `min(n, rounds)` products under a branch."""
    dtype = "f16" if start == "bias" else start
    a, b = whole_numbers(k, dtype, (20, 9)), whole_numbers(k, dtype, (9, 40))
    row = whole_numbers(k, "f32", (40,), 50) if start == "bias" else 0
    counts = [min(number, rounds) for number in (2, 0, 1)]
    out = k.output(np.stack([count * exact(a, b) + row for count in counts]), dynamic=False)
    numbers = k.input(np.array([2, 0, 1], np.int32), dynamic=False)
    left, right = k.tile(a, memory="L0A"), k.tile(b, memory="L0B")
    bias = k.tile(row, memory="BT") if start == "bias" else None

    def one_pass(index):
        text = (
            f"asctile.accumulator {bias} : $T, {bias.type}" if bias else "asctile.accumulator : $T"
        )
        total = k.op(text, sum_type(dtype), (20, 40), "L0C")
        number = k.op(f"asctile.get_value {numbers}[{index}] : {numbers.type}", "i32")

        def one_round(step):
            k.branch(k.less(step, number), lambda: accumulate(k, total, left, right))

        k.loop((0, k.scalar(rounds), 1), one_round)
        k.store(total, out, [index, 0, 0])

    k.loop((0, 3, 1), one_pass)


@cases(pitch=[60, -60], width=["i32", "i64"])
def product_goes_to_rows_of_a_view(k, pitch, width):
    result, values = sums(k)
    expected = placed(values[:: 1 if pitch > 0 else -1], (0, 0), (40, 60))
    first = k.constant(0 if pitch > 0 else 39 * 60)
    suffix = f" offset({first}) strides({k.scalar(pitch, width)} : {width})"
    k.store(result, k.view(k.output_pointer(expected), (40, 50), suffix=suffix), [0, 0])
