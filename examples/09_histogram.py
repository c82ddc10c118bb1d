"""A histogram: masks, a tile carried through a loop, and an atomic that joins the blocks."""

import numpy as np
import tilewright as tw


@tw.jit
def histogram(
    values: tw.GlobalAddress,
    counts: tw.GlobalAddress,
    n: int,
    BINS: tw.ConstExpr[int],
    TILE: tw.ConstExpr[int] = 128,
) -> None:
    bins = tw.arange(BINS)[:, None]
    seen = tw.zeros([BINS], tw.int32)
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        tile = tw.copy_in(tw.global_tensor(values, [n]), [at], [TILE], pad_value=-1)
        seen += (tile == bins).sum(1)
    tw.atomic_add(seen, tw.global_tensor(counts, [BINS]), [0])


def main() -> None:
    values = np.random.default_rng(0).binomial(49, 0.3, 10_007).astype(np.int32)
    counts = np.zeros(50, np.int32)
    histogram[8](values, counts, len(values), BINS=len(counts))
    np.testing.assert_array_equal(counts, np.bincount(values, minlength=len(counts)))
    print(f"histogram: {len(counts)} bins equal NumPy")


if __name__ == "__main__":
    main()
