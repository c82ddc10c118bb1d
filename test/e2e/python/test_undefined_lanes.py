"""A lane that nothing gave a value is a fault where it is used, and free anywhere else."""

import linecache
import re

import ml_dtypes
import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS
from support.kernels import Faulted, run

ROWS, COLUMNS = 16, 32
SHAPE = [ROWS, COLUMNS]
TAIL = "uninitialised data: this load has no `pad_value`"


def fault_of(launch, *arguments, **options):
    with pytest.raises(tw.KernelFault) as caught:
        launch(*arguments, **options)
    return str(caught.value)


def line_at_fault(message):
    file, line = re.search(r"at (\S+\.py):(\d+)", message).groups()
    return linecache.getline(file, int(line))


@tw.jit
def total(x, out, n, PAD: tw.ConstExpr = None):
    sums = tw.zeros([256], x.dtype)
    for at in range(0, n, 256):
        sums += tw.copy_in(tw.global_tensor(x, [n]), [at], [256], pad_value=PAD)
    tw.copy_out(sums.sum(), tw.global_tensor(out, [1]), [0])


def test_a_tail_in_a_reused_buffer_faults_at_its_load(target):
    x, out = np.ones(1024, np.float32), np.zeros(1, np.float32)
    message = fault_of(total[1], x, out, 1000, target=target)
    assert TAIL in message and "tw.copy_in" in line_at_fault(message)
    assert "tw.copy_out(sums.sum()" in message
    total[1](x, out, 1024, target=target)
    assert out == 1024
    total[1](x, out, 1000, PAD=0, target=target)
    assert out == 1000


@pytest.mark.parametrize(
    "dtype",
    [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.float16, ml_dtypes.bfloat16],
)
@pytest.mark.parametrize("target", ["cpu", CHIPS[0]])
def test_a_tail_faults_in_every_dtype(target, dtype):
    x, out = np.zeros(512, dtype), np.zeros(1, dtype)
    assert TAIL in fault_of(total[1], x, out, 300, target=target)


@tw.jit
def unrolled(x, out, n, kept, LOADS: tw.ConstExpr[int]):
    sums = tw.zeros([8], x.dtype)
    for k in tw.static_range(LOADS):
        sums += tw.copy_in(tw.global_tensor(x, [n]), [8 * k], [8])
        if k % 10 == 9:
            tw.copy_out(sums, tw.global_tensor(out, [kept]), [0])


def test_a_tail_is_found_among_many_loads():
    x, out = np.ones(240, np.float32), np.zeros(8, np.float32)
    unrolled[1](x, out, 237, 5, 30)
    assert out.tolist() == [30] * 5 + [0] * 3
    for n, kept in [(237, 6), (100, 1)]:
        assert TAIL in fault_of(unrolled[1], x, out, n, kept, 30)


class Case:
    """What the cases work with: `x` is loaded with no padding from `rows` by `columns`."""

    def __init__(self, source, result, rows, columns):
        self.rows, self.columns = rows, columns
        self.source = tw.global_tensor(source, [rows, columns])
        self.whole = tw.global_tensor(result, SHAPE)
        self.clipped = tw.global_tensor(result, [rows, columns], strides=[COLUMNS, 1])
        self.x = tw.copy_in(self.source, [0, 0], SHAPE)

    def store(self, tile):
        tw.copy_out(tile.to(tw.float32), self.clipped, [0, 0])

    def store_all(self, tile):
        tw.copy_out(tile.to(tw.float32), self.whole, [0, 0])

    def in_columns(self):
        return tw.arange(COLUMNS) < self.columns

    def padded(self):
        return tw.copy_in(self.source, [0, 0], SHAPE, pad_value=0)


def row_sums(x):
    return x.sum(1, keepdims=True)


def two_rows(x):
    return (x[-1] + x[ROWS - len(x)])[None]


def softmax(x):
    return np.exp(x) / row_sums(np.exp(x))


@tw.jit
def carried_by_loops(c):
    sums = tw.zeros(SHAPE, tw.float32)
    for step in range(c.rows - c.rows + 2):
        if step == 0:
            sums += c.x
    while sums[0, 0] < 0:
        sums += 1.0
    c.store(sums.sum(1, keep_dims=True))


