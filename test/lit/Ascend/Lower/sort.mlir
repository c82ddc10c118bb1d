// RUN: tilewright-opt %s -asclower-asctile -canonicalize | FileCheck %s

!keys = tensor<3x128xf32, #asctile.local<UB>>
!labels = tensor<3x128xi32, #asctile.local<UB>>

// CHECK-LABEL: func @all_rows_merge_in_one_call
// CHECK-NOT: scf.for
// CHECK:     ascendc.sort32 {{.*}}, %c12_i64 :
// CHECK-NOT: scf.for
// CHECK:     ascendc.merge_sorted {{.*}}, %c3_i64 {lengths = array<i64: 32, 32, 32, 32>, valid = 15
// CHECK-NOT: ascendc.merge_sorted
func.func @all_rows_merge_in_one_call(%keys: !keys, %labels: !labels) -> !labels {
  %0 = asctile.sort_by descending %keys, %labels : !keys, !labels to !labels
  return %0 : !labels
}

// CHECK-LABEL: func @integers_take_two_rounds
// CHECK-COUNT-2: ascendc.sort32
// CHECK-NOT:     ascendc.sort32
func.func @integers_take_two_rounds(%keys: !labels) -> !labels {
  %0 = asctile.sort_by %keys, %keys : !labels, !labels to !labels
  return %0 : !labels
}

!row = tensor<1x1024xf32, #asctile.local<UB>>
!places = tensor<1x1024xi32, #asctile.local<UB>>
!few = tensor<1x5xi32, #asctile.local<UB>>

// CHECK-LABEL: func @few_of_many_sort_the_maxima_of_blocks
// CHECK: ascendc.reduce_blocks
// CHECK: ascendc.merge_sorted {{.*}} {lengths = array<i64: 8, 8, 8, 8>
// CHECK: ascendc.merge_sorted {{.*}} {lengths = array<i64: 5, 5, 0, 0>, valid = 3
func.func @few_of_many_sort_the_maxima_of_blocks(%keys: !row, %labels: !places) -> !few {
  %0 = asctile.sort_by descending %keys, %labels : !row, !places to !few
  return %0 : !few
}
