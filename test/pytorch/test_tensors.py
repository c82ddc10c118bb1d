"""PyTorch's tensors as the arguments of a launch."""

import subprocess
import sys

import pytest
import tilewright as tw
import torch


@tw.jit(target="cpu")
def scale(src, dst, n, gain=2):
    for at in range(tw.block_idx() * 16, n, tw.block_num() * 16):
        tile = tw.copy_in(tw.global_tensor(src, [n]), [at], [16])
        tw.copy_out(tile * gain, tw.global_tensor(dst, [n]), [at])


def test_torch_tensors():
    for dtype in (torch.float32, torch.bfloat16, torch.int64):
        x = torch.arange(20).to(dtype).requires_grad_(dtype.is_floating_point)
        out = torch.zeros(20, dtype=dtype)
        scale[2](x, out, 20, torch.tensor(3))
        assert torch.equal(out, 3 * x)
    with pytest.raises(ValueError, match="not contiguous along its last axis"):
        scale[2](torch.zeros(4, 5).T, out, 20)


@pytest.mark.parametrize("order", ["torch, tilewright", "tilewright, torch"])
def test_either_package_may_be_imported_first(order):
    script = f"import {order}; assert torch.ones(2).sum() == tilewright.ceildiv(3, 2)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
