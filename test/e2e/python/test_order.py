"""Sorts, top-k and random numbers, by value, on every target."""

import functools
import re

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import ALL, STORED, Case, check, f16, f32, i8, i32, i64, u32, u64
from e2e.python.test_shapes import mixed
from support import order


def sorting_cases(x, axis, descending):
    values, indices = order.sorted_front(x, x.shape[axis], axis, descending)
    top = order.sorted_front(x, 2, axis)
    name = f"of {x.dtype} along {axis}"
    return [
        Case(f"sort {name}", lambda x: x.sort(axis, descending), [x], values),
        Case(f"argsort {name}", lambda x: tw.argsort(x, axis, descending), [x], indices),
        Case(f"topk {name}", lambda x: x.topk(2, axis)[descending], [x], top[descending]),
    ]


def test_every_dtype_sorts(target):
    cases = sorting_cases(mixed((2, 3, 4), f32), 1, descending=False)
    # The op suite has the dtypes of tile IR's arithmetic.
    for number, dtype in enumerate([np.bool_, *(each for each in STORED if each not in ALL)]):
        cases.append(sorting_cases(mixed((3, 11), dtype), -1, number % 2)[0])
    check(cases)


def test_zeros_keep_their_signs_and_their_order(target):
    x = np.array([0.0, 1, -0.0, -0.0, -1, 0.0], f32)
    up, down = (order.sorted_front(x, 6, 0, flag)[0].view(i32) for flag in (False, True))
    check(
        [
            Case("up", lambda x: tw.sort(x).bitcast(tw.int32), [x], up),
            Case("down", lambda x: tw.sort(x, descending=True).bitcast(tw.int32), [x], down),
        ]
    )


def test_short_rows():
    check(
        [
            case
            for n in (2, 3, 4, 7, 8, 9, 16, 17)
            for case in sorting_cases(mixed((2, n), f32), 1, n % 2)[1:]
        ]
    )


@tw.jit
def first(src, values, indices, SHAPE: tw.ConstExpr, K: tw.ConstExpr, DOWN: tw.ConstExpr):
    tile = tw.copy_in(tw.global_tensor(src, SHAPE), [0, 0], SHAPE)
    results = tile.topk(K) if DOWN else (tile.sort(), tile.argsort())
    for result, array in zip(results, (values, indices), strict=True):
        tw.copy_out(result, tw.global_tensor(array, result.shape), [0, 0])


@pytest.mark.parametrize(
    ("dtype", "shape", "k"),
    [
        (f32, (1, 151_936), 50),
        (f16, (2, 50_257), 1000),
        (i32, (1, 20_011), 5),
        (f32, (150, 300), None),
        (f32, (2, 9001), None),
        (i32, (1, 11_000), 3000),
    ],
)
def test_tiles_that_are_larger_than_the_chip(dtype, shape, k, target):
    x = np.random.default_rng(0).normal(0, 100, shape).round().astype(dtype)
    if dtype is not i32:
        # Fewer than k are finite in the last row, so the first infinities are among its results.
        x[1:2, 20:] = -np.inf
        x[:, [-1, 7, -100, 200]] = np.nan, np.inf, np.nan, np.inf
    expected = order.sorted_front(x, k or shape[1], descending=bool(k))
    results = [np.empty_like(array) for array in expected]
    first[1](x, *results, shape, k, bool(k))
    for result, array in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, array)


@tw.jit
def route(x, w, ids, long, ranks):
    left = tw.copy_in(tw.global_tensor(x, [29, 32]), [0, 0], [32, 32])
    scores = left @ tw.copy_in(tw.global_tensor(w, [32, 40]), [0, 0], [32, 40])
    tw.copy_out(scores.topk(3)[1], tw.global_tensor(ids, [29, 3]), [0, 0])
    rows = tw.copy_in(tw.global_tensor(long, [2, 8200]), [0, 0], [2, 8200])
    tw.copy_out(rows.argsort(descending=True), tw.global_tensor(ranks, [2, 8200]), [0, 0])


