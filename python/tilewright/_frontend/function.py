"""A function written in the kernel language: its syntax tree and its parameters."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from .. import _dtypes, _ir
from .._constexpr import ConstExpr
from .._dtypes import DataType
from .._errors import CompileError, Span
from . import closures, source
from .annotations import Names, Static, enclosing_names, is_of, meaning, signature_of
from .python_state import cell_contents


class KernelFunction:
    """What kernels and their helpers have in common. Calling one inlines it."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        if isinstance(fn, closures.Closure):
            raise CompileError("a function that a kernel defines is inlined as it is: remove `jit`")
        if not isinstance(fn, types.FunctionType) or fn.__name__ == "<lambda>":
            raise TypeError(f"jit takes a function defined with `def`, but got {fn!r}")
        functools.update_wrapper(self, fn)
        self.fn: types.FunctionType = inspect.unwrap(fn)
        self._signature = signature_of(self.fn)
        # Read now: by the first launch the file may have been edited, and the variables be gone.
        self._lines = source.source_lines(self.fn)
        self._enclosing = enclosing_names(self.fn, self._signature)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        builder = _ir.active_builder.get()
        if builder is None:
            name = self.fn.__name__
            raise TypeError(f"{name} is a jit function: launch it with {name}[blocks](...)")
        return builder.inline(self, args, kwargs)

    @functools.cached_property
    def _tree(self) -> ast.FunctionDef:
        return source.definition_of(self.fn, self._lines)

    @functools.cached_property
    def _names(self) -> closures.Names:
        return closures.names_in(self._tree.body)

    def _span(self, node: ast.expr | ast.stmt) -> Span:
        return Span(
            self.fn.__code__.co_filename,
            node.lineno,
            node.col_offset + 1,
            node.end_lineno or node.lineno,
            (node.end_col_offset or node.col_offset) + 1,
        )

    def _meaning(self, annotation: object) -> Static | DataType | None:
        cells = zip(self.fn.__code__.co_freevars, self.fn.__closure__ or (), strict=True)
        closure = {name: cell_contents(cell) for name, cell in cells}
        return meaning(
            annotation, Names(self.fn.__globals__ | closure | self._enclosing, self._lines)
        )

    @functools.cached_property
    def _annotations(self) -> dict[str, Static | DataType | None]:
        parameters = self._signature.parameters.values()
        return {
            p.name: self._meaning(p.annotation) for p in parameters if p.annotation is not p.empty
        }

    @functools.cached_property
    def _static_types(self) -> dict[str, Any]:
        """For each `ConstExpr` parameter, the type that it asks for."""
        return {name: m.type for name, m in self._annotations.items() if isinstance(m, Static)}

    @functools.cached_property
    def _dtypes(self) -> dict[str, DataType]:
        """The parameters that are annotated with a dtype."""
        return {name: m for name, m in self._annotations.items() if isinstance(m, DataType)}

    def _with_dtype(self, name: str, value: Any) -> Any:
        """A launch's number as a NumPy scalar of its parameter's dtype, and an array as it is."""
        import ml_dtypes
        import numpy

        dtype, number = self._dtypes[name], plain_number(value)
        if (
            isinstance(number, numpy.ndarray)
            and not number.ndim
            and number.dtype.name != dtype.name
        ):
            number = number.item()
        if not isinstance(number, int | float):
            return value
        if not _dtypes.holds(dtype, number):
            raise TypeError(
                f"parameter '{name}' of {self.fn.__name__} is of {dtype}, but got {number!r}"
            )
        if dtype is _dtypes.int1:
            return bool(number)
        return getattr(numpy if hasattr(numpy, dtype.name) else ml_dtypes, dtype.name)(number)

    def _check_static(self, name: str, value: object) -> object:
        """The value of a static parameter, checked against its `ConstExpr[T]`."""
        if isinstance(value, ConstExpr):
            value = value.value
        value = plain_number(value)
        expected = self._static_types.get(name, Any)
        if not is_of(value, expected):
            raise TypeError(
                f"parameter '{name}' of {self.fn.__name__} is a "
                f"ConstExpr[{getattr(expected, '__name__', expected)}], but got {value!r}"
            )
        return value


def plain_number(value: Any) -> Any:
    """A NumPy scalar as the Python number of the same value; anything else as it is."""
    numpy = sys.modules.get("numpy")
    return value.item() if numpy and isinstance(value, numpy.generic) else value
