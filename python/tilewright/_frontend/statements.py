"""Executes statements. Static control flow is expanded, and the rest is built as IR."""

from __future__ import annotations

import ast
import functools
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .. import _ir
from .._dtypes import DataType
from .._errors import CompileError
from .._language import debugging, scalars
from .._language.loops import Range
from .._language.regions import Region
from .._language.values import Scalar, describe, is_number
from . import closures, control_flow, jumps, run_time_loops
from .conditions import Thunk
from .expressions import Evaluator
from .python_state import MISSING


class Frame(Evaluator):
    """One call to a jit function, or to a function defined in one."""

    def run(self, body: list[ast.stmt], caller: _ir.Position | None) -> Any:
        """Executes the function's body, and gives what it returns."""
        self._caller = caller
        jumps.clear(self.variables)
        self._execute([*body, ast.copy_location(ast.Return(None), body[-1])])
        if caller:
            self.builder.position = caller
        return self._usable(self.variables.pop(jumps.RESULT), "what this call returns")

    def _execute(self, body: Sequence[ast.stmt]) -> None:
        for at, statement in enumerate(body):
            self.trace.count_step()
            # What follows `if c: return` is its `else`, so it needs no test of its own.
            if isinstance(statement, ast.If) and jumps.always_jumps(statement.body):
                return self._if(statement, body[at + 1 :])
            self.peek(statement)
            if any(self.variables[kind] is not False for kind in jumps.ALL):
                if rest := body[at + 1 :]:
                    self._unless_jumping(functools.partial(self._execute, rest))
                break
        return None

    def _unless_jumping(self, action: Callable[[], None]) -> None:
        def go_on() -> None:
            jumps.clear(self.variables)
            action()

        self.branch(jumps.under_way(self.variables), lambda: jumps.JUMPING, go_on)

    def _move_to_header(self, node: ast.stmt, last: ast.expr) -> None:
        """Points at a compound statement's first line, without its body."""
        end = self.function._span(last)
        span = self.function._span(node)._replace(end_line=end.end_line, end_column=end.end_column)
        self.builder.position = _ir.Position(span, self._caller)

    def visit_Expr(self, node: ast.Expr) -> None:
        self.peek(node.value)

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.peek(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if not node.value:
            return
        value = self._annotated(self.peek(node.value), node.annotation, ast.unparse(node.target))
        self.assign(node.target, value)

    def _annotated(self, value: Any, annotation: ast.expr, name: str) -> Any:
        text = ast.unparse(annotation)
        dtype = self.function._meaning(text)
        # `scale: float = 0.1` stays static.
        is_plain = "float" in re.findall(r"\w+", text)
        if isinstance(dtype, DataType) and not is_plain:
            return with_dtype(value, dtype, f"'{name}'")
        return value

    def visit_Lambda(self, node: closures.Definition) -> closures.Closure:
        body = closures.body_of(node)
        names = closures.names_in(body)

        def run(closure: closures.Closure, variables: dict[str, Any]) -> Any:
            if _ir.builder() is not self.builder:
                raise CompileError(f"{closure!r} belongs to another kernel; define it in this one")
            for parameter, kind, _ in closures.parameters_of(node.args):
                name, value = parameter.arg, variables[parameter.arg]
                if not self.trace.captures.use_if_packed(kind, value) and parameter.annotation:
                    variables[name] = self._annotated(value, parameter.annotation, name)
            # Through it, the call's own loops and branches reach the variables around it.
            variables["<closure>"] = closure
            frame = Frame(self.trace, self.function, variables, names, self)
            return frame.run(body, self.builder.position)

        return closures.Closure(node, self.visit, self.scopes, run)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators = [(self.visit(decorator), decorator) for decorator in node.decorator_list]
        function = self.visit_Lambda(node)
        for decorator, where in reversed(decorators):
            self.move_to(where)
            function = self.call(decorator, function)
        self.bind(node.name, function, self.variables)

    def visit_Nonlocal(self, node: ast.Nonlocal) -> None:
        for name in node.names:
            self.owner_of(name)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: Any) -> Any:
            return self.apply(node.op, old, self.visit(node.value), in_place=True)

        target = node.target
        if isinstance(target, ast.Subscript):
            items, key = self.visit(target.value), self.visit(target.slice)
            self.call(operator.setitem, items, key, updated(self.item(items, key)))
        elif isinstance(target, ast.Attribute):
            owner = self.visit(target.value)
            self.set_attribute(owner, target.attr, updated(self.attribute(owner, target.attr)))
        else:
            self.assign(target, updated(self.visit(target)))

    def visit_Return(self, node: ast.Return) -> None:
        value = self.visit(node.value) if node.value else None
        if value is not None and self._caller is None:
            raise CompileError("a kernel returns no value: write results with `copy_out`")
        self.variables.update({jumps.RETURN: True, jumps.RESULT: value})

    def visit_Break(self, node: ast.Break) -> None:
        self.variables[jumps.BREAK] = True

    def visit_Continue(self, node: ast.Continue) -> None:
        self.variables[jumps.CONTINUE] = True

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

    def visit_If(self, node: ast.If) -> None:
        self._if(node, [])

    def _if(self, node: ast.If, after: Sequence[ast.stmt]) -> None:
        """Executes `node`, with its `elif`s, and `after` where its first arm is not taken."""
        cases: list[tuple[Thunk, Thunk]] = []
        rest: Sequence[ast.stmt] = [node, *after]
        while rest and isinstance(case := rest[0], ast.If):
            if len(rest) > 1 and not jumps.always_jumps(case.body):
                break
            test = functools.partial(self._test, case)
            cases.append((test, functools.partial(self._execute, case.body)))
            rest = [*case.orelse, *rest[1:]]
        self.first_of(cases, functools.partial(self._execute, rest))

    def _test(self, node: ast.If) -> bool | Scalar:
        self._move_to_header(node, node.test)
        return self.condition(node.test)

    def visit_For(self, node: ast.For) -> None:
        items = self.visit(node.iter)
        self._move_to_header(node, node.iter)
        if not isinstance(items, Range):
            with self.trace.in_loop(is_expanded=True):
                self._expand_loop(node, items)
        elif isinstance(node.target, ast.Name):
            iteration = functools.partial(self._iteration, node)
            assigned = _assignments(node.body)
            with self.trace.in_loop(is_expanded=False):
                run_time_loops.for_loop(self.trace, self.scopes, items, assigned, iteration)
        else:
            raise CompileError("a loop over `range` takes one name as its index")
        self._end_loop(node)

    def _iteration(self, node: ast.For, item: Any) -> None:
        header = self.builder.position
        self.assign(node.target, item)
        self._execute(node.body)
        jumps.clear(self.variables, [jumps.CONTINUE])
        self.builder.position = header

    def _expand_loop(self, node: ast.For, items: Iterable[Any]) -> None:
        pending, is_over = self.iterate(items), False

        def step() -> None:
            # Taking the item is part of the iteration, which a `break` may have called off.
            nonlocal is_over
            item = next(pending, MISSING)
            is_over = item is MISSING
            if not is_over:
                self._iteration(node, item)

        self.trace.expansions.append(0)
        try:
            while not (is_over or any(self.variables[kind] is True for kind in jumps.EXITS)):
                self._unless_jumping(step)
                self.trace.expansions[-1] += 1
        finally:
            self.trace.expansions.pop()

    def visit_While(self, node: ast.While) -> None:
        if not node.orelse and any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test)):
            node = _tested_inside(node)

        def body() -> None:
            self._execute(node.body)
            self._move_to_header(node, node.test)

        self._move_to_header(node, node.test)
        condition = functools.partial(self.condition, node.test)
        with self.trace.in_loop(is_expanded=False):
            run_time_loops.while_loop(
                self.trace, self.scopes, condition, _assignments(node.body), body
            )
        is_endless = isinstance(node.test, ast.Constant) and node.test.value
        if is_endless and self.variables[jumps.BREAK] is False:
            self.variables[jumps.RETURN] = True
        self._end_loop(node)

    def _end_loop(self, node: ast.For | ast.While) -> None:
        has_left = jumps.under_way(self.variables, jumps.EXITS) if node.orelse else True
        jumps.clear(self.variables, [jumps.BREAK])

        def otherwise() -> None:
            jumps.clear(self.variables)
            self._execute(node.orelse)

        self.branch(has_left, lambda: None, otherwise)

    def visit_With(self, node: ast.With, first: int = 0) -> None:
        if first == len(node.items):
            self._execute(node.body)
            return
        item = node.items[first]
        region = self.visit(item.context_expr)
        self._move_to_header(node, item.context_expr)
        if not isinstance(region, Region):
            raise CompileError(f"`with` takes `mask` or `cv_strategy`, but got {describe(region)}")
        if item.optional_vars:
            self.assign(item.optional_vars, None)
        body = functools.partial(self.visit_With, node, first + 1)
        control_flow.run_once(self.trace, self.scopes, region, body)


