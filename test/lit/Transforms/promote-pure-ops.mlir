// RUN: tilewright-opt %s -asctile-promote-pure-ops | FileCheck %s

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @earliest
// CHECK: scf.for
// CHECK-NEXT: %[[SEVEN:.*]] = arith.constant 7.0
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %arg0, %[[SEVEN]]
// CHECK-NEXT: %[[PRODUCT:.*]] = arith.mulf
// CHECK-NEXT: arith.subf %[[SUM]], %[[PRODUCT]]
// CHECK-NEXT: %[[FIRST:.*]] = arith.addf %arg0, %arg1
// CHECK-NEXT: arith.addf %arg0, %[[FIRST]]
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: gpu.barrier
// EXAMPLE: -asctile-promote-pure-ops
func.func @earliest(%a: f32, %b: f32, %n: i32, %start: i32, %end: i32, %step: i32) {
  scf.for %i = %start to %end step %step : i32 {
    %0 = arith.addf %a, %b : f32
    %1 = arith.addf %a, %0 : f32
    gpu.barrier
    %2 = arith.mulf %a, %b : f32
    %3 = arith.constant 7.0 : f32
    %4 = arith.addf %a, %3 : f32
    %5 = arith.subf %4, %2 : f32
    gpu.barrier
  }
  return
}

// CHECK-LABEL: func @accumulator_reads_stay
// CHECK: asctile.matmul_acc
// CHECK: asctile.relu
// CHECK: arith.addf
func.func @accumulator_reads_stay(%a: !a, %b: !b, %n: i32) -> (!c, !c) {
  %acc = asctile.accumulator : !c
  scf.for %i = %n to %n step %n : i32 {
    asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  }
  %0 = asctile.relu %acc : !c
  %1 = arith.addf %acc, %acc : !c
  return %0, %1 : !c, !c
}

// CHECK-LABEL: func @guarded_division
// CHECK-NEXT: asctile.assert
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: asctile.divs
func.func @guarded_division(%ok: i1, %n: i32, %t: !w) -> (i32, !w) {
  asctile.assert %ok, "n is not zero" : i1
  %0 = arith.divsi %n, %n : i32
  %1 = asctile.divs %t, %n : !w
  return %0, %1 : i32, !w
}

// CHECK-LABEL: func @captured_value
// CHECK-NEXT: asctile.get_value
// CHECK-NEXT: scf.if
// CHECK: asctile.sync_all
func.func @captured_value(%g: !g, %i: i32, %if: i1, %x: f32) -> f32 {
  %v = asctile.get_value %g[%i] : !g
  asctile.sync_all
  %0 = scf.if %if -> f32 {
    scf.yield %v : f32
  } else {
    scf.yield %x : f32
  }
  return %0 : f32
}

// CHECK-LABEL: func @masked
// CHECK-NEXT: asctile.count_mask
// CHECK-NEXT: arith.addf
func.func @masked(%t: !t, %n: i64) -> !t {
  %0 = asctile.count_mask %n -> !t {
    %1 = arith.addf %t, %t : !t
    asctile.yield %1 : !t
  }
  return %0 : !t
}
