// RUN: tilewright-opt %s -asctile-mark-waits -canonicalize | FileCheck %s

!p = memref<*xi32, 22>
!g = tensor<64xi32, #asctile.global>

// CHECK-LABEL: func @flag
// CHECK:      asctile.set_value
// CHECK-NEXT: asctile.fence
// CHECK-NEXT: asctile.set_value
// CHECK:      scf.while
// CHECK:        asctile.get_value
// CHECK:        asctile.poll idle
// CHECK:      asctile.fence
// CHECK-NEXT: return
// EXAMPLE: -asctile-mark-waits
func.func @flag(%pf: !p {asctile.noalias}, %pd: !p {asctile.noalias}, %i: i32) {
  %flag = asctile.tensor %pf() : !p, !g
  %data = asctile.tensor %pd() : !p, !g
  asctile.set_value %i, %data[%i] : i32, !g
  asctile.set_value %i, %flag[%i] : i32, !g
  scf.while : () -> () {
    %seen = asctile.get_value %flag[%i] : !g
    %again = arith.cmpi eq, %seen, %i : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  return
}

// A count in the condition may end the loop, so it is not idle.
// CHECK-LABEL: func @bounded
// CHECK: asctile.poll %
func.func @bounded(%pf: !p, %i: i32) {
  %one = arith.constant 1 : i32
  %flag = asctile.tensor %pf() : !p, !g
  %spins = scf.while (%n = %i) : (i32) -> i32 {
    %seen = asctile.get_value %flag[%i] : !g
    %again = arith.cmpi slt, %n, %seen : i32
    scf.condition(%again) %n : i32
  } do {
  ^bb0(%n: i32):
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  asctile.set_value %spins, %flag[%one] : i32, !g
  return
}

// CHECK-LABEL: func @dead
// CHECK:     scf.while
// CHECK:       asctile.poll %
// CHECK-NOT: asctile.fence
func.func @dead(%i: i32, %j: i32) {
  %unused = scf.while (%n = %i) : (i32) -> i32 {
    %again = arith.cmpi ne, %n, %j : i32
    scf.condition(%again) %n : i32
  } do {
  ^bb0(%n: i32):
    %next = arith.muli %n, %n : i32
    scf.yield %next : i32
  }
  return
}

// A scan, and a loop that changes what it reads.
// CHECK-LABEL: func @no_waits
// CHECK-NOT: asctile.poll
// CHECK-NOT: asctile.fence
func.func @no_waits(%p: !p, %i: i32) {
  %one = arith.constant 1 : i32
  %x = asctile.tensor %p() : !p, !g
  %end = scf.while (%n = %i) : (i32) -> i32 {
    %seen = asctile.get_value %x[%n] : !g
    %again = arith.cmpi ne, %seen, %i : i32
    scf.condition(%again) %n : i32
  } do {
  ^bb0(%n: i32):
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  %last = scf.while : () -> i32 {
    %seen = asctile.get_value %x[%end] : !g
    %again = arith.cmpi sgt, %seen, %i : i32
    scf.condition(%again) %seen : i32
  } do {
  ^bb0(%seen: i32):
    %less = arith.subi %seen, %one : i32
    asctile.set_value %less, %x[%end] : i32, !g
    scf.yield
  }
  return
}
