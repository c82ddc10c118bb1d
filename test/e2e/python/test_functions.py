"""Every function of the language that computes, by value, on every target."""

import functools
import math
import operator

import numpy as np
import tilewright as tw
from e2e.python.cases import (
    ALL,
    FLOATS,
    INTS,
    Case,
    bf16,
    check,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    language_dtype,
    sample,
)
from support.elementwise import OPS
from tilewright._language import functions

SHAPE = (3, 13)


def quotient(a, b):
    return np.trunc(a / b).astype(a.dtype) if a.dtype.type in INTS else a / b


def test_binary_functions(target):
    pairs = [
        (tw.add, np.add),
        (tw.sub, np.subtract),
        (tw.mul, np.multiply),
        (tw.div, quotient),
        (tw.maximum, np.maximum),
        (tw.minimum, np.minimum),
        (tw.equal, np.equal),
        (tw.not_equal, np.not_equal),
        (tw.less, np.less),
        (tw.less_equal, np.less_equal),
        (tw.greater, np.greater),
        (tw.greater_equal, np.greater_equal),
    ]
    bitwise = [
        (tw.bitwise_and, operator.and_),
        (tw.bitwise_or, operator.or_),
        (tw.bitwise_xor, operator.xor),
    ]
    cases = []
    for dtype in ALL:
        a, b = sample(SHAPE, dtype), sample(SHAPE, dtype, 1, 5, seed=1)
        a[0] = b[0]
        for ours, numpy in pairs + bitwise * (dtype in INTS):
            cases.append(Case(f"{ours.__name__} {a.dtype}", ours, [a, b], numpy(a, b), 1))
    check(cases)


