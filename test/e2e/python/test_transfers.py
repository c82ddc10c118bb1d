"""Copies between global memory and tiles, on every target."""

import numpy as np
import tilewright as tw
from e2e.python.cases import f16, f32, i32, i64, sample


def test_windows_are_clipped_and_padded(target):
    @tw.jit
    def kernel(x, out, rows, negative):
        xs, outs = tw.global_tensor(x, [rows, 7]), tw.global_tensor(out, [6, 3, 5])
        windows = [
            tw.copy_in(xs, [3, 4], [3, 5], pad_value=-1),
            tw.copy_in(xs, [negative, -1], [3, 5], pad_value=float("-inf")),
            tw.copy_in(xs, [1, 1], [3, 5], "UB", real_shape=[rows - 3, 4]),
            tw.copy_in(xs, [99, 0], [3, 5], pad_value=xs.shape[0]),
            tw.copy_in(xs, [2, 1], [5]) + tw.full([3, 1], tw.copy_in(xs, [4, 6])),
        ]
        for at, window in enumerate(windows):
            tw.copy_out(window, outs, [at, 0, 0])
        tw.copy_out(windows[0], outs, [5, 1, 0], real_shape=[rows - 4, 2])

    x, out = sample((5, 7), f32), np.full((6, 3, 5), 77, f32)
    expected = out.copy()
    expected[0] = np.pad(x[3:, 4:], [(0, 1), (0, 2)], constant_values=-1)
    expected[1] = np.pad(x[:1, :4], [(2, 0), (1, 0)], constant_values=-np.inf)
    expected[2] = np.pad(x[1:3, 1:5], [(0, 1), (0, 1)])
    expected[3] = 5
    expected[4] = x[2, 1:6] + x[4, 6]
    expected[5, 1, :2] = x[3, 4:6]
    kernel[1](x, out, 5, -2)
    np.testing.assert_array_equal(out, expected)


def test_every_block_stores_single_values(target):
    @tw.jit
    def kernel(out):
        outs = tw.global_tensor(out, [3, tw.block_num()])
        tw.copy_out(tw.block_idx(), outs, [0, tw.block_idx()])
        tw.copy_out(2.5, outs, [1, tw.block_idx()])
        tw.copy_out(tw.full([1], tw.block_idx() * 2), outs, [2, tw.block_idx()])

    out = np.zeros((3, 50), f16)
    kernel[50](out)
    np.testing.assert_array_equal(out, [np.arange(50), [2.5] * 50, np.arange(50) * 2])


def test_a_loop_reads_what_its_last_iteration_stored(target):
    @tw.jit
    def kernel(x, rows):
        row = x
        for _ in range(rows - 1, unroll_factor=2):
            above = tw.copy_in(tw.global_tensor(row, [9]), [0], [9])
            row += 9
            tw.copy_out(above + 1, tw.global_tensor(row, [9]), [0])

    x = np.zeros((6, 9), i32)
    kernel[1](x, len(x))
    np.testing.assert_array_equal(x, np.arange(6)[:, None].repeat(9, 1))


def test_atomics_and_sync_all(target):
    @tw.jit
    def kernel(x, joined, out):
        mine = tw.copy_in(tw.global_tensor(x, [4, 11]), [tw.block_idx(), 0], [16])
        joins = tw.global_tensor(joined, [3, 11])
        for at, atomic in enumerate([tw.atomic_add, tw.atomic_max, tw.atomic_min]):
            atomic(mine, joins, [at, 0])
        tw.sync_all()
        total = tw.copy_in(joins, [0, 0], [16])
        tw.copy_out(total - mine, tw.global_tensor(out, [4, 11]), [tw.block_idx(), 0])

    x, joined, out = sample((4, 11), i32), np.zeros((3, 11), i32), np.zeros((4, 11), i32)
    kernel[4](x, joined, out)
    np.testing.assert_array_equal(joined, [x.sum(0), x.max(0).clip(0), x.min(0).clip(max=0)])
    np.testing.assert_array_equal(out, x.sum(0) - x)


def test_gather_and_scatter(target):
    @tw.jit
    def kernel(x, ids, gathered, scattered, count):
        index = tw.copy_in(tw.global_tensor(ids, [5]), [0], [5])
        xs = tw.global_tensor(x, [2, 6, 5])
        rows = tw.gather(xs, [1, 1], 1, index, num_indices=count, pad_value=-1)
        tw.static_assert(rows.shape == (5, 8))
        tw.copy_out(rows, tw.global_tensor(gathered, [5, 8]), [0, 0])
        tw.scatter(rows, 0, index, tw.global_tensor(scattered, [5, 5]), [0], num_indices=count)

    x, ids = sample((2, 6, 5), f32), i64([3, 0, 9, 2, 1])
    gathered, scattered = np.zeros((5, 8), f32), np.zeros((5, 5), f32)
    kernel[1](x, ids, gathered, scattered, 4)
    expected = np.full((5, 8), -1, f32)
    expected[[0, 1, 3], :5] = x[1, [4, 1, 3]]
    np.testing.assert_array_equal(gathered, expected)
    np.testing.assert_array_equal(scattered, x[1, 1:] * [[1], [0], [1], [1], [0]])


def test_cube_operands_are_zero_where_nothing_was_loaded(target):
    @tw.jit
    def kernel(a, b, c, k):
        lhs = tw.copy_in(tw.global_tensor(a, [20, 40]), [0, 0], [32, 48], real_shape=[17, k])
        staged = tw.copy_in(tw.global_tensor(b, [24, 40]), [0, 0], [32, 48], tw.TensorLocation.L1)
        rhs = tw.copy(staged, location="L0B").T
        tw.copy_out(lhs @ rhs, tw.global_tensor(c, [32, 32]), [0, 0])

    a, b = (sample(shape, i32).astype(f16) for shape in [(20, 40), (24, 40)])
    c = np.ones((32, 32), f32)
    kernel[1](a, b, c, 35)
    product = a[:17, :35].astype(f32) @ b[:, :35].T
    np.testing.assert_array_equal(c, np.pad(product, [(0, 15), (0, 8)]))
