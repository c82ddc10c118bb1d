"""Builds run-time branches, loops and `with` regions around bodies that the interpreter runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .. import _dtypes, _ir
from .._errors import CompileError
from .._language import scalars
from .._language.loops import Range
from .._language.regions import Region
from .._language.values import Guess, LocalTensor, Scalar, is_number
from .captures import MISSING
from .carried import (
    AsScalar,
    AsTile,
    Layout,
    Lost,
    Nested,
    Slot,
    Snapshot,
    Unchanged,
    Undefined,
    expected_layout,
    merge,
)


def _here(statement: str) -> str:
    return f"the {statement} at line {_ir.builder().position.span.line}"


def branch(
    variables: dict[str, Any],
    condition: Scalar,
    then: Callable[[], Any],
    otherwise: Callable[[], Any],
) -> Any:
    """Builds an `scf.if`, merges the variables of its arms, and gives the taken arm's value."""
    builder = _ir.builder()
    before, construct = Snapshot(variables), _here("run-time `if`")
    blocks = [builder.new_block(), builder.new_block()]
    results, changes, endings = [], [], []
    for block, arm in zip(blocks, (then, otherwise), strict=True):
        with builder.inside(block):
            results.append(arm())
        changes.append(before.changes(construct))
        endings.append(Snapshot(variables, results[-1], before.containers))
        before.restore()

    slots = list({**changes[0], **changes[1]})
    arms = [
        ending.as_saved([result, *(changed.get(slot, before.bound_to(slot)) for slot in slots)])
        for result, changed, ending in zip(results, changes, endings, strict=True)
    ]
    layouts = [merge(first, second, construct) for first, second in zip(*arms, strict=True)]
    if isinstance(layouts[0], Lost):
        raise CompileError(f"this expression {layouts[0].reason}")
    layout = Nested(dict(enumerate(layouts)))
    for block, values in zip(blocks, arms, strict=True):
        with builder.inside(block):
            _ir.effect("scf.yield", [layout.flatten(values)])
    merged = builder.create("scf.if", [condition._value], layout.types(), regions=blocks)
    result, *values = layout.build(iter(merged), arms[0])
    for slot, value in zip(slots, values, strict=True):
        before.assign(slot, value)
    return result


class _Loop:
    """The values that a loop carries.

    The names that the body assigns give a first guess. If the body proves it wrong, by changing an
    item of a list or by adding a float to what began as `0`, the body is built again.
    """

    _MOST_BUILDS = 16

    def __init__(self, variables: dict[str, Any], assigned: Mapping[str, bool]) -> None:
        self.builder = _ir.builder()
        self.before = Snapshot(variables)
        self._construct = _here("loop")
        self._layouts: dict[Slot, Layout] = {}
        self._guesses: list[Guess] = []
        for name, is_certain in assigned.items():
            if layout := expected_layout(variables.get(name), is_certain):
                self._layouts[Slot(0, name)] = layout

    def types(self) -> list[str]:
        return Nested(self._layouts).types()

    def flatten(self, read: Callable[[Slot], Any]) -> list[_ir.Value]:
        return Nested(self._layouts).flatten({slot: read(slot) for slot in self._layouts})

    def bind(self, values: Iterable[_ir.Value], is_body: bool = False) -> None:
        self.before.restore()
        remaining = iter(values)
        for slot, layout in self._layouts.items():
            value = layout.build(remaining, self.before[slot])
            if is_body:
                self._mark_guesses(value, self.before[slot])
            self.before.assign(slot, value)

    def _mark_guesses(self, value: Any, initial: Any) -> None:
        if isinstance(value, Scalar) and is_number(initial):
            value._guess = Guess()
            self._guesses.append(value._guess)
        elif isinstance(value, list | tuple):
            for pair in zip(value, initial, strict=True):
                self._mark_guesses(*pair)

    def build_body(self, extra_types: list[str], body: Callable[..., None]) -> _ir.Block:
        """A block that takes `extra_types` and the carried values, and yields the latter."""
        reported = len(self.builder.reports)
        for _ in range(self._MOST_BUILDS):
            del self.builder.reports[reported:]
            self._guesses.clear()
            block = self.builder.new_block(extra_types + self.types())
            with self.builder.inside(block):
                self.bind(block.arguments[len(extra_types) :], is_body=True)
                body(*block.arguments[: len(extra_types)])
                if self._settle():
                    _ir.effect("scf.yield", [self.flatten(self.before.current)])
                    return block
        raise CompileError("the types of the values that this loop carries never settle")

    def _settle(self) -> bool:
        """Fits the layouts to what the body did, and says whether they fitted already."""
        is_settled = True
        for slot in {**self._layouts, **self.before.changes(self._construct)}:
            initial, so_far = self.before[slot], self._layouts.get(slot)
            layout = merge(initial, self.before.current(slot), self._construct, so_far)
            if layout != (so_far or Unchanged()):
                self._layouts[slot] = layout
                # What had no value before the loop was not read in it either.
                is_settled &= initial is MISSING or isinstance(initial, Undefined)
        for guess in self._guesses if is_settled else ():
            if guess.objection:
                message, self.builder.position = guess.objection
                raise CompileError(message)
        return is_settled


