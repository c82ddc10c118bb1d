// RUN: tilewright-opt %s -asclower-expand-math | FileCheck %s

!f = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>

// CHECK-LABEL: func @rsqrt
// CHECK: %[[ONE:.*]] = arith.constant dense<1.0
// CHECK: %[[ROOT:.*]] = math.sqrt %arg0
// CHECK: arith.divf %[[ONE]], %[[ROOT]]
func.func @rsqrt(%x: !f) -> !f {
  %0 = math.rsqrt %x : !f
  return %0 : !f
}

// CHECK-LABEL: func @exp2_of_f16_is_computed_in_f32
// CHECK: %[[WIDE:.*]] = asctile.cast <default> %arg0 {{.*}} to tensor<32xf32
// CHECK: %[[LN2:.*]] = arith.constant 0.693147182 : f32
// CHECK: %[[POWER:.*]] = asctile.muls %[[WIDE]], %[[LN2]]
// CHECK: %[[EXP:.*]] = math.exp %[[POWER]]
// CHECK: asctile.cast <default> %[[EXP]] {{.*}} to tensor<32xf16
// EXAMPLE: -asclower-expand-math
func.func @exp2_of_f16_is_computed_in_f32(%x: !h) -> !h {
  %0 = math.exp2 %x : !h
  return %0 : !h
}

// CHECK-LABEL: func @others_stay
// CHECK-NEXT: math.tanh
func.func @others_stay(%x: !f) -> !f {
  %0 = math.tanh %x : !f
  return %0 : !f
}
