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

// 32 groups of 128 take 7 steps, and their totals 5. One more adds the two.
// CHECK-LABEL: func @long_running_sums
// CHECK: asctile.transpose {{.*}} to tensor<128x32xf32
// CHECK-COUNT-13: arith.addf
// CHECK-NEXT: asctile.transpose
func.func @long_running_sums(%t: tensor<4096xf32, #asctile.local<UB>>) {
  %0 = asctile.cumsum %t, 0 : tensor<4096xf32, #asctile.local<UB>>
  return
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

!w = tensor<64xi32, #asctile.local<UB>>
!few = tensor<8xi32, #asctile.local<UB>>

// The count is 0 or 4.
// CHECK-LABEL: func @shift_takes_a_step_for_each_bit_of_its_count
// CHECK: arith.addi
// CHECK-NEXT: return
func.func @shift_takes_a_step_for_each_bit_of_its_count(%x: !w, %y: !w) -> !w {
  %one = arith.constant dense<1> : !w
  %four = arith.constant 4 : i32
  %bit = arith.andi %y, %one : !w
  %count = asctile.muls %bit, %four : !w
  %0 = arith.shrsi %x, %count : !w
  return %0 : !w
}

// CHECK-LABEL: func @few_integers_are_left_to_the_scalar_unit
// CHECK-NEXT: arith.shrsi
// CHECK-NEXT: arith.remsi
func.func @few_integers_are_left_to_the_scalar_unit(%x: !few, %y: !few) -> !few {
  %0 = arith.shrsi %x, %y : !few
  %1 = arith.remsi %0, %y : !few
  return %1 : !few
}
