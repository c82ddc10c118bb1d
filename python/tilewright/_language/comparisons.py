"""Comparisons. An integer is compared by its value, whatever the other side's dtype holds."""

from __future__ import annotations

import math
import operator
from typing import Any

from .. import _dtypes
from .._dtypes import DataType, int1, int32, uint64
from .._rules import fits
from . import casts, creation, primitives, scalars
from .primitives import apply
from .values import LocalTensor, Operand, RoundMode, Scalar

_ON_NUMBERS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def compare(relation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    """`left relation right`, for operands that the rules bring to `dtype`."""
    if _rank(right) > _rank(left):
        relation, left, right = primitives.mirrored(relation) or relation, right, left
    if isinstance(left, Scalar | LocalTensor) and left.dtype.is_int():
        if left.dtype is int1:
            left = primitives.convert(left, dtype if dtype.is_int() else int32)
        if not isinstance(right, Scalar | LocalTensor):
            return _with_number(relation, left, right)
        if left.dtype is uint64 and right.dtype.is_int() and dtype.is_float():
            return _with_signed_tile(relation, left, right)
        if dtype.is_int() and isinstance(right, Scalar) and not fits(scalars.term(right), dtype):
            return _with_wider_scalar(relation, left, right)
        low, high = scalars.bounds(left)
        if dtype.is_float() and max(-low, high) > 2 << dtype._fraction_bits:
            exactly = _scalar_with_float if isinstance(left, Scalar) else _tile_with_float
            return exactly(relation, left, primitives.convert(right, dtype))
    return apply(relation, left, right, dtype)


def _rank(value: Operand) -> tuple[int, bool, bool]:
    """Tiles go on the left of scalars and numbers, then integers of floats, then uint64."""
    dtype = scalars.dtype_of(value)
    return scalars.term(value).form, dtype.is_int(), dtype is uint64


def _with_number(relation: str, integer: Scalar | LocalTensor, number: float) -> Any:
    least, greatest = _dtypes.limits(integer.dtype)
    if least <= number <= greatest and (number == int(number) or relation not in ("==", "!=")):
        whole = math.ceil(number) if relation in ("<", ">=") else math.floor(number)
        return apply(relation, integer, whole, integer.dtype)
    # Every integer of the dtype gives the same answer.
    answer = scalars.constant(_ON_NUMBERS[relation](0, number), int1)
    return creation.full(integer.shape, answer) if isinstance(integer, LocalTensor) else answer


def _with_wider_scalar(relation: str, tile: Operand, scalar: Scalar) -> Any:
    """A scalar past the tile's range is compared with the range's end, so the tile stays narrow."""
    dtype = scalars.dtype_of(tile)
    nearest = scalars.clamp(scalar, *_dtypes.limits(dtype))
    join = "&" if _ON_NUMBERS[relation](0, 0) else "|"
    beyond = scalars.binary(relation, nearest, scalar)
    return apply(join, apply(relation, tile, nearest, dtype), beyond, int1)


def _with_signed_tile(relation: str, natural: Operand, signed: Any) -> Any:
    """No dtype holds both. A negative element is cast to 0, and then decides by itself."""
    holds = apply(relation, natural, signed, uint64)
    return holds | (signed < 0) if _ON_NUMBERS[relation](0, -1) else holds & (signed >= 0)


def _tile_with_float(relation: str, tile: Any, other: Scalar | LocalTensor) -> Any:
    """No float lies between an integer and the float next below it, or the one next above."""
    if relation in ("==", "!="):
        is_equal = _tile_with_float("<=", tile, other) & _tile_with_float(">=", tile, other)
        return is_equal if relation == "==" else ~is_equal
    mode = RoundMode.Floor if relation in ("<", ">=") else RoundMode.Ceil
    return apply(relation, casts.cast(tile, other.dtype, mode), other, other.dtype)


def _scalar_with_float(relation: str, integer: Any, other: Any) -> Any:
    """Rounding keeps the order, unless it makes the two equal. Then the float is a whole number."""
    rounded = scalars.convert(integer, other.dtype)
    is_held = scalars.binary("<", other, _dtypes.limits(integer.dtype)[1] + 1)
    as_integers = scalars.binary(relation, integer, other)
    on_tie = scalars.select(is_held, as_integers, _ON_NUMBERS[relation](0, 1), int1)
    is_tie = scalars.binary("==", rounded, other)
    return scalars.select(is_tie, on_tie, scalars.binary(relation, rounded, other), int1)
