"""Loops, branches and carried tiles give NumPy's values, with no race, on every target."""

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS, targets

T = 100
every_target = pytest.mark.parametrize("target", targets())
both_chips = pytest.mark.parametrize("target", CHIPS)


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(dtype)


@tw.jit
def used_around_a_loop(x, out, trips):
    outs = tw.global_tensor(out, [4, T])
    tile = tw.copy_in(tw.global_tensor(x, [T]), [0], [T])
    for i in range(trips):
        tw.copy_out(tile + i, outs, [i, 0])
    tw.copy_out(tile * 2, outs, [3, 0])


@every_target
def test_a_loop_that_runs_no_times(target):
    x = numbers(T)
    for trips in (0, -2, 3):
        out, expected = np.zeros((2, 4, T), np.float32)
        used_around_a_loop[1](x, out, trips, target=target)
        expected[3] = x * 2
        for i in range(trips):
            expected[i] = x + i
        np.testing.assert_array_equal(out, expected)


@tw.jit
def under_a_branch(x, out, remaining, FACTOR: tw.ConstExpr[int]):
    xs, outs = tw.global_tensor(x, [6, T]), tw.global_tensor(out, [6, T])
    for i in range(6, unroll_factor=FACTOR):
        if i < remaining:
            tw.copy_out(tw.copy_in(xs, [i, 0], [T]) + 1, outs, [i, 0])


@every_target
@pytest.mark.parametrize("factor", [1, 2])
def test_flags_across_a_branch(target, factor):
    x = numbers(6, T)
    for remaining in range(7):
        out = np.zeros_like(x)
        under_a_branch[1](x, out, remaining, FACTOR=factor, target=target)
        np.testing.assert_array_equal(out, (x + 1) * (np.arange(6) < remaining)[:, None])


@tw.jit
def add(x, y, out, n, FACTOR: tw.ConstExpr[int]):
    xs, ys, outs = [tw.global_tensor(p, [n]) for p in (x, y, out)]
    for at in range(0, n, T, unroll_factor=FACTOR):
        # Each input dies at an instruction of its own, so each wants event ids of its own.
        doubled = tw.copy_in(xs, [at], [T]) * 2
        tw.copy_out(tw.maximum(doubled, 1) + tw.copy_in(ys, [at], [T]) * 3, outs, [at])


@both_chips
@pytest.mark.parametrize(
    ("factor", "densify"), [(1, False), (2, False), (2, True), (8, False), (8, True)]
)
def test_double_buffering(target, factor, densify):
    for iterations in (1, 2, 3, 4, 5, 19):
        x, y = numbers(2, iterations * T - 7)
        out = np.empty_like(x)
        add[1](x, y, out, x.size, FACTOR=factor, densify_load_store=densify, target=target)
        np.testing.assert_array_equal(out, np.maximum(x * 2, 1) + y * 3)


@tw.jit
def count_up(x, rows):
    xs = tw.global_tensor(x, [rows + 1, T])
    for i in range(rows):
        tw.copy_out(tw.copy_in(xs, [i, 0], [T]) + 1, xs, [i + 1, 0])
        tw.copy_out(tw.copy_in(xs, [i + 1, 0], [T]) + 1, xs, [i + 1, 0])


@every_target
def test_reading_what_was_just_stored(target):
    x = numbers(6, T)
    expected = x[0] + 2 * np.arange(6)[:, None]
    count_up[1](x, 5, target=target)
    np.testing.assert_array_equal(x, expected)


@tw.jit
def carry(x, out, trips):
    xs, outs = tw.global_tensor(x, [8, T]), tw.global_tensor(out, [9, T])
    first = tw.copy_in(xs, [0, 0], [T])
    a, b = first, tw.copy_in(xs, [1, 0], [T])
    low, high, older, old, total = a, b, a, b, a
    for i in range(trips):
        a, b = b, a
        low, high = high, low + high
        older, old = old, tw.copy_in(xs, [i + 2, 0], [T])
        if i % 2 == 0:
            total = total + older
    grown = first
    while grown.max() < 4 + trips:
        grown = grown + 1
    for row, tile in enumerate([first, a, b, low, high, older, old, total, grown]):
        tw.copy_out(tile, outs, [row, 0])


@every_target
def test_carried_tiles(target):
    x = numbers(8, T)
    for trips in range(6):
        a = low = older = total = x[0]
        b = high = old = x[1]
        for i in range(trips):
            a, b, low, high, older, old = b, a, high, low + high, old, x[i + 2]
            total = total + older * (i % 2 == 0)
        out = np.empty((9, T), np.float32)
        carry[1](x, out, trips, target=target)
        np.testing.assert_array_equal(out, [x[0], a, b, low, high, older, old, total, x[0] + trips])


@tw.jit
def prefetching_matmul(a, b, c, k, WHERE: tw.ConstExpr[tuple]):
    lhs, rhs = tw.global_tensor(a, [40, k]), tw.global_tensor(b, [k, 50])
    acc = tw.zeros_acc([48, 64], tw.float32)
    left = tw.copy_in(lhs, [0, 0], [48, 32], WHERE[0])
    right = tw.copy_in(rhs, [0, 0], [32, 64], WHERE[1])
    for at in range(0, k, 32):
        next_left = tw.copy_in(lhs, [0, at + 32], [48, 32], WHERE[0])
        tw.matmul_acc(acc, left.to("L0A"), right.to("L0B"))
        left = next_left
        if at + 32 < k:
            right = tw.copy_in(rhs, [at + 32, 0], [32, 64], WHERE[1])
    tw.copy_out(acc, tw.global_tensor(c, [40, 50]), [0, 0])


