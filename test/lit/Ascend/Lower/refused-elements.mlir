// A rule refuses the elements that it does not take, in whichever tile they are.
// RUN: tilewright-opt %s -split-input-file -asclower-arith-binary -asclower-asctile -verify-diagnostics

!bits = tensor<64xi1, #asctile.local<UB>>
func.func @sum_of_booleans(%a: !bits, %b: !bits) -> !bits {
  %both = arith.andi %a, %b : !bits
  // expected-error @below {{'arith.addi' on 'i1' is not supported on ascend910b}}
  %sum = arith.addi %both, %b : !bits
  return %sum : !bits
}

// -----

!floats = tensor<64xf32, #asctile.local<UB>>
!bits = tensor<64xi1, #asctile.local<UB>>
func.func @cast_to_booleans(%a: !floats) -> !bits {
  // expected-error @below {{'asctile.cast' on 'i1' is not supported on ascend910b}}
  %cast = asctile.cast <default> %a : !floats to !bits
  return %cast : !bits
}

// -----

!row = tensor<64xf64, #asctile.local<UB>>
!rows = tensor<2x32xf64, #asctile.local<UB>>
func.func @doubles_are_only_moved(%a: !row) -> !rows {
  %rows = asctile.reshape %a : !row to !rows
  // expected-error @below {{'asctile.softmax' on 'f64' is not supported on ascend910b}}
  %softmax = asctile.softmax %rows : !rows
  return %softmax : !rows
}
