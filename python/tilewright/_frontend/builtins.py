"""Python's built-in names as a kernel sees them."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Callable, Iterable
from typing import Any

from .._dtypes import int1
from .._errors import CompileError
from .._language import arithmetic, debugging, loops
from .._language.values import Symbolic

#: These would see the interpreter's variables, not the kernel's.
_REFLECTIVE = ("eval", "exec", "globals", "locals", "vars", "super")


def _extreme(
    on_statics: Callable[..., Any], element_wise: Callable[[Any, Any], Any]
) -> Callable[..., Any]:
    def pair(left: Any, right: Any) -> Any:
        is_static = not isinstance(left, Symbolic) and not isinstance(right, Symbolic)
        return (on_statics if is_static else element_wise)(left, right)

    @functools.wraps(on_statics)
    def extreme(*args: Any, **kwargs: Any) -> Any:
        items = list(args[0]) if len(args) == 1 else args
        if "key" in kwargs or not any(isinstance(item, Symbolic) for item in items):
            return on_statics(items, **kwargs)
        return functools.reduce(pair, items) if len(items) > 1 else +items[0]

    return extreme


def _sum(iterable: Iterable[Any], start: Any = 0) -> Any:
    items = list(iterable)
    if items and type(start) is int and start == 0 and isinstance(items[0], Symbolic):
        # The zero would cost an op, but it makes booleans count.
        start = 0 if getattr(items[0], "dtype", None) is int1 else +items.pop(0)
    return builtins.sum(items, start)


_REPLACED: dict[str, object] = {
    "max": _extreme(builtins.max, arithmetic.maximum),
    "min": _extreme(builtins.min, arithmetic.minimum),
    "print": debugging.device_print,
    "range": loops.Range,
    "sum": _sum,
}


def lookup(name: str) -> Any:
    if name in _REFLECTIVE:
        raise CompileError(f"`{name}` is not supported in a kernel")
    if not hasattr(builtins, name):
        raise CompileError(f"name '{name}' is not defined")
    return _REPLACED.get(name) or getattr(builtins, name)
