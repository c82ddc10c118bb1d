"""What is made from an accumulator is a value, which later products leave alone."""

import contextlib
import inspect

import numpy as np
import tilewright as tw
from e2e.python.cases import Case, check, f16, f32, i32, sample

VIEWS = {
    "cast": lambda acc: acc.to(tw.float32),
    "to L0C": lambda acc: acc.to("L0C"),
    "to UB": lambda acc: acc.to("UB"),
    "copy": tw.copy,
    "plus": lambda acc: +acc,
    "reshape": lambda acc: acc.reshape(acc.shape),
    "broadcast": lambda acc: acc.broadcast_to(acc.shape),
    "transpose": lambda acc: acc.transpose(0, 1),
    "subscript": lambda acc: acc[:],
    "concat": tw.concat,
    "times one": lambda acc: acc * 1,
}


@tw.jit
def sum_of_one(acc):
    return sum([acc])


@tw.jit
def kept(a, n, view: tw.ConstExpr):
    acc = tw.zeros_acc([16, 16], tw.float32)
    tw.matmul_acc(acc, a, a)
    before = view(acc) if view else acc if n else acc * 0
    for _ in range(n):
        tw.matmul_acc(acc, a, a)
    return acc - before * 2


def test_a_view_keeps_its_value(target):
    a = sample((16, 16), i32, -3, 3).astype(f16)
    product = a.astype(f32) @ a.astype(f32)
    views = VIEWS | {"sum": sum_of_one, "chosen": None}
    check(
        [
            Case(name, lambda a, n, view=view: kept(a, n, view), [a, i32(2)], product)
            for name, view in views.items()
        ]
    )


def test_no_function_hands_an_accumulator_back():
    functions = {name: getattr(tw, name) for name in tw.__all__ if name != "buffer"}
    language = {
        name: function
        for name, function in functions.items()
        if inspect.isfunction(function) and "._language." in function.__module__
    }

    def try_each():
        tried, returned = set(), set()
        for dtype in (tw.float32, tw.int32):
            acc = tw.zeros_acc([16, 16], dtype)
            for name, function in language.items():
                for rest in [(), (0,), (1,), (0, 1), (acc,), (acc.shape,), (dtype,)]:
                    with contextlib.suppress(tw.CompileError, TypeError):
                        result = function(acc, *rest)
                        tried.add(name)
                        parts = result if isinstance(result, tuple) else [result]
                        returned |= {name for part in parts if part is acc}
        raise LookupError(len(tried) > 50, sorted(returned))

    @tw.jit
    def kernel():
        try_each()

    with np.testing.assert_raises_regex(tw.CompileError, r"LookupError: \(True, \[\]\)"):
        kernel[1]()
