"""The front end leaves out what the compiler's bounds show to be needless, and nothing else."""

import numpy as np
import pytest
import tilewright as tw
from e2e.python.targets import QUICKEST

BLOCKS = 5


def after_a_branch(block):
    if block > 2:
        return block * 5
    return block + 1


def after_a_long_chain(block):
    for _ in tw.static_range(600):
        block = block + 1
    return block


@pytest.mark.parametrize(
    ("dividend", "expected", "is_corrected"),
    [
        (after_a_branch, [1, 2, 3, 15, 20], False),
        (after_a_long_chain, np.arange(BLOCKS) + 600, False),
        (lambda block: block - 2, np.arange(BLOCKS) - 2, True),
        (lambda block: block * 1640531527, np.arange(BLOCKS, dtype=np.int32) * 1640531527, True),
    ],
)
def test_a_remainder_is_corrected_only_if_it_may_be_negative(dividend, expected, is_corrected):
    helper = dividend if dividend.__name__ == "<lambda>" else tw.jit(dividend)

    @tw.jit
    def kernel(out):
        tw.copy_out(helper(tw.block_idx()) % 7, tw.global_tensor(out, [BLOCKS]), [tw.block_idx()])

    out = np.zeros(BLOCKS, np.int32)
    kernel[BLOCKS](out, target=QUICKEST)
    np.testing.assert_array_equal(out, np.remainder(expected, 7))
    assert ("arith.select" in kernel.compile(out, target=QUICKEST).ir) == is_corrected