@tw.jit
def replaced_in_a_loop(c):
    last = tw.empty(SHAPE, tw.float32)
    for step in range(c.rows - c.rows + 2):
        last = tw.copy_in(c.source, [0, (1 - step) * 1000], SHAPE)
    c.store(last)


@tw.jit
def accumulated(c):
    acc = tw.zeros_acc([ROWS, ROWS], tw.float32)
    for step in range(c.rows - c.rows + 3):
        if step != 1:
            tw.matmul_acc(acc, c.x + 0.5, (c.x + 0.5).T)
    tw.copy_out(acc, c.whole, [0, 0], real_shape=[c.rows, c.rows])


@tw.jit
def branched_on(c):
    if c.x[0].max() > 0:
        c.store(c.x)


@tw.jit
def long_chain(c):
    y = c.x
    for _ in tw.static_range(20):
        y = tw.abs(y + 1.0)
    c.store(y.max(1, keep_dims=True))


def scattered(c):
    order = tw.arange(ROWS)
    tw.scatter(c.x, 0, tw.where(order < c.rows, order, -1), c.whole, [0])


# The kernel's part, the axes on which a tail makes it fault, and NumPy's result.
R, C = "rows", "columns"
CASES = {
    "clipped": (lambda c: c.store(c.x * 2), [], lambda x: x * 2),
    "stored whole": (lambda c: c.store_all(c.x), [R, C], lambda x: x),
    "row sums": (lambda c: c.store(c.x.sum(1, keep_dims=True)), [C], row_sums),
    "column maxima": (lambda c: c.store(c.x.max(0)), [R], lambda x: x.max(0)[None]),
    "masked by position": (
        lambda c: c.store(tw.where(c.in_columns(), c.x, 0.0).sum(1, keep_dims=True)),
        [],
        row_sums,
    ),
    "masked one short": (
        lambda c: c.store(
            tw.where(tw.arange(COLUMNS) <= c.columns, c.x, 0.0).sum(1, keep_dims=True)
        ),
        [C],
        row_sums,
    ),
    "masked by data": (
        lambda c: c.store_all(tw.where(c.padded() > 0, c.x, 0.0).sum(0)),
        [],
        lambda x: x.sum(0)[None],
    ),
    "masked by itself": (
        lambda c: c.store(tw.where(c.x > 0, c.x, 0.0).sum(1, keep_dims=True)),
        [C],
        row_sums,
    ),
    "masks combined": (
        lambda c: c.store(((c.x > 2) & c.in_columns()).sum(1, keep_dims=True)),
        [],
        lambda x: row_sums(x > 2),
    ),
    "compared and cast": (
        lambda c: c.store((c.x.to(tw.int64) > 2).sum(1, keep_dims=True)),
        [C],
        lambda x: row_sums(x > 2),
    ),
    "argmax": (
        lambda c: c.store(c.x.argmax(1, keep_dims=True)),
        [C],
        lambda x: x.argmax(1)[:, None],
    ),
    "through a scalar": (
        lambda c: c.store(c.x * c.x.to(tw.int32).max().cast(tw.float32)),
        [R, C],
        lambda x: x * x.max(),
    ),
    "counted softmax": (lambda c: c.store(tw.softmax(c.x, count=c.columns)), [], softmax),
    "softmax": (lambda c: c.store(tw.softmax(c.x)), [C], softmax),
    "sorted": (lambda c: c.store(c.x.sort(1)), [C], lambda x: np.sort(x, 1)),
    "top of each column": (lambda c: c.store(c.x.topk(1, 0)[0]), [R], lambda x: x.max(0)[None]),
    "seeded": (
        lambda c: c.store(tw.rand(c.x.to(tw.int32), 0).max(1, keep_dims=True) < 1),
        [C],
        lambda x: np.ones((len(x), 1)),
    ),
    "running sums": (lambda c: c.store(c.x.cumsum(1)), [], lambda x: x.cumsum(1)),
    "running products": (lambda c: c.store(c.x.cumprod(0)), [], lambda x: x.cumprod(0)),
    "running sums from the end": (
        lambda c: c.store(c.x.cumsum(1, reverse=True)),
        [C],
        lambda x: x[:, ::-1].cumsum(1)[:, ::-1],
    ),
    "reduced by a function": (
        lambda c: c.store(c.x.reduce(1, tw.add, keep_dims=True)),
        [C],
        row_sums,
    ),
    "any": (lambda c: c.store((c.x > 4).any(0)), [R], lambda x: (x > 4).any(0)[None]),
    "rows at run time": (lambda c: c.store(c.x[c.rows - 1] + c.x[-c.rows]), [], two_rows),
    "taken": (
        lambda c: c.store(c.x.take_along_axis(tw.full([1, 1], -1))),
        [C],
        lambda x: x[:, -1:],
    ),
    "reversed": (lambda c: c.store(c.x[:, ::-1]), [C], lambda x: x[:, ::-1]),
    "flattened and back": (
        lambda c: c.store((c.x.ravel() + 1).reshape(SHAPE)),
        [],
        lambda x: x + 1,
    ),
    "halves swapped": (
        lambda c: c.store(tw.concat(c.x[8:], c.x[:8])),
        [R],
        lambda x: np.roll(x, 8, 0),
    ),
    "atomic": (lambda c: tw.atomic_add(c.x[0], c.whole, [0, 0]), [C], lambda x: x[:1]),
    "scattered": (scattered, [C], lambda x: x),
    "branched on": (branched_on, [C], lambda x: x),
    "carried by loops": (carried_by_loops, [C], row_sums),
    "replaced in a loop": (replaced_in_a_loop, [], lambda x: x),
    "long chain": (long_chain, [C], lambda x: x.max(1, keepdims=True) + 20),
}
PRODUCTS = {
    "product": (
        lambda c: c.store((c.x + 0.5) @ tw.full([COLUMNS, 16], 1.0)),
        [C],
        lambda x: row_sums(x + 0.5).repeat(16, 1),
    ),
    "accumulated": (accumulated, [C], lambda x: 2 * (x + 0.5) @ (x + 0.5).T),
}


