"""Builds tile IR, op by op, over the extension's one generic `create`.

Types and attributes are written as MLIR text, which the extension parses once each.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import _core
from ._errors import CompileError, Span
from ._rules import Rules

MOST_OPS = 100_000
MOST_NESTING = 64

_INTEGERS = re.compile(r"(?P<tile>tensor<(?:[\d?]+x)+)?(?P<unsigned>u)?i(?P<bits>\d+)")


class Position(NamedTuple):
    """A place in a jit function, and the position of the call to that function."""

    span: Span
    caller: Position | None

    def chain(self) -> list[Span]:
        return [self.span, *(self.caller.chain() if self.caller else ())]


@dataclass(eq=False)
class Block:
    handle: int
    arguments: list[Value] = field(default_factory=list)
    #: Only the values of open blocks are in scope.
    is_open: bool = False
    #: Whether its last op, and so what it yields, uses a quotient.
    yields_quotient: bool = False


@dataclass(eq=False, slots=True)
class Value:
    handle: int
    type: str
    block: Block
    #: Whether a float comes from `/` on integers, where `//` may have been meant.
    is_quotient: bool = False
    #: The number that a constant was made from.
    number: float | None = None
    #: The signless integer that an unsigned one was made from.
    bits: Value | None = None


#: One entry for each operand that an op declares: a list if it is variadic, None if it is absent.
Operands = Sequence[Value | Sequence[Value] | None]


def _check_scope(values: Iterable[Value]) -> None:
    if not all(value.block.is_open for value in values):
        raise CompileError(
            "this uses a value that was computed inside a loop, a branch or a `with` that "
            "has ended; assign it to a variable that exists before that statement"
        )


class Builder:
    """The IR of one kernel while it is being built."""

    def __init__(self, position: Position) -> None:
        self.native = _core.Builder()
        self.position = position
        #: A front end with other rules of arithmetic sets its own.
        self.rules = Rules()
        #: Prints and warnings for the end. A loop body that is built again takes its own back.
        self.reports: list[Callable[[], None]] = []
        #: Inlines a call to a jit function. The interpreter sets it.
        self.inline: Callable[[Any, Sequence[Any], Mapping[str, Any]], Any]
        #: The `with` statements that are open, outermost first.
        self.regions: list[object] = []
        #: The kernel's arguments that describe its grid, once it has asked for an axis.
        self.grid: list[Value] = []
        self.names_sub_blocks = False
        self._blocks: list[Block] = []
        self._locations: dict[Position, int] = {}
        self._op_count = 0

    def mark(self) -> tuple[Position, int, int]:
        return self.position, len(self.reports), self._op_count

    def rewind(self, mark: tuple[Position, int, int]) -> None:
        """Forgets the work since `mark`, whose blocks no op will take."""
        self.position, reported, self._op_count = mark
        del self.reports[reported:]

    def new_block(self, types: Sequence[str] = (), names: Sequence[str] = ()) -> Block:
        handle, arguments = self.native.new_block(types, names, self._location(self.position))
        block = Block(handle)
        block.arguments = [Value(*pair, block) for pair in zip(arguments, types, strict=True)]
        return block

    def add_parameter(self, type: str, name: str) -> Value:
        """Gives the kernel one more argument, from anywhere inside it. The grid's stay last."""
        body, where = self._blocks[0], self._location(self.position)
        at = len(body.arguments) - len(self.grid)
        handle = self.native.add_argument(body.handle, at, type, name, where)
        body.arguments.insert(at, Value(handle, type, body))
        return body.arguments[at]

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        """Appends ops to `block`."""
        if len(self._blocks) > MOST_NESTING:
            raise CompileError(f"loops and branches nest deeper than the limit of {MOST_NESTING}")
        self._blocks.append(block)
        block.is_open = True
        try:
            yield
        finally:
            block.is_open = False
            self._blocks.pop()

    def create(
        self,
        name: str,
        operands: Operands = (),
        results: Sequence[str] = (),
        attributes: Mapping[str, str | None] | None = None,
        regions: Sequence[Block] = (),
    ) -> list[Value]:
        """Appends an op. Attributes that are None are left out."""
        self._op_count += 1
        if self._op_count > MOST_OPS:
            raise CompileError(f"the kernel expands to more than the limit of {MOST_OPS} ops")
        groups = [[group] if isinstance(group, Value) else group or () for group in operands]
        values = [value for group in groups for value in group]
        _check_scope(values)
        block = self._blocks[-1]
        handles = self.native.create(
            block.handle,
            name,
            [value.handle for value in values],
            [len(group) for group in groups],
            results,
            [(key, text) for key, text in (attributes or {}).items() if text is not None],
            [region.handle for region in regions],
            self._location(self.position),
        )
        block.yields_quotient = any(value.is_quotient for value in values) or any(
            region.yields_quotient for region in regions
        )
        created = [Value(*pair, block) for pair in zip(handles, results, strict=True)]
        for result in created:
            integers = _INTEGERS.match(result.type)
            result.is_quotient = block.yields_quotient and not integers
            if integers and integers["tile"] and not integers["unsigned"] and self.regions:
                # Under a mask, a tile's lanes may hold anything.
                half = 1 << (int(integers["bits"]) - 1)
                self.native.assume(result.handle, -half, half - 1)
        return created

    def bounds(self, value: Value, is_offset: bool = False) -> tuple[int, int]:
        """Where an integer, or each one in a tile, lies. What is behind an offset does not wrap."""
        _check_scope([value])
        return self.native.bounds(value.handle, is_offset)

    def assume(self, value: Value, low: int, high: int) -> None:
        """Tells the analysis where a new integer lies, which the IR so far does not show."""
        if not (self.regions and value.type.startswith("tensor")):
            self.native.assume(value.handle, low, high)

    def _location(self, position: Position) -> int:
        handle = self._locations.get(position)
        if handle is None:
            caller = self._location(position.caller) if position.caller else None
            file, line, column, end_line, end_column = position.span
            name = file.encode(errors="surrogateescape")
            handle = self.native.location(name, line, column, end_line, end_column, caller)
            self._locations[position] = handle
        return handle


active_builder: ContextVar[Builder | None] = ContextVar("active_builder", default=None)


def builder() -> Builder:
    current = active_builder.get()
    if current is None:
        raise RuntimeError("this function of the kernel language works only inside a jit kernel")
    return current


def op(
    name: str,
    operands: Operands,
    result: str,
    **attributes: str | None,
) -> Value:
    """Appends an op that has one result."""
    return builder().create(name, operands, [result], attributes)[0]


def effect(name: str, operands: Operands = (), **attributes: str | None) -> None:
    """Appends an op that has no result."""
    builder().create(name, operands, (), attributes)


def flag(is_set: object) -> str | None:
    return "unit" if is_set else None


def text(value: str) -> str:
    """A string attribute. Whatever could end or bend the literal is escaped."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in value.encode(errors="backslashreplace")
    )
    return f'"{"".join(escaped)}"'


def i32_list(values: Iterable[int]) -> str:
    return f"[{', '.join(f'{value} : i32' for value in values)}]"


def i64_array(values: Sequence[int]) -> str:
    return f"array<i64: {', '.join(map(str, values))}>" if values else "array<i64>"
