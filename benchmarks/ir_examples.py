"""The tile IR examples: time to Ascend C, and the simulator beside NumPy."""

import os
import re
import sys
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from _measure import BUILD, TILEWRIGHT, measure, print_table
from ir.workloads import FOLDER, WORKLOADS

# What `tilewright run` does, done with NumPy: load, compute, save.
NUMPY_PROGRAM = """
import sys, numpy
sys.path.insert(0, sys.argv[1])
from workloads import WORKLOADS
numpy.save(sys.argv[3], WORKLOADS[int(sys.argv[2])].reference(*map(numpy.load, sys.argv[4:])))
"""


def find_mlir_opt() -> Path:
    """The `mlir-opt` of the MLIR that Tilewright was built on."""
    setting = re.search(r"^MLIR_DIR:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)
    if not setting:
        sys.exit("error: the build folder does not say where MLIR is")
    return Path(setting[1]).resolve().parents[2] / "bin" / "mlir-opt"


def compile_rows() -> Iterator[list[str]]:
    for kernel in dict.fromkeys(workload.kernel for workload in WORKLOADS):
        idle = measure([find_mlir_opt(), os.devnull], 15).seconds
        ours = measure([TILEWRIGHT, "compile", kernel, "--no-alias"], 15).seconds
        yield [kernel.name, f"{ours * 1e3:.0f}", f"{idle * 1e3:.0f}", f"{ours / idle:.2f}"]


def simulator_rows(folder: Path) -> Iterator[list[str]]:
    os.environ["TILEWRIGHT_CACHE_DIR"] = str(folder / "cache")
    for index, workload in enumerate(WORKLOADS):
        inputs = workload.save_inputs(folder)
        command: list[str | Path] = [TILEWRIGHT, "run", *workload.arguments(folder)]
        cold, warm = measure([*command, "--always-compile"], 3), measure(command)
        files = [folder / "numpy.npy", *workload.input_paths(folder)]
        peer = measure([sys.executable, "-c", NUMPY_PROGRAM, FOLDER, str(index), *files])
        bare = min(timeit.repeat(partial(workload.reference, *inputs), number=1, repeat=5))
        times = [f"{s * 1e3:.1f}" for s in (cold.seconds, warm.seconds, peer.seconds, bare)]
        memory = [f"{cost.peak_mib:.0f}" for cost in (warm, peer)]
        ratios = [f"{warm.seconds / peer.seconds:.2f}", f"{warm.peak_mib / peer.peak_mib:.2f}"]
        yield [workload.title, *times, ratios[0], *memory, ratios[1]]


def main() -> None:
    print_table(
        "Tile IR to Ascend C",
        "Whole processes, the best of 15. `mlir-opt` is given an empty file.",
        ["Kernel", "`tilewright compile`, ms", "`mlir-opt`, ms", "Ratio"],
        compile_rows(),
    )
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "The simulator beside NumPy",
            "Whole processes that load the inputs and save the result, with every check on. "
            "An uncached run includes the host compiler.",
            [
                "Kernel",
                "Uncached, ms",
                "Cached, ms",
                "NumPy, ms",
                "NumPy's call alone, ms",
                "Cached / NumPy",
                "Peak, MiB",
                "NumPy's peak, MiB",
                "Peak / NumPy's",
            ],
            simulator_rows(Path(folder)),
        )


if __name__ == "__main__":
    main()
