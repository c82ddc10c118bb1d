// RUN: tilewright-opt %s -split-input-file -ascendc-assign-slots -ascendc-plan-memory \
// RUN:   -ascendc-insert-sync -ascendc-flush-scalar-cache \
// RUN:   | FileCheck %s --implicit-check-not=_flag --implicit-check-not=pipe_barrier

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @double_buffered
// CHECK-DAG:  set_flag <V> to <MTE2> 0{{$}}
// CHECK-DAG:  set_flag <V> to <MTE2> 1{{$}}
// CHECK-DAG:  set_flag <MTE3> to <V> 0{{$}}
// CHECK-DAG:  set_flag <MTE3> to <V> 1{{$}}
// CHECK:      scf.for
// CHECK-NEXT:   %[[TURN:.*]] = ascendc.rotation 2
// CHECK:        wait_flag <V> to <MTE2> 0[%[[TURN]] : i32]
// CHECK-NEXT:   data_copy_l2
// CHECK-NEXT:   set_flag <MTE2> to <V> 0[%[[TURN]] : i32]
// CHECK:        wait_flag <MTE2> to <V> 0[%[[TURN]] : i32]
// CHECK-NEXT:   wait_flag <MTE3> to <V> 0[%[[TURN]] : i32]
// CHECK-NEXT:   exp_l2
// CHECK-DAG:    set_flag <V> to <MTE2> 0[%[[TURN]] : i32]
// CHECK-DAG:    set_flag <V> to <MTE3> 0[%[[TURN]] : i32]
// CHECK:        wait_flag <V> to <MTE3> 0[%[[TURN]] : i32]
// CHECK-NEXT:   data_copy_l2
// CHECK-NEXT:   set_flag <MTE3> to <V> 0[%[[TURN]] : i32]
// CHECK:      {{^ *}}}
// CHECK-COUNT-4: wait_flag
func.func @double_buffered(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %m: i32) {
  %n = arith.constant 64 : i32
  %in = ascendc.global_tensor %p : !p to !g
  %out = ascendc.global_tensor %q : !p to !g
  scf.for %i = %n to %m step %n : i32 {
    %from = ascendc.global_window %in[%i : i32] sizes(%m : i32) offsets(%i : i32) extents [64] : !g
    %to = ascendc.global_window %out[%i : i32] sizes(%m : i32) offsets(%i : i32) extents [64] : !g
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %from, %n : !t, !g, i32
    %y = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %y, %x, %n : !t, !t, i32
    ascendc.data_copy_l2 %to, %y, %n : !g, !t, i32
  }
  return
}

// The store follows the load through the vector pipe, and the second load
// follows all three through the store.
// CHECK-LABEL: @implied
// CHECK: set_flag <MTE2> to <V>
// CHECK: wait_flag <MTE2> to <V>
// CHECK: set_flag <V> to <MTE3>
// CHECK: wait_flag <V> to <MTE3>
// CHECK: set_flag <MTE3> to <MTE2>
// CHECK: wait_flag <MTE3> to <MTE2>
// EXAMPLE: -ascendc-plan-memory -ascendc-insert-sync
func.func @implied(%g: !g, %n: i32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  ascendc.exp_l2 %x, %x, %n : !t, !t, i32
  ascendc.data_copy_l2 %g, %x, %n : !g, !t, i32
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  return
}

// The wait is outside the loop, which may not run.
// CHECK-LABEL: @zero_trips
// CHECK:      set_flag <MTE2> to <V>
// CHECK:      wait_flag <MTE2> to <V>
// CHECK-NEXT: scf.for
// CHECK:        pipe_barrier <V>
// CHECK-NEXT:   exp_l2
// CHECK:      pipe_barrier <V>
// CHECK-NEXT: exp_l2
func.func @zero_trips(%g: !g, %n: i32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  %y = ascendc.local_tensor_auto : !t
  scf.for %i = %n to %n step %n : i32 {
    ascendc.exp_l2 %y, %x, %n : !t, !t, i32
  }
  ascendc.exp_l2 %y, %x, %n : !t, !t, i32
  return
}

