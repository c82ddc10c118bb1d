"""The simulator's speed and memory, on hand-written and compiled kernels, with every check on."""

import functools
import importlib
import subprocess
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from _measure import TILEWRIGHT, measure, print_table

LENGTH = 16000 * 1024
SIDE = 1024


def best_of_five(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, number=1, repeat=5))


def rows(program: Path) -> Iterator[list[str]]:
    x, y, z = (np.ones(LENGTH, np.float32) for _ in range(3))
    a, b, c = (np.ones((SIDE, SIDE), np.float32) for _ in range(3))
    add = best_of_five(lambda: np.add(x, y, out=z))
    matmul = best_of_five(lambda: np.matmul(a, b, out=c))
    for title, job, blocks, peer, array_bytes in [
        ("add, 16M f32, hand-written", "add", 40, add, 12 * LENGTH),
        ("add, 16M f32, hand-written", "add", 16000, add, 12 * LENGTH),
        ("matmul, 1024³ f16, hand-written", "matmul", 16, matmul, 8 * SIDE * SIDE),
    ]:
        command: list[str | Path] = [program, job, str(blocks)]
        ours = float(subprocess.check_output(command))
        peak = measure(command, 1).peak_mib
        times = [f"{ours * 1e3:.1f}", f"{peer * 1e3:.1f}", f"{ours / peer:.1f}"]
        yield [title, str(blocks), *times, f"{array_bytes / 2**20:.0f}", f"{peak:.0f}"]

    halves = [matrix.astype(np.float16) for matrix in (a, b, c)]
    product = (*halves[:2], x[:SIDE], halves[2], SIDE, SIDE, SIDE)
    for title, example, blocks, peer, arguments in [
        ("add, 16M f32, example 1", "01_add", 40, add, (x, y, z, LENGTH)),
        ("matmul, 1024³ f16, example 11", "11_matmul", 16, matmul, product),
    ]:
        kernel = getattr(importlib.import_module(example), example.partition("_")[2])
        ours = best_of_five(functools.partial(kernel[blocks], *arguments, target="ascend910b"))
        times = [f"{ours * 1e3:.1f}", f"{peer * 1e3:.1f}", f"{ours / peer:.1f}"]
        # Python's own memory would hide the launch's.
        yield [title, str(blocks), *times, "", ""]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "simulator"
        source = Path(__file__).with_suffix(".asc")
        subprocess.run([TILEWRIGHT, "cc", source, "-o", program], check=True)
        print_table(
            "The simulator's speed",
            "Host time of one launch with every check on, the best of 5. "
            "NumPy does the same job in f32, into an array that exists.",
            ["Job", "Blocks", "Launch, ms", "NumPy, ms", "Ratio", "Arrays, MiB", "Peak, MiB"],
            rows(program),
        )


if __name__ == "__main__":
    main()
