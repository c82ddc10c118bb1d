"""`uint8`, a storage dtype. Its operators are in `operator_tables` with every other dtype's."""

import ast
import subprocess

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import ALL, FLOATS, Case, check, f16, f32, i16, i32, language_dtype, u8
from support import kernels
from support.tools import CHIPS, tilewright

EVERY_BYTE = np.random.default_rng(0).permutation(259).astype(u8).reshape(7, 37)
EDGES = [-np.inf, -7e4, -256, -129, -1, -0.75, -0.0, 0.5, 1.5, 2.5, 127, 127.5, 128, 128.5, 200.75]
EDGES += [254.5, 255, 255.5, 256, 257, 511, 2049, 32768, 65536 + 7, 2.0**32 + 7, np.inf]


def saturated(values, dtype):
    if dtype in FLOATS or dtype is np.float64:
        return values.astype(dtype)
    info = np.iinfo(dtype)
    with np.errstate(invalid="ignore"):
        whole = [max(info.min, min(value, info.max)) for value in values.astype(float).flat]
    return np.array([int(value) for value in whole], dtype).reshape(values.shape)[()]


def edges_in(dtype):
    with np.errstate(over="ignore"):
        return saturated(np.array(EDGES), dtype)


def test_casts_of_tiles(target):
    cases = [
        Case("to bool", lambda x: x.to(tw.bool_), [EVERY_BYTE], EVERY_BYTE != 0),
        Case("from bool", lambda x: x.to(tw.uint8), [EVERY_BYTE > 9], u8(EVERY_BYTE > 9)),
    ]
    for dtype in ALL:
        to, edges = language_dtype(dtype), edges_in(dtype)
        cases += [
            Case(f"to {to}", lambda x, to=to: x.to(to), [EVERY_BYTE], saturated(EVERY_BYTE, dtype)),
            Case(f"from {to}", lambda x: x.to(tw.uint8), [edges], saturated(edges, u8)),
        ]
    check(cases, target=target)


def test_round_modes(target):
    modes = {"Rint": np.rint, "Floor": np.floor, "Ceil": np.ceil, "Trunc": np.trunc}
    modes["Round"] = lambda x: np.trunc(x + np.copysign(0.5, x))
    cases = [
        Case(
            f"{mode} from {edges.dtype}",
            lambda x, mode=mode: x.to(tw.uint8, mode),
            [edges],
            saturated(rounded(edges.astype(float)), u8),
        )
        for mode, rounded in modes.items()
        for edges in map(edges_in, FLOATS)
    ]
    check(cases, target=target)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, f16, FLOATS[1], np.float64])
def test_casts_of_scalars(target, dtype):
    @tw.jit
    def convert(source, result, count):
        for at in range(count):
            value = tw.copy_in(tw.global_tensor(source, [count]), [at])
            tw.copy_out(value, tw.global_tensor(result, [count]), [at])

    for source, to in [(EVERY_BYTE.ravel(), dtype), (edges_in(dtype), u8)]:
        result = np.ones(source.size, to)
        convert[1](source, result, source.size)
        np.testing.assert_array_equal(result, saturated(source, to))


