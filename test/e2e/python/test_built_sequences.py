"""Ops that a chip lacks, and that are built from others: their values, on the vector unit."""

import itertools

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import bf16
from e2e.python.targets import CHIPS

both_chips = pytest.mark.parametrize("chip", CHIPS)


@tw.jit
def apply(x, y, out, OP: tw.ConstExpr[object], SHAPE: tw.ConstExpr[tuple], number: tw.int64 = 0):
    """Tile by tile, along the arrays' first axis."""
    for at in range(x.shape[0]):
        corner = [at, *[0] * len(SHAPE)]
        results = OP(
            *[tw.copy_in(tw.global_tensor(each), corner, SHAPE) for each in (x, y)], number
        )
        for index, result in enumerate(results):
            flat = result.to(out.dtype).ravel()
            tw.copy_out(flat, tw.global_tensor(out), [index, at, 0])


def check(chip, op, expected, x, y, capsys, number=0, out_dtype=None):
    """`expected` has an array for each of the op's results, with a row for each tile."""
    rows = [np.asarray(each).reshape(len(x), -1) for each in expected]
    out = np.zeros((len(rows), len(x), max(row.shape[1] for row in rows)), out_dtype or x.dtype)
    apply[1](x, y, out, op, x.shape[1:], number, target=chip, remarks=True)
    for index, (got, row) in enumerate(zip(out, rows, strict=True)):
        np.testing.assert_array_equal(got[:, : row.shape[1]], row.astype(out.dtype), f"{index}")
    assert "scalar unit" not in capsys.readouterr().err


def wide_pairs(dtype, shape):
    """Every pair of the edges of both words, then random numbers of every length."""
    edges = [(1 << bits) + near for bits in (0, 23, 31, 32, 53, 62, 63) for near in (-1, 0, 1)]
    edges = [number % 2**64 for edge in [*edges, 3, 2**32 * 7 + 2**31] for number in (edge, -edge)]
    pairs = np.array(list(itertools.product(edges, edges)), np.uint64).T
    size, rng = int(np.prod(shape)), np.random.default_rng(0)
    count = (60_000 // size + 1) * size - pairs.shape[1]
    bits = rng.integers(0, 2**64, (2, count), np.uint64).view(dtype)
    drawn = bits >> rng.integers(0, 64, bits.shape).astype(dtype)
    # A rest of about nothing is where an estimate is most easily one off.
    with np.errstate(all="ignore"):
        drawn[0, ::3] = (drawn[0] // drawn[1] * drawn[1] + (bits[0] % 3 - 1).astype(dtype))[::3]
    return np.concatenate([pairs.view(dtype), drawn], axis=1).reshape(2, -1, *shape)


@both_chips
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize("shape", [(37,), (5, 131), (32, 64)])
def test_arithmetic_in_64_bits(chip, dtype, shape, capsys):
    def op(x, y, _):
        chosen = tw.where(x < y, x, 5), tw.where(x >= y, y, x), tw.where(x != y, x + 1, y)
        return x + y, x - y, x * y, tw.maximum(x, y), tw.minimum(x, y), abs(x), (x + y) ^ y, *chosen

    x, y = wide_pairs(dtype, shape)
    chosen = np.where(x < y, x, 5), np.where(x >= y, y, x), np.where(x != y, x + 1, y)
    expected = x + y, x - y, x * y, np.maximum(x, y), np.minimum(x, y), abs(x), (x + y) ^ y, *chosen
    check(chip, op, expected, x, y, capsys)


@both_chips
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_division_in_64_bits(chip, dtype, capsys):
    x, y = wide_pairs(dtype, (300,))
    with np.errstate(all="ignore"):
        check(chip, lambda x, y, _: (x // y, x % y), (x // y, x % y), x, y, capsys)


@both_chips
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_shifts_in_64_bits(chip, dtype, capsys):
    def op(x, y, n):
        fixed = [shifted for count in (1, 31, 32, 33, 63) for shifted in (x << count, x >> count)]
        return x << y, x >> y, x << n, x >> n, *fixed

    x, y = wide_pairs(dtype, (200,))[:, :20]
    y[1:] %= 70
    for count in (0, 5, 31, 32, 33, 63, 64, 2**32):
        check(chip, op, op(x, y, dtype(count)), x, y, capsys, count)


@both_chips
def test_casts_from_and_to_uint64(chip, capsys):
    x, y = wide_pairs(np.uint64, (100,))[:, :60]
    signed = x.view(np.int64)
    for to in (np.uint8, np.uint16, np.uint32, np.int32, np.int64):
        most = np.iinfo(to).max
        check(chip, lambda x, y, _: [x], [np.minimum(x, most)], x, y, capsys, out_dtype=to)
        expected = np.clip(signed, np.iinfo(to).min, most)
        check(chip, lambda x, y, _: [x], [expected], signed, signed, capsys, out_dtype=to)
    check(chip, lambda x, y, _: [x], [x.astype(np.float32)], x, y, capsys, out_dtype=np.float32)


@both_chips
def test_every_remainder_of_bytes(chip, capsys):
    x, y = np.mgrid[-128:128, -128:128].astype(np.int8).reshape(2, -1, 1024)
    with np.errstate(all="ignore"):
        check(chip, lambda x, y, _: [x % y], [x % y], x, y, capsys)


def drawn(dtype, *shape):
    """Every value of a narrow integer, and the ends of a wide one."""
    rng = np.random.default_rng(0)
    if not np.issubdtype(dtype, np.integer):
        return rng.integers(-2, 3, shape).astype(dtype)
    info = np.iinfo(dtype)
    return rng.integers(info.min, info.max, shape, dtype, endpoint=True)


@both_chips
@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_changes_of_layout(chip, dtype, capsys):
    def op(x, y, _):
        joined = tw.concat(x[:, 3:40], y[:, :31], axis=1)
        return x.T, x[:, ::2], tw.flip(x, 1), x[:, 5:6].broadcast_to(32, 64), joined

    x, y = drawn(dtype, 2, 3, 32, 64)
    spread, joined = x[..., 5:6].repeat(64, 2), np.concatenate([x[..., 3:40], y[..., :31]], 2)
    check(chip, op, [x.swapaxes(1, 2), x[..., ::2], x[..., ::-1], spread, joined], x, y, capsys)


@both_chips
@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64, bf16])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((33, 50), (1,)),
        ((16, 2, 64, 2), (1, 3)),
        ((40, 3), (1,)),
        ((30, 3, 40), (1,)),
        ((37, 45), (0,)),
    ],
)
def test_reductions(chip, dtype, shape, axes, capsys):
    def op(x, y, _):
        return x.max(*axes), x.min(*axes), x.sum(*axes), tw.cumsum(x, axes[-1])

    x, y = drawn(dtype, 2, 2, *shape)
    sums = np.float32 if dtype is bf16 else np.promote_types(dtype, np.int32)
    wide, over = x.astype(sums), tuple(axis + 1 for axis in axes)
    expected = wide.max(over), wide.min(over), wide.sum(over, sums), wide.cumsum(over[-1], sums)
    check(chip, op, expected, x, y, capsys, out_dtype=sums)
