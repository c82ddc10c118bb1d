"""A part's name selects its cores, in the compiler and in the simulator."""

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
