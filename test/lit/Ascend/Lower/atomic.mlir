// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asclower-atomic -canonicalize -cse | FileCheck %s

!g = tensor<?xf32, #asctile.global>
!t = tensor<60xf32, #asctile.local<UB>>

// CHECK-LABEL: func @each_kind
// CHECK-NEXT: ascendc.set_atomic_add f32
// CHECK-NEXT: asctile.store %arg0, %arg1[%arg2]
// CHECK-NEXT: ascendc.set_atomic_none
// CHECK-NEXT: ascendc.set_atomic_max f32
// CHECK-NEXT: asctile.store
// CHECK-NEXT: ascendc.set_atomic_none
// CHECK-NEXT: ascendc.set_atomic_min f32
// CHECK-NEXT: asctile.store
// CHECK-NEXT: ascendc.set_atomic_none
// CHECK-NEXT: asctile.store
// CHECK-NEXT: return
// EXAMPLE: -asclower-atomic
func.func @each_kind(%t: !t, %g: !g, %i: i32) {
  asctile.atomic_rmw <Add> %t, %g[%i] : !t, !g
  asctile.atomic_rmw <Max> %t, %g[%i] : !t, !g
  asctile.atomic_rmw <Min> %t, %g[%i] : !t, !g
  asctile.store %t, %g[%i] : !t, !g
  return
}
