"""Functions that make tiles from nothing, or from other tiles whole."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any

from .._dtypes import DataType, int32
from .._errors import CompileError
from . import casts, checks, scalars, shapes
from .locations import Auto, anywhere, tile_op
from .values import LocalTensor, ScalarLike, TensorLocation, describe


def full(shape: Sequence[int], value: ScalarLike, dtype: DataType | None = None) -> LocalTensor:
    """A tile filled with `value`. Its dtype is by default that of the number or scalar."""
    value = checks.scalar(value, "the value of full")
    dtype = scalars.dtype_of(value) if dtype is None else checks.dtype(dtype)
    fill = casts.fill_value(value, dtype, "the value of full")
    return tile_op("asctile.splat", [fill._value], checks.shape(shape), dtype)


def full_like(input: LocalTensor, value: ScalarLike) -> LocalTensor:
    """A tile of the shape and dtype of `input`, filled with `value`."""
    return full(checks.tile(input).shape, value, input.dtype)


def zeros(shape: Sequence[int], dtype: DataType = int32) -> LocalTensor:
    """A tile of zeros."""
    return full(shape, 0, dtype)


def zeros_like(input: LocalTensor) -> LocalTensor:
    """Zeros of the shape and dtype of `input`."""
    return full_like(input, 0)


def empty(
    shape: Sequence[int], dtype: DataType, location: TensorLocation | str = Auto
) -> LocalTensor:
    """A tile of undefined elements, whose use is a fault."""
    location = checks.choice(TensorLocation, location)
    return tile_op("asctile.empty", [], checks.shape(shape), checks.dtype(dtype), location)


def empty_like(tensor: LocalTensor, location: TensorLocation | str | None = None) -> LocalTensor:
    """Undefined elements in the shape and dtype of `tensor`, by default in its location."""
    return empty(checks.tile(tensor).shape, tensor.dtype, location or tensor.location)


def arange(
    start: int, stop: int | None = None, step: int = 1, dtype: DataType = int32
) -> LocalTensor:
    """A rank-1 tile of the values of Python's `range`. For a run-time start, add a scalar."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    values = builtins.range(*(checks.static_int(bound, "a bound of arange") for bound in bounds))
    shape = checks.shape([len(values)])
    for end in (values[0], values[-1]):
        scalars.constant(end, checks.dtype(dtype))
    if values.step == 1 and dtype is int32:
        start_value = scalars.constant(values[0], dtype)._value
        return tile_op("asctile.arange", [start_value], shape, dtype)
    ramp = arange(len(values)).to(scalars.dtype_of(max(abs(values[0]), abs(values[-1]))))
    result: LocalTensor = ramp * values.step if values.step != 1 else ramp
    return (result + values[0] if values[0] else result).to(dtype)


def concat(*inputs: Any, axis: int = 0) -> LocalTensor:
    """Joins tiles along `axis`. Their dtypes and other sizes must be equal."""
    tiles = [checks.tile(tile, "each input of concat") for tile in checks.spread(inputs)]
    if not tiles:
        raise CompileError("concat needs at least one tile")
    first = tiles[0]
    axis = checks.axis(axis, first.rank)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for tile in tiles:
        rest = tile.dtype, tile.rank, tile.shape[:axis], tile.shape[axis + 1 :]
        if rest != (first.dtype, first.rank, before, after):
            raise CompileError(
                f"cannot concat {describe(first)} and {describe(tile)} along axis {axis}"
            )
    shape = checks.shape([*before, sum(tile.shape[axis] for tile in tiles), *after])
    operands = [[anywhere(tile) for tile in tiles]]
    return tile_op(
        "asctile.concat", operands, shape, first.dtype, axis=f"{axis} : i32" if axis else None
    )


def stack(*inputs: LocalTensor | Sequence[LocalTensor], axis: int = 0) -> LocalTensor:
    """Joins tiles of one shape and dtype along a new axis, which is `axis` of the result."""
    tiles = [checks.tile(tile, "each input of stack") for tile in checks.spread(inputs)]
    if not tiles:
        raise CompileError("stack needs at least one tile")
    first = tiles[0]
    axis = checks.axis(axis, first.rank + 1)
    for tile in tiles:
        if (tile.dtype, tile.shape) != (first.dtype, first.shape):
            raise CompileError(f"cannot stack {describe(first)} and {describe(tile)}")
    if axis == first.rank:
        # One transpose has vector code, where a join of single columns has none.
        return shapes.transpose(stack(tiles), *builtins.range(1, axis + 1), 0)
    return concat([shapes.expand_dims(tile, axis) for tile in tiles], axis=axis)
