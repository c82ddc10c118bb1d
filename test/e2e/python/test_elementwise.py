"""The element-wise functions that are no operator, on tiles and scalars, against NumPy."""

import functools
import itertools
import math
import operator

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import (
    FLOATS,
    STORED,
    Case,
    check,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    language_dtype,
    sample,
    u8,
)
from e2e.python.operator_tables import hard_values, is_float
from e2e.python.test_errors import refusal

INTEGERS = [dtype for dtype in STORED if not is_float(dtype)]
FRACTIONS = [0.5, -0.5, 1.5, -2.5, 2.5, -0.25, 0.49999997, 1023.5, -8388607.5, -math.inf]


@pytest.fixture(autouse=True)
def numpy_is_quiet():
    with np.errstate(all="ignore"):
        yield


def values_of(dtype):
    """A ragged tile that starts with the hard values."""
    extra = np.array(FRACTIONS if is_float(dtype) else [], dtype)
    rest = sample(39, dtype, 0, 100)
    return np.concatenate([hard_values(dtype), extra, rest])[:39].reshape(3, 13)


def on_tiles_and_scalars(name, function, inputs, expected, every=7):
    name = f"{name} {inputs[0].dtype}"
    yield Case(name, function, inputs, expected)
    for at in range(1, expected.size, every):
        yield Case(f"{name} {at}", function, [x.flat[at] for x in inputs], expected.flat[at])


def test_rounding_and_sign_keep_the_dtype(target):
    cases = []
    for name, dtype in itertools.product(["round", "trunc", "sign"], STORED):
        x, function = values_of(dtype), getattr(tw, name)
        expected = getattr(np, name)(x.astype(f32) if is_float(dtype) else x).astype(dtype)
        cases += on_tiles_and_scalars(name, function, [x], expected, 14)
        if is_float(dtype):
            signed = lambda x, f=function: 1 / f(x).to(tw.float32)  # noqa: E731
            cases.append(Case(f"zeros of {name}", signed, [x], 1 / expected.astype(f32)))
    flags = np.array([True, False])
    check([*cases, Case("of a mask", lambda m: m.sign().round().trunc(), [flags], flags)])


def test_predicates(target):
    cases = []
    for name, dtype in itertools.product(["isnan", "isinf", "isfinite"], [*FLOATS, i64, u8]):
        x, function = values_of(dtype), getattr(tw, name)
        expected = getattr(np, name)(x.astype(float))
        cases += on_tiles_and_scalars(name, function, [x], expected, 12)
    check(cases, check_nan=True)


def test_the_divisions_by_their_names(target):
    x, y = sample((3, 13), i32, -99, 99), sample(13, i32, 1, 9) * i32([1, -1] * 6 + [1])
    cases = []
    for name, dtype in itertools.product(
        ["floor_divide", "remainder", "fmod", "true_divide"], [i16, i32, f32]
    ):
        a, b = np.broadcast_arrays(x.astype(dtype), y.astype(dtype))
        expected = getattr(np, name)(a, b).astype(f32 if name == "true_divide" else dtype)
        cases += on_tiles_and_scalars(name, getattr(tw, name), [a, b], expected, 20)
    check(cases)


def test_clip(target):
    cases = []
    for dtype in STORED:
        x = values_of(dtype)
        expected = np.clip(x.astype(f32) if is_float(dtype) else x, 1, 50).astype(dtype)
        cases += on_tiles_and_scalars("clip", lambda x: tw.clip(x, 1, 50), [x], expected, 20)
    x, row, bytes_ = sample((3, 13), f32), sample(13, f32, seed=1), values_of(i8)
    cases += [
        Case("no least", lambda x, r: x.clip(max=r), [x, row], np.clip(x, None, row)),
        Case("no greatest", lambda x, s: x.clip(s), [x, f32(2)], np.clip(x, 2, None)),
        Case("no bound", tw.clip, [x], x),
        Case("crossed bounds", lambda x: x.clip(3, 1), [x], np.ones_like(x)),
        Case("a NaN bound", lambda x: x.clip(math.nan, 1), [x], x * np.nan),
        Case("wide bounds", lambda x: x.clip(-300, 300), [bytes_], bytes_),
        Case("float bounds", lambda x: x.clip(-0.5, 0.5), [bytes_], f32(bytes_.clip(-0.5, 0.5))),
    ]
    check(cases)


