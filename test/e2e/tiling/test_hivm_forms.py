"""The less common forms of `hivm` ops give NumPy's values, whole and in slices."""

import subprocess

import numpy as np
import pytest
from support.kernels import Refused, compile_ir, run
from support.tools import CHIPS, OPT

# C = A^T B^T over the first k of 48, with both factors in buffers and a ragged store.
TRANSPOSED = """
!a = memref<48x320xf16>
!b = memref<160x48xf16>
!c = memref<320x160xf32>
!corner = memref<?x160xf32, strided<[160, 1]>>
!out = memref<?x160xf32, strided<[160, 1], offset: 160>>
func.func @transposed(%ga: !a, %gb: !b, %flat: memref<?xf32>, %m: index, %k: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = arith.constant 160 : index
  %true = arith.constant true
  %a = memref.alloc() : !a
  %b = memref.alloc() : !b
  %c = memref.alloc() : !c
  scf.for %i = %zero to %one step %one {
    hivm.hir.load ins(%ga : !a) outs(%a : !a)
    hivm.hir.load ins(%gb : !b) outs(%b : !b)
    hivm.hir.mmadL1 {a_transpose, b_transpose}
        ins(%a, %b, %true, %m, %k, %n : !a, !b, i1, index, index, index) outs(%c : !c)
    %corner = memref.subview %c[0, 0] [%m, 160] [1, 1] : !c to !corner
    %out = memref.reinterpret_cast %flat to offset: [160], sizes: [%m, 160], strides: [160, 1]
        : memref<?xf32> to !out
    hivm.hir.fixpipe ins(%corner : !corner) outs(%out : !out)
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}"""

# y = floor(max(x, 0.5) * (x < 2)), where x is 1.5 past its first rows.
PADDED = """
!t = tensor<50x64xf32>
!short = memref<?x64xf32, strided<[64, 1]>>
func.func @padded(%gx: memref<?x64xf32>, %gy: memref<50x64xi32>, %rows: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %pad = arith.constant 1.5 : f32
  %half = arith.constant 0.5 : f32
  %two = arith.constant 2.0 : f32
  %e = tensor.empty() : !t
  %bits = tensor.empty() : tensor<50x64xi1>
  %ints = tensor.empty() : tensor<50x64xi32>
  scf.for %i = %zero to %one step %one {
    %short = memref.subview %gx[0, 0] [%rows, 64] [1, 1] : memref<?x64xf32> to !short
    %x = hivm.hir.load ins(%short : !short) outs(%e : !t)
        pad_mode = <PadValue> pad_value = %pad : f32 -> !t
    %high = hivm.hir.vmax ins(%x, %half : !t, f32) outs(%e : !t) -> !t
    %low = hivm.hir.vcmp ins(%x, %two : !t, f32) outs(%bits : tensor<50x64xi1>)
        compare_mode = <lt> -> tensor<50x64xi1>
    %keep = hivm.hir.vcast ins(%low : tensor<50x64xi1>) outs(%e : !t) -> !t
    %kept = hivm.hir.vmul ins(%high, %keep : !t, !t) outs(%e : !t) -> !t
    %y = hivm.hir.vcast ins(%kept : !t) outs(%ints : tensor<50x64xi32>)
        round_mode = <floor> -> tensor<50x64xi32>
    hivm.hir.store ins(%y : tensor<50x64xi32>) outs(%gy : memref<50x64xi32>)
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}"""


def whole_and_sliced(ir):
    flag = "-tile-cube-vector-loop=tile-mix-cube-loop=3 tile-mix-vector-loop=3"
    sliced = subprocess.check_output([OPT, flag], input=ir, text=True)
    assert "sub_tile" in sliced
    return ir, sliced


@pytest.mark.parametrize("target", [*CHIPS, "cpu"])
def test_buffers_transposes_and_real_sizes(target):
    rng, m, k = np.random.default_rng(0), 150, 37
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in [(48, 320), (160, 48)])
    expected = np.full((321, 160), -1, np.float32)
    expected[1 : 1 + m] = a[:k, :m].T.astype(np.float32) @ b[:, :k].T.astype(np.float32)
    a[k:] = b[:, k:] = np.nan
    for ir in whole_and_sliced(TRANSPOSED):
        flat = np.full(expected.size, -1, np.float32)
        run(ir, a, b, flat, m, k, target=target)
        np.testing.assert_array_equal(flat, expected.ravel())


@pytest.mark.parametrize("target", [*CHIPS, "cpu"])
def test_short_loads_comparisons_and_casts(target):
    x = 3 * np.random.default_rng(0).standard_normal((21, 64), np.float32)
    full = np.concatenate([x, np.full((29, 64), 1.5, np.float32)])
    for ir in whole_and_sliced(PADDED):
        y = np.full((50, 64), -1, np.int32)
        run(ir, x, y, len(x), target=target)
        np.testing.assert_array_equal(y, np.floor(np.maximum(full, 0.5) * (full < 2)))


