"""A kernel may touch the elements of a strided array, and nothing between them."""

import numpy as np
import pytest
import tilewright as tw
from numpy.lib.stride_tricks import as_strided

f32 = np.float32
BETWEEN = "between the elements of that view"


@tw.jit
def copy_rows(src, dst, rows, width, src_pitch, dst_pitch):
    tile = tw.copy_in(tw.global_tensor(src, [rows, width], [src_pitch, 1]), [0, 0], [8, 32])
    tw.copy_out(tile, tw.global_tensor(dst, [rows, width], [dst_pitch, 1]), [0, 0])


def numbered(*shape, dtype=f32):
    return np.arange(1, np.prod(shape) + 1).astype(dtype).reshape(shape)


def test_a_wrong_pitch_is_a_fault_and_the_right_one_works(target):
    dense, parent = numbered(4, 24), np.zeros((4, 32), f32)
    view = parent[:, :24]
    with pytest.raises(tw.KernelFault, match=rf"(?s)writes .*dst.*{BETWEEN}.*copy_out"):
        copy_rows[1](dense, view, 4, 24, 24, 24)
    assert not parent[:, 24:].any()
    copy_rows[1](dense, view, 4, 24, 24, 32)
    np.testing.assert_array_equal(parent, np.pad(dense, [(0, 0), (0, 8)]))

    out = np.zeros((4, 32), f32)
    for rows, width, pitch in [(4, 24, 24), (3, 25, 32), (2, 24, 33)]:
        with pytest.raises(tw.KernelFault, match=rf"(?s)reads .*src.*{BETWEEN}.*copy_in"):
            copy_rows[1](view, out, rows, width, pitch, 32)
    copy_rows[1](view, out, 2, 20, 64, 32)
    np.testing.assert_array_equal(out[:2, :20], dense[::2, :20])


def test_views_that_interleave_or_start_together(target):
    parent = numbered(4, 3, 8)
    expected = parent.copy()
    expected[:, 1] = parent[:, 0]
    copy_rows[1](parent[:, 0], parent[:, 1], 4, 8, 24, 24)
    np.testing.assert_array_equal(parent, expected)
    with pytest.raises(tw.KernelFault, match=BETWEEN):
        copy_rows[1](parent[:, 0], parent[:, 1], 4, 8, 16, 24)
    flat = parent.reshape(4, 24)
    copy_rows[1](flat[:2, :16], flat[:, :8], 1, 8, 24, 24)
    copy_rows[1](flat[:2, :16], flat[:, :8], 2, 0, 24, 24)
    np.testing.assert_array_equal(parent, expected)


@tw.jit
def touch(x, out, at, HOW: tw.ConstExpr[str]):
    """Touches 8 elements from `at` on, or the one at `at`, through a view wider than `x`."""
    xs = tw.global_tensor(x + at, [3, 8], strides=[32, 1])
    outs = tw.global_tensor(out, [3, 8])
    order = 2 - tw.arange(3)
    if HOW == "get":
        tw.copy_out(tw.copy_in(xs, [1, 7]), outs, [0, 0])
    elif HOW == "set":
        tw.copy_out(-1.0, xs, [1, 7])
    elif HOW == "gather":
        tw.copy_out(tw.gather(xs, [0], 0, order), outs, [0, 0])
    elif HOW == "scatter":
        tw.scatter(tw.full([3, 8], -1.0), 0, order, xs, [0])
    elif HOW == "atomic":
        tw.atomic_min(tw.full([3, 8], -1.0), xs, [0, 0])
    else:
        tw.copy_out(tw.copy_in(xs, [0, 0], [3, 8]).T, tw.global_tensor(out, [8, 3]), [0, 0])


