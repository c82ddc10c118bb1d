"""`timing_only` gives the time of a full run, and changes no array."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS


@tw.jit
def offsets_from_a_tile(x, table, out):
    starts = tw.copy_in(tw.global_tensor(table, [8]), [0], [8])
    for k in tw.static_range(2):
        value = tw.copy_in(tw.global_tensor(x, [4096]), [starts[k]])
        tw.copy_out(value, tw.global_tensor(out, [4096]), [k])


@tw.jit
def gathered(x, table, out):
    index = tw.copy_in(tw.global_tensor(table, [8]), [0], [8])
    rows = tw.gather(tw.global_tensor(x, [16, 256]), [0], 0, index)
    tw.copy_out(rows, tw.global_tensor(out, [16, 256]), [0, 0])


@tw.jit
def branch_on_a_sum(x, table, out):
    tile = tw.copy_in(tw.global_tensor(x, [4096]), [0], [4096])
    if tile.sum() > 0:
        tw.copy_out(tw.exp(tile), tw.global_tensor(out, [4096]), [0])


@tw.jit
def bound_that_was_stored(x, table, out):
    counts = tw.global_tensor(table, [8])
    tw.copy_out(tw.full([8], 4), counts, [0])
    for k in range(tw.copy_in(counts, [0])):
        tw.copy_out(tw.full([256], 2.0), tw.global_tensor(out, [4096]), [k * 256])


@tw.jit
def only_stores_a_sum(x, table, out):
    tile = tw.copy_in(tw.global_tensor(x, [4096]), [0], [4096])
    tw.copy_out(tile.sum(), tw.global_tensor(out, [4096]), [0])


@pytest.mark.parametrize(
    "kernel",
    [offsets_from_a_tile, gathered, branch_on_a_sum, bound_that_was_stored, only_stores_a_sum],
)
def test_the_time_is_that_of_a_full_run(kernel):
    x, table = np.ones(4096, np.float32), np.arange(1, 9, dtype=np.int32)
    out = np.zeros_like(x)
    with tw.profile() as quick:
        kernel[1](x, table, out, target=CHIPS[0], timing_only=True)
    assert not out.any() and (table == np.arange(1, 9)).all()
    with tw.profile() as full:
        kernel[1](x, table, out, target=CHIPS[0])
    assert out.any() and quick.cycles == full.cycles


def test_a_target_with_no_timing_model_refuses():
    x = np.ones(4096, np.float32)
    with pytest.raises(ValueError, match="timing_only needs an Ascend target"):
        only_stores_a_sum[1](x, x, x, target="cpu", timing_only=True)
