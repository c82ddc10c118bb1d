// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asclower-asctile-data-transfer -asclower-asctile | FileCheck %s

!g = tensor<16x16xf32, #asctile.global>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @in_place
// CHECK: ascendc.local_tensor_auto
// CHECK-NOT: {{local_tensor_auto|asctile.read}}
// CHECK: ascendc.mmad
// CHECK: ascendc.fixpipe
// CHECK: ascendc.mmad
func.func @in_place(%a: !a, %b: !b, %p: memref<*xf32, 22>) {
  %i = arith.constant 0 : i32
  %g = asctile.tensor %p() : memref<*xf32, 22>, !g
  %acc = asctile.accumulator : !c
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  %sum = asctile.read %acc : !c
  asctile.store %sum, %g[%i, %i] : !c, !g
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  return
}

// -----

!g = tensor<16x16xf32, #asctile.global>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

func.func @overwritten(%a: !a, %b: !b, %other: !c, %if: i1, %p: memref<*xf32, 22>) {
  %i = arith.constant 0 : i32
  %g = asctile.tensor %p() : memref<*xf32, 22>, !g
  %acc = asctile.accumulator : !c
  %chosen = scf.if %if -> !c {
    // expected-note @below {{the accumulator is read here}}
    %sum = asctile.read %acc : !c
    scf.yield %sum : !c
  } else {
    scf.yield %other : !c
  }
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  // expected-error @below {{L0C cannot keep a sum while products are added to its accumulator}}
  asctile.store %chosen, %g[%i, %i] : !c, !g
  return
}
