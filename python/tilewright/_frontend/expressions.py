"""Evaluates expressions. Statics follow Python; run-time values' operators build IR."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from .. import _ir
from .._constexpr import ConstExpr
from .._errors import CompileError
from .._language import python_numbers, scalars
from .._language.debugging import FormattedText
from .._language.values import LocalTensor, Scalar, Symbolic, describe
from . import builtins, control_flow
from .captures import MISSING, Captures
from .carried import Undefined
from .function import KernelFunction, plain_number

MOST_STEPS = 500_000

_BINARY: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}

_UNSUPPORTED = {
    "AsyncFor": "`async for`",
    "AsyncFunctionDef": "a nested `def`",
    "AsyncWith": "`async with`",
    "ClassDef": "`class`",
    "FunctionDef": "a nested `def`",
    "ImportFrom": "`import`",
    "TryStar": "`try`",
    "YieldFrom": "`yield`",
}


class Trace:
    """What all the frames of one kernel share."""

    def __init__(self, builder: _ir.Builder) -> None:
        self.builder = builder
        self.captures = Captures()
        self._steps = 0

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise CompileError(
                f"the kernel takes more than the limit of {MOST_STEPS} steps to expand"
            )


class Evaluator:
    """The expressions of one call to a jit function."""

    def __init__(self, trace: Trace, function: KernelFunction, variables: dict[str, Any]) -> None:
        self.trace = trace
        self.builder = trace.builder
        self.function = function
        self.variables = variables
        self._caller: _ir.Position | None = None

    def visit(self, node: ast.expr | ast.stmt) -> Any:
        """Evaluates or executes `node`. After an error the position stays where it happened."""
        outer = self.builder.position
        self.move_to(node)
        result = getattr(self, f"visit_{type(node).__name__}", self._unsupported)(node)
        self.builder.position = outer
        return result

    def move_to(self, node: ast.expr | ast.stmt) -> None:
        self.builder.position = _ir.Position(self.function._span(node), self._caller)

    def _unsupported(self, node: ast.AST) -> NoReturn:
        kind = type(node).__name__
        raise CompileError(
            f"{_UNSUPPORTED.get(kind, f'`{kind.lower()}`')} is not supported in a kernel"
        )

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Subscript):
            self.visit(target.value)[self.visit(target.slice)] = value
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, list(value))
        else:
            raise CompileError("a kernel can assign only to names and to items of lists")

    def _unpack(self, targets: list[ast.expr], values: list[Any]) -> None:
        for at, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(values) >= len(targets) - 1:
                end = len(values) - (len(targets) - at - 1)
                values[at:end] = [values[at:end]]
        if len(values) != len(targets):
            raise CompileError(f"cannot unpack {len(values)} values into {len(targets)} names")
        for target, value in zip(targets, values, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, value)

    def condition(self, node: ast.expr) -> bool | Scalar:
        return self._truth(self.visit(node), node)

    def _truth(self, value: Any, node: ast.expr) -> bool | Scalar:
        if isinstance(value, LocalTensor):
            self.move_to(node)
            raise CompileError(
                "a tile is not a condition: use `where`, or reduce it to a scalar; "
                "masks combine with `&`, `|` and `~`"
            )
        return scalars.truth(value) if isinstance(value, Scalar) else bool(value)

    def iterate(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.trace.count_step()
            yield plain_number(item)

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        name = node.id
        if name in self.variables:
            return _usable(self.variables[name], f"'{name}'")
        code = self.function.fn.__code__
        if name in code.co_varnames + code.co_cellvars:
            raise CompileError(f"'{name}' is used before it is assigned")
        value = self.trace.captures.name(self.function.fn, name)
        if value is MISSING:
            value = builtins.lookup(name)
        return _usable(value, name)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        self.variables[node.target.id] = value = self.visit(node.value)
        return value

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return _usable(self.trace.captures.attribute(self.visit(node.value), node.attr), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        return _usable(self.visit(node.value)[self.visit(node.slice)], "this item")

    def visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def visit_List(self, node: ast.List) -> list[Any]:
        return self._items(node.elts)

    def visit_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._items(node.elts))

    def visit_Set(self, node: ast.Set) -> set[Any]:
        return set(self._items(node.elts))

    def visit_Dict(self, node: ast.Dict) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            result.update({self.visit(key): self.visit(value)} if key else self.visit(value))
        return result

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items.extend(self.iterate(self.visit(node.value)))
            else:
                items.append(self.visit(node))
        return items

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> list[Any]:
        return self._comprehend(node.generators, lambda: self.visit(node.elt))

    visit_GeneratorExp = visit_ListComp

    def visit_SetComp(self, node: ast.SetComp) -> set[Any]:
        return set(self.visit_ListComp(node))

    def visit_DictComp(self, node: ast.DictComp) -> dict[Any, Any]:
        return dict(
            self._comprehend(
                node.generators, lambda: (self.visit(node.key), self.visit(node.value))
            )
        )

    def _comprehend(
        self, clauses: list[ast.comprehension], element: Callable[[], Any]
    ) -> list[Any]:
        if not clauses:
            return [element()]
        clause, *rest = clauses
        items = self.visit(clause.iter)
        names = [part.id for part in ast.walk(clause.target) if isinstance(part, ast.Name)]
        shadowed = {name: self.variables[name] for name in names if name in self.variables}
        results = []
        for item in self.iterate(items):
            self.assign(clause.target, item)
            if all(self.visit(test) for test in clause.ifs):
                results += self._comprehend(rest, element)
        for name in names:
            self.variables.pop(name, None)
        self.variables.update(shadowed)
        return results

    def visit_JoinedStr(self, node: ast.JoinedStr) -> str:
        return FormattedText.of([self.visit(part) for part in node.values])

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        value = self.visit(node.value)
        if isinstance(value, Symbolic):
            return value
        conversions: dict[int, Callable[[Any], str]] = {
            ord("r"): repr,
            ord("s"): str,
            ord("a"): ascii,
        }
        if node.conversion in conversions:
            value = conversions[node.conversion](value)
        return format(value, self.visit(node.format_spec) if node.format_spec else "")

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        # A long sum leans left; walking down it keeps Python's stack short.
        spine = [node]
        while isinstance(spine[-1].left, ast.BinOp):
            spine.append(spine[-1].left)
        value = self.visit(spine[-1].left)
        for step in reversed(spine):
            self.move_to(step)
            value = self.apply(step.op, value, self.visit(step.right))
        return value

    def apply(self, op: ast.operator, left: Any, right: Any, in_place: bool = False) -> Any:
        return getattr(operator, f"__{'i' * in_place}{_BINARY[type(op)]}__")(left, right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            truth = self.condition(node.operand)
            return scalars.logical_not(truth) if isinstance(truth, Scalar) else not truth
        value = self.visit(node.operand)
        if isinstance(node.op, ast.Invert):
            return ~value
        return -value if isinstance(node.op, ast.USub) else +value

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        operands = ((self.visit(value), value) for value in node.values)
        return self._chain(operands, len(node.values), stops_at=isinstance(node.op, ast.Or))

    def visit_Compare(self, node: ast.Compare) -> Any:
        def comparisons() -> Iterator[tuple[Any, ast.expr]]:
            left = self.visit(node.left)
            for op, operand in zip(node.ops, node.comparators, strict=True):
                right = self.visit(operand)
                yield _COMPARISONS[type(op)](left, right), node
                left = right

        return self._chain(comparisons(), len(node.ops), stops_at=False)

    def _chain(self, operands: Iterator[tuple[Any, ast.expr]], count: int, stops_at: bool) -> Any:
        """`and` or `or`: statics cut the chain short as in Python, and scalars are combined."""
        combined: Scalar | None = None
        for index, (value, node) in enumerate(operands):
            if combined is None and index == count - 1:
                return value
            truth = self._truth(value, node)
            if isinstance(truth, Scalar):
                join = operator.or_ if stops_at else operator.and_
                combined = truth if combined is None else join(combined, truth)
            elif truth == stops_at:
                return value if combined is None else truth
        return combined

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        condition = self.condition(node.test)
        if not isinstance(condition, Scalar):
            return self.visit(node.body if condition else node.orelse)
        return control_flow.branch(
            self.variables,
            condition,
            lambda: self.visit(node.body),
            lambda: self.visit(node.orelse),
        )

    def visit_Call(self, node: ast.Call) -> Any:
        callee = self.visit(node.func)
        args = self._items(node.args)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.visit(keyword.value)
            for name, item in ({keyword.arg: value} if keyword.arg else value).items():
                if name in kwargs:
                    raise CompileError(f"the argument '{name}' is given twice")
                kwargs[name] = item
        if not callable(callee):
            raise CompileError(f"cannot call {describe(callee)}")
        if (callee is int or callee is float) and len(args) == 1 and isinstance(args[0], Symbolic):
            return (python_numbers.to_int if callee is int else python_numbers.to_float)(args[0])
        if callee is getattr and len(args) > 1 and hasattr(args[0], args[1]):
            return _usable(self.trace.captures.attribute(args[0], args[1]), args[1])
        if not isinstance(callee, KernelFunction):
            self.trace.captures.call(callee, [*args, *kwargs.values()])
        return plain_number(callee(*args, **kwargs))


def _usable(value: Any, what: str) -> Any:
    if isinstance(value, Undefined):
        raise CompileError(f"{what} {value.reason}")
    return plain_number(value.value if isinstance(value, ConstExpr) else value)
