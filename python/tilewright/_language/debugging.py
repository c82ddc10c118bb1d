"""Prints and assertions, at compile time and on the device."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from .. import _ir
from .._dtypes import int1
from .._errors import CompileError
from . import casts, checks
from .values import GlobalTensor, LocalTensor, Scalar, Symbolic


class FormattedText(str):
    """An f-string that holds run-time values, which `device_print` prints."""

    parts: list[Any]

    @classmethod
    def of(cls, parts: list[Any]) -> str:
        if not any(isinstance(part, Symbolic) for part in parts):
            return "".join(parts)
        text = cls("".join(map(str, parts)))
        text.parts = parts
        return text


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
    _ir.effect("asctile.assert", [casts.cast(test, int1)._value], message=text)


def device_print(*values: object, sep: str | None = None, end: str | None = None) -> None:
    """Prints text, scalars, tiles and global tensors. On a device it needs `debug=True`."""
    parts: list[object] = []
    for at, value in enumerate(values):
        parts += [" " if sep is None else sep] * (at > 0) + _parts_of(value)
    # A dump ends its own line.
    if end is not None or not (parts and isinstance(parts[-1], LocalTensor | GlobalTensor)):
        parts.append("\n" if end is None else end)
    start = 0
    for at, part in enumerate(parts):
        if isinstance(part, LocalTensor | GlobalTensor):
            _print(parts[start:at])
            _ir.effect("asctile.dump_tensor", [part._value])
            start = at + 1
    _print(parts[start:])


def _parts_of(value: object) -> list[object]:
    if isinstance(value, FormattedText):
        return value.parts
    if isinstance(value, list | tuple) and any(isinstance(item, Symbolic) for item in value):
        items = [part for item in value for part in (", ", *_parts_of(item))]
        return ["[", *items[1:], "]"]
    return [value]


def _print(parts: Iterable[object]) -> None:
    texts, values = [""], []
    for part in parts:
        if isinstance(part, Scalar):
            values.append(part._value)
            texts.append("")
        else:
            texts[-1] += str(part)
    if texts != [""]:
        _ir.effect("asctile.print", [values], texts=f"[{', '.join(map(_ir.text, texts))}]")
