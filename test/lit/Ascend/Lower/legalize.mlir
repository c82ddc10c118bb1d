// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -ascendc-legalize -canonicalize | FileCheck %s

!f = !ascendc.local_tensor<UB, 64xf32>
!b = !ascendc.local_tensor<UB, 64xbf16>
!byte = !ascendc.local_tensor<UB, 64xi8>
!long = !ascendc.local_tensor<UB, 64xi64>

// CHECK-LABEL: func @other_instructions
// CHECK: %[[NEGATED:.*]] = arith.negf %arg2
// CHECK: ascendc.adds_l2 %arg0, %arg1, %[[NEGATED]]
// CHECK: ascendc.duplicate_l2 %[[DIVISOR:[0-9]*]], %arg2
// CHECK: ascendc.div_l2 %arg0, %arg1, %[[DIVISOR]]
// CHECK: ascendc.and_l2 {{.*}}, %c32_i64 : !ascendc.local_tensor<UB, 32xi16>
func.func @other_instructions(%dst: !f, %src: !f, %x: f32, %bytes: !byte) {
  %n = arith.constant 64 : i64
  ascendc.subs_l2 %dst, %src, %x, %n : !f, !f, f32, i64
  ascendc.divs_l2 %dst, %src, %x, %n : !f, !f, f32, i64
  ascendc.and_l2 %bytes, %bytes, %bytes, %n : !byte, !byte, !byte, i64
  return
}

// CHECK-LABEL: func @a_wider_type
// CHECK-COUNT-2: ascendc.cast_l2 <CAST_NONE>
// CHECK: ascendc.add_l2 {{.*}}64xf32
// CHECK: ascendc.cast_l2 <CAST_RINT> %arg0
// EXAMPLE: -ascendc-legalize -canonicalize
func.func @a_wider_type(%dst: !b, %src: !b) {
  %n = arith.constant 64 : i64
  ascendc.add_l2 %dst, %src, %src, %n : !b, !b, !b, i64
  return
}

// CHECK-LABEL: func @the_scalar_unit
// CHECK: scf.for
// CHECK: arith.muli
// CHECK: ascendc.local_tensor.set_value %arg0
func.func @the_scalar_unit(%dst: !long, %src: !long) {
  %n = arith.constant 64 : i64
  ascendc.mul_l2 %dst, %src, %src, %n : !long, !long, !long, i64
  return
}

// CHECK-LABEL: func @a_scalar_store_avoids_the_cache
// CHECK: ascendc.local_tensor.set_value %[[ONE:[0-9]*]], %c0_i64, %arg1
// CHECK: ascendc.data_copy_pad_ext_l2 %arg0, %[[ONE]], %c1_i64, %c4_i64
func.func @a_scalar_store_avoids_the_cache(%g: !ascendc.global_tensor<f32>, %x: f32) {
  ascendc.global_tensor.set_value %g, %x : !ascendc.global_tensor<f32>, f32
  return
}

// -----

!long = !ascendc.local_tensor<UB, 64xi64>

module attributes {asc.compilation_arch = "c310"} {
  // CHECK-LABEL: func @what_the_chip_has_stays
  // CHECK-NEXT: ascendc.subs_l2
  // CHECK-NEXT: return
  func.func @what_the_chip_has_stays(%dst: !long, %x: i64) {
    ascendc.subs_l2 %dst, %dst, %x, %x : !long, !long, i64, i64
    return
  }
}

// -----

!d = !ascendc.local_tensor<UB, 64xf64>

func.func @f64(%t: !d, %n: i64) {
  // expected-error @below {{'add' on 'f64' is not supported on ascend910b}}
  ascendc.add_l2 %t, %t, %t, %n : !d, !d, !d, i64
  return
}
