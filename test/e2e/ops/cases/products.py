"""Matrix products, with their operands' forms and the ways out of L0C."""

import numpy as np
from e2e.ops.cases.casts import reference as cast_reference
from e2e.ops.table import FLOATS, cases, wide
from support.kernels import DTYPES

OPERANDS = [*FLOATS, "i8"]
# The tiles' M, N and K, and those of the data.
SIZES = {
    "aligned": ((32, 64, 96), (32, 64, 96)),
    "ragged": ((32, 64, 96), (19, 45, 70)),
    "odd tiles": ((19, 45, 70), (19, 45, 70)),
    "one row": ((1, 17, 5), (1, 17, 5)),
}


def sum_type(dtype):
    return "i32" if dtype == "i8" else "f32"


def whole_numbers(k, dtype, shape, size=5):
    """Operands whose products are exact in any order."""
    return k.random("i8", shape, -size, size).astype(DTYPES[dtype])


def operand(k, array, shape, memory, transposed=False):
    if not transposed:
        return k.tile(array, shape, memory=memory)
    source = k.tile(array.T, shape[::-1], memory=memory)
    return k.convert(
        "asctile.transpose", source, shape=shape, suffix=", [1 : i32, 0 : i32]", memory=memory
    )


def product(k, *operands, attributes=""):
    names, types = ", ".join(map(str, operands)), ", ".join(tile.type for tile in operands)
    shape = (operands[0].shape[0], operands[1].shape[1])
    text = f"asctile.matmul {names} {attributes} : {types} -> $T"
    return k.op(text, sum_type(operands[0].dtype), shape, "L0C")


def accumulate(k, total, left, right):
    k.emit(f"asctile.matmul_acc {total}, {left}, {right} : {total.type}, {left.type}, {right.type}")


def exact_product(k, dtype, sizes, size=5):
    (m, n, depth), data = SIZES[sizes]
    a = whole_numbers(k, dtype, (data[0], data[2]), size)
    b = whole_numbers(k, dtype, (data[2], data[1]), size)
    result = product(k, operand(k, a, (m, depth), "L0A"), operand(k, b, (depth, n), "L0B"))
    return result, (wide(a) @ wide(b) + 0.0).astype(DTYPES[sum_type(dtype)])


@cases(dtype=OPERANDS, sizes=SIZES, transposed=["", "a", "b"])
def matmul(k, dtype, sizes, transposed):
    (m, n, depth), data = SIZES[sizes]
    a, b = k.random(dtype, (data[0], data[2])), k.random(dtype, (data[2], data[1]))
    left = operand(k, a, (m, depth), "L0A", transposed == "a")
    result = product(k, left, operand(k, b, (depth, n), "L0B", transposed == "b"))
    if dtype == "i8":
        k.expect(result, a.astype(np.int32) @ b.astype(np.int32))
    else:
        k.expect(result, wide(a) @ wide(b), "f32", magnitude=np.abs(wide(a)) @ np.abs(wide(b)))


@cases(dtype=FLOATS, bias=FLOATS, form=["matmul", "accumulator"])
def with_bias(k, dtype, bias, form):
    a, b = whole_numbers(k, dtype, (19, 70)), whole_numbers(k, dtype, (70, 45))
    row = whole_numbers(k, bias, (45,), 100)
    left, right = k.tile(a, (32, 80), memory="L0A"), k.tile(b, (80, 48), memory="L0B")
    offsets = k.tile(row, (48,), memory="BT")
    if form == "matmul":
        result = product(k, left, right, offsets)
    else:
        result = k.op(f"asctile.accumulator {offsets} : $T, {offsets.type}", "f32", (32, 48), "L0C")
        accumulate(k, result, left, right)
    k.expect(result, wide(a) @ wide(b) + wide(row), "f32")


@cases()
def hf32_drops_the_low_bits_and_is_switched_off(k):
    # The extra bit is far below the last that HF32 keeps.
    a = whole_numbers(k, "f32", (16, 16))
    noisy, identity = a * np.float32(1 + 2**-18), np.eye(16, dtype=np.float32)
    left, right = k.tile(noisy, memory="L0A"), k.tile(identity, memory="L0B")
    k.expect(product(k, left, right, attributes="{hf32}"), wide(a), "f32")
    k.expect(product(k, left, right), wide(noisy), "f32")


