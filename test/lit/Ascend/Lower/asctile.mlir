// RUN: tilewright-opt %s -asclower-asctile -canonicalize | FileCheck %s

!f = tensor<64xf32, #asctile.local<UB>>
!h = tensor<64xf16, #asctile.local<UB>>
!i = tensor<64xi32, #asctile.local<UB>>
!matrix = tensor<4x16xf32, #asctile.local<UB>>
!padded = tensor<4x10xf32, #asctile.local<UB, pitch = 16>>
!g = tensor<?xf32, #asctile.global>

// CHECK-LABEL: func @tensor
// CHECK: ascendc.global_tensor %arg0 : memref<*xf32, 22> to !ascendc.global_tensor<f32>
func.func @tensor(%p: memref<*xf32, 22>, %n: i32) -> !g {
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !g
  return %g : !g
}

// CHECK-LABEL: func @splat_relu_cast
// CHECK: ascendc.duplicate_l2 %{{.*}}, %arg0, %c64_i64
// CHECK: ascendc.relu_l2
// CHECK: ascendc.cast_l2 <CAST_RINT>
// CHECK: ascendc.cast_l2 <CAST_NONE>
// CHECK: ascendc.cast_l2 <CAST_TRUNC>
// CHECK: ascendc.cast_l2 <CAST_FLOOR>
func.func @splat_relu_cast(%x: f32) -> !f {
  %0 = asctile.splat %x : !f
  %1 = asctile.relu %0 : !f
  %2 = asctile.cast <default> %1 : !f to !h
  %3 = asctile.cast <default> %2 : !h to !f
  %4 = asctile.cast <default> %3 : !f to !i
  %5 = asctile.cast <floor> %4 : !i to !f
  return %5 : !f
}

// CHECK-LABEL: func @tile_scalar_ops
// CHECK: ascendc.adds_l2
// CHECK: ascendc.subs_l2
// CHECK: ascendc.muls_l2
// CHECK: ascendc.divs_l2
// CHECK: ascendc.mins_l2
// CHECK: ascendc.maxs_l2
// CHECK: ascendc.shift_left_l2
// CHECK: ascendc.shift_right_l2
func.func @tile_scalar_ops(%t: !i, %x: i32) -> !i {
  %0 = asctile.adds %t, %x : !i
  %1 = asctile.subs %0, %x : !i
  %2 = asctile.muls %1, %x : !i
  %3 = asctile.divs %2, %x : !i
  %4 = asctile.mins %3, %x : !i
  %5 = asctile.maxs %4, %x : !i
  %6 = asctile.shls %5, %x : !i
  %7 = asctile.shrs %6, %x : !i
  return %7 : !i
}

// RUN: tilewright-opt %s -asclower-asctile | FileCheck %s --check-prefix=VIEW
// VIEW-LABEL: func @reshape_is_a_view
// VIEW-NOT: local_tensor_auto
// VIEW: ascendc.reinterpret_cast
func.func @reshape_is_a_view(%t: !f) -> !matrix {
  %0 = asctile.reshape %t : !f to !matrix
  return %0 : !matrix
}

// CHECK-LABEL: func @reshape_drops_padding
// CHECK: ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 40xf32>
// CHECK: scf.for %{{.*}} = %c0_i64 to %c4_i64
// CHECK: ascendc.gather_l2
func.func @reshape_drops_padding(%t: !padded) -> tensor<40xf32, #asctile.local<UB>> {
  %0 = asctile.reshape %t : !padded to tensor<40xf32, #asctile.local<UB>>
  return %0 : tensor<40xf32, #asctile.local<UB>>
}

// CHECK-LABEL: func @broadcast
// CHECK: %[[ONE:.*]] = ascendc.local_tensor.get_value
// CHECK: ascendc.duplicate_l2 %{{.*}}, %[[ONE]]
// CHECK: ascendc.broadcast {{.*}} {axis = 1 : i64, dst_shape = array<i64: 4, 16>, src_shape = array<i64: 4, 1>}
// CHECK: ascendc.broadcast {{.*}} {axis = 0 : i64, dst_shape = array<i64: 4, 16>, src_shape = array<i64: 1, 16>}
func.func @broadcast(%one: tensor<1xf32, #asctile.local<UB>>, %column: tensor<4x1xf32, #asctile.local<UB>>,
                     %row: tensor<16xf32, #asctile.local<UB>>) -> (!matrix, !matrix, !matrix) {
  %0 = asctile.broadcast %one : tensor<1xf32, #asctile.local<UB>> to !matrix
  %1 = asctile.broadcast %column : tensor<4x1xf32, #asctile.local<UB>> to !matrix
  %2 = asctile.broadcast %row : tensor<16xf32, #asctile.local<UB>> to !matrix
  return %0, %1, %2 : !matrix, !matrix, !matrix
}

