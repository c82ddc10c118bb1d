"""RMS norm: a tile that is loaded once, and float32 arithmetic on narrow data."""

import numpy as np
import tilewright as tw


@tw.jit
def rms_norm(
    x: tw.GlobalAddress,
    gamma: tw.GlobalAddress,
    out: tw.GlobalAddress,
    rows: int,
    epsilon: float,
    WIDTH: tw.ConstExpr[int],
    ROWS: tw.ConstExpr[int] = 4,
) -> None:
    xs, outs = tw.global_tensor(x, [rows, WIDTH]), tw.global_tensor(out, [rows, WIDTH])
    scale = tw.copy_in(tw.global_tensor(gamma, [WIDTH]), [0], [WIDTH]).to(tw.float32)
    for row in range(tw.block_idx() * ROWS, rows, tw.block_num() * ROWS):
        tile = tw.copy_in(xs, [row, 0], [ROWS, WIDTH]).to(tw.float32)
        mean_square = (tile * tile).sum(1, keep_dims=True) / WIDTH
        normal = tile * tw.rsqrt(mean_square + epsilon)
        tw.copy_out((normal * scale).to(out.dtype), outs, [row, 0])


def main() -> None:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((45, 1000)).astype(np.float16)
    gamma = rng.uniform(0.5, 1.5, 1000).astype(np.float16)
    out = np.empty_like(x)
    rms_norm[8](x, gamma, out, len(x), 1e-6, WIDTH=x.shape[1])
    wide = x.astype(np.float32)
    expected = wide / np.sqrt((wide * wide).mean(1, keepdims=True) + 1e-6) * gamma
    np.testing.assert_allclose(out, expected, rtol=1e-3, atol=1e-6)
    print(f"rms_norm: {x.shape} matches NumPy")


if __name__ == "__main__":
    main()
