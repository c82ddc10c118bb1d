// RUN: tilewright-opt %s -asctile-resolve-locations | FileCheck %s

!b = tensor<16x16xf16, #asctile.local<L0B>>
!xf = tensor<16x16xf32, #asctile.local<auto>>

func.func private @callee(%b: !b) -> !xf {
  %0 = asctile.empty : !xf
  return %0 : !xf
}

// An operand stays where its callee expects it.
// CHECK-LABEL: func @caller
// CHECK-NEXT: call @callee(%arg0) : (tensor<16x16xf16, #asctile.local<L0B>>) -> tensor<16x16xf32, #asctile.local<UB>>
func.func @caller(%b: !b) -> !xf {
  %0 = call @callee(%b) : (!b) -> !xf
  return %0 : !xf
}
