"""Split-K: a small result with a long K, shared out so that every core has a part of the sum."""

import numpy as np
import tilewright as tw

TILE, STEP = 128, 64


@tw.jit
def split_k(a: tw.GlobalAddress, b: tw.GlobalAddress, c: tw.GlobalAddress) -> None:
    """The grid is (parts of K, tiles across, tiles down). `c` is float32, and starts as 0."""
    lhs, rhs, k = tw.global_tensor(a), tw.global_tensor(b), a.shape[1]
    row, column = tw.block_idx(2) * TILE, tw.block_idx(1) * TILE
    share = tw.ceildiv(k, tw.block_num(0) * STEP) * STEP
    first = tw.block_idx(0) * share
    total = tw.zeros([TILE, TILE], tw.float32)
    for depth in range(first, min(first + share, k), STEP):
        left = tw.copy_in(lhs, [row, depth], [TILE, STEP])
        total += left @ tw.copy_in(rhs, [depth, column], [STEP, TILE])
    tw.atomic_add(total, tw.global_tensor(c), [row, column])


def main() -> None:
    m, n, k, parts = 100, 200, 5000, 12
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in [(m, k), (k, n)])
    c = np.zeros((m, n), np.float32)
    split_k[parts, tw.ceildiv(n, TILE), tw.ceildiv(m, TILE)](a, b, c)
    np.testing.assert_allclose(c, a.astype(np.float32) @ b, rtol=1e-3, atol=1e-3)
    print(f"split-K: {m} x {n} x {k} in {parts} parts matches NumPy")


if __name__ == "__main__":
    main()
