// RUN: tilewright-opt %s --native-check-undefined | FileCheck %s
// RUN: tilewright-opt %s --native-check-undefined --native-keep-only-checks \
// RUN:   | FileCheck %s --check-prefix=ONLY
// RUN: tilewright-opt %s --native-check-undefined=check-nan | FileCheck %s --check-prefix=NAN

!p = memref<*xf32, 22>
!g = tensor<?x?xf32, #asctile.global>
!t = tensor<4x64xf32, #asctile.local<UB>>
!r = tensor<4x1xf32, #asctile.local<UB>>
!lanes = tensor<64xi32, #asctile.local<UB>>
!grid = tensor<4x64xi32, #asctile.local<UB>>

// A store that clips what the load clipped needs no check.
// CHECK-LABEL: @clipped
// CHECK-NOT: scf.if
// ONLY-NOT: @clipped
// NAN-LABEL: @clipped
// NAN: asctile.assert %{{.*}}, "NaN: this op makes a NaN
func.func @clipped(%x: !p, %y: !p, %m: i32, %n: i32, %i: i32, %j: i32) {
  %xs = asctile.tensor %x(%m, %n) : !p, !g
  %ys = asctile.tensor %y(%m, %n) : !p, !g
  %t = asctile.load %xs[%i, %j] : !g, !t
  %e = math.log %t : !t
  asctile.store %e, %ys[%i, %j] : !t, !g
  return
}

// Nor do rows that stay apart, with their columns masked by position, even if a
// loop carries them.
// CHECK-LABEL: @masked
// CHECK-NOT: scf.if
// ONLY-NOT: @masked
func.func @masked(%x: !p, %y: !p, %m: i32, %n: i32, %i: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zeros = arith.constant dense<0.0> : !t
  %xs = asctile.tensor %x(%m, %n) : !p, !g
  %ys = asctile.tensor %y(%m, %n) : !p, !g
  %sums = scf.for %j = %c0 to %n step %c64 iter_args(%sum = %zeros) -> !t : i32 {
    %t = asctile.load %xs[%i, %j] : !g, !t
    %lanes = asctile.arange %j : !lanes
    %grid = asctile.broadcast %lanes : !lanes to !grid
    %inside = asctile.cmps LT %grid, %n : !grid
    %kept = asctile.select %inside, %t, %zeros : !t
    %next = arith.addf %sum, %kept : !t
    scf.yield %next : !t
  }
  %r = asctile.reduce <sum> %sums {dims = [1 : i32]} : !t, !r
  asctile.store %r, %ys[%i, %c0] : !r, !g
  return
}

// Here the loop also carries a flag and a shadow. Whole tiles skip all tile work.
// CHECK-LABEL: @summed
// CHECK: %[[LOOP:.*]]:3 = scf.for {{.*}}, i1, tensor<4x64xi32
// CHECK: scf.if
// CHECK-NEXT: asctile.empty
// CHECK-NEXT: scf.yield
// CHECK: asctile.store
// CHECK: %[[DOUBT:.*]] = arith.xori
// CHECK-NEXT: scf.if %[[DOUBT]]
// CHECK: asctile.assert %{{.*}}, "uninitialised data: this load has no `pad_value`
// ONLY-LABEL: @summed
// ONLY-NOT: asctile.{{load|store}}
// ONLY: asctile.assert
func.func @summed(%x: !p, %y: !p, %m: i32, %n: i32, %i: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zeros = arith.constant dense<0.0> : !t
  %xs = asctile.tensor %x(%m, %n) : !p, !g
  %ys = asctile.tensor %y(%m, %n) : !p, !g
  %sums = scf.for %j = %c0 to %n step %c64 iter_args(%sum = %zeros) -> !t : i32 {
    %t = asctile.load %xs[%i, %j] : !g, !t
    %next = arith.addf %sum, %t : !t
    scf.yield %next : !t
  }
  %r = asctile.reduce <sum> %sums {dims = [1 : i32]} : !t, !r
  asctile.store %r, %ys[%i, %c0] : !r, !g
  return
}

!row = tensor<?xf32, #asctile.global>
!line = tensor<64xf32, #asctile.local<UB>>

// The store takes lanes that the load may not have filled.
// CHECK-LABEL: @short_load
// CHECK: asctile.store
// CHECK: scf.if
// CHECK: asctile.assert %{{.*}}, "uninitialised data
// EXAMPLE: -native-check-undefined -canonicalize -cse
func.func @short_load(%x: !p, %y: !p, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %xs = asctile.tensor %x(%n) : !p, !row
  %ys = asctile.tensor %y(%c64) : !p, !row
  %t = asctile.load %xs[%c0] : !row, !line
  asctile.store %t, %ys[%c0] : !line, !row
  return
}
