"""Comparisons, where Python would answer for the stand-in object and not for its run-time value."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Iterable, Sized
from typing import Any

from .._dtypes import int1
from .._errors import CompileError
from .._language import scalars
from .._language.debugging import FormattedText
from .._language.loops import Range
from .._language.values import LocalTensor, Scalar, Symbolic, describe, holds_run_time, is_number

_ORDERINGS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def compare(kind: type[ast.cmpop], left: Any, right: Any) -> Any:
    if isinstance(left, FormattedText) or isinstance(right, FormattedText):
        raise CompileError("a text that holds run-time values can only be printed")
    if kind in _ORDERINGS:
        return _ORDERINGS[kind](left, right)
    if kind in (ast.Is, ast.IsNot):
        return _is(left, right) == (kind is ast.Is)
    if kind in (ast.In, ast.NotIn):
        found = _contains(right, left)
        return found if kind is ast.In else _not(found)
    if _are_run_time_sequences(left, right):
        equal = _equal(left, right)
        return equal if kind is ast.Eq else _not(equal)
    _check_comparable(left, right)
    return left == right if kind is ast.Eq else left != right


def is_instance(value: object, kinds: Any, /) -> bool:
    if isinstance(value, kinds):
        return True
    if isinstance(value, Scalar):
        number = 0.0 if value.dtype.is_float() else False if value.dtype is int1 else 0
        if isinstance(number, kinds):
            raise _no_number_yet(value)
    return False


def type_of(value: Symbolic) -> type:
    if isinstance(value, Scalar):
        raise _no_number_yet(value)
    return type(value)


def _no_number_yet(value: Scalar) -> CompileError:
    return CompileError(
        f"{describe(value)} stands for a number, but is none yet; "
        "to tell it from a static one, use `isinstance(x, Scalar)`"
    )


def _is(left: object, right: object) -> bool:
    could_be = [isinstance(value, Symbolic) or is_number(value) for value in (left, right)]
    if left is not right and all(could_be) and holds_run_time((left, right)):
        raise CompileError(
            f"whether {describe(left)} is {describe(right)} is not known at compile time; "
            "compare numbers with `==`"
        )
    return left is right


def _check_comparable(left: object, right: object) -> None:
    """Refuses what Python would call unequal only because it knows no way to compare them."""
    for value, other in (left, right), (right, left):
        if isinstance(value, Scalar | LocalTensor):
            is_array = hasattr(other, "__array__") or (
                isinstance(value, LocalTensor) and isinstance(other, list | tuple)
            )
            is_unknown = is_array and not is_number(other)
        else:
            is_unknown = isinstance(value, Symbolic) and isinstance(other, Symbolic)
        if is_unknown and left is not right:
            raise CompileError(f"cannot compare {describe(left)} with {describe(right)}")


def _are_run_time_sequences(left: object, right: object) -> bool:
    is_pair = any(isinstance(left, kind) and isinstance(right, kind) for kind in (list, tuple))
    return is_pair and holds_run_time((left, right))


def _equal(left: Any, right: Any) -> bool | Scalar:
    if _are_run_time_sequences(left, right):
        return len(left) == len(right) and _join(map(_equal, left, right), stops_at=False)
    _check_comparable(left, right)
    equal = left == right
    if isinstance(equal, LocalTensor):
        raise CompileError("a tile is not a condition: compare with `==`, and combine with `|`")
    return equal if isinstance(equal, Scalar) else bool(equal)


def _contains(items: Any, item: Any) -> bool | Scalar:
    if isinstance(items, Range | range) and holds_run_time((item, *_bounds(items))):
        return _in_range(item, *_bounds(items))
    if isinstance(items, Symbolic):
        raise CompileError(f"`in` cannot search {describe(items)}: compare it, and reduce the mask")
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        return bool(item in items)
    if isinstance(items, Sized) and not holds_run_time(item):
        is_keyed = isinstance(items, dict | set | frozenset | Range | range)
        if is_keyed or not holds_run_time(list(items)):
            return item in items
    return _join((_equal(item, other) for other in items), stops_at=True)


def _bounds(items: Range | range) -> tuple[Any, Any, Any]:
    return items.start, items.stop, items.step


def _in_range(item: Any, start: Any, stop: Any, step: Any) -> bool | Scalar:
    upwards = _join([step > 0, start <= item, item < stop], stops_at=False)
    downwards = _join([step < 0, stop < item, item <= start], stops_at=False)
    is_on_a_step = (item - start) % step == 0
    return _join([_join([upwards, downwards], stops_at=True), is_on_a_step], stops_at=False)


def _join(truths: Iterable[bool | Scalar], stops_at: bool) -> bool | Scalar:
    run_time = []
    for truth in truths:
        if isinstance(truth, Scalar):
            run_time.append(truth)
        elif truth == stops_at:
            return stops_at
    if not run_time:
        return not stops_at
    return functools.reduce(operator.or_ if stops_at else operator.and_, run_time)


def _not(truth: bool | Scalar) -> bool | Scalar:
    return scalars.logical_not(truth) if isinstance(truth, Scalar) else not truth
