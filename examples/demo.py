"""Compiles real kernels to Ascend C, runs them in the simulator, and compares with NumPy."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ir.workloads import WORKLOADS, Workload

TILEWRIGHT = Path(__file__).resolve().parents[1] / "build" / "bin" / "tilewright"
TARGET = "ascend910b"
# Of the largest result; a long f32 sum may be taken in another order.
TOLERANCE = 1e-5


def show_row(title: str, error: str, verdict: str, memory: str) -> None:
    print(f"{title:<26} {error:>13}  {verdict:<7} {memory}", flush=True)


def run_tile_ir(workload: Workload) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expected = workload.reference(*workload.save_inputs(folder))
        report = folder / "report.json"
        flags = [f"--target={TARGET}", f"--report={report}"]
        if subprocess.run([TILEWRIGHT, "run", *workload.arguments(folder), *flags]).returncode:
            show_row(workload.title, "", "FAILED", "")
            return False
        error = float(np.abs(np.load(folder / "result.npy") - expected).max())
        memory = json.loads(report.read_text())["memory"]
    is_right = error <= TOLERANCE * float(np.abs(expected).max())
    used = ", ".join(f"{buffer} {size / 1024:.0f}" for buffer, size in memory.items() if size)
    show_row(workload.title, f"{error:.1e}", "ok" if is_right else "WRONG", used)
    return is_right


def main() -> int:
    print(f"Tile IR from examples/ir, compiled for {TARGET} and simulated, against NumPy:\n")
    show_row("kernel", "largest error", "result", "on-chip memory, KiB")
    results = [run_tile_ir(workload) for workload in WORKLOADS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
