"""Loads and stores of the elements that a tile of offsets names."""

from __future__ import annotations

from .. import _ir
from .._dtypes import in_memory, int1, int32, int64
from .._errors import CompileError
from . import arrays, casts, checks, creation, primitives, scalars, shapes
from .locations import anywhere, tile_op
from .values import GlobalAddress, GlobalTensor, LocalTensor, Operand, describe


def _address(base: object, function: str) -> GlobalAddress:
    if isinstance(base, GlobalTensor):
        raise CompileError(
            f"{function} counts a tile of offsets from an address, but got {describe(base)}; "
            "pass the array argument itself"
        )
    return arrays.address(base, f"the base of {function}")


def _spread(value: Operand, shape: tuple[int, ...]) -> _ir.Value:
    if isinstance(value, LocalTensor):
        return anywhere(shapes.broadcast_to(value, shape))
    return anywhere(creation.full(shape, value))


def _places(
    base: GlobalAddress, offsets: LocalTensor, mask: Operand | None, data: Operand
) -> tuple[tuple[int, ...], _ir.Operands]:
    """The shape of an access, and the operands that say where it goes."""
    if not isinstance(offsets, LocalTensor) or offsets.dtype.is_float() or offsets.dtype is int1:
        raise CompileError(
            f"the offsets must be a tile of integers, but got {describe(offsets)}; for one "
            "element, use `copy_in` or `copy_out`"
        )
    if mask is not None and scalars.dtype_of(checks.operand(mask, "the mask")) is not int1:
        raise CompileError(f"the mask must be boolean, but got {describe(mask)}; compare it with 0")
    shape = primitives.shape_of(offsets, data, 0 if mask is None else mask)
    is_narrow = offsets.dtype is int32 or offsets.dtype.sizeof() < 4
    return shape, [
        arrays.flat(base),
        scalars.as_index(base._offset),
        _spread(offsets.to(int32 if is_narrow else int64), shape),
        None if mask is None or mask is True else _spread(mask, shape),
        None,
    ]


def load(
    base: GlobalAddress, offsets: LocalTensor, mask: Operand | None = None, other: Operand = 0
) -> LocalTensor:
    """The elements that lie `offsets` past `base`, and `other` where `mask` is false.

    The three broadcast together. An unmasked offset outside the array is a fault.
    """
    base = _address(base, "load")
    stored = in_memory(base.dtype)
    shape, places = _places(base, offsets, mask, checks.operand(other, "`other`"))
    pad = None
    if not isinstance(other, LocalTensor):
        pad = scalars.convert(casts.fill_value(other, base.dtype, "`other`"), stored)._value
    tile = tile_op("asctile.load_elements", [*places, pad], shape, stored).to(base.dtype)
    if pad is None and mask is not None:
        is_on = primitives.convert(mask, int1)
        tile = primitives.select(is_on, tile, casts.implicitly(other, base.dtype), base.dtype)
    return tile


def write(
    function: str,
    base: GlobalAddress,
    offsets: LocalTensor,
    value: Operand,
    mask: Operand | None,
    kind: str | None = None,
) -> None:
    """A store, or with a `kind` an atomic."""
    base = _address(base, function)
    arrays.note_write(base)
    shape, places = _places(base, offsets, mask, checks.operand(value, "the value"))
    if isinstance(value, LocalTensor) and value.dtype not in (base.dtype, int1):
        raise CompileError(
            f"cannot write {describe(value)} to {describe(base)}; cast it with `.to({base.dtype})`"
        )
    stored = primitives.convert(casts.implicitly(value, base.dtype), in_memory(base.dtype))
    _ir.effect("asctile.store_elements", [_spread(stored, shape), *places], kind=kind)


def store(
    base: GlobalAddress, offsets: LocalTensor, value: Operand, mask: Operand | None = None
) -> None:
    """Writes `value` to the elements that lie `offsets` past `base`, where `mask` is true.

    The three broadcast together. Of lanes with one offset, the last in row-major order wins. An
    unmasked offset outside the array is a fault.
    """
    write("store", base, offsets, value, mask)
