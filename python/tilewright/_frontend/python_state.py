"""Finds the state that Python code could read or change, given the objects that it is handed.

A plain function runs out of the interpreter's sight. So whatever it can reach counts as read, and
is compared afterwards to see what it changed.
"""

from __future__ import annotations

import collections
import dis
import enum
import functools
import gc
import operator
import pickle
import sys
import types
import zlib
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from .._constexpr import ConstExpr

#: Stands for a name that is not bound.
MISSING: Any = object()

ATOMS = (type(None), int, float, complex, str, bytes, range, enum.Enum)

_LIBRARIES = sys.stdlib_module_names | {"tilewright", "numpy", "ml_dtypes", "torch"}
#: The libraries whose results follow from their arguments, but for the parts named next.
_PURE = {
    *("abc", "argparse", "bisect", "builtins", "cmath", "collections", "contextlib", "copy"),
    *("dataclasses", "decimal", "enum", "fractions", "functools", "heapq", "itertools", "json"),
    *("logging", "math", "ml_dtypes", "numbers", "numpy", "operator", "re", "reprlib"),
    *("statistics", "string", "struct", "textwrap", "tilewright", "types", "typing", "warnings"),
}
_IMPURE = {
    *("__import__", "eval", "exec", "globals", "input", "open"),
    *("fromfile", "genfromtxt", "load", "loadtxt", "memmap", "random"),
}
_GENERATORS = {
    "random": "Random",
    "numpy.random._generator": "Generator",
    "numpy.random.mtrand": "RandomState",
}

#: Objects that only point at others.
_WRAPPERS: tuple[type, ...] = (
    *(slice, property, staticmethod, classmethod, functools.partial, functools.partialmethod),
    *(types.MethodType, types.MappingProxyType, type({}.keys()), type({}.values())),
    type({}.items()),
)
_SEQUENCES = (list, set, collections.deque)

#: `Py_TPFLAGS_IMMUTABLETYPE`, which no class written in Python has.
_IS_EXTENSION_TYPE = 1 << 8

_MOST_OBJECTS = 5_000
#: A larger array costs more to compare than a kernel costs to trace.
_MOST_BYTES = 1 << 18


class Interpreted:
    """A function whose body the interpreter runs, and so sees all that it reads and changes."""

    __slots__ = ()

    def _holds(self) -> Iterable[object]:
        raise NotImplementedError


def is_inert(value: object) -> bool:
    """Whether `value` neither changes nor leads to anything that does."""
    if isinstance(value, ATOMS) or value is MISSING:
        return True
    kind = type(value)
    if kind is types.FunctionType:
        return _package(_module_of(value)) == "tilewright"
    package = _package(kind.__module__)
    if package == "numpy":
        return isinstance(value, sys.modules["numpy"].generic | sys.modules["numpy"].dtype)
    return package in ("tilewright", "logging") and not issubclass(kind, (ConstExpr, Interpreted))


def contents(holder: Any) -> tuple[object, ...]:
    """What one of `Reach.holders` holds now, one level deep."""
    if isinstance(holder, dict):
        return *holder, *dict.values(holder)
    if isinstance(holder, _SEQUENCES):
        return tuple(holder)
    if isinstance(holder, types.CellType):
        return (cell_contents(holder),)
    if isinstance(holder, type):
        return tuple(_members(holder))
    if isinstance(holder, Global):
        return (holder.namespace.get(holder.name, MISSING),)
    if _is_random(holder):
        # The system's generator has no state, and differs at each look.
        return (object() if type(holder).__name__ == "SystemRandom" else pickle.dumps(holder),)
    if (size := _array_size(holder)) is not None:
        return _array_contents(holder, size)
    return tuple(getattr(holder, slot, MISSING) for slot in _slots(type(holder)))


def are_same(old: tuple[object, ...], new: tuple[object, ...]) -> bool:
    """Whether two results of `contents` hold the same objects, or equal atoms."""
    return len(old) == len(new) and (
        all(map(operator.is_, old, new)) or all(map(_is_same, old, new))
    )


def _is_same(old: object, new: object) -> bool:
    if type(old) is not type(new) or not isinstance(old, ATOMS):
        return old is new
    return repr(old) == repr(new) if isinstance(old, float | complex) else old == new


