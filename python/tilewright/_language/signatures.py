"""Decorators that tell type checkers what an element-wise function gives: a tile if any operand
is one, and else a scalar. They do nothing at run time.

A function that always gives a tile says `LocalTensor`, and one that always gives a scalar says
`AnyScalar`. Where ranks decide, it says `TileOrScalar`.
"""

# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, overload

if TYPE_CHECKING:
    from .values import AnyScalar, LocalTensor, Operand, ScalarLike, TileOrScalar, _Either

    class Unary(Protocol):
        __name__: str

        @overload
        def __call__(self, input: _Either) -> TileOrScalar: ...
        @overload
        def __call__(self, input: LocalTensor) -> LocalTensor: ...
        @overload
        def __call__(self, input: ScalarLike) -> AnyScalar: ...

    class Binary(Protocol):
        __name__: str

        @overload
        def __call__(self, input: _Either, other: ScalarLike) -> TileOrScalar: ...
        @overload
        def __call__(self, input: ScalarLike, other: _Either) -> TileOrScalar: ...
        @overload
        def __call__(self, input: LocalTensor, other: Operand) -> LocalTensor: ...
        @overload
        def __call__(self, input: Operand, other: LocalTensor) -> LocalTensor: ...
        @overload
        def __call__(self, input: ScalarLike, other: ScalarLike) -> AnyScalar: ...


def of_one(function: Callable[[Any], Any]) -> Unary:
    """For a function of `(input)`."""
    return function  # type: ignore[return-value]


def of_two(function: Callable[[Any, Any], Any]) -> Binary:
    """For a function of `(input, other)`."""
    return function  # type: ignore[return-value]
