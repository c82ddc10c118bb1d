"""A mixed kernel: the cube core multiplies while two vector cores apply GELU."""

import numpy as np
import tilewright as tw


@tw.jit
def gelu(x: tw.LocalTensor) -> tw.LocalTensor:
    """The tanh form, as x * sigmoid(2u)."""
    odds: tw.LocalTensor = tw.exp((x * x * -0.0713548163 - 1.5957691216) * x)
    return x / (odds + 1.0)


@tw.jit
def matmul_gelu(
    a: tw.GlobalAddress,
    b: tw.GlobalAddress,
    bias: tw.GlobalAddress,
    c: tw.GlobalAddress,
    m: int,
    n: int,
    k: int,
    TILE_M: tw.ConstExpr[int] = 128,
    TILE_N: tw.ConstExpr[int] = 256,
    STAGE_K: tw.ConstExpr[int] = 256,
    TILE_K: tw.ConstExpr[int] = 64,
    BAND: tw.ConstExpr[int] = 8,
) -> None:
    # As in a linear layer, b has one row for each column of c.
    lhs, rhs = tw.global_tensor(a, [m, k]), tw.global_tensor(b, [n, k])
    biases, out = tw.global_tensor(bias, [n]), tw.global_tensor(c, [m, n])
    down, across = tw.ceildiv(m, TILE_M), tw.ceildiv(n, TILE_N)
    for tile in range(tw.block_idx(), down * across, tw.block_num()):
        first, within = tile // (BAND * down) * BAND, tile % (BAND * down)
        width = min(across - first, BAND)
        row, column = within // width * TILE_M, (first + within % width) * TILE_N
        acc = tw.zeros_acc([TILE_M, TILE_N], tw.float32)
        for depth in range(0, k, STAGE_K):
            panel_a = tw.copy_in(lhs, [row, depth], [TILE_M, STAGE_K])
            panel_b = tw.copy_in(rhs, [column, depth], [TILE_N, STAGE_K])
            for step in range(0, STAGE_K, TILE_K):
                left = tw.copy(panel_a, [0, step], [TILE_M, TILE_K])
                right = tw.copy(panel_b, [0, step], [TILE_N, TILE_K])
                tw.matmul_acc(acc, left, right.T)
        # Nothing here says that the product changes cores, or when it may be read.
        x = acc + tw.copy_in(biases, [column], [TILE_N])
        tw.copy_out(gelu(x).to(c.dtype), out, [row, column])


def reference(a: np.ndarray, b: np.ndarray, bias: np.ndarray) -> np.ndarray:
    x = a.astype(np.float32) @ b.T.astype(np.float32) + bias
    return np.asarray(0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))))


def main() -> None:
    m, n, k = 300, 270, 200
    rng = np.random.default_rng(0)
    a, b = ((rng.standard_normal(shape) / 4).astype(np.float16) for shape in [(m, k), (n, k)])
    bias = rng.standard_normal(n, np.float32)
    c = np.empty((m, n), np.float32)
    matmul_gelu[2](a, b, bias, c, m, n, k)
    np.testing.assert_allclose(c, reference(a, b, bias), rtol=1e-4, atol=1e-4)
    print(f"matmul + GELU: {m} x {n} x {k} matches NumPy")


if __name__ == "__main__":
    main()
