// RUN: tilewright-opt %s -split-input-file -ascendc-fuse-instructions | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>

// CHECK-LABEL: @add_relu
// CHECK-NEXT: %[[Y:.*]] = ascendc.local_tensor_auto
// CHECK-NEXT: fused_l2 <AddRelu> %[[Y]], %arg0, %arg1
// CHECK-NEXT: return
// EXAMPLE: -ascendc-fuse-instructions
func.func @add_relu(%a: !t, %b: !t, %n: i32) {
  %sum = ascendc.local_tensor_auto : !t
  ascendc.add_l2 %sum, %a, %b, %n : !t, !t, !t, i32
  %y = ascendc.local_tensor_auto : !t
  ascendc.relu_l2 %y, %sum, %n : !t, !t, i32
  return
}

// CHECK-LABEL: @sum_is_read_again
// CHECK-NOT: fused_l2
func.func @sum_is_read_again(%a: !t, %b: !t, %n: i32) {
  %sum = ascendc.local_tensor_auto : !t
  ascendc.add_l2 %sum, %a, %b, %n : !t, !t, !t, i32
  %y = ascendc.local_tensor_auto : !t
  ascendc.relu_l2 %y, %sum, %n : !t, !t, i32
  ascendc.exp_l2 %a, %sum, %n : !t, !t, i32
  return
}

// CHECK-LABEL: @not_on_this_chip
// CHECK-NOT: fused_l2
func.func @not_on_this_chip(%a: !t, %b: !t, %y: !t, %n: i32) {
  %gap = ascendc.local_tensor_auto : !t
  ascendc.sub_l2 %gap, %a, %b, %n : !t, !t, !t, i32
  ascendc.exp_l2 %y, %gap, %n : !t, !t, i32
  return
}

// -----

!t = !ascendc.local_tensor<UB, 64xf32>

module attributes {asc.compilation_arch = "c310"} {
  // CHECK-LABEL: @exp_sub
  // CHECK-NEXT: fused_l2 <ExpSub> %arg2, %arg0, %arg1
  func.func @exp_sub(%a: !t, %b: !t, %y: !t, %n: i32) {
    %gap = ascendc.local_tensor_auto : !t
    ascendc.sub_l2 %gap, %a, %b, %n : !t, !t, !t, i32
    ascendc.exp_l2 %y, %gap, %n : !t, !t, i32
    return
  }
}
