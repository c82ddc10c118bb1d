// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-make-values | FileCheck %s

!g = tensor<?x?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @masks_and_reads
// CHECK-NEXT: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: %[[HEAD:.*]] = asctile.select_lanes %[[SUM]][%arg1], %arg2
// CHECK-NEXT: %[[ACC:.*]] = asctile.accumulator
// CHECK-NEXT: asctile.matmul_acc %[[ACC]]
// CHECK-NEXT: %[[NOW:.*]] = asctile.read %[[ACC]]
// CHECK-NEXT: %[[RELU:.*]] = asctile.relu %[[NOW]]
// CHECK-NEXT: return %[[HEAD]], %[[RELU]]
// EXAMPLE: -asctile-make-values
func.func @masks_and_reads(%t: !t, %n: i64, %other: f32, %a: !a, %b: !b) -> (!t, !c) {
  %0 = asctile.count_mask %n, %other : f32 -> !t {
    %1 = arith.addf %t, %t : !t
    asctile.yield %1 : !t
  }
  %acc = asctile.accumulator : !c
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  %2 = asctile.relu %acc : !c
  return %0, %2 : !t, !c
}

// The inner fill comes last, and no disabled lane divides by zero.
// CHECK-LABEL: func @nested_division
// CHECK: %[[OUTER:.*]] = asctile.select_lanes %arg0[%arg1], %c1_i32
// CHECK: %[[INNER:.*]] = asctile.select_lanes %[[OUTER]][%arg1, %arg2], %c1_i32
// CHECK-NEXT: %[[Q:.*]] = arith.divsi %arg0, %[[INNER]]
// CHECK-NEXT: %[[FIRST:.*]] = asctile.select_lanes %[[Q]][%arg1] :
// CHECK-NEXT: %[[FILL:.*]] = arith.fptosi %arg3
// CHECK-NEXT: %[[BOTH:.*]] = asctile.select_lanes %[[FIRST]][%arg1, %arg2], %[[FILL]]
// CHECK-NEXT: return %[[BOTH]]
func.func @nested_division(%w: !w, %n: i64, %low: i64, %other: f32) -> !w {
  %0 = asctile.count_mask %n -> !w {
    %1 = asctile.bitwise_mask %n, %low, %other : f32 -> !w {
      %2 = arith.divsi %w, %w : !w
      asctile.yield %2 : !w
    }
    asctile.yield %1 : !w
  }
  return %0 : !w
}

// CHECK-LABEL: func @handed_on
// CHECK-NEXT: %[[ACC:.*]] = asctile.accumulator
// CHECK-NEXT: asctile.matmul_acc %[[ACC]]
// CHECK-NEXT: scf.while : () -> ()
// CHECK: asctile.matmul_acc %[[ACC]]
// CHECK: %[[NOW:.*]] = asctile.read %[[ACC]]
// CHECK-NEXT: asctile.store %[[NOW]]
// CHECK-NEXT: asctile.store_fixpipe %[[ACC]]
func.func @handed_on(%a: !a, %b: !b, %go: i1, %g: !g, %i: i32) {
  %0 = asctile.matmul %a, %b : !a, !b -> !c
  %1 = scf.while (%x = %0) : (!c) -> !c {
    scf.condition(%go) %x : !c
  } do {
  ^bb0(%y: !c):
    asctile.matmul_acc %y, %a, %b : !c, !a, !b
    scf.yield %y : !c
  }
  %2 = arith.select %go, %1, %0 : !c
  asctile.store %2, %g[%i, %i] : !c, !g
  asctile.store_fixpipe %2, %g[%i, %i] : !c, !g
  return
}

// -----

func.func private @callee()

func.func @call_under_a_mask(%n: i64) {
  asctile.count_mask %n {
    // expected-error @below {{a call under a mask must first be inlined}}
    func.call @callee() : () -> ()
  }
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!buffer = !ascendc.local_tensor<UB, 32xf32>

func.func @partly_lowered(%t: !t, %x: !buffer, %n: i64) {
  asctile.count_mask %n {
    ascendc.exp_l2 %x, %x, %n {ascendc.masked} : !buffer, !buffer, i64
    // expected-error @below {{this mask is partly lowered; lower the rest of it first}}
    %0 = arith.addf %t, %t : !t
  }
  return
}
