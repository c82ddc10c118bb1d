"""Compiles the tutorial's Python kernels, runs them, and compares each with NumPy."""

import contextlib
import io
import runpy
import sys
from pathlib import Path

import numpy as np
import tilewright as tw

FOLDER = Path(__file__).resolve().parent
TARGETS = ["ascend910b", "ascend950", "cpu"]


def show_generated_code() -> None:
    x = np.zeros(100_000, np.float32)
    compiled = runpy.run_path(str(FOLDER / "01_add.py"))["add"].compile(
        x, x.copy(), x.copy(), x.size, target=TARGETS[0]
    )
    print(f"The Ascend C that examples/01_add.py becomes on {compiled.target}:\n")
    print(compiled.source)


def check(example: Path, target: str) -> str:
    """Runs an example's own comparison with NumPy, and gives the verdict."""
    tw.set_target(target)
    try:
        with tw.profile() as profile, contextlib.redirect_stdout(io.StringIO()):
            runpy.run_path(str(example))["main"]()
    except (AssertionError, RuntimeError) as error:
        print(f"{example.name} on {target}: {error}", file=sys.stderr)
        return "FAILED"
    return "ok" if target == "cpu" else f"ok {profile.microseconds:7.1f} us"


def show_row(*cells: str) -> None:
    print(f"{cells[0]:<22}", *(f"{cell:<16}" for cell in cells[1:]), flush=True)


def main() -> int:
    show_generated_code()
    print("Each example against NumPy. Ascend kernels are simulated, and their times modelled.\n")
    show_row("example", *TARGETS)
    verdicts = []
    for example in sorted(FOLDER.glob("[0-9]*.py")):
        row = [check(example, target) for target in TARGETS]
        show_row(example.stem, *row)
        verdicts += row
    return 1 if "FAILED" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