def test_rearranging_and_reducing(target):
    x, byte = EVERY_BYTE, u8(201)
    flat = x.ravel()
    as_numpy = {
        "transpose": lambda x: x.T,
        "slice": lambda x: x[1::2, 35:2:-3],
        "element": lambda x: x[2, 3],
        "reshape": lambda x: x.reshape(37, 7),
        "negative": lambda x: -x,
        "invert": lambda x: ~x,
        "abs": abs,
        "max": lambda x: x.max(1),
        "min": lambda x: x.min(0),
        "greatest": lambda x: x.max(),
    }
    cases = [Case(name, function, [x], function(x)) for name, function in as_numpy.items()]
    cases += [
        Case(f"{name} of a scalar", as_numpy[name], [byte], as_numpy[name](np.array([byte]))[0])
        for name in ("negative", "invert", "abs")
    ]
    cases += [
        Case("fill", lambda: tw.full([3, 5], 255, tw.uint8), [], np.full((3, 5), 255, u8)),
        Case("fill by a scalar", lambda s: tw.full([67], s), [byte], np.full(67, byte)),
        Case("arange", lambda: tw.arange(256, dtype=tw.uint8), [], np.arange(256, dtype=u8)),
        Case("broadcast", lambda x: x[:, :1].broadcast_to(7, 5), [x], x[:, :1].repeat(5, 1)),
        Case("concat", lambda x: tw.concat(x, x, axis=1), [x], np.hstack([x, x])),
        Case("where", lambda x: tw.where(x > 127, x, 130), [x], np.where(x > 127, x, 130)),
        Case("as an index", lambda x: tw.reindex(x, x), [x], flat[x]),
        Case("as a subscript", lambda x, s: tw.copy(x, [s], [9]), [flat, byte], flat[201:210]),
        Case("sum", lambda x: x.sum(1), [x], x.sum(1, i32)),
        Case("cumsum", lambda x: x.cumsum(), [x], x.cumsum(1, i32)),
        Case("argmax", lambda x: x.argmax(1), [x], i32(x.argmax(1))),
        Case("sqrt", tw.sqrt, [x], np.sqrt(f32(x)), 2),
    ]
    check(cases, target=target)


@tw.jit
def brighten(image, out, rows, columns, gain, pad: tw.uint8):
    source, result = tw.global_tensor(image, [rows, columns]), tw.global_tensor(out, [rows, 40])
    for row in range(tw.block_idx() * 4, rows, tw.block_num() * 4):
        tile = tw.copy_in(source, [row, 0], [4, 40], pad_value=pad)
        for _ in range(2):
            tile = (tile * gain).to(tw.uint8)
        tw.copy_out(tile, result, [row, 0])


def brightened(image):
    padded = np.pad(image, [(0, 0), (0, 3)], constant_values=130)
    return saturated(saturated(padded * 1.25, u8) * 1.25, u8)


class Foreign:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
def test_a_ragged_image_is_padded_and_carried(target, wrap):
    out = np.zeros((7, 40), u8)
    brighten[2](wrap(EVERY_BYTE), wrap(out), 7, 37, 1.25, 130)
    np.testing.assert_array_equal(out, brightened(EVERY_BYTE))


def test_its_tile_ir_runs_on_npy_files(target):
    out = np.zeros((7, 40), u8)
    ir = brighten.compile(EVERY_BYTE, out, 7, 37, 1.25, 130).ir
    kernels.run(ir, EVERY_BYTE.copy(), out, 7, 37, 1.25, 130, blocks=2, target=target)
    np.testing.assert_array_equal(out, brightened(EVERY_BYTE))
    for pad in (-1, 256):
        with pytest.raises(kernels.Failed, match="does not fit in ui8"):
            kernels.run(ir, EVERY_BYTE.copy(), out, 7, 37, 1.25, pad, target=target)


def test_an_exported_project_repeats_the_launch(tmp_path):
    arguments = EVERY_BYTE, np.zeros((7, 40), u8), 7, 37, 1.25, 130
    brighten.compile(*arguments, target=CHIPS[0]).export(tmp_path, blocks=2)
    program = tmp_path / "check"
    assert tilewright("cc", tmp_path / "kernel.asc", "-o", program).returncode == 0
    subprocess.run([program, "--out", tmp_path], check=True)
    saved = np.load(tmp_path / "out.npy")
    assert saved.dtype == u8
    np.testing.assert_array_equal(saved.reshape(7, 40), brightened(EVERY_BYTE))


@pytest.mark.parametrize("chip", CHIPS)
def test_a_cast_to_or_from_float16_is_one_instruction(chip):
    @tw.jit
    def halve(image):
        view = tw.global_tensor(image, [256])
        tw.copy_out((tw.copy_in(view, [0], [256]).to(tw.float16) * 0.5).to(tw.uint8), view, [0])

    source = halve.compile(EVERY_BYTE, target=chip).source
    assert source.count("AscendC::Cast(") == 2
    assert "And(" not in source and "Shift" not in source


