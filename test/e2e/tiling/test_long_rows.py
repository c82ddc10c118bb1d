"""Rows that are too long for UB, written plainly, give NumPy's values on every target."""

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS, targets

TARGETS = pytest.mark.parametrize("target", targets())


def in_turns(names, *values):
    """Every target, with the values taken in turn, so that each chip has its own."""
    rows = [(target, *values[at % len(values)]) for at, target in enumerate(targets())]
    return pytest.mark.parametrize(["target", *names.split()], rows)


@tw.jit
def apply_each(x, out, width, at, SHAPE: tw.ConstExpr, OPS: tw.ConstExpr):
    """Each result fills the front of its own row of `out`. Rows are padded with 0."""
    tile = tw.copy_in(tw.global_tensor(x, [SHAPE[0], width]), [0, 0], SHAPE, pad_value=0)
    for number, op in enumerate(OPS):
        result = op(tile, at).to(out.dtype)
        place = tw.global_tensor(out + number * tile.size, result.shape)
        tw.copy_out(result, place, [0] * result.rank)


def check(target, x, shape, cases, dtype=None, **tolerance):
    """A case is a function of a tile and a run-time position, and the same of an array."""
    at, out = 33_333, np.zeros((len(cases), shape[0] * shape[1]), dtype or x.dtype)
    ops = tuple(op for op, _ in cases)
    apply_each[1](x, out, x.shape[1], at, SHAPE=shape, OPS=ops, target=target)
    padded = np.pad(x.astype(float if tolerance else x.dtype), [(0, 0), (0, shape[1] - x.shape[1])])
    for number, (_, reference) in enumerate(cases):
        expected = reference(padded, at).ravel()
        found = out[number, : expected.size]
        np.testing.assert_allclose(found, expected, **{"rtol": 0} | tolerance, err_msg=str(number))


def integers(rows, width):
    return np.random.default_rng(width).integers(-1000, 1000, (rows, width), np.int32)


def softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


@in_turns(
    "shape width dtype", ((1, 151_936), 151_001, np.float16), ((3, 70_001), 70_001, np.float32)
)
def test_softmax_and_norms(target, shape, width, dtype):
    def capped(t, _):
        powers = tw.exp(tw.tanh(t.to(tw.float32)) - tw.tanh(t.to(tw.float32)).max(1)[:, None])
        return powers / powers.sum(1, keep_dims=True) * 1e4

    def counted(x, at):
        return np.pad(softmax(x[:, :at]), [(0, 0), (0, x.shape[1] - at)]) * 1e4

    def layer_norm(x, _):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.5) * x[0] + x[0]

    cases = [
        (lambda t, _: t.to(tw.float32).softmax() * 1e4, lambda x, _: softmax(x) * 1e4),
        (lambda t, at: t.to(tw.float32).softmax(count=at) * 1e4, counted),
        (capped, lambda x, _: softmax(np.tanh(x)) * 1e4),
        (
            lambda t, _: tw.rms_norm(t, t[0], 0.5),
            lambda x, _: x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5) * x[0],
        ),
        (lambda t, _: tw.layer_norm(t, t[0], t[0], 0.5)[0], layer_norm),
    ]
    x = np.random.default_rng(0).standard_normal((shape[0], width)).astype(dtype)
    tolerance = 2e-3 if dtype is np.float16 else 2e-5
    check(target, x, shape, cases, np.float32, rtol=tolerance, atol=1e-5)


@TARGETS
def test_the_first_extreme(target):
    x = np.random.default_rng(0).integers(0, 9, (4, 70_001)).astype(np.float32)
    x[0, [40_000, 40_001, 69_999]], x[1, -1], x[2, [300, 66_000]], x[3] = 9, 9, np.nan, -np.inf
    cases = [
        (lambda t, _: t.argmax(1), lambda x, _: x.argmax(1)),
        (lambda t, _: (-t).argmin(-1, keep_dims=True), lambda x, _: x.argmax(1)),
        (lambda t, _: t[1].argmax(keep_dims=True), lambda x, _: x[1].argmax()),
        (lambda t, _: t[:2].argmax(keep_dims=True), lambda x, _: x[:2].argmax()),
    ]
    check(target, x, x.shape, cases)


