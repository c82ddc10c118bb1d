"""`python -m e2e.ops`, which finds its cases without pytest."""

import subprocess
import sys

import pytest
from support.tools import ROOT


@pytest.mark.parametrize(("pattern", "count"), [("hf32", 1), ("no such case", 0)])
def test_it_runs_the_matching_cases_and_fails_if_there_are_none(pattern, count):
    command = [sys.executable, "-m", "e2e.ops", pattern, "--target", "cpu"]
    result = subprocess.run(command, cwd=ROOT / "test", capture_output=True, text=True)
    assert (result.stdout, result.returncode) == (f"{count} cases, 0 failed\n", 1 - count)