# best = max(best, row maxima of x[i]), with the column of maxima made flat by %flatten.
ROW_MAXIMA = """
!t = tensor<70x64xf32>
!column = tensor<70x1xf32>
!flat = tensor<70xf32>
!part = memref<70x64xf32, strided<[64, 1], offset: ?>>
func.func @maxima(%gx: memref<3x70x64xf32>, %gy: memref<70xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %e = tensor.empty() : !t
  %ec = tensor.empty() : !column
  %least = arith.constant dense<-100.0> : !flat
  %best = scf.for %i = %zero to %three step %one iter_args(%so_far = %least) -> !flat {
    %part = memref.subview %gx[%i, 0, 0] [1, 70, 64] [1, 1, 1] : memref<3x70x64xf32> to !part
    %x = hivm.hir.load ins(%part : !part) outs(%e : !t) -> !t
    %own = hivm.hir.vreduce <max> ins(%x : !t) outs(%ec : !column) reduce_dims = [1] -> !column
    %old = tensor.expand_shape %so_far [[0, 1]] output_shape [70, 1] : !flat into !column
    %new = hivm.hir.vmax ins(%own, %old : !column, !column) outs(%ec : !column) -> !column
    %flat = %flatten
    scf.yield %flat : !flat
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  hivm.hir.store ins(%best : !flat) outs(%gy : memref<70xf32>)
  return
}"""

ONE_ROW = """
!flat = tensor<1000xf32>
!row = tensor<1x1000xf32>
func.func @row(%gx: memref<1000xf32>, %gy: memref<1x1000xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %e = tensor.empty() : !flat
  scf.for %i = %zero to %one step %one {
    %x = hivm.hir.load ins(%gx : memref<1000xf32>) outs(%e : !flat) -> !flat
    %y = hivm.hir.vmul ins(%x, %x : !flat, !flat) outs(%e : !flat) -> !flat
    %row = tensor.expand_shape %y [[0, 1]] output_shape [1, 1000] : !flat into !row
    hivm.hir.store ins(%row : !row) outs(%gy : memref<1x1000xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}"""


@pytest.mark.parametrize("target", [*CHIPS, "cpu"])
@pytest.mark.parametrize(
    "flatten",
    [
        "tensor.collapse_shape %new [[0, 1]] : !column into !flat",
        "tensor.extract_slice %new[0, 0] [70, 1] [1, 1] : !column to !flat",
    ],
)
def test_a_carried_tile_that_drops_a_unit_axis(flatten, target):
    x = np.random.default_rng(0).standard_normal((3, 70, 64), np.float32)
    whole, sliced = whole_and_sliced(ROW_MAXIMA.replace("%flatten", flatten))
    assert "tensor<70x64xf32>" not in sliced
    for ir in whole, sliced:
        y = np.zeros(70, np.float32)
        run(ir, x, y, target=target)
        np.testing.assert_array_equal(y, x.max((0, 2)))


@pytest.mark.parametrize("target", [*CHIPS, "cpu"])
def test_a_stored_tile_that_gains_a_unit_axis(target):
    x = np.arange(1000, dtype=np.float32)
    whole, sliced = whole_and_sliced(ONE_ROW)
    assert "tensor<1000xf32>" not in sliced
    for ir in whole, sliced:
        y = np.zeros((1, 1000), np.float32)
        run(ir, x, y, target=target)
        np.testing.assert_array_equal(y[0], x * x)


def test_a_loop_that_is_not_tiled_gets_a_reason():
    flatten = "tensor.concat dim(0) %so_far : (!flat) -> !flat"
    result = subprocess.run(
        [OPT, "-tile-cube-vector-loop=tile-mix-vector-loop=2"],
        input=ROW_MAXIMA.replace("%flatten", flatten),
        text=True,
        capture_output=True,
    )
    assert "vector loop not tiled" in result.stderr
    assert "this 'concat' cannot work on slices" in result.stderr


def test_the_mark_of_the_manual_names_a_cube_loop():
    marked = TRANSPOSED.replace("hivm.loop_core_type = #hivm.tcore_type<CUBE>", "cube_loop")
    assert whole_and_sliced(marked)[1].endswith("} {cube_loop}\n    return\n  }\n}\n\n")


def test_an_attribute_that_would_be_dropped_is_refused():
    with pytest.raises(Refused, match="store' takes no attribute 'atomic_kind'"):
        compile_ir(ONE_ROW.replace("1x1000xf32>)\n", "1x1000xf32>) {atomic_kind = 1}\n"))


def test_what_tile_ir_cannot_say_is_the_users_error():
    to_odd = """
    !t = tensor<16xf32>
    !u = tensor<16xbf16>
    func.func @to_odd(%x: memref<16xf32>, %y: memref<16xbf16>) {
      %e = tensor.empty() : !t
      %f = tensor.empty() : !u
      %a = hivm.hir.load ins(%x : memref<16xf32>) outs(%e : !t) -> !t
      %b = hivm.hir.vcast ins(%a : !t) outs(%f : !u) round_mode = <odd> -> !u
      hivm.hir.store ins(%b : !u) outs(%y : memref<16xbf16>)
      return
    }"""
    with pytest.raises(Refused, match=r":8:.*does not take the mode 'odd'") as refusal:
        compile_ir(to_odd)
    assert "bug" not in str(refusal.value)
