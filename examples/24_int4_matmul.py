"""A product with 4-bit weights, which are unpacked and scaled on their way to the cube."""

import numpy as np
import tilewright as tw


@tw.jit
def int4_matmul(
    x: tw.GlobalAddress,
    packed: tw.GlobalAddress,
    scales: tw.GlobalAddress,
    y: tw.GlobalAddress,
    GROUP: tw.ConstExpr[int],
    TILE_M: tw.ConstExpr[int] = 128,
    TILE_N: tw.ConstExpr[int] = 128,
) -> None:
    """x is [m, k], packed [k, n / 2] and scales [k / GROUP, n].

    A byte holds two neighbours in a row of weights, the first in its low half. A weight is its
    four bits less 8, times the scale that GROUP rows of its column share.
    """
    row, column = tw.block_idx(0) * TILE_M, tw.block_idx(1) * TILE_N
    acc = tw.zeros_acc([TILE_M, TILE_N], tw.float32)
    for depth in range(0, x.shape[1], GROUP):
        at, shape = [depth, column // 2], [GROUP, TILE_N // 2]
        pairs = tw.copy_in(tw.global_tensor(packed), at, shape, pad_value=0)
        codes = tw.stack(pairs & 15, pairs >> 4, axis=-1).reshape(GROUP, TILE_N)
        scale = tw.copy_in(tw.global_tensor(scales), [depth // GROUP, column], [TILE_N])
        inputs = tw.copy_in(tw.global_tensor(x), [row, depth], [TILE_M, GROUP])
        tw.matmul_acc(acc, inputs, (codes.to(x.dtype) - 8) * scale)
    tw.copy_out(acc.to(y.dtype), tw.global_tensor(y), [row, column])


def main() -> None:
    m, n, k, group = 150, 200, 300, 128
    rng = np.random.default_rng(0)
    x = rng.standard_normal((m, k)).astype(np.float16)
    codes = rng.integers(0, 16, (k, n), np.uint8)
    scales = rng.uniform(0.01, 0.05, (tw.ceildiv(k, group), n)).astype(np.float16)
    packed = codes[:, 0::2] | codes[:, 1::2] << 4
    y = np.empty((m, n), np.float16)
    int4_matmul[tw.ceildiv(m, 128), tw.ceildiv(n, 128)](x, packed, scales, y, group)

    weights = (codes.astype(np.float16) - 8) * scales.repeat(group, axis=0)[:k]
    np.testing.assert_allclose(y, x.astype(np.float32) @ weights, rtol=1e-3, atol=1e-4)
    print(f"int4 matmul: {m} x {n} x {k} in groups of {group} matches NumPy")


if __name__ == "__main__":
    main()
