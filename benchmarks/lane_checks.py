"""What the checks for undefined lanes cost on `cpu`, beside loads that are padded instead."""

import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np
import tilewright as tw
from _measure import print_table

ROWS, TILE = 64, 512
ROUNDS, LAUNCHES = 15, 200


@tw.jit
def row_sums(
    x: tw.GlobalAddress,
    out: tw.GlobalAddress,
    width: int,
    MASK: tw.ConstExpr[str],
    PAD: tw.ConstExpr[int | None],
) -> None:
    xs = tw.global_tensor(x, [ROWS, width])
    for row in range(ROWS):
        sums = tw.zeros([TILE], tw.float32)
        for at in range(0, width, TILE):
            tile = tw.copy_in(xs, [row, at], [TILE], pad_value=PAD)
            if MASK == "position":
                tile = tw.where(tw.arange(TILE) + at < width, tile, 0.0)
            elif MASK == "data":
                tile = tw.where(tw.copy_in(xs, [0, at], [TILE], pad_value=0) > 0, tile, 0.0)
            sums += tile
        tw.copy_out(sums.sum(), tw.global_tensor(out, [ROWS]), [row])


CASES = [
    ("whole tiles, no mask", 8 * TILE, "none"),
    ("one tile in eight has a tail, masked by position", 8 * TILE - 12, "position"),
    ("the same, masked by data", 8 * TILE - 12, "data"),
    ("every tile has a tail, masked by data", TILE - 12, "data"),
]


def rows() -> Iterator[list[str]]:
    for name, width, mask in CASES:
        x, out = np.ones((ROWS, width), np.float32), np.empty(ROWS, np.float32)
        launches = [partial(row_sums[1], x, out, width, mask, pad) for pad in (None, 0)]
        for launch in launches:
            out[:] = 0
            launch()
            np.testing.assert_array_equal(out, width)
        times = [
            [timeit.timeit(launch, number=LAUNCHES) for launch in launches] for _ in range(ROUNDS)
        ]
        checked, padded = np.min(times, axis=0)
        yield [name, f"{checked / padded:.2f}"]


if __name__ == "__main__":
    tw.set_target("cpu")
    print_table(
        "Checks for undefined lanes",
        f"Sums of {ROWS} rows of f32 in tiles of {TILE}, on one thread: the least time with no "
        "`pad_value`, over that with one.",
        ["Case", "Ratio"],
        rows(),
    )
