"""The kernels of examples/ir, at real sizes."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from support.commands import assert_fails
from support.kernels import compile_ir
from support.tolerance import assert_close
from support.tools import CHIPS, EXAMPLES, targets, tilewright

WORKLOADS = runpy.run_path(EXAMPLES / "workloads.py")["WORKLOADS"]
every_workload = pytest.mark.parametrize("workload", WORKLOADS, ids=lambda each: each.title)


@pytest.mark.parametrize(
    ("workload", "target"),
    [
        pytest.param(workload, target, id=f"{workload.title}-{target}")
        for workload in WORKLOADS
        for target in targets()
        # Emulating that one takes ten seconds, and the ragged one has the same code.
        if (target, workload.sizes) != ("sme", (512, 384, 640))
    ],
)
def test_equals_numpy(tmp_path, workload, target):
    inputs = workload.save_inputs(tmp_path)
    result = tilewright("run", *workload.arguments(tmp_path), "--target", target, "--threads=3")
    assert (result.returncode, result.stderr) == (0, "")
    is_sum = "softmax" not in workload.title
    magnitude = workload.reference(*map(np.abs, inputs)) if is_sum else None
    assert_close(np.load(tmp_path / "result.npy"), workload.reference(*inputs), magnitude)


@pytest.mark.parametrize("chip", CHIPS)
@every_workload
def test_races_without_synchronisation(tmp_path, workload, chip):
    workload.save_inputs(tmp_path)
    words = ["run", *workload.arguments(tmp_path), "--target", chip, "--insert-sync=false"]
    report = assert_fails(tmp_path, words, 3, "error: race: ")
    lines = re.findall(rf"{workload.kernel.name}:(\d+):\d+: (?:error|note)", report)
    assert len(lines) >= 2, report


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("name", "call"), [("add", "Add"), ("softmax", "Exp|SoftMax"), ("matmul", "Mmad")]
)
def test_is_the_fast_kind(name, call, chip):
    source = compile_ir(EXAMPLES / f"{name}.mlir", target=chip, no_alias=True)
    assert re.search(rf"\b({call})\b", source)
    assert not re.search(r"\b[GS]etValue\b", source)
    assert source.count("PIPE_ALL") <= 1


def test_the_demo_shows_each_workload_with_its_error_and_memory():
    demo = subprocess.run(
        [sys.executable, EXAMPLES.parent / "demo.py"], capture_output=True, text=True
    )
    assert demo.returncode == 0, demo.stderr
    for workload in WORKLOADS:
        assert re.search(rf"{workload.title} +\d\.\de[-+]\d+ +ok +(UB|L\w+) \d", demo.stdout)
