"""Any value prints, in its shape and as Python would spell it, and each line comes at once."""

import ast
import itertools
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS


def printed(capsys):
    """The Python values between the semicolons."""
    return [ast.literal_eval(text.strip()) for text in capsys.readouterr().out.split(";")]


def integers(*shape):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(np.float16)


def test_scalars_text_and_containers(target, capsys):
    @tw.jit
    def kernel(n, x, wide, narrow):
        print(f'"100%s" \\ é {n}' + "%{i}", x, wide, narrow, n > 2, sep="|")
        print([n, "a", (x,)], f"{ ({'n': n}) }", x * 1e17, x * -5e-5, end="")
        print()

    kernel[1](3, 0.1, np.array(1 / 3), ml_dtypes.bfloat16(-2.5))
    assert capsys.readouterr().out.splitlines() == [
        '"100%s" \\ é 3%{i}|0.1|0.3333333333333333|-2.5|True',
        "[3, 'a', (0.1,)] {'n': 3} 1e+16 -5e-06",
    ]


def test_tiles_print_in_their_shape(target, capsys):
    @tw.jit
    def kernel(x, flags, rows):
        view = tw.global_tensor(x, [rows, 3], [5, 1])
        tile = tw.copy_in(view, [0, 0], [3, 3], pad_value=9)
        print("tile:", tile.to(tw.int8), "end")
        print(tile > 1, tile.to(tw.bfloat16)[0] / 4, tw.arange(4).reshape(2, 1, 2), sep="\n")
        print(view, tw.global_tensor(flags, [2]), tw.global_tensor(x, [rows - 2]))

    kernel[1](np.arange(10, dtype=np.float32), np.array([True, False]), 2)
    assert capsys.readouterr().out == (
        "tile: [[0, 1, 2],\n [5, 6, 7],\n [9, 9, 9]] end\n"
        "[[False, False, True],\n [True, True, True],\n [True, True, True]]\n"
        "[0.0, 0.25, 0.5]\n"
        "[[[0, 1]],\n [[2, 3]]]\n"
        "[[0.0, 1.0, 2.0],\n [5.0, 6.0, 7.0]] [True, False] []\n"
    )


@pytest.mark.parametrize("cv_ratio", [1, 2])
def test_accumulators_and_cube_tiles_print(target, capsys, cv_ratio):
    @tw.jit(cv_ratio=cv_ratio)
    def kernel(a, out):
        view = tw.global_tensor(a, [13, 32])
        acc = tw.zeros_acc([16, 16], tw.float32)
        panel = tw.copy_in(view, [0, 0], [16, 32], location="L1")
        for k in range(0, 32, 16):
            left = tw.copy(panel, [0, k], [16, 16], location="L0A")
            right = tw.copy(panel, [0, k], [16, 16], location="L0B").T
            tw.matmul_acc(acc, left, right)
            print(left, right, acc, "", sep=";", end="")
        print(panel)
        tw.copy_out(acc, tw.global_tensor(out, [16, 16]), [0, 0])

    a, out = integers(13, 32), np.zeros((16, 16), np.float32)
    kernel[1](a, out)
    panel = np.pad(a, [(0, 3), (0, 0)])
    first, second = panel[:, :16], panel[:, 16:]
    expected = first, first.T, first @ first.T, second, second.T, panel @ panel.T, panel
    assert printed(capsys) == [tile.tolist() for tile in expected]
    np.testing.assert_array_equal(out, panel @ panel.T)


@pytest.mark.parametrize("cv_ratio", [1, 2])
def test_tiles_that_do_not_fit_a_vector_core_print(target, capsys, cv_ratio):
    @tw.jit(cv_ratio=cv_ratio)
    def kernel(a, x, out):
        left = tw.copy_in(tw.global_tensor(a, [128, 16]), [0, 0], [128, 16])
        product = left @ left.T
        wide = tw.copy_in(tw.global_tensor(x, [64, 1100]), [0, 0], [64, 1100]) * 2
        print(product, product + 1, wide, wide.sum(1), sep=";")
        tw.copy_out(wide.sum(1), tw.global_tensor(out, [64]), [0])

    a, x = integers(128, 16), integers(64, 1100).astype(np.float32)
    kernel[1](a, x, np.zeros(64, np.float32))
    expected = a @ a.T, a @ a.T + 1, 2 * x, 2 * x.sum(1)
    assert printed(capsys) == [tile.tolist() for tile in expected]


