"""Evaluates expressions. Statics follow Python; run-time values' operators build IR."""

from __future__ import annotations

import ast
import copy
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from .. import _ir
from .._constexpr import ConstExpr
from .._errors import CompileError
from .._language import python_numbers, scalars
from .._language.debugging import Field, FormattedText
from .._language.values import IF_NONE, LocalTensor, Scalar, Symbolic, describe
from . import builtins, comparisons
from .carried import Undefined
from .closures import Closure, Names
from .conditions import Conditions
from .function import KernelFunction, plain_number
from .python_state import MISSING, is_inert
from .trace import Trace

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

_UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.Invert: operator.invert,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}

#: What built-in types make of a run-time value. As names they must stay themselves.
_OF_RUN_TIME: dict[int, Callable[[Any], Any]] = {
    id(int): python_numbers.to_int,
    id(float): python_numbers.to_float,
    id(str): lambda value: FormattedText.of([value]),
    id(type): comparisons.type_of,
}

_UNSUPPORTED = {
    "AsyncFor": "`async for`",
    "AsyncFunctionDef": "`async def`",
    "AsyncWith": "`async with`",
    "ClassDef": "`class`",
    "ImportFrom": "`import`",
    "TryStar": "`try`",
    "YieldFrom": "`yield`",
}


