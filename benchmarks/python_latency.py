"""How long Python waits: for a kernel's first result, and for each launch after it."""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tilewright as tw
from _first_result import JOBS
from _measure import print_table

FIRST_RESULT = Path(__file__).with_name("_first_result.py")
TARGETS = ["ascend910b", "ascend950", "cpu"]
STAGES = ["import", "cold cache", "disk cache"]


@tw.jit
def magnitude(x: tw.GlobalAddress, out: tw.GlobalAddress, n: int, TILE: tw.ConstExpr[int]) -> None:
    tile = tw.copy_in(tw.global_tensor(x, [n]), [0], [TILE])
    tw.copy_out(tw.abs(tile), tw.global_tensor(out, [n]), [0])


def stage_seconds(python: str, kernel: str, target: str) -> tuple[float, float, float]:
    """The times of `STAGES`, from two new processes that share a new cache."""
    with tempfile.TemporaryDirectory() as cache:
        command = [python, str(FIRST_RESULT), kernel, target]
        environment = {**os.environ, "TILEWRIGHT_CACHE_DIR": cache}
        cold, warm = (subprocess.check_output(command, env=environment).split() for _ in range(2))
    return float(cold[0]), float(cold[1]), float(warm[1])


def seconds_per_call(call: Callable[[], object]) -> float:
    call()
    count = max(1, round(0.02 / timeit.timeit(call, number=1)))
    return statistics.median(timeit.repeat(call, number=count, repeat=15)) / count


def repeat_launch(target: str, size: int) -> tuple[float, float]:
    """The seconds that `abs` takes as a kernel, and in NumPy."""
    x = np.linspace(-1, 1, size, dtype=np.float32)
    out = np.empty_like(x)
    ours = seconds_per_call(lambda: magnitude[1](x, out, size, TILE=size, target=target))
    np.testing.assert_array_equal(out, np.abs(x))
    return ours, seconds_per_call(lambda: np.abs(x, out=out))


def first_result_rows(pythons: list[str], kernels: list[str], rounds: int) -> Iterator[list[str]]:
    for kernel, target in itertools.product(kernels, TARGETS):
        # The installations take turns, so that a busy spell slows them alike.
        runs = [
            [stage_seconds(python, kernel, target) for python in pythons] for _ in range(rounds)
        ]
        ours, *others = np.median(runs, axis=0)
        cells = [f"{seconds * 1e3:.0f}" for seconds in ours]
        for theirs in others:
            cells = [
                f"{cell} / {seconds * 1e3:.0f} = {ratio:.2f}"
                for cell, seconds, ratio in zip(cells, theirs, ours / theirs, strict=True)
            ]
        yield [kernel, f"`{target}`", *cells]


def repeat_launch_rows() -> Iterator[list[str]]:
    for target, size in [*((target, 8192) for target in TARGETS), ("cpu", 16)]:
        ours, numpy = repeat_launch(target, size)
        times = f"{ours * 1e6:.1f}", f"{numpy * 1e6:.1f}", f"{ours / numpy:.1f}"
        yield [f"`{target}`", str(size), *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--against",
        metavar="PYTHON",
        help="compare the first results with those of the Tilewright that this Python imports",
    )
    parser.add_argument("--kernels", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    pythons = [sys.executable, options.against] if options.against else [sys.executable]

    simulated = "Wall time; Ascend kernels run on the simulator, with its checks on."
    print_table(
        "From Python source to the first result",
        f"The import, and the time after it, as medians of {options.rounds} new processes. "
        + ("Each cell is ours / theirs. " if options.against else "")
        + simulated,
        ["kernel", "target", *(f"{stage}, ms" for stage in STAGES)],
        first_result_rows(pythons, options.kernels, options.rounds),
    )
    if options.against:
        return
    print_table(
        "A repeat launch from Python",
        f"`abs` of float32. {simulated}",
        ["target", "elements", "launch, µs", "`numpy.abs`, µs", "ratio"],
        repeat_launch_rows(),
    )


if __name__ == "__main__":
    main()
