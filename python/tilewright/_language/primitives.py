"""Single element-wise ops of tile IR, on scalars and tiles alike. They broadcast, and follow no
rule of promotion: the caller names the dtype."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _dtypes, _ir
from .._dtypes import DataType, int1
from . import casts, creation, regions, scalars, shapes
from .locations import Auto, anywhere, tile_op
from .values import LocalTensor, Operand, Scalar, tile_type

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
_COMPARE_MODES = {"<": 0, ">": 1, "==": 2, "<=": 3, ">=": 4, "!=": 5}


def mirrored(operation: str) -> str | None:
    """What an operation becomes when its operands change sides, if there is such a one."""
    if operation in ("+", "*", "==", "!=", "minimum", "maximum"):
        return operation
    return {"<": ">", ">": "<", "<=": ">=", ">=": "<="}.get(operation)


def shape_of(*operands: Operand) -> tuple[int, ...]:
    """The shape that the operands broadcast to, which is empty if none is a tile."""
    return shapes.broadcast_shapes(*(x.shape for x in operands if isinstance(x, LocalTensor)))


def convert(value: Operand, dtype: DataType) -> Any:
    """A scalar or a tile of `dtype`. A number must be a value of it."""
    if isinstance(value, LocalTensor):
        return casts.cast(value, dtype)
    return scalars.convert(value, dtype)


def _tile(value: Operand, shape: tuple[int, ...], dtype: DataType) -> _ir.Value:
    value = convert(value, dtype)
    if isinstance(value, LocalTensor):
        return anywhere(shapes.broadcast_to(value, shape))
    return anywhere(creation.full(shape, value))


def _masked(result: LocalTensor) -> LocalTensor:
    if result.dtype is not int1:
        regions.check_fill(result.dtype)
    return result


def _widened(value: Scalar | LocalTensor) -> Any:
    if isinstance(value, LocalTensor):
        regions.check_widening(value.dtype)
    return convert(value, _dtypes.computed(value.dtype))


def apply(operation: str, left: Operand, right: Operand, dtype: DataType) -> Any:
    """One of `scalars.OPS` or a comparison; or, on tiles, "**". A storage dtype is widened."""
    if _dtypes.is_storage(dtype) and dtype.is_float():
        left, right = convert(left, dtype), convert(right, dtype)
    dtype = _dtypes.computed(dtype)
    if not isinstance(left, LocalTensor):
        if not isinstance(right, LocalTensor):
            return scalars.binary(operation, scalars.convert(left, dtype), right)
        if mirror := mirrored(operation):
            operation, left, right = mirror, right, left
    if operation == "!=" and dtype.is_float():
        # Tile IR's own "not equal" is false for NaN.
        return apply("^", apply("==", left, right, dtype), True, int1)

    shape = shape_of(left, right)
    first = _tile(left, shape, dtype)
    attributes = {}
    with_scalar = _WITH_SCALAR.get(operation)
    if _dtypes.is_unsigned(dtype) and operation in scalars.UNSIGNED_PREDICATES:
        name = "arith.cmpi"
        attributes["predicate"] = f"{scalars.UNSIGNED_PREDICATES[operation]} : i64"
    elif operation in _COMPARE_MODES:
        name, with_scalar = "asctile.cmp", "asctile.cmps"
        attributes["mode"] = f"{_COMPARE_MODES[operation]} : i32"
    else:
        name = "asctile.power" if operation == "**" else scalars.op_name(operation, dtype)
    if (
        with_scalar
        and name not in scalars.UNSIGNED_OPS.values()
        and not isinstance(right, LocalTensor)
    ):
        name, second = with_scalar, scalars.convert(right, dtype)._value
    else:
        second = _tile(right, shape, dtype)
    result = int1 if attributes else dtype
    value = scalars.on_bits(name, [first, second], tile_type(shape, result, Auto), 1, **attributes)
    return _masked(LocalTensor(value, shape, result, Auto))


def select(
    condition: Scalar | LocalTensor, chosen: Operand, other: Operand, dtype: DataType
) -> Any:
    shape = shape_of(condition, chosen, other)
    if not shape:
        values = [convert(condition, int1), convert(chosen, dtype), convert(other, dtype)]
        return scalars.select(values[0], values[1], values[2], dtype)
    tiles = [_tile(condition, shape, int1), _tile(chosen, shape, dtype), _tile(other, shape, dtype)]
    return tile_op("asctile.select", tiles, shape, dtype)


def of_several(name: str, operands: Sequence[Operand], dtype: DataType, results: int = 1) -> Any:
    """The last result of the op of that name, whose operands and results are all of `dtype`."""
    if _dtypes.is_storage(dtype):
        wide = [_widened(convert(x, dtype)) for x in operands]
        return convert(of_several(name, wide, _dtypes.computed(dtype), results), dtype)
    shape = shape_of(*operands)
    values = [_tile(x, shape, dtype) if shape else convert(x, dtype)._value for x in operands]
    type_ = tile_type(shape, dtype, Auto) if shape else dtype._ir
    last = scalars.on_bits(name, values, type_, results)
    return _masked(LocalTensor(last, shape, dtype, Auto)) if shape else Scalar(last, dtype)


def unary(name: str, value: Scalar | LocalTensor, dtype: DataType | None = None) -> Any:
    """The op of that name, whose result is of `dtype`, by default the operand's."""
    if _dtypes.is_storage(value.dtype):
        return convert(unary(name, _widened(value), dtype), dtype or value.dtype)
    dtype = dtype or value.dtype
    if isinstance(value, Scalar):
        return Scalar(_ir.op(name, [value._value], dtype._ir), dtype)
    return _masked(tile_op(name, [anywhere(value)], value.shape, dtype))
