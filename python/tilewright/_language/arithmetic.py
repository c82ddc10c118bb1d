"""Binary element-wise functions and `where`, with their broadcasting and promotion."""

from __future__ import annotations

from typing import Any

from .. import _dtypes
from .._dtypes import DataType, float64, int1, int8, int32
from .._errors import CompileError
from . import casts, checks, creation, scalars, shapes
from .locations import anywhere, tile_op
from .values import LocalTensor, Operand, Scalar, describe

_WITH_SCALAR = {
    "+": "asctile.adds",
    "-": "asctile.subs",
    "*": "asctile.muls",
    "/": "asctile.divs",
    "<<": "asctile.shls",
    ">>": "asctile.shrs",
    "minimum": "asctile.mins",
    "maximum": "asctile.maxs",
}
#: What an operator becomes when its operands change sides.
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="} | {
    operator: operator for operator in ("+", "*", "==", "!=", "minimum", "maximum")
}


def binary(operator: str, left: Operand, right: Operand) -> Any:
    left, right = (checks.operand(side, f"each operand of `{operator}`") for side in (left, right))
    if not isinstance(left, LocalTensor) and not isinstance(right, LocalTensor):
        return scalars.binary(operator, left, right)
    if operator == "%":
        raise CompileError("`%` is not supported on tiles: write `a - a / b * b`")
    if operator in ("<<", ">>") and isinstance(right, LocalTensor):
        raise checks.wrong("the count of a shift", "a number or a scalar", right)
    dtype = _common_dtype(operator, left, right)
    shape = _common_shape(left, right)
    if not isinstance(left, LocalTensor) and operator in _MIRRORED:
        operator, left, right = _MIRRORED[operator], right, left
    first = _as_tile(left, shape, dtype)
    if operator == "**" and not isinstance(right, Scalar | LocalTensor) and right == 2:
        return binary("*", first, first)

    attributes = {}
    with_scalar = _WITH_SCALAR.get(operator)
    if operator in scalars.COMPARISONS:
        name, with_scalar = "asctile.cmp", "asctile.cmps"
        attributes["mode"] = f"{scalars.COMPARISONS[operator][2]} : i32"
    else:
        name = "asctile.power" if operator == "**" else scalars.op_name(operator, dtype, right)
    if with_scalar and not isinstance(right, LocalTensor):
        name, second = with_scalar, scalars.convert(right, dtype)._value
    else:
        second = anywhere(_as_tile(right, shape, dtype))
    result_dtype = int1 if attributes else dtype
    return tile_op(name, [anywhere(first), second], shape, result_dtype, **attributes)


def _as_tile(value: Operand, shape: tuple[int, ...], dtype: DataType) -> LocalTensor:
    if isinstance(value, LocalTensor):
        return shapes.broadcast_to(casts.cast(value, dtype), shape)
    return creation.full(shape, scalars.convert(value, dtype))


def _common_shape(*operands: Operand) -> tuple[int, ...]:
    return shapes.broadcast_shapes(*(x.shape for x in operands if isinstance(x, LocalTensor)))


def _common_dtype(operator: str, left: Operand, right: Operand) -> DataType:
    """The dtype in which two operands meet, of which at least one is a tile."""
    tile, other = (left, right) if isinstance(left, LocalTensor) else (right, left)
    dtype, other_dtype = scalars.dtype_of(tile), scalars.dtype_of(other)
    if dtype is float64 or (other_dtype is float64 and isinstance(other, LocalTensor)):
        raise CompileError("float64 tiles can only be copied")
    if dtype is int1:
        if other_dtype is int1 or isinstance(other, bool):
            return int1 if operator in (*scalars.LOGICAL, "where") else int32
        return other_dtype
    if not isinstance(other, LocalTensor):
        if dtype.is_float():
            return dtype
        if message := scalars.silent_zero(operator, left, right):
            raise CompileError(message)
        if not isinstance(other, Scalar) and not _dtypes.holds(dtype, other):
            raise CompileError(f"{other!r} does not fit {describe(tile)}; cast the tile first")
        return dtype
    if dtype.is_int() == other_dtype.is_int() or other_dtype is int1:
        return other_dtype if other_dtype._bits > dtype._bits else dtype
    if dtype._bits != other_dtype._bits:
        raise CompileError(f"cannot combine {dtype} and {other_dtype} tiles; cast one of them")
    return dtype if dtype.is_float() else other_dtype


