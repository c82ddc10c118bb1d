"""Reads what stands between the brackets of `kernel[...]`."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._language.blocks import GRID_AXES

#: A count of blocks or one for each axis, which a stream may follow.
Blocks: TypeAlias = int | Sequence[object] | None


class Grid(NamedTuple):
    #: Over all axes, with 0 for one block on each core.
    blocks: int
    y: int = 1
    z: int = 1


def grid_of(blocks: object, reads_axes: Callable[[], bool]) -> Grid | None:
    """None if there are no blocks to run."""
    items = list(blocks) if isinstance(blocks, tuple | list) else [blocks]
    if _ends_in_stream(items, reads_axes):
        items.pop()
    if len(items) == 1 and isinstance(items[0], tuple | list):
        items = list(items[0])
    if len(items) == 1 and items[0] is None:
        return Grid(0)
    if not 1 <= len(items) <= GRID_AXES:
        raise ValueError(f"a grid of blocks has 1 to {GRID_AXES} axes, but got {len(items)}")
    counts = [_count(item) for item in items]
    if math.prod(counts) >= 2**63:
        raise ValueError(f"the number of blocks must fit 64 bits, but got {math.prod(counts)}")
    return Grid(math.prod(counts), *counts[1:]) if all(counts) else None


def _ends_in_stream(items: Sequence[Any], reads_axes: Callable[[], bool]) -> bool:
    if len(items) < 2:
        return False
    last = items[-1]
    if hasattr(last, "__index__"):
        # The 0 of `[n, 0]` is the default stream, or an axis that came out empty.
        is_ambiguous = len(items) == 2 and operator.index(last) == 0
        return is_ambiguous and not (hasattr(items[0], "__index__") and reads_axes())
    return not isinstance(last, numbers.Number | tuple | list)


def _count(item: Any) -> int:
    if isinstance(item, bool) or not hasattr(item, "__index__"):
        raise TypeError(
            f"the number of blocks must be None, or an int for each axis, but got {item!r}"
        )
    count = operator.index(item)
    if count < 0:
        raise ValueError(f"the number of blocks cannot be negative, but got {count}")
    return count