// Only a partial tile pays for the flag after its fill.
// CHECK-LABEL: @fill_of_a_partial_tile
// CHECK:      scf.if
// CHECK-NEXT:   duplicate_l2
// CHECK-NEXT:   set_flag <V> to <MTE2>
// CHECK-NEXT:   wait_flag <V> to <MTE2>
// CHECK-NEXT: }
// CHECK-NEXT: data_copy_l2
func.func @fill_of_a_partial_tile(%g: !g, %partial: i1, %n: i32, %v: f32) {
  %x = ascendc.local_tensor_auto : !t
  scf.if %partial {
    ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
  }
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  return
}

// CHECK-LABEL: @disjoint_windows
// CHECK:      set_flag <MTE3> to <MTE2>
// CHECK-NEXT: data_copy_l2
// CHECK-NEXT: wait_flag <MTE3> to <MTE2>
// CHECK-NEXT: data_copy_l2
func.func @disjoint_windows(%p: !p, %m: i32) {
  %zero = arith.constant 0 : i32
  %n = arith.constant 64 : i32
  %g = ascendc.global_tensor %p : !p to !g
  %low = ascendc.global_window %g[%zero : i32] sizes(%m : i32) offsets(%zero : i32) extents [64] : !g
  %high = ascendc.global_window %g[%n : i32] sizes(%m : i32) offsets(%n : i32) extents [64] : !g
  %x = ascendc.local_tensor_auto {exclusive} : !t
  %y = ascendc.local_tensor_auto {exclusive} : !t
  %z = ascendc.local_tensor_auto {exclusive} : !t
  ascendc.data_copy_l2 %low, %x, %n : !g, !t, i32
  ascendc.data_copy_l2 %y, %high, %n : !t, !g, i32
  ascendc.data_copy_l2 %z, %low, %n : !t, !g, i32
  return
}

// CHECK-LABEL: @scalar_write_then_load
// CHECK:      data_cache_clean
// CHECK-NEXT: global_tensor.set_value
// CHECK-NEXT: data_cache_clean
// CHECK-NEXT: set_flag <S> to <MTE2>
// CHECK:      wait_flag <S> to <MTE2>
func.func @scalar_write_then_load(%g: !g, %n: i32, %v: f32) {
  ascendc.global_tensor.set_value %g, %v : !g, f32
  %x = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  return
}

// CHECK-LABEL: @read_only_scalar
// CHECK-NOT: data_cache_clean
// CHECK: return
func.func @read_only_scalar(%g: !g) {
  %v = ascendc.global_tensor.get_value %g : !g -> f32
  return
}

// CHECK-LABEL: @atomic_mode
// CHECK:      pipe_barrier <MTE3>
// CHECK-NEXT: set_atomic_add
// CHECK-NEXT: data_copy_l2
// CHECK-NEXT: pipe_barrier <MTE3>
// CHECK-NEXT: set_atomic_none
func.func @atomic_mode(%g: !g, %n: i32) {
  %x = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %g, %x, %n : !g, !t, i32
  ascendc.set_atomic_add f32
  ascendc.data_copy_l2 %g, %x, %n : !g, !t, i32
  ascendc.set_atomic_none
  return
}

// This chip's cube core has no event to its scalar pipe.
// CHECK-LABEL: @no_such_event
// CHECK:      pipe_barrier <ALL>
// CHECK-NEXT: data_cache_clean
func.func @no_such_event(%g: !g, %n: i32) {
  %c = ascendc.local_tensor_auto : !ascendc.local_tensor<L0C, 256xf32>
  ascendc.fixpipe %g, %c, %n, %n, %n {src_rows = 16 : i64} : !g, !ascendc.local_tensor<L0C, 256xf32>, i32, i32, i32
  %v = ascendc.global_tensor.get_value %g : !g -> f32
  return
}

// -----

!t = !ascendc.local_tensor<UB, 64xf32>

// This chip orders its vector instructions itself.
module attributes {asc.compilation_arch = "c310"} {
  // CHECK-LABEL: @no_vector_barrier
  func.func @no_vector_barrier(%n: i32, %v: f32) {
    %x = ascendc.local_tensor_auto : !t
    ascendc.duplicate_l2 %x, %v, %n : !t, f32, i32
    ascendc.exp_l2 %x, %x, %n : !t, !t, i32
    return
  }
}
