// RUN: tilewright-opt %s -canonicalize | FileCheck %s

// CHECK-LABEL: func @runs_upstream_passes
// CHECK-NEXT: arith.constant 3
func.func @runs_upstream_passes() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %sum = arith.addi %one, %two : i32
  return %sum : i32
}
