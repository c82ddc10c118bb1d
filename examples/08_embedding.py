"""An embedding look-up: `gather` reads the rows that a tile of indices names."""

import numpy as np
import tilewright as tw


@tw.jit
def embedding(
    table: tw.GlobalAddress,
    ids: tw.GlobalAddress,
    out: tw.GlobalAddress,
    words: int,
    n: int,
    WIDTH: tw.ConstExpr[int],
    ROWS: tw.ConstExpr[int] = 16,
) -> None:
    rows, outs = tw.global_tensor(table, [words, WIDTH]), tw.global_tensor(out, [n, WIDTH])
    for at in range(tw.block_idx() * ROWS, n, tw.block_num() * ROWS):
        # An index that is out of range, such as the padding, gives a row of zeros.
        index = tw.copy_in(tw.global_tensor(ids, [n]), [at], [ROWS], pad_value=-1)
        tw.copy_out(tw.gather(rows, [0], 0, index), outs, [at, 0])


def main() -> None:
    rng = np.random.default_rng(0)
    table = rng.standard_normal((1000, 200)).astype(np.float16)
    ids = rng.integers(len(table), size=123)
    out = np.empty((len(ids), table.shape[1]), table.dtype)
    embedding[4](table, ids, out, len(table), len(ids), WIDTH=table.shape[1])
    np.testing.assert_array_equal(out, table[ids])
    print(f"embedding: {len(ids)} rows equal NumPy")


if __name__ == "__main__":
    main()