@tw.jit
def one_of(source, result, rows, columns, chosen, PARTS: tw.ConstExpr):
    for number, part in enumerate(PARTS):
        if chosen == number:
            part(Case(source, result, rows, columns))


@pytest.mark.parametrize("cases", [CASES, PRODUCTS], ids=["vector", "cube"])
def test_a_tail_faults_exactly_where_it_is_used(target, cases):
    parts = tuple(part for part, _, _ in cases.values())
    rng = np.random.default_rng(0)
    for tail, shape in [(None, SHAPE), (R, [ROWS - 3, COLUMNS]), (C, [ROWS, COLUMNS - 5])]:
        x = rng.integers(1, 6, shape).astype(np.float32)
        for number, (name, (_, fatal, reference)) in enumerate(cases.items()):
            out = np.zeros(SHAPE, np.float32)
            try:
                one_of[1](x, out, *shape, number, parts, target=target)
            except tw.KernelFault as fault:
                assert tail in fatal and TAIL in str(fault), f"{name}, {tail}: {fault}"
                continue
            assert tail not in fatal, f"{name} passed with a tail of {tail}"
            expected = np.zeros_like(out)
            part = reference(x)
            expected[: part.shape[0], : part.shape[1]] = part
            np.testing.assert_allclose(out, expected, rtol=1e-5, err_msg=f"{name}, {tail}")


@tw.jit
def in_place(x, n, limit):
    xs = tw.global_tensor(x, [n])
    for _ in range(2):
        known = tw.copy_in(xs, [0], [64], pad_value=0)
        tw.copy_out(known + tw.where(known < limit, tw.copy_in(xs, [0], [64]), 0.0).sum(), xs, [0])


def test_a_mask_may_come_from_what_the_kernel_stored(target):
    x = np.full(10, -1, np.float32)
    in_place[1](x, 10, 0.0, target=target)
    assert (x == -121).all()
    assert TAIL in fault_of(in_place[1], x, 10, 0.5, target=target)


@tw.jit
def window(x, out, row, column, low):
    t = tw.copy_in(tw.global_tensor(x, [2, 8]), [0, 0], [2, 8])
    part = tw.copy(t, [row, column], [2, 8])
    keep = (tw.arange(8) >= low) & (tw.arange(2)[:, None] >= -row)
    tw.copy_out(tw.where(keep, part, 0), tw.global_tensor(out, [2, 8]), [0, 0])
    first = tw.copy(t[0], [-1], [8])
    tw.copy_out(tw.where(tw.arange(8) > 0, first, 0), tw.global_tensor(out, [24]), [16])