@pytest.mark.parametrize("how", ["get", "set", "gather", "scatter", "atomic", "transpose"])
def test_every_kind_of_access_is_checked(target, how):
    parent, out = numbered(4, 32), np.zeros((3, 8), f32)
    expected, expected_out = parent.copy(), out.copy()
    window = expected[:3, 13:21]
    if how == "get":
        expected_out[0, 0] = window[1, 7]
    elif how in ("gather", "transpose"):
        expected_out[:] = window[::-1] if how == "gather" else window.T.reshape(3, 8)
    else:
        window[(1, 7) if how == "set" else ...] = -1
    touch[1](parent[:, :21], out, 13, how)
    np.testing.assert_array_equal(parent, expected)
    np.testing.assert_array_equal(out, expected_out)
    with pytest.raises(tw.KernelFault, match=BETWEEN):
        touch[1](parent[:, :21], out, 14, how)
    np.testing.assert_array_equal(parent[:, 21:], expected[:, 21:])


def test_a_product_of_ragged_views(target):
    @tw.jit
    def matmul(a, b, c, m, k, n, a_pitch, b_pitch, c_pitch):
        total = tw.zeros_acc([32, 32], tw.float32)
        for at in range(0, k, 16):
            left = tw.copy_in(tw.global_tensor(a, [m, k], [a_pitch, 1]), [0, at], [32, 16])
            right = tw.copy_in(tw.global_tensor(b, [n, k], [b_pitch, 1]), [0, at], [32, 16])
            tw.matmul_acc(total, left, right.T)
        tw.copy_out(total, tw.global_tensor(c, [m, n], [c_pitch, 1]), [0, 0])

    a, b = (numbered(rows, 50, dtype=np.float16) % 5 for rows in (19, 23))
    c = np.zeros((19, 40), f32)
    views = a[:, 3:40], b[:, :37], c[:, :23]
    matmul[1](*views, 19, 37, 23, 50, 50, 40)
    np.testing.assert_array_equal(c, np.pad(views[0] @ views[1].T, [(0, 0), (0, 17)]))
    for pitches in [(37, 50, 40), (50, 37, 40), (50, 50, 23)]:
        with pytest.raises(tw.KernelFault, match=BETWEEN):
            matmul[1](*views, 19, 37, 23, *pitches)


@tw.jit
def read_box(x, out, start, planes, rows, width, plane_pitch, pitch):
    xs = tw.global_tensor(x + start, [planes, rows, width], [plane_pitch, pitch, 1])
    tw.copy_out(tw.copy_in(xs, [0, 0, 0], [3, 4, 8]), tw.global_tensor(out, xs.shape), [0, 0, 0])


def test_a_fault_comes_exactly_when_a_gap_is_touched(target):
    """On any layout: sliced, permuted, broadcast, or with axes that overlap or interleave."""
    random = np.random.default_rng(0)
    memory = np.arange(600, dtype=f32)
    outcomes = []
    while len(outcomes) < (12 if target == "sme" else 300):
        shape = random.integers(1, [4, 5, 9])
        strides = np.array([*random.choice([0, 1, 3, 5, 8, 10, 16, 24, 50], 2), 1])
        view = as_strided(memory, shape, 4 * strides)
        box = random.integers(1, shape + 1) + (random.random(3) < 0.15) * (shape < [3, 4, 8])
        steps = np.maximum(strides + random.choice([0, 0, 0, 0, -1, 8], 3) * [1, 1, 0], 1)
        start = int(random.choice([0, 0, 1, view.flat[random.integers(view.size)]]))
        wanted = as_strided(memory[start:], box, 4 * steps)
        if wanted.max() > view.max():
            continue
        out = np.zeros(box, f32)
        arguments = view, out, start, *box.tolist(), *steps[:2].tolist()
        outcomes.append(np.isin(wanted, view).all())
        if outcomes[-1]:
            read_box[1](*arguments)
            np.testing.assert_array_equal(out, wanted)
        else:
            with pytest.raises(tw.KernelFault, match=BETWEEN):
                read_box[1](*arguments)
    assert 0 < sum(outcomes) < len(outcomes)
