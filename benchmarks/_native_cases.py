"""Times the examples' kernels on `cpu` beside a peer, and prints the times as JSON.

    python _native_cases.py numpy|torch THREADS [PATTERN]

It needs a process of its own because the peers read their thread counts at start-up.
"""

import functools
import importlib
import json
import re
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS, SECONDS_IN_A_ROUND = 3, 0.15
# The peers' threads spin for a while after a call, and would take a core from the next one.
SECONDS_TO_SETTLE = 0.25


@dataclass
class Case:
    name: str
    ours: Callable[[], object]
    result: np.ndarray
    peer: Callable[[], Any]
    copy: Callable[[], object] | None = None


@functools.cache
def example(file: str, kernel: str) -> Any:
    return runpy.run_path(str(EXAMPLES / file))[kernel]


def normal(*shape: int) -> np.ndarray:
    """Random f32, aligned to a cache line as PyTorch aligns its own tensors."""
    count = int(np.prod(shape))
    spare = np.random.default_rng(count + len(shape)).standard_normal(count + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + count].reshape(shape)


def product(kernel: Any, sizes: tuple[int, ...], tiles: tuple[int, ...], threads: int) -> Any:
    """A launch of a matmul example, and its arrays."""
    m, k, n = sizes
    a, b, bias, c = normal(m, k), normal(1, k, n)[0], normal(n), normal(m, n)
    named = dict(zip(["TILE_M", "TILE_N", "STAGE_K", "TILE_K"], tiles, strict=True))
    launch = functools.partial(kernel[threads], a, b, bias, c, m, n, k, target="cpu", **named)
    return launch, a, b, bias, c


def numpy_cases(threads: int) -> Iterator[Case]:
    matmul = example("11_matmul.py", "matmul")
    for suffix, sizes, tiles in [
        ("", (256, 256, 256), (256 // threads, 256, 256, 256)),
        ("", (1024, 1024, 1024), (1024 // threads, 1024, 1024, 1024)),
        ("", (2048, 2048, 2048), (2048 // threads, 512, 512, 512)),
        ("", (1000, 700, 900), (1000 // threads, 900, 700, 700)),
        (", Ascend's tiles", (1024, 1024, 1024), (128, 256, 256, 64)),
    ]:
        launch, a, b, bias, c = product(matmul, sizes, tiles, threads)
        bias[:] = 0
        peer = functools.partial(np.matmul, a, b, out=normal(*c.shape))
        yield Case(f"matmul {'x'.join(map(str, sizes))}{suffix}", launch, c, peer)


def torch_cases(threads: int) -> Iterator[Case]:
    torch = importlib.import_module("torch")
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    functional, share = torch.nn.functional, torch.from_numpy

    kernel = example("12_matmul_gelu.py", "matmul_gelu")
    tiles = (1024 // threads, 1024, 1024, 1024)
    launch, a, b, bias, c = product(kernel, (1024,) * 3, tiles, threads)
    yield Case(
        "matmul + bias + GELU 1024x1024x1024",
        launch,
        c,
        lambda: functional.gelu(functional.linear(*map(share, (a, b, bias))), approximate="tanh"),
    )

    rows, width = 4096, 1024
    x, out = normal(rows, width), normal(rows, width)
    gamma, beta, rstd = normal(width), normal(1, width)[0], normal(rows)
    tx, tgamma, tbeta, tout = map(share, (x, gamma, beta, out))
    for name, file, arguments, sizes, peer in [
        (
            "softmax",
            "03_softmax.py",
            (x, out, rows),
            {"WIDTH": width, "ROWS": 4},
            lambda: torch.softmax(tx, 1),
        ),
        (
            "rms_norm",
            "04_rms_norm.py",
            (x, gamma, out, rows, 1e-6),
            {"WIDTH": width, "ROWS": 4},
            lambda: functional.rms_norm(tx, [width], tgamma, 1e-6),
        ),
        (
            "layer_norm",
            "05_layer_norm.py",
            (x, gamma, beta, out, rstd, rows, width),
            {"MAX_WIDTH": width, "ROWS": 4},
            lambda: functional.layer_norm(tx, [width], tgamma, tbeta, 1e-5),
        ),
        ("gelu", "02_gelu.py", (x, out, x.size), {"TILE": 65536}, lambda: functional.gelu(tx)),
    ]:
        launch = functools.partial(example(file, name)[threads], *arguments, target="cpu", **sizes)
        yield Case(f"{name} {rows}x{width}", launch, out, peer, lambda: tout.copy_(tx))

    heads, tokens, head = 8, 1024, 64
    q, k, v, o = normal(4, heads, tokens, head)
    starts = np.array([0, tokens], np.int32)
    launch = functools.partial(
        example("14_flash_attention.py", "attention")[threads],
        *(q, k, v, o, starts, heads, tokens, 1, tokens, head),
        TILE_Q=256,
        TILE_K=256,
        target="cpu",
    )
    batch = [share(array)[None] for array in (q, k, v)]
    yield Case(
        f"attention {heads}x{tokens}x{head}",
        launch,
        o,
        lambda: functional.scaled_dot_product_attention(*batch)[0],
    )


def best_times(calls: list[Callable[[], object]], threads: int) -> list[float]:
    """The least time of each call, taking turns so that all meet the same noise."""
    best = [float("inf")] * len(calls)
    for _ in range(ROUNDS):
        for index, call in enumerate(calls):
            time.sleep(SECONDS_TO_SETTLE if threads > 1 else 0)
            end, runs = time.perf_counter() + SECONDS_IN_A_ROUND, 0
            while (start := time.perf_counter()) < end or runs < 3:
                call()
                best[index] = min(best[index], time.perf_counter() - start)
                runs += 1
    return best


def main() -> None:
    group, threads, pattern = sys.argv[1], int(sys.argv[2]), "".join(sys.argv[3:])
    times = {}
    for case in (numpy_cases if group == "numpy" else torch_cases)(threads):
        if not re.search(pattern, case.name):
            continue
        case.ours()
        np.testing.assert_allclose(case.result, np.asarray(case.peer()), rtol=1e-3, atol=1e-3)
        calls = [case.ours, case.peer, *filter(None, [case.copy])]
        times[case.name] = best_times(calls, threads)
    print(json.dumps(times))


if __name__ == "__main__":
    main()