def test_a_window_may_start_before_its_tile(target):
    x, out = np.arange(1, 17, dtype=np.int32).reshape(2, 8), np.zeros((3, 8), np.int32)
    for row, column in [(0, 0), (0, -1), (-1, 0), (-1, -3), (0, -8)]:
        window[1](x, out, row, column, -column, target=target)
        assert (out[:2] == np.pad(x, [(-row, 0), (-column, 0)])[:2, :8]).all()
        assert (out[2] == np.arange(8)).all()
    for column, low in [(-2, 1), (1, 0)]:
        message = fault_of(window[1], x, out, 0, column, low, target=target)
        assert "reaches outside its tile" in message and "part =" in line_at_fault(message)


@tw.jit
def indexed(x, out, first, count, chosen):
    xs, outs = tw.global_tensor(x, [8, 8]), tw.global_tensor(out, [8, 8])
    index = tw.arange(8) + first
    if chosen == 0:
        taken = tw.reindex(tw.copy_in(xs, [0, 0], [8]), index)
        tw.copy_out(taken, outs, [0, 0], real_shape=[count])
    elif chosen == 1:
        rows = tw.gather(xs, [0], 0, index, check_bounds=False, num_indices=count)
        tw.copy_out(rows, outs, [0, 0])
    elif chosen == 2:
        rows = tw.copy_in(xs, [0, 0], [8, 8])
        tw.scatter(rows, 0, index, outs, [0], check_bounds=False, num_indices=count)
    else:
        tw.copy_out(tw.empty([8], tw.int32), outs, [0, 0], real_shape=[count])


def test_an_index_out_of_range_and_an_empty_tile_fault(target):
    # The arrays are longer than the tensors, so that only the index is at fault.
    x = np.arange(128, dtype=np.int32).reshape(16, 8)
    for chosen, name in enumerate(["reindex", "gather", "scatter"]):
        out = np.zeros_like(x)
        indexed[1](x, out, 4, 4, chosen, target=target)
        got, expected = [(out[0, :4], x[0, 4:]), (out[:4], x[4:8]), (out[4:8], x[:4])][chosen]
        assert (got == expected).all()
        for first, count in [(4, 8), (4, 5), (-1, 1)]:
            message = fault_of(indexed[1], x, out, first, count, chosen, target=target)
            assert "out of bounds: an index" in message and name in line_at_fault(message)
    indexed[1](x, out, 0, 0, 3, target=target)
    assert "tw.empty" in line_at_fault(fault_of(indexed[1], x, out, 0, 1, 3, target=target))


@tw.jit
def ratios(x, y, out, n):
    a = tw.copy_in(tw.global_tensor(x, [n]), [0], [16], pad_value=0)
    b = tw.copy_in(tw.global_tensor(y, [n]), [0], [16], pad_value=0)
    ratio = a / b
    total = tw.where(a < 0, 0.0, ratio).cumsum()
    tw.copy_out(total * 2, tw.global_tensor(out, [n]), [0])


def test_check_nan_names_the_op_that_makes_one(target):
    def launch(x, y, **options):
        out = np.zeros(len(x), np.float32)
        ratios[1](np.float32(x), np.float32(y), out, len(x), target=target, **options)
        return out.tolist()

    # The padding's 0 / 0 is not stored, a NaN is masked away, and another is an input.
    assert launch([1, -np.inf], [2, np.inf], check_nan=True) == [1, 1]
    assert np.isnan(launch([np.nan], [1], check_nan=True)).all()
    message = fault_of(launch, [1, 0], [1, 0], check_nan=True)
    assert "makes a NaN" in message and "a / b" in line_at_fault(message)
    assert "cumsum" in line_at_fault(fault_of(launch, [1, 1], [0.0, -0.0], check_nan=True))
    assert np.isnan(launch([0], [0])).all()


@tw.jit
def product(x, y, out):
    acc = tw.zeros_acc([16, 16], tw.float32)
    for depth in range(0, 32, 16):
        a = tw.copy_in(tw.global_tensor(x, [16, 32]), [0, depth], [16, 16])
        tw.matmul_acc(acc, a, tw.copy_in(tw.global_tensor(y, [32, 16]), [depth, 0], [16, 16]))
    tw.copy_out(acc, tw.global_tensor(out, [16, 16]), [0, 0])