def test_both_vector_cores_sort_beside_a_product(target):
    rng = np.random.default_rng(0)
    x, w, long = (rng.integers(-4, 5, s).astype(f16) for s in [(29, 32), (32, 40), (2, 8200)])
    ids, ranks = np.empty((29, 3), i32), np.empty(long.shape, i32)
    route[1](x, w, ids, long, ranks, cv_ratio=2)
    np.testing.assert_array_equal(ids, order.sorted_front(x @ w, 3)[1])
    np.testing.assert_array_equal(ranks, order.stable_order(long, descending=True))


def ends_of(dtype, count):
    info = np.iinfo(dtype)
    return np.resize(np.array([0, 1, -1, info.min, info.max, info.max // 3], dtype), count)


def test_random_numbers_of_tiles(target):
    narrow, wide, seed = (
        ends_of(i32, 37) ^ np.arange(37, dtype=i32),
        ends_of(i64, 11),
        i64(-(5**20)),
    )
    words = [u32(2**32 - 3), wide.view(u64)]
    seeds, small = ends_of(i32, 6).reshape(6, 1), ends_of(i8, 5)
    cases = [
        Case("rand", tw.rand, [i32(-7), narrow], order.rand4x(-7, narrow)[0]),
        Case("randint", lambda *x: tw.randint4x(*x, 2)[1], words, order.randint4x(*words, 2)[1]),
        Case(
            "randn4x",
            lambda *x: tw.stack(tw.randn4x(*x)),
            [seed, wide],
            f32(order.randn4x(seed, wide)),
            32,
        ),
        Case(
            "tiles of seeds",
            functools.partial(tw.rand, n_rounds=2),
            [seeds, small],
            order.rand4x(seeds, small, 2)[0],
        ),
    ]
    check(cases)


def test_random_numbers_of_scalars(target):
    cases = []
    for seed, offset in zip(ends_of(i64, 6), [*ends_of(i32, 4), *ends_of(i64, 5)[3:]], strict=True):
        cases += [
            Case("rand", tw.rand, [seed, offset], order.rand4x(seed, offset)[0][()]),
            Case(
                "randint",
                tw.randint,
                [seed.view(u64), offset],
                order.randint4x(seed, offset)[0][()],
            ),
            Case("randn", tw.randn, [seed, offset], f32(order.randn4x(seed, offset)[0]), 32),
        ]
    for seed, offset in [(2**64 - 1, i32(-1)), (-5, i64(2**32 - 1)), (2**31, i64(-(2**40)))]:
        expected = order.rand4x(seed, offset)[3][()]
        function = functools.partial(lambda *numbers: tw.rand4x(*numbers)[3], seed, int(offset))
        cases.append(Case(f"numbers {seed}", function, [], expected))
    check(cases)


@tw.jit
def pick(src, dst, n, seed):
    for at in range(8):
        where = tw.randint(seed, at) % n
        tw.copy_out(
            tw.copy_in(tw.global_tensor(src, [n]), [where]), tw.global_tensor(dst, [8]), [at]
        )


def test_a_random_offset(target):
    picked = np.empty(8, i32)
    pick[1](np.arange(1000, dtype=i32), picked, 1000, 3)
    np.testing.assert_array_equal(picked, order.randint4x(3, np.arange(8))[0] % 1000)


@tw.jit
def call(x, n, FUNCTION: tw.ConstExpr):
    FUNCTION(tw.copy_in(tw.global_tensor(x, [8]), [0], [8]), n)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda t, n: t.topk(9), "`k` must lie between 1 and 8"),
        (lambda t, n: t.topk(0), "`k` must lie between 1 and 8"),
        (lambda t, n: t.topk(n), "`k` must be static, but got a run-time int32; make it"),
        (lambda t, n: t.sort(1), "axis 1 is out of range"),
        (lambda t, n: t.sort(descending=n > 0), "`descending` must be static"),
        (lambda t, n: tw.sort(n), "the input must be a tile"),
        (lambda t, n: tw.rand(n, t), "the offsets must be an integer"),
        (lambda t, n: tw.rand(0.5, n), "the seed must be an integer"),
        (lambda t, n: tw.randint(2**64, n), "the seed must be an integer of at most 64 bits"),
        (lambda t, n: tw.randn(n, n, 17), "`n_rounds` must lie between 0 and 16"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(tw.CompileError, match=re.escape(message)):
        call[1](np.zeros(8, f32), 3, function)
