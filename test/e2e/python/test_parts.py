"""A part's name selects its cores, and no chip's own ways show in a result."""

import re

import numpy as np
import pytest
import tilewright as tw
from support.tools import tilewright


@tw.jit
def count_blocks(out):
    tw.sync_all()
    counts = tw.full([8], tw.block_num(), tw.int32)
    tw.copy_out(counts, tw.global_tensor(out, [8 * tw.block_num()]), [8 * tw.block_idx()])


def listed_parts():
    listing = tilewright("targets", check=True).stdout
    groups = re.findall(r"parts with (\d+) cube cores:((?:\s+Ascend\S+)+)", listing)
    return {name: int(cores) for cores, names in groups for name in names.split()}


def test_platform_has_every_part_that_the_compiler_lists():
    assert {platform.value for platform in tw.Platform} == set(listed_parts())


@pytest.mark.parametrize(
    ("part", "cube_cores", "gigahertz"), [("Ascend910B4", 20, 1.5), ("Ascend950PR_9579", 28, 1.65)]
)
def test_a_barrier_takes_as_many_blocks_as_the_part_has_cores(part, cube_cores, gigahertz):
    cores = 2 * cube_cores
    out = np.zeros((cores + 1, 8), np.int32)
    tw.set_target(part)
    with tw.profile() as profile:
        count_blocks[cores](out)
    assert (out[:cores] == cores).all()
    report = profile.reports[0]
    assert report["target"] == part
    assert report["cores"]["vector"]["count"] == cores
    assert report["microseconds"] == pytest.approx(report["cycles"] / gigahertz / 1000, rel=1e-2)
    with pytest.raises(tw.KernelFault, match=f"{part} runs at most {cores}"):
        count_blocks[cores + 1](out)


@tw.jit
def special_values(x, unequal, rounded):
    tile = tw.copy_in(tw.global_tensor(x, [5]), [0], [5])
    tw.copy_out(tw.where(tile != tile, 1.0, 0.0).to(x.dtype), tw.global_tensor(unequal, [5]), [0])
    tw.copy_out(tw.ceil(tile), tw.global_tensor(rounded, [5]), [0])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_nan_and_minus_zero_are_as_in_numpy_whatever_the_chip_does(target, dtype):
    x = np.array([-0.0, -0.5, 0.0, np.inf, np.nan], dtype)
    unequal, rounded = np.empty_like(x), np.empty_like(x)
    special_values[1](x, unequal, rounded)
    np.testing.assert_array_equal(unequal, x != x)
    np.testing.assert_array_equal(rounded, np.ceil(x))
    np.testing.assert_array_equal(np.signbit(rounded[:3]), [True, True, False])
