"""The timing model against the vendor's published times, and the fit of its constants.

Each row runs a hand-scheduled kernel of handwritten/ with the published tiling.
"""

import argparse
import json
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from _measure import BUILD, print_table

A2, A5 = "ascend910b", "ascend950"
SIDE = 8192
F16_MATRIX = f"zeros:{2 * SIDE * SIDE}"
# The published tile is 21760, and six of those reach into the UB that the chip reserves.
A5_TILE = 20992


@dataclass(frozen=True)
class Row:
    name: str
    chip: str
    #: The command line of `handwritten-CHIP`.
    words: Sequence[object]
    #: The vendor's times in microseconds: the task's, and the mean of some pipes.
    published: float
    pipes: Mapping[str, float] = field(default_factory=dict)
    #: The constant that is solved for from this row.
    fits: str | None = None


def add(blocks: int, tile: int, slots: int, bypass: bool = False) -> list[object]:
    return ["add", blocks, *[F16_MATRIX] * 3, SIDE * SIDE, tile, slots, int(bypass)]


def copy(
    to: str,
    blocks: int,
    tile: tuple[int, int],
    columns: int = 12288,
    parts: int = 1,
    passes: int = 1,
) -> list[object]:
    matrix = f"zeros:{2 * 12288 * columns}"
    return [f"copy-to-{to}", blocks, matrix, 12288, columns, *tile, parts, passes]


def matmul(chip: str, gelu: bool = False) -> list[object]:
    blocks, columns = (24, 1536) if chip == A2 else (32, 1024)
    name, result = ("matmul-gelu", f"zeros:{4 * SIDE * SIDE}") if gelu else ("matmul", F16_MATRIX)
    return [name, blocks, F16_MATRIX, F16_MATRIX, result, SIDE, SIDE, SIDE, 2048, columns]


ROWS = [
    Row(
        "add, serial",
        A2,
        add(1, 4096, 1),
        6909.6,
        {"V": 761.65, "MTE2": 6208.8, "MTE3": 2613.2},
        "missCycles",
    ),
    Row("add, serial", A5, add(1, 4096, 1), 8924.0, {"V": 943.4}, "missCycles"),
    Row(
        "add, double-buffered",
        A2,
        add(48, 16384, 2),
        264.02,
        {"V": 12.85, "MTE2": 250.5},
        "writeBackCost",
    ),
    Row("add, double-buffered", A5, add(64, A5_TILE, 2), 247.67, {"V": 10.98}),
    Row("add, past L2", A2, add(48, 16256, 2, True), 184.52, {"V": 6.95, "MTE2": 171.6}),
    Row("copy 1x64", A2, copy("ub", 48, (1, 64)), 564.8, {}, "transferCycles"),
    Row("copy 1x64", A5, copy("ub", 64, (1, 64)), 884.1, {}, "transferCycles"),
    Row("copy 64x64", A2, copy("ub", 48, (64, 64)), 233.5),
    Row("copy 64x64", A5, copy("ub", 64, (64, 64)), 208.6),
    Row("copy 64x1024", A2, copy("ub", 48, (64, 1024)), 215.8, {}, "globalTerabytes"),
    Row("copy 64x1024", A5, copy("ub", 64, (64, 1024)), 188.5),
    Row("Nd2Nz 64x256", A2, copy("l1", 24, (64, 256)), 230.2),
    Row("Nd2Nz 64x256", A5, copy("l1", 32, (64, 256)), 190.5),
    Row("Nd2Nz, 12287 columns", A2, copy("l1", 24, (64, 256), 12287), 438.8, {}, "misalignedCost"),
    Row("Nd2Nz, 12287 columns", A5, copy("l1", 32, (64, 256), 12287), 206.6, {}, "misalignedCost"),
    Row(
        "matmul", A2, matmul(A2), 4121.2, {"M": 3081.7, "MTE1": 2538.3, "MTE2": 3552.2}, "portBytes"
    ),
    Row("matmul", A5, matmul(A5), 2572.0, {"M": 2564.8, "MTE1": 828.0, "MTE2": 1874.3}),
    Row("matmul + GELU", A2, matmul(A2, True), 4236.9, {"M": 3083.2, "MTE2": 3687.8, "V": 174.3}),
    Row("add, small tiles", A2, add(48, 4096, 1), 306.58),
    Row("add, small tiles", A5, add(64, 4096, 1), 310.49),
    Row("add, single-buffered", A2, add(48, 16384, 1), 268.5),
    Row("add, single-buffered", A5, add(64, A5_TILE, 1), 251.68),
    Row("add, past L2", A5, add(64, A5_TILE, 2, True), 182.04),
    Row("copy, 12287 columns", A2, copy("ub", 48, (64, 1024), 12287), 275.3),
    Row("copy, 12287 columns", A5, copy("ub", 64, (64, 1024), 12287), 192.07),
    Row("copy four times", A2, copy("ub", 48, (64, 1024), passes=4), 828.06),
    Row("copy four times", A5, copy("ub", 64, (64, 1024), passes=4), 741.58),
    Row("copy four times, by quarters", A2, copy("ub", 48, (64, 1024), parts=4, passes=4), 365.74),
    Row("copy four times, by quarters", A5, copy("ub", 64, (64, 1024), parts=4, passes=4), 354.95),
    Row("Nd2Nz four times, by quarters", A2, copy("l1", 24, (64, 1024), parts=4, passes=4), 414.96),
    Row("Nd2Nz four times, by quarters", A5, copy("l1", 32, (64, 1024), parts=4, passes=4), 390.35),
    Row("matmul + GELU", A5, matmul(A5, True), 2606.9),
]