class Evaluator(Conditions):
    """The expressions of one call to a jit function, or to a function defined in one."""

    def __init__(
        self,
        trace: Trace,
        function: KernelFunction,
        variables: dict[str, Any],
        names: Names | None = None,
        outer: Evaluator | None = None,
    ) -> None:
        super().__init__(trace, [variables])
        self._names = names or function._names
        #: Where the function was defined, if that is in a kernel.
        self._outer = outer
        self._depth = trace.depth
        self.builder = trace.builder
        self.function = function
        self.variables = variables
        self._caller: _ir.Position | None = None

    def visit(self, node: ast.expr) -> Any:
        """The value of `node`, for any use."""
        return self.trace.captures.use(self.peek(node))

    def peek(self, node: ast.expr | ast.stmt) -> Any:
        """Executes `node`, or gives its value for a use that reads nothing of it unrecorded.

        After an error the position stays where it happened.
        """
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
            self.bind(target.id, value, self.scopes[-1])
        elif isinstance(target, ast.Subscript):
            self.call(operator.setitem, self.visit(target.value), self.visit(target.slice), value)
        elif isinstance(target, ast.Attribute):
            self.set_attribute(self.visit(target.value), target.attr, value)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, list(self.iterate(self.trace.captures.use(value))))

    def bind(self, name: str, value: Any, scope: dict[str, Any]) -> None:
        if scope is self.variables and name in self._names.enclosing:
            owner = self.owner_of(name)
            scope = owner.variables
            self.trace.check_reach(scope, name, owner._depth)
        scope[name] = value

    def owner_of(self, name: str) -> Evaluator:
        """The call whose variable a `nonlocal` name is."""
        owner = self._outer
        while owner and name not in owner.variables and name not in owner._names.local:
            owner = owner._outer
        if owner is None:
            raise CompileError(
                f"'{name}' is a variable from outside the kernel, which a kernel cannot assign; "
                "copy it to a variable of the kernel's own"
            )
        return owner

    def set_attribute(self, owner: object, name: str, value: Any) -> None:
        if is_inert(owner):
            raise CompileError(f"cannot assign to an attribute of {describe(owner)}")
        self.call(setattr, owner, name, value)

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function that is not interpreted."""
        operands = [self.trace.captures.use(value) for value in (*args, *kwargs.values())]
        return self.trace.run_python(lambda: function(*args, **kwargs), function, *operands)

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
        if not isinstance(node, ast.BoolOp):
            return self._truth(self.visit(node), node)
        # Only the operands' truth matters here, so their types need not agree.
        operands = [(functools.partial(self.condition, value), value) for value in node.values]
        result: bool | Scalar = self._short_circuit(operands, isinstance(node.op, ast.Or))
        return result

    def _truth(self, value: Any, node: ast.expr | None = None) -> bool | Scalar:
        if isinstance(value, LocalTensor):
            if node:
                self.move_to(node)
            raise CompileError(
                "a tile is not a condition: use `where`, or reduce it to a scalar; "
                "masks combine with `&`, `|` and `~`"
            )
        return scalars.truth(value) if isinstance(value, Scalar) else bool(self.call(bool, value))

    def iterate(self, items: Iterable[Any]) -> Iterator[Any]:
        # Any other iterator may change something at each step.
        is_plain = type(items) in (list, tuple, range, dict, set)
        iterator = iter(items) if is_plain else self.call(iter, items)
        step: Callable[..., Any] = next if is_plain else functools.partial(self.call, next)
        while (item := step(iterator, MISSING)) is not MISSING:
            self.trace.count_step()
            yield plain_number(item)

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        name = node.id
        call: Evaluator | None = self
        while call:
            for scope in reversed(call.scopes):
                if name in scope:
                    return self._usable(scope[name], f"'{name}'")
            if name in call._names.local:
                raise CompileError(f"'{name}' is used before it is assigned")
            call = call._outer
        value = self.trace.captures.name(self.function.fn, name)
        return self._usable(builtins.lookup(name) if value is MISSING else value, name)

    def _usable(self, value: Any, what: str) -> Any:
        if isinstance(value, Undefined):
            raise CompileError(f"{what} {value.reason}")
        if isinstance(value, ConstExpr):
            value = self.trace.captures.use(value).value
        return plain_number(value)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        value = self.visit(node.value)
        self.bind(node.target.id, value, self.variables)
        return value

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return self.attribute(self.peek(node.value), node.attr)

    def attribute(self, owner: object, name: str) -> Any:
        if owner is None and not hasattr(owner, name):
            raise CompileError(f"None has no attribute '{name}'{IF_NONE}")
        is_stored = is_inert(owner) or name in getattr(owner, "__dict__", ())
        if is_stored or type(owner) in (list, tuple, dict, set):
            value = getattr(owner, name)
        else:
            value = self.trace.run_python(lambda: getattr(owner, name), owner)
        self.trace.captures.attribute(owner, name, value)
        return self._usable(value, f"'{name}'")

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        return self.item(self.peek(node.value), self.visit(node.slice))

    def item(self, owner: Any, key: object) -> Any:
        if type(owner) in (list, tuple, dict):
            value = owner[key]
        else:
            value = self.trace.run_python(lambda: owner[key], owner, key)
        self.trace.captures.item(owner, key, value)
        return self._usable(value, "this item")

    def visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def visit_List(self, node: ast.List) -> list[Any]:
        return self._items(node.elts, self.visit)

    def visit_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._items(node.elts, self.visit))

    def visit_Set(self, node: ast.Set) -> set[Any]:
        return set(self._items(node.elts, self.visit))

    def visit_Dict(self, node: ast.Dict) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            result.update({self.visit(key): self.visit(value)} if key else self.visit(value))
        return result

    def _items(self, nodes: list[ast.expr], evaluate: Callable[[ast.expr], Any]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items.extend(self.iterate(self.visit(node.value)))
            else:
                items.append(evaluate(node))
        return items

    def visit_GeneratorExp(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp
    ) -> Iterator[Any]:
        return self._comprehension(node.generators, node.elt)

    def visit_ListComp(self, node: ast.ListComp) -> list[Any]:
        return list(self.visit_GeneratorExp(node))

    def visit_SetComp(self, node: ast.SetComp) -> set[Any]:
        return set(self.visit_GeneratorExp(node))

    def visit_DictComp(self, node: ast.DictComp) -> dict[Any, Any]:
        pair = ast.copy_location(ast.Tuple([node.key, node.value]), node)
        return dict(self._comprehension(node.generators, pair))

    def _comprehension(self, clauses: list[ast.comprehension], element: ast.expr) -> Iterator[Any]:
        inner = copy.copy(self)
        inner.scopes = [*self.scopes, {}]
        return inner._generate(self.visit(clauses[0].iter), clauses, element)

    def _generate(
        self, items: Iterable[Any], clauses: list[ast.comprehension], element: ast.expr
    ) -> Iterator[Any]:
        clause, *rest = clauses
        for item in self.iterate(items):
            self.assign(clause.target, item)
            if not all(self.visit(test) for test in clause.ifs):
                continue
            if rest:
                yield from self._generate(self.visit(rest[0].iter), rest, element)
            else:
                yield self.visit(element)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> str:
        return FormattedText.of([self.visit(part) for part in node.values])

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        value = self.visit(node.value)
        spec = self.visit(node.format_spec) if node.format_spec else ""
        if isinstance(value, Symbolic):
            return Field.of(value, spec)
        if not spec and (text := FormattedText.spelling(value)):
            return text
        conversions: dict[int, Callable[[Any], str]] = {
            ord("r"): repr,
            ord("s"): str,
            ord("a"): ascii,
        }
        if node.conversion in conversions:
            value = conversions[node.conversion](value)
        return self.call(format, value, spec)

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
        if (left is None or right is None) and not isinstance(op, ast.Mod | ast.BitOr):
            raise CompileError(f"an operand is None{IF_NONE}")
        return self.call(getattr(operator, f"__{'i' * in_place}{_BINARY[type(op)]}__"), left, right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            truth = self.condition(node.operand)
            return scalars.logical_not(truth) if isinstance(truth, Scalar) else not truth
        return self.call(_UNARY[type(node.op)], self.visit(node.operand))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        operands = [(functools.partial(self.visit, value), value) for value in node.values]
        return self._short_circuit(operands, isinstance(node.op, ast.Or))

    def visit_Compare(self, node: ast.Compare) -> Any:
        values = [self.visit(node.left)]

        def compare(op: ast.cmpop, right: ast.expr) -> Any:
            values.append(self.visit(right))
            return self.call(comparisons.compare, type(op), *values[-2:])

        steps = zip(node.ops, node.comparators, strict=True)
        return self._short_circuit([(functools.partial(compare, *s), node) for s in steps], False)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        cases = []
        rest: ast.expr = node
        while isinstance(rest, ast.IfExp):
            test = functools.partial(self.condition, rest.test)
            cases.append((test, functools.partial(self.visit, rest.body)))
            rest = rest.orelse
        return self.first_of(cases, functools.partial(self.visit, rest))

    def visit_Call(self, node: ast.Call) -> Any:
        callee = self.visit(node.func)
        # An inlined function records its own reads, and `call` those of any other.
        args = self._items(node.args, self.peek)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = (self.peek if keyword.arg else self.visit)(keyword.value)
            for name, item in ({keyword.arg: value} if keyword.arg else value).items():
                if name in kwargs:
                    raise CompileError(f"the argument '{name}' is given twice")
                kwargs[name] = item
        if not callable(callee):
            raise CompileError(f"cannot call {describe(callee)}")
        if isinstance(callee, KernelFunction | Closure):
            return callee(*args, **kwargs)
        if (callee is any or callee is all) and len(args) == 1 and not kwargs:
            return self._any_or_all(self.iterate(self.trace.captures.use(args[0])), callee is any)
        if callee is getattr and len(args) == 2 and not kwargs:
            return self.attribute(*args)
        if len(args) == 1 and isinstance(args[0], Symbolic) and id(callee) in _OF_RUN_TIME:
            return _OF_RUN_TIME[id(callee)](args[0])
        if callee is bool and len(args) == 1:
            return self._truth(self.trace.captures.use(args[0]))
        if callee is isinstance:
            callee = comparisons.is_instance
        return plain_number(self.call(callee, *args, **kwargs))