@cases(
    mode=[
        ("f16", "f32"),
        ("f16", "f16"),
        ("f16", "bf16"),
        ("f16", "i8"),
        ("i8", "i32"),
        ("i8", "f16"),
        ("i8", "i8"),
    ],
    relu=[False, True],
    sizes=["aligned", "ragged"],
)
def store_fixpipe(k, mode, relu, sizes):
    dtype, stored = mode
    result, expected = exact_product(k, dtype, sizes, 5 if stored == "i8" else 30)
    expected = cast_reference(
        np.maximum(expected, 0) if relu else expected, result.dtype, stored, "rint"
    )
    flags = ["quantize"] * (stored != result.dtype) + ["relu"] * relu
    k.store(result, k.output(expected), op="store_fixpipe", attributes=f"{{{', '.join(flags)}}}")


@cases(steps=[("relu",), ("f16",), ("relu", "bf16"), ("f16", "relu")], rewritten=True)
def epilogue_in_l0c(k, steps):
    result, expected = exact_product(k, "f16", "ragged", 30)
    for step in steps:
        if step == "relu":
            result, expected = (
                k.same("asctile.relu", result),
                np.maximum(expected, 0).astype(expected.dtype),
            )
        else:
            result = k.convert("asctile.cast <default>", result, step, memory="L0C")
            expected = expected.astype(DTYPES[step])
    k.expect(result, expected)


@cases(dtype=["f16", "bf16", "i8"], side=["L0A", "L0B"], sizes=["aligned", "odd tiles"])
def chain_through_l1(k, dtype, side, sizes):
    first, values = exact_product(k, dtype, sizes, 1)
    (m, n), origin = first.shape, k.indices([0, 0])
    text = f"asctile.copy_fixpipe {first}[{origin}] {{quantize}} : {first.type}, $T"
    staged = k.op(text, dtype, first.shape, "L1")
    again = k.op(f"asctile.copy {staged}[{origin}] : {staged.type}, $T", dtype, first.shape, side)
    other = whole_numbers(k, dtype, (n, 23) if side == "L0A" else (23, m))
    if side == "L0A":
        result, exact = product(k, again, k.tile(other, memory="L0B")), wide(values) @ wide(other)
    else:
        result, exact = product(k, k.tile(other, memory="L0A"), again), wide(other) @ wide(values)
    k.expect(result, (exact + 0.0).astype(DTYPES[result.dtype]))


@cases(dtype=OPERANDS, depth=[0, 32, 150], start=["accumulator", "product"], rewritten=True)
def k_loop(k, dtype, depth, start):
    """A loop of no trips stores zeros, and a first product needs no move within L0C."""
    a, b = whole_numbers(k, dtype, (19, depth)), whole_numbers(k, dtype, (depth, 45))
    left, right = k.input(a), k.input(b)

    def operands(at):
        return k.load(left, (32, 32), [0, at], memory="L0A"), k.load(
            right, (32, 64), [at, 0], memory="L0B"
        )

    if start == "product":
        total = product(k, *operands(0))
    else:
        total = k.op("asctile.accumulator : $T", sum_type(dtype), (32, 64), "L0C")
    bounds = (32 if start == "product" else 0, k.scalar(depth), 32)
    k.loop(bounds, lambda at: accumulate(k, total, *operands(at)), unroll=2)
    k.expect(total, (wide(a) @ wide(b) + 0.0).astype(DTYPES[total.dtype]))


@cases(rewritten=True)
def accumulator_read_between_products(k):
    a, b = whole_numbers(k, "f16", (16, 16)), whole_numbers(k, "f16", (16, 16))
    left, right = k.tile(a, memory="L0A"), k.tile(b, memory="L0B")
    total = k.op("asctile.accumulator : $T", "f32", (16, 16), "L0C")
    for times in (1, 2):
        accumulate(k, total, left, right)
        k.expect(k.same("asctile.relu", total), np.maximum(times * wide(a) @ wide(b), 0), "f32")
