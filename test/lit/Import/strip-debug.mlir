// RUN: tilewright-opt %s -asctile-strip-debug | FileCheck %s

!g = tensor<32xi32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @prints
// CHECK-SAME: attributes {asctile.omits_debug_ops}
// CHECK-NEXT: asctile.sync_all
// CHECK-NEXT: return
// EXAMPLE: -asctile-strip-debug
func.func @prints(%t: !t) {
  asctile.print ["text"]
  asctile.sync_all
  asctile.dump_tensor %t : !t
  return
}

// CHECK-LABEL: func @scalar_arithmetic_is_free
// CHECK-SAME: attributes {asctile.simulated_assertions}
// CHECK: asctile.assert
func.func @scalar_arithmetic_is_free(%g: !g, %n: i32, %is_checked: i1) {
  %row = asctile.get_value %g[%n] : !g
  asctile.set_value %n, %g[%row] : i32, !g
  scf.if %is_checked {
    %ok = arith.cmpi slt, %row, %n : i32
    asctile.assert %ok, "row" : i1
  }
  return
}

// CHECK-LABEL: func @a_read_of_its_own_is_not
// CHECK-SAME: attributes {asctile.omits_debug_ops}
// CHECK-NOT: asctile.assert
func.func @a_read_of_its_own_is_not(%g: !g, %n: i32) {
  %row = asctile.get_value %g[%n] : !g
  %ok = arith.cmpi slt, %row, %n : i32
  asctile.assert %ok, "row" : i1
  return
}

// The loop runs anyway, but only the assertion needs this sum.
// CHECK-LABEL: func @a_carried_value_is_no_counter
// CHECK-SAME: attributes {asctile.omits_debug_ops, asctile.simulated_assertions}
// CHECK: asctile.assert {{.*}} "counter"
// CHECK-NOT: asctile.assert
func.func @a_carried_value_is_no_counter(%g: !g, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> i32 : i32 {
    asctile.set_value %i, %g[%i] : i32, !g
    %is_inside = arith.cmpi slt, %i, %n : i32
    asctile.assert %is_inside, "counter" : i1
    %is_small = arith.cmpi slt, %sum, %n : i32
    asctile.assert %is_small, "sum" : i1
    %term = asctile.get_value %g[%n] : !g
    %next = arith.addi %sum, %term : i32
    scf.yield %next : i32
  }
  return
}