def test_rows_by_index_and_a_product(target):
    @tw.jit
    def kernel(table, picks, weights, copy, out):
        index = tw.copy_in(tw.global_tensor(picks, [5]), [0], [5])
        rows = tw.gather(tw.global_tensor(table, [250, 29]), [0], 0, index, pad_value=200)
        tw.scatter(rows, 0, index, tw.global_tensor(copy, [250, 29]), [0])
        right = tw.copy_in(tw.global_tensor(weights, [32, 9]), [0, 0], [32, 9])
        product = (rows.to(tw.float16) @ right).to(tw.uint8)
        tw.copy_out(product, tw.global_tensor(out, [5, 9]), [0, 0])

    random = np.random.default_rng(0)
    table, picks = random.integers(0, 256, (250, 29), u8), u8([249, 0, 128, 255, 127])
    weights, copy, out = f16(random.integers(-1, 2, (32, 9))), 0 * table, np.ones((5, 9), u8)
    kernel[1](table, picks, weights, copy, out)
    rows = np.pad(table, [(0, 6), (0, 3)], constant_values=200)[picks]
    np.testing.assert_array_equal(out, saturated(f32(rows) @ f32(weights), u8))
    np.testing.assert_array_equal(copy, table * np.isin(np.arange(250), picks)[:, None])


def test_a_tile_too_large_for_the_chip_is_split(target):
    @tw.jit
    def square_root(image):
        view = tw.global_tensor(image, [301, 333])
        tw.copy_out(tw.sqrt(tw.copy_in(view, [0, 0], [320, 340])).to(tw.uint8) * 17, view, [0, 0])

    image = np.random.default_rng(0).integers(0, 256, (301, 333), u8)
    expected = np.sqrt(f32(image)).astype(u8) * 17
    square_root[1](image)
    np.testing.assert_array_equal(image, expected)


def test_a_mask_applies_to_arithmetic_and_not_to_casts(target):
    @tw.jit
    def kernel(source, sums, wide, fill):
        x = tw.copy_in(tw.global_tensor(source, [37]), [0], [37])
        with tw.mask(count=9, other=fill):
            tw.copy_out(x + 200, tw.global_tensor(sums, [37]), [0])
            tw.copy_out(x.to(tw.int16).to(tw.uint8).to(tw.int16), tw.global_tensor(wide, [37]), [0])

    x, sums, wide = EVERY_BYTE[0], np.zeros(37, u8), np.zeros(37, i16)
    kernel[1](x, sums, wide, u8(250))
    np.testing.assert_array_equal(sums, np.where(np.arange(37) < 9, x + 200, 250))
    np.testing.assert_array_equal(wide, x)


def test_printing(target, capsys):
    @tw.jit
    def kernel(source, byte):
        view = tw.global_tensor(source, [7, 37])
        print(view, tw.copy_in(view, [0, 0], [7, 37]), byte, f"0x{byte:x}", sep=";")

    kernel[1](EVERY_BYTE, u8(255))
    printed = [ast.literal_eval(text.strip()) for text in capsys.readouterr().out.split(";")]
    assert printed == [EVERY_BYTE.tolist(), EVERY_BYTE.tolist(), 255, 255]


@tw.jit
def under_bits(x):
    with tw.mask(bits=[0, 5]):
        return x + x


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x: x + 256, "256 does not fit uint8; cast it"),
        (lambda x: x // -1, "-1 does not fit uint8; cast it"),
        (lambda x: tw.full([4], -1, tw.uint8), "-1 is not a value of uint8"),
        (lambda x: x @ x.T, r"got uint8 and uint8; cast them"),
        (lambda x: x.to("L1").to("L0A"), "ui8.* must be in UB"),
        (under_bits, "cast to int16"),
    ],
)
def test_what_has_no_right_answer_is_refused(function, words):
    @tw.jit
    def kernel(source):
        function(tw.copy_in(tw.global_tensor(source, [7, 37]), [0, 0], [7, 37]))

    with pytest.raises(tw.CompileError, match=words) as error:
        kernel[1](EVERY_BYTE, target="cpu")
    assert "test_uint8.py" in str(error.value)
