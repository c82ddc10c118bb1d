"""Python inside a kernel. Scalar programs also run as plain Python, for their expected values."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import Case, check, f16, f32, i32, i64, sample


@tw.jit
def loops(n):
    total = 0
    for i in range(n):
        for j in range(i, n, 2):
            total += i * j
    for i in range(n, -3, -2):
        total = total * 2 + i
    for i in range(0, 3 * (n - 2), n - 2 if n != 2 else 1):
        total += i
    return total


@tw.jit
def last_index(n):
    i = -1
    for i in range(n):  # noqa: B007
        pass
    return i


@tw.jit
def swaps(n):
    a = b = n
    older, old = 0, 1
    for i in range(n, unroll_factor=2):
        a, b = b + 1, a
        older, old = old, i
    return a * 1000 + b * 100 + older * 10 + old


@tw.jit
def collatz(n):
    steps, value = 0, n + 1
    while value != 1 and steps < 50:
        value = value * 3 + 1 if value & 1 else value // 2
        steps += 1
    return steps


@tw.jit
def branches(n):
    result = 1
    if n:
        result = 2
    if n > 4:
        both = 10
    elif 1 < n <= 3 or not n:
        both = 20
    else:
        both, result = 30, result + 5
    return result + both


@tw.jit
def bump(items, by):
    items[0] += by


@tw.jit
def containers(n):
    items, state, table = [0, 1], (0, [n, 2]), {"k": 1}
    alias = items
    for i in range(n):
        bump(items, i)
        state = (state[0] + 1, [x * 2 for x in state[1]])
        if i > 1:
            items[1] *= 3
            table["k"] += i
    pair = [1, 2]
    for i in range(n):
        pair[0] += i
        if i & 1:
            pair = [pair[1], pair[0] * 2]
    return pair[0] * 100 + alias[0] + alias[1] + state[0] + sum(state[1]) + table["k"]


@tw.jit
def statics(n):
    width, flag = 4, False
    for _ in range(n):
        if flag:
            width += 1
    first, *rest = [i * x for i, x in enumerate(range(1, width + 1)) if x != 2]
    total: int = first + len(f"{width:03d}{rest!r}")
    for a, b in zip(rest, reversed(rest), strict=True):
        if a > 100:
            break
        if a == b or 0 < a < 3:
            continue
        total += a * n - b
    return max([total, 3, n], default=0) + min(n, 2) + (width in (3, 4) and rest is not None)


@tw.jit
def power(x, k: tw.ConstExpr[int] = 3):
    if k == 0:
        return 1
    return x * power(x, k - 1)


@pytest.fixture
def in_python(monkeypatch):
    """Runs a jit function as the Python that it is written in."""

    def run(function, *args):
        with monkeypatch.context() as patch:
            patch.setitem(globals(), "range", lambda *bounds, **_: tw.static_range(*bounds))
            for helper in (bump, power):
                patch.setitem(globals(), helper.__name__, helper.fn)
            return function.fn(*args)

    return run


def test_scalar_programs_agree_with_python(target, in_python):
    check(
        [
            Case(f"{program.__name__}({n})", program, [i32(n)], i32(in_python(program, n)))
            for program in (loops, last_index, swaps, collatz, branches, containers, statics, power)
            for n in (0, 2, 5)
        ]
    )


@tw.jit
def fibonacci(x, n):
    a, b = x, x + 1
    for _ in range(n, unroll_factor=2):
        a, b = b, a + b
    return a - x


@tw.jit
def list_of_tiles(x, n):
    sums = [tw.zeros_like(x) for _ in range(3)]
    for i in range(n):
        for j in tw.static_range(3):
            sums[j] += x * j + i
    return sum(sums)


@tw.jit
def sum_from(x, n, start: tw.ConstExpr):
    total = start
    for _ in range(n):
        for _ in range(2):
            total += x.sum()
    return total


@tw.jit
def number_becomes_tile(x, n):
    best = float("-inf")
    for i in range(n):
        best = max(best, x * i)
    return best


@tw.jit
def chosen(x, n):
    y = x
    if n > 2:
        y = -x
    return y if n else tw.zeros_like(x)


@tw.jit
def halve_until_small(x):
    while x.abs().max() > 1:
        x = x / 2
    return x


@tw.jit
def scratch_changes_shape(x, n):
    total, part = x * 0, x
    for _ in range(n):
        part = x[0]
        total += part
    return total


@tw.jit
def masked(x, n):
    with tw.mask(count=n, other=-1):
        y = x + x
    with tw.mask(bits=[0, 0b101]):
        z = abs(x)
    return y + z


@tw.jit
def long_loop(start):
    last = 0
    for i in range(start, start + 3):
        last = i
    return last


def test_tiles_are_carried(target):
    x = sample((2, 5), i32).astype(f32)
    lanes = np.arange(10).reshape(2, 5)
    under_masks = np.where(lanes < 7, 2 * x, -1) + np.where(np.isin(lanes, [0, 2]), abs(x), 0)
    check(
        [
            Case("fibonacci", fibonacci, [x, i32(5)], 7 * x + 5),
            Case("no iterations", fibonacci, [x, i32(0)], 0 * x),
            Case("list", list_of_tiles, [x, i32(3)], 9 * x + 9),
            Case("from 0.0", lambda x, n: sum_from(x, n, 0.0), [f16(x), i32(3)], 6 * x.sum()),
            Case("from 0", lambda x, n: sum_from(x, n, 0), [x / 4, i32(3)], 1.5 * x.sum()),
            Case("number", number_becomes_tile, [x, i32(3)], np.maximum(2 * x, 0)),
            *(Case(f"if {n}", chosen, [x, i32(n)], x * k) for n, k in [(0, 0), (1, 1), (3, -1)]),
            Case("while", halve_until_small, [f32([1, -7])], f32([1, -7]) / 8),
            Case("scratch", scratch_changes_shape, [x, i32(2)], x * 0 + 2 * x[0]),
            Case("mask", masked, [x, i32(7)], under_masks),
            Case("int64 index", long_loop, [i64(2**40)], i64(2**40 + 2)),
        ]
    )


def test_a_helper_sees_the_statics_of_each_call_and_its_numbers_as_scalars():
    @tw.jit
    def half(x):
        return x / 2

    def plain(x):
        return power(x, 2) + power(x, k=4)

    check(
        [
            Case("statics", plain, [i32(3)], i32(90)),
            Case("a number", lambda: half(7), [], f32(3.5)),
            Case("ConstExpr(v)", lambda: tw.cast(half(tw.ConstExpr(7)), tw.float32), [], f32(3.5)),
        ]
    )


def test_static_print_speaks_once_though_a_loop_is_built_twice(capsys):
    @tw.jit
    def kernel(n):
        items = [0]
        for i in range(n):
            tw.static_print("item", items[0], sep="=")
            items[0] += i

    kernel[1](3)
    assert capsys.readouterr().out == "item=<a run-time int32>\n"
