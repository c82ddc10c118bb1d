"""Times the language model on `cpu` beside `transformers`, and prints the seconds as JSON.

It runs in the Python that has PyTorch.
"""

import functools
import importlib
import json
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import checkpoint
import llama
import tilewright as tw
from generation import PROMPT, TOKENS, weight_bytes

torch = importlib.import_module("torch")
transformers = importlib.import_module("transformers")

ROUNDS = 3
# Each side's threads spin for a while after a call, and would take a core from the other.
SECONDS_TO_SETTLE = 0.25

#: Starts a text, and gives the function that reads tokens into it and chooses the next.
Start = Callable[[], Callable[[Sequence[int]], int]]


def ours(folder: Path, dtype: str) -> Start:
    model = checkpoint.load(folder, dtype)
    return lambda: llama.Text(model, len(PROMPT) + TOKENS).extend


def theirs(folder: Path, dtype: Any, compiles: bool) -> Start:
    """A bare loop over `forward`, which is quicker than `generate`."""
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    decode = torch.compile(model.forward, fullgraph=True) if compiles else model.forward
    static = transformers.StaticCache(model.config, max_cache_len=len(PROMPT) + TOKENS)

    def extend(cache: Any, ids: Sequence[int]) -> int:
        forward = decode if len(ids) == 1 else model.forward
        out = forward(torch.tensor([ids]), past_key_values=cache, logits_to_keep=1)
        return int(out.logits.argmax())

    def start() -> Callable[[Sequence[int]], int]:
        static.reset()
        return functools.partial(extend, static if compiles else transformers.DynamicCache())

    return start


def time_text(start: Start) -> tuple[float, float]:
    """The seconds of the prompt, and the median of those of a token."""
    extend, ids, seconds = start(), PROMPT, []
    for _ in range(1 + TOKENS):
        begin = time.perf_counter()
        ids = [extend(ids)]
        seconds.append(time.perf_counter() - begin)
    return seconds[0], statistics.median(seconds[1:])


def main() -> None:
    tw.set_target("cpu")
    torch.set_grad_enabled(False)
    folder = checkpoint.find(checkpoint.DEFAULT_MODEL)
    as_many_bytes = torch.ones(weight_bytes(checkpoint.load(folder)) // 4)
    forms = {
        "Tilewright, bf16": ours(folder, "bf16"),
        "Tilewright, f32": ours(folder, "f32"),
        "PyTorch, bf16": theirs(folder, torch.bfloat16, compiles=False),
        "PyTorch, f32": theirs(folder, torch.float32, compiles=False),
        "PyTorch, bf16, `torch.compile`": theirs(folder, torch.bfloat16, compiles=True),
        "A sum of as many bytes as the bf16 weights": lambda: lambda _: int(as_many_bytes.sum()),
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in forms}
    # The first round also compiles, and is the slowest.
    for _ in range(ROUNDS):
        for name, start in forms.items():
            time.sleep(SECONDS_TO_SETTLE)
            times[name].append(time_text(start))
    best = {name: list(map(min, zip(*rounds, strict=True))) for name, rounds in times.items()}
    print(json.dumps({"threads": torch.get_num_threads(), "seconds": best}))


if __name__ == "__main__":
    main()
