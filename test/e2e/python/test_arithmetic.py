"""Arithmetic is Python's and NumPy's, for scalars and tiles alike, on every target."""

import functools
import math
import operator
import random
import re

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import Case, bf16, check, f16, f32, i8, i16, i32, i64, sample
from e2e.python.operator_tables import Table, every_case, problems_of
from e2e.python.targets import CHIPS, QUICKEST
from tilewright import _ir, _rules

MOST, LEAST = 2**31 - 1, -(2**31)


def both(name, function, inputs, expected):
    """The case on scalars, and on tiles of them."""
    tiles = [np.full(5, x) for x in inputs]
    yield Case(f"{name}, scalars", function, inputs, expected)
    yield Case(f"{name}, tiles", function, tiles, np.full(5, expected))


def test_every_operator_on_every_kind_of_operand(target):
    cases = random.Random(target).sample(every_case(), 400 if target == QUICKEST else 80)
    tables = [Table(*case) for case in cases]
    batches = [tables[at : at + 40] for at in range(0, len(tables), 40)]
    assert [problem for batch in batches for problem in problems_of(batch)] == []


def test_division(target):
    ramp = np.arange(-9, 10, dtype=i32)
    check(
        [
            *both("7 / 2", operator.truediv, [i32(7), i32(2)], f32(3.5)),
            *both("div", tw.div, [i32(-7), i32(2)], i32(-3)),
            *both("-7 // 2", operator.floordiv, [i32(-7), i32(2)], i32(-4)),
            *both("-7 % 2", operator.mod, [i32(-7), i32(2)], i32(1)),
            *both("7 % -2", operator.mod, [i32(7), i32(-2)], i32(-1)),
            *both("7.0 // 2", lambda x: x // 2, [f32(7)], f32(3)),
            *both("7.5 % 2", lambda x: x % 2, [f32(7.5)], f32(1.5)),
            *both("1 // 0.1", operator.floordiv, [f32(1), f32(0.1)], f32(9)),
            *both("ceildiv below zero", tw.ceildiv, [i32(-6), i32(3)], i32(-2)),
            *both("ceildiv at the top", tw.ceildiv, [i32(MOST), i32(2)], i32(2**30)),
            *both("divmod", lambda x: operator.sub(*divmod(x, 4)), [i32(-7)], i32(-3)),
            Case("a ramp", lambda: tw.arange(-9, 10) // 3 * 10, [], ramp // 3 * 10),
            Case(
                "a ramp from 0", lambda: (tw.arange(19) % 7 - 9) // 2, [], ((ramp + 9) % 7 - 9) // 2
            ),
            Case(
                "a ramp that wraps", lambda: tw.arange(19) * 2**30 % 7, [], (ramp + 9) * 2**30 % 7
            ),
        ]
    )
    assert [tw.ceildiv(x, y) for x, y in [(-6, 3), (7, 2), (7, -2), (0, 5)]] == [-2, 4, -3, 0]


def test_float_remainders_are_exact_at_any_ratio(target):
    bits = np.random.default_rng(0).integers(LEAST, MOST, (2, 1500), dtype=i32)
    bits[1, :200] >>= np.arange(200) % 31
    bits[0, 200:700] = bits[1, 200:700] // 2 + (bits[0, 200:700] >> 2)
    x, y = bits.view(f32)
    with np.errstate(all="ignore"):
        check([Case(f.__name__, f, [x, y], f(x, y)) for f in (operator.mod, operator.floordiv)])


def test_float64_scalars_keep_their_precision():
    @tw.jit
    def kernel(pairs, results, n):
        xs, ys = tw.global_tensor(pairs, [n, 2]), tw.global_tensor(results, [n, 5])
        for i in range(n):
            x, y = tw.copy_in(xs, [i, 0]), tw.copy_in(xs, [i, 1])
            for at, value in enumerate([x % y, x // y, tw.floor(x), tw.ceil(x), x + 0.1]):
                tw.copy_out(value, ys, [i, at])

    rng = np.random.default_rng(0)
    pairs = rng.integers(-(2**63), 2**63 - 1, (600, 2)).view(np.float64)
    pairs[:200] = rng.uniform(-1e9, 1e9, (200, 2)) * [1, 1e-7]
    results, (x, y) = np.zeros((600, 5)), pairs.T
    kernel[1](pairs, results, 600)
    with np.errstate(all="ignore"):
        np.testing.assert_equal(results.T, [x % y, x // y, np.floor(x), np.ceil(x), x + 0.1])


def test_promotion(target):
    big, small, hundred = f16([60000, 1]), f16([1000, 3]), i8([100, -100])
    tenth, odd = sample(40, f16), i32(16_777_219)
    check(
        [
            *both("NaN", lambda x: x != x, [f32(np.nan)], np.True_),
            *both("i * 0.5", lambda i: i * 0.5, [i32(3)], f32(1.5)),
            *both("int8 + int32", operator.add, [i8(1), i32(300)], i32(301)),
            *both("int32 + int8", operator.add, [i32(300), i8(1)], i32(301)),
            *both("True * 1000", lambda t: t * 1000 + 1000 * t, [np.True_], i32(2000)),
            *both("f16 + bf16", operator.add, [f16(1), bf16(1e6)], f32(bf16(1e6)) + 1),
            *both("nearest even", lambda i: i.to(tw.float32), [odd], f32(16_777_220)),
            *both("a narrowing cast", lambda i: i.to(tw.int8), [i32(300)], i8(127)),
            *both("an int and its float", operator.lt, [odd, f32(16_777_220)], np.True_),
            *both("a reciprocal", lambda i: i**-2, [i32(4)], f32(1 / 16)),
            Case("a tiny number", lambda x: x * 1e-8, [big], f16([0.0006, 0])),
            Case("a tiny scalar", operator.mul, [big, f32(1e-8)], f16([0.0006, 0])),
            Case("a huge number", lambda x: x / 1e5, [small], f16([0.01, 3e-5])),
            Case("a huge count", operator.truediv, [small, i32(100_000)], f16([0.01, 3e-5])),
            Case("a normal scalar", operator.mul, [tenth, f32(0.1)], tenth * f16(0.1)),
            Case("a wide bound", operator.lt, [hundred, i32(300)], np.ones(2, bool)),
            Case("a wide cap", tw.minimum, [hundred, i32(300)], hundred),
            Case("sqrt of integers", tw.sqrt, [i32([4, 9])], f32([2, 3])),
            Case("floor keeps the dtype", tw.floor, [f16(-1.5)], f16(-2)),
            Case("where", lambda m, n: tw.where(m, n, 0.5), [i8([2, 0]), hundred], f32([100, 0.5])),
        ]
    )


def test_a_number_given_to_a_helper_keeps_a_narrow_tile_narrow():
    @tw.jit
    def scaled(tile, gain):
        return tile * gain

    x = f16([60000, 3])
    for gain, is_widened in [(0.1, False), (1e-8, True)]:
        function = functools.partial(lambda gain, tile, _: scaled(tile, gain), gain)
        assert ("xf32" in apply_and_store.compile(np.resize(x, 8), 0, function).ir) == is_widened
        check([Case(f"{gain}", function, [x, i32(0)], f16(x * f32(gain)), 1)])


def test_narrow_sums_are_int32(target):
    x, y = np.full(64, 100, i8), np.full((3, 5), 3000, i16)
    check(
        [
            Case("sum", lambda x: x.sum().to(tw.int32), [x], i32(6400)),
            Case("rows", lambda y: (y * 10).sum(1), [y], np.full(3, 150_000, i32)),
            Case("product", lambda x: x[:3].prod(), [x], i32(10**6)),
            Case("running", tw.cumsum, [x], x.cumsum(dtype=i32)),
            Case("maximum", tw.reduce_max, [x], i8(100)),
        ]
    )


@tw.jit
def python_numbers(x):
    digits = [int(x), round(x), math.floor(x), math.ceil(x), math.trunc(x), int(float(int(x)) / 2)]
    return sum(digit * 100**at for at, digit in enumerate(digits[:3])) + sum(digits[3:])


def test_python_functions_of_scalars(target):
    values = [f32(-2.5), f32(-3.5), f32(0.5), f32(2.75), f16(1.5), f32(-7), i8(9)]
    cases = [Case(f"{x}", python_numbers, [x], i32(python_numbers.fn(x.item()))) for x in values]
    cases += [
        Case("~", operator.invert, [i16(5)], i16(-6)),
        Case("a static power", lambda i: i**5, [i32(-3)], i32(-243)),
        Case("an integer power", operator.pow, [i64(3), i32(30)], i64(3**30)),
        Case("a power of two", lambda i: 2**i, [i32(20)], i32(2**20)),
        Case("a float power", lambda x: x**1.5, [f32(4)], f32(8), 8),
        Case("truths add up", lambda i: sum(i > k for k in range(5)), [i32(3)], i32(3)),
    ]
    check(cases)


def test_booleans(target):
    @tw.jit
    def kernel(flags, out, counts, is_on):
        source, results = tw.global_tensor(flags, [300]), tw.global_tensor(out, [6, 300])
        t = tw.copy_in(source, [0], [300])
        assert t.dtype is tw.bool_ and is_on.dtype is tw.bool_
        shifted = tw.copy_in(source, [7], [300], pad_value=True)
        seen = tw.zeros([300], bool)
        for i in range(3):
            seen = seen | tw.copy_in(source, [i], [300], pad_value=False)
        backwards = tw.reindex(t, tw.arange(299, -1, -1))
        for row, value in enumerate([~t, t + shifted, t * is_on, seen, backwards]):
            tw.copy_out(value, results, [row, 0])
        tw.copy_out(~tw.copy_in(source, [0]), results, [5, 0])
        tw.copy_out(256, results, [5, 1])
        tw.copy_out(tw.copy(t, [3], [9]), results, [5, 2])
        tw.copy_out(t.sum(), tw.global_tensor(counts, [301]), [0])
        tw.copy_out(t.cumsum(), tw.global_tensor(counts, [301]), [1])

    t = np.random.default_rng(0).random(300) < 0.7
    out, counts = np.zeros((6, 300), bool), np.zeros(301, i32)
    kernel[1](t, out, counts, True)
    padded = np.pad(t, (0, 2))
    last = np.pad(np.concatenate([[~t[0], True], t[3:12]]), (0, 289))
    rows = [~t, t + np.append(t[7:], [True] * 7), t, t | padded[1:-1] | padded[2:], t[::-1], last]
    np.testing.assert_array_equal(out.view(i8), rows)
    np.testing.assert_array_equal(counts, [t.sum(), *t.cumsum()])


def test_a_bool_array_is_not_taken_for_the_int8_array_before_it(target):
    @tw.jit
    def invert(p):
        rows, order = tw.global_tensor(p, [2, 32]), tw.arange(1, -1, -1)
        tw.scatter(~tw.gather(rows, [0], 0, order), 0, order, rows, [0])

    for x in [np.arange(64).astype(i8) % 2, np.arange(64) % 2 == 1]:
        expected = ~x
        invert[1](x)
        np.testing.assert_array_equal(x.view(i8), expected.view(i8))


@tw.jit
def apply_and_store(p, s, FUNCTION: tw.ConstExpr):
    tensor = tw.global_tensor(p, [8])
    tw.copy_out(FUNCTION(tw.copy_in(tensor, [0], [8]), s), tensor, [0])


@tw.jit
def doubled_under_a_mask(tile, other):
    with tw.mask(count=3, other=other):
        doubled = tile + tile
    return doubled


@pytest.mark.parametrize(
    ("function", "good", "bad", "words"),
    [
        (operator.add, 100, 300, "does not fit int8"),
        (lambda t, s: tw.where(t > 0, t, s), -128, -129, "does not fit int8"),
        (lambda t, s: tw.full_like(t, s), 127, 128, "does not fit int8"),
        (doubled_under_a_mask, -128, 300, "does not fit int8"),
        (lambda t, s: t + (s / s > 0), 1, 0, "division by zero"),
        (operator.pow, 2, -1, "no negative power"),
        (lambda t, s: t + (math.trunc(s) > 0), 1e9, 1e10, "is no int32"),
    ],
    ids=["add", "where", "full", "mask", "divide", "power", "int"],
)
def test_what_python_would_refuse_is_a_fault(function, good, bad, words):
    for target in {QUICKEST, *CHIPS[:1]}:
        apply_and_store[1](np.ones(8, i8), good, function, target=target)
        with pytest.raises(tw.KernelFault, match=words):
            apply_and_store[1](np.ones(8, i8), bad, function, target=target)


def test_a_quotient_is_not_stored_as_an_integer_in_silence():
    @tw.jit
    def kernel(out, n, DIVIDE: tw.ConstExpr):
        total = 0.0
        for i in range(n):
            total += DIVIDE(i)
        tw.copy_out(total, tw.global_tensor(out, [1]), [0])

    out = np.zeros(1, i32)
    with pytest.raises(tw.CompileError, match="write `//`"):
        kernel[1](out, 4, lambda i: i / 2)
    kernel[1](out, 3, lambda i: i * 0.5)
    assert out[0] == 1


def test_indices_that_cannot_be_negative_divide_in_one_op(target):
    @tw.jit
    def kernel(out, n):
        rows = tw.global_tensor(out, [n, 8])
        for at in range(tw.block_idx() * 1024, n * 1024, tw.block_num() * 1024):
            row = at // 1024
            tw.copy_out(tw.arange(8) // 3 + row % 5 // 2, rows, [row, 0])

    out = np.zeros((9, 8), i32)
    kernel[2](out, 9)
    np.testing.assert_array_equal(out, np.arange(8) // 3 + np.arange(9)[:, None] % 5 // 2)
    ops = re.findall(r"(?:arith|asctile)\.(div|rem|sel|shr|cmp)", kernel.compile(out, 9).ir)
    assert sorted(ops) == ["div"] * 3 + ["rem"]


def test_composed_operators_under_a_mask(target):
    @tw.jit
    def counted(x, n, s):
        with tw.mask(count=5, other=-1):
            results = [x * s, x % 0.3, n // 3, tw.arange(128) + 1]
        return results[0] + results[1] + (results[2] + results[3] // 2).to(tw.float16)

    @tw.jit
    def picked(x, s):
        with tw.mask(bits=[1, 2]):
            scaled = x * s
        return scaled

    x, n, lanes = sample(128, f16), sample(128, i32), np.arange(128)
    inside = x * f16(2) + x % f16(0.3) + f16(n // 3 + (lanes + 1) // 2)
    check(
        [
            Case("count", counted, [x, n, f32(2)], np.where(lanes < 5, inside, -4)),
            Case("bits", picked, [x, f32(2)], np.where(np.isin(lanes, [1, 64]), x * 2, 0)),
        ]
    )


@pytest.mark.parametrize("chip", CHIPS[:1])
def test_a_float_remainder_makes_no_nan_on_the_way(chip):
    x, y = f32([5, -5, 1e30, 0, 3e-42]), f32([np.inf, np.inf, 3e-42, 1, 7])
    cases = [Case("%", operator.mod, [x, y], x % y)]
    cases.append(Case("//", lambda x: x // 0.0, [x[:3]], f32([np.inf, -np.inf, np.inf])))
    check(cases, target=chip, check_nan=True)


class RulesOfC(_rules.Rules):
    def plan(self, operator, left, right):
        plan = super().plan(operator, left, right)
        toward_zero = {"//": "/", "%": "rem"} if plan.working.is_int() else {}
        return plan._replace(operation=toward_zero.get(operator, plan.operation))

    def conversion(self, source, target):
        return super().conversion(source, target)._replace(saturates=False)


def test_a_front_end_can_bring_its_own_rules():
    def in_c(x):
        _ir.builder().rules = RulesOfC()
        return (x // 2 * 100 + x % 2).to(tw.int8)

    check(list(both("C", in_c, [i32(-7)], i32(-301).astype(i8))))


@pytest.mark.parametrize("starts_as_one", [False, True])
def test_a_quotient_that_a_loop_carries_is_still_one(starts_as_one):
    @tw.jit
    def kernel(out, n):
        half = n / 2 if starts_as_one else 0
        for i in range(n):
            tw.copy_out(half, tw.global_tensor(out, [n]), [i])
            half = half + 1 if starts_as_one else i / 2

    with pytest.raises(tw.CompileError, match="write `//`"):
        kernel[1](np.zeros(3, np.int32), 3)
