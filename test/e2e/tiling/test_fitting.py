"""Tiles too large for their memory are split, and give NumPy's values."""

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS

pytestmark = pytest.mark.parametrize("chip", CHIPS)


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(dtype)


def small_integers(*shape, dtype=np.float16):
    """Their products and sums are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


def launch(kernel, memory, chip, *arguments, **statics):
    """Runs a kernel that overflows `memory` unless it is fitted."""
    with pytest.raises(tw.MemoryOverflowError, match=f"{memory} overflow"):
        kernel.compile(*arguments, **statics, target=chip, fit=False)
    kernel[1](*arguments, **statics, target=chip, verify_each=True)


@tw.jit
def rowwise(x, y, rows, columns, SHAPE: tw.ConstExpr, OP: tw.ConstExpr):
    tile = tw.copy_in(tw.global_tensor(x, [rows, columns]), [0, 0], SHAPE, pad_value=-1e30)
    tw.copy_out(OP(tile), tw.global_tensor(y, [rows, columns]), [0, 0])


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_hidden_scratch(chip):
    # The source and the result fit together; the library's scratch does not.
    rows = {"ascend910b": 22, "ascend950": 30}[chip]
    x, y = normal(rows, 1024), np.zeros((rows, 1024), np.float32)
    launch(rowwise, "UB", chip, x, y, rows, 1024, SHAPE=(rows, 1024), OP=tw.tanh)
    np.testing.assert_allclose(y, np.tanh(x), atol=1e-6)


def test_ragged_rows_of_a_softmax(chip):
    x, y = normal(95, 1001), np.zeros((95, 1001), np.float32)
    launch(rowwise, "UB", chip, x, y, 95, 1001, SHAPE=(97, 1003), OP=tw.softmax)
    np.testing.assert_allclose(y, softmax(x), rtol=1e-5)


def test_in_place(chip):
    x = normal(3, 70001)
    expected = np.exp(x)
    launch(rowwise, "UB", chip, x, x, 3, 70001, SHAPE=(3, 70001), OP=tw.exp)
    np.testing.assert_allclose(x, expected, rtol=1e-6)


def test_through_reshapes(chip):
    def regroup(tile):
        flat = tile.ravel() + tw.arange(tile.size).to(tw.float32)
        groups = flat.reshape(tile.size // 20, 20)
        return (groups - groups.max(1, keep_dims=True)).reshape(*tile.shape)

    x, y = small_integers(91, 1000, dtype=np.float32) * 9, np.zeros((91, 1000), np.float32)
    launch(rowwise, "UB", chip, x, y, 91, 1000, SHAPE=x.shape, OP=regroup)
    groups = (x.ravel() + np.arange(x.size)).reshape(-1, 20)
    np.testing.assert_array_equal(y.ravel(), (groups - groups.max(1, keepdims=True)).ravel())


def plain_softmax(x):
    powers = tw.exp(x - x.max(1, keep_dims=True))
    return powers / powers.sum(1, keep_dims=True)


def test_a_row_that_is_reduced_and_used_again_is_loaded_for_each_step(chip):
    x = normal(1, 100003)
    expected = softmax(x)
    launch(rowwise, "UB", chip, x, x, 1, x.size, SHAPE=x.shape, OP=plain_softmax)
    np.testing.assert_allclose(x, expected, rtol=1e-5)


# The same text runs on tiles and in NumPy. A row of 3 is padded to 8, so one tile overflows UB.
@pytest.mark.parametrize(
    "formula",
    [
        "(x + x.sum()) * x",
        "((x - x[0]) * x[:, :1]).ravel()",
        "(x * 2)[1:] - x[:-1]",
        "(x - x.max(0)) * x.sum(1)[:, None] - x.min(0)",
    ],
)
def test_a_tall_narrow_tile(chip, formula):
    def apply(x):
        result = eval(formula)
        return result if len(result.shape) == 2 else result.reshape(*x.shape)

    x, y = small_integers(9100, 3, dtype=np.float32), np.zeros((9100, 3), np.float32)
    launch(rowwise, "UB", chip, x, y, *x.shape, SHAPE=x.shape, OP=apply)
    expected = apply(x)
    np.testing.assert_array_equal(y[: len(expected)], expected)


def test_a_softmax_of_a_whole_matrix(chip):
    def apply(x):
        return tw.softmax((x * x[:, :1]).ravel()).reshape(*x.shape) + x

    x, y = normal(30011, 3), np.zeros((30011, 3), np.float32)
    launch(rowwise, "UB", chip, x, y, *x.shape, SHAPE=x.shape, OP=apply)
    expected = softmax((x * x[:, :1]).ravel().astype(float)).reshape(x.shape) + x
    np.testing.assert_allclose(y, expected, atol=1e-5)


def test_a_row_that_cannot_be_split_says_why(chip):
    @tw.jit
    def look_up(table, out):
        rows = tw.gather(tw.global_tensor(table, [2, 100000]), [0], 0, tw.arange(1))
        tw.copy_out(rows, tw.global_tensor(out, [2, 100000]), [0, 0])

    x = normal(2, 100000)
    why = r"(?s)UB overflow.*'gather' needs the whole axis.*tw\.gather.*take smaller tiles"
    with pytest.raises(tw.MemoryOverflowError, match=why):
        look_up.compile(x, x.copy(), target=chip)


def test_overlapping_arrays_are_not_reordered(chip):
    both = normal(100009)
    for x, y in [(both[:-8], both[8:]), (both[8:], both[:-8])]:
        expected = np.abs(x)
        launch(rowwise, "UB", chip, x, y, 1, x.size, SHAPE=(1, x.size + 5), OP=tw.abs)
        np.testing.assert_array_equal(y, expected)


def test_shapes_that_share_no_axis(chip):
    x, y = normal(137, 400), np.zeros((137, 400), np.float32)
    launch(rowwise, "UB", chip, x, y, *x.shape, SHAPE=x.shape, OP=lambda t: t.T.reshape(137, 400))
    np.testing.assert_array_equal(y, x.T.reshape(137, 400))


@tw.jit
def centred_in_turns(
    x, w, out, steps, R: tw.ConstExpr[int], C: tw.ConstExpr[int], MIXED: tw.ConstExpr
):
    xs, block = tw.global_tensor(x, [tw.block_num(), R, C]), tw.block_idx()
    old = tw.copy_in(xs, [block, 0, 0], [R, C])
    older = old * 2
    for _ in range(steps):
        older, old = old, older - old.max(0) - older.min(1, keep_dims=True)
    tw.copy_out(old - older, xs, [block, 0, 0])
    if MIXED:
        factor = tw.copy_in(tw.global_tensor(w, [16, 16]), [0, 0], [16, 16])
        tw.copy_out(
            factor @ factor + 1, tw.global_tensor(out, [tw.block_num(), 16, 16]), [block, 0, 0]
        )


@pytest.mark.parametrize("cv_ratio", [None, 1, 2])
def test_carried_tiles_that_are_reduced_both_ways_wait_in_a_workspace(chip, cv_ratio):
    w, out = small_integers(16, 16), np.zeros((2, 16, 16), np.float32)
    for steps in (0, 3):
        x = (normal(2, 151, 333) * 9).round()
        older, old = x * 2, x
        for _ in range(steps):
            older, old = old, older - old.max(1, keepdims=True) - older.min(2, keepdims=True)
        expected = old - older
        options = {"MIXED": bool(cv_ratio), "cv_ratio": cv_ratio, "target": chip}
        centred_in_turns[2](x, w, out, steps, R=151, C=333, verify_each=True, **options)
        np.testing.assert_array_equal(x, expected)
    np.testing.assert_array_equal(out[1], w @ w + 1 if cv_ratio else 0)


@tw.jit
def statistics(x, out, R: tw.ConstExpr[int], C: tw.ConstExpr[int]):
    tile = tw.copy_in(tw.global_tensor(x, [R, C]), [0, 0], [R, C])
    outs = tw.global_tensor(out, [R + C + 1])
    tw.copy_out(tile.sum(1), outs, [0])
    tw.copy_out(tile.max(0), outs, [R])
    tw.copy_out(tile.sum(), outs, [R + C])


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_reductions_along_both_axes(chip, dtype):
    x = small_integers(301, 500, dtype=dtype) * 7
    out = np.zeros(301 + 500 + 1, dtype)
    launch(statistics, "UB", chip, x, out, R=301, C=500)
    exact = x.astype(np.float64)
    expected = np.concatenate([exact.sum(1), exact.max(0), [exact.sum()]])
    np.testing.assert_array_equal(out, expected.astype(dtype))


@tw.jit
def recurrence(x, scale, out, steps, R: tw.ConstExpr[int], C: tw.ConstExpr[int]):
    xs = tw.global_tensor(x, [steps * R, C])
    factor = tw.copy_in(tw.global_tensor(scale, [C]), [0], [C])
    older, old = tw.zeros([R, C], tw.float32), tw.full([R, C], 1.0)
    taken = 0
    for step in tw.range(steps, unroll_factor=2):
        tile = tw.copy_in(xs, [step * R, 0], [R, C])
        if step % 2 == 1:
            tile = tile * factor
            taken += 1
        older, old = old, older + tile
    ramp = tw.arange(R).to(tw.float32).reshape(R, 1)
    tw.copy_out(old - older + ramp, tw.global_tensor(out, [R + 1, C]), [0, 0])
    tw.copy_out(taken, tw.global_tensor(out, [R + 1, C]), [R, 0])


def test_tiles_carried_through_loops_and_branches(chip):
    rows, columns = 150, 304
    for steps in (0, 3):
        x, scale = small_integers(3, rows, columns, dtype=np.float32), normal(columns).round()
        out = np.zeros((rows + 1, columns), np.float32)
        launch(recurrence, "UB", chip, x, scale, out, steps, R=rows, C=columns)
        older, old = np.zeros_like(x[0]), np.ones_like(x[0])
        for step in range(steps):
            older, old = old, older + x[step] * (scale if step % 2 else 1)
        np.testing.assert_array_equal(out[:-1], old - older + np.arange(rows)[:, None])
        assert out[-1, 0] == steps // 2


@tw.jit
def embed(table, ids, out, count, N: tw.ConstExpr[int]):
    index = tw.copy_in(tw.global_tensor(ids, [N]), [0], [N])
    rows = tw.gather(tw.global_tensor(table, [50, 512]), [0], 0, index, num_indices=count)
    with tw.mask(count=100 * 512 + 3, other=-1.0):
        tw.atomic_add(rows * 2, tw.global_tensor(out, [N, 512]), [0, 0])


def test_gather_mask_and_atomic(chip):
    table, ids = normal(50, 512), np.arange(151, dtype=np.int32) * 7 % 50
    out = np.ones((151, 512), np.float32)
    launch(embed, "UB", chip, table, ids, out, 90, N=151)
    expected = 2 * table[ids]
    expected[90:] = 0
    expected.reshape(-1)[100 * 512 + 3 :] = -1
    np.testing.assert_array_equal(out, expected + 1)


@tw.jit
def product(a, b, bias, c, m, n, k, TILE: tw.ConstExpr, B_IS_NK: tw.ConstExpr[bool]):
    left = tw.copy_in(tw.global_tensor(a, [m, k]), [0, 0], [TILE[0], TILE[2]])
    if B_IS_NK:
        right = tw.copy_in(tw.global_tensor(b, [n, k]), [0, 0], [TILE[1], TILE[2]]).T
    else:
        right = tw.copy_in(tw.global_tensor(b, [k, n]), [0, 0], [TILE[2], TILE[1]])
    shift = tw.copy_in(tw.global_tensor(bias, [n]), [0], [TILE[1]])
    tw.copy_out(tw.matmul(left, right, shift), tw.global_tensor(c, [m, n]), [0, 0])


@pytest.mark.parametrize(
    ("sizes", "tile", "dtype", "b_is_nk"),
    [
        ((512, 512, 512), (512, 512, 512), np.float16, False),
        ((301, 419, 330), (303, 421, 333), np.float32, True),
        ((20, 40, 9000), (20, 40, 9000), np.float16, False),
    ],
)
def test_one_large_product(chip, sizes, tile, dtype, b_is_nk):
    m, n, k = sizes
    a, b = small_integers(m, k, dtype=dtype), small_integers(k, n + 1, dtype=dtype)[:, 1:]
    bias, c = small_integers(n, dtype=np.float32), np.zeros((m, n), np.float32)
    stored = np.ascontiguousarray(b.T if b_is_nk else b)
    launch(product, r"L\w+", chip, a, stored, bias, c, m, n, k, TILE=tile, B_IS_NK=b_is_nk)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32) + bias)


@tw.jit
def gated(x, a, b, out, K: tw.ConstExpr[int]):
    left = tw.copy_in(tw.global_tensor(x, [3, K]), [0, 0], [3, K])
    gate = left @ tw.copy_in(tw.global_tensor(a, [32, K]), [0, 0], [32, K]).T
    up = left @ tw.copy_in(tw.global_tensor(b, [32, K]), [0, 0], [32, K]).T
    tw.copy_out(gate - up, tw.global_tensor(out, [3, 32]), [0, 0])


def test_two_products_whose_operands_fit_l1_only_in_turn(chip):
    x, (a, b) = small_integers(3, 4096), small_integers(2, 32, 4096)
    out = np.zeros((3, 32), np.float32)
    launch(gated, r"L0\w", chip, x, a, b, out, K=4096)
    np.testing.assert_array_equal(out, x.astype(np.float32) @ (a - b).T)


@tw.jit
def accumulate(a, b, c, m, n, k):
    acc = tw.zeros_acc([320, 320], c.dtype)
    for at in range(0, k, 32):
        left = tw.copy_in(tw.global_tensor(a, [m, k]), [0, at], [320, 32])
        tw.matmul_acc(acc, left, tw.copy_in(tw.global_tensor(b, [k, n]), [at, 0], [32, 320]))
    tw.copy_out(acc, tw.global_tensor(c, [m, n]), [0, 0])


@pytest.mark.parametrize(("dtype", "result"), [(np.float16, np.float32), (np.int8, np.int32)])
def test_an_oversize_accumulator(chip, dtype, result):
    a, b = small_integers(317, 70, dtype=dtype), small_integers(70, 300, dtype=dtype)
    c = np.zeros((317, 300), result)
    launch(accumulate, "L0C", chip, a, b, c, 317, 300, 70)
    np.testing.assert_array_equal(c, a.astype(result) @ b.astype(result))
