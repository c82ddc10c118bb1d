// RUN: tilewright-opt %s -asctile-decompose | FileCheck %s

!t = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>
!m = tensor<16x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @cube
// CHECK: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: %[[CUBE:.*]] = arith.mulf %[[SQUARE]], %arg0
// CHECK-NEXT: return %[[CUBE]]
// EXAMPLE: -asctile-decompose -canonicalize
func.func @cube(%t: !t) -> !t {
  %three = arith.constant dense<3.0> : !t
  %0 = asctile.power %t, %three : !t
  return %0 : !t
}

// CHECK-LABEL: func @narrow_sum
// CHECK-NEXT: asctile.cast {{.*}} to tensor<32xf32
// CHECK-NEXT: asctile.reduce_as_1d <sum> {{.*}}, f32
// CHECK-NEXT: arith.truncf
func.func @narrow_sum(%h: !h) -> f16 {
  %0 = asctile.reduce_as_1d <sum> %h : !h, f16
  return %0 : f16
}

// CHECK-LABEL: func @running_sums
// CHECK-COUNT-5: arith.addf
// CHECK-NEXT: return
func.func @running_sums(%t: !t) -> !t {
  %0 = asctile.cumsum %t, 0 : !t
  return %0 : !t
}

// CHECK-LABEL: func @with_count
// CHECK-NOT: asctile.softmax
// CHECK: math.exp
func.func @with_count(%m: !m, %n: i32) -> !m {
  %0 = asctile.softmax %m count(%n) : !m
  return %0 : !m
}

// CHECK-LABEL: func @conditions
// CHECK: asctile.broadcast {{.*}} to tensor<2x32xf16
// CHECK: asctile.cmps GT
func.func @conditions(%row: tensor<32xi1, #asctile.local<UB>>) {
  %0 = asctile.broadcast %row : tensor<32xi1, #asctile.local<UB>> to tensor<2x32xi1, #asctile.local<UB>>
  return
}

// CHECK-LABEL: func @scalar_function
// CHECK-NEXT: asctile.splat
// CHECK-NEXT: math.erf {{.*}} tensor<1xf32
// CHECK-NEXT: asctile.reduce_as_1d
func.func @scalar_function(%x: f32) -> f32 {
  %0 = math.erf %x : f32
  return %0 : f32
}

// CHECK-LABEL: func @library_calls
// CHECK-NEXT: asctile.softmax
// CHECK-NEXT: asctile.rms_norm
// CHECK-NEXT: asctile.reduce_as_1d <max>
func.func @library_calls(%m: !m, %t: !t, %h: !h, %x: f32) {
  %0 = asctile.softmax %m : !m
  %1 = asctile.rms_norm %m, %t, %x : !m, !t
  %2 = asctile.reduce_as_1d <max> %h : !h, f16
  return
}