def test_functions_of_several_operands_promote_and_broadcast(target):
    x, row, n = sample((3, 13), f32), sample(13, f16, seed=1), sample((3, 1), i32)
    square, most = f32(x * x), i32([2**31 - 1, 5])
    error = f32(x.astype(float) ** 2 - square)
    check(
        [
            *on_tiles_and_scalars("a product's error", tw.fma, [x, x, -square], error),
            Case("mixed", tw.fma, [row, n, x], f32(row.astype(float) * n + x)),
            Case("numbers", lambda r: r.fma(2, 0.5), [row], f16(row.astype(float) * 2 + 0.5)),
            Case("a scalar first", tw.fma, [f32(2), row, row], f16(row.astype(float) * 3)),
            Case("a huge number", lambda r: tw.fma(r, 1e5, 0), [f16([0.25])], f16([25000])),
            Case("integers wrap", lambda k: tw.fma(k, k, 3), [most], most * most + 3),
            Case("int8 first", tw.fma, [i8([100]), i8([100]), i32([1])], i32([10001])),
            Case("angles", tw.atan2, [row, n], f32(np.arctan2(f32(row), f32(n))), 4),
            Case("of integers", lambda n: tw.atan2(-1, n), [n], f32(np.arctan2(-1, n)), 4),
            Case("of scalars", tw.atan2, [f16(0), i32(-1)], f32(math.pi), 1),
            Case("a tiny number", lambda r: r.atan2(-1e-8), [f16([0])], f16([math.pi])),
        ]
    )


def test_numbers_make_no_nan_on_the_way(target):
    x = f32([0, -0.0, math.inf, 3e38, 1e-40, 1, 7.5] * 6)
    huge, zeros = np.full_like(x, 3e38), np.zeros_like(x)
    finite = np.minimum(x, huge)
    cases = [
        Case("atan2", tw.atan2, [x, x], np.arctan2(x, x), 4),
        Case("log1p", tw.log1p, [x], np.log1p(x), 4),
        Case("expm1", lambda x: tw.expm1(-x), [x], np.expm1(-x), 4),
        Case("fma by zero", tw.fma, [finite, zeros, x], x),
        Case("fma to infinity", lambda x: x.fma(x, -math.inf), [huge], huge * -math.inf),
        Case("fmod", lambda x: tw.fmod(x, math.inf), [finite], finite),
        Case("// 0", operator.floordiv, [huge, zeros], huge / zeros),
        Case("a cast", lambda x: x.to(tw.int8, saturate=False), [x], wrapped(x, i8)),
    ]
    check(cases, check_nan=True)


def wrapped(x, dtype, rounding=math.trunc):
    numbers = (x.astype(float) if is_float(x.dtype) else x).ravel().tolist()
    whole = [rounding(value) % 2**64 if math.isfinite(value) else 0 for value in numbers]
    return np.array(whole, np.uint64).astype(dtype).reshape(x.shape)


def test_casts_that_wrap(target):
    cases = []
    for source, dtype in itertools.product([np.bool_, *STORED], INTEGERS):
        x = values_of(source)
        cast = functools.partial(tw.cast, dtype=language_dtype(dtype), saturate=False)
        cases += on_tiles_and_scalars(f"to {dtype.__name__}", cast, [x], wrapped(x, dtype), 30)
    x = f32([255.5, -128.5, 2**31, -(2**31), 2**31 - 128, 3e9, -3e9, 2**32, 2**63, 1e19, -1e19])
    for dtype, (mode, rounding) in itertools.product(
        [u8, i32, i64], {"Default": math.trunc, "Rint": round, "Floor": math.floor}.items()
    ):
        cast = operator.methodcaller(
            "to", language_dtype(dtype), tw.RoundMode[mode], saturate=False
        )
        cases.append(Case(f"{mode} to {dtype.__name__}", cast, [x], wrapped(x, dtype, rounding)))
    cases += [
        Case(
            "a number", lambda: tw.cast(0xD2511F53, tw.int32, saturate=False), [], i32(-766435501)
        ),
        Case("a float number", lambda: tw.cast(-1.5, tw.uint8, saturate=False), [], u8(255)),
        Case("to a float", lambda x: x.cast(tw.float16, saturate=False), [x], f16(x)),
    ]
    check(cases)


def test_bitcast(target):
    cases = []
    for source, dtype in itertools.product(STORED, repeat=2):
        if np.dtype(source).itemsize == np.dtype(dtype).itemsize:
            x, cast = values_of(source), operator.methodcaller("bitcast", language_dtype(dtype))
            # A NaN's bits are not kept.
            x = np.where(np.isnan(x), source(3), x)
            cases += on_tiles_and_scalars(f"as {dtype.__name__}", cast, [x], x.view(dtype), 12)
    check([*cases, Case("a number", lambda: tw.bitcast(1.0, tw.int32), [], i32(0x3F800000))])


