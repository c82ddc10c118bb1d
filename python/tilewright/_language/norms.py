"""Softmax and the normalisations, all along the last axis.

With `count`, only that many elements of each row take part, and the rest of the result is 0.
"""

from __future__ import annotations

import functools

from .. import _ir
from .._dtypes import computed, float32
from .._errors import CompileError
from . import checks, scalars
from .locations import Auto, anywhere, tile_op
from .values import IndexLike, LocalTensor, ScalarLike, describe, tile_type


def _rows(input: LocalTensor, function: str, **weights: LocalTensor) -> list[LocalTensor]:
    """The input with rank 1 or 2, then the weights, all in one dtype."""
    width = checks.float_tile(input, function).shape[-1]
    for name, weight in weights.items():
        if checks.float_tile(weight, function, name).shape != (width,):
            raise CompileError(f"{name} must have shape [{width}], but got {describe(weight)}")
    tiles = [input if input.rank <= 2 else input.reshape(input.size // width, width)]
    tiles += weights.values()
    dtype = functools.reduce(_ir.builder().rules.promote, (computed(tile.dtype) for tile in tiles))
    return [tile if tile.dtype is dtype else tile.to(dtype) for tile in tiles]


def _count(count: IndexLike | None, input: LocalTensor) -> _ir.Value | None:
    if count is None:
        return None
    return scalars.as_count(checks.index(count, "count"), input.shape[-1])


def _epsilon(epsilon: ScalarLike) -> _ir.Value:
    return scalars.convert(checks.scalar(epsilon, "epsilon"), float32)._value


def softmax(input: LocalTensor, *, count: IndexLike | None = None) -> LocalTensor:
    """The softmax of each row, or of its first `count` elements."""
    (rows,) = _rows(input, "softmax")
    operands = [anywhere(rows), _count(count, input)]
    result = tile_op("asctile.softmax", operands, rows.shape, rows.dtype)
    return result.to(input.dtype).reshape(input.shape)


def rms_norm(
    input: LocalTensor, gamma: LocalTensor, epsilon: ScalarLike, *, count: IndexLike | None = None
) -> LocalTensor:
    """`x / sqrt(mean(x * x) + epsilon) * gamma` for each row, or for its first `count` elements."""
    rows, gamma = _rows(input, "rms_norm", gamma=gamma)
    operands = [anywhere(rows), anywhere(gamma), _epsilon(epsilon), _count(count, input)]
    result = tile_op("asctile.rms_norm", operands, rows.shape, rows.dtype)
    return result.to(input.dtype).reshape(input.shape)


def layer_norm(
    input: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    epsilon: ScalarLike,
    output_rstd: bool = True,
    *,
    count: IndexLike | None = None,
) -> tuple[LocalTensor, LocalTensor, LocalTensor]:
    """The normalised rows, their float32 means, and their 1 / sigma or else their variances."""
    tiles = _rows(input, "layer_norm", gamma=gamma, beta=beta)
    rows = tiles[0]
    statistics = (rows.shape[:-1] or (1,), float32, Auto)
    kinds = [(rows.shape, rows.dtype, Auto), statistics, statistics]
    values = _ir.builder().create(
        "asctile.layer_norm",
        [*map(anywhere, tiles), _epsilon(epsilon), _count(count, input)],
        [tile_type(*kind) for kind in kinds],
        {"outputRstd": _ir.flag(output_rstd)},
    )
    result, mean, spread = (LocalTensor(v, *kind) for v, kind in zip(values, kinds, strict=True))
    outer = input.shape[:-1] or (1,)
    return result.to(input.dtype).reshape(input.shape), mean.reshape(outer), spread.reshape(outer)
