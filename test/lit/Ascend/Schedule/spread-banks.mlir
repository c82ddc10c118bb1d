// RUN: tilewright-opt %s -split-input-file -ascendc-spread-banks -ascendc-plan-memory | FileCheck %s

!t = !ascendc.local_tensor<UB, 1024xf32>

// CHECK-LABEL: @two_sources
// CHECK:      local_tensor_auto {address = 0 :
// CHECK-NEXT: local_tensor_auto {address = 4352 :
// CHECK-NEXT: local_tensor_auto {address = 8704 :
// EXAMPLE: -ascendc-spread-banks
func.func @two_sources(%n: i32) {
  %x = ascendc.local_tensor_auto : !t
  %y = ascendc.local_tensor_auto : !t
  %z = ascendc.local_tensor_auto : !t
  ascendc.add_l2 %z, %x, %y, %n : !t, !t, !t, i32
  return
}

// -----

!t = !ascendc.local_tensor<UB, 1024xf32>

module attributes {asc.compilation_arch = "c310"} {
  // CHECK-LABEL: @no_conflicts_on_this_chip
  // CHECK-SAME: UB = 12288
  func.func @no_conflicts_on_this_chip(%n: i32) {
    %x = ascendc.local_tensor_auto : !t
    %y = ascendc.local_tensor_auto : !t
    %z = ascendc.local_tensor_auto : !t
    ascendc.add_l2 %z, %x, %y, %n : !t, !t, !t, i32
    return
  }
}
