"""Chains of conditions, which evaluate only as much as Python would: `elif`, `and`, `any`."""

from __future__ import annotations

import abc
import ast
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .._language.values import Scalar
from . import control_flow
from .python_state import MISSING
from .trace import Trace

#: What an expression may be made of and still neither fault nor cost much.
_HARMLESS = (
    *(ast.Name, ast.Constant, ast.Load, ast.Compare, ast.cmpop, ast.BoolOp, ast.boolop),
    *(ast.UnaryOp, ast.unaryop, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr),
)

#: A longer chain of run-time conditions is not nested, but picks its arm by bisection.
_MOST_NESTED_ARMS = 8

Thunk = Callable[[], Any]


class Conditions(abc.ABC):
    def __init__(self, trace: Trace, scopes: control_flow.Scopes) -> None:
        self.trace = trace
        self.scopes = scopes

    @abc.abstractmethod
    def _truth(self, value: Any, node: ast.expr | None = None) -> bool | Scalar: ...

    def branch(self, condition: bool | Scalar, then: Thunk, otherwise: Thunk) -> Any:
        if not isinstance(condition, Scalar):
            return then() if condition else otherwise()
        return control_flow.branch(self.trace, self.scopes, condition, then, otherwise)

    def first_of(self, cases: Sequence[tuple[Thunk, Thunk]], otherwise: Thunk) -> Any:
        """Runs the arm of the first case whose test holds, as `if`, `elif` and `else` do."""
        for at, (test, arm) in enumerate(cases):
            condition, rest = test(), cases[at + 1 :]
            if condition is True:
                return arm()
            if condition is not False and len(rest) < _MOST_NESTED_ARMS:
                return self.branch(
                    condition, arm, functools.partial(self.first_of, rest, otherwise)
                )
            if condition is not False:
                return self._dispatch(condition, arm, rest, otherwise)
        return otherwise()

    def _dispatch(
        self, condition: Scalar, first: Thunk, rest: Sequence[tuple[Thunk, Thunk]], last: Thunk
    ) -> Any:
        """Finds the number of the arm to run, one test after another, and then runs it."""
        arms, outcomes = [first], []

        def number_from(test: Thunk) -> Any:
            outcomes.append(test())
            return self.branch(outcomes[-1], lambda: len(arms), lambda: len(arms) + 1)

        chosen = self.branch(condition, lambda: 0, lambda: 1)
        for test, arm in rest:
            is_next, so_far = chosen == len(arms), chosen
            number = self.branch(is_next, functools.partial(number_from, test), lambda: so_far)  # noqa: B023
            if outcomes[-1] is True:
                last = arm
                break
            if outcomes[-1] is not False:
                arms.append(arm)
                chosen = number
        arms.append(last)

        def run(low: int, high: int) -> Any:
            middle = (low + high) // 2
            if middle == low:
                return arms[low]()
            return self.branch(chosen < middle, lambda: run(low, middle), lambda: run(middle, high))

        return run(0, len(arms))

    def _short_circuit(self, operands: Sequence[tuple[Thunk, ast.expr]], stops_at: bool) -> Any:
        """`and` or `or`: the first operand whose truth is `stops_at`, or else the last."""
        for at, (evaluate, node) in enumerate(operands[:-1]):
            value = evaluate()
            truth = self._truth(value, node)
            if truth is stops_at:
                return value
            if not isinstance(truth, Scalar):
                continue
            later = operands[at + 1 :]
            rest: Thunk = functools.partial(self._short_circuit, later, stops_at)
            if all(isinstance(part, _HARMLESS) for _, text in later for part in ast.walk(text)):
                right = rest()
                if value is truth and isinstance(right, Scalar) and right.dtype is truth.dtype:
                    return truth | right if stops_at else truth & right
                rest = functools.partial(_same, right)
            arms = rest, functools.partial(_same, value)
            return self.branch(truth, *(arms[::-1] if stops_at else arms))
        return operands[-1][0]()

    def _any_or_all(self, pending: Iterator[Any], stops_at: bool) -> bool | Scalar:
        is_over = False

        def following() -> bool | Scalar:
            nonlocal is_over
            item = next(pending, MISSING)
            truth = not stops_at if item is MISSING else self._truth(item)
            is_over = item is MISSING or truth is stops_at
            return truth

        result: bool | Scalar = not stops_at
        while not is_over:
            arms = following, functools.partial(_same, stops_at)
            result = self.branch(result, *(arms[::-1] if stops_at else arms))
        return result


def _same(value: Any) -> Any:
    return value
