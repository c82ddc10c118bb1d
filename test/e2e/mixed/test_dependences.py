"""Mixed kernels that strain the partition, the pipeline and the flags.

The simulator's race checker is on, so a missing flag fails whatever the timing. All the numbers
are whole, so every result is exact.
"""

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS

pytestmark = [
    pytest.mark.parametrize("target", [*CHIPS, "cpu"]),
    pytest.mark.parametrize("cv_ratio", [1, 2]),
]

SIDE = 32


def whole(*shape, dtype=np.float16, size=3):
    return np.random.default_rng(shape).integers(-size, size + 1, shape).astype(dtype)


def wide(array):
    return array.astype(np.float32)


@tw.jit
def tile_of(pointer, index=0, ROWS: tw.ConstExpr[int] = SIDE):
    tiles = tw.global_tensor(pointer, [index + 1, ROWS, SIDE])
    return tw.copy_in(tiles, [index, 0, 0], [ROWS, SIDE])


@tw.jit
def put(tile, pointer, index=0):
    tw.copy_out(tile, tw.global_tensor(pointer, [index + 1, *tile.shape]), [index, 0, 0])


@tw.jit
def running_sum(a, b, out, first, end, step, ROWS: tw.ConstExpr, COUNTS: tw.ConstExpr):
    """Carries two tiles through four stages, twice over. With a counter, none of them runs late."""
    for turn in range(2):
        total, peak, count = tw.zeros([ROWS, SIDE], tw.float32), tw.zeros([ROWS, 1], tw.float32), 0
        for index in range(first, end, step):
            right = tile_of(b, count if COUNTS else (index - first) // step)
            product = tile_of(a, index + 9, ROWS) @ right
            older, peak = peak, tw.maximum(peak, product.max(1, keep_dims=True))
            total = total + (product + 1).to(tw.float16) @ right + older
            if COUNTS:
                count = count + 1
        put(total + peak, out, turn)


@pytest.mark.parametrize(
    ("rows", "cv_depth", "counts"), [(32, 3, False), (7, 8, False), (1, 2, True)]
)
def test_any_trip_count(target, cv_ratio, rows, cv_depth, counts):
    a, b = whole(20, rows, SIDE, size=1), whole(20, SIDE, SIDE, size=1)
    for bounds in [(0, 0, 1), (5, -7, 3), (4, 5, 1), (-9, 1, 3), (-3, 3, 1), (-9, 10, 1)]:
        total, peak = np.zeros((rows, SIDE)), np.zeros((rows, 1))
        for count, index in enumerate(range(*bounds)):
            product = wide(a[index + 9]) @ b[count]
            total += (product + 1) @ b[count] + peak
            peak = np.maximum(peak, product.max(1, keepdims=True))
        out = np.empty((2, rows, SIDE), np.float32)
        running_sum[1](
            a, b, out, *bounds, rows, counts, target=target, cv_ratio=cv_ratio, cv_depth=cv_depth
        )
        np.testing.assert_array_equal(out, [total + peak] * 2)


@tw.jit
def three_stages(a, each, total, steps):
    """One loop starts and ends on the vector cores, and the other on the cube core."""
    for index in range(steps):
        x = tile_of(a, index) + 1
        put(x @ tile_of(a) + x.to(tw.float32), each, index)
    acc = tw.zeros_acc([SIDE, SIDE], tw.float32)
    for index in range(steps):
        x = tile_of(a, index)
        tw.matmul_acc(acc, (x.T @ x + 1).to(tw.float16), x)
    put(acc, total)


def test_last_of_three_stages_runs_late(target, cv_ratio):
    a = whole(7, SIDE, SIDE, size=1)
    for steps in (7, 1, 0):
        each, total = np.empty(a.shape, np.float32), np.empty((SIDE, SIDE), np.float32)
        three_stages[1](a, each, total, steps, target=target, cv_ratio=cv_ratio, cv_depth=3)
        x = wide(a[:steps])
        np.testing.assert_array_equal(each[:steps], (x + 1) @ a[0] + x + 1)
        np.testing.assert_array_equal(total, ((x.transpose(0, 2, 1) @ x + 1) @ x).sum(0))


@tw.jit
def recurrence(a, out, steps):
    state = tile_of(a)
    for index in range(1, steps):
        state = tw.minimum(abs(state @ tile_of(a, index)), 5).to(tw.float16) - 2
    put(state, out)


def test_cube_needs_the_last_iteration_of_the_vector(target, cv_ratio):
    a, out = whole(6, SIDE, SIDE, size=1), np.empty((SIDE, SIDE), np.float16)
    recurrence[1](a, out, len(a), target=target, cv_ratio=cv_ratio)
    state = a[0]
    for factor in a[1:]:
        state = np.minimum(abs(wide(state) @ factor), 5) - 2
    np.testing.assert_array_equal(out, state)


@tw.jit
def through_memory(a, products, halves, out, steps):
    """Both directions go through the user's arrays, which every step overwrites."""
    for index in range(steps):
        put(tile_of(a, index) @ tile_of(a), products)
        put((tile_of(products) + 1).to(tw.float16), halves)
        put(tile_of(halves) @ tile_of(a), out, index)


def test_cores_talk_through_the_users_memory(target, cv_ratio):
    a, out = whole(20, SIDE, SIDE), np.empty((20, SIDE, SIDE), np.float32)
    products, halves = np.empty_like(out[0]), np.empty_like(a[0])
    through_memory[1](a, products, halves, out, len(a), target=target, cv_ratio=cv_ratio)
    np.testing.assert_array_equal(out, (wide(a) @ a[0] + 1) @ a[0])


@tw.jit
def shifted_chain(tiles, b, steps):
    for index in range(steps):
        put(tw.minimum(abs(tile_of(tiles, index) @ tile_of(b)), 3).to(tw.float16), tiles, index + 1)


def test_iteration_loads_what_the_last_one_stored(target, cv_ratio):
    tiles, b = whole(6, SIDE, SIDE, size=1), whole(SIDE, SIDE, size=1)
    expected = tiles.copy()
    for index in range(5):
        expected[index + 1] = np.minimum(abs(wide(expected[index]) @ b), 3)
    shifted_chain[1](tiles, b, 5, target=target, cv_ratio=cv_ratio, cv_depth=4)
    np.testing.assert_array_equal(tiles, expected)


@tw.jit
def reads_the_other_half(a, scratch, out):
    put(tile_of(a) @ tile_of(a) + 1, scratch)
    put(tile_of(scratch).T + 1, out)
    put(tile_of(a).to(tw.float32), scratch)


def test_vector_core_reads_what_the_other_stored(target, cv_ratio):
    a = whole(SIDE, SIDE)
    scratch, out = np.empty((2, SIDE, SIDE), np.float32)
    reads_the_other_half[1](a, scratch, out, target=target, cv_ratio=cv_ratio)
    np.testing.assert_array_equal(out, (wide(a) @ a).T + 2)
    np.testing.assert_array_equal(scratch, a)


@tw.jit
def until_large(a, out, counts, limit):
    """A reduction on the vector core ends a loop that the cube core runs too."""
    total, steps, largest = tw.zeros([SIDE, SIDE], tw.float32), 0, 0.0
    while largest < limit:
        total = total + abs(tile_of(a, steps) @ tile_of(a))
        largest, steps = total.max(), steps + 1
    put(total, out)
    tw.atomic_add(tw.full([8], steps), tw.global_tensor(counts, [8]), [0])


def test_scalar_goes_to_the_cube_core(target, cv_ratio):
    a, out, counts = whole(9, SIDE, SIDE), np.empty((SIDE, SIDE), np.float32), np.zeros(8, np.int32)
    totals = np.cumsum(abs(wide(a) @ a[0]), 0)
    until_large[1](a, out, counts, float(totals[3].max()), target=target, cv_ratio=cv_ratio)
    np.testing.assert_array_equal(out, totals[3])
    np.testing.assert_array_equal(counts, 4)


@tw.jit
def every_third(a, out, steps):
    for index in range(steps):
        if index % 3 == 0:
            put(tile_of(a, index) @ tile_of(a) * 2, out, index)
        else:
            put((tile_of(a, index) + 1) @ tile_of(a), out, index)


def test_hand_overs_under_a_branch(target, cv_ratio):
    a, out = whole(40, SIDE, SIDE), np.empty((40, SIDE, SIDE), np.float32)
    every_third[1](a, out, len(a), target=target, cv_ratio=cv_ratio)
    expected = (wide(a) + 1) @ a[0]
    expected[::3] = wide(a[::3]) @ a[0] * 2
    np.testing.assert_array_equal(out, expected)


@tw.jit
def deep_network(a, b, out, steps):
    for index in range(steps):
        x = tile_of(a, index)
        for _ in tw.static_range(8):
            x = tw.minimum(abs(x @ tile_of(b)), 2).to(tw.float16) - 1
        put(x, out, index)


def test_more_hand_overs_than_flags(target, cv_ratio):
    a, b = whole(5, SIDE, SIDE, size=1), whole(SIDE, SIDE, size=1)
    out, expected = np.empty_like(a), a
    deep_network[1](a, b, out, len(a), target=target, cv_ratio=cv_ratio)
    for _ in range(8):
        expected = np.minimum(abs(wide(expected) @ b), 2) - 1
    np.testing.assert_array_equal(out, expected)


@tw.jit
def split_k(a, b, parts, out, blocks):
    """Each block multiplies one part of K, and the first adds the parts up."""
    put(tile_of(a, tw.block_idx()) @ tile_of(b, tw.block_idx()), parts, tw.block_idx())
    tw.sync_all()
    if tw.block_idx() == 0:
        total = tw.zeros([SIDE, SIDE], tw.float32)
        for index in range(blocks):
            total = total + tile_of(parts, index)
        put(total, out)


def test_sync_all(target, cv_ratio):
    a, b = whole(5, SIDE, SIDE), whole(5, SIDE, SIDE, size=2)
    parts, out = np.empty(a.shape, np.float32), np.empty((SIDE, SIDE), np.float32)
    split_k[5](a, b, parts, out, 5, target=target, cv_ratio=cv_ratio)
    np.testing.assert_array_equal(out, (wide(a) @ b).sum(0))


@tw.jit
def sums_each_way(a, columns, everything, steps):
    acc = tw.zeros_acc([SIDE, SIDE], tw.float32)
    for index in range(steps):
        tw.matmul_acc(acc, tile_of(a, index) * 2, tile_of(a))
    tw.atomic_add(acc.sum(0), tw.global_tensor(columns, [SIDE]), [0])
    tw.copy_out(acc.sum(), tw.global_tensor(everything, [1]), [0])


def test_work_with_no_row_axis_happens_once(target, cv_ratio):
    a, columns, everything = (
        whole(5, SIDE, SIDE),
        np.zeros(SIDE, np.float32),
        np.zeros(1, np.float32),
    )
    sums_each_way[1](a, columns, everything, len(a), target=target, cv_ratio=cv_ratio)
    expected = (2 * wide(a) @ a[0]).sum(0)
    np.testing.assert_array_equal(columns, expected.sum(0))
    assert everything[0] == expected.sum()
