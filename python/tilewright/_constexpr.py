"""`ConstExpr`: marks a parameter, or one argument, as known at compile time."""

from __future__ import annotations

from typing import Generic, TypeVar

T = TypeVar("T")


class ConstExpr(Generic[T]):
    """As an annotation, makes a parameter static. As `ConstExpr(v)`, makes one argument so."""

    __module__ = "tilewright"
    __slots__ = ("value",)

    value: T

    def __init__(self, value: T) -> None:
        self.value = value.value if isinstance(value, ConstExpr) else value

    def __repr__(self) -> str:
        return f"ConstExpr({self.value!r})"
