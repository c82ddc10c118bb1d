"""`lambda` and nested `def` in a kernel, against plain Python."""

import functools

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import Case, check, f32, i32
from e2e.python.sources import define, underlined


@tw.jit
def repeat(action, times):
    for i in range(times):
        if i != 1:
            action(i)


def twice(function):
    @functools.wraps(function)
    def wrapper(x):
        return function(function(x))

    return wrapper


@tw.jit
def binds_late(n):
    shift = lambda x: x + n  # noqa: E731
    first = shift(1)
    for _ in range(3):
        n = shift(n)
    late = [lambda: k * n for k in (1, 2)]  # noqa: B023
    early = [lambda k=k: k * n for k in (1, 2)]
    return first + shift(0) + 3 * late[0]() + 7 * early[0]()


@tw.jit
def takes_arguments(n):
    def mix(a, /, b=n * 2, *rest, c, d=5, **more):
        """Defaults are evaluated once."""
        return a + 10 * b + 100 * sum(rest) + c * d + sum(more.values())

    n += 1
    return mix(1, c=n) + mix(n, 2, 3, n, c=1, d=n, e=4, a=9) + mix(*[1, 2], **{"c": 3})


@tw.jit
def counts(n):
    total, seen = 0, [0, 0]

    def add(x):
        nonlocal total
        if x % 3 == 0:
            return
        total += x
        seen[1] += 1

    add(1)
    for i in range(n):
        add(i)
        if total > 40:
            break
    repeat(add, n)
    repeat(lambda i: add(i + total % 2), 4)
    while total < 70:
        add(7)
    return 100 * total + seen[1]


@tw.jit
def keeps_state_after_its_maker_returns(n):
    def counter(step):
        count = 0

        def tick():
            def inner():
                nonlocal count
                return (count := count + step)

            return inner()

        return tick

    a, b = counter(1), counter(n)
    for i in range(n):
        _ = a() if i % 2 else b()
    return 1000 * a() + b()


@tw.jit
def jumps_inside(n):
    i = 5

    def search(limit):
        for i in range(1, 9):
            for j in range(i):
                if j == 2:
                    continue
                if i * j > limit:
                    return 10 * i + j
        return -1

    total = 0
    for k in range(3):

        def scaled():
            return search(n * k) * 2  # noqa: B023

        total += scaled()
    return total + i


@tw.jit
def goes_to_plain_python(n):
    calls = 0

    def note(x):
        nonlocal calls
        if x > n:
            calls += 1
        return x * n

    @twice
    def grow(x):
        return x * 2 + 1 if x < 9 else x

    def power(k):
        return n * power(k - 1) if k else 1

    total = 0
    for i in range(3):
        pairs = sorted([(3, n), (1, i), (2, 4)], key=lambda pair: -pair[0])
        values = list(map(note, [value for _, value in pairs]))
        total += functools.reduce(lambda a, b: 3 * a + b, values)
        total += functools.partial(lambda a, b: a - b, i)(max(pairs, key=lambda p: p[0])[1])
    return total + 1000 * calls + grow(n) + power(3)


PROGRAMS = [
    binds_late,
    takes_arguments,
    counts,
    keeps_state_after_its_maker_returns,
    jumps_inside,
    goes_to_plain_python,
]


def test_closures_agree_with_python(target, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "repeat", repeat.fn)
        cases = [
            Case(f"{program.__name__}({n})", program, [i32(n)], i32(program.fn(n)))
            for program in PROGRAMS
            for n in (0, 3, 14)
        ]
    check(cases)


def test_closures_over_tiles(target):
    @tw.jit
    def kernel(x, out, n):
        xs, total = tw.global_tensor(x, [n, 37]), 0

        def add(row, activation=lambda t: tw.maximum(t, 0)):
            nonlocal total
            total += activation(tw.copy_in(xs, [row, 0], [37]))

        def masked():
            nonlocal total
            with tw.mask(count=30, other=-1):
                total = total * 2

        repeat(add, n)
        masked()
        tw.copy_out(total, tw.global_tensor(out, [37]), [0])

    x, out = np.random.default_rng(0).integers(-9, 9, (5, 37)).astype(f32), np.zeros(37, f32)
    kernel[1](x, out, 5)
    expected = 2 * np.maximum(x[[0, 2, 3, 4]], 0).sum(0)
    np.testing.assert_array_equal(out, np.where(np.arange(37) < 30, expected, -1))


def test_what_only_a_closure_reads_compiles_the_kernel_again():
    gain, table = 2, {"bias": 1}

    @tw.jit
    def kernel(out):
        def value(*tables, default=table):
            return gain + tables[0]["bias"] + default["bias"]

        tw.copy_out(value(table), tw.global_tensor(out, [1]), [0])

    out = np.zeros(1, i32)
    for gain, table["bias"] in (2, 1), (5, 1), (5, 10):
        kernel[1](out)
        assert out[0] == gain + 2 * table["bias"]


def test_a_parameter_takes_its_dtype_and_a_number_stays_static():
    @tw.jit
    def kernel(n):
        def widen(x: tw.int64, size: int, scale: float):
            assert x.dtype is tw.int64 and size * scale == 2

        widen(n, 4, 0.5)

    assert "extsi" in kernel.compile(1).ir


REFUSED = [
    ("f = (lambda: 1) if n else (lambda: 2)", "only run-time values", None),
    ("(lambda a: a)(1, 2)", "cannot call <lambda>: too many", "(lambda a: a)(1, 2)"),
    ("def f():\n  x = x + 1\nx = 1\nf()", "'x' is used before it is assigned", "x"),
    ("f = lambda: y\nf()\ny = 1", "'y' is used before it is assigned", "y"),
    ("f = lambda: f()\nf()", "nest deeper than", None),
    ("def f():\n  yield 1\nf()", "`yield` is not supported", "yield 1"),
    ("@tw.jit\ndef f():\n  pass", "remove `jit`", "tw.jit"),
    ("sorted([1, 2], key=lambda k: k * n)", "neither true nor false", None),
    ("def f():\n  nonlocal y\n  if n:\n    y = 1\nf()\ny = 2", "give it a value before", "y = 1"),
    (
        "def f():\n  nonlocal n\n  n += 1\nKEPT.append(f)\ncall_kept(3)",
        "cannot carry it",
        "n += 1",
    ),
]


@pytest.mark.parametrize(("body", "problem", "place"), REFUSED)
def test_refusals(body, problem, place):
    helper = "@tw.jit\ndef call_kept(n):\n    for _ in range(n):\n        KEPT[0]()\n"
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    kernel = define(f"{helper}@tw.jit\ndef kernel(n):\n{lines}", KEPT=[])
    with pytest.raises(tw.CompileError, match=problem) as error:
        kernel[1](1)
    assert place in (None, underlined(str(error.value))[0])


def test_a_variable_from_outside_the_kernel_cannot_be_assigned():
    count = 0

    @tw.jit
    def kernel():
        nonlocal count
        count += 1

    with pytest.raises(tw.CompileError, match="from outside the kernel") as error:
        kernel[1]()
    assert underlined(str(error.value)) == ["nonlocal count"]
