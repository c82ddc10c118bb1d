"""Prints and assertions, at compile time and on the device."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .. import _ir
from .._dtypes import int1
from .._errors import CompileError
from . import arrays, checks, scalars
from .values import GlobalTensor, LocalTensor, Scalar, Symbolic, describe

_Printable = Scalar | LocalTensor | GlobalTensor
#: The part of Python's format specs that `Format.h` implements.
_SPEC = re.compile(r"([ -z|~]?[<>=^])?[-+ ]?#?0?\d{0,2}[,_]?(\.\d{1,2})?[bdoxXeEfFgG%]?", re.ASCII)


class Field(NamedTuple):
    """A run-time value with the format spec of its place in an f-string."""

    value: _Printable
    spec: str = ""

    @classmethod
    def of(cls, value: Symbolic, spec: str) -> object:
        if not isinstance(value, _Printable):
            return format(str(value), spec)
        try:
            format(0.0 if value.dtype.is_float() else 0, spec)
        except ValueError as error:
            raise CompileError(f"cannot format {describe(value)} by {spec!r}: {error}") from None
        if not _SPEC.fullmatch(spec):
            raise CompileError(
                f"cannot format a run-time value by {spec!r}: `z`, `c`, `n`, a fill that is not "
                "ASCII and a width or precision above 99 are not supported"
            )
        return cls(value, spec)

    def __str__(self) -> str:
        return str(self.value)


class FormattedText(str):
    """An f-string that holds run-time values, which `device_print` prints."""

    parts: list[str | Field]

    @classmethod
    def of(cls, parts: list[Any]) -> str:
        if not any(isinstance(part, Symbolic | Field | FormattedText) for part in parts):
            return "".join(parts)
        text = cls("".join(map(str, parts)))
        text.parts = [piece for part in parts for piece in _parts_of(part)]
        return text

    @classmethod
    def spelling(cls, value: object) -> str | None:
        """The text of a container or a text that holds run-time values; None for any other."""
        if not isinstance(value, dict | list | tuple | FormattedText):
            return None
        text = cls.of(_parts_of(value))
        return text if isinstance(text, cls) else None

    def __add__(self, other: str) -> str:
        return self.of([self, other]) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return self.of([other, self]) if isinstance(other, str) else NotImplemented


def static_print(*args: object, **kwargs: Any) -> None:
    """Python's `print`, when the kernel is compiled."""
    _ir.builder().reports.append(functools.partial(print, *map(str, args), **kwargs))


def static_assert(test: object, message: object = None) -> None:
    """Fails the compilation unless `test`, which must be static, holds."""
    if not test:
        raise CompileError("static assertion failed" + ("" if message is None else f": {message}"))


def device_assert(test: object, message: object = None) -> None:
    """Raises `KernelFault` unless `test` holds. On a device it needs `debug=True`."""
    test = checks.scalar(test, "the test of an assertion")
    text = _ir.text("" if message is None else str(message))
    _ir.effect("asctile.assert", [scalars.convert(test, int1)._value], message=text)


def device_print(*values: object, sep: str | None = None, end: str | None = None) -> None:
    """Prints text, scalars, tiles and global tensors. On a device it needs `debug=True`."""
    parts: list[str | Field] = []
    for at, value in enumerate(values):
        parts += [" " if sep is None else sep] * (at > 0) + _parts_of(value)
    parts.append("\n" if end is None else end)
    start = 0
    for at, part in enumerate(parts):
        if isinstance(part, Field) and isinstance(part.value, GlobalTensor) and not part.value.rank:
            parts[at] = part._replace(value=arrays.element(part.value, []))
        elif isinstance(part, Field) and not isinstance(part.value, Scalar):
            _print(parts[start:at])
            _ir.effect("asctile.dump_tensor", [part.value._value], **_formats([part]))
            start = at + 1
    _print(parts[start:])


def _parts_of(value: object, spell: Callable[[object], str] = str) -> list[str | Field]:
    """What `spell(value)` would be, with the run-time values in it left as fields."""
    if isinstance(value, FormattedText):
        return value.parts
    if isinstance(value, Field):
        return [value]
    if isinstance(value, _Printable):
        return [Field(value)]
    if isinstance(value, dict):
        items = [[f"{key!r}: ", *_parts_of(item, repr)] for key, item in value.items()]
        opening, closing = "{", "}"
    elif isinstance(value, list | tuple):
        items = [_parts_of(item, repr) for item in value]
        opening, closing = "[]" if isinstance(value, list) else ("(", "," * (len(items) == 1) + ")")
    else:
        return [spell(value)]
    parts = [part for item in items for part in (", ", *item)]
    has_fields = any(isinstance(part, Field) for part in parts)
    return [opening, *parts[1:], closing] if has_fields else [spell(value)]


def _formats(fields: Iterable[Field]) -> dict[str, str]:
    specs = (spec or "?" * (value.dtype is int1) for value, spec in fields)
    return {"asctile.formats": f"[{', '.join(map(_ir.text, specs))}]"}


def _print(parts: Iterable[str | Field]) -> None:
    texts, fields = [""], []
    for part in parts:
        if isinstance(part, Field):
            fields.append(part)
            texts.append("")
        else:
            texts[-1] += part
    if texts != [""]:
        _ir.effect(
            "asctile.print",
            [[field.value._value for field in fields]],
            texts=f"[{', '.join(map(_ir.text, texts))}]",
            **(_formats(fields) if any(field.spec for field in fields) else {}),
        )