// CHECK-LABEL: func @normalisations_know_the_true_width
// CHECK: ascendc.softmax {{.*}} {pitch = 16 : i64, rows = 4 : i64, width = 10 : i64}
// CHECK: ascendc.rms_norm {{.*}} {pitch = 16 : i64, rows = 4 : i64, rows_at_once = 4 : i64, width = 10 : i64}
func.func @normalisations_know_the_true_width(%t: !padded, %gamma: tensor<10xf32, #asctile.local<UB>>, %eps: f32) -> !padded {
  %0 = asctile.softmax %t : !padded
  %1 = asctile.rms_norm %0, %gamma, %eps : !padded, tensor<10xf32, #asctile.local<UB>>
  return %1 : !padded
}

// CHECK-LABEL: func @reduce_as_1d
// CHECK: ascendc.reduce_l2 <Max> %[[DST:[0-9]*]], {{.*}}, %c64_i64
// CHECK: ascendc.local_tensor.get_value %[[DST]]
// EXAMPLE: -asclower-asctile -canonicalize
func.func @reduce_as_1d(%t: !f) -> f32 {
  %0 = asctile.reduce_as_1d <max> %t : !f, f32
  return %0 : f32
}

// CHECK-LABEL: func @reduce_by_patterns
// CHECK: ascendc.reduce <Sum> <RA> {{.*}} {shape = array<i64: 2, 64>}
// CHECK: ascendc.reduce <Sum> <AR> {{.*}} {shape = array<i64: 4, 16>}
func.func @reduce_by_patterns(%t: tensor<2x4x16xf32, #asctile.local<UB>>) -> tensor<4xf32, #asctile.local<UB>> {
  %0 = asctile.reduce <sum> %t {dims = [0 : i32, 2 : i32]}
      : tensor<2x4x16xf32, #asctile.local<UB>>, tensor<4xf32, #asctile.local<UB>>
  return %0 : tensor<4xf32, #asctile.local<UB>>
}

// CHECK-LABEL: func @reduce_by_blocks
// CHECK: ascendc.reduce_blocks <Max>
// CHECK: ascendc.vector_l0 <Max> {{.*}} [1, 2, 2] [8, 16, 16]
// CHECK: ascendc.reduce_blocks <Max>
// CHECK-NOT: ascendc.reduce
func.func @reduce_by_blocks(%t: tensor<5x128xf32, #asctile.local<UB>>) -> tensor<5xf32, #asctile.local<UB>> {
  %0 = asctile.reduce <max> %t {dims = [1 : i32]}
      : tensor<5x128xf32, #asctile.local<UB>>, tensor<5xf32, #asctile.local<UB>>
  return %0 : tensor<5xf32, #asctile.local<UB>>
}

// CHECK-LABEL: func @aligned_transpose_needs_no_scratch
// CHECK: ascendc.local_tensor_auto
// CHECK-NOT: local_tensor_auto
// CHECK: ascendc.transpose_blocks
func.func @aligned_transpose_needs_no_scratch(%t: tensor<64x64xf32, #asctile.local<UB>>) -> tensor<64x64xf32, #asctile.local<UB>> {
  %0 = asctile.transpose %t, [1 : i32, 0 : i32]
      : tensor<64x64xf32, #asctile.local<UB>> to tensor<64x64xf32, #asctile.local<UB>>
  return %0 : tensor<64x64xf32, #asctile.local<UB>>
}

// CHECK-LABEL: func @transfers_and_arith_stay
// CHECK-NEXT: asctile.load
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @transfers_and_arith_stay(%g: !g, %i: i32) -> !f {
  %0 = asctile.load %g[%i] : !g, !f
  %1 = arith.addf %0, %0 : !f
  return %1 : !f
}
