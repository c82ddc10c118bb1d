"""The exported PyTorch operator, built and run on the simulator."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from python.test_export import cc, export
from support.tools import BUILD, CHIPS


def test_the_pytorch_operator(tmp_path):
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
