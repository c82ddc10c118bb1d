// RUN: tilewright-opt %s -asctile-partition-cores -asctile-separate-cores -canonicalize | FileCheck %s

!p = memref<*xf32, 22>
!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @both
// CHECK-NEXT: ascendc.core_region <Cube> {
// CHECK-NOT:    <UB>
// CHECK:        asctile.matmul
// CHECK-NEXT:   asctile.store_fixpipe
// CHECK-NEXT: }
// CHECK-NEXT: ascendc.core_region <Vector> {
// CHECK-NOT:    <L0
// CHECK:        asctile.load {{.*}}<UB>
// CHECK-NEXT:   math.exp
// CHECK-NEXT:   asctile.store %
// CHECK-NEXT: }
// EXAMPLE: -asctile-partition-cores -canonicalize -asctile-separate-cores -canonicalize
func.func @both(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %a = asctile.load %in[%c0, %c0] : !g, !a
  %b = asctile.load %in[%c0, %c0] : !g, !b
  %product = asctile.matmul %a, %b : !a, !b -> !c
  %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
  %e = math.exp %t : !t
  asctile.store %e, %out[%c0, %c0] : !t, !g
  return
}

// CHECK-LABEL: func @each_has_the_loop
// CHECK: core_region <Cube>
// CHECK:   scf.for %{{.*}} = %c0_i32 to %c256_i32 step %c32_i32
// CHECK:     asctile.matmul
// CHECK: core_region <Vector>
// CHECK:   scf.for %{{.*}} = %c0_i32 to %c256_i32 step %c32_i32
// CHECK-NEXT: asctile.load {{.*}}<UB>
func.func @each_has_the_loop(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %n = arith.constant 256 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  scf.for %i = %c0 to %n step %c32 : i32 {
    %a = asctile.load %in[%i, %c0] : !g, !a
    %b = asctile.load %in[%c0, %c0] : !g, !b
    %product = asctile.matmul %a, %b : !a, !b -> !c
    %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
    asctile.store %t, %out[%i, %c0] : !t, !g
  }
  return
}

// Both cores have the counter, but the cube core has no other use for the sum.
// CHECK-LABEL: func @a_carried_value_is_no_counter
// CHECK: core_region <Cube>
// CHECK-NOT: iter_args
// CHECK:   asctile.assert {{.*}} "counter"
// CHECK-NOT: "sum"
// CHECK: core_region <Vector>
// CHECK:   asctile.assert {{.*}} "sum"
func.func @a_carried_value_is_no_counter(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %end = scf.for %i = %c0 to %n step %c32 iter_args(%sum = %c32) -> i32 : i32 {
    %is_inside = arith.cmpi slt, %i, %n : i32
    asctile.assert %is_inside, "counter" : i1
    %is_small = arith.cmpi slt, %sum, %n : i32
    asctile.assert %is_small, "sum" : i1
    %a = asctile.load %in[%i, %c0] : !g, !a
    %b = asctile.load %in[%c0, %c0] : !g, !b
    %product = asctile.matmul %a, %b : !a, !b -> !c
    %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
    asctile.store %t, %out[%sum, %c0] : !t, !g
    %next = arith.addi %sum, %i : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: func @vector_only
// CHECK-NOT: core_region
func.func @vector_only(%p: !p, %n: i32) {
  %g = asctile.tensor %p(%n) : !p, !g
  %t = asctile.load %g[%n, %n] : !g, !t
  asctile.store %t, %g[%n, %n] : !t, !g
  return
}
