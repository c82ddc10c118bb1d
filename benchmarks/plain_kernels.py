"""Kernels as one writes them first, on both Ascend chips: against the vendor's best, and a bound.

None names a location, `unroll_factor`, `l2_cache` or `cv_ratio`.
"""

import argparse
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tilewright as tw
from _measure import print_table
from ascend_speed import CUBE_CORES, floats, halves
from calibration import A2, A5, BEST_PUBLISHED_MATMUL, SIDE

#: The vendor's add that keeps its inputs out of L2, in µs.
BEST_PUBLISHED_ADD = {A2: 184.5, A5: 182.0}
STEPS = [32, 64, 128, 256, 512]
SHAPES = [
    (8192, 8192, 8192),
    (4000, 3000, 5000),
    (2048, 2048, 512),
    (777, 3333, 1111),
    (1, 8192, 8192),
]
#: How often each occurs; its input's side, channels and filters; its window and stride.
RESNET_50 = [
    (1, 224, 3, 64, 7, 2),
    (1, 56, 64, 64, 1, 1),
    (3, 56, 64, 64, 3, 1),
    (4, 56, 64, 256, 1, 1),
    (2, 56, 256, 64, 1, 1),
    *(
        layer
        for side, width, blocks in [(28, 128, 4), (14, 256, 6), (7, 512, 3)]
        for layer in [
            (1, 2 * side, 2 * width, width, 1, 1),
            (1, 2 * side, width, width, 3, 2),
            (1, 2 * side, 2 * width, 4 * width, 1, 2),
            (blocks, side, width, 4 * width, 1, 1),
            (blocks - 1, side, 4 * width, width, 1, 1),
            (blocks - 1, side, width, width, 3, 1),
        ]
    ),
]

Report = dict[str, Any]


@tw.jit
def matmul(a: Any, b: Any, c: Any, m: Any, n: Any, k: Any, STEP: tw.ConstExpr[int] = 64) -> None:
    lhs, rhs = tw.global_tensor(a, [m, k]), tw.global_tensor(b, [k, n])
    across = tw.ceildiv(n, 256)
    for tile in range(tw.block_idx(), tw.ceildiv(m, 128) * across, tw.block_num()):
        row, column = tile // across * 128, tile % across * 256
        total = tw.zeros([128, 256], tw.float32)
        for depth in range(0, k, STEP):
            left = tw.copy_in(lhs, [row, depth], [128, STEP])
            total += left @ tw.copy_in(rhs, [depth, column], [STEP, 256])
        tw.copy_out(total.to(c.dtype), tw.global_tensor(c, [m, n]), [row, column])


def example(name: str) -> Any:
    return importlib.import_module(name)


def report_of(launch: Callable[..., None], chip: str, *arguments: Any, **statics: Any) -> Report:
    with tw.profile() as profile:
        launch(*arguments, **statics, target=chip, timing_only=True)
    return profile.reports[0]


def add(chip: str, size: int = SIDE * SIDE, tile: int = 8192, **options: str) -> Report:
    launch = example("01_add").add[2 * CUBE_CORES[chip]]
    return report_of(launch, chip, *(halves(size) for _ in range(3)), size, tile, **options)


def product(chip: str, m: int, n: int, k: int, step: int = 64, **options: str) -> Report:
    arrays = halves(m, k), halves(k, n), halves(m, n)
    return report_of(matmul[CUBE_CORES[chip]], chip, *arrays, m, n, k, step, **options)