def affine(a, b, c, d):
    return a * c, b * c + d


def recurrence(x):
    """What `affine` makes of the factors `x | 1` and the terms `x`, in wrapping int32."""
    totals, out = [0] * len(x), []
    for column in x.T.tolist():
        totals = [(h * (v | 1) + v) % 2**32 for h, v in zip(totals, column, strict=True)]
        out.append(totals)
    return np.array(out, np.uint32).T.view(np.int32)


@in_turns("shape", [(2, 70_001)], [(1, 65_536)])
def test_scans_and_reductions_by_a_function(target, shape):
    cases = [
        (lambda t, _: t.cumsum(reverse=True), lambda x, _: x[:, ::-1].cumsum(1)[:, ::-1]),
        (
            lambda t, _: tw.associative_scan((t | 1, t), 1, affine, reverse=True)[1],
            lambda x, _: recurrence(x[:, ::-1])[:, ::-1],
        ),
        (lambda t, _: tw.reduce((t | 1, t), 1, affine)[1], lambda x, _: recurrence(x)[:, -1]),
    ]
    check(target, integers(*shape), shape, cases)


@TARGETS
def test_a_scan_down_the_columns(target):
    cases = [
        (lambda t, _: t.cumsum(0), lambda x, _: x.cumsum(0)),
        (lambda t, _: (t | 1).cumprod(0), lambda x, _: (x | 1).cumprod(0, np.int32)),
    ]
    check(target, integers(4100, 13), (4100, 13), cases)


@in_turns("shape width", ((1, 151_936), 151_936), ((2, 70_001), 69_990))
def test_elements_by_position(target, shape, width):
    def shuffled(t, _):
        return t.take_along_axis((tw.arange(shape[1]) * 7 % shape[1])[None])

    # The same text runs on tiles and in NumPy.
    texts = ["x[:, ::-1] * 3 + x", "x[:, 1::2]", "x[:, -2::-3]", "x[:, 1:] - x[:, :-1]"]
    texts += ["x[:, at]", "x - x[-1, -at]"]
    cases = [(eval(f"lambda x, at: {text}"),) * 2 for text in texts]
    cases += [
        (lambda t, _: tw.concat(t[:, 5:], t[:, :5], axis=1), lambda x, _: np.roll(x, -5, 1)),
        (lambda t, at: tw.copy(t, [0, at], [1, 30_000]), lambda x, at: x[0, at : at + 30_000]),
        (
            lambda t, at: t.take_along_axis(tw.arange(-3, 3)[None] * at // 2),
            lambda x, at: x[:, np.arange(-3, 3) * at // 2],
        ),
        (shuffled, lambda x, _: x[:, np.arange(shape[1]) * 7 % shape[1]]),
    ]
    check(target, integers(shape[0], width), shape, cases)


@TARGETS
def test_in_place(target):
    @tw.jit
    def turn(x, N: tw.ConstExpr[int]):
        xs = tw.global_tensor(x, [N])
        row = tw.copy_in(xs, [0], [N])
        tw.copy_out(row.flip(), xs, [0])
        for step in range(3):
            tw.copy_out(tw.copy_in(xs, [0], [N]).cumsum() - row[step], xs, [0])

    x = integers(1, 70_001)[0]
    expected = x[::-1]
    for step in range(3):
        expected = expected.cumsum(dtype=np.int32) - x[step]
    turn[1](x, N=x.size, target=target)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("chip", CHIPS)
def test_only_what_is_costly_waits_in_a_workspace(chip, capfd):
    def remarks(op):
        x, ops = np.zeros((1, 151_936), np.float32), (lambda t, _: op(t).softmax(),)
        apply_each.compile(x, x.copy(), 1, 0, SHAPE=x.shape, OPS=ops, target=chip, remarks=True)
        return capfd.readouterr().err

    cheap, costly = remarks(tw.abs), remarks(tw.tanh)
    assert "several passes" in cheap and "workspace" not in cheap
    assert costly.count("waits in a workspace") == 1
