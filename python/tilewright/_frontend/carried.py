"""Decides how values cross the edge of a run-time loop or branch.

A value's *layout* says which parts of it travel as IR values, and in which types.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .. import _dtypes, _ir
from .._dtypes import DataType
from .._errors import CompileError
from .._language import locations, scalars
from .._language.creation import full
from .._language.values import (
    GlobalAddress,
    LocalTensor,
    Scalar,
    Symbolic,
    TensorLocation,
    describe,
    is_number,
    tile_type,
)
from .keys import freeze
from .python_state import MISSING


@dataclass(frozen=True, eq=False)
class Undefined:
    """The value of a slot that must not be read. `reason` follows the slot's name."""

    reason: str

    def __repr__(self) -> str:
        return f"a value that {self.reason}"

    def __bool__(self) -> NoReturn:
        raise CompileError(f"this uses {self!r}")

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()


class Provisional(Scalar):
    """A carried scalar that began as a number, so that it may yet become a float or a tile."""


class Layout:
    def types(self) -> list[str]:
        return []

    def flatten(self, value: Any) -> list[_ir.Value]:
        """Converts `value` to the layout's types, where the builder stands."""
        return []

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        """The inverse of `flatten`. `like` gives the parts that do not travel."""
        return like


@dataclass
class Unchanged(Layout):
    pass


@dataclass
class Lost(Layout):
    reason: str = field(compare=False)

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        return Undefined(self.reason)


@dataclass
class AsScalar(Layout):
    dtype: DataType

    def types(self) -> list[str]:
        return [self.dtype._ir]

    def flatten(self, value: Any) -> list[_ir.Value]:
        return [scalars.convert(value, self.dtype)._value]

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        return (Provisional if isinstance(like, Provisional) else Scalar)(next(values), self.dtype)


@dataclass
class AsTile(Layout):
    shape: tuple[int, ...]
    dtype: DataType
    location: TensorLocation

    def types(self) -> list[str]:
        return [tile_type(self.shape, self.dtype, self.location)]

    def flatten(self, value: Any) -> list[_ir.Value]:
        if not isinstance(value, LocalTensor):
            value = full(self.shape, value, self.dtype)
        return [locations.place(value, self.location)._value]

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        return LocalTensor(next(values), self.shape, self.dtype, self.location)


@dataclass
class AsOffset(Layout):
    """An address within one argument, of which only the offset travels."""

    def types(self) -> list[str]:
        return ["i64"]

    def flatten(self, value: Any) -> list[_ir.Value]:
        return [scalars.convert(value._offset, _dtypes.int64)._value]

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        return GlobalAddress(like._array, Scalar(next(values), _dtypes.int64))


@dataclass
class Nested(Layout):
    parts: dict[Any, Layout]

    def types(self) -> list[str]:
        return [type for part in self.parts.values() for type in part.types()]

    def flatten(self, value: Any) -> list[_ir.Value]:
        return [leaf for key, part in self.parts.items() for leaf in part.flatten(value[key])]

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        items = {key: part.build(values, like[key]) for key, part in self.parts.items()}
        return rebuilt(like, items)


def keys_of(value: Any) -> list[Any] | None:
    if isinstance(value, list | tuple):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else None


def rebuilt(container: Any, items: dict[Any, Any]) -> Any:
    """A new container of the same kind and keys, which holds `items`."""
    if isinstance(container, tuple):
        return getattr(container, "_make", type(container))(items.values())
    result = copy.copy(container)
    for key, item in items.items():
        result[key] = item
    return result


def stand_in(value: Any) -> Any:
    """A value with the layout of `value`, for a path on which it will not be read."""
    if (keys := keys_of(value)) is not None:
        return rebuilt(value, {key: stand_in(value[key]) for key in keys})
    if isinstance(value, Scalar):
        return scalars.constant(0, value.dtype)
    if isinstance(value, LocalTensor):
        return full(value.shape, 0, value.dtype)
    return GlobalAddress(value._array) if isinstance(value, GlobalAddress) else value


