// RUN: tilewright-opt %s -asclower-form-masks | FileCheck %s
// RUN: tilewright-opt %s -tilewright-lower | FileCheck %s --check-prefix=LOWERED

!t = tensor<128xf32, #asctile.local<UB>>

// CHECK-LABEL: func @one_instruction
// CHECK-NEXT: %[[HEAD:.*]] = asctile.count_mask %arg1, %arg2
// CHECK-NEXT: arith.addf
// CHECK-NEXT: asctile.yield
// CHECK: return %[[HEAD]]
// LOWERED-LABEL: func @one_instruction
// LOWERED-NOT: {{add_l2|select_l|count_mask}}
// LOWERED: ascendc.duplicate_l2
// LOWERED: ascendc.vector_l0 <Add>
// EXAMPLE: -asclower-form-masks
func.func @one_instruction(%t: !t, %n: i64, %other: f32) -> !t {
  %0 = arith.addf %t, %t : !t
  %1 = asctile.select_lanes %0[%n], %other : !t
  return %1 : !t
}

// CHECK-LABEL: func @all_lanes_are_needed_too
// CHECK-NEXT: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: %[[SOME:.*]] = asctile.bitwise_mask %arg1, %arg2
// CHECK-NEXT: arith.maximumf %[[SUM]], %[[SUM]]
// CHECK: return %[[SUM]], %[[SOME]]
// LOWERED-LABEL: func @all_lanes_are_needed_too
// LOWERED: ascendc.add_l2
// LOWERED: ascendc.vector_l0 <Max>
func.func @all_lanes_are_needed_too(%t: !t, %high: i64, %low: i64) -> (!t, !t) {
  %0 = arith.addf %t, %t : !t
  %1 = asctile.select_lanes %0[%high, %low] : !t
  return %0, %1 : !t, !t
}