def for_loop(
    variables: dict[str, Any],
    steps: Range,
    assigned: Mapping[str, bool],
    body: Callable[[Scalar], None],
) -> None:
    loop = _Loop(variables, assigned)
    bounds, index_at = steps._ascending()
    dtype = bounds[0].dtype
    block = loop.build_body([dtype._ir], lambda counter: body(index_at(Scalar(counter, dtype))))
    operands = [[bound._value for bound in bounds], loop.flatten(loop.before.__getitem__)]
    loop.bind(loop.builder.create("scf.for", operands, loop.types(), steps._attributes(), [block]))


def while_loop(
    variables: dict[str, Any],
    condition: Callable[[], bool | Scalar],
    assigned: Mapping[str, bool],
    body: Callable[[], None],
) -> None:
    loop = _Loop(variables, assigned)
    builder = loop.builder
    after = loop.build_body([], body)
    before = builder.new_block(loop.types())
    with builder.inside(before):
        loop.bind(before.arguments)
        test = condition()
        if test is True:
            raise CompileError("this loop never ends: its condition is always true")
        _ir.effect("scf.condition", [scalars.convert(test, _dtypes.int1)._value, before.arguments])
    initial = loop.flatten(loop.before.__getitem__)
    loop.bind(builder.create("scf.while", [initial], loop.types(), regions=[before, after]))


def run_once(variables: dict[str, Any], region: Region, body: Callable[[], None]) -> None:
    """Builds the region of a `with`. The values that it assigns stay visible after it."""
    builder = _ir.builder()
    before, construct = Snapshot(variables), _here("`with`")
    builder.regions.append(region)
    block = builder.new_block()
    with builder.inside(block):
        body()
        changes = before.changes(construct)
        layout = Nested({slot: _layout_within(block, value) for slot, value in changes.items()})
        _ir.effect("asctile.yield", [layout.flatten(changes)])
    builder.regions.pop()
    results = region._create(block, layout.types())
    for slot, value in layout.build(iter(results), changes).items():
        before.assign(slot, value)


def _layout_within(block: _ir.Block, value: Any) -> Layout:
    """The layout that takes out of `block` those parts of `value` that it computed."""
    if isinstance(value, list | tuple):
        return Nested({key: _layout_within(block, item) for key, item in enumerate(value)})
    if isinstance(value, Scalar) and value._value.block is block:
        return AsScalar(value.dtype)
    if isinstance(value, LocalTensor) and value._value.block is block:
        return AsTile(value.shape, value.dtype, value.location)
    return Unchanged()
