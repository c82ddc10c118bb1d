"""What sorts and random numbers cost: modelled on one Ascend core, and on `cpu` beside NumPy."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import tilewright as tw
from _measure import print_table

CHIPS = ["ascend910b", "ascend950"]
Function = Callable[[tw.LocalTensor], tw.LocalTensor]
Peer = Callable[[np.ndarray], object]


@tw.jit
def apply(
    x: tw.GlobalAddress, out: tw.GlobalAddress, SHAPE: tw.ConstExpr, FUNCTION: tw.ConstExpr
) -> None:
    result = FUNCTION(tw.copy_in(tw.global_tensor(x, SHAPE), [0, 0], SHAPE))
    tw.copy_out(result.bitcast(tw.int32), tw.global_tensor(out, result.shape), [0, 0])


def top(k: int) -> tuple[Function, list[Peer]]:
    """NumPy's partition neither orders its results nor gives ties to the first."""
    return lambda t: t.topk(k)[1], [lambda x: np.argpartition(x, -k), np.argsort]


ARGSORT: tuple[Function, list[Peer]] = tw.argsort, [np.argsort, partial(np.argsort, kind="stable")]
PHILOX = np.random.Generator(np.random.Philox(0))
RAND: tuple[Function, list[Peer]] = (
    lambda t: tw.rand(7, t),
    [lambda x: PHILOX.random(x.size, np.float32)],
)
CASES: list[tuple[str, tuple[int, int], type, tuple[Function, list[Peer]]]] = [
    ("`topk`, 6", (16, 60), np.float32, top(6)),
    ("`topk`, 8", (16, 256), np.float32, top(8)),
    ("`topk`, 50", (1, 151_936), np.float32, top(50)),
    ("`argsort`", (1, 4096), np.float32, ARGSORT),
    ("`argsort`", (1, 4096), np.int32, ARGSORT),
    ("`argsort`", (1, 151_936), np.float32, ARGSORT),
    ("`sort`", (1, 4096), np.float32, (tw.sort, [np.sort])),
    ("`rand`", (1, 4096), np.int32, RAND),
]


def rows() -> Iterator[list[str]]:
    for name, shape, dtype, (function, peers) in CASES:
        x: np.ndarray = np.random.default_rng(0).normal(0, 1e6, shape).astype(dtype)
        launch = partial(apply[1], x, np.empty(shape, np.int32), shape, function)
        row = [name, f"{shape[0]}x{shape[1]} {x.dtype}"]
        for chip in CHIPS:
            with tw.profile() as profile:
                launch(target=chip)
            row.append(f"{profile.cycles / x.size:.1f}")
        forms: list[Callable[[], object]] = [partial(launch, target="cpu")]
        forms += [partial(peer, x) for peer in peers]
        times = np.min([[timeit.timeit(form, number=5) for form in forms] for _ in range(9)], 0)
        yield [*row, f"{times[1:].min() / times[0]:.2f}"]


if __name__ == "__main__":
    print_table(
        "Sorting and random numbers",
        "Modelled cycles for each element, in a launch of one block, and the speed of one thread "
        "of `cpu` against NumPy's fastest form, stable or not.",
        ["Function", "Tile", *CHIPS, "`cpu`"],
        rows(),
    )
