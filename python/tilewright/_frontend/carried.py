"""Decides how variables cross the edge of a run-time loop or branch.

A *slot* is a variable, or an item of a list or a dict that a variable reaches. Its *layout* says
which parts of its value travel as IR values, and in which types.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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
from .captures import MISSING, freeze


@dataclass(frozen=True)
class Undefined:
    """The value of a slot that must not be read. `reason` follows the slot's name."""

    reason: str

    def __repr__(self) -> str:
        return f"a value that {self.reason}"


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
        return Scalar(next(values), self.dtype, getattr(like, "_guess", None))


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
        return _like(like, items)


def _like(container: Any, items: dict[Any, Any]) -> Any:
    if isinstance(container, dict):
        return items
    return getattr(container, "_make", type(container))(items.values())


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
    keys = _keys(first)
    if keys is not None and keys == _keys(second):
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


def _keys(value: Any) -> list[Any] | None:
    if isinstance(value, list | tuple):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else None


def _merge_leaves(first: Any, second: Any, so_far: Layout | None) -> Layout | None:
    if isinstance(first, GlobalAddress) and isinstance(second, GlobalAddress):
        return AsOffset() if first._array is second._array else None
    tiles = [value for value in (first, second) if isinstance(value, LocalTensor)]
    if tiles:
        tile = tiles[0]
        is_same_place = all(other.location is tile.location for other in tiles)
        layout = AsTile(
            tile.shape, tile.dtype, tile.location if is_same_place else TensorLocation.Auto
        )
        if isinstance(so_far, AsTile) and so_far.location is TensorLocation.Auto:
            layout.location = TensorLocation.Auto
        return layout if _suits(first, layout) and _suits(second, layout) else None
    if not all(isinstance(value, Scalar) or is_number(value) for value in (first, second)):
        return None
    # The type of a scalar counts for more than that of a number.
    ranked = sorted((first, second), key=_is_adaptable)
    candidates = [AsScalar(scalars.dtype_of(value)) for value in ranked]
    for option in [so_far, *candidates, AsScalar(_dtypes.float32)]:
        if isinstance(option, AsScalar) and _suits(first, option) and _suits(second, option):
            return option
    return None


def _is_adaptable(value: Any) -> bool:
    """Whether the value is a number, or a scalar that began as one."""
    return is_number(value) or (isinstance(value, Scalar) and value._guess is not None)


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
    if value.dtype is dtype or value.dtype is _dtypes.int1:
        return True
    if value.dtype.is_int() and dtype.is_int():
        return dtype._bits > value.dtype._bits
    return _is_adaptable(value) and dtype.is_float() and value.dtype._bits <= dtype._bits


class Slot(NamedTuple):
    """Item `key` of the container at index `container` of a `Snapshot`."""

    container: int
    key: Any


class Snapshot:
    """The variables, and the lists and dicts that they reach, with their contents at one moment."""

    def __init__(self, variables: dict[str, Any], *other_roots: object) -> None:
        self.containers: list[Any] = []
        pending: list[Any] = [*other_roots, variables]
        seen = set()
        while pending:
            value = pending.pop()
            if isinstance(value, list | tuple | dict) and id(value) not in seen:
                seen.add(id(value))
                pending.extend(value.values() if isinstance(value, dict) else value)
                if not isinstance(value, tuple):
                    self.containers.append(value)
        self._saved = {id(container): container.copy() for container in self.containers}

    def __getitem__(self, slot: Slot) -> Any:
        return self.as_saved(self.bound_to(slot))

    def bound_to(self, slot: Slot) -> Any:
        """The object that the slot held, which may have changed since if it is a list."""
        saved = self._saved[id(self.containers[slot.container])]
        return saved.get(slot.key, MISSING) if isinstance(saved, dict) else saved[slot.key]

    def as_saved(self, value: Any) -> Any:
        """`value`, with a copy of what each list in it held."""
        if not isinstance(value, list | tuple | dict):
            return value
        saved = self._saved.get(id(value), value)
        return _like(value, {key: self.as_saved(saved[key]) for key in _keys(saved) or ()})

    def current(self, slot: Slot) -> Any:
        return self.containers[slot.container][slot.key]

    def assign(self, slot: Slot, value: Any) -> None:
        self.containers[slot.container][slot.key] = value

    def changes(self, construct: str) -> dict[Slot, Any]:
        """The slots that hold another object now, with that object."""
        changed = {}
        for index, container in enumerate(self.containers):
            saved = self._saved[id(container)]
            is_dict = isinstance(saved, dict)
            if saved.keys() - container.keys() if is_dict else len(saved) != len(container):
                raise CompileError(
                    f"a {type(saved).__name__} changes its length in {construct}, but lengths "
                    "are fixed at compile time; to build a list, use `static_range`"
                )
            for key, value in container.items() if is_dict else enumerate(container):
                if value is not self.bound_to(Slot(index, key)):
                    changed[Slot(index, key)] = value
        return changed

    def restore(self) -> None:
        for container in self.containers:
            container.clear()
            refill = container.update if isinstance(container, dict) else container.extend
            refill(self._saved[id(container)])