def test_check_nan_follows_an_accumulator():
    x, y, out = np.ones((16, 32), np.float32), np.ones((32, 16), np.float32), np.float32([0] * 256)
    x[0, 0] = np.nan
    product[1](x, y, out, target="cpu", check_nan=True)
    assert np.isnan(out[:16]).all() and (out[16:] == 32).all()
    x[1, 0], x[1, 16] = np.inf, -np.inf
    message = fault_of(product[1], x, y, out, target="cpu", check_nan=True)
    assert "matmul_acc" in line_at_fault(message)


MASKED = """
!t = tensor<64xf32, #asctile.local<UB>>
!g = tensor<64xf32, #asctile.global>
func.func @kernel(%x: memref<*xf32, 22>, %count: i64, %stored: i32) {
  %c0 = arith.constant 0 : i32
  %g = asctile.tensor %x() : memref<*xf32, 22>, !g
  %t = asctile.load %g[%c0] : !g, !t
  asctile.count_mask %count {
    %twice = arith.addf %t, %t : !t
    asctile.store %twice, %g[%c0], (%stored) : !t, !g
  }
  return
}
"""


def test_a_mask_with_no_fill_leaves_lanes_undefined(target):
    x = np.ones(64, np.float32)
    run(MASKED, x, 10, 10, target=target)
    assert x.tolist() == [2] * 10 + [1] * 54
    with pytest.raises(Faulted, match=r":9:.*leaves lanes without a value"):
        run(MASKED, x, 10, 11, target=target)


@tw.jit
def scaled_sum(x, out, gain):
    total = tw.copy_in(tw.global_tensor(x, [8]), [0], [8]).sum()
    tw.copy_out(total * gain, tw.global_tensor(out, [1]), [0])


def test_check_nan_follows_scalars(target):
    x, out = np.full(8, np.inf, np.float32), np.zeros(1, np.float32)
    launch = scaled_sum[1]
    assert "total * gain" in line_at_fault(fault_of(launch, x, out, 0.0, check_nan=True))
    x[3] = -np.inf
    assert ".sum()" in line_at_fault(fault_of(launch, x, out, 1.0, check_nan=True))


@tw.jit
def first_core_only(x, squares, doubles):
    xs = tw.global_tensor(x, [16, 16])
    if tw.sub_block_idx() == 0:
        square = tw.copy_in(xs, [0, 0], [16, 16], "L1") @ tw.copy_in(xs, [0, 0], [16, 16], "L1")
        tw.copy_out(square, tw.global_tensor(squares, [16, 16]), [0, 0])
        tw.copy_out(tw.copy_in(xs, [0, 0], [16]) * 2, tw.global_tensor(doubles, [16]), [0])


def test_a_kernel_that_only_a_chip_takes_still_runs():
    arrays = [np.ones((16, 16), np.float32) for _ in range(3)]
    with pytest.raises(tw.CompileError, match="take this branch together"):
        first_core_only[1](*arrays, cv_ratio=2, target="cpu")
    first_core_only[1](*arrays, cv_ratio=2, target=CHIPS[0])
    assert (arrays[1] == 16).all() and (arrays[2][0] == 2).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_a_tail_is_found_where_the_vector_cores_part(chip):
    @tw.jit(cv_ratio=2, target=chip)
    def kernel(x, squares, out, n, PAD: tw.ConstExpr):
        xs, flat = tw.global_tensor(x, [16, 16]), tw.global_tensor(x, [n])
        if tw.sub_block_idx() == 0:
            tile = tw.copy_in(xs, [0, 0], [16, 16], "L1")
            tw.copy_out(tile @ tile, tw.global_tensor(squares, [16, 16]), [0, 0])
            sums = tw.zeros([32], tw.float32)
            for at in range(0, n, 32):
                sums += tw.copy_in(flat, [at], [32], pad_value=PAD)
            tw.copy_out(sums, tw.global_tensor(out, [32]), [0])

    x, squares, out = (np.ones(shape, np.float32) for shape in [(16, 16), (16, 16), 32])
    kernel[1](x, squares, out, 250, 0)
    assert out.sum() == 250 and (squares == 16).all()
    assert "pad_value=PAD" in line_at_fault(fault_of(kernel[1], x, squares, out, 250, None))
