// RUN: tilewright-opt %s -asclower-asctile -asclower-displace-concat -canonicalize | FileCheck %s

!part = tensor<16xf32, #asctile.local<UB>>
!whole = tensor<32xf32, #asctile.local<UB>>
!odd = tensor<6xf32, #asctile.local<UB>>

// CHECK-LABEL: func @operands_are_built_in_place
// CHECK: %[[WHOLE:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 32xf32>
// CHECK-NEXT: %[[RESULT:.*]] = builtin.unrealized_conversion_cast %[[WHOLE]]
// CHECK-NEXT: %[[FIRST:.*]] = ascendc.sub_index %[[WHOLE]][%c0_i64
// CHECK-NEXT: ascendc.duplicate_l2 %[[FIRST]], %arg0
// CHECK-NEXT: %[[SECOND:.*]] = ascendc.sub_index %[[WHOLE]][%c16_i64
// CHECK-NEXT: ascendc.duplicate_l2 %[[SECOND]], %arg1
// CHECK-NEXT: return %[[RESULT]]
// EXAMPLE: -asclower-asctile -asclower-displace-concat -canonicalize
func.func @operands_are_built_in_place(%x: f32, %y: f32) -> !whole {
  %a = asctile.splat %x : !part
  %b = asctile.splat %y : !part
  %c = asctile.concat %a, %b : !part, !part -> !whole
  return %c : !whole
}

// CHECK-LABEL: func @arguments_are_copied
// CHECK: %[[WHOLE:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 32xf32>
// CHECK: %[[FIRST:.*]] = ascendc.sub_index %[[WHOLE]][%c0_i64
// CHECK: ascendc.data_copy_l2 %[[FIRST]]
// CHECK: %[[SECOND:.*]] = ascendc.sub_index %[[WHOLE]][%c16_i64
// CHECK: ascendc.data_copy_l2 %[[SECOND]]
func.func @arguments_are_copied(%a: !part, %b: !part) -> !whole {
  %c = asctile.concat %a, %b : !part, !part -> !whole
  return %c : !whole
}

// CHECK-LABEL: func @a_repeated_operand_is_copied
// CHECK: ascendc.duplicate_l2 %[[FIRST:[0-9]*]],
// CHECK: ascendc.data_copy_l2 %{{.*}}, %[[FIRST]],
func.func @a_repeated_operand_is_copied(%x: f32) -> !whole {
  %a = asctile.splat %x : !part
  %c = asctile.concat %a, %a : !part, !part -> !whole
  return %c : !whole
}

// CHECK-LABEL: func @a_claimed_operand_is_copied
// CHECK-COUNT-2: ascendc.data_copy_l2
func.func @a_claimed_operand_is_copied(%x: f32, %y: f32) -> (!whole, !whole) {
  %a = asctile.splat %x : !part
  %b = asctile.splat %y : !part
  %c = asctile.concat %a, %b : !part, !part -> !whole
  %d = asctile.concat %b, %a : !part, !part -> !whole
  return %c, %d : !whole, !whole
}

// CHECK-LABEL: func @each_iteration_has_its_own_result
// CHECK: ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 16xf32>
// CHECK: scf.for
// CHECK: ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 32xf32>
// CHECK: ascendc.data_copy_l2
func.func @each_iteration_has_its_own_result(%x: f32, %n: i32, %init: !whole) -> (!whole, !whole) {
  %a = asctile.splat %x : !part
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %init, %older = %init) -> (!whole, !whole) : i32 {
    %y = arith.sitofp %i : i32 to f32
    %b = asctile.splat %y : !part
    %c = asctile.concat %a, %b : !part, !part -> !whole
    scf.yield %c, %old : !whole, !whole
  }
  return %r#0, %r#1 : !whole, !whole
}

// CHECK-LABEL: func @a_few_misaligned_elements_are_copied_exactly
// CHECK: ascendc.data_copy_l2
// CHECK: scf.for %{{.*}} = %c0_i64 to %c2_i64
// CHECK: ascendc.local_tensor.set_value
func.func @a_few_misaligned_elements_are_copied_exactly(%x: f32, %y: f32) -> tensor<8xf32, #asctile.local<UB>> {
  %a = asctile.splat %x : !odd
  %b = asctile.splat %y : tensor<2xf32, #asctile.local<UB>>
  %c = asctile.concat %a, %b : !odd, tensor<2xf32, #asctile.local<UB>> -> tensor<8xf32, #asctile.local<UB>>
  return %c : tensor<8xf32, #asctile.local<UB>>
}

// CHECK-LABEL: func @a_misaligned_operand_is_gathered_first
// CHECK: ascendc.gather_l2 {{.*}}, %c22_i64
// CHECK: ascendc.gather_l2 {{.*}}, %c6_i64
func.func @a_misaligned_operand_is_gathered_first(%x: f32, %y: f32) -> tensor<22xf32, #asctile.local<UB>> {
  %a = asctile.splat %x : !odd
  %b = asctile.splat %y : !part
  %c = asctile.concat %a, %b : !odd, !part -> tensor<22xf32, #asctile.local<UB>>
  return %c : tensor<22xf32, #asctile.local<UB>>
}
