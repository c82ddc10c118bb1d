"""Scalar arithmetic, which follows C except that it never makes a silent zero of a float."""

from __future__ import annotations

import numbers

from .. import _dtypes, _ir
from .._dtypes import DataType, float32, int1, int32, int64
from .._errors import CompileError
from .values import IndexLike, Operand, Scalar, ScalarLike, describe

#: For each operator, the op on integers and the op on floats.
OPS: dict[str, tuple[str, str | None]] = {
    "+": ("arith.addi", "arith.addf"),
    "-": ("arith.subi", "arith.subf"),
    "*": ("arith.muli", "arith.mulf"),
    "/": ("arith.divsi", "arith.divf"),
    "%": ("arith.remsi", None),
    "<<": ("arith.shli", None),
    ">>": ("arith.shrsi", None),
    "&": ("arith.andi", None),
    "|": ("arith.ori", None),
    "^": ("arith.xori", None),
    "minimum": ("arith.minsi", "arith.minimumf"),
    "maximum": ("arith.maxsi", "arith.maximumf"),
}
LOGICAL = ("&", "|", "^")

#: For each comparison, the predicates of `arith.cmpi` and `arith.cmpf`, and asctile's mode.
COMPARISONS = {
    "<": (2, 4, 0),
    ">": (4, 2, 1),
    "==": (0, 1, 2),
    "<=": (3, 5, 3),
    ">=": (5, 3, 4),
    "!=": (1, 6, 5),
}
_UNORDERED_OR_NOT_EQUAL = 13


def dtype_of(value: Operand) -> DataType:
    """The dtype of a run-time value, or the one that a number has by default."""
    if not isinstance(value, numbers.Real):
        return value.dtype  # type: ignore[union-attr]
    if not isinstance(value, numbers.Integral):
        return float32
    return int32 if _dtypes.holds(int32, int(value)) else int64


def constant(number: float, dtype: DataType) -> Scalar:
    if not _dtypes.holds(dtype, number):
        raise CompileError(f"{number!r} is not a value of {dtype}")
    text = _ir.literal(number, dtype._ir)
    value = text if dtype is int1 else f"{text} : {dtype._ir}"
    result = Scalar(_ir.op("arith.constant", [], dtype._ir, value=value), dtype)
    result._is_positive = number > 0
    return result


def convert(value: ScalarLike, dtype: DataType) -> Scalar:
    """Converts a scalar as C does. A number must be a value of `dtype`."""
    if not isinstance(value, Scalar):
        return constant(value, dtype)
    source = value.dtype
    if source is dtype:
        return value
    if dtype is int1:
        return truth(value)
    is_widening = dtype._bits > source._bits
    if source.is_int() and dtype.is_int():
        name = "extui" if source is int1 else "extsi" if is_widening else "trunci"
    elif source is int1:
        return convert(convert(value, int32), dtype)
    elif source.is_int() != dtype.is_int():
        name = "sitofp" if source.is_int() else "fptosi"
    elif source._bits == dtype._bits:
        return convert(convert(value, float32), dtype)
    else:
        name = "extf" if is_widening else "truncf"
    result = Scalar(_ir.op(f"arith.{name}", [value._value], dtype._ir), dtype)
    result._is_positive = value._is_positive and is_widening
    return result


def as_index(value: IndexLike) -> _ir.Value:
    """An offset or a size, as the i32 or i64 that ops take."""
    return convert(value, int64 if dtype_of(value) is int64 else int32)._value


def as_count(value: IndexLike, most: int) -> _ir.Value:
    """A count as an i32, clamped to lie between 0 and `most`."""
    if not isinstance(value, Scalar):
        return constant(max(0, min(value, most)), int32)._value
    return convert(binary("maximum", binary("minimum", value, most), 0), int32)._value


def truth(value: Scalar) -> Scalar:
    """Whether a scalar is not zero. NaN is true, as in Python."""
    if value.dtype is int1:
        return value
    if value.dtype.is_int():
        return binary("!=", value, 0)
    return _compare("arith.cmpf", _UNORDERED_OR_NOT_EQUAL, value, constant(0, value.dtype))