def test_in_a_mask_only_arithmetic_is_masked(target):
    @tw.jit
    def kernel(xs, ns, floats, integers):
        x = tw.copy_in(tw.global_tensor(xs, [40]), [0], [40])
        n = tw.copy_in(tw.global_tensor(ns, [40]), [0], [40])
        with tw.mask(count=5, other=9):
            reals = [x.sign(), x.round(), x.fma(x, x), tw.fmod(x, 3), x.clip(-1, 1)]
            wholes = [tw.mulhi(n, n), n >> (n & 3), n.to(tw.int8, saturate=False), x.isnan()]
        for at, value in enumerate(reals):
            tw.copy_out(value, tw.global_tensor(floats, [5, 40]), [at, 0])
        for at, value in enumerate(wholes):
            tw.copy_out(value.to(tw.int32), tw.global_tensor(integers, [4, 40]), [at, 0])

    x, n = np.round(sample(40, f32) * 4) / 4, sample(40, i32, -2e9, 2e9)
    floats, integers = np.zeros((5, 40), f32), np.zeros((4, 40), i32)
    kernel[1](x, n, floats, integers)
    masked = lambda rows: np.where(np.arange(40) < 5, rows, 9)  # noqa: E731
    assert (
        floats == masked([np.sign(x), np.round(x), x * x + x, np.fmod(x, 3), x.clip(-1, 1)])
    ).all()
    assert (integers[:2] == masked([i64(n) ** 2 >> 32, n >> (n & 3)])).all()
    assert (integers[2:] == [n.astype(i8), np.isnan(x)]).all()


def test_the_manual_s_product_without_sign(target):
    x, y = sample((2, 70), i32, -(2**31), 2**31 - 1)
    high = (x.view(np.uint32).astype(np.uint64) * y.view(np.uint32) >> 32).astype(i32)
    unsigned = lambda x, y: tw.mulhi(x, y) + (x >> 31 & y) + (y >> 31 & x)  # noqa: E731
    check([*on_tiles_and_scalars("mulhi", unsigned, [x, y], high, 30)])


def test_float64_scalars(target):
    @tw.jit
    def kernel(values, results, n):
        xs, ys = tw.global_tensor(values, [n]), tw.global_tensor(results, [n, 9])
        for i in range(n):
            x = tw.copy_in(xs, [i])
            found = [tw.round(x), tw.trunc(x), tw.sign(x), tw.fmod(x, 0.1), tw.clip(x, 0.1, 1e99)]
            found += [tw.isfinite(x), tw.isnan(x), x.to(tw.int32, saturate=False)]
            for at, value in enumerate([*found, (x.bitcast(tw.int64) >> 1).bitcast(tw.float64)]):
                tw.copy_out(value, ys, [i, at])

    x = np.array([*FRACTIONS, 0, -0.0, 2**52 - 0.5, -(2.0**53), 5e9 + 0.5, 1e300, 1e-300, math.nan])
    results = np.zeros((x.size, 9))
    kernel[1](x, results, x.size)
    expected = [np.round(x), np.trunc(x), np.sign(x), np.fmod(x, 0.1), np.clip(x, 0.1, 1e99)]
    expected += [np.isfinite(x), np.isnan(x), wrapped(x, i32), (x.view(i64) >> 1).view(float)]
    np.testing.assert_equal(results.T.tolist(), np.array(expected).tolist())


def test_float64_tiles_give_their_bits(target):
    @tw.jit
    def kernel(src, bits, dst):
        whole = tw.copy_in(tw.global_tensor(src, [11]), [0], [11]).bitcast(tw.int64)
        tw.copy_out(whole, tw.global_tensor(bits, [11]), [0])
        tw.copy_out((whole + 2**52).bitcast(tw.float64), tw.global_tensor(dst, [11]), [0])

    x, bits, doubled = sample(11, np.float64), np.zeros(11, i64), np.zeros(11)
    kernel[1](x, bits, doubled)
    assert (bits == x.view(i64)).all() and (doubled == 2 * x).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x = t.bitcast(tw.int16)", "`cast` it first, with `saturate=False`"),
        ("x = tw.bitcast(t > 0, tw.int8)", "two dtypes of one width"),
        ("x = tw.mulhi(t, 3)", "`mulhi` takes integers"),
        ("x = tw.mulhi(n, 2**31)", "does not fit int32; cast it"),
        ("x = tw.fma(gain.to(tw.float64), 2, 1)", "cast it to float32"),
        ("x = tw.fmod(n, 0)", "division by zero"),
        ("x = tw.clip(t, 'low')", "each bound of clip"),
        ("x = tw.atan2(t, None)", "each operand of atan2"),
        ("with tw.mask(count=3): x = t.to(tw.int8, saturate=False)", "outside the `with`"),
    ],
)
def test_refusals(line, message):
    error = refusal(line)
    assert message in error and line in error
