"""Compiles the examples, in Python and in tile IR, runs them, and compares each with NumPy."""

import contextlib
import io
import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tilewright as tw
from ir.workloads import WORKLOADS, Workload

FOLDER = Path(__file__).resolve().parent
TARGETS = ["ascend910b", "ascend950", "cpu"]
TILEWRIGHT = FOLDER.parent / "build" / "bin" / "tilewright"
# Of the largest result; a long f32 sum may be taken in another order.
TOLERANCE = 1e-5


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


def show_workload(title: str, error: str, verdict: str, memory: str) -> None:
    print(f"{title:<26} {error:>13}  {verdict:<7} {memory}", flush=True)


def run_tile_ir(workload: Workload) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expected = workload.reference(*workload.save_inputs(folder))
        report = folder / "report.json"
        flags = [f"--target={TARGETS[0]}", f"--report={report}"]
        if subprocess.run([TILEWRIGHT, "run", *workload.arguments(folder), *flags]).returncode:
            show_workload(workload.title, "", "FAILED", "")
            return False
        error = float(np.abs(np.load(folder / "result.npy") - expected).max())
        memory = json.loads(report.read_text())["memory"]
    is_right = error <= TOLERANCE * float(np.abs(expected).max())
    used = ", ".join(f"{buffer} {size / 1024:.0f}" for buffer, size in memory.items() if size)
    show_workload(workload.title, f"{error:.1e}", "ok" if is_right else "WRONG", used)
    return is_right


def main() -> int:
    show_generated_code()
    print("Each example against NumPy. Ascend kernels are simulated, and their times modelled.\n")
    show_row("example", *TARGETS)
    verdicts = []
    for example in sorted(FOLDER.glob("[0-9]*.py")):
        row = [check(example, target) for target in TARGETS]
        show_row(example.stem, *row)
        verdicts += row
    print(f"\nThe tile IR of examples/ir at real sizes, simulated for {TARGETS[0]}:\n")
    show_workload("kernel", "largest error", "result", "on-chip memory, KiB")
    are_right = [run_tile_ir(workload) for workload in WORKLOADS]
    return 1 if "FAILED" in verdicts or not all(are_right) else 0


if __name__ == "__main__":
    sys.exit(main())
