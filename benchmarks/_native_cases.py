"""Times the examples' kernels on `cpu` beside each form of a peer, and prints the times as JSON.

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
from typing import Any, NamedTuple

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS, SECONDS_IN_A_ROUND = 3, 0.15
# The peers' threads spin for a while after a call, and would take a core from the next one.
SECONDS_TO_SETTLE = 0.25
# After the first round, a form that takes this much longer than the best is not timed again.
HOPELESS = 1.5

Forms = dict[str, Callable[[], Any]]


@dataclass
class Case:
    name: str
    ours: Callable[[], object]
    result: np.ndarray
    #: The ways in which the peer can do the same, by name.
    forms: Forms
    copy: Callable[[], object] | None = None


class Timing(NamedTuple):
    """In seconds. `peer` is the time of its fastest form."""

    ours: float
    peer: float
    form: str
    copy: float | None

    @property
    def speed(self) -> float:
        return self.peer / self.ours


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


def matmul_cases(threads: int, forms_for: Callable[..., Forms]) -> Iterator[Case]:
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
        forms = forms_for(a, b, normal(*c.shape))
        yield Case(f"matmul {'x'.join(map(str, sizes))}{suffix}", launch, c, forms)


def numpy_cases(threads: int) -> Iterator[Case]:
    return matmul_cases(threads, lambda a, b, c: {"out=": lambda: np.matmul(a, b, out=c)})


def torch_cases(threads: int) -> Iterator[Case]:
    torch = importlib.import_module("torch")
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    functional, share = torch.nn.functional, torch.from_numpy

    def eager_and_compiled(function: Callable[..., Any], out: Any, *inputs: Any) -> Forms:
        def into(out: Any, *inputs: Any) -> Any:
            return out.copy_(function(*inputs))

        torch.compiler.reset()  # Or each case would count as a recompile of the last.
        compiled = torch.compile(into, dynamic=False, fullgraph=True)
        allocating = torch.compile(lambda *inputs: function(*inputs), dynamic=False, fullgraph=True)
        return {
            "eager": lambda: function(*inputs),
            "torch.compile": lambda: allocating(*inputs),
            "torch.compile, into an array": lambda: compiled(out, *inputs),
        }

    def linear(x: Any, weight: Any, bias: Any = None, gelu: bool = False) -> Any:
        """By oneDNN. PyTorch's own f32 products are MKL's, which is slow on AMD."""
        epilogue, variant = ("gelu", "tanh") if gelu else ("none", "")
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, epilogue, [], variant)

    def one_dnn(x: Any, weight: Any, *rest: Any) -> Forms:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), len(x))
        return {
            "oneDNN": lambda: linear(x, weight, *rest),
            "oneDNN, B packed beforehand": lambda: linear(x, packed, *rest),
        }

    def matmul_forms(*arrays: np.ndarray) -> Forms:
        a, b, c = map(share, arrays)
        return {"out=": lambda: torch.mm(a, b, out=c), **one_dnn(a, b.T)}

    yield from matmul_cases(threads, matmul_forms)

    kernel = example("12_matmul_gelu.py", "matmul_gelu")
    tiles = (1024 // threads, 1024, 1024, 1024)
    launch, *arrays, c = product(kernel, (1024,) * 3, tiles, threads)
    ta, tb, tbias, tc = map(share, (*arrays, normal(*c.shape)))
    gelu_in_place = functools.partial(torch.ops.aten.gelu_, approximate="tanh")
    yield Case(
        "matmul + bias + GELU 1024x1024x1024",
        launch,
        c,
        {
            "out=": lambda: gelu_in_place(torch.addmm(tbias, ta, tb.T, out=tc)),
            **one_dnn(ta, tb, tbias, True),
            **eager_and_compiled(
                lambda *inputs: functional.gelu(functional.linear(*inputs), approximate="tanh"),
                *(tc, ta, tb, tbias),
            ),
        },
    )

    rows, width = 4096, 1024
    x, out = normal(rows, width), normal(rows, width)
    gamma, beta, rstd = normal(width), normal(1, width)[0], normal(rows)
    tx, tgamma, tbeta, tout = map(share, (x, gamma, beta, out))
    function: Any
    for name, file, arguments, sizes, function, inputs, with_out in [
        (
            "softmax",
            "03_softmax.py",
            (x, out, rows),
            {"WIDTH": width, "ROWS": 4},
            lambda x: torch.softmax(x, 1),
            [tx],
            lambda: torch.softmax(tx, 1, out=tout),
        ),
        (
            "rms_norm",
            "04_rms_norm.py",
            (x, gamma, out, rows, 1e-6),
            {"WIDTH": width, "ROWS": 4},
            lambda x, gamma: functional.rms_norm(x, [width], gamma, 1e-6),
            [tx, tgamma],
            None,
        ),
        (
            "layer_norm",
            "05_layer_norm.py",
            (x, gamma, beta, out, rstd, rows, width),
            {"MAX_WIDTH": width, "ROWS": 4},
            lambda x, gamma, beta: functional.layer_norm(x, [width], gamma, beta, 1e-5),
            [tx, tgamma, tbeta],
            None,
        ),
        (
            "gelu",
            "02_gelu.py",
            (x, out, x.size),
            {"TILE": 65536},
            functional.gelu,
            [tx],
            lambda: torch.ops.aten.gelu.out(tx, out=tout),
        ),
    ]:
        launch = functools.partial(example(file, name)[threads], *arguments, target="cpu", **sizes)
        forms = eager_and_compiled(function, tout, *inputs) | (
            {"out=": with_out} if with_out else {}
        )
        yield Case(f"{name} {rows}x{width}", launch, out, forms, lambda: tout.copy_(tx))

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
    to = share(normal(1, *o.shape))

    def head_by_head() -> Any:
        for result, queries, keys, values in zip(to[0], *(x[0] for x in batch), strict=True):
            scores = linear(queries * head**-0.5, keys)
            result.copy_(linear(torch.softmax(scores, 1, out=scores), values.T))
        return to

    forms = eager_and_compiled(functional.scaled_dot_product_attention, to, *batch)
    forms["oneDNN, head by head"] = head_by_head
    yield Case(f"attention {heads}x{tokens}x{head}", launch, o, forms)


def least_time(call: Callable[[], object], threads: int) -> float:
    time.sleep(SECONDS_TO_SETTLE if threads > 1 else 0)
    times: list[float] = []
    end = time.perf_counter() + SECONDS_IN_A_ROUND
    while (start := time.perf_counter()) < end or len(times) < 3:
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(case: Case, threads: int) -> Timing:
    """The least time of each call, taking turns so that all meet the same noise."""
    case.ours()
    ours = case.result.copy()  # A form may write to the same array.
    for name, form in case.forms.items():
        case.result[...] = np.nan
        theirs = np.asarray(form()).reshape(ours.shape)
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3, err_msg=name)

    forms = list(case.forms)
    calls = {"ours": case.ours, **case.forms, **({"copy": case.copy} if case.copy else {})}
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(ROUNDS):
        for name in calls:
            if name in forms or name not in case.forms:
                best[name] = min(best[name], least_time(calls[name], threads))
        forms.sort(key=best.__getitem__)
        forms = [name for name in forms if best[name] < HOPELESS * best[forms[0]]]
    return Timing(best["ours"], best[forms[0]], forms[0], best.get("copy"))


def main() -> None:
    group, threads, pattern = sys.argv[1], int(sys.argv[2]), "".join(sys.argv[3:])
    cases = (numpy_cases if group == "numpy" else torch_cases)(threads)
    print(json.dumps({c.name: measure(c, threads) for c in cases if re.search(pattern, c.name)}))


if __name__ == "__main__":
    main()
