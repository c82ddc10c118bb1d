"""What `export` writes, built and run on the simulator."""

import subprocess

import numpy as np
import pytest
import tilewright as tw
from e2e.python.test_grids import locate, places
from support.tools import CHIPS, tilewright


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


def test_a_grid_is_saved_with_its_launch(tmp_path):
    out = np.zeros((6, 16), np.int32)
    locate.compile(out, target=CHIPS[0]).export(tmp_path, blocks=(2, 3))
    saved = np.load(tmp_path / "data/expected/out.npy").reshape(out.shape)
    assert saved[:, :7].tolist() == places(2, 3)
    cc(tmp_path, CHIPS[0], "-o", "check")
    assert subprocess.run([tmp_path / "check"], cwd=tmp_path).returncode == 0
    uneven = [tmp_path / "check", "--blocks", "5", "out:6x16xi32", "3", "1"]
    assert "must be a multiple" in subprocess.run(uneven, capture_output=True, text=True).stderr
