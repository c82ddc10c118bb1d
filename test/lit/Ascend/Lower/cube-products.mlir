// RUN: tilewright-opt %s -asclower-asctile -canonicalize | FileCheck %s --check-prefixes=CHECK,C220
// RUN: tilewright-opt %s -tilewright-select-chip=target=ascend950 -asclower-asctile -canonicalize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,C310

!a = tensor<20x24xf32, #asctile.local<L0A>>
!b = tensor<24x40xf32, #asctile.local<L0B>>
!c = tensor<20x40xf32, #asctile.local<L0C>>
!bias = tensor<40xf32, #asctile.local<BT>>

// CHECK-LABEL: @hf32
// CHECK: ascendc.local_tensor_auto : !ascendc.local_tensor<L0C, 1536xf32>
// CHECK: ascendc.set_hf32_mode true
// C220-NEXT: ascendc.mmad {{.*}}, %true {k = 24 : i64, k_direction_align, m = 20 : i64, n = 40 : i64}
// C310-NEXT: ascendc.mmad {{.*}}, %true {k = 24 : i64, m = 20 : i64, n = 40 : i64}
// CHECK-NEXT: ascendc.set_hf32_mode false
func.func @hf32(%a: !a, %b: !b) -> !c {
  %0 = asctile.matmul %a, %b {hf32} : !a, !b -> !c
  return %0 : !c
}

// CHECK-LABEL: @one_row
// C220: ascendc.mmad {{.*}} m = 2 : i64
// C310: ascendc.mmad {{.*}} {disable_gemv, k = 24 : i64, m = 1 : i64
func.func @one_row(%a: tensor<1x24xf32, #asctile.local<L0A>>, %b: !b) -> tensor<1x40xf32, #asctile.local<L0C>> {
  %0 = asctile.matmul %a, %b : tensor<1x24xf32, #asctile.local<L0A>>, !b -> tensor<1x40xf32, #asctile.local<L0C>>
  return %0 : tensor<1x40xf32, #asctile.local<L0C>>
}

// CHECK-LABEL: @bias_then_sum
// CHECK: ascendc.mmad {{.*}}, %false, %{{.*}} {{{.*}} !ascendc.local_tensor<BT, 64xf32>
// CHECK: ascendc.mmad {{.*}}, %false {
// CHECK-NOT: ascendc.fill
func.func @bias_then_sum(%a: !a, %b: !b, %bias: !bias) -> !c {
  %0 = asctile.accumulator %bias : !c, !bias
  asctile.matmul_acc %0, %a, %b : !c, !a, !b
  asctile.matmul_acc %0, %a, %b : !c, !a, !b
  return %0 : !c
}

// The first trip starts from zero. Only a loop of no trips pays for clearing.
// CHECK-LABEL: @loop
// CHECK: %[[UNUSED:.*]] = scf.for {{.*}} iter_args(%[[FIRST:.*]] = %true)
// CHECK: ascendc.mmad {{.*}}, %[[FIRST]] {
// CHECK: scf.yield %false
// CHECK: scf.if %[[UNUSED]] {
// CHECK: ascendc.fill
// CHECK: ascendc.mmad {{.*}}, %true {k = 16 : i64, m = 16 : i64, n = 16 : i64}
func.func @loop(%a: !a, %b: !b, %n: i32) -> !c {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %0 = asctile.accumulator : !c
  scf.for %i = %c0 to %n step %c1 : i32 {
    asctile.matmul_acc %0, %a, %b : !c, !a, !b
  }
  return %0 : !c
}

// CHECK-LABEL: @loop_that_runs
// CHECK-NOT: ascendc.fill
func.func @loop_that_runs(%a: !a, %b: !b) -> !c {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %0 = asctile.accumulator : !c
  scf.for %i = %c0 to %c4 step %c1 : i32 {
    asctile.matmul_acc %0, %a, %b : !c, !a, !b
  }
  return %0 : !c
}

// CHECK-LABEL: @while
// CHECK: scf.while ({{.*}}%[[BEFORE:[a-z0-9]*]] = %true)
// CHECK: ascendc.mmad {{.*}}, %arg{{[0-9]+}} {
// CHECK: scf.if
// CHECK: ascendc.fill
func.func @while(%a: !a, %b: !b, %n: i32) -> !c {
  %c1 = arith.constant 1 : i32
  %0 = asctile.accumulator : !c
  %1 = scf.while (%left = %n) : (i32) -> i32 {
    %more = arith.cmpi sge, %left, %c1 : i32
    scf.condition(%more) %left : i32
  } do {
  ^bb0(%left: i32):
    asctile.matmul_acc %0, %a, %b : !c, !a, !b
    %next = arith.subi %left, %c1 : i32
    scf.yield %next : i32
  }
  return %0 : !c
}
