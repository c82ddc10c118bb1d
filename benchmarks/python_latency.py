"""How long Python waits: for a kernel's first result, and for each launch after it."""

import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tilewright as tw
from _measure import print_table

SOFTMAX = Path(__file__).parents[1] / "examples" / "03_softmax.py"
TARGETS = ["ascend910b", "ascend950", "cpu"]
PROCESSES = 5


@tw.jit
def magnitude(x: tw.GlobalAddress, out: tw.GlobalAddress, n: int, TILE: tw.ConstExpr[int]) -> None:
    tile = tw.copy_in(tw.global_tensor(x, [n]), [0], [TILE])
    tw.copy_out(tw.abs(tile), tw.global_tensor(out, [n]), [0])


def first_result(target: str) -> float:
    """The seconds from reading the softmax's source to its result on 64 x 1024 floats."""
    x = np.random.default_rng(0).standard_normal((64, 1024), np.float32)
    out = np.empty_like(x)
    start = time.perf_counter()
    runpy.run_path(str(SOFTMAX))["softmax"][16](x, out, len(x), WIDTH=1024, target=target)
    seconds = time.perf_counter() - start
    np.testing.assert_allclose(out.sum(1), 1, rtol=1e-5)
    return seconds


def first_results(target: str) -> tuple[float, float]:
    """The medians over new processes, with an empty disk cache and with a filled one."""
    cold: list[float] = []
    warm: list[float] = []
    for _ in range(PROCESSES):
        with tempfile.TemporaryDirectory() as cache:
            for times in (cold, warm):
                command = [sys.executable, __file__, "--first-result", target]
                environment = {**os.environ, "TILEWRIGHT_CACHE_DIR": cache}
                times.append(float(subprocess.check_output(command, env=environment)))
    return statistics.median(cold), statistics.median(warm)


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


def first_result_rows() -> Iterator[list[str]]:
    for target in TARGETS:
        cold, warm = first_results(target)
        yield [f"`{target}`", f"{cold * 1e3:.0f}", f"{warm * 1e3:.0f}", f"{cold / warm:.1f}"]


def repeat_launch_rows() -> Iterator[list[str]]:
    for target, size in [*((target, 8192) for target in TARGETS), ("cpu", 16)]:
        ours, numpy = repeat_launch(target, size)
        times = f"{ours * 1e6:.1f}", f"{numpy * 1e6:.1f}", f"{ours / numpy:.1f}"
        yield [f"`{target}`", str(size), *times]


def main() -> None:
    simulated = "Wall time; Ascend kernels run on the simulator, with its checks on."
    print_table(
        "From Python source to the first result",
        f"Softmax of 64 x 1024 floats in a new process, after the import. {simulated}",
        ["target", "cold cache, ms", "disk cache, ms", "ratio"],
        first_result_rows(),
    )
    print_table(
        "A repeat launch from Python",
        f"`abs` of float32. {simulated}",
        ["target", "elements", "launch, µs", "`numpy.abs`, µs", "ratio"],
        repeat_launch_rows(),
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--first-result"]:
        print(first_result(sys.argv[2]))
    else:
        main()
