"""What all the frames of one kernel share, and the guard on Python's own side effects."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .. import _ir
from .._errors import CompileError
from .captures import Captures
from .nest import Nest
from .python_state import Global, Reach, are_same, contents, is_inert
from .snapshot import Snapshot, length_problem

MOST_STEPS = 500_000

Result = TypeVar("Result")

_ONCE = (
    "but Python objects change once, when the kernel is compiled; keep run-time state in the "
    "kernel's own variables, lists, dicts and attributes, or use `static_range`"
)


class Trace:
    def __init__(self, builder: _ir.Builder) -> None:
        self.builder = builder
        self.captures = Captures()
        self.steps = 0
        #: The outermost run-time loop that is being built.
        self.nest: Nest | None = None
        #: Which item each open loop that is expanded has come to.
        self.expansions: list[int] = []
        #: Whether the innermost open loop is one of those.
        self.is_expanding = False
        #: The state at the start of each open run-time loop or branch.
        self._controls: list[Snapshot] = []
        #: Lists that may be one list at run time, though they are two here, and where they met.
        self._entangled: dict[int, tuple[object, str]] = {}

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise CompileError(
                f"the kernel takes more than the limit of {MOST_STEPS} steps to expand"
            )

    def snapshot(self, roots: Iterable[object], statement: str) -> Snapshot:
        construct = f"the {statement} at line {self.builder.position.span.line}"
        return Snapshot(roots, self.captures.outside, construct)

    @contextmanager
    def in_loop(self, is_expanded: bool) -> Iterator[None]:
        outer, self.is_expanding = self.is_expanding, is_expanded
        try:
            yield
        finally:
            self.is_expanding = outer

    @contextmanager
    def at_run_time(self, block: _ir.Block, before: Snapshot) -> Iterator[None]:
        """Appends ops to `block`, which may run any number of times."""
        self._controls.append(before)
        try:
            with self.builder.inside(block):
                yield
        finally:
            self._controls.pop()

    @property
    def depth(self) -> int:
        return len(self._controls)

    def check_reach(self, variables: dict[str, Any], name: str, depth: int) -> None:
        """Refuses a `nonlocal` assignment that a loop or a branch begun at `depth` would lose."""
        for control in self._controls[depth:]:
            if id(variables) not in control.objects:
                raise CompileError(
                    f"this assigns '{name}' in {control.construct}, which cannot carry it, since "
                    "only an object from outside the kernel holds this function; pass it instead"
                )
            if name not in variables and variables is not control.containers[0]:
                raise CompileError(
                    f"'{name}' is assigned only inside {control.construct}; give it a value "
                    "before that"
                )

    def entangle(self, containers: Iterable[object], construct: str) -> None:
        self._entangled.update({id(each): (each, construct) for each in containers})

    def run_python(self, action: Callable[[], Result], *operands: object) -> Result:
        """Runs Python code on `operands`, and refuses a change that run-time control would lose."""
        if not (self._controls or self._entangled) or all(map(is_inert, operands)):
            return action()
        reach = Reach(operands)
        is_outside = any(self.captures.is_unwatched(operand) for operand in operands)
        self._check_iterators(reach.iterators)
        before = [
            (holder, contents(holder))
            for holder in reach.holders
            if id(holder) in self._entangled or self._is_older(holder, is_outside)
        ]
        result = action()
        for holder, old in before:
            if not are_same(old, contents(holder)) and not _gained_a_cache(holder, old, reach):
                self._check_change(holder)
        return result

    def _check_iterators(self, iterators: Iterable[object]) -> None:
        if any(map(self._is_older, iterators)):
            construct = self._controls[-1].construct
            raise CompileError(f"this may advance an iterator from before {construct}, {_ONCE}")

    def _is_older(self, value: object, is_outside: bool = False) -> bool:
        """Whether `value` was there before the innermost run-time loop or branch began."""
        return bool(self._controls) and (
            is_outside
            or isinstance(value, Global | type)
            or id(value) in self.captures.outside
            or id(value) in self._controls[-1].objects
        )

    def _check_change(self, holder: Any) -> None:
        if id(holder) in self._entangled:
            raise CompileError(
                f"this changes a {type(holder).__name__} that may have another name since "
                f"{self._entangled[id(holder)][1]}; assign a copy there"
            )
        control = self._controls[-1]
        if control.can_carry(holder):
            return
        if isinstance(holder, list | dict) and id(holder) in control.objects:
            raise CompileError(length_problem(holder, control.construct))
        raise CompileError(f"this changes {_name_of(holder)} in {control.construct}, {_ONCE}")


def _name_of(holder: object) -> str:
    if isinstance(holder, Global):
        return f"the global '{holder.name}'"
    if isinstance(holder, types.CellType):
        return "a closure's variable"
    if isinstance(holder, type):
        return f"the class {holder.__name__}"
    if isinstance(holder, list | dict):
        return "an object from outside the kernel"
    return f"a Python {type(holder).__name__}"


def _gained_a_cache(holder: object, old: tuple[object, ...], reach: Reach) -> bool:
    """Whether the only change is that a `cached_property` of an outside object was filled."""
    owners = [each for each in reach.objects.values() if getattr(each, "__dict__", 0) is holder]
    if not owners or not isinstance(holder, dict):
        return False
    known = old[: len(old) // 2]
    rest = {
        name: value
        for name, value in holder.items()
        if name in known
        or not isinstance(getattr(type(owners[0]), name, None), functools.cached_property)
    }
    return are_same(old, contents(rest))
