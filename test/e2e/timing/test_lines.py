"""What the profiler says of each source line, and the bound that no waste can move."""

import runpy

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS, ROOT

both_chips = pytest.mark.parametrize("chip", CHIPS)


@tw.jit
def scale(x, out, TILE: tw.ConstExpr[tuple], repeats: tw.ConstExpr[int] = 1):
    for row in range(tw.block_idx() * TILE[0], x.shape[0], tw.block_num() * TILE[0]):
        for column in range(0, x.shape[1] * repeats, TILE[1]):
            at = [row, column % x.shape[1]]
            tile = tw.copy_in(tw.global_tensor(x), at, TILE)
            tw.copy_out(tile * 2, tw.global_tensor(out), at)


def profile_of(launch, *arguments, **options):
    with tw.profile() as profile:
        launch(*arguments, **options, timing_only=True)
    return profile


def causes(profile):
    return {found["cause"] for line in profile.reports[0]["lines"] for found in line["findings"]}


def arrays(rows=2304, columns=2048):
    return np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.float32)


@both_chips
def test_a_good_kernel_gets_no_advice(chip):
    profile = profile_of(scale[None], *arrays(), (2, 2048), target=chip)
    assert not causes(profile)
    cycles = [line["cycles"] for line in profile.reports[0]["lines"]]
    assert cycles == sorted(cycles, reverse=True)


@both_chips
@pytest.mark.parametrize(
    ("cause", "blocks", "tile", "options"),
    [
        ("idle cores", 2, (2, 2048), {}),
        ("short rows", None, (16, 8), {}),
        ("one buffer", 2, (2, 2048), {"multi_buffer": False}),
        ("read many times", None, (2, 2048), {"repeats": 4}),
    ],
)
def test_a_cause_is_named_at_its_line(chip, cause, blocks, tile, options):
    profile = profile_of(scale[blocks], *arrays(), tile, **options, target=chip)
    assert causes(profile) - {"idle cores"} == {cause} - {"idle cores"}
    lines = str(profile).splitlines()
    at = next(index for index, line in enumerate(lines) if line.lstrip().startswith(cause))
    assert lines[at + 1].lstrip().startswith("to try: ")
    assert any("test_lines.py:" in line and "tw.copy_" in line for line in lines[:at])


def test_a_scalar_loop_is_named():
    @tw.jit
    def divide(x):
        for at in range(0, x.shape[0], 16):
            tile = tw.copy_in(tw.global_tensor(x), [at], [16])
            tw.copy_out(tw.div(tile, at + 1), tw.global_tensor(x), [at])

    profile = profile_of(divide[1], np.ones(1600, np.int64), target="ascend910b")
    assert "a scalar loop" in causes(profile)


@both_chips
def test_split_k_is_suggested_where_it_pays(chip):
    split_k = runpy.run_path(str(ROOT / "examples" / "25_split_k.py"))["split_k"]
    a, b = np.zeros((128, 32768), np.float16), np.zeros((32768, 128), np.float16)
    whole, parted = (
        profile_of(split_k[parts, 1, 1], a, b, np.zeros((128, 128), np.float32), target=chip)
        for parts in (1, 24)
    )
    assert "split-K" in str(whole)
    assert "split-K" not in str(parted)
    assert parted.cycles < whole.cycles / 3


@both_chips
def test_the_least_time_does_not_grow_with_waste(chip):
    x, out = arrays()
    plain, wasteful = (
        profile_of(scale[None], x, out, (2, 2048), repeats, target=chip).reports[0]
        for repeats in (1, 4)
    )
    assert plain["traffic"]["needed_bytes"] == wasteful["traffic"]["result_bytes"] == x.nbytes
    assert plain["least_cycles"] == wasteful["least_cycles"] < wasteful["cycles"] / 2
    assert 0.7 * plain["cycles"] < plain["least_cycles"] < plain["cycles"]


def test_a_profile_of_other_targets_prints_too():
    with tw.profile() as profile:
        scale[1](*arrays(2, 8), (2, 8), target="cpu")
    assert str(profile) == "no launch with a modelled time"
