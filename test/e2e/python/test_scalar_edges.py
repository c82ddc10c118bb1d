"""Scalar ops give one defined result on every target, in C++ that a device can compile."""

import itertools
import math
import re
import subprocess

import numpy as np
import pytest
import tilewright as tw
from support.kernels import DTYPES, compile_ir, run
from support.tools import BUILD, CHIPS

INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
SIMULATOR = ["-std=c++17", "-D__NPU_ARCH__=2201", "-isystem", BUILD / "share/tilewright/ascend"]


def wrap(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_OPS = {
    "addi": lambda a, b, bits: a + b,
    "subi": lambda a, b, bits: a - b,
    "muli": lambda a, b, bits: a * b,
    "shli": lambda a, b, bits: a << b if 0 <= b < bits else 0,
    "shrsi": lambda a, b, bits: a >> (b if 0 <= b < bits else bits),
    "shrui": lambda a, b, bits: a % 2**bits >> (b if 0 <= b < bits else bits),
    "divsi": lambda a, b, bits: quotient(a, b),
    "remsi": lambda a, b, bits: a - quotient(a, b) * b,
    "floordivsi": lambda a, b, bits: a // b,
    "ceildivsi": lambda a, b, bits: -(-a // b),
}
FLOAT_OPS = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}


def integer_edges(bits):
    least = -(2 ** (bits - 1))
    return [least, least + 1, -7, -1, 1, 3, bits - 1, bits, bits + 1, -least - 1]


def saturated(x, least, most):
    return 0 if math.isnan(x) else int(min(max(x, least), most))


class Table:
    """A kernel that applies ops to pairs of scalars, and the results that they should give."""

    def __init__(self):
        self.arrays, self.expected, self.lines = [], [], []

    def _array(self, values, dtype):
        self.arrays.append(np.array(values, DTYPES[dtype]))
        return len(self.arrays) - 1, f"tensor<{len(values)}x{dtype}, #asctile.global>"

    def over(self, dtype, a, b):
        self.lines += ["}"] * bool(self.lines)
        self.lines += [f"%n{len(self.arrays)} = arith.constant {len(a)} : i32"]
        self.lines += [f"scf.for %i = %zero to %n{len(self.arrays)} step %one : i32 {{"]
        for name, values in ("a", a), ("b", b):
            index, view = self._array(values, dtype)
            self.lines += [f"%{name} = asctile.get_value %g{index}[%i] : {view}"]

    def add(self, text, dtype, expected):
        """`text` defines `%r`, and may use `%t`."""
        index, view = self._array([0] * len(expected), dtype)
        self.expected.append((text, index, np.array(expected, DTYPES[dtype])))
        self.lines += [re.sub(r"%([rt])\b", rf"%\g<1>{index}", text)]
        self.lines += [f"asctile.set_value %r{index}, %g{index}[%i] : {dtype}, {view}"]

    def text(self):
        names = {dtype: name for name, dtype in DTYPES.items()}
        parameters, views = [], []
        for i, array in enumerate(self.arrays):
            pointer = f"memref<*x{names[array.dtype]}, 22>"
            view = f"tensor<{array.size}x{names[array.dtype]}, #asctile.global>"
            parameters.append(f"%p{i}: {pointer}")
            views.append(f"%g{i} = asctile.tensor %p{i}() : {pointer}, {view}")
        constants = ["%zero = arith.constant 0 : i32", "%one = arith.constant 1 : i32"]
        head = f"func.func @table({', '.join(parameters)}) {{"
        return "\n".join([head, *constants, *views, *self.lines, "}", "return", "}"])

    def check(self, **options):
        arrays = [array.copy() for array in self.arrays]
        run(self.text(), *arrays, **options)
        for text, index, expected in self.expected:
            got = arrays[index]
            if expected.dtype.kind != "i":
                got, expected = got.astype(np.float64), expected.astype(np.float64)
            np.testing.assert_array_equal(got, expected, err_msg=text)
            if re.search(r"(add|sub|mul|div|neg)f", text):
                is_zero = expected == 0
                assert (np.signbit(got[is_zero]) == np.signbit(expected[is_zero])).all(), text


def add_integers(table):
    for dtype in INTEGERS:
        bits = int(dtype[1:])
        pairs = list(itertools.product(integer_edges(bits), repeat=2))
        a, b = zip(*pairs, strict=True)
        table.over(dtype, a, b)
        for op, meaning in INTEGER_OPS.items():
            results = [wrap(meaning(*pair, bits), bits) for pair in pairs]
            table.add(f"%r = arith.{op} %a, %b : {dtype}", dtype, results)
        table.add(f"%r = math.absi %a : {dtype}", dtype, [wrap(abs(x), bits) for x in a])
        chain = f"%t = arith.muli %a, %b : {dtype}\n%r = arith.subi %b, %t : {dtype}"
        table.add(chain, dtype, [wrap(y - x * y, bits) for x, y in pairs])
        for to in "f32", "f64":
            unsigned = np.array(a, DTYPES[dtype]).view(f"u{bits // 8}")
            table.add(f"%r = arith.uitofp %a : {dtype} to {to}", to, unsigned)
            table.add(f"%r = arith.sitofp %a : {dtype} to {to}", to, np.array(a, DTYPES[dtype]))
    # Through float32, the first would be rounded down twice.
    table.over("i32", [2**30 + 2**22 + 1, -3], [0, 0])
    table.add("%r = arith.sitofp %a : i32 to bf16", "bf16", [2.0**30 + 2**23, -3])


def add_floats(table):
    edges = [0.0, -0.0, 1.0, -2.5, 300.0, 2.0**31, -1e10, 2.0**63, 1e30, np.inf, -np.inf, np.nan]
    for dtype in FLOATS:
        a, b = np.array(list(itertools.product(edges, repeat=2))).astype(DTYPES[dtype]).T
        if dtype == "f64":
            a, b = np.concatenate([[a, b], hard_doubles()], axis=1)
        table.over(dtype, a, b)
        for op, meaning in FLOAT_OPS.items():
            table.add(f"%r = arith.{op} %a, %b : {dtype}", dtype, meaning(a, b))
        table.add(f"%r = arith.negf %a : {dtype}", dtype, -a)
        table.add(f"%r = math.absf %a : {dtype}", dtype, abs(a))
        for name, holds in ("olt", a < b), ("oeq", a == b), ("une", a != b), ("oge", a >= b):
            test = f"%t = arith.cmpf {name}, %a, %b : {dtype}\n%r = arith.uitofp %t : i1 to f32"
            table.add(test, "f32", holds)
        for to in "i8", "i32", "i64":
            bits, reals = int(to[1:]), a.astype(np.float64).tolist()
            signed = [saturated(x, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for x in reals]
            table.add(f"%r = arith.fptosi %a : {dtype} to {to}", to, signed)
            unsigned = [wrap(saturated(x, 0, 2**bits - 1), bits) for x in reals]
            table.add(f"%r = arith.fptoui %a : {dtype} to {to}", to, unsigned)
        if dtype != "f64":
            table.add(f"%r = arith.extf %a : {dtype} to f64", "f64", a)
    for to in "f16", "f32":
        table.add(f"%r = arith.truncf %a : f64 to {to}", to, a)


def hard_doubles():
    """Pairs of any bits, pairs that cancel, and pairs whose results are subnormal or ties."""
    rng = np.random.default_rng(0)
    anything = rng.integers(0, 2**64, (2, 300), np.uint64).view(np.float64)
    anything[np.isnan(anything)] = 1
    near = rng.standard_normal(300) * [[1], [-1]] + rng.standard_normal((2, 300)) * 1e-13
    scales = 2.0 ** rng.choice([-1074, -1060, -1022, -540, -150, -53, -24, 0, 1, 970], (2, 900))
    digits = rng.integers(-(2**53), 2**53, (2, 900)) >> rng.choice([0, 26, 50], (2, 900))
    return np.concatenate([anything, near, digits * scales], axis=1)


@pytest.fixture(scope="module")
def table():
    table = Table()
    with np.errstate(all="ignore"):
        add_integers(table)
        add_floats(table)
    return table


def test_every_target_gives_the_same_results(table, target):
    table.check(target=target)


def test_the_emitted_code_has_no_undefined_behaviour(table, tmp_path, monkeypatch):
    checks = "undefined,float-cast-overflow"
    compiler = tmp_path / "c++"
    flags = f"-fno-wrapv -fsanitize={checks} -fsanitize-undefined-trap-on-error"
    compiler.write_text(f'#!/bin/sh\nexec c++ "$@" {flags}\n')
    compiler.chmod(0o700)
    monkeypatch.setenv("TILEWRIGHT_CXX", str(compiler))
    table.check(target=CHIPS[0], always_compile=True)


def test_the_emitted_code_needs_no_double_and_no_unsigned_cast(table):
    command = ["clang++-22", *SIMULATOR, "-S", "-emit-llvm", "-w", "-o-", "-xc++", "-"]
    code = subprocess.check_output(command, input=compile_ir(table.text()), text=True)
    ours = re.findall(r"^define [^\n]*@_Z(?:N2tw|12table_kernel).*?^}", code, re.S | re.M)
    assert len(ours) > 20
    banned = (
        r"uitofp|fptoui|\b(?:fadd|fsub|fmul|fdiv|fneg|fcmp|fpext|fptrunc|fptosi|sitofp) .*double"
    )
    assert not re.findall(banned, "\n".join(ours))


def test_constants_give_what_run_time_values_do(target):
    cases = [
        ("i32", "arith.shli", 1, 32, 0),
        ("i32", "arith.shli", 1, -1, 0),
        ("i32", "arith.shrsi", -8, 40, -1),
        ("i64", "arith.shrui", -8, 64, 0),
        ("i32", "arith.divsi", -(2**31), -1, -(2**31)),
        ("i32", "arith.remsi", -(2**31), -1, 0),
        ("i64", "arith.floordivsi", -(2**63), -1, -(2**63)),
        ("i64", "arith.ceildivsi", -(2**63), -1, -(2**63)),
    ]
    table = Table()
    for dtype, op, a, b, expected in cases:
        table.over(dtype, [0], [0])
        constants = f"%t = arith.constant {a} : {dtype}\n%c = arith.constant {b} : {dtype}"
        table.add(f"{constants}\n%r = {op} %t, %c : {dtype}", dtype, [expected])
    for real, expected in ("1.0e10", 2**31 - 1), ("-1.0e10", -(2**31)), ("0x7FC00000", 0):
        cast = f"%t = arith.constant {real} : f32\n%r = arith.fptosi %t : f32 to i32"
        table.add(cast, "i32", [expected])
    table.check(target=target)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_tiles_divide_by_zero_to_zero_and_shift_every_bit_out(target, dtype):
    @tw.jit
    def kernel(x, y, out, zero, count, minus):
        a = tw.copy_in(tw.global_tensor(x, [5]), [0], [5])
        b = tw.copy_in(tw.global_tensor(y, [5]), [0], [5])
        results = tw.div(a, b), tw.div(a, zero), tw.div(a, minus)
        for row, tile in enumerate([*results, a << count, a >> count, a << minus, a >> minus]):
            tw.copy_out(tile, tw.global_tensor(out, [7, 5]), [row, 0])

    least = np.iinfo(dtype).min
    x, y = np.array([[7, -7, least, least, 9], [0, 0, -1, least, 2]], dtype)
    out = np.ones((7, 5), dtype)
    kernel[1](x, y, out, dtype(0), dtype(100), dtype(-1))
    zeros, signs = [0] * 5, [0, -1, -1, -1, 0]
    assert out.tolist() == [[0, 0, least, 1, 4], zeros, (-x).tolist(), zeros, signs, zeros, signs]


def test_a_scalar_divided_by_zero_and_a_step_of_zero_are_faults(target):
    @tw.jit
    def kernel(out, a, b, c, step):
        total = a // b + a % c
        for i in range(0, 4, step):
            total += i
        tw.copy_out(total, tw.global_tensor(out, [1]), [0])

    out = np.zeros(1, np.int32)
    kernel[1](out, 7, 2, 4, 3)
    assert out[0] == 9
    for scalars, text in [
        ((0, 1, 1), "(?s)by zero.*a // b"),
        ((1, 0, 1), "(?s)by zero.*a % c"),
        ((1, 1, 0), r"(?s)step of range is zero.*range\(0, 4, step\)"),
    ]:
        with pytest.raises(tw.KernelFault, match=text):
            kernel[1](out, 7, *scalars)


def test_a_parameter_may_have_the_name_of_any_macro():
    headers = "errno.h signal.h stdio.h dirent.h netdb.h sys/stat.h math.h kernel_operator.h"
    includes = "".join(f"#include <{header}>\n" for header in headers.split())
    compiler = ["c++", *SIMULATOR, "-xc++", "-"]
    macros = subprocess.check_output([*compiler, "-dM", "-E"], input=includes, text=True)
    names = re.findall(r"^#define ([A-Za-z]\w*)", macros, re.M)
    assert {"g_coreType", "st_mtime", "EOF"} <= set(names)
    parameters = ", ".join(f"%{name}: i32" for name in {*names, "AscendC", "int32_t", "block_idx"})
    source = compile_ir(f"func.func @tilewright({parameters}) {{ return }}")
    subprocess.run([*compiler, "-fsyntax-only"], input=includes + source, text=True, check=True)


def test_names_of_the_vendor_and_a_bf16_parameter_in_a_mixed_kernel(target):
    @tw.jit
    def tilewright(GM_ADDR, g_coreType, block_idx):
        view = tw.global_tensor(GM_ADDR, [16, 16])
        tile = tw.copy_in(view, [0, 0], [16, 16])
        tw.copy_out((tile @ tile) * g_coreType.cast(tw.float32) + block_idx, view, [0, 0])

    x, gain = np.ones((16, 16), np.float32), DTYPES["bf16"].type(1.5)
    tilewright[1](x, gain, 2.0)
    assert (x == 26).all()
    if target in CHIPS:
        assert "uint16_t g_coreType_," in tilewright.compile(x, gain, 2.0).source