def logical_not(value: Scalar) -> Scalar:
    return binary("^", truth(value), True)


def select(condition: Scalar, chosen: ScalarLike, other: ScalarLike, dtype: DataType) -> Scalar:
    operands = [condition._value, convert(chosen, dtype)._value, convert(other, dtype)._value]
    return Scalar(_ir.op("arith.select", operands, dtype._ir), dtype)


def silent_zero(operator: str, left: Operand, right: Operand) -> str | None:
    """Why one of two operands, an integer whose dtype would win, cannot take the other."""
    integer, other = (right, left) if dtype_of(left).is_float() else (left, right)
    if dtype_of(other).is_int():
        return None
    advice = "cast the integer to a float first, as in `cast(x, float32)`"
    if operator == "/" and other is left:
        return f"dividing {describe(other)} by {describe(integer)} would give an integer; {advice}"
    if isinstance(other, numbers.Real) and float(other).is_integer():
        return None
    return f"combining {describe(integer)} with {describe(other)} would lose the fraction; {advice}"


def common_dtype(operator: str, left: ScalarLike, right: ScalarLike) -> DataType:
    """The dtype of the left-most scalar, or a wider integer where that one would lose bits."""
    first, other = (left, right) if isinstance(left, Scalar) else (right, left)
    dtype, other_dtype = dtype_of(first), dtype_of(other)
    if not isinstance(first, Scalar):
        return max(dtype, other_dtype, key=lambda option: (option.is_float(), option._bits))
    if dtype is int1:
        is_logical = operator in LOGICAL and (other_dtype is int1 or isinstance(other, bool))
        return int1 if is_logical else int32 if other_dtype is int1 else other_dtype
    if dtype.is_float():
        is_exact_test = operator in COMPARISONS and isinstance(other, Scalar)
        return float32 if is_exact_test and other_dtype is not dtype and dtype._bits < 32 else dtype
    if message := silent_zero(operator, left, right):
        if first._guess is None:
            raise CompileError(message)
        first._guess.objection = first._guess.objection or (message, _ir.builder().position)
        return float32
    if not isinstance(other, Scalar):
        return dtype if _dtypes.holds(dtype, other) else dtype_of(int(other))
    is_widened = other_dtype is int64 or operator in (*COMPARISONS, "minimum", "maximum")
    return other_dtype if is_widened and other_dtype._bits > dtype._bits else dtype


def op_name(operator: str, dtype: DataType, right: Operand) -> str:
    """The op for `operator`, after the checks that scalars and tiles share."""
    name = OPS[operator][dtype.is_float()]
    if name is None:
        raise CompileError(f"`{operator}` takes integers, but got {dtype}")
    if isinstance(right, numbers.Real) and dtype.is_int():
        if operator in ("/", "%") and right == 0:
            raise CompileError("integer division by zero")
        if operator in ("<<", ">>") and not 0 <= right < dtype._bits:
            raise CompileError(f"cannot shift {dtype} by {right} bits")
    return name


def binary(operator: str, left: ScalarLike, right: ScalarLike) -> Scalar:
    if operator == "**":
        raise CompileError("`**` is not supported on scalars: multiply, or use `exp` and `log`")
    dtype = common_dtype(operator, left, right)
    a, b = convert(left, dtype), convert(right, dtype)
    if operator in COMPARISONS:
        name = "arith.cmpf" if dtype.is_float() else "arith.cmpi"
        return _compare(name, COMPARISONS[operator][dtype.is_float()], a, b)
    result = Scalar(_ir.op(op_name(operator, dtype, right), [a._value, b._value], dtype._ir), dtype)
    if operator in ("+", "*", "minimum"):
        result._is_positive = a._is_positive and b._is_positive
    elif operator == "maximum":
        result._is_positive = a._is_positive or b._is_positive
    return result


def _compare(name: str, predicate: int, left: Scalar, right: Scalar) -> Scalar:
    operands = [left._value, right._value]
    return Scalar(_ir.op(name, operands, "i1", predicate=f"{predicate} : i64"), int1)