def where(mask: Operand, src0: Operand, src1: Operand) -> Any:
    """`src0` where `mask` is true and `src1` elsewhere. All three broadcast."""
    mask, src0, src1 = (checks.operand(x, "each operand of where") for x in (mask, src0, src1))
    if isinstance(src0, LocalTensor) or isinstance(src1, LocalTensor):
        dtype = _common_dtype("where", src0, src1)
    else:
        # Nothing is computed, so a float on either side decides.
        sides = sorted((src0, src1), key=lambda side: not scalars.dtype_of(side).is_float())
        is_mixed = scalars.dtype_of(sides[0]).is_float() and scalars.dtype_of(sides[1]).is_int()
        dtype = scalars.dtype_of(sides[0]) if is_mixed else scalars.common_dtype("where", *sides)
    if isinstance(mask, LocalTensor):
        if mask.dtype not in (int1, int8):
            raise checks.wrong("the mask of where", "the result of a comparison", mask)
        mask = mask if mask.dtype is int1 else mask != 0
    else:
        mask = casts.cast(mask, int1)
        if not isinstance(src0, LocalTensor) and not isinstance(src1, LocalTensor):
            return scalars.select(mask, src0, src1, dtype)
    shape = _common_shape(mask, src0, src1)
    tiles = _as_tile(mask, shape, int1), _as_tile(src0, shape, dtype), _as_tile(src1, shape, dtype)
    return tile_op("asctile.select", [anywhere(tile) for tile in tiles], shape, dtype)


def ceildiv(x: Any, y: Any) -> Any:
    """`(x + y - 1) // y`, in a kernel or on the host."""
    return (x + y - 1) // y


def add(input: Operand, other: Operand) -> Any:
    """`input + other`."""
    return binary("+", input, other)


def sub(input: Operand, other: Operand) -> Any:
    """`input - other`."""
    return binary("-", input, other)


def mul(input: Operand, other: Operand) -> Any:
    """`input * other`."""
    return binary("*", input, other)


def div(input: Operand, other: Operand) -> Any:
    """`input / other`. Integers round toward zero."""
    return binary("/", input, other)


def pow(input: Operand, other: Operand) -> Any:
    """`input ** other`."""
    return binary("**", input, other)


def maximum(input: Operand, other: Operand) -> Any:
    """The greater of each pair of elements. NaN wins."""
    return binary("maximum", input, other)


def minimum(input: Operand, other: Operand) -> Any:
    """The lesser of each pair of elements. NaN wins."""
    return binary("minimum", input, other)


def equal(input: Operand, other: Operand) -> Any:
    """`input == other`."""
    return binary("==", input, other)


def not_equal(input: Operand, other: Operand) -> Any:
    """`input != other`. Like every comparison, it is false for NaN."""
    return binary("!=", input, other)


def less(input: Operand, other: Operand) -> Any:
    """`input < other`."""
    return binary("<", input, other)


def less_equal(input: Operand, other: Operand) -> Any:
    """`input <= other`."""
    return binary("<=", input, other)


def greater(input: Operand, other: Operand) -> Any:
    """`input > other`."""
    return binary(">", input, other)


def greater_equal(input: Operand, other: Operand) -> Any:
    """`input >= other`."""
    return binary(">=", input, other)


def bitwise_and(input: Operand, other: Operand) -> Any:
    """`input & other`."""
    return binary("&", input, other)


def bitwise_or(input: Operand, other: Operand) -> Any:
    """`input | other`."""
    return binary("|", input, other)


def bitwise_xor(input: Operand, other: Operand) -> Any:
    """`input ^ other`."""
    return binary("^", input, other)


def left_shift(input: Operand, other: Operand) -> Any:
    """`input << other`."""
    return binary("<<", input, other)


def right_shift(input: Operand, other: Operand) -> Any:
    """`input >> other`, which keeps the sign."""
    return binary(">>", input, other)
