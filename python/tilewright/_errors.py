"""The exceptions that kernels raise, and how they show the user's source."""

from __future__ import annotations

import linecache
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class CompileError(RuntimeError):
    """The kernel cannot be compiled. The text shows the line at fault."""

    __module__ = "tilewright"


class MemoryOverflowError(CompileError):
    """The kernel's tiles do not fit an on-chip memory. The text starts like `UB overflow`."""

    __module__ = "tilewright"


class KernelFault(RuntimeError):
    """A running kernel raced, deadlocked, failed an assertion or left its arrays."""

    __module__ = "tilewright"


class Span(NamedTuple):
    """A range of source text. Lines and columns count from 1, columns in UTF-8 bytes."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int


class Message(NamedTuple):
    """A diagnostic: its text, its place followed by the calls that led there, and its notes."""

    text: str
    chain: Sequence[Span] = ()
    notes: Sequence[Message] = ()


_MOST_CALLS_SHOWN = 12


def render(messages: Iterable[Message]) -> str:
    return "\n".join(line for message in messages for line in _lines(message, ""))


def _lines(message: Message, prefix: str) -> Iterable[str]:
    yield prefix + message.text
    hidden = len(message.chain) - _MOST_CALLS_SHOWN
    for depth, span in enumerate(message.chain):
        if hidden > 0 and _MOST_CALLS_SHOWN - 1 <= depth < len(message.chain) - 1:
            if depth == _MOST_CALLS_SHOWN - 1:
                yield f"  ... {hidden} more calls"
            continue
        yield f"  {'called from' if depth else 'at'} {span.file}:{span.line}:{span.column}"
        yield from _excerpt(span)
    for note in message.notes:
        yield from _lines(Message(*note), "note: ")


def _excerpt(span: Span) -> Iterable[str]:
    line = linecache.getline(span.file, span.line).rstrip().encode()
    if not line:
        return
    indent = len(line) - len(line.lstrip())
    start = max(span.column - 1, indent)
    end = span.end_column - 1 if span.end_line == span.line else len(line)
    yield "    " + line[indent:].decode().replace("\t", " ")
    yield "    " + " " * _width(line[indent:start]) + "^" * max(1, _width(line[start:end]))


def _width(text: bytes) -> int:
    """How many terminal cells the text takes."""
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text.decode(errors="ignore")
        if not unicodedata.combining(letter)
    )


def from_driver(kind: str, messages: Sequence[Message]) -> BaseException:
    """The exception for an error of the compiler or of a launch. The extension calls this."""
    classes: dict[str, type[BaseException]] = {
        "refused": CompileError,
        "overflow": MemoryOverflowError,
        "fault": KernelFault,
        "usage": ValueError,
        "environment": RuntimeError,
        "cancelled": KeyboardInterrupt,
    }
    return classes[kind](render(messages))
