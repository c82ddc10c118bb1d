"""`return`, `break`, `continue`, `and` and `or` under run-time conditions, against plain Python."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import Case, check, f32, i32
from e2e.python.sources import define


@tw.jit
def first_multiple(n):
    for i in range(1, 50):
        if i * n % 7 == 3:
            return i, i * n
    return -1, 0


@tw.jit
def returns_from_a_nest(n):
    for i in range(6):
        for j in range(i):
            if i * j > 3 * n:
                return 10 * i + j
            if j == n:
                break
    return sum(first_multiple(n))


@tw.jit
def skips(n):
    total, i = 0, -1
    for i in range(12, 0, -1):
        if i == n:
            break
        elif i % 3 == 0:
            if n > 2:
                continue
            total += 100
        step = 2 * i
        total += step
    else:
        total = -total
    return total * 100 + i


@tw.jit
def endless(n):
    steps = 0
    while True:
        steps += 1
        if n <= 1:
            return steps
        n = n // 2


@tw.jit
def expanded(n):
    total = 0
    for k, weight in enumerate([3, 5, 7, 11]):
        if k == n:
            break
        if k + 2 == n:
            continue
        total += weight
    return total * 10 + k


@tw.jit
def near_the_limit(n):
    count = 0
    for _ in range(2**31 - 9, 2**31 - 1, 5):
        count += 1
        if count > n:
            break
    return count


@tw.jit
def gives_an_operand(n):
    return (n or 7) * 100 + (n and n + 1) * 10 + (0 < n < 3 or n == 5 and 3)  # noqa: RUF021


@tw.jit
def searches(n):
    found = [n in {1, 2}, n not in (0, 5), 5 in [n, 1], n in range(2, 9, 3), n in {0: "a"}]
    found += [(n, 1) == (2, 1), [n] != [0], 3 in range(n), (n, 0) in [(5, 0), (1, 1)]]
    found += [any(n == k for k in (1, 5)), all([n > 0, n < 4]), all([]), any(k > 1 for k in [n])]
    return sum((1 if hit else 0) << at for at, hit in enumerate(found))


@tw.jit
def assigns_after_a_jump(n):
    total = 0
    for i in range(n):
        if i > 1:
            if i % 2:
                if i == 3:
                    continue
                if i == 9:
                    break
            term = i * i
        else:
            term = 100
        total += term
    if n > 1:
        if n == 5:
            return -1
        last = 7
    else:
        last = n
    return total + last


PROGRAMS = [
    assigns_after_a_jump,
    returns_from_a_nest,
    skips,
    endless,
    expanded,
    near_the_limit,
    gives_an_operand,
    searches,
]


def test_jumps_agree_with_python(target, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "first_multiple", first_multiple.fn)
        cases = [
            Case(f"{program.__name__}({n})", program, [i32(n)], i32(program.fn(n)))
            for program in PROGRAMS
            for n in (0, 2, 5, 14)
        ]
    check(cases)


@tw.jit
def first_large_row(x, limit):
    for scale in range(1, 5):
        if (x * scale).max() > limit:
            return x * scale
    return x * 0


def test_a_tile_is_returned_from_a_loop(target):
    x = f32([1, 2, 3])
    check([Case(f"{n}", first_large_row, [x, f32(n)], x * k) for n, k in [(2, 1), (7, 3), (99, 0)]])


def test_the_right_side_runs_only_if_it_is_needed(target):
    @tw.jit
    def count(x, out, n):
        xs, total = tw.global_tensor(x, [n]), 0
        if tw.block_idx() > 0:
            return
        for i in range(n + 3):
            total += 1 if i < n and tw.copy_in(xs, [i]) > 0 else 0
            total += 10 if i >= n or tw.copy_in(xs, [i]) > 0 else 0
            total += 100 if n > i > tw.copy_in(xs, [i]) else 0
        if all(i < n and tw.copy_in(xs, [i]) < 9 for i in tw.static_range(80)):
            total = -1
        tw.copy_out(total, tw.global_tensor(out, [1]), [0])

    out = np.zeros(1, i32)
    count[2](i32([3, -1, 4]), out, 3)
    assert out[0] == 2 + 50 + 100


def chain(form, arms=70):
    if form == "elif":
        tests = "".join(f"    elif n == {k}:\n        y = {k * k}\n" for k in range(1, arms))
        return f"    if n == 0:\n        y = 0\n{tests}    else:\n        y = -1\n    return y\n"
    if form == "return":
        tests = "".join(f"    if n == {k}:\n        return {k * k}\n" for k in range(arms))
        return f"{tests}    return -1\n"
    return f"    return {''.join(f'{k * k} if n == {k} else ' for k in range(arms))}-1\n"


@pytest.mark.parametrize("form", ["elif", "return", "expression"])
@pytest.mark.parametrize("annotation", ["", ": tw.ConstExpr"])
def test_long_chains_of_conditions(target, form, annotation):
    pick = define(f"@tw.jit\ndef kernel(n{annotation}):\n{chain(form)}")

    @tw.jit
    def kernel(out):
        for n in tw.static_range(68, 72) if annotation else range(72):
            tw.copy_out(pick(n), tw.global_tensor(out, [72]), [n])

    expected = i32([k * k for k in range(70)] + [-1, -1])
    out = expected * (np.arange(72, dtype=i32) < (68 if annotation else 0))
    kernel[1](out)
    np.testing.assert_array_equal(out, expected)


def test_a_nest_is_built_twice_however_deep(capsys):
    lines = ["@tw.jit", "def kernel(n):"]
    for depth in range(1, 9):
        lines += ["    " * depth + text for text in (f"s{depth} = [0]", "for _ in range(n):")]
        lines.append("    " * (depth + 1) + f"s{depth}[0] += 1")
    kernel = define("\n".join([*lines, "    " * 9 + "note()\n"]), note=lambda: print("built"))
    kernel[1](1)
    assert capsys.readouterr().out == "built\n" * 2
