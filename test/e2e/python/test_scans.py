"""Means, truths, scans, and reductions by a function, by value, on every target."""

import functools
import itertools

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import (
    FLOAT8,
    FLOATS,
    STORED,
    WORDS,
    Case,
    check,
    f16,
    f32,
    i8,
    i32,
    i64,
    sample,
)
from e2e.python.test_shapes import mixed


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def test_mean_any_and_all(target):
    cases = []
    for dtype in [*STORED, np.bool_]:
        x = mixed((5, 13), dtype)
        x[0], x[1], x[2, :-1] = 0, 1, 0
        real = dtype if dtype in FLOATS + FLOAT8 else f32
        # No sum of these cancels, so a bound on its relative error holds.
        sizes = x if dtype is np.bool_ else np.where(x < 0, x * 0, x)
        means = sizes.astype(f32).mean(1).astype(real)
        cases += [
            Case(f"mean {x.dtype}", lambda x: x.mean(1), [sizes], means, 2),
            Case(f"any {x.dtype}", lambda x: x.any(-1), [x], (x != 0).any(-1)),
            Case(f"all {x.dtype}", lambda x: x.all(axis=1), [x], (x != 0).all(1)),
        ]
    x, halves = sample((2, 3, 21), i8), np.full((3, 700), 60000, f16)
    cases.append(Case("a sum past float16", tw.mean, [halves], f16(60000)))
    for name, axis, keep in itertools.product(["mean", "any", "all"], [None, (0, 2), ()], [0, 1]):
        expected = getattr(np, name)(x, axis, keepdims=bool(keep))
        function = functools.partial(getattr(tw, name), axis=axis, keep_dims=keep)
        expected = f32(expected) if name == "mean" else expected
        cases.append(Case(f"{name} {axis} {keep}", function, [x], expected, 1))
    check(cases)


def test_running_sums_and_products(target):
    cases = []
    for number, dtype in enumerate([*STORED, np.bool_]):
        x, axis = mixed((3, 6), dtype), number % 2
        whole = (
            np.promote_types(dtype, np.uint32) if dtype in WORDS else i64 if dtype is i64 else i32
        )
        wide = f32 if dtype in FLOATS + FLOAT8 else whole
        if dtype in FLOATS + FLOAT8:
            x = np.random.default_rng(0).choice([-2, 0.5, 1, 3], x.shape).astype(dtype)
            x[0, 4], x[1, 1], x[2, 2], x[2, 4] = np.nan, np.inf, 0, -np.inf
        for name, reverse in [("cumprod", number % 3 == 0), ("cumsum", True)]:
            turn = functools.partial(np.flip, axis=axis if reverse else ())
            expected = turn(getattr(np, name)(turn(x).astype(wide), axis, wide))
            function = functools.partial(getattr(tw, name), axis=axis, reverse=reverse)
            expected = expected.astype(dtype if dtype in FLOATS else wide)
            cases.append(Case(f"{name} {x.dtype}", function, [x], expected))
    x = np.array([300, 300, 1 / 512], f16)
    cases.append(Case("past float16", lambda x: x.cumprod(), [x], f16([300, np.inf, 175.78])))
    check(cases)


def affine(a, b, c, d):
    """x -> a x + b, and then x -> c x + d: associative, and far from commutative."""
    return a * c, b * c + d


@tw.jit
def last_nonzero(left, right):
    return tw.where(right != 0, right, left)


def scanned(arrays, axis, combine, reverse=False):
    """One element after another."""
    step = -1 if reverse else 1
    elements = list(zip(*(np.moveaxis(x, axis, 0) for x in arrays), strict=True))[::step]
    totals = list(itertools.accumulate(elements, lambda left, right: combine(*left, *right)))
    return [np.stack(parts, axis) for parts in zip(*totals[::step], strict=True)]


def affine_cases(shape, axis, reverse):
    # Odd factors never wrap to zero, so every element counts.
    maps = [mixed(shape, i32) | 1, mixed(shape, i32, 1)]
    scan = np.stack(scanned(maps, axis, affine, reverse))
    total = scanned(maps, axis, affine)[1].take(-1, axis)
    name = f"{shape} along {axis}"
    return [
        Case(name, lambda *x: tw.stack(tw.associative_scan(x, axis, affine, reverse)), maps, scan),
        Case(f"reduce {name}", lambda *x: tw.reduce(x, axis, affine)[1], maps, total),
    ]


def test_a_combine_that_is_not_commutative(target):
    forms = [((1,), 0, True), ((23,), 0, False), ((3, 11), -1, True), ((2, 7, 5), 1, False)]
    cases = [case for form in forms for case in affine_cases(*form)]
    for dtype in (f16, np.uint8, np.bool_):
        x = mixed((3, 7), dtype)
        x[sample(x.shape, f32) > 0] = 0
        (scan,) = scanned([x], 1, lambda left, right: [np.where(right != 0, right, left)])
        last = x[x != 0][-1].reshape(1, 1)
        cases += [
            Case(f"fill {x.dtype}", lambda x: x.associative_scan(1, last_nonzero), [x], scan),
            Case("last", lambda x: x.reduce(None, last_nonzero, keep_dims=True), [x], last),
        ]
    check(cases)


def test_every_short_length():
    check([case for n in range(2, 19) for case in affine_cases((2, n), 1, reverse=n % 2)])


def test_tiles_of_other_dtypes_and_shapes_go_together(target):
    def later_least(a, at, b, bt):
        return tw.minimum(a, b), tw.where(b <= a, bt, at)

    x = sample((5, 37), i8).astype(f32)
    x[0, 3], x[1] = -np.inf, np.inf
    expected = i32(36 - x[:, ::-1].argmin(1))
    check([Case("last", lambda x: tw.reduce((x, tw.arange(37)), 1, later_least)[1], [x], expected)])
