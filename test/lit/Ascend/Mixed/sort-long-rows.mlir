// RUN: tilewright-opt %s -asctile-sort-long-rows -canonicalize -cse | FileCheck %s

!keys = tensor<1x9000xf32, #asctile.local<UB>>
!labels = tensor<1x9000xi32, #asctile.local<UB>>
!few = tensor<1x50xi32, #asctile.local<UB>>

// CHECK-LABEL: func @long
// CHECK-SAME:  ascendc.workspace = 72000
// CHECK-COUNT-2: asctile.store
// CHECK:         asctile.sort_by {{.*}} to tensor<1x2048xi32,
// CHECK:         asctile.sort_by {{.*}} to tensor<1x1024xi32,
// CHECK:         %[[SORTED:.*]] = asctile.load {{.*}} tensor<1x9000xi32,
// CHECK-NEXT:    return %[[SORTED]]
// EXAMPLE: -asctile-sort-long-rows -canonicalize -cse
func.func @long(%keys: !keys, %labels: !labels) -> !labels {
  %0 = asctile.sort_by %keys, %labels : !keys, !labels to !labels
  return %0 : !labels
}

// CHECK-LABEL: func @few_are_left_to_fitting
// CHECK-NEXT: asctile.sort_by
// CHECK-NEXT: return
func.func @few_are_left_to_fitting(%keys: !keys, %labels: !labels) -> !few {
  %0 = asctile.sort_by %keys, %labels : !keys, !labels to !few
  return %0 : !few
}

!rows = tensor<64x2000xi32, #asctile.local<UB>>

// CHECK-LABEL: func @so_are_short_rows
// CHECK-NEXT: asctile.sort_by
// CHECK-NEXT: return
func.func @so_are_short_rows(%t: !rows) -> !rows {
  %0 = asctile.sort_by %t, %t : !rows, !rows to !rows
  return %0 : !rows
}
