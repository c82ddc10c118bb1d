"""How the compiler's time and memory grow with the size of a kernel."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from _measure import TILEWRIGHT, measure, print_table

FEWER_OPS, MORE_OPS = 300, 3000

PROLOGUE = """
!g = tensor<?x?xf32, #asctile.global>
!t = tensor<4x100xf32, #asctile.local<UB>>
func.func @kernel(%x: memref<*xf32, 22>, %y: memref<*xf32, 22>, %n: i32, %s: f32) {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i32
  %in = asctile.tensor %x(%n, %n) : memref<*xf32, 22>, !g
  %out = asctile.tensor %y(%n, %n) : memref<*xf32, 22>, !g
"""


def chain(ops: int) -> str:
    """One loop whose body is a long chain of arithmetic."""
    kinds = ["addf", "mulf", "subf"]
    steps = [f"%v{i + 1} = arith.{kinds[i % 3]} %v{i}, %v{max(i - 2, 0)} : !t" for i in range(ops)]
    return "\n".join(
        [
            "scf.for %i = %zero to %n step %four : i32 {",
            "%v0 = asctile.load %in[%i, %zero] : !g, !t",
            *steps,
            f"asctile.store %v{ops}, %out[%i, %zero] : !t, !g",
            "}",
        ]
    )


def step(index: int, row: str) -> str:
    return f"""
    %c{index} = arith.constant {100 * index} : i32
    %a{index} = asctile.load %in[{row}, %c{index}] : !g, !t
    %b{index} = asctile.muls %a{index}, %s : !t
    asctile.store %b{index}, %out[{row}, %c{index}] : !t, !g"""


def transfers(ops: int) -> str:
    """Loads and stores in a straight line."""
    return "".join(step(index, "%zero") for index in range(ops // 4))


def long_loop(ops: int) -> str:
    """The same transfers, all in one loop."""
    body = "".join(step(index, "%i") for index in range(ops // 4))
    return f"scf.for %i = %zero to %n step %four : i32 {{{body}\n}}"


def loops(ops: int) -> str:
    """Many small loops, one after another."""
    head = "\nscf.for %i = %zero to %n step %four : i32 {"
    return "".join(f"{head}{step(index, '%i')}\n}}" for index in range(ops // 6))


SHAPES: list[Callable[[int], str]] = [chain, transfers, long_loop, loops]


def rows(folder: Path) -> Iterator[list[str]]:
    listing = subprocess.check_output([TILEWRIGHT, "targets"], text=True).splitlines()
    for target in [line.split()[0] for line in listing if not line.startswith(" ")]:
        form = "ascendc" if "ascend" in target else "obj"
        for shape in SHAPES:
            costs = []
            for ops in (FEWER_OPS, MORE_OPS):
                file = folder / "kernel.mlir"
                file.write_text(f"{PROLOGUE}{shape(ops)}\nreturn\n}}\n")
                flags = [f"--target={target}", f"--emit={form}", "--no-alias"]
                costs.append(measure([TILEWRIGHT, "compile", file, *flags], repeats=3))
            small, large = costs
            yield [
                target,
                shape.__name__,
                f"{small.cpu_seconds:.2f}",
                f"{large.cpu_seconds:.2f}",
                f"{large.cpu_seconds / small.cpu_seconds:.1f}",
                f"{large.peak_mib:.0f}",
                f"{large.peak_mib / small.peak_mib:.1f}",
            ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            f"From {FEWER_OPS} ops to {MORE_OPS}",
            "Processor time and peak memory of `tilewright compile`, to Ascend C or an object. "
            "The best of 3.",
            [
                "Target",
                "Kernel",
                "Smaller, s",
                "Larger, s",
                "Time ratio",
                "Larger, MiB",
                "Memory ratio",
            ],
            rows(Path(folder)),
        )


if __name__ == "__main__":
    main()