def test_operators_with_numbers_scalars_and_broadcasting(target):
    x, n = sample(SHAPE, f32, 1, 9), sample(SHAPE, i32, -40, 40)
    row, column = sample(13, f32, seed=1), sample((3, 1), f32, seed=2)
    small = sample(SHAPE, i32, 0, 4, seed=3)
    check(
        [
            Case("number - tile", lambda x: 2 - x, [x], 2 - x),
            Case("number / tile", lambda x: 2 / x, [x], 2 / x, 2),
            Case("tile // number", lambda x: x // 4, [x], x // 4),
            Case("number < tile", lambda x: 4.5 < x, [x], x > 4.5),  # noqa: SIM300
            Case("NumPy scalar * tile", lambda x: f32(3) * x, [x], 3 * x),
            Case("scalar - tile", lambda s, x: s - x, [i32(3), x], 3 - x),
            Case("int tile / number", lambda n: n / 7, [n], f32(n) / 7),
            Case("int tile * whole float", lambda n: n * 2.0, [n], f32(n * 2)),
            Case("shifts", lambda n: (n << 3) + (n >> 2), [n], (n << 3) + (n >> 2)),
            Case("left_shift", tw.left_shift, [n.astype(i16), i32(2)], n.astype(i16) << 2),
            Case("right_shift", tw.right_shift, [n.astype(i64), i32(2)], n.astype(i64) >> 2),
            Case("bits", lambda n: ~n & 12 | 1 ^ n, [n], ~n & 12 | 1 ^ n),
            Case("square", lambda x: x**2, [x], x * x),
            Case("float power", tw.pow, [x, column / 4], x ** (column / 4), 40),
            Case("int power", lambda n, k: n**k, [n, small], n**small),
            Case("number ** tile", lambda x: 2**x, [x], 2**x, 40),
            Case("row", operator.add, [x, row], x + row),
            Case("outer", operator.mul, [column, row], column * row),
            Case("negation", operator.neg, [x], -x),
            Case("wider int", operator.add, [n.astype(i16), n], n + n),
            Case("wider float", operator.add, [x.astype(f16), x], x.astype(f16) + x),
            Case("int and float", operator.mul, [n, x], n.astype(f32) * x),
            Case("bf16 and f16", operator.add, [n.astype(bf16), n.astype(f16)], f32(2 * n)),
        ]
    )


def test_functions_of_floats_and_unary_ones(target):
    table = {name: OPS[f"math.{name}"] for name in vars(functions) if name[0] != "_"}
    references = table | {
        "floor": np.floor,
        "ceil": np.ceil,
        "abs": np.abs,
        "relu": lambda x: np.maximum(x, 0),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    }
    cases = []
    for name, reference in references.items():
        count = len(table[name].operands) if name in table else 1
        with np.errstate(invalid="ignore"):
            least = 0.1 if np.isnan(reference(*[np.float64(-1.4)] * count)) else -1.4
        for dtype in FLOATS:
            xs = [sample(SHAPE, dtype, least, 1.4, seed) for seed in range(count)]
            function = getattr(tw.LocalTensor if dtype is f32 else tw, name)
            expected = reference(*(x.astype(float) for x in xs))
            expected = expected if expected.dtype == bool else expected.astype(dtype)
            roundings = 8 if dtype is f32 else 1
            cases.append(Case(f"{name} {xs[0].dtype}", function, xs, expected, roundings))
    for dtype in ALL:
        x = sample(SHAPE, dtype)
        cases.append(Case(f"negative {x.dtype}", tw.negative, [x], -x))
        if dtype in INTS:
            cases.append(Case(f"abs {x.dtype}", abs, [x], abs(x)))
            cases.append(Case(f"relu {x.dtype}", tw.relu, [x], np.maximum(x, 0)))
            cases.append(Case(f"bitwise_not {x.dtype}", tw.bitwise_not, [x], ~x))
    cases += [
        Case("exp of a number", lambda: tw.exp(1), [], f32(math.e), 4),
        Case("sqrt of an int scalar", tw.sqrt, [i32(16)], f32(4), 1),
        Case("erf of a scalar", tw.erf, [f16(0.5)], f32(math.erf(0.5)), 4),
    ]
    check(cases)


def test_casts(target):
    cases = []
    for source in ALL:
        x = sample(SHAPE, source, -100, 100)
        for dtype in ALL:
            name, to = f"{x.dtype} to {np.dtype(dtype)}", language_dtype(dtype)
            cases.append(Case(name, operator.methodcaller("to", to), [x], x.astype(dtype)))
    x = np.array([-2.5, -1.5, -0.7, 0.5, 1.5, 2.5, 2.7], f32)
    modes = {
        "Rint": np.rint(x),
        "Round": np.trunc(x + np.copysign(0.5, x)),
        "Floor": np.floor(x),
        "Ceil": np.ceil(x),
        "Trunc": np.trunc(x),
    }
    for mode, expected in modes.items():
        cast = operator.methodcaller("to", tw.int32, round_mode=tw.RoundMode[mode])
        cases.append(Case(mode, cast, [x], expected.astype(i32)))
    odd = np.array([2048.5, 2050], f32)
    cases += [
        Case("Odd", lambda x: tw.cast(x, tw.float16, tw.RoundMode.Odd), [odd], f16([2050, 2050])),
        Case("same dtype", lambda x: x.to(tw.float32, tw.RoundMode.Floor), [x], x),
        Case("saturation", lambda n: n.to(tw.int8), [i32([-300, 5, 300])], i8([-128, 5, 127])),
        Case("number", lambda: tw.cast(2.7, tw.int16), [], i16(2)),
        Case("scalar", lambda s: s.cast(tw.int64), [f32(-2.7)], i64(-2)),
        Case("f16 scalar to bf16", lambda s: s.cast(tw.bfloat16), [f16(1.5)], bf16(1.5)),
    ]
    check(cases)


def test_masks_and_where(target):
    x, n = sample(SHAPE, f32), sample(SHAPE, i32, seed=1)
    flags, row = (n > 0).astype(i8), sample(13, f32, seed=2)
    nan = f32([np.nan, 1, 2])
    cases = [
        Case("and", lambda x, n: (x > 0) & (n < 3), [x, n], (x > 0) & (n < 3)),
        Case("or not", lambda x, n: (x > 0) | ~(n < 3), [x, n], (x > 0) | ~(n < 3)),
        Case("xor a scalar", lambda x, s: (x > 0) ^ (s > 0), [x, i32(1)], x <= 0),
        Case("broadcast", lambda x, r: (x > 0) & (r > 0), [x, row], (x > 0) & (row > 0)),
        Case("reshape", lambda x: (x > 0).reshape(13, 3).T, [x], (x > 0).reshape(13, 3).T),
        Case("count", lambda x: (x > 0).sum(1), [x], (x > 0).sum(1, dtype=i32)),
        Case("any", lambda x: (x > 8).max(1), [x], (x > 8).any(1)),
        Case("as a factor", lambda x: (x > 0) * x, [x], (x > 0) * x),
        Case("NaN differs from all", lambda x: x != 1, [nan], nan != 1),
        Case("two ints", lambda x: tw.where(x > 0, 1, 2), [x], i32(np.where(x > 0, 1, 2))),
        Case("two numbers", lambda x: tw.where(x > 0, 1, 0.5), [x], f32(np.where(x > 0, 1, 0.5))),
        Case("flags", lambda f, x: tw.where(f, x, 0), [flags, x], np.where(flags, x, 0)),
        Case("small mask", lambda r, x: tw.where(r > 0, x, r), [row, x], np.where(row > 0, x, row)),
        Case("scalar mask", lambda s, x: tw.where(s > 0, x, -x), [i32(0), x], -x),
        Case("scalars", lambda s: tw.where(s > 0, s, 7), [i16(0)], i16(7)),
    ]
    for dtype in ALL:
        a, b = sample(SHAPE, dtype), sample(SHAPE, dtype, seed=1)
        choose = lambda a, b: tw.where(a < b, a, b)  # noqa: E731
        cases.append(Case(f"where {a.dtype}", choose, [a, b], np.minimum(a, b)))
    check(cases)


def test_reductions(target):
    cases = []
    for dtype in ALL:
        x, summed = sample((3, 5), dtype, -2, 2), i32 if dtype in (i8, i16) else dtype
        for name in ("sum", "max", "min", "prod"):
            ours = getattr(tw, f"reduce_{name}")
            expected = getattr(x.astype(float), name)(1).astype(dtype if name[0] == "m" else summed)
            cases.append(Case(f"{name} {x.dtype}", lambda x, f=ours: f(x, -1), [x], expected, 4))
        cases.append(Case(f"total {x.dtype}", tw.reduce_sum, [x], summed(x.astype(float).sum()), 8))
        cases.append(Case(f"greatest {x.dtype}", tw.reduce_max, [x], x.max()))
    x, n = sample((2, 3, 7), f32), sample((4, 9), i32, -2, 2)
    nan, ones = f32([[1, np.nan, 3, np.nan], [4, 2, 4, 0]]), np.ones(5000, f16)
    cases += [
        Case("two axes", lambda x: x.sum(0, 2), [x], x.sum((0, 2)), 40),
        Case("keep_dims", lambda x: x.min(1, keep_dims=True), [x], x.min(1, keepdims=True)),
        Case("all axes kept", lambda x: x.max(0, 1, 2, keep_dims=True), [x], x.max(keepdims=True)),
        Case("total product", lambda x: x.prod(), [f32([2, 3, 0.5])], f32(3)),
        Case("a long f16 sum", lambda x: x.sum(), [ones], f16(5000)),
        Case("argmax", lambda x: tw.argmax(x, 1), [x], i32(x.argmax(1))),
        Case("argmin of ties", lambda n: tw.argmin(n, -1), [n], i32(n.argmin(-1))),
        Case("flat argmax", lambda n: n.argmax(), [n], i32(n.argmax())),
        Case("argmin of NaN", lambda x: x.argmin(1), [nan], i32(nan.argmin(1))),
        Case("cumsum", tw.cumsum, [n], n.cumsum(-1, i32)),
        Case("cumsum down", lambda x: x.cumsum(1), [x], x.cumsum(1), 20),
    ]
    check(cases)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def rms_norm(x, gamma):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * gamma


def layer_norm(x, gamma):
    centred = x - x.mean(-1, keepdims=True)
    return rms_norm(centred, gamma) + gamma


def test_norms(target):
    functions = [
        (lambda x, g, **count: tw.softmax(x, **count), lambda x, g: softmax(x)),
        (lambda x, g, **count: tw.rms_norm(x, g, 1e-6, **count), rms_norm),
        (lambda x, g, **count: tw.layer_norm(x, g, g, 1e-6, **count)[0], layer_norm),
    ]
    cases = []
    for at, (ours, numpy) in enumerate(functions):
        for dtype, shape in [(f32, SHAPE), (f16, (13,)), (bf16, (2, 2, 13))]:
            x, g = sample(shape, dtype, -3, 3), sample(13, dtype, 0.5, 1.5)
            expected = numpy(x.astype(float), g.astype(float)).astype(dtype)
            cases.append(Case(f"norm {at} {x.dtype}", ours, [x, g], expected, 8))
        x, g = sample(SHAPE, f32, -3, 3), sample(13, f32, 0.5, 1.5)
        expected = np.pad(numpy(x[:, :9], g[:9]), [(0, 0), (0, 4)])
        counted = lambda x, g, n, f=ours: f(x, g, count=n)  # noqa: E731
        cases.append(Case(f"norm {at} with count", counted, [x, g, i64(9)], expected, 8))
    rstd = 1 / np.sqrt(x.var(1) + f32(0.5))
    cases += [
        Case("mean", lambda x, g: tw.layer_norm(x, g, g, 0.5)[1], [x, g], x.mean(1), 8),
        Case("rstd", lambda x, g: tw.layer_norm(x, g, g, 0.5)[2], [x, g], rstd, 8),
        Case("variance", lambda x, g: tw.layer_norm(x, g, g, 0.5, False)[2], [x, g], x.var(1), 8),
        Case("method", lambda x: x.softmax(), [x], softmax(x), 8),
    ]
    check(cases)


def test_shapes_and_creation(target):
    x, cube = sample(SHAPE, f32), sample((2, 3, 5), i16)
    index = i32([[38, 0], [7, 7], [20, 13]])
    cases = [
        Case("reshape", lambda x: tw.reshape(x, [13, 3]), [x], x.reshape(13, 3)),
        Case("ravel", lambda x: tw.ravel(x).ravel(), [cube], cube.ravel()),
        Case("expand_dims", lambda x: tw.expand_dims(x, 2, 0), [x], np.expand_dims(x, (0, 2))),
        Case("squeeze", lambda x: tw.squeeze(x.expand_dims(0, -1)), [x], x),
        Case("squeeze one", lambda x: x.expand_dims(0, -1).squeeze(0), [x], x[..., None]),
        Case("broadcast_to", lambda x: tw.broadcast_to(x, 2, 3, 13), [x], np.stack([x, x])),
        Case(
            "broadcast_tensors", lambda a, b: tw.broadcast_tensors(a, b)[0], [x[0], x], x[[0] * 3]
        ),
        Case(
            "merged transpose", lambda x: tw.transpose(x, 2, 0, 1), [cube], cube.transpose(2, 0, 1)
        ),
        Case("transpose", lambda x: (x + 1).T, [cube], (cube + 1).swapaxes(1, 2)),
        Case("concat", tw.concat, [x, x[:1]], np.concatenate([x, x[:1]])),
        Case("concat across", lambda x: tw.concat(x, -x, axis=-1), [x], np.hstack([x, -x])),
        Case("reindex", tw.reindex, [x, index], x.ravel()[index]),
        Case("window", lambda x, i: tw.copy(x, [i, 3], [2, 7]), [x, i32(1)], x[1:, 3:10]),
        Case("full", lambda: tw.full([2, 5], 1.5), [], np.full((2, 5), 1.5, f32)),
        Case("full of a scalar", lambda s: tw.full([70], s), [i16(4)], np.full(70, 4, i16)),
        Case("full_like", lambda x: tw.full_like(x, -math.inf), [x], np.full_like(x, -np.inf)),
        Case("zeros", lambda: tw.zeros([3]), [], np.zeros(3, i32)),
        Case("zeros_like", tw.zeros_like, [cube], np.zeros_like(cube)),
        Case("empty", lambda x: tw.where(x < 99, x, tw.empty(SHAPE, tw.float32)), [x], x),
        Case("empty_like", lambda x: tw.where(x > 99, tw.empty_like(x), tw.buffer(x, 1)), [x], x),
        Case("arange", lambda: tw.arange(70), [], np.arange(70, dtype=i32)),
        Case("arange down", lambda: tw.arange(9, -9, -4, tw.float16), [], f16(range(9, -9, -4))),
    ]
    keys = [np.s_[:, ::2], np.s_[1], np.s_[-1, 4], np.s_[..., 12:2:-3], np.s_[1:, None, 5]]
    cases += [Case(f"x[{key}]", operator.itemgetter(key), [x], x[key]) for key in keys]
    for dtype in ALL:
        y = sample(SHAPE, dtype)
        cases.append(Case(f"transpose {y.dtype}", lambda y: (-y).T, [y], -y.T))
    check(cases)


def test_scalar_arithmetic(target):
    a, b, big = i32(-7), i32(2), i64(2**40)
    check(
        [
            Case("/", operator.truediv, [a, b], f32(-3.5)),
            Case("//", operator.floordiv, [a, b], i32(-4)),
            Case("%", operator.mod, [a, b], i32(1)),
            Case("by a whole float", lambda a: a / (4 / 2), [a], f32(-3.5)),
            Case("float //", operator.floordiv, [f32(7), b], f32(3)),
            Case("bits", lambda a, b: (a >> 1) ^ (b << 3) | (a & 5), [a, b], (a >> 1) ^ 16 | 1),
            Case("the wider dtype wins", operator.add, [f16(1), f32(0.5)], f32(1.5)),
            Case("int64 wins", operator.add, [a, big], big - 7),
            Case("a large number", lambda a: a * 2**32, [a], i64(-7 * 2**32)),
            Case("comparison widens", operator.lt, [i8(1), i32(256)], np.True_),
            Case("methods", lambda a, b: (-a).ceildiv(b).min(9).max(a), [a, b], i32(4)),
            Case("ceildiv", lambda b: tw.ceildiv(7, b), [b], i32(4)),
            Case("abs", abs, [a], i32(7)),
            Case("float negation", lambda x: abs(-x * 3), [bf16(0.5)], bf16(1.5)),
            Case("truth as a number", lambda a, b: (a < b) + (a != b), [a, b], i32(2)),
        ]
    )


def accumulate(a, b, bias=None):
    acc = tw.zeros_acc(
        [a.shape[0], b.shape[1]], tw.float32 if bias is not None else tw.int32, bias=bias
    )
    tw.matmul_acc(acc, a, b)
    tw.matmul_acc(acc, a, b)
    return acc


def test_matrix_products(target):
    cases = []
    for dtype in FLOATS:
        a, b, bias = (sample(shape, i8).astype(dtype) for shape in [(5, 19), (19, 7), 7])
        product, name = a.astype(f32) @ b.astype(f32), np.dtype(dtype).name
        cases += [
            Case(f"@ {name}", operator.matmul, [a, b], product),
            Case(f"bias {name}", tw.matmul, [a, b, bias], product + bias.astype(f32)),
            Case(f"transposed {name}", lambda a, b: a.T @ b.T, [a.T, b.T], product),
        ]
    small = a.astype(i8), b.astype(i8)
    cases += [
        Case("accumulator", accumulate, [a, b, bias], 2 * product + bias),
        Case("fixpipe", lambda a, b: (a @ b).relu().to(tw.float16), [a, b], f16(product.clip(0))),
        Case("int8", operator.matmul, small, product.astype(i32)),
        Case("int8 accumulator", accumulate, small, 2 * product.astype(i32)),
    ]
    check(cases)


def accumulate_in_hf32(a, b):
    acc = tw.zeros_acc([a.shape[0], b.shape[1]], tw.float32)
    tw.matmul_acc(acc, a, b, hf32=True)
    tw.matmul_acc(acc, a, b)
    return acc


def test_hf32_shortens_the_operands_of_its_own_product(target):
    a, b = (sample(shape, i8, -3, 3).astype(f32) for shape in [(5, 19), (19, 7)])
    # HF32 drops the added bits on every target, and f32 holds each sum exactly.
    long_a, long_b = a * f32(1 + 2**-13), b * f32(1 + 2**-13)
    short, long = a @ b, long_a @ b
    assert (short != long).any()
    hf32 = functools.partial(tw.matmul, hf32=True)
    check(
        [
            Case("left", hf32, [long_a, b], short),
            Case("right", hf32, [a, long_b], short),
            Case("off again", tw.matmul, [long_a, b], long),
            Case("accumulator", accumulate_in_hf32, [long_a, b], short + long),
            Case("first of a sum", lambda a, b: hf32(a, b) + a @ b, [long_a, b], short + long),
            Case("second of a sum", lambda a, b: a @ b + hf32(a, b), [long_a, b], short + long),
        ]
    )
