"""A function written in the kernel language: its syntax tree and its parameters."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import linecache
import numbers
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

from .. import _ir
from .._constexpr import ConstExpr
from .._errors import CompileError, Span


class KernelFunction:
    """What kernels and their helpers have in common. Calling one inlines it."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        if not isinstance(fn, types.FunctionType) or fn.__name__ == "<lambda>":
            raise TypeError(f"jit takes a function defined with `def`, but got {fn!r}")
        functools.update_wrapper(self, fn)
        self.fn: types.FunctionType = inspect.unwrap(fn)
        self._signature = inspect.signature(self.fn)
        # Read now: by the first launch the file may have been edited.
        self._lines = _source_lines(self.fn)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        builder = _ir.active_builder.get()
        if builder is None:
            name = self.fn.__name__
            raise TypeError(f"{name} is a jit function: launch it with {name}[blocks](...)")
        return builder.inline(self, args, kwargs)

    @functools.cached_property
    def _tree(self) -> ast.FunctionDef:
        code = self.fn.__code__
        tree = _parse_definition(self._lines, code.co_firstlineno - 1)
        if tree is None or tree.name != code.co_name:
            raise CompileError(
                f"cannot find the `def` of {code.co_name} in {code.co_filename}; define kernels "
                "in a file or in a notebook cell"
            )
        return tree

    def _span(self, node: ast.expr | ast.stmt) -> Span:
        return Span(
            self.fn.__code__.co_filename,
            node.lineno,
            node.col_offset + 1,
            node.end_lineno or node.lineno,
            (node.end_col_offset or node.col_offset) + 1,
        )

    @functools.cached_property
    def _static_types(self) -> dict[str, Any]:
        """For each `ConstExpr` parameter, the type that it asks for."""
        found = {}
        for name, parameter in self._signature.parameters.items():
            annotation = parameter.annotation
            if isinstance(annotation, str):
                annotation = self._evaluate_annotation(annotation)
            if annotation is ConstExpr:
                found[name] = Any
            elif typing.get_origin(annotation) is ConstExpr:
                found[name] = typing.get_args(annotation)[0]
        return found

    def _evaluate_annotation(self, text: str) -> object:
        if not re.search(r"\bConstExpr\b", text):
            return self.fn.__globals__.get(text)
        try:
            return eval(text, self.fn.__globals__)
        except Exception:  # It names something that was local to an enclosing function.
            return ConstExpr

    def _check_static(self, name: str, value: object) -> object:
        """The value of a static parameter, checked against its `ConstExpr[T]`."""
        if isinstance(value, ConstExpr):
            value = value.value
        value = plain_number(value)
        expected = self._static_types.get(name, Any)
        if not _is_of(value, expected):
            raise TypeError(
                f"parameter '{name}' of {self.fn.__name__} is a "
                f"ConstExpr[{getattr(expected, '__name__', expected)}], but got {value!r}"
            )
        return value


def plain_number(value: Any) -> Any:
    """A NumPy scalar as the Python number of the same value; anything else as it is."""
    numpy = sys.modules.get("numpy")
    return value.item() if numpy and isinstance(value, numpy.generic) else value


def _is_of(value: object, expected: Any) -> bool:
    origin = typing.get_origin(expected)
    if origin in (typing.Union, types.UnionType):
        return any(_is_of(value, option) for option in typing.get_args(expected))
    if origin is typing.Literal:
        return value in typing.get_args(expected)
    expected = origin or expected
    if expected is Any or not isinstance(expected, type):
        return True
    return isinstance(value, numbers.Real if expected is float else expected)


def _parse_definition(lines: list[str], first: int) -> ast.FunctionDef | None:
    """The `def` that starts at `lines[first]`. `inspect` would spend 10 ms on loading a lexer."""
    indents = [len(line) - len(line.lstrip()) for line in lines]
    if first >= len(lines):
        return None
    # An `if` above an indented definition keeps its columns, and the blank lines its lines.
    head = "\n" * (first - 1) + "if 1:\n" if indents[first] else "\n" * first
    for end in range(first + 1, len(lines) + 1):
        if end < len(lines) and (indents[end] > indents[first] or lines[end].strip()[:1] in "#"):
            continue
        # It ends at the first line that is no deeper, outside all strings and brackets.
        with contextlib.suppress(SyntaxError):
            nodes = ast.walk(ast.parse(head + "".join(lines[first:end])))
            return next((node for node in nodes if isinstance(node, ast.FunctionDef)), None)
    return None


def _source_lines(fn: types.FunctionType) -> list[str]:
    file = fn.__code__.co_filename
    linecache.checkcache(file)
    lines = linecache.getlines(file, fn.__globals__)
    if not lines and file == "<string>" and sys.argv[:1] == ["-c"]:
        # Only the command line still has the text of `python -c`.
        command = sys.orig_argv[-len(sys.argv)]
        lines = [f"{line}\n" for line in command.split("\n")]
        linecache.cache[file] = (len(command), None, lines, file)
    return lines
