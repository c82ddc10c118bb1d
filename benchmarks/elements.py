"""What `load`, `store` and atomics at a tile of offsets cost on Ascend, beside plain copies."""

from collections.abc import Iterator

import numpy as np
import tilewright as tw
from _measure import print_table

COUNT, ROWS, WIDTH, LARGE = 16_384, 16, 64, 1 << 22


@tw.jit
def move(
    table: tw.GlobalAddress,
    picks: tw.GlobalAddress,
    dense: tw.GlobalAddress,
    OP: tw.ConstExpr[str],
    OFFSETS: tw.ConstExpr[str],
) -> None:
    rows, chosen = tw.global_tensor(dense), tw.global_tensor(picks)
    for row in range(0, dense.shape[0], ROWS):
        if OFFSETS == "ranges":
            offsets = (row + tw.arange(ROWS))[:, None] * WIDTH + tw.arange(WIDTH)
        elif OFFSETS == "rows":
            offsets = tw.copy_in(chosen, [row], [ROWS])[:, None] * WIDTH + tw.arange(WIDTH)
        else:
            offsets = tw.copy_in(chosen, [row * WIDTH], [ROWS * WIDTH]).reshape(ROWS, WIDTH)
        tile = (
            tw.load(table, offsets) if OP == "load" else tw.copy_in(rows, [row, 0], [ROWS, WIDTH])
        )
        if OP == "store":
            tw.store(table, offsets, tile)
        elif OP == "atomic_add":
            tw.atomic_add(tile, table, offsets)
        elif OP == "load":
            tw.copy_out(tile, rows, [row, 0])
        else:
            tw.copy_out(tile, tw.global_tensor(table, dense.shape), [row, 0])


CASES = [
    ("ranges", "ranges", 1),
    ("random rows of 64", "rows", LARGE // WIDTH),
    ("random among 1,024", "data", 1024),
    ("random among 65,536", "data", 65_536),
    ("random among 4,194,304", "data", LARGE),
]


def cycles(op: str, offsets: str, among: int, chip: str) -> str:
    picks = np.random.default_rng(0).integers(0, among, COUNT, np.int32)
    table, dense = np.zeros(LARGE, np.float32), np.ones((COUNT // WIDTH, WIDTH), np.float32)
    with tw.profile() as profile:
        move[1](table, picks, dense, op, offsets, target=chip)
    return f"{profile.cycles / COUNT:.2f}"


def rows() -> Iterator[list[str]]:
    for chip in ("ascend910b", "ascend950"):
        copy = cycles("copy", "ranges", 1, chip)
        yield [chip, "`copy_in` and `copy_out`", copy, copy, ""]
        for name, offsets, among in CASES:
            yield [
                chip,
                name,
                *(cycles(op, offsets, among, chip) for op in ("load", "store", "atomic_add")),
            ]


if __name__ == "__main__":
    print_table(
        "Memory by element",
        f"Modelled cycles for each f32 element, in tiles of {ROWS} x {WIDTH} on one vector core.",
        ["Chip", "Offsets", "`load`", "`store`", "`atomic_add`"],
        rows(),
    )
