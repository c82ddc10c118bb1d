// RUN: tilewright-opt %s -ascendc-place-carried-tiles -verify-diagnostics -split-input-file | FileCheck %s

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @swap
// CHECK:      %[[A:.*]] = ascendc.local_tensor_auto
// CHECK-NEXT: %[[B:.*]] = ascendc.local_tensor_auto
// CHECK:      scf.for %{{[^ ]*}} = %{{[^ ]*}} to %{{[^ ]*}} step %{{[^ ]*}} : i32 {
// CHECK-NEXT:   %[[ASIDE:.*]] = ascendc.local_tensor_auto
// CHECK:        data_copy_l2 %[[ASIDE]], %[[B]]
// CHECK:        data_copy_l2 %[[B]], %[[A]]
// CHECK:        data_copy_l2 %[[A]], %[[ASIDE]]
// CHECK:      data_copy_l2 %arg0, %[[A]]
func.func @swap(%out: !g, %n: i32, %v: f32) {
  %a = ascendc.local_tensor_auto : !t
  %b = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  ascendc.duplicate_l2 %b, %v, %n : !t, f32, i32
  %r, %s = scf.for %i = %n to %n step %n iter_args(%x = %a, %y = %b) -> (!t, !t) : i32 {
    scf.yield %y, %x : !t, !t
  }
  ascendc.data_copy_l2 %out, %r, %n : !g, !t, i32
  return
}

// CHECK-LABEL: @initial_value_outlives_the_loop
// CHECK:      %[[A:.*]] = ascendc.local_tensor_auto
// CHECK:      %[[CARRIED:.*]] = ascendc.local_tensor_auto
// CHECK:      data_copy_l2 %[[CARRIED]], %[[A]]
// CHECK-NEXT: scf.for
// CHECK:        exp_l2 %[[NEXT:.*]], %[[CARRIED]]
// CHECK:        data_copy_l2 %[[CARRIED]], %[[NEXT]]
// CHECK-NEXT: } {kept}
// CHECK:      add_l2 %{{.*}}, %[[A]], %[[CARRIED]]
// EXAMPLE: -ascendc-place-carried-tiles
func.func @initial_value_outlives_the_loop(%n: i32, %v: f32, %start: i32, %end: i32, %step: i32) {
  %a = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  %r = scf.for %i = %start to %end step %step iter_args(%x = %a) -> !t : i32 {
    %next = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %next, %x, %n : !t, !t, i32
    scf.yield %next : !t
  } {kept}
  %sum = ascendc.local_tensor_auto : !t
  ascendc.add_l2 %sum, %a, %r, %n : !t, !t, !t, i32
  return
}

// A branch that leaves the tile alone copies nothing.
// CHECK-LABEL: @conditional_update
// CHECK:      %[[A:.*]] = ascendc.local_tensor_auto
// CHECK:      scf.if %arg1 {
// CHECK:        data_copy_l2 %[[A]]
// CHECK-NEXT: } else {
// CHECK-NEXT: }
// CHECK-NEXT: data_copy_l2 %arg0, %[[A]]
func.func @conditional_update(%out: !g, %c: i1, %n: i32, %v: f32) {
  %a = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  %r = scf.if %c -> !t {
    %b = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %b, %a, %n : !t, !t, i32
    scf.yield %b : !t
  } else {
    scf.yield %a : !t
  }
  ascendc.data_copy_l2 %out, %r, %n : !g, !t, i32
  return
}

// CHECK-LABEL: @while_and_select
// CHECK-NOT: arith.select
// CHECK:     scf.while : () -> () {
// CHECK:       scf.condition(%arg1){{$}}
// CHECK:       scf.if %arg1 {
func.func @while_and_select(%out: !g, %c: i1, %n: i32, %v: f32) {
  %a = ascendc.local_tensor_auto : !t
  %b = ascendc.local_tensor_auto : !t
  ascendc.duplicate_l2 %a, %v, %n : !t, f32, i32
  ascendc.duplicate_l2 %b, %v, %n : !t, f32, i32
  %r = scf.while (%x = %a) : (!t) -> !t {
    scf.condition(%c) %x : !t
  } do {
  ^bb0(%y: !t):
    %z = arith.select %c, %y, %b : !t
    scf.yield %z : !t
  }
  ascendc.data_copy_l2 %out, %r, %n : !g, !t, i32
  return
}

// CHECK-LABEL: @prefetch
// CHECK:      %[[POOL:.*]] = ascendc.local_tensor_auto {min_slots = 2 : i64, slots = 2 : i64}
// CHECK-NEXT: %[[FIRST:.*]] = ascendc.free_slot()
// CHECK:      scf.for {{.*}} iter_args(%[[NOW:.*]] = %[[FIRST]]) -> (i32)
// CHECK-NEXT:   %[[CURRENT:.*]] = ascendc.slot %[[POOL]][%[[NOW]] : i32]
// CHECK-NEXT:   %[[NEXT:.*]] = ascendc.free_slot(%[[NOW]]) {live = 1 : i64}
// CHECK-NEXT:   %[[SLOT:.*]] = ascendc.slot %[[POOL]][%[[NEXT]] : i32]
// CHECK-NEXT:   data_copy_l2 %[[SLOT]], %arg0
// CHECK-NEXT:   data_copy_l2 %arg0, %[[CURRENT]]
// CHECK-NEXT:   scf.yield %[[NEXT]] : i32
func.func @prefetch(%g: !g, %n: i32) {
  %first = ascendc.local_tensor_auto : !t
  ascendc.data_copy_l2 %first, %g, %n : !t, !g, i32
  %r = scf.for %i = %n to %n step %n iter_args(%current = %first) -> !t : i32 {
    %next = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %next, %g, %n : !t, !g, i32
    ascendc.data_copy_l2 %g, %current, %n : !g, !t, i32
    scf.yield %next : !t
  }
  return
}

// CHECK-LABEL: func @scalars_stay
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @scalars_stay(%c: i1, %x: f32, %y: f32) -> f32 {
  %0 = arith.select %c, %x, %y : f32
  return %0 : f32
}

// -----

!l1 = !ascendc.local_tensor<L1, 256xf16>

// expected-note @below {{the tile comes from here}}
func.func @argument_in_l1(%a: !l1, %c: i1) -> !l1 {
  %b = ascendc.local_tensor_auto : !l1
  // expected-error @below {{a tile in L1 can pass through a loop or a branch only if}}
  %r = arith.select %c, %a, %b : !l1
  return %r : !l1
}
