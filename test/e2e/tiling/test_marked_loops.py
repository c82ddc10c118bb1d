"""Marked loops that overflow run, once they are tiled, and give NumPy's values."""

import subprocess

import numpy as np
import pytest
from support.kernels import Refused, compile_ir, run
from support.tools import CHIPS, OPT

COUNTS = [2, 3, 4, 0]
# About twice each chip's L0C, and no multiple of anything.
CUBE_ROWS = {"ascend910b": 250, "ascend950": 498}
ARCH = {"ascend910b": "c220", "ascend950": "c310"}
CUBE = "{hivm.loop_core_type = #hivm.tcore_type<CUBE>}"
VECTOR = "{hivm.loop_core_type = #hivm.tcore_type<VECTOR>}"


def small_integers(*shape, dtype=np.float16):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


def asctile_cube(rows):
    """Two copy-outs of each product."""
    return f"""
!ga = tensor<{2 * rows}x48xf16, #asctile.global>
!gb = tensor<48x256xf16, #asctile.global>
!gc = tensor<{2 * rows}x256xf32, #asctile.global>
!gh = tensor<{2 * rows}x256xf16, #asctile.global>
!a = tensor<{rows}x48xf16, #asctile.local<L0A>>
!b = tensor<48x256xf16, #asctile.local<L0B>>
!c = tensor<{rows}x256xf32, #asctile.local<L0C>>
func.func @cube(%pa: memref<*xf16, 22> {{asctile.noalias}}, %pb: memref<*xf16, 22>,
    %pc: memref<*xf32, 22> {{asctile.noalias}}, %ph: memref<*xf16, 22> {{asctile.noalias}}) {{
  %zero = arith.constant 0 : i32
  %step = arith.constant {rows} : i32
  %end = arith.constant {2 * rows} : i32
  %ga = asctile.tensor %pa() : memref<*xf16, 22>, !ga
  %gb = asctile.tensor %pb() : memref<*xf16, 22>, !gb
  %gc = asctile.tensor %pc() : memref<*xf32, 22>, !gc
  %gh = asctile.tensor %ph() : memref<*xf16, 22>, !gh
  scf.for %i = %zero to %end step %step : i32 {{
    %a = asctile.load %ga[%i, %zero] : !ga, !a
    %b = asctile.load %gb[%zero, %zero] : !gb, !b
    %c = asctile.matmul %a, %b : !a, !b -> !c
    asctile.store %c, %gc[%i, %zero] : !c, !gc
    asctile.store_fixpipe %c, %gh[%i, %zero] {{quantize}} : !c, !gh
  }} {CUBE}
  return
}}"""


def hivm_cube(rows):
    """The same, accumulated over K, with a short last load."""
    return f"""
!a = tensor<{rows}x32xf16>
!b = tensor<32x256xf16>
!c = tensor<{rows}x256xf32>
!va = memref<{rows}x?xf16, strided<[48, 1], offset: ?>>
!vb = memref<?x256xf16, strided<[256, 1], offset: ?>>
!vc = memref<{rows}x256xf32, strided<[256, 1], offset: ?>>
!vh = memref<{rows}x256xf16, strided<[256, 1], offset: ?>>
func.func @cube(%ga: memref<{2 * rows}x48xf16>, %gb: memref<48x256xf16>,
    %gc: memref<{2 * rows}x256xf32>, %gh: memref<{2 * rows}x256xf16>) {{
  %zero = arith.constant 0 : index
  %m = arith.constant {rows} : index
  %end = arith.constant {2 * rows} : index
  %n = arith.constant 256 : index
  %step = arith.constant 32 : index
  %depth = arith.constant 48 : index
  %ea = tensor.empty() : !a
  %eb = tensor.empty() : !b
  %ec = tensor.empty() : !c
  scf.for %i = %zero to %end step %m {{
    %c = scf.for %at = %zero to %depth step %step iter_args(%sum = %ec) -> !c {{
      %left = arith.subi %depth, %at : index
      %k = arith.minsi %left, %step : index
      %va = memref.subview %ga[%i, %at] [{rows}, %k] [1, 1] : memref<{2 * rows}x48xf16> to !va
      %vb = memref.subview %gb[%at, 0] [%k, 256] [1, 1] : memref<48x256xf16> to !vb
      %a = hivm.hir.load ins(%va : !va) outs(%ea : !a) -> !a
      %b = hivm.hir.load ins(%vb : !vb) outs(%eb : !b) -> !b
      %first = arith.cmpi eq, %at, %zero : index
      %next = hivm.hir.mmadL1 ins(%a, %b, %first, %m, %k, %n : !a, !b, i1, index, index, index)
          outs(%sum : !c) -> !c
      scf.yield %next : !c
    }}
    %vc = memref.subview %gc[%i, 0] [{rows}, 256] [1, 1] : memref<{2 * rows}x256xf32> to !vc
    %vh = memref.subview %gh[%i, 0] [{rows}, 256] [1, 1] : memref<{2 * rows}x256xf16> to !vh
    hivm.hir.fixpipe {{enable_nz2nd}} ins(%c : !c) outs(%vc : !vc)
    hivm.hir.fixpipe {{pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>}} ins(%c : !c)
        outs(%vh : !vh)
  }} {CUBE}
  return
}}"""


