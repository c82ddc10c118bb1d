"""Checks of the arguments that many functions share. Each gives the value in one form."""

from __future__ import annotations

import enum
import math
import numbers
from collections.abc import Sequence
from typing import Any, TypeVar

from .._dtypes import DataType, int1
from .._errors import CompileError
from .values import (
    GlobalTensor,
    IndexLike,
    LocalTensor,
    Operand,
    Scalar,
    ScalarLike,
    describe,
    is_number,
)

MOST_TILE_ELEMENTS = 2**31 - 1

Choice = TypeVar("Choice", bound=enum.Enum)


def wrong(what: str, expected: str, value: object) -> CompileError:
    return CompileError(f"{what} must be {expected}, but got {describe(value)}")


def tile(value: object, what: str = "the input") -> LocalTensor:
    if not isinstance(value, LocalTensor):
        raise wrong(what, "a tile", value)
    return value


def float_tile(value: object, function: str, what: str = "the input") -> LocalTensor:
    checked = tile(value, f"{what} of {function}")
    if not checked.dtype.is_float():
        raise CompileError(f"{function} takes floats, but got {describe(value)}; cast it first")
    return checked


def global_tensor(value: object, what: str) -> GlobalTensor:
    if not isinstance(value, GlobalTensor):
        raise wrong(what, "a view made by `global_tensor`", value)
    return value


def dtype(value: object) -> DataType:
    if value is bool:
        return int1
    if not isinstance(value, DataType):
        raise wrong("the dtype", "one of the language's, such as `float32`", value)
    return value


def scalar(value: object, what: str) -> ScalarLike:
    if not (isinstance(value, Scalar) or is_number(value)):
        raise wrong(what, "a number or a scalar", value)
    return value


def operand(value: object, what: str) -> Operand:
    if not (isinstance(value, Scalar | LocalTensor) or is_number(value)):
        raise wrong(what, "a tile, a scalar or a number", value)
    return value


def static_int(value: object, what: str) -> int:
    if isinstance(value, Scalar):
        raise CompileError(
            f"{what} must be static, but got {describe(value)}; "
            "annotate the parameter that it comes from with `ConstExpr`, or pass an array's size "
            "as such a parameter"
        )
    if not isinstance(value, numbers.Integral):
        raise wrong(what, "an int", value)
    return int(value)


def index(value: object, what: str) -> IndexLike:
    """An integer, static or not. A static `H / G` that is whole counts as one."""
    if isinstance(value, Scalar) and value.dtype.is_int():
        return value
    if not (is_number(value) and -(2**63) <= value < 2**63 and value == int(value)):
        raise wrong(what, "an integer", value)
    return int(value)


def sequence(value: Any, what: str, length: int | None = None) -> Sequence[Any]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        raise wrong(what, "a list or a tuple", value)
    if length is not None and len(value) != length:
        entries = "entry" if length == 1 else "entries"
        raise CompileError(f"{what} must have {length} {entries}, but has {len(value)}")
    return value


def indices(values: object, what: str, length: int | None = None) -> list[IndexLike]:
    return [index(value, f"each entry of {what}") for value in sequence(values, what, length)]


def shape(value: object) -> tuple[int, ...]:
    sizes = tuple(static_int(size, "a tile's shape") for size in sequence(value, "a tile's shape"))
    if not sizes or min(sizes) < 1:
        raise CompileError(
            f"a tile's shape needs one or more positive sizes, but got {list(sizes)}"
        )
    if math.prod(sizes) > MOST_TILE_ELEMENTS:
        raise CompileError(
            f"a tile of shape {list(sizes)} is past the limit of {MOST_TILE_ELEMENTS} elements"
        )
    return sizes


def spread(arguments: Sequence[Any]) -> Sequence[Any]:
    """The arguments of `f(2, 3)`, which may also be written `f([2, 3])`."""
    is_packed = len(arguments) == 1 and isinstance(arguments[0], list | tuple)
    return arguments[0] if is_packed else arguments


def axis(value: object, rank: int) -> int:
    number = static_int(value, "an axis")
    if not -rank <= number < rank:
        raise CompileError(f"axis {number} is out of range for rank {rank}")
    return number % rank


def axes(values: Sequence[Any], rank: int) -> list[int]:
    found = [axis(value, rank) for value in spread(values)]
    if len(set(found)) != len(found):
        raise CompileError(f"the axes {list(spread(values))} name one axis twice")
    return found


def some_axes(value: object, rank: int) -> list[int]:
    """NumPy's `axis`: one axis, several, or None for all."""
    return list(range(rank)) if value is None else axes([value], rank)


def choice(kind: type[Choice], value: object) -> Choice:
    """A member of an enum, given as itself or by its name."""
    for member in kind:
        if value is member or (isinstance(value, str) and value.lower() == member.name.lower()):
            return member
    raise wrong(f"a {kind.__name__}", f"one of {', '.join(kind.__members__)}", value)
