"""`//`, `%` and `ceildiv` on integers, from tile IR's division, which rounds toward zero."""

from __future__ import annotations

from typing import Any

from .. import _dtypes, _ir
from .._dtypes import DataType
from . import primitives, scalars
from .primitives import apply
from .values import LocalTensor, Operand, Scalar


def divide(operation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    """`operation` is "//", "%" or "ceildiv"."""
    x, y = primitives.convert(left, dtype), primitives.convert(right, dtype)
    on_tiles = isinstance(x, LocalTensor) or isinstance(y, LocalTensor)
    if _dtypes.is_unsigned(dtype) and (operation == "ceildiv" or not _is_power_of_two(y)):
        return apply({"//": "/", "%": "rem"}.get(operation, operation), x, y, dtype)
    (x_low, x_high), (y_low, y_high) = scalars.bounds(x), scalars.bounds(y)
    has_room = x_high + y_high <= _dtypes.limits(dtype)[1]
    if operation == "ceildiv" and x_low >= 0 and y_low > 0 and has_room:
        return apply("/", x + (y - 1), y, dtype)
    result = (_tiles if on_tiles else _scalars)(operation, x, y)
    if operation == "%" and y_low >= 0 and dtype.is_signed():
        most = min(y_high - 1, x_high) if x_low >= 0 else y_high - 1
        _ir.builder().assume(result._value, 0, max(int(most), 0))
    return result


def _is_natural(*values: Operand) -> bool:
    return all(scalars.bounds(value)[0] >= 0 for value in values)


def _is_power_of_two(value: Operand) -> bool:
    low, high = map(int, scalars.bounds(value))
    return isinstance(value, Scalar) and low == high > 0 and low & (low - 1) == 0


def _scalars(operation: str, x: Scalar, y: Scalar) -> Scalar:
    """The compiler's provers see through these selects, where they know the signs."""
    dtype = x.dtype
    if operation == "ceildiv":
        return scalars.binary("ceildiv", x, y)
    if _is_natural(x, y):
        return scalars.binary("/" if operation == "//" else "rem", x, y)
    rest = scalars.binary("rem", x, y)
    is_too_high = (rest if _is_natural(y) else scalars.select(y < 0, -rest, rest, dtype)) < 0
    if operation == "%":
        return scalars.select(is_too_high, rest + y, rest, dtype)
    quotient = scalars.binary("/", x, y)
    return scalars.select(is_too_high, quotient - 1, quotient, dtype)


def _tiles(operation: str, x: Any, y: Any) -> Any:
    """Only arithmetic, which is quicker than masks, and gives 0 where the divisor is 0."""
    dtype = x.dtype
    low = int(scalars.bounds(y)[0])
    if _is_power_of_two(y) and operation != "ceildiv":
        return x >> (low.bit_length() - 1) if operation == "//" else x & (low - 1)
    if operation == "%" and dtype is _dtypes.int8:
        # No target divides bytes, so each step would widen them anew.
        wide = [primitives.convert(each, _dtypes.int16) for each in (x, y)]
        return primitives.convert(_tiles(operation, *wide), dtype)
    if operation == "%" and dtype is _dtypes.int64:
        # The products below are slow in 64 bits.
        rest = apply("rem", x, y, dtype)
        return rest if _is_natural(x, y) else rest + (((rest ^ y) & (rest | -rest)) >> 63 & y)
    quotient = apply("/", x, y, dtype)
    if operation == "//" and _is_natural(x, y):
        return quotient
    rest = x - quotient * y
    if operation == "%" and _is_natural(x) and low > 0:
        return rest
    sign = None if low > 0 else apply("maximum", apply("minimum", y, 1, dtype), -1, dtype)
    # This has the sign of the fraction that the division dropped.
    dropped = rest if sign is None else rest * sign
    if operation == "ceildiv":
        return quotient - (-dropped >> (dtype._bits - 1))
    step_down = dropped >> (dtype._bits - 1)
    if operation == "//":
        return quotient + step_down
    return (rest if sign is None else dropped * sign) - step_down * y