def with_dtype(value: Any, dtype: DataType, what: str) -> Any:
    """`value`, for a variable or a helper's parameter that is annotated with `dtype`."""
    given = value.dtype if isinstance(value, Scalar) else None
    if given and given.is_float() and dtype.is_int():
        raise CompileError(f"{what} is of {dtype}, but got {describe(value)}; use `cast`")
    return scalars.convert(value, dtype) if given or is_number(value) else value


def _tested_inside(loop: ast.While) -> ast.While:
    """The same loop with its test in its body, where the test may assign."""
    leave = ast.If(ast.UnaryOp(ast.Not(), loop.test), [ast.Break()], [])
    ast.fix_missing_locations(ast.copy_location(leave, loop.test))
    endless = ast.copy_location(ast.Constant(True), loop.test)
    return ast.copy_location(ast.While(endless, [leave, *loop.body], []), loop)


def _assignments(body: list[ast.stmt]) -> dict[str, bool]:
    """The names that `body` assigns, and for each whether it does so outside every `if`."""
    found: dict[str, bool] = {}
    pending = [(statement, True) for statement in reversed(body)]
    while pending:
        statement, is_certain = pending.pop()
        if isinstance(statement, ast.If):
            pending += [(inner, False) for inner in statement.body + statement.orelse]
        elif isinstance(statement, ast.For | ast.While | ast.With):
            pending += [(inner, is_certain) for inner in statement.body]
        elif isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for part in (part for target in targets for part in ast.walk(target)):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    found[part.id] = found.get(part.id, False) or is_certain
    return found
