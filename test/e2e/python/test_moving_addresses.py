"""Addresses and global tensors that run-time control moves from one array to another."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import f16, f32, i32, sample
from e2e.python.targets import CHIPS

N = 300


@tw.jit
def smooth(src, dst, n):
    for at in range(0, n, 64, unroll_factor=2):
        left = tw.copy_in(src, [at - 1], [64], pad_value=0)
        tw.copy_out(left + tw.copy_in(src, [at + 1], [64], pad_value=0), dst, [at])


@tw.jit
def swaps_addresses(src, dst, n, steps):
    for _ in range(steps):
        smooth(tw.global_tensor(src, [n]), tw.global_tensor(dst, [n]), n)
        src, dst = dst, src


@tw.jit
def swaps_tensors(a, b, n, steps):
    views = [tw.global_tensor(a), tw.global_tensor(b)]
    while steps > 0:
        smooth(*views, n)
        views.reverse()
        steps -= 1


@pytest.mark.parametrize("kernel", [swaps_addresses, swaps_tensors])
def test_two_arrays_take_turns(target, kernel):
    for steps in 0, 1, 4, 5:
        arrays = [sample(N, i32), sample(N, i32, seed=1)]
        expected = [array.copy() for array in arrays]
        for step in range(steps):
            padded = np.pad(expected[step % 2], 1)
            expected[1 - step % 2] = padded[:-2] + padded[2:]
        kernel[1](*arrays, N, steps)
        np.testing.assert_array_equal(arrays, expected)


def test_a_chosen_array_is_ordered_with_the_arrays_that_it_may_be(target):
    @tw.jit
    def kernel(a, b, c, out, n):
        p, q, r = a, b + 8, c
        for i in range(n):
            tw.copy_out(tw.full([64], i + 1), tw.global_tensor(p, [64]), [0])
            tw.copy_out(-i, tw.global_tensor(q, [64]), [1])
            tile = tw.copy_in(tw.global_tensor(a), [0], [72]) + tw.copy_in(tw.global_tensor(b), [9])
            tw.copy_out(tile, tw.global_tensor(out), [i, 0])
            p, q, r = q, r, p

    arrays, out = np.zeros((3, 72), i32), np.zeros((7, 72), i32)
    kernel[1](*arrays, out, 7)
    expected = np.zeros_like(arrays)
    views = [expected[0], expected[1, 8:], expected[2]]
    for i in range(7):
        views[i % 3][:64], views[(i + 1) % 3][1] = i + 1, -i
        np.testing.assert_array_equal(out[i], expected[0] + expected[1, 9])
    np.testing.assert_array_equal(arrays, expected)


@tw.jit
def pick(a, b, which):
    for i in range(3):
        if i == which:
            return tw.global_tensor(a + i, [5, 20], [32, 1])
    return tw.global_tensor(b)


@tw.jit
def multiplies_one(a, b, w, out, which):
    left = tw.copy_in(pick(a, b, which), [0, 0], [16, 32])
    product = left @ tw.copy_in(tw.global_tensor(w), [0, 0], [32, 16])
    tw.copy_out(product + 1, tw.global_tensor(out), [0, 0])


def test_views_of_other_sizes_and_strides_are_chosen_for_a_product(target):
    a, b, w = (sample(shape, i32).astype(f16) for shape in [(6, 32), (9, 27), (32, 16)])
    for which, left in (0, a[:5, :20]), (2, a[:5, 2:22]), (3, b):
        out, expected = np.zeros((16, 16), f32), np.ones((16, 16), f32)
        multiplies_one[1](a, b, w, out, which)
        expected[: len(left)] += left.astype(f32) @ w[: left.shape[1]]
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.bool_, f32])
def test_every_kind_of_access(target, dtype, capsys):
    @tw.jit
    def kernel(a, b, sums, more_sums, first):
        src, dst = tw.global_tensor(a if first else b), tw.global_tensor(b if first else a)
        rows = tw.gather(tw.global_tensor(a if first else b, [4, 32]), [0], 0, 3 - tw.arange(4))
        tw.scatter(rows, 0, tw.arange(4), tw.global_tensor(b if first else a, [4, 32]), [0])
        tw.copy_out(tw.copy_in(src, [0, 0]), dst, [0, 0])
        tw.atomic_add(tw.full([3], 2), tw.global_tensor(sums if first else more_sums), [0])
        print(tw.global_tensor(sums if first else more_sums))

    for first in True, False:
        arrays, sums = sample((2, 4, 32), i32, 0, 2).astype(dtype), np.ones((2, 3), i32)
        expected = arrays.copy()
        expected[int(first)] = arrays[1 - first, ::-1]
        expected[int(first), 0, 0] = arrays[1 - first, 0, 0]
        kernel[1](*arrays, *sums, first)
        np.testing.assert_array_equal(arrays, expected)
        assert sums[:, 0].tolist() == [1 + 2 * first, 3 - 2 * first]
        assert capsys.readouterr().out == "[3, 3, 3]\n"


def test_blocks_exchange_through_arrays_that_take_turns(target):
    @tw.jit
    def kernel(src, dst, steps):
        for _ in range(steps):
            row = tw.copy_in(tw.global_tensor(src), [(tw.block_idx() + 1) % 4, 0], [32])
            tw.copy_out(row + 1, tw.global_tensor(dst), [tw.block_idx(), 0])
            tw.sync_all()
            src, dst = dst, src

    a, b = sample((4, 32), i32), np.zeros((4, 32), i32)
    expected = np.roll(a, -3, 0) + 3
    kernel[4](a, b, 3)
    np.testing.assert_array_equal(b, expected)


@tw.jit
def reads_one(a, b, out, first):
    tile = tw.copy_in(tw.global_tensor(a if first else b, [2, 8], [8, 1]), [0, 0], [2, 8])
    tw.copy_out(tile, tw.global_tensor(out), [0, 0])


def test_an_access_is_checked_against_the_array_that_was_chosen(target):
    whole, out = sample((2, 8), f32), np.zeros((2, 8), f32)
    for other in whole[0].copy(), whole.copy()[:, :4], sample((3, 8), f32)[:, :4]:
        reads_one[1](whole, other, out, True)
        np.testing.assert_array_equal(out, whole)
        with pytest.raises(tw.KernelFault, match=r"out of bounds|between"):
            reads_one[1](whole, other, out, False)


def test_a_choice_among_inputs_is_not_ordered_with_the_output():
    @tw.jit
    def kernel(a, b, out, first):
        src, dst = tw.global_tensor(a if first else b, [65536]), tw.global_tensor(out, [65536])
        for at in range(0, 65536, 4096):
            tw.copy_out(tw.copy_in(src, [at], [4096]).exp(), dst, [at])

    cycles = []
    for first in True, tw.ConstExpr(True):
        with tw.profile() as profile:
            kernel[1](*np.zeros((3, 65536), f32), first, target=CHIPS[0])
        cycles.append(profile.cycles)
    assert cycles[0] < 1.02 * cycles[1]


def test_a_view_that_is_made_in_a_with_outlives_it():
    @tw.jit
    def kernel(x, n):
        with tw.mask(count=4):
            xs = tw.global_tensor(x + n, [n + 1])
        tw.copy_out(tw.full([8], 7), xs, [0])

    x = np.zeros(8, i32)
    kernel[1](x, 2)
    assert x.tolist() == [0, 0, 7, 7, 7, 0, 0, 0]


def test_refusals():
    out = np.zeros((2, 8), f32)
    with pytest.raises(tw.CompileError, match="address of float32 to an address of int32"):
        reads_one[1](out, out.astype(i32), out, True)
    with pytest.raises(tw.CompileError, match="'a' or 'b', whose ranks differ"):
        tw.jit(shape_of_one)[1](out, out[0], True)
    read_only = np.broadcast_to(np.zeros(N, i32), N)
    with pytest.raises(TypeError, match=r"'src' .* is read-only"):
        swaps_addresses[1](read_only, np.zeros(N, i32), N, 1)


def shape_of_one(a, b, first):
    tw.global_tensor(a if first else b)
