"""What users of version 0.1 wrote and stored. The files beside this one are never edited."""

import dataclasses
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from support.tolerance import assert_close
from support.tools import EXAMPLES, targets, tilewright

HERE = Path(__file__).parent
WORKLOADS = runpy.run_path(EXAMPLES / "workloads.py")["WORKLOADS"]


@pytest.mark.parametrize("program", sorted(HERE.glob("manual/*.py")), ids=lambda path: path.stem)
def test_the_manuals_programs_still_run(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "tw" in runpy.run_path(str(program), run_name="__main__")


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("index", [0, 1, 3], ids=["add", "softmax", "matmul"])
def test_the_tile_ir_examples_still_run(tmp_path, index, target):
    today = WORKLOADS[index]
    workload = dataclasses.replace(today, kernel=HERE / "Inputs" / today.kernel.name)
    inputs = workload.save_inputs(tmp_path)
    tilewright("run", *workload.arguments(tmp_path), "--target", target, check=True)
    magnitude = None if index == 1 else workload.reference(*map(np.abs, inputs))
    assert_close(np.load(tmp_path / "result.npy"), workload.reference(*inputs), magnitude)


@pytest.mark.parametrize("target", targets())
def test_tile_ir_from_a_python_kernel_keeps_its_meaning(tmp_path, target):
    """Its integer divisions round toward zero, as that version's Python front end wrote them."""
    n, generator = 21, np.random.default_rng(0)
    a, b = (generator.integers(-3, 4, shape).astype(np.float16) for shape in [(n, 40), (40, 24)])
    k = generator.integers(1 - n, n, n, np.int32)
    for name, array in {"a": a, "b": b, "k": k}.items():
        np.save(tmp_path / name, array)
    outputs = [f"product:{n}x24xf32", f"rows:{n}x40xf32", f"quotients:{n + 3}xi32"]
    words = [HERE / "Inputs" / "printed.mlir", "--target", target, "--out", tmp_path]
    tilewright("run", *words, "a.npy", "b.npy", "k.npy", *outputs, n, 4, cwd=tmp_path, check=True)

    picked = a[abs(k)].astype(np.float32)
    doubled = np.where(np.arange(picked.size).reshape(picked.shape) < 100, 2 * picked, -1)
    expected = {
        "product": np.maximum(a.astype(np.float32) @ b, 0),
        "rows": np.where(doubled > 0, doubled, picked).cumsum(1),
        "quotients": [*np.trunc(k / 4), -5, -1, k.sum() + 6],
    }
    for name, array in expected.items():
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), array)


def fields(value, path=""):
    """Each path in a JSON value, with the kind of what stands there."""
    if isinstance(value, dict):
        return {field for key, part in value.items() for field in fields(part, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for part in value for field in fields(part, f"{path}[]")}
    return {(path, float if type(value) is int else type(value))}


def test_a_report_keeps_every_field_of_version_1(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(1000, np.float32))
    words = [HERE / "Inputs" / "add.mlir", "--blocks", 2, "--report", "report.json"]
    tilewright("run", *words, "x.npy", "x.npy", "z:1000xf32", 1000, cwd=tmp_path, check=True)
    old, new = (json.loads((folder / "report.json").read_text()) for folder in (HERE, tmp_path))
    assert new["version"] == old["version"]
    assert not fields(old) - fields(new)
