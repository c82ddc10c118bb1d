"""Reads what a parameter's annotation asks for: a static value, a dtype, or nothing."""

from __future__ import annotations

import builtins
import inspect
import numbers
import re
import sys
import types
import typing
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._constexpr import ConstExpr
from .._dtypes import DataType, float32


class Static(NamedTuple):
    """`ConstExpr[type]`."""

    type: Any


def signature_of(fn: types.FunctionType) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        import annotationlib

        return inspect.signature(fn, annotation_format=annotationlib.Format.FORWARDREF)
    return inspect.signature(fn)


def enclosing_names(fn: types.FunctionType, signature: inspect.Signature) -> dict[str, object]:
    """The variables of the code that is defining `fn`, if its postponed annotations name any."""
    texts = [p.annotation for p in signature.parameters.values() if isinstance(p.annotation, str)]
    names = set(re.findall(r"\w+", " ".join(texts)))
    found: dict[str, object] = {}
    frame, code = inspect.currentframe(), fn.__code__
    while frame and names:
        if frame.f_globals is fn.__globals__ and _defines(frame.f_code, code):
            variables = frame.f_locals
            found = {name: variables[name] for name in names if name in variables} | found
        frame = frame.f_back
    return found


def _defines(outer: types.CodeType, code: types.CodeType) -> bool:
    parts = [part for part in outer.co_consts if isinstance(part, types.CodeType)]
    return any(part is code or _defines(part, code) for part in parts)


class Names(dict[str, object]):
    """What an annotation's names mean, with those that only a type checker imports."""

    def __init__(self, known: Mapping[str, object], lines: list[str]) -> None:
        super().__init__(known)
        self._lines = lines

    def __missing__(self, name: str) -> object:
        package = sys.modules["tilewright"]
        renaming = re.search(rf"(\w+)\s+as\s+{name}\b", "".join(self._lines))
        original = renaming[1] if renaming else name
        if original == "tilewright":
            return package
        for module in (builtins, package, typing):
            if original in vars(module):
                return vars(module)[original]
        return _Unknown


class _Anything(type):
    def __getattr__(cls, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, key: object) -> type:
        return cls

    def __instancecheck__(cls, value: object) -> bool:
        return True


class _Unknown(metaclass=_Anything):
    """A type that is not there at run time."""


def meaning(annotation: Any, names: Names, depth: int = 0) -> Static | DataType | None:
    """What `annotation` asks for, through strings, aliases and wrappers."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is ConstExpr or origin is ConstExpr:
        return Static(arguments[0] if arguments else Any)
    if annotation is float or isinstance(annotation, DataType):
        return annotation if isinstance(annotation, DataType) else float32
    if depth > 8:  # An alias that names itself.
        return None
    if origin in (typing.Union, types.UnionType):
        options = [meaning(option, names, depth + 1) for option in arguments]
        kinds = [
            o.type if isinstance(o, Static) else a for o, a in zip(options, arguments, strict=True)
        ]
        if any(isinstance(option, Static) for option in options):
            return Static(typing.Union[tuple(kinds)])  # noqa: UP007
        return options[0] or options[1] if len(kinds) == 2 and type(None) in kinds else None
    if origin in (typing.Annotated, typing.Final):
        marks = [meaning(mark, names, depth + 1) for mark in arguments[1:] if type(mark) is not str]
        return next(filter(None, marks), None) or meaning(arguments[0], names, depth + 1)
    if type(origin or annotation).__name__ == "TypeAliasType":
        value = (origin or annotation).__value__
        return meaning(value[arguments] if arguments else value, names, depth + 1)
    text = getattr(annotation, "__forward_arg__", annotation)
    if not isinstance(text, str):
        return None
    try:
        return meaning(eval(text, {}, names), names, depth + 1)
    except Exception:  # Any text may stand in an annotation.
        return Static(Any) if re.search(r"\bConstExpr\b", text) else None


def is_of(value: object, expected: Any) -> bool:
    """Whether a static value is of the type in its `ConstExpr[...]`."""
    origin = typing.get_origin(expected)
    if origin in (typing.Union, types.UnionType):
        return any(is_of(value, option) for option in typing.get_args(expected))
    if origin is typing.Literal:
        return value in typing.get_args(expected)
    if origin is typing.Annotated:
        return is_of(value, typing.get_args(expected)[0])
    expected = origin or expected
    if expected is Any or not isinstance(expected, type):
        return True
    return isinstance(value, numbers.Real if expected is float else expected)
