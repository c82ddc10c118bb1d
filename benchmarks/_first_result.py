"""Prints the seconds that importing Tilewright takes, and then those to an example's first result.

usage: _first_result.py KERNEL TARGET. It runs under any release, in a process of its own.
"""

import importlib
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

EXAMPLES = Path(__file__).parents[1] / "examples"


class Job(NamedTuple):
    example: str
    blocks: int
    arguments: tuple[object, ...]
    result: np.ndarray
    expected: np.ndarray


def normal(*shape: int, dtype: type[np.floating[Any]] = np.float32) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def softmax_of(x: np.ndarray) -> np.ndarray:
    weights = np.exp(x)
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def softmax() -> Job:
    x = normal(64, 1024)
    out = np.empty_like(x)
    return Job("03_softmax.py", 16, (x, out, *x.shape), out, softmax_of(x))


def matmul() -> Job:
    m, n, k = 200, 300, 333
    a, b, bias = normal(m, k, dtype=np.float16), normal(k, n, dtype=np.float16), normal(n)
    c = np.empty((m, n), np.float16)
    # Not `@`, whose threads would go on spinning beside the measurement.
    expected = np.einsum("mk,kn", a, b, dtype=np.float32) + bias
    return Job("11_matmul.py", 4, (a, b, bias, c, m, n, k), c, expected)


def attention() -> Job:
    tokens, head = 200, 64
    q, k, v = normal(3, 1, tokens, head, dtype=np.float16)
    o, starts = np.empty_like(q), np.array([0, tokens], np.int32)
    weights = softmax_of(np.einsum("hqd,hkd->hqk", q, k, dtype=np.float32) / head**0.5)
    expected = np.einsum("hqk,hkd->hqd", weights, v)
    arguments = q, k, v, o, starts, 1, tokens, 1, tokens, head
    return Job("14_flash_attention.py", 2, arguments, o, expected)


JOBS: dict[str, Callable[[], Job]] = {job.__name__: job for job in (softmax, matmul, attention)}


def main(kernel: str, target: str) -> None:
    job = JOBS[kernel]()
    start = time.perf_counter()
    importlib.import_module("tilewright")
    imported = time.perf_counter()
    runpy.run_path(str(EXAMPLES / job.example))[kernel][job.blocks](*job.arguments, target=target)
    end = time.perf_counter()
    tolerance = 10 * np.finfo(job.result.dtype).resolution * abs(job.expected).max()
    np.testing.assert_allclose(job.result, job.expected, rtol=0, atol=tolerance)
    print(imported - start, end - imported)


if __name__ == "__main__":
    main(*sys.argv[1:])
