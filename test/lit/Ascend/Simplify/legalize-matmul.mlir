// RUN: tilewright-opt %s -asctile-legalize-matmul -split-input-file -verify-diagnostics | FileCheck %s

!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @unchanged
// CHECK-NEXT: %[[ACC:.*]] = asctile.accumulator
// CHECK-NEXT: asctile.matmul_acc %[[ACC]]
func.func @unchanged(%a: !a, %b: !b) {
  %acc = asctile.accumulator : !c
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  return
}

// -----

!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// EXAMPLE: -asctile-legalize-matmul
func.func @product(%a: !a, %b: !b) {
  // expected-note @below {{it adds to this value}}
  %c = asctile.matmul %a, %b : !a, !b -> !c
  // expected-error @below {{matmul_acc must add to the result of asctile.accumulator}}
  asctile.matmul_acc %c, %a, %b : !c, !a, !b
  return
}

// -----

!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

func.func @carried(%a: !a, %b: !b, %n: i32) {
  %acc = asctile.accumulator : !c
  // expected-note @below {{it adds to this value}}
  %0 = scf.for %i = %n to %n step %n iter_args(%c = %acc) -> !c : i32 {
    // expected-error @below {{must add to the result of asctile.accumulator}}
    asctile.matmul_acc %c, %a, %b : !c, !a, !b
    scf.yield %c : !c
  }
  return
}

// -----

!a = tensor<16x16xf16, #asctile.local<L0A>>
!c = tensor<16x16xf32, #asctile.local<L0C>>
!deep = tensor<32x16xf16, #asctile.local<L0B>>
!wide = tensor<16x32xf16, #asctile.local<L0B>>

func.func @shapes(%a: !a, %deep: !deep, %wide: !wide) {
  // expected-error @below {{needs [M, K] times [K, N], but got [16, 16] times [32, 16]}}
  %0 = asctile.matmul %a, %deep : !a, !deep -> !c
  %acc = asctile.accumulator : !c
  // expected-error @below {{product is [16, 32], but its accumulator is [16, 16]}}
  asctile.matmul_acc %acc, %a, %wide : !c, !a, !wide
  return
}
