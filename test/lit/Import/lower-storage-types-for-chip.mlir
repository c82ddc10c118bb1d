// RUN: tilewright-opt %s -asctile-lower-storage-types=for-chip | FileCheck %s

!reals = tensor<16x32xf32, #asctile.local<auto>>
!a = tensor<16x32xf8E4M3FN, #asctile.local<auto>>
!b = tensor<32x16xf8E5M2, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

module attributes {asc.compilation_arch = "Ascend950PR_9599"} {
  // CHECK-LABEL: func @own_instructions
  // CHECK: %[[NARROW:.*]] = asctile.cast <default> {{.*}} to tensor<16x32xf8E4M3FN,
  // CHECK: %[[BITS:.*]] = arith.bitcast %[[NARROW]]
  // CHECK: asctile.matmul %[[BITS]], {{.*}} {asctile.stored_as = [f8E4M3FN, f8E5M2]}
  // CHECK-SAME: tensor<32x16xi8, #asctile.local<L0B>>
  func.func @own_instructions(%x: !reals, %b: !b) -> !c {
    %a = asctile.cast <default> %x : !reals to !a
    %c = asctile.matmul %a, %b : !a, !b -> !c
    return %c : !c
  }
}
