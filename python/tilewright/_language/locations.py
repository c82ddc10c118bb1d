"""Where tiles live. Results are `Auto` unless the kernel names a location."""

from __future__ import annotations

from collections.abc import Sequence

from .. import _ir
from .._dtypes import DataType
from . import checks, scalars
from .values import LocalTensor, TensorLocation, tile_type

Auto = TensorLocation.Auto


def tile_op(
    name: str,
    operands: _ir.Operands,
    shape: Sequence[int],
    dtype: DataType,
    location: TensorLocation = Auto,
    /,
    **attributes: str | None,
) -> LocalTensor:
    """Appends an op whose result is a tile."""
    value = _ir.op(name, operands, tile_type(shape, dtype, location), **attributes)
    return LocalTensor(value, tuple(shape), dtype, location)


def place(tile: LocalTensor, location: TensorLocation) -> LocalTensor:
    """The same tile in `location`. The compiler moves it only if it is not there already."""
    if tile.location is location:
        return tile
    return tile_op("tensor.cast", [tile._value], tile.shape, tile.dtype, location)


def anywhere(tile: LocalTensor) -> _ir.Value:
    """The tile as the operand of an op that leaves its location to the compiler."""
    return place(tile, Auto)._value


def move(tile: LocalTensor, location: TensorLocation | str) -> LocalTensor:
    location = checks.choice(TensorLocation, location)
    if tile._is_accumulator and location is TensorLocation.L0C:
        return tile._now()
    if Auto in (tile.location, location) or tile.location is location:
        return place(tile, location)
    origin = [scalars.as_index(0)] * tile.rank
    return tile_op("asctile.copy", [tile._value, origin], tile.shape, tile.dtype, location)
