"""`uint16`, `uint32` and `uint64`. Each operator is in `operator_tables` as well."""

import ast
import operator

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import WORDS, Case, bf16, check, f32, i32, i64, language_dtype, u32, u64
from e2e.python.operator_tables import COMPARISONS, hard_values
from e2e.python.test_uint8 import Foreign
from support import kernels
from support.tools import CHIPS

TOP = 2**64 - 1


def words(dtype, shape=(3, 37), seed=0):
    """Of every size, with both ends."""
    random, info = np.random.default_rng(seed), np.iinfo(dtype)
    x = random.integers(0, info.max, shape, dtype, endpoint=True)
    x >>= random.integers(0, info.bits, shape, dtype) * (random.random(shape) < 0.5)
    x.flat[seed : seed + 4] = [0, info.max, info.max // 2, info.max // 2 + 1]
    return x


@pytest.mark.parametrize("dtype", WORDS)
def test_functions(target, dtype):
    x, y, own = words(dtype), words(dtype, seed=2), language_dtype(dtype)
    bits, most, sums = 8 * x.itemsize, int(np.iinfo(dtype).max), np.promote_types(dtype, u32)
    as_numpy = {
        "a hash": lambda x, y: ((x ^ x >> 5) * (most - 12) + y) % (most // 3),
        "by powers of two": lambda x, y: x // 8 + y % 2 ** (bits - 1),
        "negative": lambda x, y: -x + ~y + abs(x),
        "power": lambda x, y: x**y,
        "max": lambda x, y: x.max(1) ^ y.min(1),
        "element": lambda x, y: x[0, 1] // y.max() + x.min(),
    }
    with np.errstate(all="ignore"):
        cases = [Case(name, f, [x, y], f(x, y)) for name, f in as_numpy.items()]
    high = (x.astype(object) * y >> bits).astype(dtype)
    cases += [
        Case("mulhi", tw.mulhi, [x, y], high),
        Case("sign", tw.sign, [x], np.sign(x)),
        Case("clip", lambda x: x.clip(5, most - 5), [x], x.clip(5, most - 5)),
        Case("fma", lambda x, y: tw.fma(x, y, x), [x, y], x * y + x),
        Case("where", lambda x, y: tw.where(x > y, x, most), [x, y], np.where(x > y, x, most)),
        Case("sum", lambda x: x.sum(1), [x], x.sum(1, sums)),
        Case("cumsum", lambda x: x.cumsum(), [x], x.cumsum(1, sums)),
        Case("cumprod", lambda x: (x | 1).cumprod(0), [x], (x | 1).cumprod(0, sums)),
        Case("argmax", lambda x: x.argmax(1), [x], i32(x.argmax(1))),
        Case("argmin", lambda x: x.argmin(0), [x], i32(x.argmin(0))),
        Case("all", lambda x: x.all(1), [x], x.all(1)),
        Case("mean", lambda x: x.mean(1), [x], f32(x.mean(1)), 8),
        Case("as an index", lambda x: tw.reindex(x, x % 111), [x], x.ravel()[x % 111]),
        Case("as a subscript", lambda x, at: x[at], [x, dtype(2)], x[2]),
        Case("a negative count", operator.rshift, [x, i32(-1)], 0 * x),
        Case(
            "arange",
            lambda: tw.arange(most - 69, most + 1, dtype=own),
            [],
            np.arange(70, dtype=dtype) + (most - 69),
        ),
    ]
    check(cases)


@tw.jit
def convert(source, result, count):
    for at in range(count):
        value = tw.copy_in(tw.global_tensor(source, [count]), [at])
        tw.copy_out(value, tw.global_tensor(result, [count]), [at])


@pytest.mark.parametrize("dtype", [u32, u64])
def test_casts_of_scalars(target, dtype):
    info = np.iinfo(dtype)
    # Through a float32, this would be rounded to a tie of bfloat16, and then down.
    x = np.append(words(dtype), dtype((1 << info.bits - 1) + (1 << info.bits - 9) + 1))
    reals = np.array([np.nan, -np.inf, -1, 0.9, 2**31, 2**32 - 0.5, 2**63, 1.8e19, 2e19, np.inf])
    whole = [int(min(max(value, 0), info.max)) for value in np.nan_to_num(reals).tolist()]
    narrow = np.zeros(x.size, bf16)
    convert[1](x, narrow, x.size)
    assert float(narrow[-1]) == (1 << info.bits - 1) + (1 << info.bits - 8)
    for source, expected in [(x, f32(x)), (reals, dtype(whole)), (x, i32(x.clip(0, 2**31 - 1)))]:
        result = np.ones_like(expected)
        convert[1](source, result, source.size)
        np.testing.assert_array_equal(result, expected)


def test_uint64_beside_a_signed_dtype(target):
    x, y = np.meshgrid(hard_values(u64), hard_values(i64))
    cases = [Case(f.__name__, f, [y, x], f(y, x)) for f in COMPARISONS]
    cases += [
        Case("tiles", operator.add, [x, y], f32(x) + f32(y)),
        Case("scalars", lambda seed, i: (seed + i) >> i, [u64(TOP - 9), i32(2)], u64(TOP - 7 >> 2)),
        Case("a wide number", lambda i: i * TOP, [i32(2)], u64(TOP - 1)),
    ]
    check(cases)


def test_a_sum_beside_an_offset_still_wraps(target):
    @tw.jit
    def kernel(out, n):
        for i in range(n):
            word = tw.cast(i, tw.uint32, saturate=False) + (2**31 - 1)
            tw.copy_out(word == 2**31 + 1, tw.global_tensor(out, [n]), [i])

    out = np.zeros(4, i32)
    kernel[1](out, 4)
    assert out.tolist() == [0, 0, 1, 0]


def test_a_wide_product_of_scalars(target):
    def high(x, y):
        product = x.to(tw.uint64) * y.to(tw.uint64)
        return tw.cast(product >> 32, tw.uint32, saturate=False)

    def signed_high(x, y):
        return tw.cast(x.to(tw.int64) * y.to(tw.int64) >> 32, tw.int32, saturate=False)

    check(
        [
            Case("unsigned", high, [u32(2**32 - 1), u32(2**31)], u32(2**31 - 1)),
            Case("signed", signed_high, [i32(-(2**31)), i32(6)], i32(-3)),
        ]
    )


@tw.jit
def mix(source, out, rows, key, pad: tw.uint64):
    xs, ys = tw.global_tensor(source, [rows, 37]), tw.global_tensor(out, [rows, 40])
    for row in range(tw.block_idx() * 2, rows, tw.block_num() * 2):
        tile, state = tw.copy_in(xs, [row, 0], [2, 40], pad_value=pad), 0
        for _ in range(3):
            state += key
            tile = (tile ^ tile >> 31) * 0xBF58476D1CE4E5B9 + state
        tw.copy_out(tile, ys, [row, 0])


def mixed(x):
    x = np.hstack([x, np.full((3, 3), TOP, u64)])
    for turn in range(1, 4):
        x = (x ^ x >> 31) * 0xBF58476D1CE4E5B9 + turn * (TOP - 6) % 2**64
    return x


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
def test_arguments_up_to_the_largest(target, wrap):
    x, out = words(u64), np.zeros((3, 40), u64)
    mix[2](wrap(x), wrap(out), 3, TOP - 6, TOP)
    np.testing.assert_array_equal(out, mixed(x))
    with pytest.raises(TypeError, match="does not fit 64 bits"):
        mix[2](x, out, 3, TOP + 1, TOP)


def test_its_tile_ir_runs_on_npy_files():
    arguments = words(u64), np.zeros((3, 40), u64), 3, TOP - 6, TOP
    compiled = mix.compile(*arguments)
    kernels.run(compiled.ir, *arguments, blocks=2, target="cpu")
    np.testing.assert_array_equal(arguments[1], mixed(words(u64)))


def test_masks_and_rows_by_index(target):
    @tw.jit
    def kernel(source, halves, larger, rows):
        xs = tw.global_tensor(source, [3, 8])
        x = tw.copy_in(xs, [0, 0], [3, 8])
        with tw.mask(count=9, other=2**32 - 2):
            tw.copy_out(x >> 1, tw.global_tensor(halves, [3, 8]), [0, 0])
            tw.copy_out(x > 2**31, tw.global_tensor(larger, [3, 8]), [0, 0])
        tw.copy_out(tw.gather(xs, [0], 0, x[0, :3]), tw.global_tensor(rows, [3, 8]), [0, 0])

    x = words(u32, (3, 8))
    halves, larger, rows = np.ones_like(x), np.ones(x.shape, bool), np.ones_like(x)
    kernel[1](x, halves, larger, rows)
    np.testing.assert_array_equal(halves.ravel(), np.append(x.flat[:9] >> 1, [2**32 - 2] * 15))
    np.testing.assert_array_equal(larger, x > 2**31)
    np.testing.assert_array_equal(rows, x * [[1], [0], [0]])


@pytest.mark.parametrize("dtype", [np.uint16, u32])
def test_atomic_sums_wrap(target, dtype):
    @tw.jit
    def kernel(source, sums):
        x = tw.copy_in(tw.global_tensor(source), [0], [37])
        tw.atomic_add(x, tw.global_tensor(sums), [0])
        tw.atomic_add(x, sums, 36 - tw.arange(37))

    x = words(dtype, 37)
    sums = x.copy()
    kernel[1](x, sums)
    np.testing.assert_array_equal(sums, x + x + x[::-1])


@pytest.mark.parametrize("able", ["cpu", "ascend950"])
def test_atomics_on_one_element(able):
    @tw.jit
    def kernel(cells):
        old = tw.atomic_add(TOP - 1, cells, 0)
        tw.atomic_cas(TOP, tw.atomic_exchange(old, cells, 1), cells, 2)

    cells = u64([2**63, TOP - 5, TOP])
    kernel[1](cells, target=able)
    assert cells.tolist() == [2**63 - 2, 2**63, TOP - 5]
    with pytest.raises(tw.CompileError, match="take no uint64; use a signed array"):

        @tw.jit
        def greatest(cells):
            tw.atomic_max(1, cells, 0)

        greatest[1](cells, target=able)


@pytest.mark.parametrize("dtype", [u32, u64])
def test_printing(target, dtype, capsys):
    @tw.jit
    def kernel(source, word):
        view = tw.global_tensor(source, [3, 37])
        print(view, tw.copy_in(view, [0, 0], [3, 37]), word, f"{word:#x}", f"{word:.2e}", sep=";")

    x, most = words(dtype), np.iinfo(dtype).max
    kernel[1](x, dtype(most))
    printed = [ast.literal_eval(text.strip()) for text in capsys.readouterr().out.split(";")]
    assert printed == [x.tolist(), x.tolist(), most, most, float(f"{most:.2e}")]


@pytest.mark.parametrize("chip", CHIPS)
def test_the_vector_unit_does_it(chip):
    @tw.jit
    def kernel(source):
        view = tw.global_tensor(source, [256])
        x = tw.copy_in(view, [0], [256])
        y = tw.maximum(x >> 3, x // (x >> (x & 7))) % 1000 + tw.mulhi(x, x)
        tw.copy_out(y + (x.to(tw.float32) * 0.5).to(tw.uint32) + (x < y), view, [0])

    assert "GetValue" not in kernel.compile(np.zeros(256, u32), target=chip).source


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x: x + -1, "-1 does not fit uint64; cast it"),
        (lambda x: x + 2**64, "does not fit uint64"),
        (lambda x: x & x.to(tw.int32), "no integer dtype that holds both.*cast one"),
        (lambda x: x @ x.T, "got uint64 and uint64; cast them"),
        (lambda x: tw.full([1], (x + x.to(tw.int8)).max(), tw.uint64), "signed dtype.*cast one"),
    ],
)
def test_what_has_no_right_answer_is_refused(function, message):
    @tw.jit
    def kernel(source):
        function(tw.copy_in(tw.global_tensor(source, [3, 37]), [0, 0], [3, 37]))

    with pytest.raises(tw.CompileError, match=message) as error:
        kernel[1](words(u64))
    assert "test_unsigned.py" in str(error.value)
