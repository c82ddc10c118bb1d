// RUN: tilewright-opt %s -ascendc-coalesce-copies | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @accumulate
// CHECK:      %[[SUM:.*]] = ascendc.local_tensor_auto
// CHECK:      scf.for
// CHECK-NEXT:   add_l2 %[[SUM]], %[[SUM]], %arg0
// CHECK-NEXT: }
// EXAMPLE: -ascendc-coalesce-copies
func.func @accumulate(%x: !t, %v: f32, %start: i32, %end: i32, %step: i32) {
  %n = arith.constant 64 : i32
  %sum = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %sum, %v, %n : !t, f32, i32
  scf.for %i = %start to %end step %step : i32 {
    %next = ascendc.local_tensor_auto : !t
    ascendc.add_l2 %next, %sum, %x, %n : !t, !t, !t, i32
    ascendc.data_copy_l2 %sum, %next, %n : !t, !t, i32
  }
  return
}

// CHECK-LABEL: @old_value_is_still_needed
// CHECK: data_copy_l2
func.func @old_value_is_still_needed(%x: !t, %v: f32) {
  %n = arith.constant 64 : i32
  %old = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %old, %v, %n : !t, f32, i32
  %new = ascendc.local_tensor_auto : !t
  ascendc.add_l2 %new, %old, %x, %n : !t, !t, !t, i32
  ascendc.add_l2 %x, %old, %new, %n : !t, !t, !t, i32
  ascendc.data_copy_l2 %old, %new, %n : !t, !t, i32
  return
}

// CHECK-LABEL: @source_is_still_needed
// CHECK: data_copy_l2
func.func @source_is_still_needed(%x: !t, %v: f32) {
  %n = arith.constant 64 : i32
  %a = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  %b = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %b, %a, %n : !t, !t, i32
  ascendc.exp_l2 %b, %b, %n : !t, !t, i32
  ascendc.add_l2 %x, %a, %b, %n : !t, !t, !t, i32
  return
}

// The next iteration copies the source again.
// CHECK-LABEL: @source_is_outside_the_loop
// CHECK: data_copy_l2
func.func @source_is_outside_the_loop(%v: f32) {
  %n = arith.constant 64 : i32
  %a = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  scf.for %i = %n to %n step %n : i32 {
    %b = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %b, %a, %n : !t, !t, i32
    ascendc.exp_l2 %b, %b, %n : !t, !t, i32
  }
  return
}

// CHECK-LABEL: @there_and_back
// CHECK-NOT: data_copy_l2
func.func @there_and_back(%v: f32) {
  %n = arith.constant 64 : i32
  %a = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  scf.for %i = %n to %n step %n : i32 {
    %b = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %b, %a, %n : !t, !t, i32
    ascendc.local_tensor.set_value %b, %i, %v : !t, i32, f32
    ascendc.data_copy_l2 %a, %b, %n : !t, !t, i32
  }
  return
}
