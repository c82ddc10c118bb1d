"""Takes elements of a tile by position: with subscripts, or with a tile of indices."""

from __future__ import annotations

import math
from typing import Any

from .. import _ir
from .._dtypes import float16, int1, int32, is_unsigned
from .._errors import CompileError
from . import arithmetic, checks, creation, debugging, regions, scalars, shapes, transfers
from .locations import Auto, anywhere, place, tile_op
from .values import IndexLike, LocalTensor, Scalar, describe


def subscript(tile: LocalTensor, key: Any) -> LocalTensor | Scalar:
    """NumPy's basic indexing: integers, which may be scalars, static slices, `None` and `...`."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if not any(part is Ellipsis for part in parts):
        parts.append(Ellipsis)
    at = [part is Ellipsis for part in parts].index(True)
    unnamed = tile.rank - (sum(part is not None for part in parts) - 1)
    if unnamed < 0:
        raise CompileError(f"too many subscripts for {describe(tile)}")
    parts[at : at + 1] = [slice(None)] * unnamed

    # The run-time subscripts take a window, and the static ones a slice of that.
    offsets: list[IndexLike] = []
    picked: list[range] = []
    window, shape = [], []
    for part in parts:
        if part is not None:
            size = tile.shape[len(picked)]
            is_static = not isinstance(part, Scalar)
            offsets.append(0 if is_static else _position(part, size))
            window.append(size if is_static else 1)
            picked.append(_pick(part, size) if is_static else range(1))
        if part is None or isinstance(part, slice):
            shape.append(1 if part is None else len(picked[-1]))
    if tuple(window) != tile.shape:
        tile = transfers.copy(place(tile, Auto), offsets, window)
    tile = shapes.sliced(tile, picked)
    result: LocalTensor | Scalar = tile.reshape(shape) if shape else tile.max()
    return result


def _pick(part: object, size: int) -> range:
    if isinstance(part, LocalTensor):
        raise CompileError(
            "a tile cannot be a subscript: use `take_along_axis` or `reindex` for a tile of "
            "indices, and `where` for a mask"
        )
    if isinstance(part, slice):
        if any(isinstance(end, Scalar | LocalTensor) for end in (part.start, part.stop, part.step)):
            raise CompileError(
                "a slice of a tile must be static: use `copy` for a window at run-time offsets"
            )
        if not range(size)[part]:
            raise CompileError(f"this slice of an axis of size {size} is empty")
        return range(size)[part]
    at = checks.static_int(part, "a tile's subscript")
    if not -size <= at < size:
        raise CompileError(f"subscript {at} is out of range for an axis of size {size}")
    return range(at % size, at % size + 1)


def _position(index: Scalar, size: int) -> Scalar:
    """A run-time subscript, checked, and counted from the start of its axis."""
    if index.dtype is int1 or index.dtype.is_float():
        raise checks.wrong("a tile's subscript", "an integer", index)
    index = scalars.convert(index, scalars.index_dtype(index))
    low, high = scalars.bounds(index)
    if low < -size or high >= size:
        message = f"this subscript is out of range for an axis of size {size}"
        debugging.device_assert((index >= -size) & (index < size), message)
    if low < 0:
        index = scalars.select(index < 0, index + size, index, index.dtype)
    # With bounds that the compiler can see, the window needs no clipping.
    return scalars.convert(scalars.clamp(index, 0, size - 1), int32)


def _integers(index: LocalTensor, what: str) -> LocalTensor:
    if checks.tile(index, what).dtype is int1 or index.dtype.is_float():
        raise checks.wrong(what, "a tile of integers", index)
    return index.to(int32) if is_unsigned(index.dtype) else index


def _reindex(tile: LocalTensor, index: LocalTensor, by_rows: bool) -> LocalTensor:
    """`by_rows` says that each index stays at its own place along axis 0, or is negative."""
    if tile.dtype is int1:
        return _reindex(tile.to(float16), index, by_rows).to(int1)
    operands, marks = [anywhere(tile), anywhere(index)], {"asctile.by_rows": _ir.flag(by_rows)}
    return tile_op("asctile.reindex", operands, index.shape, tile.dtype, **marks)


def reindex(tile: LocalTensor, index: LocalTensor) -> LocalTensor:
    """Takes elements of the flattened tile by a tile of integers, whose shape the result has."""
    return _reindex(checks.tile(tile), _integers(index, "the index"), by_rows=False)


def take_along_axis(input: LocalTensor, indices: LocalTensor, axis: int | None = -1) -> LocalTensor:
    """The elements at `indices` along `axis`, or in the flattened tile. The other axes broadcast.

    A negative index counts from the end, and one out of range gives an undefined lane.
    """
    regions.check_unmasked("take_along_axis")
    if axis is None:
        input, axis = shapes.ravel(input), 0
    axis = checks.axis(axis, checks.tile(input).rank)
    index = _integers(indices, "the indices").to(int32)
    others = [(*tile.shape[:axis], 1, *tile.shape[axis + 1 :]) for tile in (input, index)]
    if index.rank != input.rank or any(len({*pair, 1}) > 2 for pair in zip(*others, strict=True)):
        raise CompileError(
            f"cannot take indices of shape {list(index.shape)} along axis {axis} of "
            f"{describe(input)}: the ranks must be equal, and the other axes must broadcast"
        )
    length = input.shape[axis]
    strides = [math.prod(input.shape[at + 1 :]) for at in range(input.rank)]
    flat = arithmetic.where(index < 0, index + length, index)
    is_inside = (flat >= 0) & (flat < length)
    if strides[axis] > 1:
        flat *= strides[axis]
    for at, (size, stride) in enumerate(zip(others[0], strides, strict=True)):
        if size > 1:
            starts = creation.arange(0, size * stride, stride)
            flat += starts.reshape([size] + [1] * (input.rank - at - 1))
    return _reindex(input, arithmetic.where(is_inside, flat, -1), by_rows=others[0][0] > 1)
