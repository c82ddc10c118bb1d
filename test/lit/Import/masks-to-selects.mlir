// RUN: tilewright-opt %s -asctile-masks-to-selects | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: tilewright-opt %s -asctile-masks-to-selects=keep-native | FileCheck %s --check-prefixes=CHECK,KEPT

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>

// CHECK-LABEL: func @native
// ALL: %[[ON:.*]] = asctile.cmps LT
// CHECK: %[[SUM:.*]] = arith.addf
// KEPT: %[[HEAD:.*]] = asctile.select_lanes %[[SUM]][%arg2]
// ALL: %[[FILL:.*]] = asctile.splat
// ALL: %[[HEAD:.*]] = asctile.select %[[ON]], %[[SUM]], %[[FILL]]
// CHECK: asctile.store %[[HEAD]]
// EXAMPLE: -asctile-masks-to-selects
func.func @native(%g: !g, %i: i32, %n: i64, %other: i32) {
  asctile.count_mask %n, %other : i32 {
    %0 = asctile.load %g[%i] : !g, !t
    %1 = arith.addf %0, %0 : !t
    asctile.store %1, %g[%i] : !t, !g
  }
  return
}

// The inner fill is applied last. The cast is not masked.
// CHECK-LABEL: func @nested
// CHECK-NOT: _mask
// CHECK: math.tanh
// CHECK: asctile.splat %arg2
// CHECK-NEXT: asctile.select
// CHECK: asctile.splat %arg3
// CHECK-NEXT: %[[BOTH:.*]] = asctile.select
// CHECK-NEXT: %[[CAST:.*]] = asctile.cast <default> %[[BOTH]]
// CHECK-NEXT: return %[[CAST]]
func.func @nested(%t: !t, %n: i64, %outer: f32, %inner: f32) -> !h {
  %0 = asctile.count_mask %n, %outer : f32 -> !h {
    %1 = asctile.bitwise_mask %n, %n, %inner : f32 -> !t {
      %2 = math.tanh %t : !t
      asctile.yield %2 : !t
    }
    %3 = asctile.cast <default> %1 : !t to !h
    asctile.yield %3 : !h
  }
  return %0 : !h
}

// CHECK-LABEL: func @division
// CHECK: %[[SAFE:.*]] = asctile.select %{{.*}}, %arg0,
// CHECK: %[[Q:.*]] = arith.divsi %arg0, %[[SAFE]]
// KEPT-NEXT: return %[[Q]]
// ALL: %[[GAPS:.*]] = asctile.empty
// ALL-NEXT: asctile.select %{{.*}}, %[[Q]], %[[GAPS]]
func.func @division(%w: !w, %n: i64) -> !w {
  %0 = asctile.count_mask %n -> !w {
    %1 = arith.divsi %w, %w : !w
    asctile.yield %1 : !w
  }
  return %0 : !w
}
