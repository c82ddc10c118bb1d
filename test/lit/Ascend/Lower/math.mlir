// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asclower-math -canonicalize | FileCheck %s

!f = tensor<64xf32, #asctile.local<UB>>

// CHECK-LABEL: func @instructions
// CHECK: %[[DST:.*]] = ascendc.local_tensor_auto
// CHECK: ascendc.abs_l2 %[[DST]], %{{.*}}, %c64_i64
// CHECK: ascendc.exp_l2
// CHECK: ascendc.sqrt_l2
// CHECK: ascendc.rsqrt_l2
func.func @instructions(%x: !f) -> !f {
  %0 = math.absf %x : !f
  %1 = math.exp %0 : !f
  %2 = math.sqrt %1 : !f
  %3 = math.rsqrt %2 : !f
  return %3 : !f
}

// CHECK-LABEL: func @library_calls
// CHECK: ascendc.math <Log>
// CHECK: ascendc.math <Log2>
// CHECK: ascendc.math <Erf>
// CHECK: ascendc.math <Sin>
// CHECK: ascendc.math <Cos>
// CHECK: ascendc.math <Tan>
// CHECK: ascendc.math <Asin>
// CHECK: ascendc.math <Acos>
// CHECK: ascendc.math <Sinh>
// CHECK: ascendc.math <Cosh>
// CHECK: ascendc.math <Tanh>
// CHECK: ascendc.math <Ceil>
// CHECK: ascendc.math <Floor>
func.func @library_calls(%0: !f) -> !f {
  %1 = math.log %0 : !f
  %2 = math.log2 %1 : !f
  %3 = math.erf %2 : !f
  %4 = math.sin %3 : !f
  %5 = math.cos %4 : !f
  %6 = math.tan %5 : !f
  %7 = math.asin %6 : !f
  %8 = math.acos %7 : !f
  %9 = math.sinh %8 : !f
  %10 = math.cosh %9 : !f
  %11 = math.tanh %10 : !f
  %12 = math.ceil %11 : !f
  %13 = math.floor %12 : !f
  return %13 : !f
}

// CHECK-LABEL: func @scratch_is_an_allocation
// CHECK: %[[SCRATCH:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 768xui8>
// CHECK: ascendc.math <Erf> {{.*}}, %[[SCRATCH]] :
// EXAMPLE: -asclower-math -canonicalize
func.func @scratch_is_an_allocation(%x: !f) -> !f {
  %0 = math.erf %x : !f
  return %0 : !f
}

// CHECK-LABEL: func @round_takes_ties_away_from_zero
// CHECK: ascendc.cast_l2 <CAST_ROUND>
func.func @round_takes_ties_away_from_zero(%x: !f) -> !f {
  %0 = math.round %x : !f
  return %0 : !f
}

// CHECK-LABEL: func @scalars_stay
// CHECK-NEXT: math.absf
// CHECK-NEXT: return
func.func @scalars_stay(%x: f32) -> f32 {
  %0 = math.absf %x : f32
  return %0 : f32
}

// -----

func.func @f64(%x: tensor<8xf64, #asctile.local<UB>>) -> tensor<8xf64, #asctile.local<UB>> {
  // expected-error @below {{'math.erf' on 'f64' is not supported on ascend910b}}
  %0 = math.erf %x : tensor<8xf64, #asctile.local<UB>>
  return %0 : tensor<8xf64, #asctile.local<UB>>
}
