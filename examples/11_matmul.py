"""A production matmul: staging through L1, an accumulator with a bias, and ragged edges."""

import numpy as np
import tilewright as tw


@tw.jit
def matmul(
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
    lhs, rhs = tw.global_tensor(a, [m, k]), tw.global_tensor(b, [k, n])
    biases, out = tw.global_tensor(bias, [n]), tw.global_tensor(c, [m, n])
    down, across = tw.ceildiv(m, TILE_M), tw.ceildiv(n, TILE_N)
    for tile in range(tw.block_idx(), down * across, tw.block_num()):
        # Tiles go down a band of BAND columns, so the blocks find their inputs in the cache.
        first, within = tile // (BAND * down) * BAND, tile % (BAND * down)
        width = min(across - first, BAND)
        row, column = within // width * TILE_M, (first + within % width) * TILE_N
        start = tw.copy_in(biases, [column], [TILE_N], "BT")
        acc = tw.zeros_acc([TILE_M, TILE_N], tw.float32, bias=start)
        for depth in range(0, k, STAGE_K):
            # Whatever lies past an edge is zero, so it adds nothing.
            panel_a = tw.copy_in(lhs, [row, depth], [TILE_M, STAGE_K], "L1")
            panel_b = tw.copy_in(rhs, [depth, column], [STAGE_K, TILE_N], "L1")
            for step in range(0, STAGE_K, TILE_K):
                left = tw.copy(panel_a, [0, step], [TILE_M, TILE_K], "L0A")
                right = tw.copy(panel_b, [step, 0], [TILE_K, TILE_N], "L0B")
                tw.matmul_acc(acc, left, right)
        tw.copy_out(acc.to(c.dtype), out, [row, column])


def main() -> None:
    m, n, k = 200, 300, 333
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in [(m, k), (k, n)])
    bias = rng.standard_normal(n, np.float32)
    c = np.empty((m, n), np.float16)
    matmul[None](a, b, bias, c, m, n, k)  # None: one block for each core.
    np.testing.assert_allclose(c, a.astype(np.float32) @ b + bias, rtol=1e-3, atol=1e-3)
    print(f"matmul: {m} x {n} x {k} matches NumPy")


if __name__ == "__main__":
    main()
