"""An array's own shape and strides, arrays of rank 0, and None in the place of an array."""

import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import tilewright as tw
from e2e.python.cases import bf16, f32, i32, i64, sample
from e2e.python.sources import define, underlined
from e2e.python.targets import CHIPS
from support.tools import tilewright


@tw.jit
def add(x, out, bias=None, gain: tw.float32 | None = None, TILE: tw.ConstExpr[int] = 16):
    tw.static_print("traced")
    xs, outs = tw.global_tensor(x), tw.global_tensor(out)
    rows, columns = x.shape
    for row in range(tw.block_idx(0) * 4, rows, tw.block_num(0) * 4):
        for at in range(tw.block_idx(1) * TILE, columns, tw.block_num(1) * TILE):
            tile = tw.copy_in(xs, [row, at], [4, TILE])
            if bias is not None:
                tile += tw.copy_in(tw.global_tensor(bias), [at], [TILE])
            tw.copy_out(tile if gain is None else tile * gain, outs, [row, at])


def test_no_size_or_stride_compiles_again(target, capsys):
    for rows, columns in (5, 37), (1, 1), (9, 64), (0, 3), (3, 0), (1, 70):
        x, out = sample((rows, columns), f32), np.zeros((rows, columns), f32)
        add[2, 2](x, out)
        np.testing.assert_array_equal(out, x)
    assert capsys.readouterr().out.count("traced") <= 1
    x = sample((20, 50), f32)
    for view in (
        x[::2, 3:40],
        x[:7, :1],
        np.lib.stride_tricks.as_strided(x, strides=(0, 4)),
        x[1::5],
    ):
        whole = np.zeros((len(view), 60), f32)
        add[2, 2](view, whole[:, 2 : 2 + view.shape[1]])
        np.testing.assert_array_equal(whole, np.pad(view, [(0, 0), (2, 58 - view.shape[1])]))
    assert capsys.readouterr().out.count("traced") <= 1


@tw.jit
def describe(x, out):
    view = tw.global_tensor(x)
    for at, value in enumerate([len(x.shape), *x.shape, *x.strides, *view.strides]):
        tw.copy_out(value, tw.global_tensor(out), [at])


def described(x):
    out = np.full(16, -1, i64)
    describe[1](x, out)
    return out[out >= 0].tolist()


def test_each_rank_and_width_gets_its_own_program(target):
    x = np.zeros((4, 6, 10), np.int16)
    for view in x, x[0], x[::2, 1:, :3], x[0, 0], x, np.broadcast_to(x[0, 0], (2**33, 10)):
        strides = [stride // 2 for stride in view.strides]
        assert described(view) == [view.ndim, *view.shape, *strides, *strides]
    assert described(np.zeros((), np.int16)) == [0]


def test_the_rank_does_not_matter_to_a_kernel_that_gives_the_shape(capsys):
    @tw.jit
    def kernel(x):
        tw.static_print("traced")
        tw.copy_out(1, tw.global_tensor(x, [1]), [0])

    for shape in (4,), (2, 2), (1, 2, 2):
        kernel[1](np.zeros(shape, i32))
    assert capsys.readouterr().out == "traced\n"


def test_none_is_static(target):
    x, bias = sample((5, 37), f32), sample(37, f32)
    for arguments, expected in ((), x), ((bias,), x + bias), ((None, 2), x * 2), ((), x):
        out = np.zeros_like(x)
        add[2](x, out, *arguments)
        np.testing.assert_array_equal(out, expected)


@tw.jit
def total(x, out: tw.float32, gain, TILE: tw.ConstExpr[int] = 64):
    tw.static_print("traced")
    outs = tw.global_tensor(out)
    tile = tw.copy_in(tw.global_tensor(x), [0], [TILE], pad_value=0)
    tw.copy_out(tw.copy_in(outs, []) + tile.sum() * gain, outs, [])


def test_an_array_of_rank_0_is_an_output_or_a_scalar_as_it_is_used(target, capsys):
    x, outs = np.ones(37, f32), np.ones(3, f32)
    for gain in np.array(2, f32), f32(3), 4.0:
        total[1](x, outs[1, ...], gain)
    assert outs.tolist() == [1, 1 + 37 * 9, 1]
    assert capsys.readouterr().out.count("traced") <= 1
    with pytest.raises(tw.CompileError, match=r"must be an array argument.* view it first"):
        total[1](x, f32(0), 1.0)
    with pytest.raises(TypeError, match=r"'out' .* is read-only"):
        total[1](x, np.broadcast_to(outs[0, ...], ()), 1.0)


def test_other_ways_to_write_an_array_of_rank_0(target, capsys):
    @tw.jit
    def kernel(count, flag, half):
        tw.atomic_add(tw.full([1], 2), tw.global_tensor(count, []), [])
        if tw.block_idx() == 0:
            tw.copy_out(True, tw.global_tensor(flag, [1]), [0])
            tw.copy_out(tw.full([1, 1], 1.5), tw.global_tensor(half), [])
            print(tw.global_tensor(half))

    outs = np.zeros((), i32), np.zeros((), bool), np.zeros((), bf16)
    kernel[3](*outs)
    assert [out.item() for out in outs] == [6, True, 1.5]
    assert capsys.readouterr().out == "1.5\n"


def test_tuning_keeps_shapes_and_leaves_the_outputs_alone():
    x, out = sample((9, 50), f32)[::2, :37], np.zeros((5, 37), f32)
    with ProcessPoolExecutor(1) as pool:
        tuned = tw.autotune({"TILE": 8}, {"TILE": 64}, progress=False, executor=pool)(add)
        tuned[1](x, out, None, gain=2, target=CHIPS[0])
    np.testing.assert_array_equal(out, x * 2)
    assert tuned.best_result.config == {"TILE": 64}
    cell = np.zeros((), f32)
    tw.autotune({"TILE": 8}, {"TILE": 16}, progress=False)(total)[1](np.ones(5, f32), cell, 1.0)
    assert cell == 5


@pytest.mark.parametrize("kernel", [add, total])
def test_an_export_passes_its_own_check(kernel, tmp_path):
    x = sample((5, 37), f32)
    arguments = (x, np.zeros_like(x), None) if kernel is add else (x[0], np.zeros((), f32), 2.0)
    kernel.compile(*arguments, target=CHIPS[0]).export(tmp_path, (2, 2) if kernel is add else 1)
    tilewright("cc", "kernel.asc", "--target", CHIPS[0], "-o", "check", cwd=tmp_path, check=True)
    subprocess.run(["./check"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("use", "problem"),
    [
        ("tw.global_tensor(absent)", "but got None; test .* with `is None`"),
        ("absent + 4", "is None; test .* with `is None`"),
        ("absent.dtype", "no attribute 'dtype'; test .* with `is None`"),
        ("not x", "neither true nor false; test .* with `is None`"),
        ("(x + 1).shape", "has been moved"),
        ("tw.global_tensor(x + 1)", "has been moved"),
        ("tw.global_tensor(x, strides=[1])", "needs a shape"),
        ("tw.zeros(x.shape)", "pass an array's size as"),
    ],
)
def test_refusals(use, problem):
    kernel = define(f"@tw.jit\ndef kernel(x, absent=None):\n    {use}\n")
    with pytest.raises(tw.CompileError, match=problem) as error:
        kernel[1](np.zeros(4, f32))
    assert underlined(str(error.value)) == [use]
