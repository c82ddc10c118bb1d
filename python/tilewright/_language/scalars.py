"""Scalars: constants, conversions, and single ops on two of one dtype."""

from __future__ import annotations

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

#: For each comparison, the predicates of `arith.cmpi` and `arith.cmpf`. Only `!=` holds for NaN.
_PREDICATES = {"<": (2, 4), ">": (4, 2), "==": (0, 1), "<=": (3, 5), ">=": (5, 3), "!=": (1, 13)}
REINTERPRET = "builtin.unrealized_conversion_cast"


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
    return _ir.builder().bounds(value._value)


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
    if _dtypes.is_storage(dtype):
        result = _narrowed(constant(number, _dtypes.computed(dtype)), dtype)._value
    else:
        result = _ir.op("arith.constant", [], dtype._ir, value=_dtypes.literal(number, dtype))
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
    if _dtypes.is_storage(source):
        return convert(_widened(value), dtype)
    if _dtypes.is_storage(dtype):
        return _narrowed(convert(value, _dtypes.computed(dtype)), dtype)
    is_widening = dtype._bits > source._bits
    if source.is_int() and dtype.is_int():
        name = "extui" if source is int1 else "extsi" if is_widening else "trunci"
        value = _saturated(value, dtype)
    elif source is int1:
        return convert(convert(value, int32), dtype)
    elif source.is_int() != dtype.is_int():
        name = "sitofp" if source.is_int() else "fptosi"
    elif source._bits == dtype._bits:
        return convert(convert(value, float32), dtype)
    else:
        name = "extf" if is_widening else "truncf"
    return Scalar(_ir.op(f"arith.{name}", [value._value], dtype._ir), dtype)


def _saturated(value: Scalar, dtype: DataType) -> Scalar:
    """An integer within the range of `dtype`, unless the rules would rather keep its low bits."""
    if fits(term(value), dtype) or not _ir.builder().rules.conversion(value.dtype, dtype).saturates:
        return value
    return clamp(value, *_dtypes.limits(dtype))


def _widened(value: Scalar) -> Scalar:
    """Tile IR converts an unsigned scalar by way of its bits, which `arith` takes."""
    dtype = _dtypes.computed(value.dtype)
    bits = _ir.op(REINTERPRET, [value._value], f"i{value.dtype._bits}")
    result = _ir.op("arith.extui", [bits], dtype._ir)
    _ir.builder().assume(result, *map(int, bounds(value)))
    return Scalar(result, dtype)


def _narrowed(wide: Scalar, dtype: DataType) -> Scalar:
    wide = _saturated(wide, dtype)
    bits = _ir.op("arith.trunci", [wide._value], f"i{dtype._bits}")
    result = _ir.op(REINTERPRET, [bits], dtype._ir)
    if fits(term(wide), dtype):
        _ir.builder().assume(result, *map(int, bounds(wide)))
    return Scalar(result, dtype)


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
    name = OPS[operation][dtype.is_float()]
    if name is None:
        raise CompileError(f"`{operation}` takes integers, but got {dtype}")
    return name


def binary(operation: str, left: Scalar, right: ScalarLike) -> Scalar:
    """One op of tile IR, in the dtype that `left` is computed in."""
    dtype = _dtypes.computed(left.dtype)
    operands = [convert(left, dtype)._value, convert(right, dtype)._value]
    if operation not in _PREDICATES:
        return Scalar(_ir.op(op_name(operation, dtype), operands, dtype._ir), dtype)
    name = "arith.cmpf" if dtype.is_float() else "arith.cmpi"
    predicate = _PREDICATES[operation][dtype.is_float()]
    return Scalar(_ir.op(name, operands, "i1", predicate=f"{predicate} : i64"), int1)
