"""The table of dtypes, and the promotion that follows from it, agree with NumPy."""

import itertools
import pickle

import ml_dtypes
import numpy as np
import pytest
import tilewright as tw
from tilewright import _dtypes
from tilewright._rules import Rules

EVERY = list(_dtypes.BY_IR_NAME.values())


@pytest.mark.parametrize("dtype", EVERY, ids=str)
def test_a_row_describes_the_dtype_of_its_name(dtype):
    theirs = np.dtype(dtype.name)
    assert getattr(tw, "bool_" if theirs.kind == "b" else dtype.name) is dtype
    assert pickle.loads(pickle.dumps(dtype)) is dtype
    assert tw._core.describe(np.zeros(1, theirs)).dtype == dtype._ir
    assert dtype.sizeof() == theirs.itemsize
    assert (dtype.is_int(), dtype.is_signed()) == (theirs.kind in "biu", theirs.kind not in "bu")
    if dtype.is_float():
        info = ml_dtypes.finfo(theirs)
        assert _dtypes.normal_range(dtype) == (float(info.tiny), float(info.max))
    elif theirs.kind != "b":
        assert _dtypes.limits(dtype) == (np.iinfo(theirs).min, np.iinfo(theirs).max)


def test_two_dtypes_meet_as_in_numpy_short_of_float64():
    for pair in itertools.product([dtype for dtype in EVERY if hasattr(np, dtype.name)], repeat=2):
        expected = np.promote_types(*(dtype.name for dtype in pair)).name
        if expected == "float64" and tw.float64 not in pair:
            expected = "float32"
        assert Rules().promote(*pair).name == expected, pair
