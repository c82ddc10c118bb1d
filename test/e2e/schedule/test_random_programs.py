"""Random control flow keeps its values, with the simulator's race checks on.

TILEWRIGHT_SEEDS=FIRST:LAST tries other programs.
"""

import os
import runpy

import numpy as np
import pytest
import tilewright as tw
from e2e.schedule.programs import COUNTS, NUMPY, CubeWriter, VectorWriter
from support.tools import CHIPS

SEEDS = range(*map(int, os.environ.get("TILEWRIGHT_SEEDS", "0:10").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [VectorWriter, CubeWriter])
def test_program_equals_numpy(kind, seed, tmp_path):
    writer = kind(seed)
    path = tmp_path / "program.py"
    path.write_text(writer.source())
    reference = runpy.run_path(path, {"tw": NUMPY})["kernel"]
    kernel = tw.jit(runpy.run_path(path, {"tw": tw})["kernel"])
    for counts in COUNTS:
        expected = writer.arrays(np.random.default_rng(seed))
        actual = [array.copy() for array in expected]
        if seed % 3 == 0:
            expected[1], actual[1] = expected[0], actual[0]
        reference(*expected, *counts)
        kernel[1](*actual, *counts, target=CHIPS[seed % 2], verify_each=True)
        np.testing.assert_array_equal(actual, expected, err_msg=f"{path} with {counts}")
