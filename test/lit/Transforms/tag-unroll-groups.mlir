// RUN: tilewright-opt %s -asctile-tag-unroll-groups | FileCheck %s --check-prefixes=CHECK,SHARED
// RUN: tilewright-opt %s -asctile-tag-unroll-groups=small-groups | FileCheck %s --check-prefixes=CHECK,SMALL

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @groups
// CHECK: asctile.load {{.*}}unroll_group = 0 : i64
// SHARED: asctile.load {{.*}}unroll_group = 0 : i64
// SHARED: asctile.store {{.*}}unroll_group = 1 : i64
// SMALL: asctile.load {{.*}}unroll_group = 1 : i64
// SMALL: asctile.store {{.*}}unroll_group = 2 : i64
// EXAMPLE: -asctile-tag-unroll-groups
func.func @groups(%g: !g, %n: i32, %start: i32, %end: i32, %step: i32) {
  scf.for %i = %start to %end step %step : i32 {
    %0 = asctile.load %g[%i] : !g, !t
    %1 = asctile.load %g[%n] : !g, !t
    asctile.store %0, %g[%i] : !t, !g
  } {asctile.unroll_factor = 4 : index}
  return
}

// Numbers start again in each function, and the outer loop leaves the inner's.
// CHECK-LABEL: func @nested
// CHECK: asctile.load {{.*}}unroll_group = 2 : i64
// CHECK: asctile.load {{.*}}unroll_group = 0 : i64
// CHECK: asctile.store {{.*}}unroll_group = 1 : i64
func.func @nested(%g: !g, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %0 = asctile.load %g[%i] : !g, !t
    scf.for %j = %n to %n step %n : i32 {
      %1 = asctile.load %g[%j] : !g, !t
      asctile.store %1, %g[%j] : !t, !g
    } {asctile.unroll_factor = 2}
  } {asctile.unroll_factor = 2}
  return
}

// CHECK-LABEL: func @plain_loop
// CHECK-NOT: unroll_group
func.func @plain_loop(%g: !g, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %0 = asctile.load %g[%i] : !g, !t
    asctile.store %0, %g[%i] : !t, !g
  }
  return
}
