// RUN: tilewright compile %s --kernel frame | FileCheck %s --check-prefix=FRAME
// RUN: tilewright compile %s --kernel scalars | FileCheck %s --check-prefix=SCALARS
// RUN: tilewright compile %s --kernel main --debug | FileCheck %s --check-prefix=TEXT

!g = tensor<?xf32, #asctile.global>
!t = tensor<96xf32, #asctile.local<UB>>

// FRAME: #include "kernel_operator.h"
// FRAME: __global__ __vector__ void frame_kernel(GM_ADDR data, int32_t n, int32_t blocks) {
// FRAME-NEXT: AscendC::TPipe pipe;
// FRAME-NEXT: AscendC::TBuf<AscendC::TPosition::VECCALC> ub;
// FRAME-NEXT: pipe.InitBuffer(ub, {{[0-9]+}});
// FRAME: pipe.AllocEventID<AscendC::HardEvent::MTE2_V>();
// FRAME: data_gm.SetGlobalBuffer((__gm__ float *)data);
// FRAME: // printer.mlir:[[#@LINE+10]]
// FRAME: auto input = ub.GetWithOffset<float>(96, 0);
// FRAME: AscendC::DataCopyPad(input, data_gm,
// FRAME: // printer.mlir:[[#@LINE+8]]
// FRAME: AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(mte2_v[0]);
// FRAME: AscendC::Mul({{.*}}, input, input, 96);
// FRAME: pipe.ReleaseEventID<AscendC::HardEvent::MTE2_V>(id);
func.func @frame(%data: memref<*xf32, 22>, %n: i32) {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %data(%n) : memref<*xf32, 22>, !g
  %input = asctile.load %g[%zero] : !g, !t
  %square = arith.mulf %input, %input : !t
  asctile.store %square, %g[%zero] : !t, !g
  return
}

// Carried values are assigned all at once, and no arithmetic can overflow or trap.
// SCALARS: int32_t [[A:carried_0]] = x;
// SCALARS-NEXT: int32_t [[B:[a-z_0-9]+]] = y;
// SCALARS: TW_CHECK(y != 0, "division by zero");
// SCALARS: const int32_t [[SAVED:[a-z_0-9]+]] = int32_t((uint32_t([[A]]) - [[B]]) * x - tw::quotient<int32_t>([[A]], y));
// SCALARS-NEXT: [[A]] = [[B]];
// SCALARS-NEXT: [[B]] = [[SAVED]];
func.func @scalars(%out: memref<*xi32, 22>, %x: i32, %y: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %zero to %x step %one iter_args(%4 = %x, %b = %y) -> (i32, i32) : i32 {
    %0 = arith.subi %4, %b : i32
    %1 = arith.muli %0, %x : i32
    %2 = arith.divsi %4, %y : i32
    %3 = arith.subi %1, %2 : i32
    scf.yield %b, %3 : i32, i32
  }
  %g = asctile.tensor %out() : memref<*xi32, 22>, tensor<1xi32, #asctile.global>
  asctile.set_value %r#1, %g[%zero] : i32, tensor<1xi32, #asctile.global>
  return
}

// Users' names and text stay names and text.
// TEXT: void main_kernel(int32_t class_0, int32_t EOF_, int32_t pipe_0, int32_t blocks) {
// TEXT: // a_b"c_.py:3
// TEXT-NEXT: AscendC::printf("100%% \"); $0 \\ \303\251%ld\n", int64_t(class_0));
func.func @main(%class: i32, %EOF: i32, %pipe: i32) {
  asctile.print ["100% \"); $0 \\ é", "\n"], %class : i32 loc("a\0Ab\"c\\.py":3:1)
  return
}
