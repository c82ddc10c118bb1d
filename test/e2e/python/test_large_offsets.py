"""An offset past 2**31 reaches the right place, though the kernel computes it from int32."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS

ROW, WIDTH = 40_000, 60_000
AT = ROW * WIDTH


@tw.jit
def mark(out, table, row, width, origin):
    """The view starts `origin` elements before the array, which so needs no 2 GiB."""
    view = tw.global_tensor(out - origin, [(row + 1) * width])
    at = row * width
    tw.copy_out(tw.full([2], 1), view, [at])
    tw.copy_out(2, tw.global_tensor(out - origin + row * width, [64]), [2])
    tw.copy_out(3, view, [tw.copy_in(tw.global_tensor(table, [1]), [0]) * width + 3])
    tw.copy_out(4, tw.global_tensor(out - origin, [2, 64], [row * width, 1]), [1, 4])
    if row * width + 5 > width:
        tw.copy_out(5, view, [at + 5])
    tw.copy_out(6, view, [(at + 6) // width * width + (at + 6) % width])
    tw.copy_out(7, view, [((at + 1) & -2) + 7 if row > 0 else 0])
    carried = 8
    for _ in range(4):
        carried += row // 4 * width
    tw.copy_out(8, view, [carried])
    while carried < at + 9:
        carried += 1
    tw.copy_out(9, view, [carried])
    for i in range(row * width + 10, row * width + 13, 2):
        tw.copy_out(10, view, [i])
    tw.copy_out(tw.full([8], 13), view, [at + 13], real_shape=[min(row * width, 2)])
    tw.copy_out(min(at - 1, 15), view, [at + 15])
    narrow = tw.copy_in(tw.global_tensor(table, [2]), [1]).cast(tw.int16)
    tw.copy_out(16, tw.global_tensor(out - 90_000, [100_000]), [narrow * 300 + 16])


def test_offsets_sizes_strides_and_loop_bounds_do_not_wrap(target):
    out = np.zeros(64, np.int32)
    mark[1](out, np.array([ROW, 300], np.int32), ROW, WIDTH, AT)
    assert out[:17].tolist() == [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0, 10, 13, 13, 15, 16]


def test_a_store_past_the_array_is_not_dropped(target):
    @tw.jit
    def kernel(out, row, width):
        view = tw.global_tensor(out, [(row + 1) * width])
        tw.copy_out(tw.full([8], 1), view, [row * width])

    with pytest.raises(tw.KernelFault, match="out of bounds"):
        kernel[1](np.zeros(8, np.int32), ROW, WIDTH)


def test_hashes_still_wrap(target):
    @tw.jit
    def kernel(table, out, key, n):
        slots, results = tw.global_tensor(table, [n]), tw.global_tensor(out, [4, 3])
        state = key
        for i in range(4):
            state = state * 1103515245 + 12345
            mixed = (key + i) * 1640531527
            for column, slot in enumerate(
                [(state >> 20) & 63, ((mixed ^ (mixed >> 15)) & 0x7FFFFFFF) % n, abs(mixed + i) % n]
            ):
                tw.copy_out(tw.copy_in(slots, [slot]), results, [i, column])

    out, key = np.zeros((4, 3), np.int32), np.array([987_654_321], np.int32)
    kernel[1](np.arange(97, dtype=np.int32), out, key[0], 97)
    state = key
    for i in range(4):
        state = state * 1103515245 + 12345
        mixed = (key + i) * 1640531527
        slots = (state >> 20) & 63, ((mixed ^ (mixed >> 15)) & 0x7FFFFFFF) % 97, abs(mixed + i) % 97
        assert out[i].tolist() == np.concatenate(slots).tolist()


def test_the_sign_of_a_hash_may_choose_an_offset(target):
    @tw.jit
    def kernel(out):
        block = tw.block_idx()
        column = 8 if block * 1640531527 < 0 else 0
        tw.copy_out(tw.full([1, 8], 1), tw.global_tensor(out, [5, 16]), [block, column])

    out = np.zeros((5, 16), np.int32)
    kernel[5](out)
    is_negative = np.arange(5, dtype=np.int32) * np.int32(1640531527) < 0
    assert is_negative.any()
    np.testing.assert_array_equal(out, np.stack([~is_negative, is_negative], 1).repeat(8, 1))


def test_a_carried_offset_may_pass_the_bound_of_its_loop(target):
    @tw.jit
    def kernel(out, n):
        view, at = tw.global_tensor(out, [n]), 0
        for i in range(n):
            tw.copy_out(tw.full([8], i + 1), view, [at])
            at += 8

    out = np.zeros(200, np.int32)
    kernel[1](out, 21)
    assert out.tolist() == [1] * 8 + [2] * 8 + [3] * 5 + [0] * 179


@pytest.mark.parametrize("unroll_factor", [1, 2])
def test_a_counter_does_not_step_past_its_type(target, unroll_factor):
    @tw.jit
    def count(out, start, stop, step):
        trips = 0
        for _ in range(start, stop, step, unroll_factor=unroll_factor):
            trips += 1
        tw.copy_out(trips, tw.global_tensor(out, [1]), [0])

    out, most = np.zeros(1, np.int32), 2**31 - 1
    for bounds in (most - 10, most, 7), (-most - 1, most, most), (most, -most - 1, -most - 1):
        count[1](out, *bounds)
        assert out[0] == len(range(*bounds))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_unrolling_does_not_overflow_a_step(target, dtype):
    @tw.jit
    def count(out, bounds):
        start, stop, step = (tw.copy_in(tw.global_tensor(bounds, [3]), [k]) for k in (0, 1, 2))
        trips = 0
        for _ in range(start, stop, max(step, 1), unroll_factor=3):
            trips += 1
        tw.copy_out(trips, tw.global_tensor(out, [1]), [0])

    out, most = np.zeros(1, np.int32), int(np.iinfo(dtype).max)
    third = most // 3
    for bounds in (-most, most // 2, most // 2), (-most, third, third), (5, 0, most), (0, 20, 3):
        count[1](out, np.array(bounds, dtype))
        assert out[0] == len(range(*bounds))


def test_a_counter_that_would_pass_int64_ends_or_faults(target):
    @tw.jit
    def last(out, stop, step):
        for i in range(0, stop, step):
            tw.copy_out(i, tw.global_tensor(out, [1]), [0])

    out = np.zeros(1, np.int64)
    if target in CHIPS:
        last[1](out, 2**63 - 1, 2**62)
        assert out[0] == 2**62
    else:
        with pytest.raises(tw.KernelFault, match="pass the end of int64"):
            last[1](out, 2**63 - 1, 2**62)


def test_a_counter_that_is_used_as_int32_must_fit(target):
    @tw.jit
    def kernel(out, row, width):
        for i in range(row * width, row * width + 1):
            tw.copy_out(i, tw.global_tensor(out, [1]), [0])

    out = np.zeros(1, np.int32)
    kernel[1](out, 3, 5)
    assert out[0] == 15
    with pytest.raises(tw.KernelFault, match="counter does not fit int32"):
        kernel[1](out, ROW, WIDTH)
