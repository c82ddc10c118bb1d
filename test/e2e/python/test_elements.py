"""`load`, `store` and atomics with a tile of offsets."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.sources import underlined
from e2e.python.targets import CHIPS
from ml_dtypes import float8_e4m3fn

RNG = np.random.default_rng(0)


@tw.jit
def take(src, picks, dst, n, TILE: tw.ConstExpr[int] = 256):
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        offsets = tw.copy_in(tw.global_tensor(picks, [n]), [at], [TILE])
        tw.copy_out(tw.load(src, offsets), tw.global_tensor(dst, [n]), [at])


@tw.jit
def put(src, picks, dst, n, TILE: tw.ConstExpr[int] = 256, MASKED: tw.ConstExpr[bool] = True):
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        offsets = tw.copy_in(tw.global_tensor(picks, [n]), [at], [TILE])
        values = tw.copy_in(tw.global_tensor(src, [n]), [at], [TILE])
        tw.store(dst, offsets, values, tw.arange(TILE) + at < n if MASKED else None)


@tw.jit
def shifted(src, dst, by, n):
    at = tw.arange(64)
    tw.store(dst, at, tw.load(src + by, at, at < n, other=-1))


def test_a_tail_needs_no_mask_if_it_is_not_stored(target):
    src, picks = RNG.random((30, 100), np.float32), RNG.integers(0, 3000, 700, np.int32)
    dst = np.empty(700, np.float32)
    take[2](src, picks, dst, 700)
    np.testing.assert_array_equal(dst, src.ravel()[picks])


def test_blocks_store_to_neighbouring_bytes(target):
    src, picks = RNG.integers(0, 256, 700, np.uint8), RNG.permutation(700).astype(np.int16)
    dst = np.empty_like(src)
    put[3](src, picks, dst, 700)
    np.testing.assert_array_equal(dst[picks], src)


@pytest.mark.parametrize("kernel", [take, put])
def test_an_offset_outside_the_array_is_a_fault_at_its_line(target, kernel):
    memory = np.zeros(30, np.float32)
    for wild in [-1, 10, 2**31 - 1, -(2**31), 2**32, -(2**63)]:
        picks = np.array([0, 9, wild, *range(7)], np.int64)
        with pytest.raises(tw.KernelFault, match="an offset lies outside the array") as fault:
            kernel[1](np.ones(10, np.float32), picks, memory[10:20], 10)
        assert underlined(str(fault.value))[0].startswith(("tw.load(", "tw.store("))
    assert not memory[:10].any()
    assert not memory[20:].any()


def test_a_range_is_checked_likewise(target):
    src, dst = np.arange(100, dtype=np.int32), np.empty(64, np.int32)
    for by, n in [(36, 64), (90, 10), (-5, 0), (1000, -3)]:
        shifted[1](src, dst, by, n)
        np.testing.assert_array_equal(dst, np.where(np.arange(64) < n, np.arange(64) + by, -1))
    for by, n in [(37, 64), (90, 11), (-1, 1)]:
        with pytest.raises(tw.KernelFault, match="an offset lies outside the array") as fault:
            shifted[1](src, dst, by, n)
        assert underlined(str(fault.value))[0].startswith("tw.load(")


@pytest.mark.parametrize("dtype", [tw.int32, tw.int64])
def test_a_mask_of_ranges_that_wraps_is_a_fault(target, dtype):
    @tw.jit
    def above_zero(src, dst, start):
        at = tw.arange(64)
        tw.store(dst, at, tw.load(src, at, mask=(at + start).to(dtype) > 0, other=-1))

    src, dst = np.arange(64, dtype=np.int32), np.empty(64, np.int32)
    for start in [2**31 - 64, -5, -(2**31)]:
        above_zero[1](src, dst, start)
        np.testing.assert_array_equal(dst, np.where(src + start > 0, src, -1))
    with pytest.raises(tw.KernelFault, match="mask wraps"):
        above_zero[1](src, dst, 2**31 - 63)


def test_an_undefined_offset_is_a_fault_where_it_is_used(target):
    @tw.jit
    def total(src, picks, dst):
        offsets = tw.copy_in(tw.global_tensor(picks), [0], [16])
        tw.copy_out(tw.load(src, offsets).sum(), tw.global_tensor(dst), [0])

    src, picks = np.ones(10, np.float32), np.arange(10, dtype=np.int32)
    with pytest.raises(tw.KernelFault, match="uninitialised data"):
        total[1](src, picks, np.empty_like(src))
    with pytest.raises(tw.KernelFault, match="uninitialised data"):
        put[1](src, picks, np.empty_like(src), 10, MASKED=False)


def test_operands_broadcast(target):
    @tw.jit
    def kernel(src, flags, out, marks, n):
        rows, columns = tw.arange(3)[:, None, None], tw.arange(5)
        is_on = tw.load(flags, tw.arange(4)[:, None])
        other = columns.to(tw.float16)
        tile = tw.load(src + 20, rows * rows - columns * 3, is_on, other)
        tw.copy_out(tile, tw.global_tensor(out), [0, 0, 0])
        tw.store(marks, columns * columns, True, n > 0)
        tw.store(marks, columns + 1, True, n < 0)

    src, flags = RNG.random(30).astype(np.float16), np.array([True, False, True, True])
    out, marks = np.empty((3, 4, 5), np.float16), np.zeros(20, bool)
    kernel[1](src, flags, out, marks, 1)
    rows, _, columns = np.indices(out.shape)
    expected = np.where(flags[:, None], src[20 + rows * rows - columns * 3], columns)
    np.testing.assert_array_equal(out, expected)
    assert np.flatnonzero(marks).tolist() == [0, 1, 4, 9, 16]


def test_a_strided_array_is_reached_through_its_strides(target):
    whole = RNG.random((20, 30), np.float32)
    rows, columns = RNG.integers(0, 20, (2, 256), np.int32)
    dst = np.empty(256, np.float32)
    take[1](whole[:, :20], rows * 30 + columns, dst, 256)
    np.testing.assert_array_equal(dst, whole[rows, columns])
    with pytest.raises(tw.KernelFault, match="between"):
        take[1](whole[:, :20], np.full(256, 25, np.int32), dst, 256)


def test_storage_dtypes_as_elements_and_as_offsets(target):
    for dtype, index in [
        (np.uint32, np.uint64),
        (np.float64, np.uint8),
        (float8_e4m3fn, np.uint32),
    ]:
        src, picks = RNG.uniform(0, 200, 100).astype(dtype), RNG.permutation(100).astype(index)
        moved, back = np.empty_like(src), np.empty_like(src)
        take[1](src, picks, moved, 100)
        put[1](moved, picks, back, 100)
        assert moved.tobytes() == src[picks].tobytes()
        assert back.tobytes() == src.tobytes()


def test_a_load_keeps_its_order_with_stores_through_another_name(target):
    @tw.jit
    def kernel(a, b, out):
        at = tw.arange(200) * 7 % 200
        before = tw.load(a, at)
        for _ in range(3):
            tw.store(b, at, tw.load(a, 199 - at) + 1)
        tw.copy_out(
            before + tw.copy_in(tw.global_tensor(a), [0], [200]), tw.global_tensor(out), [0]
        )

    a, out = np.arange(200, dtype=np.int32), np.empty(200, np.int32)
    expected = a[np.arange(200) * 7 % 200] + a[::-1] + 3
    kernel[1](a, a, out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("chip", CHIPS)
def test_tiles_beyond_ub_are_cut_and_the_last_lane_still_wins(chip):
    n = 50_001
    src, picks = RNG.random(n, np.float32), RNG.integers(0, 5000, n, np.int32)
    dst, expected = np.zeros(n, np.float32), np.zeros(n, np.float32)
    expected[picks] = src
    put[1](src, picks, dst, n, TILE=n, target=chip)
    np.testing.assert_array_equal(dst, expected)
    take[1](src, picks, dst, n, TILE=n, target=chip)
    np.testing.assert_array_equal(dst, src[picks])


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("shape", [(700, 130), (3, 70_000)])
def test_runs_beyond_ub_are_cut(chip, shape):
    @tw.jit
    def kernel(x, rows, y, n, SHAPE: tw.ConstExpr):
        columns = tw.arange(SHAPE[1])
        at = tw.copy_in(tw.global_tensor(rows), [0], SHAPE[:1])[:, None] * SHAPE[1] + columns
        tw.store(y, at, tw.load(x, at, columns < n) * 2, columns < n)

    x, y = RNG.random(shape, np.float32), np.zeros(shape, np.float32)
    kernel[1](x, RNG.permutation(shape[0]).astype(np.int32), y, shape[1] - 5, shape, target=chip)
    np.testing.assert_array_equal(y, 2 * x * (np.arange(shape[1]) < shape[1] - 5))


@tw.jit(cv_ratio=2)
def product_by_pointers(a, b, c, m, n, k, c_stride, TILE: tw.ConstExpr[int] = 64):
    rows = (tw.block_idx(0) * TILE + tw.arange(TILE))[:, None]
    columns = tw.block_idx(1) * TILE + tw.arange(TILE)
    acc = tw.zeros_acc([TILE, TILE], tw.float32)
    places = rows * k + tw.arange(TILE)
    for start in range(0, k, TILE):
        depth = start + tw.arange(TILE)
        left = tw.load(a, places, (rows < m) & (depth < k))
        right = tw.load(b, depth[:, None] + columns * k, (depth[:, None] < k) & (columns < n))
        tw.matmul_acc(acc, left, right)
        places += TILE
    tw.store(c, rows * c_stride + columns, acc, (rows < m) & (columns < n))


def test_a_product_in_the_style_of_pointers_uses_windows(target, capsys):
    a, b = (RNG.integers(-4, 5, (size, 150)).astype(np.float16) for size in (100, 70))
    c = np.empty((100, 70), np.float32)
    product_by_pointers[2, 2](a, b, c, 100, 70, 150, 70, remarks=True)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T)
    assert capsys.readouterr().err.count("these elements are a window") >= 2


@pytest.mark.parametrize("chip", CHIPS)
def test_modelled_cost(chip):
    def cycles(kernel, *arguments, **options):
        with tw.profile() as profile:
            kernel[1](*arguments, target=chip, **options)
        return profile.cycles

    n = 4096
    src, dst = np.ones(1 << 22, np.float32), np.zeros(n, np.float32)
    close, apart = (RNG.integers(0, size, n, np.int32) for size in (n, src.size))
    near = cycles(take, src, close, dst, n, TILE=1024)
    assert near < cycles(take, src, apart, dst, n, TILE=1024) / 5
    dst[:] = 0
    assert cycles(take, src, close, dst, n, TILE=1024, timing_only=True) == near
    assert not dst.any()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x, at: tw.load(x, 3), "must be a tile of integers.*use `copy_in`"),
        (lambda x, at: tw.load(x, at * 0.5), "must be a tile of integers"),
        (lambda x, at: tw.load(x, at, at), "the mask must be boolean"),
        (lambda x, at: tw.load(x, at, tw.arange(5) > 0), "broadcast"),
        (lambda x, at: tw.load(tw.global_tensor(x), at), "pass the array argument itself"),
        (lambda x, at: tw.store(x, at, at), r"cast it with `.to\(int8\)`"),
        (lambda x, at: tw.atomic_add(1, x, at), "atomics take int16"),
        (lambda x, at: tw.atomic_add(1, x, 0), "on one element takes int32"),
        (lambda x, at: tw.atomic_add(1, x, 0, True), "a mask needs a tile of offsets"),
    ],
)
def test_refusals(body, message):
    @tw.jit
    def kernel(x):
        body(x, tw.arange(8))

    with pytest.raises(tw.CompileError, match=message):
        kernel[1](np.zeros(8, np.int8))


def test_a_tail_of_indices_into_a_tile_needs_no_mask_either(target):
    @tw.jit
    def kernel(picks, dst):
        offsets = tw.copy_in(tw.global_tensor(picks), [0], [64])
        tw.copy_out(tw.reindex(tw.arange(100) * 2, offsets), tw.global_tensor(dst), [0])

    picks, dst = RNG.integers(0, 100, 21, np.int32), np.empty(21, np.int32)
    kernel[1](picks, dst)
    np.testing.assert_array_equal(dst, picks * 2)
