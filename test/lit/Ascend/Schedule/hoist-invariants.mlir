// RUN: tilewright-opt %s -ascendc-hoist-invariants -split-input-file | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @load_and_fill
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %arg2, %arg3
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK-NEXT:   data_copy_l2
// CHECK-NEXT:   duplicate_l2
// CHECK-NEXT:   add_l2
// CHECK-NEXT: }
// CHECK-NEXT: scf.for
// CHECK-NEXT:   global_window
// CHECK-NEXT:   data_copy_l2
// EXAMPLE: -ascendc-hoist-invariants
func.func @load_and_fill(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32, %m: i32, %v: f32) {
  %in = ascendc.global_tensor %p : !p to !g
  %out = ascendc.global_tensor %q : !p to !g
  scf.for %i = %n to %m step %n : i32 {
    %from = ascendc.global_window %in[%n : i32] sizes(%m : i32) offsets(%n : i32) extents [64] : !g
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %from, %n : !t, !g, i32
    %one = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %one, %v, %n : !t, f32, i32
    %y = ascendc.local_tensor_auto : !t
    ascendc.add_l2 %y, %x, %one, %n : !t, !t, !t, i32
    %to = ascendc.global_window %out[%i : i32] sizes(%m : i32) offsets(%i : i32) extents [64] : !g
    ascendc.data_copy_l2 %to, %y, %n : !g, !t, i32
  }
  return
}

// CHECK-LABEL: @array_may_be_written
// CHECK-NOT: data_copy_l2
// CHECK:     scf.for
func.func @array_may_be_written(%p: !p, %q: !p, %n: i32) {
  %in = ascendc.global_tensor %p : !p to !g
  %out = ascendc.global_tensor %q : !p to !g
  scf.for %i = %n to %n step %n : i32 {
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %in, %n : !t, !g, i32
    ascendc.data_copy_l2 %out, %x, %n : !g, !t, i32
  }
  return
}

// CHECK-LABEL: @updated_in_the_loop
// CHECK-NOT: duplicate_l2
// CHECK-NOT: exp_l2
// CHECK:     scf.for
func.func @updated_in_the_loop(%out: !g, %n: i32, %v: f32) {
  %sum = ascendc.local_tensor_auto : !t
  scf.for %i = %n to %n step %n : i32 {
    %x = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
    ascendc.local_tensor.set_value %x, %i, %v : !t, i32, f32
    %y = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %y, %sum, %n : !t, !t, i32
    ascendc.add_l2 %sum, %x, %y, %n : !t, !t, !t, i32
  }
  return
}

// -----

!t = !ascendc.local_tensor<UB, 20000xf32>

// Three such tiles do not fit together.
// CHECK-LABEL: @no_room
// CHECK-NOT: duplicate_l2
// CHECK:     scf.for
func.func @no_room(%n: i32, %v: f32) {
  %sum = ascendc.local_tensor_auto : !t
  scf.for %i = %n to %n step %n : i32 {
    %x = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
    ascendc.add_l2 %sum, %sum, %x, %n : !t, !t, !t, i32
    %y = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %y, %v, %n : !t, f32, i32
    ascendc.add_l2 %sum, %sum, %y, %n : !t, !t, !t, i32
  }
  return
}
