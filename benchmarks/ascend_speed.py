"""The examples' modelled time on both Ascend chips, and what each optimisation adds to it."""

import importlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tilewright as tw
from _measure import print_table
from calibration import A2, A5, SIDE, hand_scheduled

ROWS, WIDTH = 8192, 4096
#: As in the vendor's published runs.
CUBE_CORES = {A2: 24, A5: 32}

SWITCHES: dict[str, dict[str, object]] = {
    "slots": {"multi_buffer": False},
    "slots and separate addresses": {"disable_passes": "ascendc-assign-slots"},
    "prefetch": {"disable_passes": "ascendc-prefetch"},
    "hoisting": {"disable_passes": "ascendc-hoist-invariants"},
    "in place": {"disable_passes": "ascendc-compute-in-place"},
    "coalescing": {"disable_passes": "ascendc-coalesce-copies"},
    "fusion": {"disable_passes": "ascendc-fuse-instructions"},
    "banks": {"disable_passes": "ascendc-spread-banks"},
}


@dataclass(frozen=True)
class Case:
    name: str
    chip: str
    kernel: Any
    blocks: int
    arguments: tuple[object, ...]
    statics: Mapping[str, int] = field(default_factory=dict)

    def report(self, **options: object) -> dict[str, Any]:
        with tw.profile() as profile:
            self.kernel[self.blocks](
                *self.arguments, **self.statics, **options, target=self.chip, timing_only=True
            )
        return profile.reports[0]

    def array_bytes(self) -> int:
        return sum(x.nbytes for x in self.arguments if isinstance(x, np.ndarray))


def example(module: str) -> Any:
    return getattr(importlib.import_module(module), module.split("_", 1)[1])


def halves(*shape: int) -> Any:
    return np.zeros(shape, np.float16)


def floats(*shape: int) -> Any:
    return np.zeros(shape, np.float32)


def add(chip: str) -> Case:
    arguments = (*(halves(SIDE, SIDE) for _ in range(3)), SIDE * SIDE)
    return Case("add 8192² f16", chip, example("01_add"), 2 * CUBE_CORES[chip], arguments)


def add_on_one_core(chip: str) -> Case:
    """On all cores, global memory hides whatever one core does."""
    arguments = (*(halves(1024, 1024) for _ in range(3)), 1024 * 1024)
    return Case("add 1024² f16, one core", chip, example("01_add"), 1, arguments)


def matmul(chip: str, side: int = SIDE) -> Case:
    a, b, c = (halves(side, side) for _ in range(3))
    arguments = (a, b, floats(side), c, side, side, side)
    tiles = {"TILE_M": 128 if chip == A2 else 256}
    return Case(
        f"matmul {side}³ f16", chip, example("11_matmul"), CUBE_CORES[chip], arguments, tiles
    )


def softmax(chip: str) -> Case:
    arguments = (floats(ROWS, WIDTH), floats(ROWS, WIDTH), ROWS)
    kernel, blocks = example("03_softmax"), 2 * CUBE_CORES[chip]
    return Case("softmax 8192 x 4096 f32", chip, kernel, blocks, arguments, {"WIDTH": WIDTH})


def rms_norm(chip: str) -> Case:
    arguments = (halves(ROWS, WIDTH), halves(WIDTH), halves(ROWS, WIDTH), ROWS, 1e-6)
    kernel, blocks = example("04_rms_norm"), 2 * CUBE_CORES[chip]
    tiles = {"WIDTH": WIDTH, "ROWS": 2 if chip == A2 else 4}
    return Case("RMS norm 8192 x 4096 f16", chip, kernel, blocks, arguments, tiles)


@tw.jit
def distance_kernel(x: Any, centre: Any, out: Any, rows: Any) -> None:
    xs = tw.global_tensor(x, [rows, WIDTH])
    total = tw.zeros([WIDTH], tw.float32)
    for row in range(rows):
        mean = tw.copy_in(tw.global_tensor(centre, [WIDTH]), [0], [WIDTH])
        excess = tw.relu(tw.copy_in(xs, [row, 0], [WIDTH]) - mean)
        total = total + excess * (1 / (1 + excess.max()))
    tw.copy_out(total, tw.global_tensor(out, [WIDTH]), [0])


def one_core(chip: str) -> Case:
    """Has an invariant load, a scalar read and a carried tile, which the examples lack."""
    arguments = (floats(256, WIDTH), floats(WIDTH), floats(WIDTH), 256)
    return Case("weighted sum of rows, one core", chip, distance_kernel, 1, arguments)


def against_hand_scheduled() -> Iterator[list[str]]:
    for make, row in [(add, "add, past L2"), (matmul, "matmul")]:
        for chip in CUBE_CORES:
            case = make(chip)
            ours, theirs = case.report()["microseconds"], hand_scheduled(row, chip)
            yield [case.name, chip, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.3f}"]


def against_the_bound() -> Iterator[list[str]]:
    for make in (softmax, rms_norm):
        for chip in CUBE_CORES:
            case = make(chip)
            report = case.report()
            traffic, work = report["traffic"], report["cores"]["vector"]["most_work"]
            bounds = work | {"global memory": traffic["global_busy"]}
            busiest = max(bounds, key=bounds.__getitem__)
            moved = traffic["read_bytes"] + traffic["written_bytes"]
            repeats = ROWS * WIDTH * 4 / 256 / case.blocks
            yield [
                case.name,
                chip,
                f"{report['microseconds']:.1f}",
                busiest,
                f"{bounds[busiest] / report['cycles']:.0%}",
                f"{moved / case.array_bytes():.3f}",
                f"{work['V'] / repeats:.1f}",
            ]


def contributions() -> Iterator[list[str]]:
    makers: list[Callable[[str], Case]] = [
        add_on_one_core,
        lambda chip: matmul(chip, 2048),
        softmax,
        rms_norm,
        one_core,
    ]
    for make in makers:
        for chip in CUBE_CORES:
            case = make(chip)
            cycles = case.report()["cycles"]
            slowdowns = [case.report(**off)["cycles"] / cycles for off in SWITCHES.values()]
            yield [case.name, chip, *(f"{slowdown:.2f}" for slowdown in slowdowns)]


def main() -> None:
    print_table(
        "Ascend: against hand-scheduled Ascend C",
        "Modelled times. Both run in one model, on as many cores.",
        ["Kernel", "Chip", "Example µs", "By hand µs", "Ratio"],
        against_hand_scheduled(),
    )
    print_table(
        "Ascend: against the busiest resource",
        "Modelled times. A pipe's bound is its work without waiting. Traffic is a multiple of the "
        "arrays' bytes, and vector cycles are for each 64 elements.",
        ["Kernel", "Chip", "µs", "Busiest", "Of its bound", "Traffic", "Vector cycles"],
        against_the_bound(),
    )
    print_table(
        "Ascend: what each optimisation contributes",
        "Modelled time without it, as a multiple of the time with all of them.",
        ["Kernel", "Chip", *SWITCHES],
        contributions(),
    )


if __name__ == "__main__":
    main()
