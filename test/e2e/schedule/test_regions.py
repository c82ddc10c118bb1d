"""The `scf` ops that only tile IR text can spell."""

import numpy as np
import pytest
from support.kernels import run
from support.tools import targets

EXECUTE_REGION = """
!g = tensor<100xf32, #asctile.global>
!t = tensor<100xf32, #asctile.local<UB>>
func.func @kernel(%x: memref<*xf32, 22>) {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %x() : memref<*xf32, 22>, !g
  %square = scf.execute_region -> !t no_inline {
    %tile = asctile.load %g[%zero] : !g, !t
    %product = arith.mulf %tile, %tile : !t
    scf.yield %product : !t
  }
  asctile.store %square, %g[%zero] : !t, !g
  return
}
"""


@pytest.mark.parametrize("target", targets())
def test_a_tile_from_a_region_that_asks_not_to_be_inlined(target):
    x = np.arange(100, dtype=np.float32)
    run(EXECUTE_REGION, x, target=target)
    np.testing.assert_array_equal(x, np.arange(100) ** 2)
