"""Scalars: constants, conversions, and single ops on two of one dtype."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .. import _dtypes, _ir
from .._dtypes import DataType, float32, int1, int32
from .._errors import CompileError
from .._rules import Form, Term, fits
from .values import IndexLike, LocalTensor, Operand, Scalar, ScalarLike

#: For each operation, the op on integers and the op on floats.
OPS: dict[str, tuple[str, str | None]] = {
    "+": ("arith.addi", "arith.addf"),
    "-": ("arith.subi", "arith.subf"),
    "*": ("arith.muli", "arith.mulf"),
    "/": ("arith.divsi", "arith.divf"),
    "rem": ("arith.remsi", "arith.remf"),
    "ceildiv": ("arith.ceildivsi", None),
    "<<": ("arith.shli", None),
    ">>": ("arith.shrsi", None),
    "&": ("arith.andi", None),
    "|": ("arith.ori", None),
    "^": ("arith.xori", None),
    "minimum": ("arith.minsi", "arith.minimumf"),
    "maximum": ("arith.maxsi", "arith.maximumf"),
}
#: Where unsigned integers need another op than signed ones.
UNSIGNED_OPS = {
    "/": "arith.divui",
    "rem": "arith.remui",
    "ceildiv": "arith.ceildivui",
    ">>": "arith.shrui",
    "minimum": "arith.minui",
    "maximum": "arith.maxui",
}

#: For each comparison, the predicates of `arith.cmpi` and `arith.cmpf`. Only `!=` holds for NaN.
_PREDICATES = {"<": (2, 4), ">": (4, 2), "==": (0, 1), "<=": (3, 5), ">=": (5, 3), "!=": (1, 13)}
UNSIGNED_PREDICATES = {"<": 6, "<=": 7, ">": 8, ">=": 9}
REINTERPRET = "builtin.unrealized_conversion_cast"
_UNSIGNED = re.compile(r"u(?=i\d)")


def bits_of(value: _ir.Value) -> _ir.Value:
    """An unsigned scalar or tile as the signless one that `arith` takes. Any other stays."""
    signless = _UNSIGNED.sub("", value.type)
    return value if signless == value.type else value.bits or _ir.op(REINTERPRET, [value], signless)


def from_bits(bits: _ir.Value, type_: str) -> _ir.Value:
    if bits.type == type_:
        return bits
    result = _ir.op(REINTERPRET, [bits], type_)
    result.bits = bits
    return result


def on_bits(
    name: str, operands: Sequence[_ir.Value], type_: str, results: int = 1, **attributes: str
) -> _ir.Value:
    """The last result of an op, which takes and gives what is unsigned as its bits."""
    types = [_UNSIGNED.sub("", type_)] * results
    created = _ir.builder().create(name, list(map(bits_of, operands)), types, attributes)
    return from_bits(created[-1], type_)


def dtype_of(value: Operand) -> DataType:
    """The dtype of a run-time value, or the one that a number has by default."""
    if isinstance(value, Scalar | LocalTensor):
        return value.dtype
    return _ir.builder().rules.number_dtype(value)


def bounds(value: Operand) -> tuple[float, float]:
    """The least and the greatest that a number, or a run-time integer, can be."""
    if not isinstance(value, Scalar | LocalTensor):
        return value, value
    if value.dtype.is_float() or value.dtype is int1:
        return _dtypes.limits(value.dtype)
    if not _dtypes.is_unsigned(value.dtype):
        return _ir.builder().bounds(value._value)
    limits, bits = _dtypes.limits(value.dtype), value._value.bits
    low, high = _ir.builder().bounds(bits) if bits else limits
    # Two bounds of one sign keep their order without it.
    return (low & limits[1], high & limits[1]) if (low < 0) == (high < 0) else limits


def _constant(value: Scalar | LocalTensor) -> tuple[float, float] | None:
    number = value._value.number
    return None if number is None else (number, number)


def term(value: Operand) -> Term:
    """An operand, described for the rules."""
    if not isinstance(value, Scalar | LocalTensor):
        return Term(Form.NUMBER, dtype_of(value), bounds(value))
    form = Form.SCALAR if isinstance(value, Scalar) else Form.TILE
    return Term(form, value.dtype, bounds(value) if value.dtype.is_int() else _constant(value))


def constant(number: float, dtype: DataType) -> Scalar:
    if not _dtypes.holds(dtype, number):
        raise CompileError(f"{number!r} is not a value of {dtype}")
    spelled = _dtypes.signed(dtype) if _dtypes.is_unsigned(dtype) else dtype
    result = on_bits("arith.constant", [], dtype._ir, value=_dtypes.literal(number, spelled))
    result.number = number
    return Scalar(result, dtype)


def convert(value: ScalarLike, dtype: DataType) -> Scalar:
    """Converts a scalar as `cast` does. A number must be a value of `dtype`."""
    if not isinstance(value, Scalar):
        return constant(value, dtype)
    source = value.dtype
    if source is dtype:
        return value
    if dtype is int1:
        return truth(value)
    is_widening = dtype._bits > source._bits
    if source.is_int() and dtype.is_int():
        value = _saturated(value, dtype)
        if source._bits == dtype._bits:
            return Scalar(from_bits(bits_of(value._value), dtype._ir), dtype)
        name = "trunci" if not is_widening else "extsi" if source.is_signed() else "extui"
    elif source is int1:
        return convert(convert(value, int32), dtype)
    elif source.is_int():
        name = "sitofp" if source.is_signed() else "uitofp"
    elif dtype.is_int():
        name = "fptosi" if dtype.is_signed() else "fptoui"
    elif source._bits == dtype._bits:
        return convert(convert(value, float32), dtype)
    else:
        name = "extf" if is_widening else "truncf"
    return Scalar(on_bits(f"arith.{name}", [value._value], dtype._ir), dtype)


def _saturated(value: Scalar, dtype: DataType) -> Scalar:
    """An integer within the range of `dtype`, unless the rules would rather keep its low bits."""
    if fits(term(value), dtype) or not _ir.builder().rules.conversion(value.dtype, dtype).saturates:
        return value
    return clamp(value, *_dtypes.limits(dtype))


def clamp(value: Scalar, least: int, greatest: int) -> Scalar:
    low, high = _dtypes.limits(value.dtype)
    return binary("maximum", binary("minimum", value, min(greatest, high)), max(least, low))


def index_dtype(*values: IndexLike) -> DataType:
    return _ir.builder().rules.index_dtype(*map(dtype_of, values))


def as_index(value: IndexLike) -> _ir.Value:
    """An offset or a size, as the i32 or i64 that ops take."""
    return convert(value, index_dtype(value))._value


def as_count(value: IndexLike, most: int) -> _ir.Value:
    """A count as an i32, clamped to lie between 0 and `most`."""
    if not isinstance(value, Scalar):
        return constant(max(0, min(value, most)), int32)._value
    return convert(clamp(convert(value, index_dtype(value)), 0, most), int32)._value


def truth(value: Scalar) -> Scalar:
    """Whether a scalar is not zero. NaN is true, as in Python."""
    return value if value.dtype is int1 else binary("!=", value, 0)


def logical_not(value: Scalar) -> Scalar:
    return binary("^", truth(value), True)


def select(condition: Scalar, chosen: ScalarLike, other: ScalarLike, dtype: DataType) -> Scalar:
    operands = [condition._value, convert(chosen, dtype)._value, convert(other, dtype)._value]
    return Scalar(_ir.op("arith.select", operands, dtype._ir), dtype)


def op_name(operation: str, dtype: DataType) -> str:
    if _dtypes.is_unsigned(dtype) and operation in UNSIGNED_OPS:
        return UNSIGNED_OPS[operation]
    name = OPS[operation][dtype.is_float()]
    if name is None:
        raise CompileError(f"`{operation}` takes integers, but got {dtype}")
    return name


def binary(operation: str, left: Scalar, right: ScalarLike) -> Scalar:
    """One op of tile IR, in the dtype of `left`, or for an 8-bit float in float32."""
    dtype = _dtypes.computed(left.dtype) if left.dtype.is_float() else left.dtype
    operands = [convert(left, dtype)._value, convert(right, dtype)._value]
    if operation not in _PREDICATES:
        return Scalar(on_bits(op_name(operation, dtype), operands, dtype._ir), dtype)
    if _dtypes.is_unsigned(dtype) and operation in ("==", "!="):
        # Beside an offset, the sums in a plain test of equality would not wrap.
        return binary("<=" if operation == "==" else ">", binary("^", left, right), 0)
    name = "arith.cmpf" if dtype.is_float() else "arith.cmpi"
    predicate = _PREDICATES[operation][dtype.is_float()]
    if _dtypes.is_unsigned(dtype):
        predicate = UNSIGNED_PREDICATES[operation]
    return Scalar(on_bits(name, operands, "i1", predicate=f"{predicate} : i64"), int1)
