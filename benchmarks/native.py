"""The `cpu` target beside NumPy and PyTorch, and the instructions that `sme` executes.

PyTorch is optional. It is taken from the Python 3.11 that TILEWRIGHT_TORCH_PYTHON names, or else
from that of scripts/install-pytorch, or else from this one.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from unittest import mock

import numpy as np
from _measure import BUILD, print_table, torch_python
from _native_cases import Timing, example

THREAD_COUNTS = (1, 2)
PEERS = {"numpy": "OpenBLAS", "torch": "PyTorch"}

# By thread count and then by kernel.
Times = dict[int, dict[str, Timing]]

# What makes the peers as fast as they can be.
PEER_SETTINGS = {
    # A form that allocates its result gets warm memory back, and so takes no page faults.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
    "TORCHINDUCTOR_CACHE_DIR": str(BUILD / "inductor"),
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    # With g++ 12, torch.compile finds no vector instructions.
    "CXX": shutil.which("clang++-22") or "c++",
}


def time_group(group: str, python: str, pattern: str) -> Times:
    script = Path(__file__).with_name("_native_cases.py")
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    times = {}
    for threads in THREAD_COUNTS:
        limits = [
            "OPENBLAS_NUM_THREADS",
            "OMP_NUM_THREADS",
            "MKL_NUM_THREADS",
            "TILEWRIGHT_THREADS",
        ]
        environment = kept | PEER_SETTINGS | dict.fromkeys(limits, str(threads))
        environment["PYTHONPATH"] = str(BUILD / "python")
        command = [python, str(script), group, str(threads), pattern]
        timings = json.loads(subprocess.check_output(command, env=environment))
        times[threads] = {name: Timing(*timing) for name, timing in timings.items()}
    return times


def print_times(peer: str, times: Times) -> None:
    def cells(timing: Timing) -> list[str]:
        against_copy = f" ({timing.copy / timing.ours:.0%} of a copy)" if timing.copy else ""
        speed = f"{timing.speed:.2f}x{against_copy}"
        return [f"{timing.ours * 1e3:.3f}", f"{timing.peer * 1e3:.3f}", timing.form, speed]

    header = ["Kernel"]
    for threads in THREAD_COUNTS:
        header += [f"ms, {threads} thread{'s' * (threads > 1)}", peer, "Its fastest form", "Speed"]
    rows = [
        [name, *(cell for threads in THREAD_COUNTS for cell in cells(times[threads][name]))]
        for name in times[1]
    ]
    if tuned := [name for name in times[1] if re.fullmatch(r"matmul [\dx]+", name)]:
        rows.append(["geometric mean of the matmuls with tuned tiles"])
        for threads in THREAD_COUNTS:
            mean = statistics.geometric_mean(times[threads][name].speed for name in tuned)
            rows[-1] += ["", "", "", f"{mean:.2f}x"]
    note = f"f32, the least wall time of many runs. A speed above 1 is faster than {peer}."
    print_table(f"The cpu target beside {peer}", note, header, rows)


def print_launch_time() -> None:
    add = example("01_add.py", "add")
    x, y, out = np.ones((3, 64), np.float32)
    rows = []
    for blocks in THREAD_COUNTS:

        def launch(blocks: int = blocks) -> None:
            add[blocks](x, y, out, x.size, target="cpu")

        launch()
        seconds = min(timeit.repeat(launch, number=200, repeat=30)) / 200
        rows.append([str(blocks), f"{seconds * 1e6:.1f}"])
    note = "Adding 64 floats from Python, already compiled."
    print_table("A repeat launch on cpu", note, ["Blocks", "Microseconds"], rows)


def print_sme_instructions() -> None:
    size, bits = 256, 512
    a, b = np.random.default_rng(0).standard_normal((2, size, size), np.float32)
    bias, c = np.zeros(size, np.float32), np.empty_like(a)
    tiles = dict.fromkeys(["TILE_M", "TILE_N", "STAGE_K", "TILE_K"], size)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        # QEMU logs each instruction with its symbol. The last two names are old and new.
        logging = {"QEMU_LOG": "exec,nochain", "QEMU_LOG_FILENAME": str(log)}
        logging |= {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
        with mock.patch.dict(os.environ, logging):
            example("11_matmul.py", "matmul")[1](
                a, b, bias, c, size, size, size, target="sme", sme_vector_bits=bits, **tiles
            )
        if not log.exists():
            print("This machine has SME, so no emulator counts its instructions.\n")
            return
        with log.open() as lines:
            count = sum("tilewright_matmul" in line for line in lines)
    np.testing.assert_allclose(c, a @ b, rtol=1e-3, atol=1e-3)
    needed = size**3 // (bits // 32) ** 2
    print_table(
        "Instructions on sme (emulated)",
        f"An f32 matmul of {size}x{size}x{size} at {bits} bits, counted by QEMU.",
        ["Executed", "fmopa needed", "Instructions for each"],
        [[f"{count:,}", f"{needed:,}", f"{count / needed:.2f}"]],
    )


def draw_chart(groups: dict[str, Times]) -> str:
    """A bar for each kernel and thread count, as SVG."""
    bars = [
        (f"{name} / {peer}", [times[t][name].speed for t in THREAD_COUNTS])
        for peer, times in groups.items()
        for name in times[1]
    ]
    left, width, pitch, top = 330, 380, 32, 50
    unit = width / max(max(ratios) for _, ratios in bars)
    bottom, colours = top + pitch * len(bars), ["#1f5fa8", "#8fbce6"]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 60}"'
        f' height="{bottom + 10}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">Speed of the cpu target, as a multiple of'
        " its peer's (dark: one thread; light: two)</text>",
    ]
    for row, (label, ratios) in enumerate(bars):
        y = top + pitch * row
        parts.append(f'<text x="{left - 8}" y="{y + 17}" text-anchor="end">{label}</text>')
        for ratio, colour in zip(ratios, colours, strict=True):
            end = left + ratio * unit
            parts += [
                f'<rect x="{left}" y="{y}" width="{end - left:.0f}" height="12" fill="{colour}"/>',
                f'<text x="{end + 4:.0f}" y="{y + 10}">{ratio:.2f}</text>',
            ]
            y += 13
    parts += [
        f'<path d="M{left + unit:.0f} {top - 6}V{bottom}" stroke="#c33" stroke-dasharray="3"/>',
        f'<text x="{left + unit:.0f}" y="{top - 10}" text-anchor="middle" fill="#c33">peer</text>',
    ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="time only these kernels")
    parser.add_argument("--chart", type=Path, default=BUILD / "native.svg", metavar="FILE")
    arguments = parser.parse_args()

    groups = {}
    for group, peer in PEERS.items():
        python = torch_python() if group == "torch" else sys.executable
        if python is None:
            print("PyTorch is missing, so its table is left out: run scripts/install-pytorch.\n")
            continue
        if (times := time_group(group, python, arguments.only))[1]:
            groups[peer] = times
            print_times(peer, times)
    if groups:
        arguments.chart.write_text(draw_chart(groups))
    if not arguments.only:
        print_launch_time()
        print_sme_instructions()


if __name__ == "__main__":
    main()
