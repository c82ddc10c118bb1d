"""What layouts, steps and patches cost on Ascend, by the timing model."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import tilewright as tw
from _measure import print_table
from calibration import A2, A5

SIDE = 1024


@tw.jit
def copy(
    x: tw.GlobalAddress,
    out: tw.GlobalAddress,
    READ: tw.ConstExpr[tuple[int, int]] = (1, 1),
    WRITE: tw.ConstExpr[tuple[int, int]] = (1, 1),
) -> None:
    xs, outs = tw.global_tensor(x), tw.global_tensor(out)
    for tile in range(tw.block_idx(), SIDE * SIDE // (64 * 128), tw.block_num()):
        row, column = tile // (SIDE // 128) * 64, tile % (SIDE // 128) * 128
        taken = tw.copy_in(xs, [row * READ[0], column * READ[1]], [64, 128], steps=READ)
        tw.copy_out(taken, outs, [row * WRITE[0], column * WRITE[1]], steps=WRITE)


def cycles(launch: Callable[..., None], *args: Any, **options: Any) -> list[int]:
    """On each chip."""
    found = []
    for chip in (A2, A5):
        with tw.profile() as profile:
            launch(*args, **options, target=chip)
        found.append(profile.cycles)
    return found


def ratios(ours: list[int], peer: list[int]) -> list[str]:
    return [f"{time / other:.1f}" for time, other in zip(ours, peer, strict=True)]


def print_copies() -> None:
    def array(rows: int = 1, columns: int = 1) -> np.ndarray:
        return np.zeros((rows * SIDE, columns * SIDE), np.float32)

    cases: dict[str, tuple[Any, ...]] = {
        "load `x[::2]`": (array(2)[::2], array()),
        "load `x.T`": (array().T, array()),
        "store `out.T`": (array(), array().T),
        "load with `steps=[2, 1]`": (array(2), array(), (2, 1)),
        "load with `steps=[1, 2]`": (array(1, 2), array(), (1, 2)),
        "load `x[:, ::2]`": (array(1, 2)[:, ::2], array()),
        "store with `steps=[1, 2]`": (array(), array(1, 2), (1, 1), (1, 2)),
    }
    plain = cycles(copy[None], array(), array())
    print_table(
        "Copies in other layouts",
        f"Modelled time of {SIDE} x {SIDE} f32 in tiles of 64 x 128, over a contiguous copy's.",
        ["Access", A2, A5],
        [[name, *ratios(cycles(copy[None], *given), plain)] for name, given in cases.items()],
    )


def print_convolutions() -> None:
    convolve = import_module("20_convolution").convolve
    matmul = import_module("11_matmul").matmul
    rows = []
    for side, channels, filters, window, stride in [
        (32, 256, 256, 3, 1),
        (64, 128, 128, 3, 2),
        (64, 64, 64, 3, 1),
        (128, 3, 64, 7, 2),
    ]:
        x = np.zeros((6, side, side, channels), np.float16)
        weights = np.zeros((window, window, channels, filters), np.float16)
        out = np.zeros((6, side // stride, side // stride, filters), np.float16)
        tiles = {"CHANNELS": channels, "FILTERS": filters}
        ours = cycles(convolve[None], x, weights, out, window, stride, **tiles)
        m, k = out.size // filters, weights.size // filters
        given = np.zeros((m, k), np.float16), weights, np.zeros(filters, np.float32), out
        peer = cycles(matmul[None], *given, m, filters, k, TILE_N=filters)
        name = f"{window} x {window}, stride {stride}, {side} x {side} x {channels} to {filters}"
        rows.append([name, *ratios(ours, peer)])
    print_table(
        "Convolutions",
        "Modelled time of `examples/20_convolution.py` for 6 images in f16, over that of "
        "`examples/11_matmul.py` on patches that already lie in memory as a matrix. A tile of "
        "each spans all filters.",
        ["Layer", A2, A5],
        rows,
    )


if __name__ == "__main__":
    print_copies()
    print_convolutions()
