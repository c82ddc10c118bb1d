"""What is known of a value before the kernel runs, worked out as each op is created."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from . import _dtypes
from ._dtypes import DataType

#: The least and the greatest value.
Interval = tuple[int, int]

_MOST_BLOCKS = 1 << 24
_ELEMENT = re.compile(r"(?:tensor<(?:[\d?]+x)+)?(\w+)")


class Facts(NamedTuple):
    #: Where an integer, or each element of a tile of them, is certain to lie.
    bounds: Interval | None = None
    #: Where it lies if nothing wrapped on the way, as a loop assumes of its own bounds.
    unwrapped: Interval | None = None
    #: Whether a float comes from `/` on integers, where `//` may have been meant.
    is_quotient: bool = False
    #: The number that a constant was made from.
    number: float | None = None


def within(low: int, high: int) -> Facts:
    return Facts((low, high), (low, high))


def _corners(combine: Callable[[int, int], int]) -> Callable[[Interval, Interval], Interval]:
    def spanning(a: Interval, b: Interval) -> Interval:
        values = [combine(x, y) for x in a for y in b]
        return min(values), max(values)

    return spanning


def _either(*options: Interval) -> Interval:
    return min(low for low, _ in options), max(high for _, high in options)


def _quotient(a: Interval, b: Interval) -> Interval | None:
    return (0, a[1] // max(b[0], 1)) if a[0] >= 0 and b[0] >= 0 else None


def _ceiling(a: Interval, b: Interval) -> Interval | None:
    return (0, -(-a[1] // max(b[0], 1))) if a[0] >= 0 and b[0] >= 0 else None


def _remainder(a: Interval, b: Interval) -> Interval | None:
    return (0, min(a[1], max(b[1] - 1, 0))) if a[0] >= 0 and b[0] >= 0 else None


def _masked(*sides: Interval) -> Interval | None:
    highs = [high for low, high in sides if low >= 0]
    return (0, min(highs)) if highs else None


def _shifted(a: Interval, count: Interval) -> Interval | None:
    return _corners(operator.rshift)(a, count) if count[0] >= 0 and count[1] < 64 else None


#: For each op, its result's interval from its operands'. One past the dtype's range is dropped.
_FAMILIES: dict[str, Callable[..., Interval | None]] = {
    "arith.addi asctile.adds": _corners(operator.add),
    "arith.subi asctile.subs": _corners(operator.sub),
    "arith.muli asctile.muls": _corners(operator.mul),
    "arith.minsi asctile.mins": _corners(min),
    "arith.maxsi asctile.maxs": _corners(max),
    "arith.divsi asctile.divs": _quotient,
    "arith.ceildivsi": _ceiling,
    "arith.remsi": _remainder,
    "arith.andi": _masked,
    "arith.shrsi asctile.shrs": _shifted,
    "arith.select asctile.select": lambda _, *options: _either(*options),
    "arith.extsi arith.extui arith.trunci asctile.cast tensor.cast asctile.splat": _either,
    "asctile.reshape asctile.broadcast asctile.transpose asctile.slice asctile.concat": _either,
    "ascendc.get_block_idx": lambda: (0, 2 * _MOST_BLOCKS - 1),
    "ascendc.get_block_num": lambda: (1, _MOST_BLOCKS),
    "ascendc.get_sub_block_idx": lambda: (0, 1),
    "ascendc.get_sub_block_num": lambda: (1, 2),
}
_INTERVALS = {name: rule for names, rule in _FAMILIES.items() for name in names.split()}


@functools.lru_cache(maxsize=1024)
def _element_of(type: str) -> DataType | None:
    found = _ELEMENT.match(type)
    return _dtypes.BY_IR_NAME.get(found[1]) if found else None


def infer(
    name: str, operands: Sequence[tuple[str, Facts]], result: str, attributes: Mapping[str, object]
) -> Facts:
    """The facts of a result of type `result`, from each operand's type and facts."""
    dtype = _element_of(result)
    if dtype is None or dtype.is_float():
        return Facts(is_quotient=any(facts.is_quotient for _, facts in operands))
    if name == "arith.constant" and result == dtype._ir and dtype is not _dtypes.int1:
        number = int(str(attributes["value"]).split()[0])
        return within(number, number)
    rule = _INTERVALS.get(name)
    if rule is None or dtype is _dtypes.int1:
        return Facts()
    certain, unwrapped = [], []
    for type, facts in operands:
        element = _element_of(type)
        if element is None or element.is_float():
            return Facts()
        certain.append(facts.bounds or _dtypes.limits(element))
        unwrapped.append(facts.unwrapped or certain[-1])
    least, greatest = _dtypes.limits(dtype)
    bounds, ideal = rule(*certain), rule(*unwrapped)
    return Facts(
        bounds if bounds and least <= bounds[0] and bounds[1] <= greatest else None,
        ideal and (min(max(ideal[0], least), greatest), max(min(ideal[1], greatest), least)),
    )
