// RUN: tilewright-opt %s -asclower-redress-i1-tensor | FileCheck %s

!bits = tensor<12xi1, #asctile.local<UB>>
!rows = tensor<3x5xi1, #asctile.local<UB>>

// CHECK-LABEL: func @splats
// CHECK: arith.constant dense<-1> : tensor<2xi8
// CHECK: arith.constant dense<0> : tensor<2xi8
func.func @splats() -> (!bits, !bits) {
  %t = arith.constant dense<true> : !bits
  %f = arith.constant dense<false> : !bits
  return %t, %f : !bits, !bits
}

// Elements 0, 5, 9 and 14 of the flattened tile.
// CHECK-LABEL: func @rows_are_flattened_lowest_bit_first
// CHECK: arith.constant dense<[33, 66]> : tensor<2xi8
// EXAMPLE: -asclower-redress-i1-tensor
func.func @rows_are_flattened_lowest_bit_first() -> !rows {
  %c = arith.constant dense<[[true, false, false, false, false],
                             [true, false, false, false, true],
                             [false, false, false, false, true]]> : !rows
  return %c : !rows
}

// CHECK-LABEL: func @scalars_stay
// CHECK-NEXT: arith.constant true
func.func @scalars_stay() -> i1 {
  %c = arith.constant true
  return %c : i1
}
