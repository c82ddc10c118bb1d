// RUN: tilewright-opt %s -asctile-expand-sorts -canonicalize | FileCheck %s

!ub = tensor<4x48xf32, #asctile.local<UB>>
!few = tensor<4x3xf32, #asctile.local<UB>>
!places = tensor<4x3xi32, #asctile.local<UB>>

// CHECK-LABEL: func @top_k
// CHECK:      %[[ORDER:.*]] = asctile.sort_by descending %arg0
// CHECK:      %[[VALUES:.*]] = asctile.reindex %arg0, {{.*}} {asctile.by_rows}
// CHECK-NEXT: return %[[VALUES]], %[[ORDER]]
// EXAMPLE: -asctile-expand-sorts -canonicalize
func.func @top_k(%t: !ub) -> (!few, !places) {
  %values, %indices = asctile.sort descending %t, 1 : !ub to !few, !places
  return %values, %indices : !few, !places
}

!halves = tensor<5x7xf16, #asctile.local<UB>>
!words = tensor<5x7xi32, #asctile.local<UB>>

// CHECK-LABEL: func @only_the_indices_of_columns
// CHECK:     asctile.transpose
// CHECK:     asctile.sort_by %{{.*}} : tensor<7x5xf32,
// CHECK-NOT: asctile.reindex
// CHECK:     asctile.transpose
func.func @only_the_indices_of_columns(%t: !halves) -> !words {
  %values, %indices = asctile.sort %t, 0 : !halves to !halves, !words
  return %indices : !words
}

// CHECK-LABEL: func @integers_stay_unless_they_are_small
// CHECK: asctile.sort_by %arg0, %arg0 : tensor<5x7xi32,
// CHECK: asctile.sort_by %{{.*}}, %arg0 : tensor<5x7xf32,
func.func @integers_stay_unless_they_are_small(%t: !words) -> (!words, !words) {
  %any = asctile.sort_by %t, %t : !words, !words to !words
  %mask = arith.constant dense<255> : !words
  %bytes = arith.andi %t, %mask : !words
  %small = asctile.sort_by %bytes, %t : !words, !words to !words
  return %any, %small : !words, !words
}
