"""Softmax of each row: tiles of rank 2, reductions and broadcasting."""

import numpy as np
import tilewright as tw


@tw.jit
def softmax(
    x: tw.GlobalAddress,
    out: tw.GlobalAddress,
    rows: int,
    WIDTH: tw.ConstExpr[int],
    ROWS: tw.ConstExpr[int] = 4,
) -> None:
    xs, outs = tw.global_tensor(x, [rows, WIDTH]), tw.global_tensor(out, [rows, WIDTH])
    for row in range(tw.block_idx() * ROWS, rows, tw.block_num() * ROWS):
        tile = tw.copy_in(xs, [row, 0], [ROWS, WIDTH])
        weights = tw.exp(tile - tile.max(1, keep_dims=True))
        tw.copy_out(weights * (1 / weights.sum(1, keep_dims=True)), outs, [row, 0])


def main() -> None:
    x = np.random.default_rng(0).standard_normal((67, 1001), np.float32)
    out = np.empty_like(x)
    softmax[8](x, out, len(x), WIDTH=x.shape[1])
    weights = np.exp(x - x.max(1, keepdims=True))
    np.testing.assert_allclose(out, weights / weights.sum(1, keepdims=True), rtol=1e-5)
    print(f"softmax: {x.shape} matches NumPy")


if __name__ == "__main__":
    main()
