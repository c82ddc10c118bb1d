// RUN: tilewright-opt %s -ascendc-prefetch | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @stalls
// CHECK:      %[[POOL:.*]] = ascendc.local_tensor_auto {min_slots = 2 : i64, slots = 2 : i64}
// CHECK:      scf.if
// CHECK-NEXT:   global_window %{{.*}}[%arg1 : i32]
// CHECK:      scf.for %[[I:.*]] = {{.*}} iter_args(%[[NOW:.*]] = %{{.*}})
// CHECK-NEXT:   %[[CURRENT:.*]] = ascendc.slot %[[POOL]][%[[NOW]] : i32]
// CHECK:        %[[NEXT:.*]] = arith.addi %[[I]], %c64
// CHECK:        scf.if
// CHECK-NEXT:     global_window %{{.*}}[%[[NEXT]] : i32]
// CHECK-NEXT:     data_copy_l2
// CHECK-NEXT:   }
// CHECK-NOT:    data_copy_l2
// CHECK:        get_value %[[CURRENT]]
// EXAMPLE: -ascendc-prefetch -canonicalize
func.func @stalls(%p: !p, %first: i32, %m: i32) {
  %n = arith.constant 64 : i32
  %g = ascendc.global_tensor %p : !p to !g
  scf.for %i = %first to %m step %n : i32 {
    %here = ascendc.global_window %g[%i : i32] sizes(%m : i32) offsets(%i : i32) extents [64] : !g
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %here, %n : !t, !g, i32
    %v = ascendc.local_tensor.get_value %x, %first : !t, i32 -> f32
    %y = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %y, %v, %n : !t, f32, i32
    ascendc.data_copy_l2 %here, %y, %n : !g, !t, i32
  }
  return
}

// CHECK-LABEL: @reads_the_last_store
// CHECK-NOT: free_slot
func.func @reads_the_last_store(%p: !p, %first: i32, %m: i32) {
  %n = arith.constant 64 : i32
  %g = ascendc.global_tensor %p : !p to !g
  scf.for %i = %first to %m step %n : i32 {
    %here = ascendc.global_window %g[%i : i32] sizes(%m : i32) offsets(%i : i32) extents [64] : !g
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %here, %n : !t, !g, i32
    %v = ascendc.local_tensor.get_value %x, %first : !t, i32 -> f32
    %next = arith.addi %i, %n : i32
    %there = ascendc.global_window %g[%next : i32] sizes(%m : i32) offsets(%next : i32) extents [64] : !g
    ascendc.data_copy_l2 %there, %x, %n : !g, !t, i32
  }
  return
}

// CHECK-LABEL: @never_stalls
// CHECK-NOT: free_slot
func.func @never_stalls(%p: !p, %n: i32, %m: i32) {
  %g = ascendc.global_tensor %p : !p to !g
  scf.for %i = %n to %m step %n : i32 {
    %here = ascendc.global_window %g[%i : i32] sizes(%m : i32) offsets(%i : i32) extents [64] : !g
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %here, %n : !t, !g, i32
    ascendc.exp_l2 %x, %x, %n : !t, !t, i32
  }
  return
}
