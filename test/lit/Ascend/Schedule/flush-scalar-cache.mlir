// RUN: tilewright-opt %s -ascendc-flush-scalar-cache | FileCheck %s --implicit-check-not=data_cache_clean

!t = !ascendc.local_tensor<UB, 64xf32>
!g = !ascendc.global_tensor<f32>
!p = memref<*xf32, 22>

// CHECK-LABEL: @reads_and_writes
// CHECK:      %[[IN:.*]] = ascendc.global_tensor %arg0
// CHECK-NEXT: %[[OUT:.*]] = ascendc.global_tensor %arg1
// CHECK-NEXT: get_value %[[IN]]
// CHECK-NEXT: data_cache_clean %[[OUT]]
// CHECK-NEXT: set_value %[[OUT]]
// CHECK-NEXT: data_cache_clean %[[OUT]]
// EXAMPLE: -ascendc-flush-scalar-cache
func.func @reads_and_writes(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}) {
  %in = ascendc.global_tensor %p : !p to !g
  %out = ascendc.global_tensor %q : !p to !g
  %v = ascendc.global_tensor.get_value %in : !g -> f32
  ascendc.global_tensor.set_value %out, %v : !g, f32
  return
}

// The transfer may write the array that is read.
// CHECK-LABEL: @may_alias
// CHECK:      data_copy_l2
// CHECK-NEXT: data_cache_clean %[[IN:[0-9]+]]
// CHECK-NEXT: get_value %[[IN]]
func.func @may_alias(%p: !p, %q: !p, %x: !t, %n: i32) {
  %in = ascendc.global_tensor %p : !p to !g
  %out = ascendc.global_tensor %q : !p to !g
  ascendc.data_copy_l2 %out, %x, %n : !g, !t, i32
  %v = ascendc.global_tensor.get_value %in : !g -> f32
  return
}

// CHECK-LABEL: @transfers_only
func.func @transfers_only(%g: !g, %x: !t, %n: i32) {
  ascendc.data_copy_l2 %g, %x, %n : !g, !t, i32
  ascendc.data_copy_l2 %x, %g, %n : !t, !g, i32
  return
}
