// RUN: tilewright-opt %s -asctile-densify-unroll-groups | FileCheck %s --implicit-check-not=unroll_group

!p = memref<*xf32, 22>
!g = tensor<?xf32, #asctile.global>
!g2 = tensor<?x?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @gathers
// CHECK-NEXT: %[[A:.*]] = asctile.load %arg0[%arg2]
// CHECK-NEXT: %[[B:.*]] = asctile.load %arg0[%arg3]
// CHECK-NEXT: asctile.relu %[[A]]
// CHECK-NEXT: asctile.relu %[[B]]
// CHECK-NEXT: asctile.store %[[A]]
// CHECK-NEXT: asctile.store %[[B]]
// EXAMPLE: -asctile-densify-unroll-groups
func.func @gathers(%x: !g, %y: !g, %i: i32, %j: i32) {
  %0 = asctile.load %x[%i] {asctile.unroll_group = 0} : !g, !t
  %1 = asctile.relu %0 : !t
  %2 = asctile.load %x[%j] {asctile.unroll_group = 0} : !g, !t
  asctile.store %0, %y[%i] {asctile.unroll_group = 1} : !t, !g
  %3 = asctile.relu %2 : !t
  asctile.store %2, %y[%j] {asctile.unroll_group = 1} : !t, !g
  return
}

// CHECK-LABEL: func @arguments_may_alias
// CHECK: asctile.store
// CHECK-NEXT: asctile.load
func.func @arguments_may_alias(%x: !g, %y: !g, %t: !t, %i: i32, %j: i32) {
  asctile.store %t, %y[%i] : !t, !g
  %0 = asctile.load %x[%j] {asctile.unroll_group = 0} : !g, !t
  return
}

// CHECK-LABEL: func @distinct_arguments
// CHECK: asctile.load
// CHECK: asctile.store
func.func @distinct_arguments(%p: !p {asctile.noalias}, %q: !p, %t: !t, %i: i32) {
  %x = asctile.tensor %p(%i) : !p, !g
  %y = asctile.tensor %q(%i) : !p, !g
  asctile.store %t, %y[%i] : !t, !g
  %0 = asctile.load %x[%i] {asctile.unroll_group = 0} : !g, !t
  return
}

// The first load passes the store, and the second, which overlaps it, does not.
// CHECK-LABEL: func @second_view
// CHECK: %[[NEXT:.*]] = arith.addi %arg2, %c32
// CHECK: asctile.load %{{.*}}[%[[NEXT]]]
// CHECK-NEXT: asctile.store
// CHECK-NEXT: asctile.load
func.func @second_view(%p: !p, %t: !t, %i: i32, %n: i32) {
  %c31 = arith.constant 31 : i32
  %c32 = arith.constant 32 : i32
  %x = asctile.tensor %p(%n) : !p, !g
  %y = asctile.tensor %p(%i) : !p, !g
  %last = arith.addi %i, %c31 : i32
  %next = arith.addi %i, %c32 : i32
  asctile.store %t, %y[%i] : !t, !g
  %0 = asctile.load %x[%next] {asctile.unroll_group = 0} : !g, !t
  %1 = asctile.load %x[%last] {asctile.unroll_group = 0} : !g, !t
  return
}

// CHECK-LABEL: func @nested_atomic_scalar_and_unknown
// CHECK: scf.if
// CHECK: }
// CHECK-NEXT: asctile.load
// CHECK-NEXT: asctile.atomic_rmw
// CHECK-NEXT: asctile.load
// CHECK-NEXT: asctile.sync_all
// CHECK-NEXT: asctile.load
// CHECK-NEXT: asctile.store
// CHECK-NEXT: asctile.get_value
func.func @nested_atomic_scalar_and_unknown(%x: !g, %t: !t, %i: i32, %if: i1, %v: f32) {
  scf.if %if {
    asctile.set_value %v, %x[%i] : f32, !g
  }
  %0 = asctile.load %x[%i] {asctile.unroll_group = 0} : !g, !t
  asctile.atomic_rmw <Add> %t, %x[%i] : !t, !g
  %1 = asctile.load %x[%i] {asctile.unroll_group = 0} : !g, !t
  asctile.sync_all
  %2 = asctile.load %x[%i] {asctile.unroll_group = 0} : !g, !t
  asctile.store %t, %x[%i] {asctile.unroll_group = 1} : !t, !g
  %3 = asctile.get_value %x[%i] : !g
  return
}

// CHECK-LABEL: func @overlapping_stores
// CHECK-NEXT: asctile.store %arg1
// CHECK-NEXT: asctile.store %arg2
func.func @overlapping_stores(%x: !g, %t: !t, %u: !t, %i: i32) {
  asctile.store %t, %x[%i] {asctile.unroll_group = 0} : !t, !g
  asctile.store %u, %x[%i] : !t, !g
  return
}

// CHECK-LABEL: func @accumulator
// CHECK: asctile.store
// CHECK-NEXT: asctile.matmul_acc
func.func @accumulator(%x: !g2, %a: !a, %b: !b, %i: i32) {
  %acc = asctile.accumulator : !c
  asctile.store %acc, %x[%i, %i] {asctile.unroll_group = 0} : !c, !g2
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  return
}
