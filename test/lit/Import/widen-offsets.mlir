// RUN: tilewright-opt %s -asctile-widen-offsets | FileCheck %s

!g = tensor<?xi32, #asctile.global>

// The stored value gets the low bits, and the guard agrees with the place.
// CHECK-LABEL: func @product
// CHECK: %[[AT:.*]] = arith.muli {{.*}} : i64
// CHECK: %[[LOW:.*]] = arith.trunci %[[AT]] : i64 to i32
// CHECK: arith.cmpi slt, %[[AT]], {{.*}} : i64
// CHECK: asctile.set_value %[[LOW]], %arg0[%[[AT]] : i64]
// EXAMPLE: -asctile-widen-offsets
func.func @product(%g: !g, %row: i32, %width: i32, %n: i32) {
  %at = arith.muli %row, %width : i32
  %inside = arith.cmpi slt, %at, %n : i32
  scf.if %inside {
    asctile.set_value %at, %g[%at] : i32, !g
  }
  return
}

// CHECK-LABEL: func @carried
// CHECK: scf.for {{.*}} -> (i64)  : i32 {
// CHECK: arith.addi {{.*}} : i64
func.func @carried(%g: !g, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end = scf.for %i = %zero to %n step %one iter_args(%at = %zero) -> i32 : i32 {
    asctile.set_value %i, %g[%at] : i32, !g
    %next = arith.addi %at, %n : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: func @hash
// CHECK-NOT: i64
func.func @hash(%g: !g, %key: i32, %n: i32) {
  %mask = arith.constant 1023 : i32
  %mixed = arith.muli %key, %key : i32
  %slot = arith.andi %mixed, %mask : i32
  %at = arith.muli %slot, %mask : i32
  asctile.set_value %key, %g[%at] : i32, !g
  %bucket = arith.remsi %mixed, %n : i32
  asctile.set_value %key, %g[%bucket] : i32, !g
  return
}

// CHECK-LABEL: func @carried_by_any_loop
// CHECK: scf.for unsigned {{.*}} -> (i64)  : i32 {
// CHECK: scf.execute_region -> i64
// CHECK: arith.addi {{.*}} : i64
func.func @carried_by_any_loop(%g: !g, %n: i32) {
  %zero = arith.constant 0 : i32
  %end = scf.for unsigned %i = %zero to %n step %n iter_args(%at = %zero) -> i32 : i32 {
    asctile.set_value %i, %g[%at] : i32, !g
    %next = scf.execute_region -> i32 {
      %sum = arith.addi %at, %n : i32
      scf.yield %sum : i32
    }
    scf.yield %next : i32
  }
  return
}
