// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -convert-arm-sme-to-llvm | FileCheck %s

!mask = vector<[4]xi1>
!s = vector<[4]xf32>

// CHECK-LABEL: func @product
// CHECK: llvm.call_intrinsic "llvm.aarch64.sme.mopa"(%c3_i32, %arg0, %arg0, %arg1, %arg2)
// CHECK-NEXT: return
// EXAMPLE: -convert-arm-sme-to-llvm
func.func @product(%all: !mask, %a: !s, %b: !s) {
  %tile = arith.constant 3 : i32
  "arm_sme.intr.mopa"(%tile, %all, %all, %a, %b) : (i32, !mask, !mask, !s, !s) -> ()
  return
}

// CHECK-LABEL: func @other_ops_stay
// CHECK-NEXT: arith.addf
func.func @other_ops_stay(%a: !s) -> !s {
  %0 = arith.addf %a, %a : !s
  return %0 : !s
}

// -----

!mask = vector<[4]xi1>
!s = vector<[4]xf32>

func.func @no_such_tile(%all: !mask, %a: !s) {
  %tile = arith.constant 4 : i32
  // expected-error @below {{needs a constant below 4 as operand 0}}
  "arm_sme.intr.mopa"(%tile, %all, %all, %a, %a) : (i32, !mask, !mask, !s, !s) -> ()
  return
}

// -----

func.func @too_early() {
  // expected-error @below {{must be gone by now}}
  %0 = arm_sme.zero : vector<[4]x[4]xf32>
  return
}
