// RUN: tilewright-opt %s -asclower-arith -canonicalize | FileCheck %s

!f = tensor<32xf32, #asctile.local<UB>>
!i = tensor<32xi32, #asctile.local<UB>>

// CHECK-LABEL: func @splat_constant
// CHECK-DAG: %[[SEVEN:.*]] = arith.constant 7.0{{.*}} : f32
// CHECK-DAG: %[[COUNT:.*]] = arith.constant 32 : i64
// CHECK: %[[DST:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 32xf32>
// CHECK: unrealized_conversion_cast %[[DST]]
// CHECK: ascendc.duplicate_l2 %[[DST]], %[[SEVEN]], %[[COUNT]]
// EXAMPLE: -asclower-arith
func.func @splat_constant() -> !f {
  %c = arith.constant dense<7.0> : !f
  return %c : !f
}

// CHECK-LABEL: func @dense_constant_skips_padding
// CHECK: %[[DST:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 16xi32>
// CHECK: set_value %[[DST]], %c0_i64, %c1_i32
// CHECK-NEXT: set_value %[[DST]], %c1_i64, %c2_i32
// CHECK-NEXT: set_value %[[DST]], %c8_i64, %c3_i32
// CHECK-NEXT: set_value %[[DST]], %c9_i64, %c4_i32
func.func @dense_constant_skips_padding() -> tensor<2x2xi32, #asctile.local<UB, pitch = 8>> {
  %c = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32, #asctile.local<UB, pitch = 8>>
  return %c : tensor<2x2xi32, #asctile.local<UB, pitch = 8>>
}

// CHECK-LABEL: func @bitcast
// CHECK-NOT: local_tensor_auto
// CHECK: ascendc.reinterpret_cast {{.*}}<UB, 32xf32> to !ascendc.local_tensor<UB, 32xi32>
func.func @bitcast(%x: !f) -> !i {
  %b = arith.bitcast %x : !f to !i
  return %b : !i
}

// CHECK-LABEL: func @negf
// CHECK: %[[MINUS:.*]] = arith.constant -1.0
// CHECK: ascendc.muls_l2 %{{.*}}, %{{.*}}, %[[MINUS]]
func.func @negf(%x: !f) -> !f {
  %n = arith.negf %x : !f
  return %n : !f
}

// CHECK-LABEL: func @negf_then_bitcast_flips_the_bit
// CHECK-NOT: muls_l2
// CHECK: ascendc.adds_l2 %{{.*}}, %{{.*}}, %c-2147483648_i32
func.func @negf_then_bitcast_flips_the_bit(%x: !f) -> !i {
  %n = arith.negf %x : !f
  %b = arith.bitcast %n : !f to !i
  return %b : !i
}

// CHECK-LABEL: func @negf_carried_to_a_bitcast_flips_the_bit
// CHECK-NOT: muls_l2
// CHECK: ascendc.adds_l2 %{{.*}}, %{{.*}}, %c-2147483648_i32
func.func @negf_carried_to_a_bitcast_flips_the_bit(%x: !f, %i: !i, %from: i32, %to: i32) -> !i {
  %n = arith.negf %x : !f
  %one = arith.constant 1 : i32
  %r:2 = scf.for %k = %from to %to step %one iter_args(%carried = %n, %bits = %i) -> (!f, !i) : i32 {
    %b = arith.bitcast %carried : !f to !i
    scf.yield %x, %b : !f, !i
  }
  return %r#1 : !i
}

// CHECK-LABEL: func @scalars_and_plain_tensors_stay
// CHECK-NOT: ascendc
func.func @scalars_and_plain_tensors_stay(%s: f32, %t: tensor<4xf32>) -> (f32, tensor<4xf32>) {
  %a = arith.negf %s : f32
  %b = arith.negf %t : tensor<4xf32>
  return %a, %b : f32, tensor<4xf32>
}
