"""Launches of more blocks than a device starts, in the simulator and in an export."""

import subprocess

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS, tilewright

SIDE = 32


@tw.jit
def number_blocks(out):
    numbers = tw.full([8], tw.block_num() - tw.block_idx(), tw.int32)
    tw.copy_out(numbers, tw.global_tensor(out, [tw.block_num(), 8]), [tw.block_idx(), 0])


@tw.jit
def chain(a, out, steps):
    shape = [tw.block_num(), steps, SIDE, SIDE]
    for step in range(steps):
        at = [tw.block_idx(), step, 0, 0]
        tile = tw.copy_in(tw.global_tensor(a, shape), at, [SIDE, SIDE])
        shifted = (tile @ tile + tw.block_idx()).to(tw.float16)
        tw.copy_out(shifted @ tile, tw.global_tensor(out, shape), at)


@tw.jit
def meet(out):
    tw.sync_all()
    number_blocks(out)


def chain_arguments(blocks, steps):
    a = np.random.default_rng(0).integers(-2, 3, (blocks, steps, SIDE, SIDE)).astype(np.float32)
    expected = (a @ a + np.arange(blocks).reshape(-1, 1, 1, 1)) @ a
    return a.astype(np.float16), np.zeros_like(a), expected


def check_export(folder, part):
    built = tilewright(
        "cc", "kernel.asc", "--target", part, "--strict-sync", "-o", "check", cwd=folder
    )
    assert built.returncode == 0, built.stderr
    return subprocess.run([folder / "check"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("target", [*CHIPS, "cpu"])
def test_a_launch_past_65535_blocks(target):
    blocks = 65540
    out = np.zeros((blocks, 8), np.int32)
    number_blocks[blocks](out, target=target)
    np.testing.assert_array_equal(out[:, 7], blocks - np.arange(blocks))


@pytest.mark.parametrize("cv_ratio", [1, 2])
@pytest.mark.parametrize("part", ["Ascend910B4", "Ascend950PR_950z"])
def test_a_mixed_kernel_with_more_blocks_than_cores(part, cv_ratio):
    for steps in (1, 3):
        a, out, expected = chain_arguments(45, steps)
        chain[45](a, out, steps, target=part, cv_ratio=cv_ratio)
        np.testing.assert_array_equal(out, expected)


def test_an_exported_mixed_kernel_runs_on_a_smaller_part(tmp_path):
    a, out, _ = chain_arguments(24, 1)
    chain.compile(a, out, 1, target="ascend910b").export(tmp_path, blocks=24)
    done = check_export(tmp_path, "Ascend910B4")
    assert done.returncode == 0, done.stderr


def test_an_exported_barrier_refuses_a_part_with_too_few_cores(tmp_path):
    meet.compile(np.zeros((48, 8), np.int32), target="ascend910b").export(tmp_path, blocks=48)
    assert "__schedmode__(1) __global__" in (tmp_path / "kernel.asc").read_text()
    done = check_export(tmp_path, "Ascend910B4")
    assert done.returncode == 2
    assert "all 48 blocks to run at once, but the device runs at most 40" in done.stderr


def test_an_export_refuses_more_blocks_than_the_limit(tmp_path):
    @tw.jit
    def mark(out):
        tw.copy_out(tw.full([8], 1), tw.global_tensor(out, [16]), [tw.block_idx() * 8])

    mark.compile(np.zeros(16, np.int32), target="ascend910b").export(tmp_path, blocks=2)
    (arguments,) = (path for path in tmp_path.rglob("*.txt") if "--blocks 2\n" in path.read_text())
    arguments.write_text(arguments.read_text().replace("--blocks 2", f"--blocks {2**24 + 1}"))
    done = check_export(tmp_path, "Ascend910B4")
    assert done.returncode == 2
    assert "at most 16777216 blocks" in done.stderr
