// RUN: tilewright-opt %s -asctile-partition-cores -asctile-pipeline-cores -asctile-insert-cross-core-sync | FileCheck %s

!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>

// Each step has its own window, so only the read of it must wait.
// CHECK-LABEL: @one_way
// CHECK-NOT: cross_core
// CHECK: asctile.store_fixpipe
// CHECK-NEXT: cross_core_set_flag <Vector> <ALL> 10
// CHECK-NEXT: cross_core_wait_flag <Cube> <ALL> 10
// CHECK-NEXT: cross_core_set_flag <Cube> <ALL> 9
// CHECK-NEXT: cross_core_wait_flag <Vector> <ALL> 9
// CHECK-NEXT: asctile.load
// CHECK-NOT: cross_core
// EXAMPLE: -asctile-partition-cores -asctile-insert-cross-core-sync
func.func @one_way(%p: memref<*xf32, 22>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !g
  scf.for %i = %c0 to %n step %c32 : i32 {
    %sums = asctile.accumulator : !c
    asctile.store_fixpipe %sums, %g[%i, %c0] : !c, !g
    %t = asctile.load %g[%i, %c0] : !g, !t
    asctile.store %t, %g[%i, %c0] : !t, !g
  }
  return
}

// With one window, the next step's store must wait as well.
// CHECK-LABEL: @both_ways
// CHECK: scf.for
// CHECK: cross_core_wait_flag <Vector>
// CHECK-NEXT: asctile.store_fixpipe
// CHECK: cross_core_wait_flag <Vector>
// CHECK-NEXT: asctile.load
func.func @both_ways(%p: memref<*xf32, 22>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !g
  scf.for %i = %c0 to %n step %c32 : i32 {
    %sums = asctile.accumulator : !c
    asctile.store_fixpipe %sums, %g[%c0, %c0] : !c, !g
    %t = asctile.load %g[%c0, %c0] : !g, !t
    asctile.store %t, %g[%c0, %c0] : !t, !g
  }
  return
}

// Two arguments may be one array, so the loop must keep its order.
// CHECK-LABEL: @may_alias
// CHECK-NOT: hivm.loop_core_type
// CHECK: cross_core_wait_flag <Vector> <ALL>
// CHECK-NOT: hivm.loop_core_type
func.func @may_alias(%p: memref<*xf32, 22>, %q: memref<*xf32, 22>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %in = asctile.tensor %p(%n) : memref<*xf32, 22>, !g
  %out = asctile.tensor %q(%n) : memref<*xf32, 22>, !g
  scf.for %i = %c0 to %n step %c32 : i32 {
    %a = asctile.load %in[%i, %c0] : !g, !a
    %b = asctile.load %in[%i, %c0] : !g, !b
    %sums = asctile.matmul %a, %b : !a, !b -> !c
    %t = asctile.copy_fixpipe %sums[%c0, %c0] : !c, !t
    asctile.store %t, %out[%i, %c0] : !t, !g
  }
  return
}

// CHECK-LABEL: @cube_only
// CHECK-NOT: cv_ratio
// CHECK-NOT: cross_core
func.func @cube_only(%p: memref<*xf32, 22>, %n: i32) {
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !g
  %sums = asctile.accumulator : !c
  asctile.store_fixpipe %sums, %g[%n, %n] : !c, !g
  return
}