# Each stores y = exp(x) / sum, and carries the sums of the rows.
ASCTILE_VECTOR = f"""
!g = tensor<254x280xf32, #asctile.global>
!gs = tensor<127x1xf32, #asctile.global>
!t = tensor<127x280xf32, #asctile.local<UB>>
!r = tensor<127x1xf32, #asctile.local<UB>>
func.func @vector(%px: memref<*xf32, 22> {{asctile.noalias}},
    %py: memref<*xf32, 22> {{asctile.noalias}}, %ps: memref<*xf32, 22> {{asctile.noalias}}) {{
  %zero = arith.constant 0 : i32
  %step = arith.constant 127 : i32
  %end = arith.constant 254 : i32
  %none = arith.constant dense<0.0> : !r
  %gx = asctile.tensor %px() : memref<*xf32, 22>, !g
  %gy = asctile.tensor %py() : memref<*xf32, 22>, !g
  %gs = asctile.tensor %ps() : memref<*xf32, 22>, !gs
  %total = scf.for %i = %zero to %end step %step iter_args(%sum = %none) -> !r : i32 {{
    %x = asctile.load %gx[%i, %zero] : !g, !t
    %p = math.exp %x : !t
    %s = asctile.reduce <sum> %p {{dims = [1 : i32]}} : !t, !r
    %w = asctile.broadcast %s : !r to !t
    %y = arith.divf %p, %w : !t
    asctile.store %y, %gy[%i, %zero] : !t, !g
    %next = arith.addf %sum, %s : !r
    scf.yield %next : !r
  }} {VECTOR}
  asctile.store %total, %gs[%zero, %zero] : !r, !gs
  return
}}"""

HIVM_VECTOR = f"""
!t = tensor<127x280xf32>
!r = tensor<127x1xf32>
!v = memref<127x280xf32, strided<[280, 1], offset: ?>>
func.func @vector(%gx: memref<254x280xf32>, %gy: memref<254x280xf32>, %gs: memref<127x1xf32>) {{
  %zero = arith.constant 0 : index
  %step = arith.constant 127 : index
  %end = arith.constant 254 : index
  %nought = arith.constant 0.0 : f32
  %e = tensor.empty() : !t
  %er = tensor.empty() : !r
  %none = hivm.hir.vbrc ins(%nought : f32) outs(%er : !r) -> !r
  %total = scf.for %i = %zero to %end step %step iter_args(%sum = %none) -> !r {{
    %vx = memref.subview %gx[%i, 0] [127, 280] [1, 1] : memref<254x280xf32> to !v
    %vy = memref.subview %gy[%i, 0] [127, 280] [1, 1] : memref<254x280xf32> to !v
    %buffer = memref.alloc() : memref<127x280xf32>
    hivm.hir.load ins(%vx : !v) outs(%buffer : memref<127x280xf32>)
    %x = bufferization.to_tensor %buffer : memref<127x280xf32> to !t
    %p = hivm.hir.vexp ins(%x : !t) outs(%e : !t) -> !t
    %s = hivm.hir.vreduce <sum> ins(%p : !t) outs(%er : !r) reduce_dims = [1] -> !r
    %w = hivm.hir.vbrc ins(%s : !r) outs(%e : !t) broadcast_dims = [1] -> !t
    %y = hivm.hir.vdiv ins(%p, %w : !t, !t) outs(%e : !t) -> !t
    hivm.hir.store ins(%y : !t) outs(%vy : !v)
    %next = hivm.hir.vadd ins(%sum, %s : !r, !r) outs(%er : !r) -> !r
    scf.yield %next : !r
  }} {VECTOR}
  hivm.hir.store ins(%total : !r) outs(%gs : memref<127x1xf32>)
  return
}}"""


