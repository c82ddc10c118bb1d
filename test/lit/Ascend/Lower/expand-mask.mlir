// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asclower-arith-binary -asclower-expand-mask -canonicalize | FileCheck %s

!t = tensor<256xf32, #asctile.local<UB>>
!g = tensor<?xf32, #asctile.global>

// CHECK-LABEL: func @a_count_covers_whole_repeats_and_a_tail
// CHECK-NOT: count_mask
// CHECK: %[[DST:.*]] = ascendc.local_tensor_auto
// CHECK: ascendc.duplicate_l2 %[[DST]], %arg3, %c256_i64
// CHECK: ascendc.vector_l0 <Add> {{.*}} mask(%c64_i64 : i64) repeats(%c2_i64 : i64)
// CHECK: ascendc.sub_index %[[DST]][%c128_i64
// CHECK: ascendc.vector_l0 <Add> {{.*}} mask(%c22_i64 : i64) repeats(%c1_i64 : i64)
// CHECK: asctile.store
// EXAMPLE: -asclower-arith-binary -asclower-expand-mask -canonicalize
func.func @a_count_covers_whole_repeats_and_a_tail(%a: !t, %g: !g, %i: i32, %other: f32) {
  %n = arith.constant 150 : i64
  asctile.count_mask %n, %other : f32 {
    %s = arith.addf %a, %a : !t
    asctile.store %s, %g[%i] : !t, !g
  }
  return
}

// CHECK-LABEL: func @a_count_of_zero_computes_nothing
// CHECK-NOT: duplicate
// CHECK-NOT: vector_l0
// CHECK: asctile.store
func.func @a_count_of_zero_computes_nothing(%a: !t, %g: !g, %i: i32) {
  %n = arith.constant 0 : i64
  asctile.count_mask %n {
    %s = arith.addf %a, %a : !t
    asctile.store %s, %g[%i] : !t, !g
  }
  return
}

// CHECK-LABEL: func @bits_repeat_and_f32_ignores_the_high_word
// CHECK: scf.if
// CHECK: ascendc.vector_l0 <Mul> {{.*}} mask(%arg4, %c0_i64 : i64, i64) repeats(%c4_i64 : i64)
// CHECK: ascendc.add_l2
func.func @bits_repeat_and_f32_ignores_the_high_word(%a: !t, %g: !g, %i: i32, %high: i64, %low: i64) -> !t {
  asctile.bitwise_mask %high, %low {
    %s = arith.mulf %a, %a : !t
    asctile.store %s, %g[%i] : !t, !g
  }
  %outside = arith.addf %a, %a : !t
  return %outside : !t
}

// -----

func.func @nested(%n: i64, %g: tensor<?xi64, #asctile.global>, %i: i32) {
  asctile.count_mask %n {
    // expected-error @below {{a mask within a mask must first become selects}}
    asctile.count_mask %n {
      asctile.set_value %n, %g[%i] : i64, tensor<?xi64, #asctile.global>
    }
  }
  return
}