def expected_layout(value: Any, is_certain: bool) -> Layout | None:
    """The likely layout of a variable that a loop assigns. A good guess saves a second build."""
    if isinstance(value, Scalar):
        return AsScalar(value.dtype)
    if isinstance(value, LocalTensor) and not value._is_accumulator:
        return AsTile(value.shape, value.dtype, value.location)
    if is_certain and is_number(value):
        return AsScalar(scalars.dtype_of(value))
    return None


def merge(first: Any, second: Any, construct: str, so_far: Layout | None = None) -> Layout:
    """The layout that holds both values. `so_far` stands for as long as it does."""
    for value in (first, second):
        if isinstance(value, Undefined):
            return Lost(value.reason)
    if first is MISSING or second is MISSING:
        return Lost(f"is assigned only inside {construct}; give it a value before that")
    if isinstance(so_far, Lost):
        return so_far
    if isinstance(so_far, Unchanged):
        so_far = None
    if so_far is None and first is second:
        return Unchanged()
    keys = keys_of(first)
    if keys is not None and keys == keys_of(second):
        known = so_far.parts if isinstance(so_far, Nested) else {}
        return Nested(
            {key: merge(first[key], second[key], construct, known.get(key)) for key in keys}
        )
    if so_far is None and not isinstance(first, Symbolic) and freeze(first) == freeze(second):
        return Unchanged()
    return _merge_leaves(first, second, so_far) or Lost(
        f"changes from {describe(first)} to {describe(second)} in {construct}, but "
        + (
            "a value that is carried must keep its type"
            if isinstance(first, Scalar | LocalTensor) or is_number(first)
            else "only scalars, tiles and lists of them can be chosen at run time"
        )
    )


def _merge_leaves(first: Any, second: Any, so_far: Layout | None) -> Layout | None:
    if isinstance(first, GlobalAddress) and isinstance(second, GlobalAddress):
        return AsOffset() if first._array is second._array else None
    tiles = [value for value in (first, second) if isinstance(value, LocalTensor)]
    if tiles:
        tile = tiles[0]
        # An accumulator travels as what it holds at that moment.
        is_same_place = all(t.location is tile.location and not t._is_accumulator for t in tiles)
        layout = AsTile(
            tile.shape, tile.dtype, tile.location if is_same_place else TensorLocation.Auto
        )
        if isinstance(so_far, AsTile) and so_far.location is TensorLocation.Auto:
            layout.location = TensorLocation.Auto
        return layout if _suits(first, layout) and _suits(second, layout) else None
    if not all(isinstance(value, Scalar) or is_number(value) for value in (first, second)):
        return None
    if isinstance(so_far, AsTile) and _suits(first, so_far) and _suits(second, so_far):
        return so_far
    # The type of a scalar counts for more than that of a number.
    ranked = sorted((first, second), key=_is_adaptable)
    candidates = [AsScalar(scalars.dtype_of(value)) for value in ranked]
    for option in [so_far, *candidates, AsScalar(_dtypes.float32)]:
        if isinstance(option, AsScalar) and _suits(first, option) and _suits(second, option):
            return option
    return None


def _is_adaptable(value: Any) -> bool:
    """Whether the value is a number, or a scalar that began as one."""
    return is_number(value) or isinstance(value, Provisional)


def _suits(value: Any, layout: AsScalar | AsTile) -> bool:
    dtype = layout.dtype
    if is_number(value):
        return _dtypes.holds(dtype, value)
    if isinstance(value, LocalTensor):
        return isinstance(layout, AsTile) and (value.shape, value.dtype) == (layout.shape, dtype)
    if not isinstance(value, Scalar):
        return False
    if isinstance(layout, AsTile) and not _is_adaptable(value):
        return False
    return _ir.builder().rules.carries(dtype, value.dtype, _is_adaptable(value))
