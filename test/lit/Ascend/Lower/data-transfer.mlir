// RUN: tilewright-opt %s -asclower-asctile-data-transfer -canonicalize -cse | FileCheck %s

!vector = tensor<?xf32, #asctile.global>
!matrix = tensor<?x?xf16, #asctile.global>
!static = tensor<64x96xf16, #asctile.global>
!row = tensor<96xf32, #asctile.local<UB>>
!tile = tensor<8x48xf16, #asctile.local<UB>>

// CHECK-LABEL: func @whole_tiles_have_no_tail_work
// CHECK-NOT: scf.if
// CHECK: %[[FROM:.*]] = ascendc.global_window %{{.*}}[%c816_i64
// CHECK: ascendc.data_copy_pad_ext_l0 %[[TILE:[0-9]*]], %[[FROM]], %c8_i64, %c96_i64, %c96_i64, %c0_i64 :
// CHECK-NOT: duplicate
// CHECK: ascendc.data_copy_pad_ext_l2 %{{.*}}, %[[TILE]], %c8_i64, %c96_i64, %c0_i64, %c96_i64 :
// EXAMPLE: -asclower-asctile-data-transfer -canonicalize -cse
func.func @whole_tiles_have_no_tail_work(%g: !static, %pad: f16) {
  %c8 = arith.constant 8 : i32
  %c48 = arith.constant 48 : i32
  %t = asctile.load %g[%c8, %c48], %pad : !static, !tile
  asctile.store %t, %g[%c8, %c8] : !tile, !static
  return
}

// CHECK-LABEL: func @an_empty_load_is_skipped_and_the_rest_padded
// CHECK: arith.minsi
// CHECK: scf.if
// CHECK: ascendc.data_copy_pad_ext_l0 {{.*}}, %arg2 :
// CHECK: scf.if
// CHECK: ascendc.duplicate_l2 %{{.*}}, %arg2
func.func @an_empty_load_is_skipped_and_the_rest_padded(%p: memref<*xf32, 22>, %n: i32, %pad: f32) -> !row {
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !vector
  %block = ascendc.get_block_idx : i32
  %t = asctile.load %g[%block], %pad : !vector, !row
  return %t : !row
}

// CHECK-LABEL: func @offsets_are_linear_in_64_bits
// CHECK-NOT: arith.muli {{.*}} : i32
// CHECK: %[[START:.*]] = arith.muli {{.*}} : i64
// CHECK: ascendc.global_window %{{.*}}[%[[START]] : i64]
func.func @offsets_are_linear_in_64_bits(%p: memref<*xf16, 22>, %m: i32, %n: i32, %t: !tile) {
  %g = asctile.tensor %p(%m, %n) : memref<*xf16, 22>, !matrix
  %row = ascendc.get_block_idx : i32
  %c0 = arith.constant 0 : i32
  asctile.store %t, %g[%row, %c0] : !tile, !matrix
  return
}

// CHECK-LABEL: func @too_many_rows_are_split
// CHECK: scf.for %{{.*}} = %c0_i64 to %c5000_i64 step %c4095_i64
// CHECK: ascendc.data_copy_pad_ext_l0
func.func @too_many_rows_are_split(%g: tensor<5000x32xf16, #asctile.global>) -> tensor<5000x16xf16, #asctile.local<UB>> {
  %c0 = arith.constant 0 : i32
  %t = asctile.load %g[%c0, %c0] : tensor<5000x32xf16, #asctile.global>, tensor<5000x16xf16, #asctile.local<UB>>
  return %t : tensor<5000x16xf16, #asctile.local<UB>>
}

// CHECK-LABEL: func @rows_too_far_apart_go_singly
// CHECK: scf.for %{{.*}} = %c0_i64 to %c8_i64 step %c1_i64
// CHECK: ascendc.data_copy_pad_ext_l2 %{{.*}}, %{{.*}}, %c1_i64, %c96_i64, %c0_i64, %c0_i64 :
func.func @rows_too_far_apart_go_singly(%g: tensor<8x4294967296xf16, #asctile.global>, %t: !tile) {
  %c0 = arith.constant 0 : i32
  asctile.store %t, %g[%c0, %c0] : !tile, tensor<8x4294967296xf16, #asctile.global>
  return
}

// CHECK-LABEL: func @scalar_accesses
// CHECK: %[[FROM:.*]] = ascendc.global_window %{{.*}}[%c197_i64
// CHECK: %[[X:.*]] = ascendc.global_tensor.get_value %[[FROM]]
// CHECK: %[[TO:.*]] = ascendc.global_window %{{.*}}[%c482_i64
// CHECK: ascendc.global_tensor.set_value %[[TO]], %[[X]]
func.func @scalar_accesses(%g: !static) {
  %c2 = arith.constant 2 : i32
  %c5 = arith.constant 5 : i32
  %x = asctile.get_value %g[%c2, %c5] : !static
  asctile.set_value %x, %g[%c5, %c2] : f16, !static
  return
}

// CHECK-LABEL: func @computing_ops_stay
// CHECK-NEXT: asctile.relu
// CHECK-NEXT: return
func.func @computing_ops_stay(%t: !row) -> !row {
  %0 = asctile.relu %t : !row
  return %0 : !row
}
