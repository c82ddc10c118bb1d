// RUN: tilewright-opt %s -ascendc-assign-slots | FileCheck %s
// RUN: tilewright-opt %s -ascendc-assign-slots=multi-buffer=false | FileCheck %s --check-prefix=OFF

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// OFF-NOT: ascendc.rotation

// CHECK-LABEL: @rolled
// CHECK:      scf.for
// CHECK-NEXT:   %[[TURN:.*]] = ascendc.rotation 2
// CHECK-NEXT:   %[[X:.*]] = ascendc.local_tensor_auto {exclusive, min_slots = 1 : i64, slots = 2 : i64}
// CHECK-NEXT:   ascendc.slot %[[X]][%[[TURN]] : i32]
// CHECK:        ascendc.local_tensor_auto :
// CHECK:        %[[Y:.*]] = ascendc.local_tensor_auto {exclusive, min_slots = 1 : i64, slots = 2 : i64}
// CHECK-NEXT:   ascendc.slot %[[Y]][%[[TURN]] : i32]
// EXAMPLE: -ascendc-assign-slots
func.func @rolled(%g: !g, %n: i32, %start: i32, %end: i32, %step: i32) {
  scf.for %i = %start to %end step %step : i32 {
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
    %temporary = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %temporary, %x, %n : !t, !t, i32
    %y = ascendc.local_tensor_auto : !t
    ascendc.exp_l2 %y, %temporary, %n : !t, !t, i32
    ascendc.data_copy_l2 %g, %y, %n : !g, !t, i32
  }
  return
}

// CHECK-LABEL: @unrolled
// CHECK-NOT: ascendc.rotation
// CHECK-COUNT-2: ascendc.local_tensor_auto {exclusive} :
func.func @unrolled(%g: !g, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %x = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
    ascendc.data_copy_l2 %g, %x, %n : !g, !t, i32
    %y = ascendc.local_tensor_auto : !t
    ascendc.data_copy_l2 %y, %g, %n : !t, !g, i32
    ascendc.data_copy_l2 %g, %y, %n : !g, !t, i32
  } {asctile.unrolled_by = 2 : index}
  return
}
