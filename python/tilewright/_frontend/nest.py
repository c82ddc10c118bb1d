"""What the run-time loops of one nest have learnt, from one build of it to the next."""

from __future__ import annotations

import collections
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from .carried import Layout
from .python_state import MISSING
from .snapshot import Slot


@dataclass
class _Lesson:
    """What one loop has shown so far."""

    layouts: dict[Slot, Layout] = field(default_factory=dict)
    #: The slots whose lists have other names too.
    shared: set[Slot] = field(default_factory=set)
    #: The slots that may hold a float from `/` on integers.
    quotients: set[Slot] = field(default_factory=set)
    #: Something that the body returned.
    result: Any = MISSING


class Nest:
    def __init__(self) -> None:
        self.is_settled = True
        self._lessons: dict[Hashable, _Lesson] = collections.defaultdict(_Lesson)
        self._visits: collections.Counter[Hashable] = collections.Counter()

    def start_again(self) -> None:
        self.is_settled = True
        self._visits.clear()

    def lesson(self, loop: Hashable) -> _Lesson:
        self._visits[loop] += 1
        return self._lessons[loop, self._visits[loop]]
