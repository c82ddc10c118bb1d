"""`autotune`, over modelled time on a chip and measured time elsewhere."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import CHIPS


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path / "cache"))


@tw.jit
def increment(x, n, TILE: tw.ConstExpr[int]):
    tw.static_assert(TILE > 1, "too small")
    xs = tw.global_tensor(x, [n])
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        tw.copy_out(tw.copy_in(xs, [at], [TILE]) + 1, xs, [at])


SMALL, LARGE, OVERSIZE = {"TILE": 8}, {"TILE": 2048}, {"TILE": 2**20, "fit": False}


def launched(kernel, size=8000, **options):
    x = np.zeros(size, np.float32)
    kernel[2](x, size, **options)
    np.testing.assert_array_equal(x, 1)  # No trial has touched the real array.


def test_the_fastest_wins_and_is_remembered(tmp_path, capsys):
    trials = []

    def tuned():
        settings = {"before_launch": lambda: trials.append(1), "profile_path": tmp_path / "tuning"}
        return tw.autotune(SMALL, OVERSIZE, LARGE, **settings)(increment)

    kernel = tuned()
    launched(kernel, target=CHIPS[0])
    slow, skipped, fast = kernel.results
    assert kernel.best_result == fast and fast.config == LARGE
    assert slow.microseconds > 10 * fast.microseconds
    assert skipped.microseconds is None and skipped.error.startswith("UB overflow")
    assert "3/3" in capsys.readouterr().err and len(trials) == 3
    saved = json.loads((tmp_path / "tuning/increment.json").read_text())
    assert saved[2]["microseconds"] == fast.microseconds

    launched(kernel, 8001, target=CHIPS[0])
    fresh = tuned()
    launched(fresh, target=CHIPS[0])
    assert len(trials) == 3 and fresh.results == kernel.results
    launched(kernel, 100, target=CHIPS[0])
    assert len(trials) == 6


def test_every_target_is_tuned(target):
    kernel = tw.autotune({"TILE": 64}, LARGE, runs=1, warmups=0, progress=False)(increment)
    launched(kernel)
    assert kernel.best_result.microseconds == min(r.microseconds for r in kernel.results) > 0


def test_a_pinned_configuration_needs_no_tuning():
    kernel = tw.autotune(SMALL, LARGE)(increment)
    kernel.pin_config(SMALL, prune=True)
    launched(kernel)
    assert (kernel.results, kernel.configs) == ([], [SMALL])
    assert "tensor<8xf32" in kernel.compile(np.zeros(1, np.float32), 1).ir


def test_mistakes():
    with pytest.raises(TypeError, match="'n', which is neither"):
        tw.autotune({"n": 1})(increment)
    with pytest.raises(TypeError, match="above @jit"):
        tw.autotune(SMALL)(increment.fn)
    with pytest.raises(TypeError, match="'TILE' is tuned"):
        launched(tw.autotune(SMALL)(increment), TILE=8)
    with pytest.raises(tw.CompileError, match="too small"):
        launched(tw.autotune({"TILE": 1})(increment))
    with pytest.raises(tw.MemoryOverflowError, match="every configuration overflows"):
        launched(tw.autotune(OVERSIZE)(increment), target=CHIPS[0])


def test_a_process_pool_gives_the_same_results():
    configs = SMALL, OVERSIZE, LARGE
    here = tw.autotune(*configs)(increment)
    launched(here, target=CHIPS[1], always_compile=True)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        pooled = tw.autotune(*configs, executor=pool)(increment)
        launched(pooled, target=CHIPS[1])
        with pytest.raises(tw.KernelFault, match=r"tw.copy_in\(xs"):
            pooled[1](np.zeros(10, np.float32), 100, target=CHIPS[1])
    assert [r.microseconds for r in pooled.results] == [r.microseconds for r in here.results]
