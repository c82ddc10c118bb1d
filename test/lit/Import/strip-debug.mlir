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
