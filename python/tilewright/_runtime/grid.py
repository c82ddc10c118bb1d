"""Reads what stands between the brackets of `kernel[...]`."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from .. import _core
from .._language.blocks import GRID_AXES

#: A count of blocks or one for each axis, which a stream may follow.
Blocks: TypeAlias = int | Sequence[object] | None


class Grid(NamedTuple):
    #: Over all axes, with 0 for one block on each core.
    blocks: int
    y: int = 1
    z: int = 1

    def arguments(self, program: _core.Program, given: Iterable[object]) -> list[object]:
        """All that `program` takes: a kernel that reads an axis has two more parameters."""
        return [*given, self.y, self.z] if _core.takes_grid(program) else [*given]


def grid_of(blocks: object) -> Grid:
    items = list(blocks) if isinstance(blocks, tuple | list) else [blocks]
    if _ends_in_stream(items):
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
    return Grid(math.prod(counts), *counts[1:])


def _ends_in_stream(items: Sequence[Any]) -> bool:
    if len(items) < 2:
        return False
    last = items[-1]
    if hasattr(last, "__index__"):
        # After several counts, a 0 is more likely an axis that came out empty.
        return len(items) == 2 and operator.index(last) == 0
    return not isinstance(last, numbers.Number | tuple | list)


def _count(item: Any) -> int:
    if isinstance(item, bool) or not hasattr(item, "__index__"):
        raise TypeError(
            f"the number of blocks must be None, or an int for each axis, but got {item!r}"
        )
    count = operator.index(item)
    if count < 1:
        raise ValueError(f"the number of blocks must be positive, but got {count}")
    return count
