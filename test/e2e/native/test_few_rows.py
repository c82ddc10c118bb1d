"""Products of a few rows with a transposed matrix, which `cpu` reads in place."""

import ml_dtypes
import numpy as np
import pytest
import tilewright as tw


@tw.jit
def linear(a, b, bias, c, m, n, k, TILE: tw.ConstExpr, ACCUMULATES: tw.ConstExpr[bool]):
    rows, columns, depth = TILE
    lhs, rhs = tw.global_tensor(a, [m, k]), tw.global_tensor(b, [n, k])
    for row in range(0, m, rows):
        for column in range(0, n, columns):
            if ACCUMULATES:
                start = tw.copy_in(tw.global_tensor(bias, [n]), [column], [columns])
                result = tw.zeros_acc([rows, columns], tw.float32, bias=start)
                for at in range(0, k, depth):
                    left = tw.copy_in(lhs, [row, at], [rows, depth])
                    tw.matmul_acc(result, left, tw.copy_in(rhs, [column, at], [columns, depth]).T)
            else:
                left = tw.copy_in(lhs, [row, 0], [rows, depth])
                result = left @ tw.copy_in(rhs, [column, 0], [columns, depth]).T
            tw.copy_out(result, tw.global_tensor(c, [m, n]), [row, column])


@pytest.mark.parametrize("accumulates", [False, True])
@pytest.mark.parametrize(
    ("tile", "dtype"),
    [
        ((1, 19, 75), ml_dtypes.bfloat16),
        ((1, 1, 8), np.float32),
        ((5, 10, 67), np.float16),
        ((32, 16, 256), np.float32),
    ],
)
def test_ragged_sizes(tile, dtype, accumulates):
    rng = np.random.default_rng(0)
    for m, n, k in [tile, (7, 41, tile[2] - 3), (33, 3, 2 * tile[2] + 5 if accumulates else 1)]:
        a, b, bias = (rng.integers(-4, 5, shape) for shape in [(m, k), (n, k), n])
        c = np.full((m, n), np.nan, np.float32)
        arrays = a.astype(dtype), b.astype(dtype), bias.astype(np.float32), c
        linear[1](*arrays, m, n, k, tile, accumulates, target="cpu")
        np.testing.assert_array_equal(c, a @ b.T + bias * accumulates)
