"""Decides how values cross the edge of a run-time loop or branch.

A value's *layout* says which parts of it travel as IR values, and in which types.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .. import _dtypes, _ir
from .._dtypes import DataType
from .._errors import CompileError
from .._language import arrays, locations, scalars
from .._language.creation import full
from .._language.values import (
    ArrayParameter,
    GlobalAddress,
    GlobalTensor,
    IndexLike,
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
class AsView(Layout):
    """An address or a global tensor, of which only the integers that differ travel."""

    arrays: tuple[ArrayParameter, ...]
    is_strided: bool
    l2_cache: bool
    #: By their places in `integers_of`.
    parts: dict[int, DataType]

    def types(self) -> list[str]:
        return [dtype._ir for dtype in self.parts.values()]

    def flatten(self, value: Any) -> list[_ir.Value]:
        integers = integers_of(value)
        if self.is_strided and not value._strides:
            integers += arrays.dense_strides(value.shape)
        return [scalars.convert(integers[at], dtype)._value for at, dtype in self.parts.items()]

    def build(self, values: Iterator[_ir.Value], like: Any) -> Any:
        integers = integers_of(like)
        if self.is_strided and not like._strides:
            integers += [1] * like.rank
        for at, dtype in self.parts.items():
            integers[at] = Scalar(next(values), dtype)
        chosen, offset, *axes = integers
        base = GlobalAddress(self.arrays, chosen, offset)
        if isinstance(like, GlobalAddress):
            return base
        shape, strides = tuple(axes[: like.rank]), tuple(axes[like.rank :])
        return GlobalTensor(base, shape, strides or None, self.l2_cache)


def integers_of(view: GlobalAddress | GlobalTensor) -> list[IndexLike]:
    """The number of its array, its offset, and any sizes and strides."""
    if isinstance(view, GlobalAddress):
        return [view._chosen, view._offset]
    return [*integers_of(view._base), *view.shape, *(view._strides or ())]


def view_layout(view: GlobalAddress | GlobalTensor, travels: Callable[[Scalar], bool]) -> AsView:
    """The layout of one view, in which some of its scalars travel."""
    integers = enumerate(integers_of(view))
    parts = {at: x.dtype for at, x in integers if isinstance(x, Scalar) and travels(x)}
    if isinstance(view, GlobalAddress):
        return AsView(view._arrays, False, True, parts)
    return AsView(view._base._arrays, bool(view._strides), view._l2_cache, parts)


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
    if isinstance(value, GlobalAddress | GlobalTensor):
        layout = view_layout(value, lambda _: True)
        return layout.build((scalars.constant(0, d)._value for d in layout.parts.values()), value)
    return value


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
            if isinstance(first, Symbolic) or is_number(first)
            else "only run-time values, numbers and lists of them can be chosen at run time"
        )
    )


def _merge_leaves(first: Any, second: Any, so_far: Layout | None) -> Layout | None:
    if isinstance(first, GlobalAddress | GlobalTensor):
        return _merge_views(first, second, so_far)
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


def _merge_views(first: Any, second: Any, so_far: Layout | None) -> AsView | None:
    rank = first.rank if isinstance(first, GlobalTensor) else 0
    is_alike = type(first) is type(second) and first.dtype is second.dtype
    if not is_alike or (isinstance(first, GlobalTensor) and second.rank != rank):
        return None
    known = [view_layout(view, lambda _: False) for view in (first, second)]
    known += [so_far] if isinstance(so_far, AsView) else []
    parts = dict(known[-1].parts)
    for at, (a, b) in enumerate(zip(integers_of(first), integers_of(second), strict=False)):
        is_static = not isinstance(a, Scalar) and not isinstance(b, Scalar)
        if at in parts or not (a == b if is_static else a is b):
            is_wide = at == 1 or parts.get(at) is _dtypes.int64  # An offset usually grows.
            parts[at] = _dtypes.int64 if is_wide else scalars.index_dtype(a, b)
    is_strided = any(layout.is_strided for layout in known)
    if is_strided and not all(layout.is_strided for layout in known):
        parts |= dict.fromkeys(range(2 + rank, 1 + 2 * rank), _dtypes.int64)
        if not all(arrays.has_rows(view._strides) for view in (first, second)):
            parts[1 + 2 * rank] = _dtypes.int64
    reached = {array.number: array for layout in known for array in layout.arrays}
    return AsView(
        tuple(reached[number] for number in sorted(reached)),
        is_strided,
        all(layout.l2_cache for layout in known),
        dict(sorted(parts.items())),
    )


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
