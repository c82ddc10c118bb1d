"""The tutorial's examples, each of which compares itself with NumPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("[0-9]*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example(example, target, capsys):
    runpy.run_path(str(example))["main"]()
    assert capsys.readouterr().out


def test_top_k_takes_distinct_experts_whatever_the_scores(target):
    inf, nan = np.inf, np.nan
    logits = np.array(
        [
            [-inf, -inf, 2, -inf, -inf, -inf, -inf],
            [1, -inf, -inf, -inf, -inf, -inf, 3],
            [5, 5, 5, 5, 5, 5, 5],
            [-inf, np.finfo(np.float32).min, -inf, 0, -inf, -inf, -inf],
            [-inf] * 7,
            [0, nan, 9, -inf, nan, inf, 1],
        ],
        np.float32,
    )
    weights, experts = np.empty((6, 4), np.float32), np.empty((6, 4), np.int32)
    route = runpy.run_path(str(EXAMPLES[0].with_name("10_top_k.py")))["route"]
    route[2](logits, weights, experts, 6, EXPERTS=7, K=4)
    expected = [[2, 0, 1, 3], [6, 0, 1, 2], [0, 1, 2, 3], [3, 1, 0, 2], [0, 1, 2, 3], [1, 4, 5, 2]]
    np.testing.assert_array_equal(experts, expected)
    shares = np.exp(np.take_along_axis(logits, experts, axis=1)[:4])
    np.testing.assert_allclose(weights[:4], shares / shares.sum(1, keepdims=True), atol=1e-6)
    assert np.isnan(weights[4:]).all()
