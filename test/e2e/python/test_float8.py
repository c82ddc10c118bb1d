"""`float8_e4m3fn` and `float8_e5m2`, against `ml_dtypes`. The op suite has each cast of tiles."""

import ml_dtypes
import numpy as np
import pytest
import tilewright as tw
from e2e.ops.cases.storage import boundaries
from e2e.python.cases import FLOAT8, Case, check, e4m3, e5m2, f16, f32, i32, language_dtype
from e2e.python.test_unsigned import convert
from support import kernels
from support.tolerance import identical

IR_NAMES = {e4m3: "f8E4M3FN", e5m2: "f8E5M2"}


def every_value(dtype):
    return np.arange(256, dtype=np.uint8).view(dtype)


@pytest.mark.parametrize("dtype", FLOAT8)
def test_casts_of_scalars(target, dtype):
    edges = np.append(boundaries(IR_NAMES[dtype]), [np.inf, -np.inf, np.nan, 1e30, -1e-30])
    sources = [
        np.concatenate([np.nextafter(x, -np.inf), x, np.nextafter(x, np.inf)])
        for x in (edges, f32(edges))
    ]
    pairs = [(x, dtype) for x in [*sources, np.arange(-600, 600, dtype=i32)]]
    for source, to in [*pairs, (every_value(dtype), f32)]:
        result = np.ones(source.size, to)
        convert[1](source, result, source.size)
        with np.errstate(all="ignore"):
            assert identical(result, source.astype(to)).all(), (source.dtype, to)


@pytest.mark.parametrize("dtype", FLOAT8)
def test_functions(target, dtype):
    x, own = np.resize(every_value(dtype), (7, 37)), language_dtype(dtype)
    y = np.random.default_rng(0).permuted(x)
    finite = np.where(np.isfinite(x), x, dtype(1))
    most = float(ml_dtypes.finfo(dtype).max)
    as_numpy = {
        "sum": lambda x, y: x + y,
        "chain": lambda x, y: -abs(x) * 0.3 / y,
        "equal": lambda x, y: (x == 0.3) | (x < y),
        "max": lambda x, y: x.max(1),
        "element": lambda x, y: x[1, 5] * y.T[2, 3],
    }
    with np.errstate(all="ignore"):
        cases = [Case(name, f, [x, y], f(x, y)) for name, f in as_numpy.items()]
        weights = np.exp(f32(finite) - f32(finite).max(1, keepdims=True))
        cases += [
            Case("isnan", tw.isnan, [x], np.isnan(x)),
            Case("isinf", tw.isinf, [x], np.isinf(x)),
            Case("sqrt", tw.sqrt, [x], np.sqrt(x)),
            Case("round", tw.round, [x], np.rint(x)),
            Case("fma", lambda x, y: tw.fma(x, y, y), [x, y], dtype(f32(x) * f32(y) + f32(y))),
            Case("no bound", lambda x: tw.maximum(x, -np.inf), [x], x),
            Case("total", lambda x: abs(x).sum(1), [finite], abs(f32(finite)).sum(1), 8),
            Case("argmax", lambda x: x.argmax(1), [x], i32(f32(x).argmax(1))),
            Case("softmax", tw.softmax, [finite], dtype(weights / weights.sum(1)[:, None]), 1),
            Case("bits", lambda x: x.bitcast(tw.uint8), [x], x.view(np.uint8)),
            Case("from bits", lambda x: x.bitcast(own), [x.view(np.int8)], x),
            Case("a constant", lambda: tw.full([5], 1.5, own).to(tw.float32), [], f32([1.5] * 5)),
            Case(
                "saturated",
                lambda x: (x * 1e3).clip(-most, most).to(own),
                [f32(x)],
                dtype((f32(x) * f32(1e3)).clip(-most, most)),
            ),
            Case(
                "the least",
                lambda: tw.full([3], -np.inf, own),
                [],
                np.full(3, -most if dtype is e4m3 else -np.inf, dtype),
            ),
        ]
    check(cases)


@tw.jit
def linear(x, w, out, m, n, k, scale, bias: tw.float8_e5m2):
    """Quantises its input, multiplies it by transposed weights, and quantises the result."""
    xs, ws = tw.global_tensor(x, [m, k]), tw.global_tensor(w, [n, k])
    for row in range(tw.block_idx() * 32, m, tw.block_num() * 32):
        total = tw.zeros([32, 48], tw.float32)
        for at in range(0, k, 64):
            left = tw.copy_in(xs, [row, at], [32, 64], pad_value=0).to(tw.float8_e4m3fn)
            total += left @ tw.copy_in(ws, [0, at], [48, 64]).T
        result = (total * scale + bias).to(tw.float8_e5m2)
        tw.copy_out(result, tw.global_tensor(out, [m, n]), [row, 0])


