"""The hand-scheduled kernels are right, and the model stays near the published times."""

import importlib
import statistics

import numpy as np
import pytest
from support.tools import CHIPS, ROOT


@pytest.fixture
def calibration(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("calibration")


def run_checked(calibration, folder, chip, kernel, blocks, arrays, *numbers):
    """Runs with every check on, and gives the last array."""
    paths = [folder / f"{index}.bin" for index in range(len(arrays))]
    for array, path in zip(arrays, paths, strict=True):
        array.tofile(path)
    calibration.invoke(chip, [kernel, blocks, *(f"file:{path}" for path in paths), *numbers])
    return np.fromfile(paths[-1], arrays[-1].dtype).reshape(arrays[-1].shape)


@pytest.mark.parametrize("slots", [1, 2])
@pytest.mark.parametrize("chip", CHIPS)
def test_add(calibration, tmp_path, chip, slots):
    x, y = np.random.default_rng(0).standard_normal((2, 100_003)).astype(np.float16)
    z = run_checked(calibration, tmp_path, chip, "add", 3, [x, y, x * 0], len(x), 4096, slots, 0)
    np.testing.assert_array_equal(z, x + y)


@pytest.mark.parametrize("chip", CHIPS)
def test_matmul_with_and_without_gelu(calibration, tmp_path, chip):
    m, n, k = 512, 768, 1024
    a, b = (np.random.default_rng(r).integers(-2, 3, (r, k)).astype(np.float16) / 8 for r in (m, n))
    exact = a.astype(np.float32) @ b.astype(np.float32).T
    sizes = (m, n, k, 512, 512)
    c = np.zeros((m, n), np.float16)
    c = run_checked(calibration, tmp_path, chip, "matmul", 2, [a, b, c], *sizes)
    np.testing.assert_array_equal(c, exact.astype(np.float16))
    c = run_checked(calibration, tmp_path, chip, "matmul-gelu", 2, [a, b, exact * 0], *sizes)
    gelu = exact / (1 + np.exp(-np.sqrt(8 / np.pi) * (exact + 0.044715 * exact**3)))
    np.testing.assert_allclose(c, gelu, rtol=1e-4, atol=1e-6)


def test_the_frozen_constants_meet_their_targets(calibration):
    errors = [
        (row, abs(calibration.model(row).microseconds / row.published - 1))
        for row in calibration.ROWS
    ]
    held_out = [error for row, error in errors if not row.fits]
    assert (len(held_out), len(errors)) == (23, 32)
    assert statistics.median(held_out) < 0.10
    assert max(held_out) < 0.20
    assert all(error < 0.01 for row, error in errors if row.fits)
