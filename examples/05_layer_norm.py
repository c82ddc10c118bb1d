"""Layer norm: a built-in norm, several outputs, and a row width known only at run time."""

import numpy as np
import tilewright as tw


@tw.jit
def layer_norm(
    x: tw.GlobalAddress,
    gamma: tw.GlobalAddress,
    beta: tw.GlobalAddress,
    out: tw.GlobalAddress,
    rstd: tw.GlobalAddress,
    rows: int,
    width: int,
    MAX_WIDTH: tw.ConstExpr[int],
    ROWS: tw.ConstExpr[int] = 4,
) -> None:
    xs, outs = tw.global_tensor(x, [rows, width]), tw.global_tensor(out, [rows, width])
    scale, shift = [
        tw.copy_in(tw.global_tensor(p, [width]), [0], [MAX_WIDTH]) for p in (gamma, beta)
    ]
    for row in range(tw.block_idx() * ROWS, rows, tw.block_num() * ROWS):
        tile = tw.copy_in(xs, [row, 0], [ROWS, MAX_WIDTH])
        # `count` keeps the columns past `width` out of the statistics.
        normal, _, spread = tw.layer_norm(tile, scale, shift, 1e-5, count=width)
        tw.copy_out(normal, outs, [row, 0])
        tw.copy_out(spread, tw.global_tensor(rstd, [rows]), [row])


def main() -> None:
    rng = np.random.default_rng(0)
    for width in (768, 333):  # One compilation serves both.
        x = rng.standard_normal((30, width), np.float32)
        gamma, beta = rng.standard_normal((2, width), np.float32)
        out, rstd = np.empty_like(x), np.empty(len(x), np.float32)
        layer_norm[4](x, gamma, beta, out, rstd, len(x), width, MAX_WIDTH=768)
        expected_rstd = 1 / np.sqrt(x.var(1) + 1e-5)
        expected = (x - x.mean(1, keepdims=True)) * expected_rstd[:, None] * gamma + beta
        np.testing.assert_allclose(rstd, expected_rstd, rtol=1e-5)
        np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-5)
        print(f"layer_norm: {x.shape} matches NumPy")


if __name__ == "__main__":
    main()