@both_chips
@pytest.mark.parametrize("where", [("L1", "L1"), ("L0A", "L0B")])
def test_prefetch_by_hand(target, where):
    for k in (1, 64, 150):
        a, b = numbers(40, k, dtype=np.float16), numbers(k, 50, dtype=np.float16)
        c = np.empty((40, 50), np.float32)
        prefetching_matmul[1](a, b, c, k, WHERE=where, target=target)
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b)
    source = prefetching_matmul.compile(a, b, c, k, WHERE=where, target=target).source
    assert "__cube__" in source, "no tile took a way round through the vector core"


@tw.jit
def centre_rows(x, weights, out, rows):
    xs, outs = tw.global_tensor(x, [rows, T]), tw.global_tensor(out, [rows, T])
    for i in range(rows):
        row = tw.copy_in(xs, [i, 0], [T]) * tw.copy_in(tw.global_tensor(weights, [T]), [0], [T])
        tw.copy_out(tw.relu(row - tw.full([T], 2.0)) - row.max(), outs, [i, 0])


@both_chips
@pytest.mark.parametrize("in_place", [False, True])
def test_hoisted_and_prefetched_loads(target, in_place):
    weights = numbers(T)
    for rows in (1, 2, 5):
        x = numbers(rows, T)
        scaled = x * weights
        out = x if in_place else np.empty_like(x)
        centre_rows[1](x, weights, out, rows, target=target)
        np.testing.assert_array_equal(out, np.maximum(scaled - 2, 0) - scaled.max(1, keepdims=True))


@tw.jit
def fused(x, y, out):
    a, b = [tw.copy_in(tw.global_tensor(p, [T]), [0], [T]) for p in (x, y)]
    outs = tw.global_tensor(out, [4, T])
    tw.copy_out(tw.relu(a + b), outs, [0, 0])
    tw.copy_out(tw.relu(a - b), outs, [1, 0])
    tw.copy_out(tw.abs(b - a), outs, [2, 0])
    tw.copy_out(tw.exp(a * 2 - b), outs, [3, 0])


@both_chips
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_fused_instructions_give_the_same_bits(target, dtype):
    x, y = np.random.default_rng(0).standard_normal((2, T)).astype(dtype)
    x[:5], y[:5] = [np.nan, np.inf, -np.inf, -0.0, 1], [1, np.inf, 1, -0.0, 1]
    joined, apart = np.empty((2, 4, T), dtype)
    fused[1](x, y, joined, target=target)
    fused[1](x, y, apart, target=target, disable_passes="ascendc-fuse-instructions")
    assert "AddRelu" in fused.compile(x, y, joined, target=target).source
    assert joined.tobytes() == apart.tobytes()
    np.testing.assert_array_equal(joined[0], np.maximum(x + y, 0))


@tw.jit
def three_tiles(x, out, n, WIDTH: tw.ConstExpr[int]):
    xs, outs = tw.global_tensor(x, [3, n]), tw.global_tensor(out, [n])
    for at in range(0, n, WIDTH, unroll_factor=2):
        a = tw.copy_in(xs, [0, at], [WIDTH])
        b = tw.copy_in(xs, [1, at], [WIDTH])
        c = tw.copy_in(xs, [2, at], [WIDTH])
        tw.copy_out(a * b + c * a, outs, [at])


@both_chips
def test_overlap_is_given_up_before_the_kernel_is(target):
    x = numbers(3, 50_000)
    out = np.empty_like(x[0])
    three_tiles[1](x, out, out.size, WIDTH=15_000, fit=False, target=target)
    np.testing.assert_array_equal(out, x[0] * (x[1] + x[2]))
    with pytest.raises(tw.MemoryOverflowError, match=r"UB overflow.* needs 288000 bytes") as error:
        three_tiles[1](x, out, out.size, WIDTH=24_000, fit=False, target=target)
    assert "c = tw.copy_in(xs, [2, at], [WIDTH])" in str(error.value)


@tw.jit
def staged_matmul(a, b, c, m, k):
    lhs, rhs = tw.global_tensor(a, [m, k]), tw.global_tensor(b, [k, 50])
    for row in range(0, m, 32):
        acc = tw.zeros_acc([32, 64], tw.float32)
        for at in range(0, k, 256):
            panel_a = tw.copy_in(lhs, [row, at], [32, 256], "L1")
            panel_b = tw.copy_in(rhs, [at, 0], [256, 64], "L1")
            for step in range(0, 256, 16):
                left = tw.copy(panel_a, [0, step], [32, 16], "L0A")
                tw.matmul_acc(acc, left, tw.copy(panel_b, [step, 0], [16, 64], "L0B"))
        tw.copy_out(acc, tw.global_tensor(c, [m, 50]), [row, 0])


@both_chips
def test_panels_are_prefetched_where_the_queue_fills(target):
    for k in (0, 200, 512, 700):
        a, b = numbers(90, k, dtype=np.float16), numbers(k, 50, dtype=np.float16)
        c = np.ones((90, 50), np.float32)
        staged_matmul[1](a, b, c, 90, k, target=target)
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b)
    loads = [
        staged_matmul.compile(a, b, c, 90, k, target=target, **options).source.count("Nd2Nz")
        for options in ({}, {"disable_passes": "ascendc-prefetch"})
    ]
    assert loads[0] == 2 * loads[1], "the first panels are loaded before the loop"


@both_chips
def test_an_array_can_bypass_l2(target):
    @tw.jit
    def copy(x, out):
        tile = tw.copy_in(tw.global_tensor(x, [T], l2_cache=False), [0], [T])
        tw.copy_out(tile, tw.global_tensor(out, [T]), [0])

    x, out = numbers(2, T)
    copy[1](x, out, target=target)
    np.testing.assert_array_equal(out, x)
    assert copy.compile(x, out, target=target).source.count("CACHE_MODE_DISABLE") == 1
