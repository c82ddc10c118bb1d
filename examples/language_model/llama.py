"""A Llama-style model as launches of its kernels. NumPy only allocates the arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import kernels
import numpy as np
import tilewright as tw

#: The tokens of a prompt that one tile covers.
PROMPT_ROWS = 32
#: For an array that a kernel can do without.
ABSENT: object = tw.ConstExpr(None)


@dataclass(frozen=True)
class Linear:
    #: One row for each output.
    weight: np.ndarray
    bias: np.ndarray | None = None

    @property
    def arguments(self) -> tuple[object, object]:
        return self.weight, ABSENT if self.bias is None else self.bias


@dataclass(frozen=True)
class Layer:
    attention_gain: np.ndarray
    #: The projections to queries, keys and values, one below the other.
    qkv: Linear
    output: Linear
    mlp_gain: np.ndarray
    gate: Linear
    up: Linear
    down: Linear


@dataclass(frozen=True)
class Model:
    embedding: np.ndarray
    layers: list[Layer]
    final_gain: np.ndarray
    unembedding: Linear
    heads: int
    kv_heads: int
    head_size: int
    epsilon: float
    #: The radians by which each pair of a head's elements turns, from one token to the next.
    frequencies: np.ndarray
    #: The most tokens in a text.
    context: int
    stop_ids: frozenset[int]


@dataclass(frozen=True)
class Sampling:
    #: At 0 the likeliest token is always taken.
    temperature: float = 0
    top_k: int = 50
    top_p: float = 1
    seed: int = 0


GREEDY = Sampling()


def rows_for(x: np.ndarray) -> int:
    return 1 if len(x) == 1 else PROMPT_ROWS


def project(x: np.ndarray, by: Linear, residual: object = ABSENT) -> np.ndarray:
    out = np.empty((len(x), len(by.weight)), x.dtype)
    kernels.project[None](x, *by.arguments, residual, out, len(x), by.weight.shape, rows_for(x))
    return out


class Text:
    """One text as the model reads it, with the keys and values of its tokens so far."""

    def __init__(self, model: Model, capacity: int, sampling: Sampling = GREEDY) -> None:
        self.model = model
        self.sampling = sampling
        self.length = 0
        shape = (len(model.layers), 2, capacity, model.kv_heads, model.head_size)
        self.cache = np.empty(shape, model.embedding.dtype)
        #: The score of each word as the next token.
        self.logits = np.empty(len(model.embedding), np.float32)

    def extend(self, ids: Sequence[int]) -> int:
        """Reads more tokens, and chooses the next one."""
        model, table = self.model, self.model.embedding
        x = np.empty((len(ids), table.shape[1]), table.dtype)
        kernels.embed[None](np.array(ids, np.int32), table, x, len(x), table.shape)
        for layer, (keys, values) in zip(model.layers, self.cache, strict=True):
            x = self.attention(x, layer, keys, values)
            x = self.mlp(x, layer)
        self.length += len(ids)

        last = self.normalize(x[-1:], model.final_gain)
        unembedding = model.unembedding.arguments
        kernels.project[None](last, *unembedding, ABSENT, self.logits, 1, table.shape, ROWS=1)
        return self.choose()

    def choose(self) -> int:
        chosen, words, how = np.empty(1, np.int32), len(self.logits), self.sampling
        if how.temperature < np.finfo(np.float32).tiny:
            kernels.choose[1](self.logits, chosen, words)
        else:
            numbers = how.temperature, how.top_p, how.seed, self.length
            kernels.sample[1](self.logits, chosen, *numbers, words, min(how.top_k, words))
        return int(chosen[0])

    def normalize(self, x: np.ndarray, gain: np.ndarray) -> np.ndarray:
        out = np.empty_like(x)
        kernels.normalize[None](x, gain, out, len(x), self.model.epsilon, len(gain))
        return out

    def attention(
        self, x: np.ndarray, layer: Layer, keys: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        model = self.model
        sizes = len(x), self.length, model.heads, model.kv_heads, model.head_size
        qkv = project(self.normalize(x, layer.attention_gain), layer.qkv)
        queries = np.empty((len(x), model.heads * model.head_size), x.dtype)
        kernels.rope_and_cache[None](qkv, model.frequencies, queries, keys, values, *sizes)
        attended = np.empty_like(queries)
        kernels.attend[None](queries, keys, values, attended, *sizes, rows_for(x))
        return project(attended, layer.output, residual=x)

    def mlp(self, x: np.ndarray, layer: Layer) -> np.ndarray:
        normal, shape = self.normalize(x, layer.mlp_gain), layer.gate.weight.shape
        hidden = np.empty((len(x), shape[0]), x.dtype)
        weights = *layer.gate.arguments, *layer.up.arguments
        kernels.swiglu[None](normal, *weights, hidden, len(x), shape, rows_for(x))
        return project(hidden, layer.down, residual=x)


def generate(
    model: Model, prompt: Sequence[int], count: int, sampling: Sampling = GREEDY
) -> Iterator[int]:
    """Up to `count` tokens that follow the prompt. A stop token is the last."""
    text, ids = Text(model, len(prompt) + count, sampling), prompt
    for _ in range(count):
        token = text.extend(ids)
        yield token
        if token in model.stop_ids:
            return
        ids = [token]