def check_cube(ir, rows, **options):
    a, b = small_integers(2 * rows, 48), small_integers(48, 256)
    c, narrow = np.zeros((2 * rows, 256), np.float32), np.zeros((2 * rows, 256), np.float16)
    run(ir, a, b, c, narrow, **options)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
    np.testing.assert_array_equal(narrow, c)


def check_vector(ir, **options):
    x = np.random.default_rng(0).standard_normal((254, 280), np.float32)
    y, total = np.zeros_like(x), np.zeros((127, 1), np.float32)
    run(ir, x, y, total, **options)
    sums = np.exp(x).sum(1, keepdims=True)
    np.testing.assert_allclose(y, np.exp(x) / sums, rtol=1e-5)
    np.testing.assert_allclose(total, sums[:127] + sums[127:], rtol=1e-5)


def tiled_alone(ir, chip, count):
    """The pass by itself, on the dialect of the text."""
    aliases, function = ir.split("func.func", 1)
    module = f'module attributes {{asc.compilation_arch = "{ARCH[chip]}"}}'
    flag = f"-tile-cube-vector-loop=tile-mix-cube-loop={count} tile-mix-vector-loop={count}"
    text = f"{aliases}{module} {{ func.func{function} }}"
    tiled = subprocess.check_output([OPT, flag], input=text, text=True)
    assert "sub_tile" in tiled
    return tiled


@pytest.mark.parametrize("chip", CHIPS)
def test_the_loops_overflow_untiled(chip):
    for kernel in (asctile_cube, hivm_cube):
        with pytest.raises(Refused, match="L0C overflow"):
            compile_ir(kernel(CUBE_ROWS[chip]), target=chip, fit=False)
    for ir in (ASCTILE_VECTOR, HIVM_VECTOR):
        with pytest.raises(Refused, match="UB overflow"):
            compile_ir(ir, target=chip, fit=False)


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("chip", CHIPS)
def test_the_pipeline_tiles_both_kinds(chip, count):
    options = {
        "target": chip,
        "fit": False,
        "tile_mix_cube_loop": count,
        "tile_mix_vector_loop": count,
    }
    cube = asctile_cube(CUBE_ROWS[chip])
    check_cube(cube, CUBE_ROWS[chip], **options)
    check_vector(ASCTILE_VECTOR, **options)
    for ir in (cube, ASCTILE_VECTOR):
        assert "sub_tile" in compile_ir(ir, emit="mlir", **options)


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("chip", CHIPS)
def test_hivm_is_tiled_and_then_run(chip, count):
    rows = CUBE_ROWS[chip]
    check_cube(tiled_alone(hivm_cube(rows), chip, count), rows, fit=False)
    check_vector(tiled_alone(HIVM_VECTOR, chip, count), fit=False)


@pytest.mark.parametrize("target", [*CHIPS, "cpu"])
def test_hivm_runs_as_it_is(target):
    check_cube(hivm_cube(498), 498, target=target)
    check_vector(HIVM_VECTOR, target=target)


def test_tiled_kernels_run_on_the_host():
    check_vector(tiled_alone(ASCTILE_VECTOR, CHIPS[0], 3), target="cpu")
    check_cube(tiled_alone(asctile_cube(250), CHIPS[0], 3), 250, target="cpu")