#: The vendor's least time for the same matmul: the last case of its `matmul_high_performance`.
BEST_PUBLISHED_MATMUL = {A2: 4012.44, A5: 2558.155}

#: The constants that one chip's row decides for both.
SHARED = {"portBytes", "writeBackCost"}


@dataclass(frozen=True)
class Modelled:
    microseconds: float
    pipes: Mapping[str, float]


def invoke(chip: str, words: Sequence[object]) -> str:
    program = BUILD / "benchmarks" / f"handwritten-{chip}"
    return subprocess.check_output([program, *map(str, words)], text=True)


def constants_of(chip: str) -> dict[str, float]:
    entries = json.loads(invoke(chip, ["constants"]))
    return {name: entry["value"] for name, entry in entries.items()}


def model(row: Row, constants: Mapping[str, float] | None = None) -> Modelled:
    overrides = [f"{name}={value}" for name, value in (constants or {}).items()]
    return Modelled(**json.loads(invoke(row.chip, [*row.words, *overrides])))


def hand_scheduled(name: str, chip: str) -> float:
    """The modelled microseconds of a row, for other benchmarks to compare with."""
    row = next(row for row in ROWS if (row.name, row.chip) == (name, chip))
    return model(row).microseconds


def solve(row: Row, name: str, constants: dict[str, float]) -> float:
    """The value of one constant at which the row takes its published time, by secants."""

    def excess(value: float) -> float:
        return model(row, constants | {name: value}).microseconds / row.published - 1

    value, miss = constants[name], excess(constants[name])
    trial = value * 1.05
    for _ in range(6):
        if abs(miss) < 0.002:
            break
        trial_miss = excess(trial)
        slope = (trial_miss - miss) / (trial - value)
        value, miss = trial, trial_miss
        trial = min(max(value - miss / slope, value / 2), value * 2)
    return value


def fit() -> None:
    """Solves each fitted row for its constant in turn, twice over, and prints the values."""
    values = {chip: constants_of(chip) for chip in (A2, A5)}
    for row in ROWS * 2:
        if row.fits:
            solved = solve(row, row.fits, values[row.chip])
            for chip in values if row.fits in SHARED else [row.chip]:
                values[chip][row.fits] = solved
    names = dict.fromkeys(row.fits for row in ROWS if row.fits)
    print_table(
        "Fitted constants",
        "For runtime/ascend/include/tilewright/sim/TimingConstants.def.",
        ["Constant", A2, A5],
        [[name, *(f"{values[chip][name]:.4g}" for chip in values)] for name in names],
    )


def report() -> None:
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(model, ROWS))
    lines, held_out = [], []
    for row, result in zip(ROWS, results, strict=True):
        error = result.microseconds / row.published - 1
        if not row.fits:
            held_out.append(abs(error))
        pipes = (f"{pipe} {result.pipes[pipe] / time - 1:+.0%}" for pipe, time in row.pipes.items())
        use = f"fits `{row.fits}`" if row.fits else "held out"
        times = [f"{row.published:.1f}", f"{result.microseconds:.1f}"]
        lines.append([row.name, row.chip, *times, f"{error:+.1%}", use, ", ".join(pipes)])
    print_table(
        "Calibration of the timing model",
        f"On the {len(held_out)} rows held out, the error is {statistics.median(held_out):.1%} "
        f"at the median and {max(held_out):.1%} at worst.",
        ["Kernel", "Chip", "Published µs", "Modelled µs", "Error", "Use", "Error by pipe"],
        lines,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="solve for the fitted constants")
    if parser.parse_args().fit:
        fit()
    else:
        report()


if __name__ == "__main__":
    main()
