"""Records what a kernel reads from outside itself, so that a change compiles it again."""

from __future__ import annotations

import dataclasses
import enum
import functools
import inspect
import sys
import types
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from typing import Any

from .._constexpr import ConstExpr

#: Stands for a name that is not bound.
MISSING: Any = object()

_ATOMS = (type(None), bool, int, str, bytes, range, enum.Enum)
_LIBRARIES = sys.stdlib_module_names | {"tilewright", "numpy", "ml_dtypes", "torch"}


@dataclasses.dataclass(frozen=True, eq=False)
class _Identity:
    value: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def freeze(value: Any, enclosing: tuple[int, ...] = ()) -> Hashable:
    """A snapshot that is equal for two values only if they compile alike: 1 is not 1.0 or True.

    An object with no value of its own stands for itself, and `Captures` watches its attributes.
    """
    kind: Any = type(value)
    if isinstance(value, _ATOMS):
        return kind, value
    if isinstance(value, float):
        return kind, value.hex()
    if id(value) in enclosing:
        return _Identity(value)

    def frozen(parts: Iterable[object]) -> Hashable:
        return kind, *(freeze(part, (*enclosing, id(value))) for part in parts)

    if isinstance(value, list | tuple | Set):
        return frozen(value)
    if isinstance(value, Mapping):
        return frozen(value.items())
    if isinstance(value, ConstExpr):
        return frozen([value.value])
    if isinstance(value, types.MethodType):
        return frozen([value.__func__, value.__self__])
    if isinstance(value, functools.partial):
        return frozen([value.func, value.args, value.keywords])
    if isinstance(value, types.FunctionType) and "<" in value.__qualname__:
        # A lambda or a nested function is a new object each time that its `def` runs.
        cells = [_cell_contents(cell) for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return frozen([value.__code__, _Identity(value.__globals__), cells, defaults])
    if isinstance(value, _Identity):
        return value
    if isinstance(value, type):
        return _Identity(value)
    if hasattr(kind, "__array_interface__"):
        return kind, str(value.dtype), value.shape, value.tobytes()
    if hasattr(kind, "__dlpack__") and hasattr(kind, "tolist"):
        return frozen([value.tolist()])
    if dataclasses.is_dataclass(value) and kind.__eq__ is not object.__eq__:
        return frozen(getattr(value, field.name) for field in dataclasses.fields(value))
    return _Identity(value)


class Captures:
    """The globals, closure variables and attributes that one compilation has read."""

    def __init__(self) -> None:
        #: (dict, key, value) and (cell, None, value), which the extension checks by identity.
        self._bindings: dict[tuple[int, str | None], tuple[object, str | None, object]] = {}
        #: What only Python can check: how to read a value, and its snapshot.
        self._contents: dict[Hashable, tuple[Callable[[], object], Hashable]] = {}
        self._scanned: dict[Hashable, object] = {}

    def guards(self) -> tuple[tuple[object, ...], object, Callable[[], bool] | None]:
        """The record in the form that the extension checks at each launch."""
        return tuple(self._bindings.values()), MISSING, self._unchanged if self._contents else None

    def _unchanged(self) -> bool:
        return all(freeze(read()) == snapshot for read, snapshot in self._contents.values())

    def name(self, fn: types.FunctionType, name: str) -> Any:
        """The value of a closure variable or a global of `fn`, or MISSING."""
        free = fn.__code__.co_freevars
        if fn.__closure__ and name in free:
            cell = fn.__closure__[free.index(name)]
            return self._bind(cell, None, _cell_contents(cell))
        return self._bind(fn.__globals__, name, fn.__globals__.get(name, MISSING))

    def attribute(self, owner: object, name: str) -> Any:
        value = getattr(owner, name)
        if isinstance(owner, types.ModuleType):
            if owner.__name__ != "tilewright":
                self._bind(vars(owner), name, vars(owner).get(name, MISSING))
        elif _has_state(owner) and not isinstance(value, types.BuiltinMethodType):
            self._watch((id(owner), name), lambda: getattr(owner, name, MISSING))
        return value

    def call(self, callee: object, arguments: Iterable[object]) -> None:
        """Records all that a plain callable could read, since it runs out of our sight."""
        if isinstance(callee, types.MethodType):
            self.call(callee.__func__, [callee.__self__, *arguments])
        elif isinstance(callee, functools.partial):
            self.call(callee.func, [*callee.args, *callee.keywords.values(), *arguments])
        elif isinstance(callee, types.FunctionType) and not _is_library(callee):
            names = frozenset(_names_in(callee.__code__))
            reachable = [*arguments, *(callee.__defaults__ or ())]
            if self._first_visit(callee, None):
                reachable += [self.name(callee, name) for name in names]
            for value in reachable:
                self._scan(value, names)
        elif isinstance(callee, type):
            self.call(inspect.getattr_static(callee, "__init__", None), [callee, *arguments])
        elif hasattr(callee, "__wrapped__"):
            self.call(callee.__wrapped__, arguments)
        elif callable(callee) and not _is_library(type(callee)):
            self.call(type(callee).__call__, [callee, *arguments])

    def _scan(self, value: object, names: frozenset[str]) -> None:
        """Records what code that mentions `names` could reach from `value`."""
        if isinstance(value, _ATOMS) or not self._first_visit(value, names):
            return
        if isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._scan(item, names)
        elif callable(value):
            self.call(value, ())
        if not (isinstance(value, types.ModuleType) or _has_state(value)):
            return
        for name in names:
            member = inspect.getattr_static(value, name, MISSING)
            if isinstance(member, property):
                self.call(member.fget, [value])
            elif member is not MISSING and hasattr(value, name):
                self._scan(self.attribute(value, name), names)

    def _first_visit(self, value: object, names: Hashable) -> bool:
        key = id(value), names
        is_new = key not in self._scanned
        self._scanned[key] = value
        return is_new

    def _bind(self, holder: object, key: str | None, value: object) -> Any:
        if (id(holder), key) not in self._bindings:
            self._bindings[id(holder), key] = holder, key, value
            if _may_change_in_place(value):
                self._watch(id(value), lambda: value)
        return value

    def _watch(self, key: Hashable, read: Callable[[], object]) -> None:
        if key not in self._contents:
            self._contents[key] = read, freeze(read())


def _cell_contents(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _is_library(definition: object) -> bool:
    return (getattr(definition, "__module__", None) or "").partition(".")[0] in _LIBRARIES


def _has_state(owner: object) -> bool:
    """Whether the user can rebind the attributes of `owner`."""
    kind = owner if isinstance(owner, type) else type(owner)
    if issubclass(kind, enum.Enum | tuple):
        return False
    return not _is_library(kind) or kind.__name__ in ("SimpleNamespace", "Namespace")


def _may_change_in_place(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_may_change_in_place, value))
    return isinstance(value, list | set | Mapping) or hasattr(type(value), "__dlpack__")


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names + code.co_freevars
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
