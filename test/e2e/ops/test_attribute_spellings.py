"""The spellings of PyAsc's pass reference mean what ours do, and an unknown one is refused."""

import numpy as np
import pytest
from support.kernels import Refused, compile_ir, run
from support.tools import CHIPS

KERNEL = """
!p = memref<*xf16, 22>
!g = tensor<32x32xf16, #asctile.global>
!out = tensor<32x32xf32, #asctile.global>
!l1 = tensor<32x32xf16, #asctile.local<L1>>
!a = tensor<32x32xf16, #asctile.local<L0A>>
!b = tensor<32x32xf16, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
func.func @kernel(%pa: !p, %pb: !p, %pc: memref<*xf32, 22>, %n: i32) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %ga = asctile.tensor %pa() : !p, !g
  %gb = asctile.tensor %pb() : !p, !g
  %gc = asctile.tensor %pc() : memref<*xf32, 22>, !out
  %acc = asctile.accumulator : !c
  scf.for %i = %0 to %n step %1 : i32 {
    %la = asctile.load %ga[%0, %0] {transposeA, isMatrixA} : !g, !l1
    %a = asctile.copy %la[%0, %0] {transposeA} : !l1, !a
    %lb = asctile.load %gb[%0, %0] {transposeB} : !g, !l1
    %b = asctile.copy %lb[%0, %0] {transposeB} : !l1, !b
    asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  } {unroll_factor = 2}
  asctile.store %acc, %gc[%0, %0] : !c, !out
  return
}"""

TRANSPOSE = """
!p = memref<*xf32, 22>
!in = tensor<13x21xf32, #asctile.global>
!out = tensor<21x13xf32, #asctile.global>
!t = tensor<21x13xf32, #asctile.local<UB>>
func.func @kernel(%px: !p, %py: !p) {
  %0 = arith.constant 0 : i32
  %x = asctile.tensor %px() : !p, !in
  %y = asctile.tensor %py() : !p, !out
  %t = asctile.load %x[%0, %0] {asctile.transpose_dims = [1, 0]} : !in, !t
  asctile.store %t, %y[%0, %0] : !t, !out
  return
}"""

every_target = pytest.mark.parametrize("target", [*CHIPS, "cpu", "sme"])


@every_target
def test_a_product_of_transposes(target):
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 32, 32)).astype(np.float16)
    c = np.zeros((32, 32), np.float32)
    run(KERNEL, a.copy(), b.copy(), c, 3, target=target)
    np.testing.assert_array_equal(c, 3 * a.T.astype(np.float32) @ b.T)


@every_target
def test_a_load_transposed_by_a_list(target):
    x, y = np.arange(13 * 21, dtype=np.float32).reshape(13, 21), np.zeros((21, 13), np.float32)
    run(TRANSPOSE, x, y, target=target)
    np.testing.assert_array_equal(y, x.T)


def test_the_loop_is_unrolled():
    unrolled, plain = (
        compile_ir(ir, target=CHIPS[0]) for ir in (KERNEL, KERNEL.replace("= 2}", "= 1}"))
    )
    assert unrolled.count("Mmad(") > plain.count("Mmad(")


@every_target
def test_a_misspelling_is_refused_at_its_line(target):
    with pytest.raises(Refused, match=r":19:\d+: error: .*takes no attribute 'transposedB'"):
        compile_ir(KERNEL.replace("transposeB", "transposedB"), target=target)
