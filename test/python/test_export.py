"""What `export` writes, built and run on the simulator; and life beside PyTorch."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tilewright as tw
from support.tools import BUILD, CHIPS, tilewright


@tw.jit
def affine(x, out, n, gain, SHIFT: tw.ConstExpr[int]):
    for at in range(tw.block_idx() * 64, n, tw.block_num() * 64):
        tile = tw.copy_in(tw.global_tensor(x, [n]), [at], [64])
        tw.copy_out(tile * gain + SHIFT, tw.global_tensor(out, [n]), [at])


def export(folder, chip):
    x, out = np.arange(300, dtype=np.float32), np.zeros(300, np.float32)
    affine.compile(x, out, 300, 0.5, SHIFT=3, target=chip).export(folder, blocks=4)
    assert not out.any()
    return x / 2 + 3


def cc(folder, chip, *words):
    done = tilewright("cc", "kernel.asc", "--target", chip, *words, cwd=folder)
    assert done.returncode == 0, done.stderr


def test_the_checking_program_repeats_the_saved_launch(tmp_path):
    folder = tmp_path / "a prôject"
    expected = export(folder, CHIPS[1])
    saved = folder / "data/expected/out.npy"
    np.testing.assert_array_equal(np.load(saved), expected)
    cc(folder, CHIPS[1], "-o", "check")
    assert subprocess.run([folder / "check"], cwd=folder).returncode == 0
    expected[299] += 1
    np.save(saved, expected)
    assert subprocess.run([folder / "check"], cwd=folder).returncode == 1


def test_only_ascend_kernels_are_exported(tmp_path):
    with pytest.raises(ValueError, match="for an Ascend target"):
        export(tmp_path, "cpu")


def test_the_pytorch_operator(tmp_path):
    torch = pytest.importorskip("torch")
    root = Path(torch.__file__).parent
    expected = export(tmp_path, CHIPS[0])
    cc(tmp_path, CHIPS[0], "--shared", "-D", "TILEWRIGHT_NO_MAIN", "-o", "libkernel.so")
    command = ["c++", "-std=c++20", "-shared", "-fPIC", "-DTILEWRIGHT_ON_SIMULATOR", "-I."]
    command += [f"-I{root}/include", f"-I{BUILD}/share/tilewright/ascend"]
    command += [f"-I{sys.prefix}/include"]  # Where conda keeps PyTorch's headers.
    command += ["torch/binding.cpp", tmp_path / "libkernel.so", BUILD / "lib/libtilewright-sim.so"]
    command += [f"-Wl,-rpath,{BUILD}/lib", "-o", "operator.so"]
    subprocess.run([*command, f"-L{root}/lib", "-ltorch_cpu", "-lc10"], cwd=tmp_path, check=True)
    torch.ops.load_library(tmp_path / "operator.so")

    x, out = torch.arange(300.0), torch.zeros(300)
    for blocks in (1, 3):
        torch.ops.tilewright.affine_kernel(x, out.zero_(), 300, 0.5, blocks=blocks)
        np.testing.assert_array_equal(out, expected)
    with pytest.raises(RuntimeError, match="'x' must be Float"):
        torch.ops.tilewright.affine_kernel(x.half(), out, 300, 0.5)
    with pytest.raises(RuntimeError, match="overlaps another tensor"):
        torch.ops.tilewright.affine_kernel(x, x, 300, 0.5)


@pytest.mark.parametrize("order", ["torch, tilewright", "tilewright, torch"])
def test_either_package_may_be_imported_first(order):
    pytest.importorskip("torch")
    script = f"import {order}; assert torch.ones(2).sum() == tilewright.ceildiv(3, 2)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
