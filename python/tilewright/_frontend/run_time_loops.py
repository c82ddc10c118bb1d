"""Builds run-time loops, and finds the values that they carry.

The names that a body assigns give a first guess. A body may prove it wrong, by changing an item of
a list or by adding a float to what began as `0`. Then its whole nest is built again, with what each
loop has learnt, so the work does not grow with the depth.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .. import _ir
from .._dtypes import int1, int64
from .._errors import CompileError
from .._language import scalars
from .._language.loops import Range
from .._language.values import LocalTensor, Scalar, is_number
from . import jumps
from .carried import (
    Nested,
    Provisional,
    Unchanged,
    Undefined,
    expected_layout,
    keys_of,
    merge,
    rebuilt,
    stand_in,
)
from .control_flow import Scopes, branch, shared
from .nest import Nest
from .python_state import MISSING
from .snapshot import Slot
from .trace import Trace

_MOST_BUILDS = 16


def _in_nest(trace: Trace, scopes: Scopes, build: Callable[[Nest], None]) -> None:
    """Builds a loop: once if it is inside another, and otherwise until its nest has settled."""
    if trace.nest:
        return build(trace.nest)
    builder, before, steps = trace.builder, trace.snapshot(scopes, "loop"), trace.steps
    mark = builder.mark()
    trace.nest = nest = Nest()
    try:
        for _ in range(_MOST_BUILDS):
            try:
                build(nest)
            except Exception:
                # It may come from a value that was taken for static, and is now known not to be.
                if nest.is_settled:
                    raise
            if nest.is_settled:
                return None
            nest.start_again()
            before.restore()
            builder.rewind(mark)
            trace.steps = steps
    finally:
        trace.nest = None
    raise CompileError("the types of the values that this loop carries never settle")


class _Loop:
    """One build of one loop."""

    def __init__(
        self, trace: Trace, nest: Nest, scopes: Scopes, assigned: Mapping[str, bool]
    ) -> None:
        self.trace, self.nest, self.scopes = trace, nest, scopes
        variables = scopes[0]
        self.before = trace.snapshot(scopes, "loop")
        place = trace.builder.position, *trace.expansions, self.before.structure()
        self._lesson = lesson = nest.lesson(place)
        if lesson.result is not MISSING:
            variables.setdefault(jumps.RESULT, stand_in(lesson.result))
            self.before = trace.snapshot(scopes, "loop")
        for slot, learnt in lesson.layouts.items():
            initial = self.before[slot]
            lesson.layouts[slot] = merge(initial, initial, self.before.construct, learnt)
        for name, is_certain in assigned.items():
            if layout := expected_layout(variables.get(name), is_certain):
                lesson.layouts.setdefault(Slot(0, name), layout)
        self._carried = Nested(lesson.layouts)

    @property
    def can_exit(self) -> bool:
        return any(Slot(0, kind) in self._carried.parts for kind in jumps.EXITS)

    def types(self) -> list[str]:
        return self._carried.types()

    def flatten(self, read: Callable[[Slot], Any]) -> list[_ir.Value]:
        return self._carried.flatten({slot: read(slot) for slot in self._carried.parts})

    def bind(self, values: Iterable[_ir.Value], is_body: bool = False) -> None:
        self.before.restore()
        remaining = iter(values)
        for slot, layout in self._carried.parts.items():
            value = layout.build(remaining, self.before[slot])
            if is_body:
                value = _provisional(value, self.before[slot])
            if slot in self._lesson.quotients or _has_quotient(self.before[slot]):
                for leaf in _floats_in(value) if layout.types() else ():
                    leaf.is_quotient = True
            if slot in self._lesson.shared:
                self.trace.entangle([value, self.before.bound_to(slot)], self.before.construct)
            self.before.assign(slot, value)

    def build_body(self, counter_types: list[str], body: Callable[..., None]) -> _ir.Block:
        """Runs `body` in a block that takes the counters and the carried values."""
        block = self.trace.builder.new_block(counter_types + self.types())
        with self.trace.at_run_time(block, self.before):
            self.bind(block.arguments[len(counter_types) :], is_body=True)
            jumps.clear(self.scopes[0])
            body(*block.arguments[: len(counter_types)])
            jumps.clear(self.scopes[0], [jumps.CONTINUE])
        self._learn()
        return block

    def _learn(self) -> None:
        """Fits the layouts to what the body did."""
        lesson, before = self._lesson, self.before
        changes = before.changes()
        if jumps.RESULT_SLOT in changes and before[jumps.RESULT_SLOT] is MISSING:
            lesson.result = changes.pop(jumps.RESULT_SLOT)
            self.nest.is_settled = False
        for slot in {**lesson.layouts, **changes}:
            initial, so_far = before[slot], lesson.layouts.get(slot)
            layout = merge(initial, before.current(slot), before.construct, so_far)
            if layout.types() and _has_quotient(before.current(slot)):
                self.nest.is_settled &= slot in lesson.quotients or _has_quotient(initial)
                lesson.quotients.add(slot)
            if layout != (so_far or Unchanged()):
                lesson.layouts[slot] = layout
                # What had no value before the loop was not read in it either.
                self.nest.is_settled &= initial is MISSING or isinstance(initial, Undefined)
        slots, layouts = list(lesson.layouts), list(lesson.layouts.values())
        if any(isinstance(layout, Nested) for layout in layouts):
            after = self.trace.snapshot([*self.scopes, *before.containers], "")
            for edge, read in (before, before.bound_to), (after, before.current):
                for at in shared(edge, [read(slot) for slot in slots], layouts):
                    self.trace.entangle([read(slots[at])], before.construct)
                    self.nest.is_settled &= slots[at] in lesson.shared
                    lesson.shared.add(slots[at])

    def give_up(self) -> None:
        """Binds results of the right types, so that the rest of the nest can go on learning."""
        results = self.trace.builder.new_block(self.types())
        results.is_open = True
        self.bind(results.arguments)

    def end_body(self, block: _ir.Block, counters: Callable[[], list[_ir.Value]] = list) -> None:
        with self.trace.builder.inside(block):
            _ir.effect("scf.yield", [counters() + self.flatten(self.before.current)])

    def create_while(
        self, counters: list[_ir.Value], condition: Callable[..., bool | Scalar], body: _ir.Block
    ) -> None:
        builder = self.trace.builder
        types = [counter.type for counter in counters] + self.types()
        head = builder.new_block(types)
        with self.trace.at_run_time(head, self.before):
            self.bind(head.arguments[len(counters) :])
            start = self.trace.snapshot([*self.scopes, *self.before.containers], "loop")
            has_left = jumps.under_way(self.scopes[0], jumps.EXITS)

            def test() -> bool | Scalar:
                return condition(*head.arguments[: len(counters)])

            goes_on = (
                branch(self.trace, self.scopes, has_left, lambda: False, test)
                if isinstance(has_left, Scalar)
                else test()
            )
            if goes_on is True:
                raise CompileError("this loop never ends: its condition is always true")
            if start.changes():
                raise CompileError("the condition of `while` cannot change a variable or an item")
            _ir.effect("scf.condition", [scalars.convert(goes_on, int1)._value, head.arguments])
        initial = counters + self.flatten(self.before.__getitem__)
        results = builder.create("scf.while", [initial], types, regions=[head, body])
        self.bind(results[len(counters) :])


def _floats_in(value: Any) -> list[_ir.Value]:
    if isinstance(value, Scalar | LocalTensor):
        return [value._value] if value.dtype.is_float() else []
    return [leaf for key in keys_of(value) or () for leaf in _floats_in(value[key])]


def _has_quotient(value: Any) -> bool:
    return any(leaf.is_quotient for leaf in _floats_in(value))


def _provisional(value: Any, initial: Any) -> Any:
    if isinstance(value, Scalar) and is_number(initial):
        return Provisional(value._value, value.dtype)
    keys = keys_of(value)
    if keys is None or value is initial:
        return value
    return rebuilt(value, {key: _provisional(value[key], initial[key]) for key in keys})


def for_loop(
    trace: Trace,
    scopes: Scopes,
    steps: Range,
    assigned: Mapping[str, bool],
    body: Callable[[Scalar], None],
) -> None:
    bounds, index_at = steps._ascending()
    start, stop, step = bounds
    dtype = start.dtype

    def build(nest: Nest) -> None:
        loop = _Loop(trace, nest, scopes, assigned)
        block = loop.build_body([dtype._ir], lambda at: body(index_at(Scalar(at, dtype))))
        if not nest.is_settled:
            return loop.give_up()
        if loop.can_exit:
            loop.end_body(block, lambda: [_next(Scalar(block.arguments[0], dtype), stop, step)])
            return loop.create_while([start._value], lambda at: Scalar(at, dtype) < stop, block)
        loop.end_body(block)
        operands = [[bound._value for bound in bounds], loop.flatten(loop.before.__getitem__)]
        results = trace.builder.create(
            "scf.for", operands, loop.types(), steps._attributes(), [block]
        )
        return loop.bind(results)

    _in_nest(trace, scopes, build)


def _next(counter: Scalar, stop: Scalar, step: Scalar) -> _ir.Value:
    """The counter after a step, which stops at the bound so that it cannot wrap."""
    wide, limit, stride = (scalars.convert(value, int64) for value in (counter, stop, step))
    return scalars.convert(wide + stride.min(limit - wide), counter.dtype)._value


def while_loop(
    trace: Trace,
    scopes: Scopes,
    condition: Callable[[], bool | Scalar],
    assigned: Mapping[str, bool],
    body: Callable[[], None],
) -> None:
    def build(nest: Nest) -> None:
        loop = _Loop(trace, nest, scopes, assigned)
        block = loop.build_body([], body)
        if not nest.is_settled:
            return loop.give_up()
        loop.end_body(block)
        return loop.create_while([], condition, block)

    _in_nest(trace, scopes, build)
