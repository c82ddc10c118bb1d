// RUN: tilewright-opt %s -asclower-asctile-data-transfer -canonicalize -cse | FileCheck %s --check-prefixes=CHECK,C220
// RUN: tilewright-opt %s -tilewright-select-chip=target=ascend950 -asclower-asctile-data-transfer -canonicalize -cse \
// RUN:   | FileCheck %s --check-prefixes=CHECK,C310

!fixed = tensor<64x96xf16, #asctile.global>
!any = tensor<?x?xf16, #asctile.global>
!staged = tensor<32x48xf16, #asctile.local<L1>>
!sums = tensor<20x40xf32, #asctile.local<L0C>>

// A tile that is known to be whole costs one call.
// CHECK-LABEL: @whole_load
// CHECK: %[[TILE:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<L1, 1536xf16>
// CHECK-NOT: ascendc.fill
// CHECK-NOT: scf.if
// CHECK: ascendc.data_copy_l2 %[[TILE]], %{{.*}}, %c1_i64, %c32_i64, %c48_i64, %c0_i64, %c96_i64, %c32_i64, %c1_i64, %c0_i64
func.func @whole_load(%g: !fixed) -> !staged {
  %c16 = arith.constant 16 : i32
  %0 = asctile.load %g[%c16, %c16] : !fixed, !staged
  return %0 : !staged
}

// Any other is zeroed only when it turns out to be partial.
// CHECK-LABEL: @clipped_load
// CHECK: scf.if
// CHECK-NOT: ascendc.fill
// CHECK: ascendc.data_copy_l2
// CHECK-NEXT: } else {
// CHECK: scf.if
// CHECK: ascendc.fill %{{.*}}, %c1_i64{{.*}}, %c96_i64
// CHECK: scf.for
// CHECK: ascendc.data_copy_l2
func.func @clipped_load(%g: !any, %i: i32, %j: i32) -> !staged {
  %0 = asctile.load %g[%i, %j] : !any, !staged
  return %0 : !staged
}

// CHECK-LABEL: @left_operand
// C220: scf.for %{{.*}} = %c0_i64 to %c32_i64 step %c16_i64
// C220: ascendc.load_data_g2l %{{.*}}, %{{.*}}, %c3_i64 {dst_gap = 0 : i64, src_pitch = 2 : i64}
// C310: ascendc.load_data_g2l_v2 %{{.*}}, %{{.*}}, %c2_i64, %c3_i64 {dst_pitch = 2 : i64, src_pitch = 2 : i64, transpose = false}
func.func @left_operand(%t: !staged) -> tensor<32x48xf16, #asctile.local<L0A>> {
  %c0 = arith.constant 0 : i32
  %0 = asctile.copy %t[%c0, %c0] : !staged, tensor<32x48xf16, #asctile.local<L0A>>
  return %0 : tensor<32x48xf16, #asctile.local<L0A>>
}

// CHECK-LABEL: @right_operand
// C220: ascendc.load_data_with_transpose %{{.*}}, %{{.*}}, %c3_i64 {dst_fractal_gap = 0 : i64, dst_gap = 0 : i64, src_pitch = 2 : i64}
// C310: ascendc.load_data_g2l_v2 %{{.*}}, %{{.*}}, %c2_i64, %c3_i64 {dst_pitch = 3 : i64, src_pitch = 2 : i64, transpose = true}
func.func @right_operand(%t: !staged) -> tensor<32x48xf16, #asctile.local<L0B>> {
  %c0 = arith.constant 0 : i32
  %0 = asctile.copy %t[%c0, %c0] : !staged, tensor<32x48xf16, #asctile.local<L0B>>
  return %0 : tensor<32x48xf16, #asctile.local<L0B>>
}

// NZ of the transpose is already the layout of L0B.
// CHECK-LABEL: @transposed_right_operand
// C220-NOT: scf.for
// C220: ascendc.load_data_g2l %{{.*}}, %{{.*}}, %c6_i64 {dst_gap = 0 : i64, src_pitch = 1 : i64}
// C310: transpose = false
func.func @transposed_right_operand(%t: !staged) -> tensor<48x32xf16, #asctile.local<L0B>> {
  %c0 = arith.constant 0 : i32
  %0 = asctile.copy %t[%c0, %c0] {asctile.transpose_b} : !staged, tensor<48x32xf16, #asctile.local<L0B>>
  return %0 : tensor<48x32xf16, #asctile.local<L0B>>
}

// CHECK-LABEL: @bias
// CHECK: %[[TABLE:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<BT, 64xf32>
// C220: ascendc.data_copy_l0 %[[TABLE]], %{{.*}}, %c1_i64, %c2_i64,
// C310: ascendc.data_copy_l0 %[[TABLE]], %{{.*}}, %c1_i64, %c4_i64,
func.func @bias(%t: tensor<40xf16, #asctile.local<L1>>) -> tensor<40xf16, #asctile.local<BT>> {
  %c0 = arith.constant 0 : i32
  %0 = asctile.copy %t[%c0] : tensor<40xf16, #asctile.local<L1>>, tensor<40xf16, #asctile.local<BT>>
  return %0 : tensor<40xf16, #asctile.local<BT>>
}

// The real shape and the tensor both clip: 7 rows, and the 32 columns that are left.
// CHECK-LABEL: @store
// CHECK: ascendc.fixpipe %{{.*}}, %{{.*}}, %c7_i64, %c32_i64, %c96_i64 {relu, src_rows = 32 : i64}
// CHECK-SAME: !ascendc.global_tensor<f16>, !ascendc.local_tensor<L0C, 1536xf32>
func.func @store(%t: !sums, %g: !fixed) {
  %c7 = arith.constant 7 : i32
  %c40 = arith.constant 40 : i32
  %c64 = arith.constant 64 : i32
  asctile.store_fixpipe %t, %g[%c7, %c64], (%c7, %c40) {quantize, relu} : !sums, !fixed
  return
}

// CHECK-LABEL: @chain
// CHECK: %[[PART:.*]] = ascendc.sub_index %{{.*}}[%c560_i64 : i64]
// CHECK: ascendc.fixpipe %{{.*}}, %[[PART]], %c10_i64, %c16_i64, %c256_i64 {src_rows = 32 : i64}
// CHECK-SAME: !ascendc.local_tensor<L1, 256xbf16>
func.func @chain(%t: !sums) -> tensor<10x16xbf16, #asctile.local<L1>> {
  %c3 = arith.constant 3 : i32
  %c16 = arith.constant 16 : i32
  %0 = asctile.copy_fixpipe %t[%c3, %c16] {quantize} : !sums, tensor<10x16xbf16, #asctile.local<L1>>
  return %0 : tensor<10x16xbf16, #asctile.local<L1>>
}