def cell_contents(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


class Global(NamedTuple):
    namespace: dict[str, Any]
    name: str


class Reach:
    """All that can be reached from `roots` without passing through an object in `stop`.

    Without `through_code`, that leaves out classes and the globals of functions. With it, it leaves
    out the variables around a function that is `Interpreted`.
    """

    def __init__(
        self, roots: Iterable[object], stop: Container[int] = (), through_code: bool = True
    ) -> None:
        self.objects: dict[int, object] = {}
        #: Those with `contents`, and the globals that the functions among them name.
        self.holders: list[Any] = []
        #: These change by being used, in ways that Python does not show.
        self.iterators: list[object] = []
        #: Whether the holders are all that matters: there is no file, clock or environment.
        self.is_closed = True
        self._through_code = through_code
        pending = collections.deque(roots)
        while pending:
            value = pending.popleft()
            if is_inert(value) or id(value) in self.objects or id(value) in stop:
                continue
            if through_code and len(self.objects) == _MOST_OBJECTS:
                self.is_closed = False
                break
            self.objects[id(value)] = value
            pending.extend(self._visit(value))

    def _visit(self, value: Any) -> Iterable[object]:
        if type(value) in (tuple, frozenset):
            return [*value]
        if type(value) in (list, dict, set, types.CellType):
            return self._hold(value)
        if isinstance(value, Interpreted):
            return vars(value), *(() if self._through_code else value._holds())
        if isinstance(value, _WRAPPERS):
            return gc.get_referents(value)
        if isinstance(value, types.FunctionType):
            return self._visit_function(value)
        if not isinstance(value, type | types.ModuleType):
            return self._visit_instance(value)
        if not self._through_code:
            return ()
        if _package(_module_of(value)) in _LIBRARIES:
            self.is_closed &= _is_pure(value)
            return ()
        if isinstance(value, type):
            return *self._hold(value), *value.__bases__, type(value)
        # Which of a module's names are read is unknown. Its functions count where they are named.
        return [
            member
            for name in list(vars(value))
            if not name.startswith("__")
            for member in self._hold(Global(vars(value), name))
            if not (callable(member) or isinstance(member, types.ModuleType))
        ]

    def _hold(self, holder: object) -> tuple[object, ...]:
        self.holders.append(holder)
        return contents(holder)

    def _visit_function(self, function: types.FunctionType) -> Iterator[object]:
        if _package(_module_of(function)) in _LIBRARIES:
            self.is_closed &= _is_pure(function)
            yield getattr(function, "__wrapped__", None)
            return
        yield from function.__closure__ or ()
        yield from (function.__defaults__, function.__kwdefaults__, vars(function) or None)
        if not self._through_code:
            return
        names = _names_in(function.__code__)
        self.is_closed &= not names.has_import
        for name in names.globals:
            (value,) = self._hold(Global(function.__globals__, name))
            self.is_closed &= value is not MISSING or name not in _IMPURE
            yield from self._through_module(value, names.attributes)
        for cell in function.__closure__ or ():
            yield from self._through_module(cell_contents(cell), names.attributes)

    def _through_module(self, value: object, attributes: frozenset[str]) -> Iterator[object]:
        yield value
        if isinstance(value, types.ModuleType) and _package(value.__name__) != "tilewright":
            for name in attributes & vars(value).keys():
                (member,) = self._hold(Global(vars(value), name))
                yield from self._through_module(member, attributes - {name})

    def _visit_instance(self, value: Any) -> Iterator[object]:
        kind = type(value)
        size = _array_size(value)
        if size is not None or _is_random(value):
            self.is_closed &= size is not None and size <= _MOST_BYTES
            self.holders.append(value)
            return
        if isinstance(value, Iterator) and _package(kind.__module__) in _LIBRARIES:
            self.iterators.append(value)
            self.is_closed = False
            yield from gc.get_referents(value)
            return
        yield kind
        if callable(value) and kind.__flags__ & _IS_EXTENSION_TYPE:
            owner = getattr(value, "__self__", None)
            if owner is not None and not isinstance(owner, types.ModuleType):
                yield owner
            elif hasattr(value, "cache_info"):
                yield value.__wrapped__
            else:
                self.is_closed &= _is_pure(value)
            return
        if isinstance(value, tuple | frozenset):
            yield from value
        elif isinstance(value, (dict, *_SEQUENCES)) or _slots(kind):
            yield from self._hold(value)
        elif kind.__flags__ & _IS_EXTENSION_TYPE and not _is_pure(kind):
            self.is_closed = False  # Its state is in an extension's own memory.
        yield getattr(value, "__dict__", None)


def _module_of(definition: Any) -> str:
    if isinstance(definition, types.FunctionType):
        return str(definition.__globals__.get("__name__"))
    if isinstance(definition, types.ModuleType):
        return definition.__name__
    return str(getattr(definition, "__module__", None) or type(definition).__module__)


def _package(module: str) -> str:
    return module.partition(".")[0] if isinstance(module, str) else ""


def _is_pure(definition: object) -> bool:
    module = _module_of(definition)
    names = {*module.split("."), getattr(definition, "__name__", None)}
    return _package(module).lstrip("_") in _PURE and not names & _IMPURE


def _is_random(value: object) -> bool:
    return any(kind.__name__ == _GENERATORS.get(kind.__module__) for kind in type(value).__mro__)


def _members(kind: type) -> Iterator[object]:
    """A class's attributes, without those that Python itself adds and changes."""
    for name, member in vars(kind).items():
        if isinstance(member, types.FunctionType) or not name.startswith(("__", "_abc_")):
            yield member


def _slots(kind: type) -> tuple[str, ...]:
    return tuple(
        name
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType)
    )


def _array_size(value: Any) -> int | None:
    """The bytes of an array, a tensor or a buffer, or None for anything else."""
    kind = type(value)
    if hasattr(kind, "__array_interface__") or hasattr(kind, "untyped_storage"):
        return int(value.nbytes)
    if kind in (bytearray, memoryview) or kind.__module__ == "array":
        return memoryview(value).nbytes
    return None


def _array_contents(array: Any, size: int) -> tuple[object, ...]:
    layout = str(getattr(array, "dtype", "")), str(getattr(array, "shape", ""))
    if hasattr(array, "untyped_storage"):
        is_readable = size <= _MOST_BYTES and not array.is_meta
        return *layout, repr(array.tolist()) if is_readable else array._version
    data = array.tobytes() if hasattr(array, "tobytes") else bytes(array)
    return *layout, data if size <= _MOST_BYTES else zlib.crc32(data)


class _Names(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]
    has_import: bool


@functools.lru_cache(maxsize=1024)
def _names_in(code: types.CodeType) -> _Names:
    """The names that `code`, and the functions defined in it, use."""
    inner = [_names_in(part) for part in code.co_consts if isinstance(part, types.CodeType)]
    steps = list(dis.get_instructions(code))
    named = [step.argval for step in steps if step.opname.endswith(("_GLOBAL", "LOAD_NAME"))]
    return _Names(
        frozenset(named).union(*(names.globals for names in inner)),
        frozenset(code.co_names).union(*(names.attributes for names in inner)),
        any(step.opname == "IMPORT_NAME" for step in steps) or any(n.has_import for n in inner),
    )