def convolutions(chip: str) -> Iterator[Report]:
    for count, side, channels, filters, window, stride in RESNET_50:
        x, weights = halves(4, side, side, channels), halves(window, window, channels, filters)
        side //= stride
        columns = min(side, 56)
        tiles = {"ROWS": min(112 // columns, 7), "COLUMNS": columns, "FILTERS": min(filters, 128)}
        tiles["CHANNELS"] = min(channels, 256 if window == 1 else 128)
        launch, out = example("20_convolution").convolve[None], halves(4, side, side, filters)
        yield from [report_of(launch, chip, x, weights, out, window, stride, **tiles)] * count


def paged_attention(chip: str) -> Iterator[Report]:
    sequences, heads, group, page, head, pages = 36, 8, 4, 128, 128, 16
    q = halves(sequences, heads * group, head)
    k, v = (halves(sequences * pages, heads, page, head) for _ in range(2))
    table = np.random.default_rng(0).permutation(sequences * pages).astype(np.int32)
    lists = table.reshape(sequences, pages), np.full(sequences, pages * page, np.int32)
    launch = example("22_paged_attention").paged_attention[heads, sequences]
    yield report_of(launch, chip, q, k, v, *lists, q.copy(), group, page, head)


def attention_backward(chip: str) -> Iterator[Report]:
    heads, tokens, head, tile = 18, 2048, 128, 64 if chip == A2 else 128
    q, k, v, o, do, dk, dv = (halves(heads, tokens, head) for _ in range(7))
    arrays = q, k, v, o, floats(heads, tokens), do, floats(heads, tokens, head), dk, dv
    launch = example("15_attention_backward").attention_backward[tokens // tile, heads]
    yield report_of(launch, chip, *arrays, tokens, head, tile)


def selective_scan(chip: str) -> Iterator[Report]:
    length, channels, states = 1024, 4608, 16
    x, delta, y = (floats(length, channels) for _ in range(3))
    arrays = x, delta, floats(states, channels), floats(length, states), floats(length, states), y
    launch = example("17_selective_scan").selective_scan[None]
    yield report_of(launch, chip, *arrays, length, channels, states)


def experts(chip: str) -> Iterator[Report]:
    tokens, width, hidden, count, k = 2304, 512, 256, 72, 2
    lists = np.random.default_rng(0).permutation(tokens * k).astype(np.int32).reshape(count, -1)
    weights = halves(count, width, hidden), halves(count, hidden, width)
    routes = lists, np.full(count, lists.shape[1], np.int32), floats(tokens, k)
    arrays = halves(tokens, width), *weights, *routes, floats(tokens, width)
    launch = example("23_mixture_of_experts").apply_experts[count]
    yield report_of(launch, chip, *arrays, width, hidden, k)


MODELS = {
    "ResNet-50's convolutions, batch 4": convolutions,
    "paged attention, 36 x 2,048 tokens": paged_attention,
    "attention backward, 18 x 2,048 x 128": attention_backward,
    "selective scan, 1,024 x 4,608 x 16": selective_scan,
    "72 experts of 512 x 256, 64 tokens each": experts,
}


def over_bound(*reports: Report) -> str:
    cycles, least = (sum(report[key] for report in reports) for key in ("cycles", "least_cycles"))
    return f"{cycles / least:.2f}"


def print_against_the_vendor() -> None:
    def cells(name: str, time: Callable[[str], Report], best: dict[str, float]) -> list[str]:
        times = {chip: time(chip)["microseconds"] for chip in best}
        return [name, *(f"{times[c]:.0f} / {best[c]:.0f} = {times[c] / best[c]:.2f}" for c in best)]

    def without(name: str, make: Callable[..., Report], *sizes: int) -> Callable[[str], Report]:
        return lambda chip: make(chip, *sizes, disable_passes=name and f"asctile-{name}")

    adds = [("add", "", 8192), ("all through L2", "mark-streams", 8192)]
    adds += [("in tiles of 256", "", 256), ("those not joined", "merge-transfers", 256)]
    rows = [cells(n, without(off, add, SIDE * SIDE, t), BEST_PUBLISHED_ADD) for n, off, t in adds]
    matmuls = [("matmul", ""), ("not staged", "stage-products"), ("in row order", "order-tiles")]
    rows += [
        cells(name, without(off, product, SIDE, SIDE, SIDE), BEST_PUBLISHED_MATMUL)
        for name, off in matmuls
    ]
    print_table(
        "Plain kernels against the vendor's best",
        f"{SIDE}² and {SIDE}³ in f16. Our µs are modelled, and the vendor's are from its devices.",
        ["Kernel", A2, A5],
        rows,
    )


def print_sweep() -> None:
    def cells(chip: str, shape: tuple[int, int, int]) -> list[str]:
        reports = [product(chip, *shape, step) for step in STEPS]
        times = [report["microseconds"] for report in reports]
        return [f"{times[1]:.1f}", over_bound(reports[1]), f"{max(times) / min(times):.2f}"]

    print_table(
        "The plain matmul at other shapes",
        "Modelled µs with a K step of 64; that over `least_cycles`; and the slowest over the "
        f"quickest of the steps {STEPS}.",
        ["M x N x K", *(f"{c}, {what}" for c in (A2, A5) for what in ("µs", "bound", "steps"))],
        ([" x ".join(map(str, shape)), *cells(A2, shape), *cells(A5, shape)] for shape in SHAPES),
    )
    print_table(
        "The plain add at other sizes",
        "Modelled time over `least_cycles`, in tiles of 8,192 and of 256.",
        ["Elements", *(f"{chip}, {tile}" for chip in (A2, A5) for tile in (8192, 256))],
        (
            [
                f"{n:,}",
                *(over_bound(add(chip, n, tile)) for chip in (A2, A5) for tile in (8192, 256)),
            ]
            for n in (1_000_003, 20_000_001, 100_000_007)
        ),
    )


def print_models() -> None:
    def cells(reports: list[Report]) -> list[str]:
        return [f"{sum(report['microseconds'] for report in reports):.0f}", over_bound(*reports)]

    print_table(
        "The examples at the sizes of models",
        "Modelled µs, and that over `least_cycles`.",
        ["Kernel", *(f"{chip}, {what}" for chip in (A2, A5) for what in ("µs", "bound"))],
        ([name, *cells([*run(A2)]), *cells([*run(A5)])] for name, run in MODELS.items()),
    )


def main() -> None:
    tables = {"vendor": print_against_the_vendor, "sweep": print_sweep, "models": print_models}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables)
    only = parser.parse_args().only
    for name, print_one in tables.items():
        if only in (None, name):
            print_one()


if __name__ == "__main__":
    main()
