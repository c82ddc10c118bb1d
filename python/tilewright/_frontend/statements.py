"""Executes statements. Static control flow is expanded; the rest goes to `control_flow`."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from .. import _ir
from .._errors import CompileError
from .._language import debugging
from .._language.loops import Range
from .._language.regions import Region
from .._language.values import Scalar, describe
from . import control_flow
from .expressions import Evaluator


class _Jump(Exception):
    """A `return`, `break` or `continue` on its way to the statement that it ends."""

    def __init__(self, keyword: str, value: Any = None) -> None:
        self.keyword = keyword
        self.value = value


class Frame(Evaluator):
    """One call to a jit function."""

    def run(self, caller: _ir.Position | None) -> Any:
        """Executes the function's body, and gives what it returns."""
        self._caller = caller
        try:
            self._execute(self.function._tree.body)
        except _Jump as jump:
            return jump.value
        return None

    def _execute(self, body: list[ast.stmt]) -> None:
        for statement in body:
            self.trace.count_step()
            self.visit(statement)

    def _at_run_time(self, body: list[ast.stmt], construct: str) -> Callable[[], None]:
        """Executes a body that no jump may leave."""

        def execute() -> None:
            try:
                self._execute(body)
            except _Jump as jump:
                raise CompileError(f"`{jump.keyword}` cannot leave {construct}") from None

        return execute

    def _move_to_header(self, node: ast.stmt, last: ast.expr) -> None:
        """Points at a compound statement's first line, without its body."""
        end = self.function._span(last)
        span = self.function._span(node)._replace(end_line=end.end_line, end_column=end.end_column)
        self.builder.position = _ir.Position(span, self._caller)

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.visit(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        target = node.target
        if isinstance(target, ast.Subscript):
            items, key = self.visit(target.value), self.visit(target.slice)
            items[key] = self.apply(node.op, items[key], self.visit(node.value), in_place=True)
        else:
            old = self.visit(target)
            self.assign(target, self.apply(node.op, old, self.visit(node.value), in_place=True))

    def visit_Return(self, node: ast.Return) -> None:
        value = self.visit(node.value) if node.value else None
        if value is not None and self._caller is None:
            raise CompileError("a kernel returns no value: write results with `copy_out`")
        raise _Jump("return", value)

    def visit_Break(self, node: ast.Break) -> None:
        raise _Jump("break")

    def visit_Continue(self, node: ast.Continue) -> None:
        raise _Jump("continue")

    def visit_Raise(self, node: ast.Raise) -> None:
        if node.exc is None:
            self._unsupported(node)
        raise self.visit(node.exc)

    def visit_Assert(self, node: ast.Assert) -> None:
        condition = self.condition(node.test)
        if condition is True:
            return
        message = self.visit(node.msg) if node.msg else ast.unparse(node.test)
        # `assert False` marks a path that must not be taken at run time.
        if condition is False and not isinstance(node.test, ast.Constant):
            debugging.static_assert(condition, message)
        debugging.device_assert(condition, message)
        if not self.builder.debug:
            text = "this assertion is checked only with debug=True"
            place = self.builder.position.span[:2]
            self.builder.reports.append(lambda: warnings.warn_explicit(text, UserWarning, *place))

    def visit_If(self, node: ast.If) -> None:
        condition = self.condition(node.test)
        if not isinstance(condition, Scalar):
            self._execute(node.body if condition else node.orelse)
            return
        self._move_to_header(node, node.test)
        arms = (self._at_run_time(arm, "a run-time `if`") for arm in (node.body, node.orelse))
        control_flow.branch(self.variables, condition, *arms)

    def visit_For(self, node: ast.For) -> None:
        items = self.visit(node.iter)
        self._move_to_header(node, node.iter)
        if node.orelse:
            raise CompileError("a loop in a kernel cannot have `else`")
        if not isinstance(items, Range):
            self._expand_loop(node, items)
            return
        if not isinstance(node.target, ast.Name):
            raise CompileError("a loop over `range` takes one name as its index")
        body = self._at_run_time(node.body, "a run-time loop")

        def iteration(index: Scalar) -> None:
            self.assign(node.target, index)
            body()

        control_flow.for_loop(self.variables, items, _assignments(node.body), iteration)

    def _expand_loop(self, node: ast.For, items: Iterable[Any]) -> None:
        header = self.builder.position
        for item in self.iterate(items):
            self.assign(node.target, item)
            try:
                self._execute(node.body)
            except _Jump as jump:
                if jump.keyword == "return":
                    raise
                if jump.keyword == "break":
                    return
            self.builder.position = header

    def visit_While(self, node: ast.While) -> None:
        self._move_to_header(node, node.test)
        if node.orelse:
            raise CompileError("a loop in a kernel cannot have `else`")
        if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test)):
            raise CompileError("the condition of `while` cannot assign with `:=`")
        control_flow.while_loop(
            self.variables,
            lambda: self.condition(node.test),
            _assignments(node.body),
            self._at_run_time(node.body, "a run-time loop"),
        )

    def visit_With(self, node: ast.With, first: int = 0) -> None:
        if first == len(node.items):
            self._at_run_time(node.body, "`with`")()
            return
        item = node.items[first]
        region = self.visit(item.context_expr)
        self._move_to_header(node, item.context_expr)
        if not isinstance(region, Region):
            raise CompileError(f"`with` takes `mask` or `cv_strategy`, but got {describe(region)}")
        if item.optional_vars:
            self.assign(item.optional_vars, None)
        control_flow.run_once(self.variables, region, lambda: self.visit_With(node, first + 1))


def _assignments(body: list[ast.stmt], is_certain: bool = True) -> dict[str, bool]:
    """The names that `body` assigns, and for each whether it does so outside every `if`."""
    found: dict[str, bool] = {}
    for statement in body:
        inner: dict[str, bool] = {}
        if isinstance(statement, ast.If):
            inner = _assignments(statement.body + statement.orelse, False)
        elif isinstance(statement, ast.For | ast.While | ast.With):
            inner = _assignments(statement.body, is_certain)
        elif isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            inner = {
                part.id: is_certain
                for target in targets
                for part in ast.walk(target)
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
            }
        for name, certain in inner.items():
            found[name] = found.get(name, False) or certain
    return found
