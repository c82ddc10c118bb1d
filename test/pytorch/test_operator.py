"""The exported PyTorch operator, built and run on the simulator."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tilewright as tw
import torch
from e2e.python.test_export import cc
from pytorch.test_tensors import TRANSFORMS, PlusOne, error_of
from support.tools import BUILD, CHIPS
from torch.autograd import forward_ad


@tw.jit
def affine(x, out, rows, gain, SHIFT: tw.ConstExpr[int]):
    """Rows of 100, along axis 1 of the grid. A negative gain also stores where the data says."""
    xs, outs = tw.global_tensor(x, [rows, 100]), tw.global_tensor(out, [rows, 100])
    for row in range(tw.block_idx(1), rows, tw.block_num(1)):
        for at in range(tw.block_idx(0) * 64, 100, tw.block_num(0) * 64):
            tile = tw.copy_in(xs, [row, at], [64])
            tw.copy_out(tile * gain + SHIFT, outs, [row, at])
    if gain < 0:
        tw.copy_out(0.0, outs, [tw.copy_in(xs, [0, 0]).to(tw.int32), 0])


def build(kernel, folder, *example):
    kernel.compile(*example, target=CHIPS[0]).export(folder)
    cc(folder, CHIPS[0], "--shared", "-D", "TILEWRIGHT_NO_MAIN", "-o", "libkernel.so")
    root = Path(torch.__file__).parent
    command = ["c++", "-std=c++20", "-shared", "-fPIC", "-DTILEWRIGHT_ON_SIMULATOR", "-I."]
    command += [f"-I{root}/include", f"-I{BUILD}/share/tilewright/ascend"]
    command += [f"-I{sys.prefix}/include"]  # Where conda keeps PyTorch's headers.
    command += ["torch/binding.cpp", folder / "libkernel.so", BUILD / "lib/libtilewright-sim.so"]
    command += [f"-Wl,-rpath,{BUILD}/lib", "-o", "liboperator.so"]
    subprocess.run([*command, f"-L{root}/lib", "-ltorch_cpu", "-lc10"], cwd=folder, check=True)
    torch.ops.load_library(folder / "liboperator.so")
    return getattr(torch.ops.tilewright, f"{kernel.__name__}_kernel")


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    x = np.zeros(300, np.float32)
    return build(affine, tmp_path_factory.mktemp("operator"), x, x.copy(), 3, 0.5, 3)


def test_it_takes_sizes_and_strides_from_its_tensors(tmp_path):
    @tw.jit
    def total(x, bias, out):
        tile = tw.copy_in(tw.global_tensor(x), [tw.block_idx(1), 0], [8, 8], pad_value=0)
        tw.copy_out(tile.sum(), tw.global_tensor(out), [])

    x, out = np.zeros((2, 8), np.float32)[:, :5], np.zeros((), np.float32)
    operator, out = build(total, tmp_path, x, None, out), torch.zeros(())
    operator(torch.ones(3, 7), out)
    assert out == 21
    operator(torch.ones(2, 2), out, blocks=(2, 0))
    assert out == 21
    assert "'x' must have rank 2, but has rank 1" in error_of(lambda: operator(torch.ones(3), out))


@pytest.fixture
def x():
    return torch.arange(300.0)


@pytest.mark.parametrize("blocks", [1, 3, (2, 3), [1, 2, 1]])
def test_it_runs_on_any_grid(operator, x, blocks):
    out = torch.zeros(300)
    operator(x, out, 3, 0.5, blocks=blocks)
    assert torch.equal(out, x / 2 + 3)


def test_bad_arguments_are_refused_before_anything_is_written(operator, x):
    memory = torch.zeros(400)
    out, freed = memory[:300], torch.zeros(300)
    freed.untyped_storage().resize_(0)
    for arguments, words in [
        ((x.half(), out, 3, 0.5), "'x' must be Float"),
        ((x.reshape(100, 3).T, out, 3, 0.5), "'x' must be contiguous"),
        ((x, torch._neg_view(out), 3, 0.5), "'out' is a lazily negated view"),
        ((freed, out, 3, 0.5), "'x' has no memory"),
        ((x, out[:299], 3, 0.5), "'out' has 299 elements, .* reaches element 299"),
        ((x, memory, 4, 0.5), "'x' has 300 elements"),
        ((x, out, 2**31, 0.5), "'rows' does not fit"),
        ((out, out, 3, 0.5), "'x' overlaps 'out'"),
        ((torch.from_numpy(memory.numpy()[100:]), out, 3, 0.5), "'x' overlaps 'out'"),
        ((x, out, 3, 0.5, (2, -1)), "blocks cannot be negative"),
        ((x, out, 3, 0.5, (1, 1, 1, 1)), "1 to 3 axes"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            operator(*arguments)
    assert not memory.any()


def test_a_launch_that_fails_raises_and_the_next_works(operator, x):
    out = torch.zeros(300)
    assert "failed with error 507015" in error_of(lambda: operator(x + 1000, out, 3, -1.0))
    operator(x, out, 3, 0.5)
    assert torch.equal(out, x / 2 + 3)


def test_autograd_takes_it_for_an_in_place_operator(operator, x):
    leaf, saved = torch.ones(300, requires_grad=True), torch.ones(300)
    assert error_of(lambda: operator(x, leaf, 3, 0.5)) == error_of(lambda: leaf.mul_(2))
    assert leaf.tolist() == [1] * 300

    loss = (leaf * saved).sum()
    operator(saved, x.clone(), 3, 0.5)
    loss.backward(retain_graph=True)
    operator(x, saved, 3, 0.5)
    assert "modified by an inplace operation" in error_of(loss.backward)

    middle = leaf + 1
    operator(x, middle, 3, 0.5)
    assert torch.equal(middle, x / 2 + 3)
    assert "has no derivative" in error_of(middle.sum().backward)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.clone(), x.clone())
        assert "jvp" in error_of(lambda: operator(x, dual, 3, 0.5))

    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            operator(x, leaf.zero_(), 3, 0.5)
        assert torch.equal(leaf, x / 2 + 3)


def compiled(module, x):
    return torch.compile(module, backend="aot_eager", fullgraph=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [*TRANSFORMS, "compile"])
def test_a_transform_follows_it_or_refuses(operator, x, name):
    def halved(x):
        out = torch.empty_like(x)
        operator(x, out, 3, 0.5, blocks=(2, 3))
        return out

    def run():
        return TRANSFORMS.get(name, compiled)(PlusOne(halved), x)(x + 4)

    if name in ("functionalize", "vmap"):
        assert "tilewright::affine_kernel" in error_of(run)
    else:
        assert torch.equal(run(), x / 2 + 6)