@pytest.mark.parametrize("chip", CHIPS)
def test_the_simulator_shows_which_elements_were_not_loaded(chip, capsys):
    @tw.jit
    def kernel(x):
        print(tw.copy_in(tw.global_tensor(x, [2]), [0], [4]))

    kernel[1](np.array([1, 2], np.int32), target=chip)
    assert capsys.readouterr().out == "[1, 2, ?, ?]\n"


def test_each_vector_core_prints_its_own_line(target, capsys):
    @tw.jit(cv_ratio=2)
    def kernel():
        print("core", tw.sub_block_idx(), tw.arange(2) + tw.sub_block_idx())

    kernel[1]()
    assert capsys.readouterr().out == "core 0 [0, 1]\ncore 1 [1, 2]\n"


INTEGER_SPECS = ["d", "+5", "<5d", "*^8", "05", "#x", "#012_b", "X", "o", ",", "08,d", ".1f", "=+6"]
REAL_SPECS = ["", ".3f", "10.2e", "+g", "#.3G", ".3", ".1%", "012,.2f", " .0f", "<8", ".0", "F"]


def test_format_specs_are_pythons(target, capsys):
    @tw.jit
    def kernel(counts, reals, n):
        for i in range(n):
            count = tw.copy_in(tw.global_tensor(counts, [n]), [i])
            real = tw.copy_in(tw.global_tensor(reals, [n]), [i])
            for spec in INTEGER_SPECS:
                print(f"[{count:{spec}}]")
            for spec in REAL_SPECS:
                print(f"[{real:{spec}}]")
        print(f"{n > 0:d} {n=} {tw.arange(2).to(tw.float16) / 3:5.2f}")

    counts = [0, 7, -255, 1234567, -(2**63), 2**63 - 1, 1000, -1, 99, 10, 11]
    reals = [0.0, -0.0, 0.1, -1234.5678, 1e16, 123.0, 5e-324, 1.7e308, np.inf, np.nan, 9.9996e-5]
    kernel[1](np.array(counts), np.array(reals), len(counts))
    lines = [
        f"[{value:{spec}}]"
        for count, real in zip(counts, reals, strict=True)
        for value, spec in [
            *itertools.product([count], INTEGER_SPECS),
            *itertools.product([real], REAL_SPECS),
        ]
    ]
    assert capsys.readouterr().out.splitlines() == [*lines, "1 n=11 [ 0.00,  0.33]"]


@pytest.mark.parametrize(("spec", "text"), [("d", "Unknown format code"), ("100f", "above 99")])
def test_a_spec_that_does_not_apply_is_refused(spec, text):
    @tw.jit
    def kernel(x):
        print(f"{x:{spec}}")

    with pytest.raises(tw.CompileError, match=f"(?s){text}.*print"):
        kernel[1](0.5)


def test_blocks_that_run_together_keep_their_lines_whole(target, capsys):
    @tw.jit
    def kernel():
        tw.sync_all()
        for i in range(300):
            print("block", tw.block_idx(), "line", i)

    kernel[4]()
    expected = [f"block {block} line {i}" for block in range(4) for i in range(300)]
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(expected)


ENDLESS = """
import sys
import tilewright as tw

@tw.jit
def kernel(n):
    for i in range(3):
        print("line", i)
    while n > 0:
        tw.device_assert(n < 5)

kernel[2](1, target=sys.argv[1])
"""


def test_lines_come_while_the_kernel_runs(target):
    command = [sys.executable, "-c", ENDLESS, target]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline() for _ in range(3)]
        finally:
            process.terminate()
    assert lines == ["line 0\n", "line 1\n", "line 2\n"]
