// RUN: tilewright-opt %s -ascendc-assign-slots -ascendc-plan-memory -split-input-file -verify-diagnostics | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @reuse
// CHECK-SAME: ascendc.memory = {UB = 512 : i64}
// CHECK: address = 0 :
// CHECK: address = 256 :
// CHECK: address = 0 :
// EXAMPLE: -ascendc-plan-memory
func.func @reuse(%n: i32, %v: f32) {
  %a = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  %b = ascendc.local_tensor_auto : !t
  ascendc.exp_l2 %b, %a, %n : !t, !t, i32
  %c = ascendc.local_tensor_auto : !t
  ascendc.exp_l2 %c, %b, %n : !t, !t, i32
  return
}

// The next iteration reads %a again, through a view.
// CHECK-LABEL: @live_throughout_a_loop
// CHECK-SAME: ascendc.memory = {UB = 768 : i64}
func.func @live_throughout_a_loop(%n: i32, %v: f32) {
  %a = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 64xi32>
  %view = ascendc.reinterpret_cast %a : !ascendc.local_tensor<UB, 64xi32> to !t
  ascendc.duplicate_l2 %view, %v, %n : !t, f32, i32
  scf.for %i = %n to %n step %n : i32 {
    %b = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %b, %view, %n : !t, !t, i32
    %c = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %c, %b, %n : !t, !t, i32
  }
  return
}

// CHECK-LABEL: @shared_by_the_cores
// CHECK-SAME: ascendc.memory = {UB = 512 : i64}
func.func @shared_by_the_cores(%n: i32, %v: f32) {
  %shared = ascendc.local_tensor_auto : !t
  ascendc.core_region <Vector> {
    ascendc.duplicate_l2 %shared, %v, %n : !t, f32, i32
    %own = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %own, %v, %n : !t, f32, i32
  }
  return
}

// -----

!t = !ascendc.local_tensor<UB, 12288xf32>
!g = !ascendc.global_tensor<f32>

// Three tiles of 48 KiB fit, and four do not: the result's second slot goes.
// CHECK-LABEL: @gives_up_a_slot
// CHECK-SAME: ascendc.memory = {UB = 147456 : i64}
// CHECK: ascendc.local_tensor_auto {address = 0 : i64, slots = 2 : i64}
// CHECK: ascendc.local_tensor_auto {address = 98304 : i64} :
// CHECK-NEXT: exp_l2
func.func @gives_up_a_slot(%g: !g, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
    %y = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %y, %x, %n : !t, !t, i32
    ascendc.data_copy_l2 %g, %y, %n : !g, !t, i32
  }
  return
}

// -----

!t = !ascendc.local_tensor<UB, 32768xf32>
!g = !ascendc.global_tensor<f32>

// CHECK-LABEL: @overwrites_its_input
// CHECK-COUNT-2: ascendc.local_tensor_auto {address = 0 : i64} :
func.func @overwrites_its_input(%g: !g, %n: i32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  %y = ascendc.local_tensor_auto : !t
  ascendc.exp_l2 %y, %x, %n : !t, !t, i32
  ascendc.data_copy_l2 %g, %y, %n : !g, !t, i32
  return
}

// -----

!t = !ascendc.local_tensor<UB, 32768xf32>
!half = !ascendc.local_tensor<UB, 32768xf16>

func.func @overflow(%n: i32, %v: f32) {
  // expected-error @below {{UB overflow: the kernel needs 196608 bytes, and 188160 are available}}
  // expected-note @below {{a live tile of 131072 bytes is made here}}
  %x = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
  // expected-note @below {{a live tile of 65536 bytes is made here}}
  %y = ascendc.local_tensor_auto : !half
  ascendc.cast_l2 <CAST_RINT> %y, %x, %n : !half, !t, i32
  return
}
