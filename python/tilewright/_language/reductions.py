"""Reductions and running sums."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _ir
from .._dtypes import float64, int1, int32, is_storage
from .._errors import CompileError
from . import arithmetic, casts, checks, creation
from .locations import anywhere, tile_op
from .values import LocalTensor, Scalar, TileOrScalar


def _ordered(input: LocalTensor) -> LocalTensor:
    if checks.tile(input).dtype is float64:
        raise CompileError("float64 tiles can only be copied")
    return input.to(int32) if input.dtype is int1 else casts.widened(input)


def _summable(input: LocalTensor) -> LocalTensor:
    input = _ordered(input)
    return input.to(_ir.builder().rules.sum_dtype(input.dtype))


def _reduce(kind: str, input: LocalTensor, dims: Sequence[int], keep_dims: bool) -> Any:
    if checks.tile(input).dtype is int1 and kind in ("max", "min"):
        return _reduce(kind, input.to(int32), dims, keep_dims) != 0
    if is_storage(input.dtype) and kind in ("max", "min"):
        return _reduce(kind, casts.widened(input), dims, keep_dims).to(input.dtype)
    input = _ordered(input) if kind in ("max", "min") else _summable(input)
    axes = sorted(checks.axes(dims, input.rank)) or list(range(input.rank))
    attribute = f"#asctile.reduce_kind<{kind}>"
    if len(axes) == input.rank and not keep_dims:
        if kind == "prod":
            return _reduce(kind, input, axes, keep_dims=True).max()
        value = _ir.op("asctile.reduce_as_1d", [anywhere(input)], input.dtype._ir, kind=attribute)
        return Scalar(value, input.dtype)
    shape = [
        1 if at in axes else size
        for at, size in enumerate(input.shape)
        if keep_dims or at not in axes
    ]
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


def _first_extreme(kind: str, input: LocalTensor, axis: int | None, keep_dims: bool) -> Any:
    input = _ordered(input)
    if axis is None:
        position = _first_extreme(kind, input.ravel(), 0, keep_dims)
        return position.reshape([1] * input.rank) if keep_dims else position
    axis = checks.axis(axis, input.rank)
    is_extreme = input == _reduce(kind, input, [axis], keep_dims=True)
    if input.dtype.is_float():
        # Where there is a NaN the extreme is NaN, which equals nothing.
        is_extreme |= input != input
    length = input.shape[axis]
    positions = creation.arange(length).reshape([length] + [1] * (input.rank - axis - 1))
    return _reduce("min", arithmetic.where(is_extreme, positions, length), [axis], keep_dims)


def argmax(input: LocalTensor, axis: int | None = None, *, keep_dims: bool = False) -> TileOrScalar:
    """The int32 position of the first greatest element along `axis`, or in the flattened tile."""
    return _first_extreme("max", input, axis, keep_dims)


def argmin(input: LocalTensor, axis: int | None = None, *, keep_dims: bool = False) -> TileOrScalar:
    """The int32 position of the first least element along `axis`, or in the flattened tile."""
    return _first_extreme("min", input, axis, keep_dims)


def cumsum(input: LocalTensor, axis: int = -1) -> LocalTensor:
    """The inclusive running sums along `axis`."""
    input = _summable(input)
    along = f"{checks.axis(axis, input.rank)} : i32"
    return tile_op("asctile.cumsum", [anywhere(input)], input.shape, input.dtype, axis=along)
