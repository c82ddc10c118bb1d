"""Turns static values into keys."""

from __future__ import annotations

import dataclasses
import functools
import types
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

from .._constexpr import ConstExpr
from .python_state import ATOMS, cell_contents


@dataclasses.dataclass(frozen=True, eq=False)
class _Identity:
    value: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def freeze(value: Any, enclosing: tuple[int, ...] = ()) -> Hashable:
    """A snapshot that is equal for two values only if they compile alike: 1 is not 1.0 or True.

    An object with no value of its own stands for itself, and `Captures` watches its state.
    """
    kind: Any = type(value)
    if isinstance(value, float | complex):
        return kind, repr(value)
    if isinstance(value, ATOMS):
        return kind, value
    if isinstance(value, _Identity):
        return value
    if id(value) in enclosing or isinstance(value, type):
        return _Identity(value)

    def frozen(parts: Iterable[object]) -> Hashable:
        attributes = getattr(value, "__dict__", None) or None
        return kind, *(freeze(part, (*enclosing, id(value))) for part in (*parts, attributes))

    if isinstance(value, list | tuple | Set):
        return frozen(value)
    if isinstance(value, Mapping):
        return frozen(value.items())
    if isinstance(value, ConstExpr):
        return frozen([value.value])
    if isinstance(value, types.MethodType):
        return frozen([value.__func__, value.__self__])
    if isinstance(value, types.BuiltinMethodType):
        return kind, value
    if isinstance(value, functools.partial):
        return frozen([value.func, value.args, value.keywords])
    if isinstance(value, types.FunctionType) and "<" in value.__qualname__:
        # A lambda or a nested function is a new object each time that its `def` runs.
        cells = [cell_contents(cell) for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return frozen([value.__code__, _Identity(value.__globals__), cells, defaults])
    if hasattr(kind, "__array_interface__"):
        return kind, str(value.dtype), value.shape, value.tobytes()
    if hasattr(kind, "__dlpack__") and hasattr(kind, "tolist"):
        return frozen([str(value.dtype), value.tolist()])
    if dataclasses.is_dataclass(value) and kind.__eq__ is not object.__eq__:
        return frozen(getattr(value, field.name) for field in dataclasses.fields(value))
    return _Identity(value)
