"""Vector addition: blocks, global tensors, tiles, and tails that clip themselves."""

import numpy as np
import tilewright as tw


@tw.jit
def add(
    x: tw.GlobalAddress,
    y: tw.GlobalAddress,
    out: tw.GlobalAddress,
    n: int,
    TILE: tw.ConstExpr[int] = 8192,
) -> None:
    xs, ys, outs = tw.global_tensor(x, [n]), tw.global_tensor(y, [n]), tw.global_tensor(out, [n])
    # Every block runs this function, and takes every block_num()-th tile.
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        total = tw.copy_in(xs, [at], [TILE]) + tw.copy_in(ys, [at], [TILE])
        tw.copy_out(total, outs, [at])  # What hangs over the end is not written.


def main() -> None:
    x, y = np.random.default_rng(0).standard_normal((2, 100_003), np.float32)
    out = np.empty_like(x)
    add[8](x, y, out, x.size)
    np.testing.assert_array_equal(out, x + y)
    print(f"add: {x.size} elements equal NumPy")


if __name__ == "__main__":
    main()
