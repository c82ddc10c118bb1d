"""Prints and assertions act in every launch, and cost a device nothing."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS

EXAMPLES = Path(__file__).parents[3] / "examples"


@tw.jit
def double(x, n, CHECK: tw.ConstExpr[str]):
    xs = tw.global_tensor(x, [n])
    for at in range(tw.block_idx() * 256, n, tw.block_num() * 256):
        tile = tw.copy_in(xs, [at], [256], pad_value=0)
        if CHECK == "scalar":
            tw.device_assert(at < 5000, 'n is "too" large')
        if CHECK == "tile":
            tw.device_assert((tile * tile).max() < 100, "an element is too large")
        if CHECK == "print":
            print("at", at)
        tw.copy_out(tile * 2, xs, [at])


def test_assertions_fault_at_their_line(target):
    x = np.ones(6000, np.float32)
    double[2](x, 5000, "scalar")
    double[2](x, 6000, "tile")
    np.testing.assert_array_equal(x, [4] * 5000 + [2] * 1000)
    with pytest.raises(tw.KernelFault, match=r'(?s)n is "too" large.*device_assert\(at < 5000'):
        double[2](x, 6000, "scalar")
    x[5999] = 10
    with pytest.raises(tw.KernelFault, match=r"(?s)an element is too large.*tile \* tile"):
        double[2](x, 6000, "tile")


def test_a_kernel_that_prints_runs_once(target, capsys):
    x = np.ones(600, np.float32)
    double[2](x, x.size, "print")
    assert capsys.readouterr().out == "at 0\nat 512\nat 256\n"
    assert (x == 2).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_checks_cost_no_modelled_time(chip):
    cycles = set()
    for check in ("none", "scalar", "tile", "print"):
        with tw.profile() as profile:
            double[2](np.ones(4000, np.float32), 4000, check, target=chip)
        cycles.add(profile.cycles)
    assert len(cycles) == 1


def test_a_device_gets_checks_only_with_debug():
    def source(check, **options):
        x = np.ones(8, np.float32)
        return double.compile(x, x.size, check, target=CHIPS[0], **options).source

    assert source("tile") == source("print") == source("none")
    assert "ascendc_assert" not in source("scalar")
    assert "#define TW_CHECK(test, text) (void)(test)" in source("scalar")
    assert "ascendc_assert" in source("scalar", debug=True)
    assert "ascendc_assert" in source("tile", debug=True)
    assert "printf" in source("print", debug=True)


@pytest.mark.parametrize(
    "example", ["03_softmax", "12_matmul_gelu", "14_flash_attention", "25_split_k"]
)
def test_assertions_switch_off_no_optimisation(example, monkeypatch):
    def cycles():
        with tw.profile() as profile:
            runpy.run_path(EXAMPLES / f"{example}.py")["main"]()
        return profile.cycles

    def checked(function, position):
        def access(*arguments, **keywords):
            for offset in arguments[position]:
                tw.device_assert(offset >= -7, "an offset is too small")
            return function(*arguments, **keywords)

        return access

    tw.set_target(CHIPS[-1])
    plain = cycles()
    monkeypatch.setattr(tw, "copy_in", checked(tw.copy_in, 1))
    monkeypatch.setattr(tw, "copy_out", checked(tw.copy_out, 2))
    assert cycles() == plain


@pytest.mark.parametrize("cv_ratio", [1, 2])
def test_every_assertion_of_a_pipelined_loop_is_checked(target, cv_ratio):
    @tw.jit(cv_ratio=cv_ratio)
    def kernel(a, rows, out, n, depth_limit, row_limit):
        lhs, table = tw.global_tensor(a, [64, 64]), tw.global_tensor(rows, [n])
        for i in range(n):
            row = tw.copy_in(table, [i])
            tw.device_assert(row < row_limit, "row")
            acc = tw.zeros_acc([16, 16], tw.float32)
            for k in range(0, 64, 16):
                tw.device_assert(k < depth_limit, "depth")
                left = tw.copy_in(lhs, [row, k], [16, 16])
                tw.matmul_acc(acc, left, tw.copy_in(lhs, [k, 0], [16, 16]))
            tw.device_assert(i < 4, "count")
            tw.copy_out(tw.exp(acc * 0.0), tw.global_tensor(out, [n * 16, 16]), [i * 16, 0])

    arrays = np.ones((64, 64), np.float16), np.arange(5, dtype=np.int32), np.zeros(1280, np.float32)
    kernel[1](*arrays, 4, 64, 4)
    assert arrays[2].sum() == 1024
    for text, scalars in {"count": (5, 64, 5), "depth": (4, 48, 4), "row": (4, 64, 3)}.items():
        with pytest.raises(tw.KernelFault, match=f"assertion failed: {text}"):
            kernel[1](*arrays, *scalars)
