"""An int8 matmul whose int32 sums are scaled back, one scale for each output channel."""

import numpy as np
import tilewright as tw


@tw.jit
def quantized_matmul(
    x: tw.GlobalAddress,
    weights: tw.GlobalAddress,
    scales: tw.GlobalAddress,
    y: tw.GlobalAddress,
    m: int,
    n: int,
    k: int,
    TILE_M: tw.ConstExpr[int] = 128,
    TILE_N: tw.ConstExpr[int] = 128,
    TILE_K: tw.ConstExpr[int] = 256,
) -> None:
    inputs, channels = tw.global_tensor(x, [m, k]), tw.global_tensor(weights, [n, k])
    channel_scales, out = tw.global_tensor(scales, [n]), tw.global_tensor(y, [m, n])
    across = tw.ceildiv(n, TILE_N)
    for tile in range(tw.block_idx(), tw.ceildiv(m, TILE_M) * across, tw.block_num()):
        row, column = tile // across * TILE_M, tile % across * TILE_N
        acc = tw.zeros_acc([TILE_M, TILE_N], tw.int32)
        for depth in range(0, k, TILE_K):
            left = tw.copy_in(inputs, [row, depth], [TILE_M, TILE_K])
            right = tw.copy_in(channels, [column, depth], [TILE_N, TILE_K])
            tw.matmul_acc(acc, left, right.T)
        scaled = acc.to(tw.float32) * tw.copy_in(channel_scales, [column], [TILE_N])
        tw.copy_out(scaled.to(y.dtype), out, [row, column])


def reference(x: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
    sums = x.astype(np.int32) @ weights.T.astype(np.int32)
    return np.asarray(sums.astype(np.float32) * scales)


def main() -> None:
    m, n, k = 150, 200, 300
    rng = np.random.default_rng(0)
    x, weights = (rng.integers(-128, 128, shape, np.int8) for shape in [(m, k), (n, k)])
    scales = rng.uniform(1e-4, 1e-3, n).astype(np.float32)
    y = np.empty((m, n), np.float16)
    quantized_matmul[2](x, weights, scales, y, m, n, k)
    np.testing.assert_array_equal(y, reference(x, weights, scales).astype(np.float16))
    print(f"quantized matmul: {m} x {n} x {k} matches NumPy")


if __name__ == "__main__":
    main()
