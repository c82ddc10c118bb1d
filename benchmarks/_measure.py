"""What the benchmarks share: the tools' paths, measuring a process, and printing a table."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TILEWRIGHT_BUILD_DIR", ROOT / "build"))
TILEWRIGHT = BUILD / "bin" / "tilewright"

# A child's peak memory starts from its parent's, so a bare interpreter is the parent.
_METER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def measure(command: Sequence[str | Path], repeats: int = 5) -> Cost:
    """The least wall time, processor time and peak memory over some runs of a program."""
    meter: list[str | Path] = [sys.executable, "-I", "-S", "-c", _METER, *command]
    runs = [map(float, subprocess.check_output(meter).split()) for _ in range(repeats)]
    return Cost(*(min(figures) for figures in zip(*runs, strict=True)))


def torch_python() -> str | None:
    """A Python that has PyTorch, if there is one."""
    installed = BUILD / "pytorch" / "bin" / "python"
    default = str(installed) if installed.exists() else sys.executable
    python = os.environ.get("TILEWRIGHT_TORCH_PYTHON", default)
    probe = subprocess.run([python, "-c", "import torch"], capture_output=True)
    return None if probe.returncode else python


def print_table(
    title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    print(f"## {title}\n\n{note}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
