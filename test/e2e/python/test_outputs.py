"""`export`, `Profile.save` and `profile_path` treat files as the command line does."""

import json
import stat

import numpy as np
import pytest
import tilewright as tw
from support.commands import snapshot
from support.tools import CHIPS


@tw.jit(target=CHIPS[0])
def double(x, out, n, TILE: tw.ConstExpr[int] = 64):
    for at in range(0, n, TILE):
        tile = tw.copy_in(tw.global_tensor(x, [n]), [at], [TILE])
        tw.copy_out(tile * 2, tw.global_tensor(out, [n]), [at])


def arguments(count=100):
    return np.arange(count, dtype=np.float32), np.zeros(count, np.float32), count


def test_an_export_replaces_only_an_earlier_export(tmp_path):
    for count in (100, 50):
        double.compile(*arguments(count)).export(tmp_path)
    assert np.load(tmp_path / "data/expected/out.npy").tolist() == list(range(0, 100, 2))
    with open(tmp_path / "kernel.asc", "a") as source:
        source.write("// tuned by hand\n")
    before = snapshot(tmp_path)
    with pytest.raises(ValueError, match=r"kernel\.asc' would be lost"):
        double.compile(*arguments()).export(tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("tile", [64, 100_000])
def test_an_in_place_export_is_the_code_that_was_launched(tmp_path, chip, tile):
    x, _, count = arguments(250_001)
    compiled = double.compile(x, x, count, TILE=tile, target=chip)
    compiled.export(tmp_path)
    assert (tmp_path / "kernel.asc").read_text().startswith(compiled.source)
    assert np.array_equal(np.load(tmp_path / "data/x.npy"), np.arange(count))
    assert np.array_equal(np.load(tmp_path / "data/expected/x.npy"), 2 * np.arange(count))


def test_results_that_were_not_computed_are_not_exported(tmp_path):
    with pytest.raises(ValueError, match="timing-only"):
        double.compile(*arguments(), timing_only=True).export(tmp_path)


def test_a_saved_profile_keeps_the_link_and_the_mode(tmp_path):
    real = tmp_path / "real.json"
    real.touch(0o600)
    (tmp_path / "link.json").symlink_to(real)
    with tw.profile() as measured:
        double[1](*arguments())
    with open(real) as reader:
        measured.save(tmp_path / "link.json")
        assert reader.read() == ""  # It never sees half of the new file.
    assert json.loads(real.read_text())["traceEvents"]
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_tuning_results_replace_only_earlier_ones(tmp_path):
    def tune(tile):
        options = {"profile_path": tmp_path, "progress": False}
        tw.autotune({"TILE": tile}, **options)(double)[1](*arguments(), target="cpu")

    results = tmp_path / "double.json"
    for tile in (64, 128):
        tune(tile)
        assert json.loads(results.read_text())[0]["config"] == {"TILE": tile}
    results.write_text("mine")
    with pytest.raises(ValueError, match=r"double\.json' would be lost"):
        tune(64)
    assert results.read_text() == "mine"
