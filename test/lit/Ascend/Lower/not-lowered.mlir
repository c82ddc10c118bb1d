// A pass that is run alone says which of its ops it cannot lower.

// RUN: not tilewright-opt %s -asclower-math 2>&1 | FileCheck %s --check-prefix=MATH
// RUN: not tilewright-opt %s -asclower-expand-math 2>&1 | FileCheck %s --check-prefix=EXPAND
// RUN: not tilewright-opt %s -asclower-arith 2>&1 | FileCheck %s --check-prefix=ARITH
// RUN: not tilewright-opt %s -asclower-arith-binary 2>&1 | FileCheck %s --check-prefix=BINARY
// RUN: not tilewright-opt %s -asclower-asctile 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: not tilewright-opt %s -asclower-asctile-i1 2>&1 | FileCheck %s --check-prefix=I1
// RUN: not tilewright-opt %s -asclower-asctile-data-transfer 2>&1 | FileCheck %s --check-prefix=TRANSFER
// RUN: not tilewright-opt %s -asclower-atomic 2>&1 | FileCheck %s --check-prefix=ATOMIC
// RUN: not tilewright-opt %s -asclower-displace-concat 2>&1 | FileCheck %s --check-prefix=CONCAT
// RUN: not tilewright-opt %s -asclower-scf 2>&1 | FileCheck %s --check-prefix=SCF
// RUN: not tilewright-opt %s -asclower-redress-i1-tensor 2>&1 | FileCheck %s --check-prefix=REDRESS

!g = tensor<64xf32, #asctile.global>
!t = tensor<64xf32, #asctile.local<UB>>
!h = tensor<64xf16, #asctile.local<UB>>
!m = tensor<64xi1, #asctile.local<UB>>
!l1 = tensor<64xf32, #asctile.local<L1>>
!l2 = tensor<128xf32, #asctile.local<L1>>
!auto = tensor<64xf32, #asctile.local<auto>>

func.func @left(%g: !g, %t: !t, %l1: !l1, %i: i32) -> (!t, !l1, !h, !t, !t, !m, !l2) {
  // MATH: :[[@LINE+1]]:{{.*}} error: cannot lower 'math.atan': this pass has no instruction for it
  %0 = math.atan %t : !t
  // EXPAND: :[[@LINE+1]]:{{.*}} error: cannot lower 'math.rsqrt': {{.*}} on tensor<64xf32, #asctile.local<L1>>
  %1 = math.rsqrt %l1 : !l1
  // ARITH: :[[@LINE+1]]:{{.*}} error: cannot lower 'arith.truncf'
  %2 = arith.truncf %t : !t to !h
  // BINARY: :[[@LINE+1]]:{{.*}} error: cannot lower 'arith.remf'
  %3 = arith.remf %t, %t : !t
  // TILE: :[[@LINE+1]]:{{.*}} error: cannot lower 'asctile.power'
  %4 = asctile.power %t, %t : !t
  // I1: :[[@LINE+1]]:{{.*}} error: cannot lower 'arith.cmpf'
  %5 = arith.cmpf olt, %t, %t : !t
  // TRANSFER: :[[@LINE+1]]:{{.*}} error: cannot lower 'asctile.load': a tile has no location
  %6 = asctile.load %g[%i] : !g, !auto
  // ATOMIC: :[[@LINE+1]]:{{.*}} error: cannot lower 'asctile.atomic_rmw'
  asctile.atomic_rmw <Add> %6, %g[%i] : !auto, !g
  // CONCAT: :[[@LINE+1]]:{{.*}} error: cannot lower 'asctile.concat'
  %7 = asctile.concat %l1, %l1 : !l1, !l1 -> !l2
  %8 = scf.for %k = %i to %i step %i iter_args(%x = %6) -> !auto : i32 {
    // SCF: :[[@LINE+1]]:{{.*}} error: cannot lower 'scf.yield': a tile has no location
    scf.yield %x : !auto
  }
  // REDRESS: :[[@LINE+1]]:{{.*}} error: cannot lower 'arith.constant'
  %9 = arith.constant dense<true> : tensor<64xi1, #asctile.local<L1>>
  return %0, %1, %2, %3, %4, %5, %7 : !t, !l1, !h, !t, !t, !m, !l2
}
