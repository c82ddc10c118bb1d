"""The functions that a kernel defines in itself, with `lambda` or `def`, and what their names mean.

A closure holds the very dicts of variables that surround it. So a loop or a branch that can reach
the closure carries what it assigns with `nonlocal`, as it does the items of any dict.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import _ir
from .._errors import CompileError
from .python_state import Interpreted

MOST_CALL_DEPTH = 64

Definition = ast.FunctionDef | ast.Lambda


class Closure(Interpreted):
    """Plain Python may call one too, as `sorted` does its key."""

    __slots__ = ("__dict__", "_defaults", "_run", "_scopes", "_signature")

    def __init__(
        self,
        node: Definition,
        evaluate: Callable[[ast.expr], Any],
        scopes: Sequence[dict[str, Any]],
        run: Callable[[Closure, dict[str, Any]], Any],
    ) -> None:
        self.__name__ = self.__qualname__ = getattr(node, "name", "<lambda>")
        self._scopes, self._run = scopes, run
        declared = list(parameters_of(node.args))
        self._defaults = {name.arg: evaluate(value) for name, _, value in declared if value}
        self._signature = inspect.Signature(
            [
                inspect.Parameter(name.arg, kind, default=... if value else inspect.Parameter.empty)
                for name, kind, value in declared
            ]
        )

    def __repr__(self) -> str:
        return f"the function {self.__name__}"

    def _holds(self) -> Iterable[object]:
        return *self._scopes, self._defaults

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        bound = bind(self._signature, self.__name__, args, kwargs)
        given = dict(bound.arguments)
        bound.apply_defaults()
        return self._run(self, bound.arguments | self._defaults | given)


def bind(
    signature: inspect.Signature, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> inspect.BoundArguments:
    """The arguments of a call that is about to be inlined."""
    if len(_ir.builder().position.chain()) > MOST_CALL_DEPTH:
        raise CompileError(f"calls to {name} nest deeper than the limit of {MOST_CALL_DEPTH}")
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        raise CompileError(f"cannot call {name}: {error}") from None


def parameters_of(given: ast.arguments) -> Iterator[tuple[ast.arg, Any, ast.expr | None]]:
    """Each parameter with its kind and its default."""
    kinds, positional = inspect.Parameter, given.posonlyargs + given.args
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    for name, default in zip(positional, defaults, strict=True):
        is_named = name in given.args
        yield name, kinds.POSITIONAL_OR_KEYWORD if is_named else kinds.POSITIONAL_ONLY, default
    if given.vararg:
        yield given.vararg, kinds.VAR_POSITIONAL, None
    for name, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        yield name, kinds.KEYWORD_ONLY, default
    if given.kwarg:
        yield given.kwarg, kinds.VAR_KEYWORD, None


def body_of(node: Definition) -> list[ast.stmt]:
    if isinstance(node, ast.FunctionDef):
        return node.body
    return [ast.copy_location(ast.Return(node.body), node.body)]


class Names(NamedTuple):
    """Python decides from a function's text whose variable each name is."""

    local: frozenset[str]
    enclosing: frozenset[str]


def names_in(body: Iterable[ast.stmt]) -> Names:
    assigned, enclosing = set(), set()
    pending: list[ast.AST] = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                assigned.add(node.id)
        elif isinstance(node, ast.Nonlocal):
            enclosing.update(node.names)
        elif isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif isinstance(node, ast.FunctionDef):
            assigned.add(node.name)
            pending += [node.args, *node.decorator_list]
        elif isinstance(node, ast.Lambda):
            pending.append(node.args)
        else:
            pending += ast.iter_child_nodes(node)
    return Names(frozenset(assigned - enclosing), frozenset(enclosing))
