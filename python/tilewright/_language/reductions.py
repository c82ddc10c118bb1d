"""The reductions that have a name."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .. import _ir
from .._dtypes import float16, float32, float64, int1, int32, is_storage
from .._errors import CompileError
from . import arithmetic, casts, checks, creation, indexing, regions, shapes
from .locations import anywhere, tile_op
from .values import LocalTensor, Scalar, TileOrScalar

_LONGEST_PLAIN_SEARCH, _GROUP = 16384, 128


def _ordered(input: LocalTensor) -> LocalTensor:
    if checks.tile(input).dtype is float64:
        raise CompileError("float64 tiles can only be copied")
    return input.to(int32) if input.dtype is int1 else casts.widened(input)


def summable(input: LocalTensor) -> LocalTensor:
    input = _ordered(input)
    return input.to(_ir.builder().rules.sum_dtype(input.dtype))


def reduced_shape(input: LocalTensor, axes: Sequence[int], keep_dims: bool) -> list[int]:
    sizes = enumerate(input.shape)
    return [1 if at in axes else size for at, size in sizes if keep_dims or at not in axes]


def _reduce(kind: str, input: LocalTensor, dims: Sequence[int], keep_dims: bool) -> Any:
    if checks.tile(input).dtype is int1 and kind in ("max", "min"):
        # Every chip has vector code for the extremes of floats.
        return _reduce(kind, input.to(float16), dims, keep_dims) > 0
    if is_storage(input.dtype) and kind in ("max", "min"):
        return _reduce(kind, casts.widened(input), dims, keep_dims).to(input.dtype)
    input = _ordered(input) if kind in ("max", "min") else summable(input)
    axes = sorted(checks.axes(dims, input.rank)) or list(range(input.rank))
    attribute = f"#asctile.reduce_kind<{kind}>"
    if len(axes) == input.rank and not keep_dims:
        if kind == "prod":
            return _reduce(kind, input, axes, keep_dims=True).max()
        value = _ir.op("asctile.reduce_as_1d", [anywhere(input)], input.dtype._ir, kind=attribute)
        return Scalar(value, input.dtype)
    shape = reduced_shape(input, axes, keep_dims)
    operands = [anywhere(input)]
    return tile_op(
        "asctile.reduce", operands, shape, input.dtype, kind=attribute, dims=_ir.i32_list(axes)
    )


def reduce_sum(input: LocalTensor, *dims: int, keep_dims: bool = False) -> TileOrScalar:
    """The sum along `dims`, in int32 for narrower integers and for booleans.

    Reducing every axis, which is the default, gives a scalar.
    """
    return _reduce("sum", input, dims, keep_dims)


def reduce_max(input: LocalTensor, *dims: int, keep_dims: bool = False) -> TileOrScalar:
    """The greatest element along `dims`, as for `reduce_sum`. NaN wins."""
    return _reduce("max", input, dims, keep_dims)


def reduce_min(input: LocalTensor, *dims: int, keep_dims: bool = False) -> TileOrScalar:
    """The least element along `dims`, as for `reduce_sum`. NaN wins."""
    return _reduce("min", input, dims, keep_dims)


def reduce_prod(input: LocalTensor, *dims: int, keep_dims: bool = False) -> TileOrScalar:
    """The product along `dims`, as for `reduce_sum`."""
    return _reduce("prod", input, dims, keep_dims)


def mean(
    input: LocalTensor, axis: int | Sequence[int] | None = None, *, keep_dims: bool = False
) -> TileOrScalar:
    """The mean along `axis`, taken in float32. A tile of floats keeps its dtype."""
    regions.check_unmasked("mean")
    axes = checks.some_axes(axis, checks.tile(input).rank)
    values = input.to(float32)
    count = math.prod(input.shape[at] for at in axes)
    result = _reduce("sum", values, axes, keep_dims) / float(count) if axes else values
    return result.to(input.dtype) if input.dtype.is_float() else result


def _of_truths(kind: str, input: LocalTensor, axis: object, keep_dims: bool) -> Any:
    axes = checks.some_axes(axis, checks.tile(input).rank)
    truths = input.to(int1)
    return _reduce(kind, truths, axes, keep_dims) if axes else truths


def any(
    input: LocalTensor, axis: int | Sequence[int] | None = None, *, keep_dims: bool = False
) -> TileOrScalar:
    """Whether some element along `axis` is not zero. NaN is not."""
    return _of_truths("max", input, axis, keep_dims)


def all(
    input: LocalTensor, axis: int | Sequence[int] | None = None, *, keep_dims: bool = False
) -> TileOrScalar:
    """Whether no element along `axis` is zero."""
    return _of_truths("min", input, axis, keep_dims)


def _first_extreme(kind: str, input: LocalTensor, axis: int | None, keep_dims: bool) -> Any:
    input = _ordered(input)
    if axis is None:
        position = _first_extreme(kind, input.ravel(), 0, keep_dims)
        return position.reshape([1] * input.rank) if keep_dims else position
    axis = checks.axis(axis, input.rank)
    if (
        axis == input.rank - 1
        and input.shape[axis] > _LONGEST_PLAIN_SEARCH
        and not regions.is_masked()
    ):
        return _first_extreme_by_groups(kind, input, keep_dims)
    is_extreme = input == _reduce(kind, input, [axis], keep_dims=True)
    if input.dtype.is_float():
        # Where there is a NaN the extreme is NaN, which equals nothing.
        is_extreme |= input != input
    length = input.shape[axis]
    positions = creation.arange(length).reshape([length] + [1] * (input.rank - axis - 1))
    return _reduce("min", arithmetic.where(is_extreme, positions, length), [axis], keep_dims)


def _first_extreme_by_groups(kind: str, rows: LocalTensor, keep_dims: bool) -> Any:
    """Finds the first group that holds a row's extreme, and searches only that."""
    *outer, length = rows.shape
    last, end = len(outer), length // _GROUP * _GROUP
    groups = shapes.part(rows, last, slice(end)).reshape(*outer, -1, _GROUP)
    extremes = _reduce(kind, groups, [-1], keep_dims=False)
    if end < length:
        rest = _reduce(kind, shapes.part(rows, last, slice(end, None)), [-1], keep_dims=True)
        extremes = creation.concat(extremes, rest, axis=last)
    start = _first_extreme(kind, extremes, last, keep_dims=True) * _GROUP
    group = indexing.take_along_axis(
        rows, arithmetic.minimum(start + creation.arange(_GROUP), length - 1)
    )
    position = start + _first_extreme(kind, group, last, keep_dims=True)
    return position if keep_dims else position[..., 0]


def argmax(input: LocalTensor, axis: int | None = None, *, keep_dims: bool = False) -> TileOrScalar:
    """The int32 position of the first greatest element along `axis`, or in the flattened tile."""
    return _first_extreme("max", input, axis, keep_dims)


def argmin(input: LocalTensor, axis: int | None = None, *, keep_dims: bool = False) -> TileOrScalar:
    """The int32 position of the first least element along `axis`, or in the flattened tile."""
    return _first_extreme("min", input, axis, keep_dims)
