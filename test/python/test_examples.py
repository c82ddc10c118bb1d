"""The tutorial's examples, each of which compares itself with NumPy."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("[0-9]*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example(example, target, capsys):
    runpy.run_path(str(example))["main"]()
    assert capsys.readouterr().out
