"""Builds run-time branches and `with` regions around bodies that the interpreter runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import _ir
from .._errors import CompileError
from .._language.regions import Region
from .._language.values import GlobalAddress, GlobalTensor, LocalTensor, Scalar
from . import jumps
from .carried import (
    AsScalar,
    AsTile,
    Layout,
    Lost,
    Nested,
    Unchanged,
    Undefined,
    keys_of,
    merge,
    stand_in,
    view_layout,
)
from .python_state import MISSING
from .snapshot import Slot, Snapshot
from .trace import Trace

#: The variables of a function, and then those of the comprehensions that are open in it.
Scopes = Sequence[dict[str, Any]]


def branch(
    trace: Trace,
    scopes: Scopes,
    condition: Scalar,
    then: Callable[[], Any],
    otherwise: Callable[[], Any],
) -> Any:
    """Builds an `scf.if`, merges the variables of its arms, and gives the taken arm's value."""
    builder, start = trace.builder, trace.builder.position
    before = trace.snapshot(scopes, "run-time `if`")
    blocks = [builder.new_block(), builder.new_block()]
    results, changes, endings, has_left = [], [], [], []
    for block, arm in zip(blocks, (then, otherwise), strict=True):
        with trace.at_run_time(block, before):
            result = arm()
        is_jumping = result is jumps.JUMPING
        results.append(None if is_jumping else result)
        has_left.append(jumps.hides_new_names(scopes[0], is_jumping, trace.is_expanding))
        builder.position = start
        changes.append(before.changes())
        endings.append(trace.snapshot([*scopes, [results[-1]], *before.containers], ""))
        before.restore()

    slots = list({**changes[0], **changes[1]})
    held = [
        [result, *(changed.get(slot, before.bound_to(slot)) for slot in slots)]
        for result, changed in zip(results, changes, strict=True)
    ]
    arms = [ending.as_saved(values) for ending, values in zip(endings, held, strict=True)]
    for block, values, other, left in zip(blocks, arms, reversed(arms), has_left, strict=True):
        for at, slot in enumerate(slots, 1):
            if slot == jumps.RESULT_SLOT:
                is_unread = values[at] is MISSING
            else:
                is_unassigned = values[at] is MISSING or isinstance(values[at], Undefined)
                is_unread = left and not all(has_left) and slot.is_variable and is_unassigned
            if is_unread:
                with builder.inside(block):
                    values[at] = stand_in(other[at])
    layouts = [merge(first, second, before.construct) for first, second in zip(*arms, strict=True)]
    if isinstance(layouts[0], Lost):
        raise CompileError(f"this expression {layouts[0].reason}")
    layout = Nested(dict(enumerate(layouts)))
    for block, values in zip(blocks, arms, strict=True):
        with builder.inside(block):
            _ir.effect("scf.yield", [layout.flatten(values)])
    merged = builder.create("scf.if", [condition._value], layout.types(), regions=blocks)
    built = layout.build(iter(merged), arms[0])
    for at, (first, second) in enumerate(zip(*held, strict=True)):
        if first is second and id(first) in before.objects:
            built[at] = first
    for ending, values in zip(endings, held, strict=True):
        for at in shared(ending, values, layouts):
            if built[at] is not values[at]:
                trace.entangle([built[at], values[at]], before.construct)
    for slot, value in zip(slots, built[1:], strict=True):
        before.assign(slot, value)
    return built[0]


def shared(edge: Snapshot, values: Sequence[Any], layouts: Sequence[Layout]) -> list[int]:
    """Which of the `values` that cross an edge as copies are lists that stay within reach too."""
    counts = edge.holders_of()
    counts.subtract(id(v) for v, kind in zip(values, layouts, strict=True) if type(kind) is Lost)
    return [
        at
        for at, (value, layout) in enumerate(zip(values, layouts, strict=True))
        if isinstance(layout, Nested) and counts[id(value)] > 1
    ]


def run_once(trace: Trace, scopes: Scopes, region: Region, body: Callable[[], None]) -> None:
    """Builds the region of a `with`. The values that it assigns stay visible after it."""
    builder = trace.builder
    before = trace.snapshot(scopes, "`with`")
    block = builder.new_block()
    builder.regions.append(region)
    try:
        with builder.inside(block):
            body()
            # All that is in reach now: the body may have made lists and objects of its own.
            after = trace.snapshot([*scopes, *before.containers], "")
            values = {
                Slot(index, key): container[key]
                for index, container in enumerate(after.containers)
                for key in keys_of(container) or ()
            }
            layouts = {slot: _layout_within(block, value) for slot, value in values.items()}
            layout = Nested({slot: part for slot, part in layouts.items() if part.types()})
            _ir.effect("asctile.yield", [layout.flatten(values)])
    finally:
        builder.regions.pop()
    results = iter(region._create(block, layout.types()))
    for slot, part in layout.parts.items():
        after.assign(slot, part.build(results, values[slot]))


def _layout_within(block: _ir.Block, value: Any) -> Layout:
    """The layout that takes out of `block` those parts of `value` that it computed."""
    if isinstance(value, tuple):
        return Nested({key: _layout_within(block, item) for key, item in enumerate(value)})
    if isinstance(value, Scalar) and value._value.block is block:
        return AsScalar(value.dtype)
    if isinstance(value, LocalTensor) and value._value.block is block:
        return AsTile(value.shape, value.dtype, value.location)
    if isinstance(value, GlobalAddress | GlobalTensor):
        layout = view_layout(value, lambda scalar: scalar._value.block is block)
        return layout if layout.parts else Unchanged()
    return Unchanged()