def linear_case():
    random = np.random.default_rng(0)
    x, w = f16(random.integers(-40, 40, (45, 150))), e5m2(random.integers(-9, 9, (37, 150)))
    expected = e5m2(f32(e4m3(x)) @ f32(w).T * 0.25 - 1.5)
    return (x, w, np.zeros_like(expected), 45, 37, 150, 0.25, -1.4), expected


def test_a_ragged_layer(target):
    arguments, expected = linear_case()
    linear[2](*arguments)
    np.testing.assert_array_equal(arguments[2], expected)


def test_the_950_uses_its_own_instructions():
    source = linear.compile(*linear_case()[0], target="ascend950").source
    assert "fp8_e4m3fn_t" in source and "fp8_e5m2_t" in source and "ShiftLeft" not in source
    assert "fp8" not in linear.compile(*linear_case()[0], target="ascend910b").source


def test_its_tile_ir_runs_on_npy_files():
    arguments, expected = linear_case()
    compiled = linear.compile(*arguments)
    kernels.run(compiled.ir, *arguments, blocks=2, target="cpu")
    np.testing.assert_array_equal(arguments[2], expected)


def test_factors_by_hand_and_in_a_batch(target):
    def by_hand(a, b):
        staged = a.to("L1")
        return tw.copy(staged, [0, 32], [5, 38], "L0A") @ b[:38].to("L1").to("L0B")

    random = np.random.default_rng(0)
    a, b = e4m3(random.integers(-9, 9, (2, 5, 70))), e4m3(random.integers(-9, 9, (2, 70, 9)))
    check(
        [
            Case("by hand", by_hand, [a[0], b[0]], f32(a[0, :, 32:]) @ f32(b[0, :38])),
            Case("batch", tw.matmul, [a, b], f32(a) @ f32(b)),
            Case(
                "bias", tw.matmul, [a[0], b[0], f32(b[1, 0])], f32(a[0]) @ f32(b[0]) + f32(b[1, 0])
            ),
        ]
    )


def test_a_product_too_large_for_the_chip_is_split(target):
    @tw.jit
    def kernel(a, b, c):
        left = tw.copy_in(tw.global_tensor(a, [90, 1500]), [0, 0], [96, 1536])
        right = tw.copy_in(tw.global_tensor(b, [1500, 70]), [0, 0], [1536, 80])
        tw.copy_out(left @ right, tw.global_tensor(c, [90, 70]), [0, 0])

    random = np.random.default_rng(0)
    a, b = e4m3(random.integers(-9, 9, (90, 1500))), e4m3(random.integers(-9, 9, (1500, 70)))
    c = np.zeros((90, 70), f32)
    kernel[1](a, b, c)
    np.testing.assert_array_equal(c, f32(a) @ f32(b))


def test_printing(target, capsys):
    @tw.jit
    def kernel(source, one):
        view = tw.global_tensor(source, [3])
        print(view, tw.copy_in(view, [0], [3]), one)

    kernel[1](np.array([448, -(2**-9), np.nan], e4m3), e5m2(-np.inf))
    assert capsys.readouterr().out == "[448.0, -0.001953125, nan] " * 2 + "-inf\n"


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x: x @ x.T.to(tw.float16), "got float8_e4m3fn and float16; cast them"),
        (lambda x: tw.where(x > 0, x, -np.inf), "-inf does not fit float8_e4m3fn; cast it"),
        (lambda x: tw.full([3], 500, x.dtype), "500 does not fit float8_e4m3fn"),
        (lambda x: x & x, "takes integers"),
    ],
)
def test_what_has_no_right_answer_is_refused(function, message):
    @tw.jit
    def kernel(source):
        function(tw.copy_in(tw.global_tensor(source, [8, 32]), [0, 0], [8, 32]))

    with pytest.raises(tw.CompileError, match=message) as error:
        kernel[1](every_value(e4m3))
    assert "test_float8.py" in str(error.value)


def test_patches_and_a_transposed_array(target):
    @tw.jit
    def convolve(signal, weights, out):
        patches = tw.copy_patches(tw.global_tensor(signal), [-1, 0], [21, 32], 3, stride=2)
        taps = tw.copy_in(tw.global_tensor(weights), [0, 0], [96, 20])
        tw.copy_out(patches @ taps, tw.global_tensor(out), [0, 0])

    random = np.random.default_rng(0)
    signal, weights = e4m3(random.integers(-9, 9, (41, 32))), e5m2(random.integers(-4, 4, (20, 96)))
    out, padded = np.zeros((21, 20), f32), np.pad(f32(signal), [(1, 1), (0, 0)])
    convolve[1](signal, weights.T, out)
    patches = np.stack([padded[2 * at : 2 * at + 3].ravel() for at in range(21)])
    np.testing.assert_array_equal(out, patches @ f32(weights).T)
