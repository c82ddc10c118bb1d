"""Rearranging and indexing tiles, and products of batches, by value, on every target."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import STORED, Case, check, f16, f32, i8, i32, i64, sample, u8
from e2e.python.operator_tables import hard_values
from e2e.python.targets import CHIPS


def mixed(shape, dtype, seed=0):
    """Small numbers among NaN, infinities and the ends of the range."""
    rng = np.random.default_rng(seed)
    small = rng.integers(0, 2 if dtype is np.bool_ else 100, shape).astype(dtype)
    return np.where(rng.random(shape) < 0.3, rng.choice(hard_values(dtype), shape), small)


def as_numpy(text, *inputs):
    """A case that is spelled alike in the language and in NumPy, for which `m` stands."""

    def apply(module, *values):
        return eval(text, {"m": module, **dict(zip("xyz", values, strict=False))})

    name = f"{text} of {inputs[0].dtype}{list(inputs[0].shape)}"
    return Case(name, lambda *tiles: apply(tw, *tiles), inputs, apply(np, *inputs))


def test_every_dtype_is_moved(target):
    cases = []
    for dtype in [*STORED, np.bool_]:
        x, y = mixed((3, 13), dtype), mixed((3, 13), dtype, 1)
        indices = sample((3, 5), i32, -13, 12)
        cases += [
            as_numpy("m.flip(m.stack([x, y], axis=-1).reshape(3, -1), 0)", x, y),
            as_numpy("m.take_along_axis(x, y, 1)", x, indices),
            as_numpy("x[:, y]", x, i32(-2)),
            as_numpy("x[y, z]", x, i8(-3), i64(12)),
        ]
    check(cases)


def test_shapes(target):
    x, y = mixed((2, 3, 21), f32), mixed((2, 3, 21), f32, 1)
    texts = ["x.reshape(-1)", "x.reshape(7, -1, 2)", "m.flip(x)", "m.flip(x, (0, -1))"]
    texts += [f"m.stack((x, y, x), axis={axis})" for axis in (0, 1, -2, 3)]
    texts += ["m.stack([x])", "m.split(x, 1)[0]", "m.split(x, 3, axis=-1)[2]"]
    texts += ["m.split(x, [1, -4], 2)[1]", "m.split(x, [2], axis=1)[1]"]
    check([as_numpy(text, x, y) for text in texts])


def test_subscripts_at_run_time(target):
    x = mixed((4, 3, 21), f32)
    texts = ["x[y]", "x[..., y]", "x[1:, y, None, ::-2]", "x[y, 1, z]", "x[z, :, y]"]
    cases = [as_numpy(text, x, i32(-3), u8(3)) for text in texts]
    a, b = sample((37, 20), i8), sample((20, 33), i8)
    product = a.astype(i32) @ b
    cases += [
        Case("row of a product", lambda a, b, i: (a @ b)[i], [a, b, i32(-20)], product[17]),
        Case("column of a product", lambda a, b, i: (a @ b)[:, i], [a, b, i32(3)], product[:, 3]),
        Case("at the argmax", lambda a: a[a[:, 0].argmax()], [a], a[a[:, 0].argmax()]),
    ]
    check(cases)


def test_take_along_axis(target):
    x = mixed((3, 5, 7), f32)
    forms = [((2, 5, 7), 0, i8), ((3, 9, 1), 1, i64), ((1, 1, 40), -1, i32), ((11,), None, i8)]
    cases = []
    for shape, axis, dtype in forms:
        length = x.size if axis is None else x.shape[axis]
        indices = sample(shape, dtype, -length, length - 1)
        cases.append(as_numpy(f"m.take_along_axis(x, y, {axis})", x, indices))
    cases.append(as_numpy("m.take_along_axis(x, y, 1)", mixed((1, 300), f16), mixed((4, 9), u8)))
    check(cases)


def test_rows_that_start_within_a_block(target):
    """Each way in which Ascend gathers them: many at once, packed, and joined from the back."""
    cases = []
    for dtype in (f32, f16, i8):
        for shape in [(17, 3), (150, 13), (5, 101)]:
            x = mixed(shape, dtype)
            cases += [as_numpy("x[:, ::-1].reshape(-1)", x)]
        parts = [mixed((5, width), dtype, width) for width in (3, 1, 70)]
        cases.append(Case("concat", lambda *x: tw.concat(x, axis=1), parts, np.hstack(parts)))
    check(cases)


@tw.jit
def pick(x, out, index, TAKES: tw.ConstExpr[bool]):
    tile = tw.copy_in(tw.global_tensor(x, [3, 5]), [0, 0], [3, 5])
    column = tile.take_along_axis(tw.full([1, 1], index), 1)[:, 0] if TAKES else tile[:, index]
    tw.copy_out(column, tw.global_tensor(out, [3]), [0])


@pytest.mark.parametrize(("takes", "words"), [(False, "out of range"), (True, "outside the tile")])
def test_an_index_out_of_range_is_a_fault(target, takes, words):
    x, out = np.arange(15, dtype=f32).reshape(3, 5), np.empty(3, f32)
    for index in (-5, 4):
        pick[1](x, out, i64(index), takes)
        assert out.tolist() == x[:, index].tolist()
    for index in (5, -6, 2**32, 1 - 2**32, 2**63 - 1, -(2**63)):
        with pytest.raises(tw.KernelFault, match=words):
            pick[1](x, out, i64(index), takes)


def test_batched_products(target):
    forms = [
        ((2, 5, 19), (2, 19, 7), f16),
        ((2, 1, 5, 19), (2, 19, 7), i8),
        ((3, 5, 19), (1, 19, 7), f32),
        ((19,), (2, 19, 7), f16),
        ((2, 5, 19), (19,), f16),
        ((19,), (19,), i8),
    ]
    cases = []
    for left, right, dtype in forms:
        a, b = sample(left, i8).astype(dtype), sample(right, i8, seed=1).astype(dtype)
        wide = i32 if dtype is i8 else f32
        cases.append(Case(f"{left} @ {right}", tw.matmul, [a, b], a.astype(wide) @ b.astype(wide)))
    a, bias = sample((2, 5, 19), i8).astype(f32), sample(5, i8).astype(f32)
    a[0, 1, 2], a[1, 3, 4] = np.nan, np.inf
    with np.errstate(invalid="ignore"):
        expected = (a + 1) @ a.swapaxes(1, 2) + bias
    cases.append(Case("computed", lambda a, c: tw.matmul(a + 1, a.T, c), [a, bias], expected))
    check(cases)


# Each makes a factor with 16 columns from a tile of [2, 8, 16], and NumPy's from its padded array.
FACTORS = [
    lambda x, i: x.reshape(16, 16),
    lambda x, i: x[1],
    lambda x, i: x[i],
    lambda x, i: x[:, 2],
    lambda x, i: x[::-1][0, ::-1],
    lambda x, i: x.transpose(1, 0, 2).reshape(-1, 16),
]


@tw.jit
def ragged_products(x, out, batch, rows, columns, i):
    xs, outs = tw.global_tensor(x, [2, 5, 11]), tw.global_tensor(out, [2, 7, 16, 8])
    whole = tw.copy_in(xs, [0, 0, 0], [2, 8, 16])
    real = tw.copy_in(xs, [0, 0, 0], [2, 8, 16], real_shape=[batch, rows, columns])
    for which, tile in enumerate([whole, real]):
        for number, factor in enumerate(FACTORS):
            tw.copy_out(factor(tile, i) @ tile[0].T, outs, [which, number, 0, 0])
        tw.copy_out((tile @ tile.T).reshape(16, 8), outs, [which, 6, 0, 0])


def test_the_padding_of_a_rearranged_factor_is_zero(target):
    x, out = sample((2, 5, 11), i8).astype(f16), np.zeros((2, 7, 16, 8), f32)
    ragged_products[1](x, out, 1, 4, 9, -1)
    for found, window in zip(out, [np.s_[:2, :5, :11], np.s_[:1, :4, :9]], strict=True):
        tile = np.zeros((2, 8, 16), f32)
        tile[window] = x[window]
        products = [factor(tile, -1) @ tile[0].T for factor in FACTORS]
        products.append((tile @ tile.swapaxes(1, 2)).reshape(16, 8))
        for part, product in zip(found, products, strict=True):
            np.testing.assert_array_equal(part[: len(product)], product)


def test_other_uses_of_such_a_load_are_not_padded():
    @tw.jit
    def kernel(x, out):
        tile = tw.copy_in(tw.global_tensor(x, [2, 5, 11]), [0, 0, 0], [2, 8, 16])
        rows = tile.reshape(16, 16)
        tw.copy_out(rows @ rows + rows.max(), tw.global_tensor(out, [16, 16]), [0, 0])

    with pytest.raises(tw.KernelFault, match="no `pad_value`"):
        kernel[1](np.ones((2, 5, 11), f32), np.empty((16, 16), f32))


def test_a_matrix_of_a_batch_is_read_before_a_later_store(target):
    @tw.jit
    def square(x):
        xs = tw.global_tensor(x, [2, 16, 16])
        tile = tw.copy_in(xs, [0, 0, 0], [2, 16, 16])
        tw.copy_out(tile[0] @ tile[0], xs, [1, 0, 0])
        tw.copy_out(tile[1] @ tile[1], xs, [0, 0, 0])

    x = sample((2, 16, 16), i8).astype(f32)
    expected = (x @ x)[::-1]
    square[1](x)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("chip", CHIPS)
def test_tiles_beyond_ub_fit(chip):
    logits, labels = sample((3, 70001), f32), np.array([[0, -1], [35000, 70000], [-70001, 9]])
    square = sample((67, 1001), i32, -1001, 1000)
    cases = [
        as_numpy("m.take_along_axis(x, y, 1)", logits, labels),
        as_numpy("x[y]", logits, i32(-2)),
        as_numpy("m.take_along_axis(x, y, 1)", square, sample((67, 900), i32, -1001, 1000)),
        Case(
            "by itself",
            lambda x: x.take_along_axis(x),
            [square],
            np.take_along_axis(square, square, 1),
        ),
        as_numpy("m.stack([x, -x], axis=-1).reshape(130, -1)", sample((130, 200), f32)),
    ]
    check(cases, target=chip)


@pytest.mark.parametrize("chip", CHIPS)
def test_a_large_tile_may_be_its_own_index(chip):
    """The source and the indices run along one axis, which must not be cut for both at once."""
    row = sample(20001, i32, -20000, 20000)
    check([Case("flat", lambda x: tw.reindex(x, abs(x)), [row], row[abs(row)])], target=chip)


@pytest.mark.parametrize("chip", CHIPS)
def test_nothing_is_left_on_the_scalar_unit(chip, capfd):
    @tw.jit
    def kernel(x, out, i):
        t = tw.copy_in(tw.global_tensor(x, [24, 101]), [0, 0], [24, 101])
        results = [t[i], t[:, i], t.flip(), tw.stack(t, -t, axis=-1), t.mean(1), (t > 0).any(1)]
        results += [t.cumsum(reverse=True), t.cumprod(), tw.reduce(t, 1, tw.maximum)]
        results += [t.take_along_axis(t[:, :8].to(tw.int32))]
        for result in results:
            tw.copy_out(result.ravel().to(out.dtype), tw.global_tensor(out, [9999]), [0])

    array = np.empty(9999, f32)
    assert "Gather" in kernel.compile(array, array.copy(), 1, target=chip, remarks=True).source
    assert "scalar unit" not in capfd.readouterr().err
