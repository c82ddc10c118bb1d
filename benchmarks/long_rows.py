"""A row that is too long for UB, written plainly and in chunks, in modelled time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tilewright as tw
from _measure import print_table

CHIPS = "ascend910b", "ascend950"
LENGTHS = 151_936, 50_257 * 3
CHUNKS = 2048, 4096, 8192
LOWEST = -1e30


@tw.jit
def plainly(x: Any, w: Any, y: Any, N: tw.ConstExpr[int], OP: tw.ConstExpr[Any]) -> None:
    row, weights = (tw.copy_in(tw.global_tensor(array, [N]), [0], [N]) for array in (x, w))
    tw.copy_out(OP(row, weights), tw.global_tensor(y, [N]), [0])


@tw.jit
def in_chunks(
    x: Any, w: Any, y: Any, N: tw.ConstExpr[int], OP: tw.ConstExpr[Any], T: tw.ConstExpr[int]
) -> None:
    OP(*(tw.global_tensor(array, [N]) for array in (x, w, y)), N, T)


@tw.jit
def softmax(xs: Any, ws: Any, ys: Any, N: tw.ConstExpr[int], T: tw.ConstExpr[int]) -> None:
    """Two passes: the total is scaled down whenever the peak rises."""
    peak: Any = LOWEST
    total: Any = 0.0
    for at in range(0, N, T):
        chunk = tw.copy_in(xs, [at], [T], pad_value=LOWEST)
        before, peak = peak, tw.maximum(peak, chunk.max())
        total = total * tw.exp(before - peak) + tw.exp(chunk - peak).sum()
    for at in range(0, N, T):
        tw.copy_out(tw.exp(tw.copy_in(xs, [at], [T]) - peak) * (1 / total), ys, [at])


@tw.jit
def rms_norm(xs: Any, ws: Any, ys: Any, N: tw.ConstExpr[int], T: tw.ConstExpr[int]) -> None:
    total: Any = 0.0
    for at in range(0, N, T):
        chunk = tw.copy_in(xs, [at], [T], pad_value=0)
        total += (chunk * chunk).sum()
    scale = tw.rsqrt(total / N + 1e-5)
    for at in range(0, N, T):
        tw.copy_out(tw.copy_in(xs, [at], [T]) * scale * tw.copy_in(ws, [at], [T]), ys, [at])


@tw.jit
def argmax(xs: Any, ws: Any, ys: Any, N: tw.ConstExpr[int], T: tw.ConstExpr[int]) -> None:
    """One pass, and then the chunk that holds the peak."""
    peak: Any = LOWEST
    best = 0
    for at in range(0, N, T):
        found = tw.copy_in(xs, [at], [T], pad_value=LOWEST).max()
        if found > peak:
            peak, best = found, at
    tw.copy_out(best + tw.copy_in(xs, [best], [T], pad_value=LOWEST).argmax(), ys, [0])


@tw.jit
def cumsum(xs: Any, ws: Any, ys: Any, N: tw.ConstExpr[int], T: tw.ConstExpr[int]) -> None:
    total: Any = 0.0
    for at in range(0, N, T):
        sums = tw.copy_in(xs, [at], [T], pad_value=0).cumsum() + total
        total = sums[-1]
        tw.copy_out(sums, ys, [at])


@tw.jit
def reduce(xs: Any, ws: Any, ys: Any, N: tw.ConstExpr[int], T: tw.ConstExpr[int]) -> None:
    peak: Any = LOWEST
    for at in range(0, N, T):
        chunk = tw.copy_in(xs, [at], [T], pad_value=LOWEST)
        peak = tw.maximum(peak, tw.reduce(chunk, 0, tw.maximum))
    tw.copy_out(peak, ys, [0])


@tw.jit
def flip(xs: Any, ws: Any, ys: Any, N: tw.ConstExpr[int], T: tw.ConstExpr[int]) -> None:
    for step in range(0, N, T):
        at = min(step, N - T)
        tw.copy_out(tw.copy_in(xs, [N - T - at], [T]).flip(), ys, [at])


PLAIN: dict[Any, Callable[[Any, Any], Any]] = {
    softmax: lambda x, _: x.softmax(),
    rms_norm: lambda x, w: tw.rms_norm(x, w, 1e-5),
    argmax: lambda x, _: x.argmax(),
    cumsum: lambda x, _: x.cumsum(),
    reduce: lambda x, _: tw.reduce(x, 0, tw.maximum),
    flip: lambda x, _: x.flip(),
}


def model(kernel: Any, x: Any, **options: object) -> tuple[int, Any]:
    y = np.zeros_like(x)
    with tw.profile() as profile:
        kernel[1](x, x[::-1].copy(), y, N=x.size, **options)
    return int(profile.cycles), y


def compare(chunked: Any, chip: str, length: int) -> str:
    x = np.random.default_rng(0).random(length, np.float32)
    cycles, result = model(plainly, x, OP=PLAIN[chunked], target=chip)
    runs = [model(in_chunks, x, OP=chunked, T=size, target=chip) for size in CHUNKS]
    least, expected = min(runs, key=lambda run: run[0])
    np.testing.assert_allclose(result, expected, rtol=1e-4)
    return f"{cycles:,} ({cycles / least:.2f})"


def rows() -> Iterator[list[str]]:
    for chunked in PLAIN:
        cells = [compare(chunked, chip, length) for chip in CHIPS for length in LENGTHS]
        yield [f"`{chunked.__name__}`", *cells]


def main() -> None:
    print_table(
        "Long rows",
        "Modelled cycles for one row of f32 on one core, written plainly. In brackets is the "
        "ratio to a loop over chunks, at the best of three sizes.",
        ["Op", *(f"{chip}, {length:,}" for chip in CHIPS for length in LENGTHS)],
        rows(),
    )


if __name__ == "__main__":
    main()
