"""A transpose of any rank: Python's lists and comprehensions run at compile time."""

import math

import numpy as np
import tilewright as tw


@tw.jit
def transpose(
    x: tw.GlobalAddress,
    out: tw.GlobalAddress,
    SHAPE: tw.ConstExpr[tuple[int, ...]],
    AXES: tw.ConstExpr[tuple[int, ...]],
    TILE: tw.ConstExpr[tuple[int, ...]],
) -> None:
    xs = tw.global_tensor(x, SHAPE)
    outs = tw.global_tensor(out, [SHAPE[axis] for axis in AXES])
    grid = [tw.ceildiv(size, step) for size, step in zip(SHAPE, TILE, strict=True)]
    for index in range(tw.block_idx(), math.prod(grid), tw.block_num()):
        corner = [
            index // math.prod(grid[axis + 1 :]) % grid[axis] * step
            for axis, step in enumerate(TILE)
        ]
        tile = tw.copy_in(xs, corner, TILE).transpose(AXES)
        tw.copy_out(tile, outs, [corner[axis] for axis in AXES])


def main() -> None:
    cases = [((150, 203), (1, 0), (64, 64)), ((5, 37, 50), (2, 0, 1), (2, 16, 32))]
    for shape, axes, tile in cases:
        x = np.random.default_rng(0).standard_normal(shape).astype(np.float16)
        out = np.empty([shape[axis] for axis in axes], x.dtype)
        transpose[4](x, out, shape, axes, tile)
        np.testing.assert_array_equal(out, x.transpose(axes))
        print(f"transpose: {shape} by {axes} equals NumPy")


if __name__ == "__main__":
    main()
