// RUN: tilewright-opt %s -ascendc-compute-in-place | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// The stored result stays apart from the loaded input.
// CHECK-LABEL: @chain
// CHECK:      %[[X:.*]] = ascendc.local_tensor_auto
// CHECK:      exp_l2 %[[X]], %[[X]]
// CHECK-NEXT: add_l2 %[[X]], %[[X]], %[[X]]
// CHECK-NEXT: %[[Y:.*]] = ascendc.local_tensor_auto
// CHECK-NEXT: exp_l2 %[[Y]], %[[X]]
// EXAMPLE: -ascendc-compute-in-place
func.func @chain(%g: !g, %n: i32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  %a = ascendc.local_tensor_auto : !t
  ascendc.exp_l2 %a, %x, %n : !t, !t, i32
  %b = ascendc.local_tensor_auto : !t
  ascendc.add_l2 %b, %a, %a, %n : !t, !t, !t, i32
  %y = ascendc.local_tensor_auto : !t
  ascendc.exp_l2 %y, %b, %n : !t, !t, i32
  ascendc.data_copy_l2 %g, %y, %n : !g, !t, i32
  return
}

// CHECK-LABEL: @input_lives_on
// CHECK-COUNT-3: ascendc.local_tensor_auto
func.func @input_lives_on(%out: !t, %n: i32, %v: f32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
  %a = ascendc.local_tensor_auto : !t
  ascendc.exp_l2 %a, %x, %n : !t, !t, i32
  scf.for %i = %n to %n step %n : i32 {
    %b = ascendc.local_tensor_auto : !t
    ascendc.add_l2 %b, %a, %x, %n : !t, !t, !t, i32
  }
  return
}

// CHECK-LABEL: @not_lane_by_lane
// CHECK-COUNT-2: ascendc.local_tensor_auto
func.func @not_lane_by_lane(%offsets: !ascendc.local_tensor<UB, 64xi32>, %n: i32, %v: f32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
  %y = ascendc.local_tensor_auto : !t
  ascendc.gather_l2 %y, %x, %offsets, %n, %n : !t, !t, !ascendc.local_tensor<UB, 64xi32>, i32, i32
  return
}
