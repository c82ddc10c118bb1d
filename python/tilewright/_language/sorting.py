"""Sorts and top-k. Equal elements keep their order, and NaN is the greatest."""

from __future__ import annotations

from .. import _ir
from .._dtypes import computed, float16, float64, int1, int32, is_unsigned, limits, signed
from .._errors import CompileError
from . import checks, regions
from .locations import Auto, anywhere
from .values import LocalTensor, describe, holds_run_time, tile_type


def _sorted(
    function: str, input: LocalTensor, axis: int, descending: bool, count: int | None = None
) -> tuple[LocalTensor, LocalTensor]:
    regions.check_unmasked(function)
    if checks.tile(input).dtype is float64:
        raise CompileError("float64 tiles can only be copied")
    if holds_run_time(descending):
        raise CompileError("`descending` must be static; sort in each arm of an `if` instead")
    axis = checks.axis(axis, input.rank)
    if count is not None and not 1 <= count <= input.shape[axis]:
        raise CompileError(
            f"`k` must lie between 1 and {input.shape[axis]} for axis {axis} of "
            f"{describe(input)}, but is {count}"
        )
    dtype = float16 if input.dtype is int1 else computed(input.dtype)
    # An unsigned integer keeps its order as a signed one, if its top bit is flipped.
    flip = limits(dtype := signed(dtype))[0] if is_unsigned(dtype) else 0
    keys = input.bitcast(dtype) + flip if flip else input.to(dtype)
    shape = (*input.shape[:axis], count or input.shape[axis], *input.shape[axis + 1 :])
    values, indices = _ir.builder().create(
        "asctile.sort",
        [anywhere(keys)],
        [tile_type(shape, dtype, Auto), tile_type(shape, int32, Auto)],
        {"axis": f"{axis} : i32", "descending": _ir.flag(descending)},
    )
    _ir.builder().assume(indices, 0, input.shape[axis] - 1)
    result = LocalTensor(values, shape, dtype, Auto)
    return (
        (result + flip).bitcast(input.dtype) if flip else result.to(input.dtype),
        LocalTensor(indices, shape, int32, Auto),
    )


def sort(input: LocalTensor, axis: int = -1, descending: bool = False) -> LocalTensor:
    """The elements along `axis` in order."""
    return _sorted("sort", input, axis, descending)[0]


def argsort(input: LocalTensor, axis: int = -1, descending: bool = False) -> LocalTensor:
    """The int32 positions along `axis` that `sort` takes its elements from."""
    return _sorted("argsort", input, axis, descending)[1]


def topk(input: LocalTensor, k: int, axis: int = -1) -> tuple[LocalTensor, LocalTensor]:
    """The `k` greatest elements along `axis`, the greatest first, and their int32 positions."""
    if holds_run_time(k):
        raise CompileError(
            f"`k` must be static, but got {describe(k)}; make it a `ConstExpr`, or take the most "
            "that it can be and mask the rest with `where(arange(most) < k, ...)`"
        )
    return _sorted("topk", input, axis, descending=True, count=checks.static_int(k, "`k`"))
