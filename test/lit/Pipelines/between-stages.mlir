// RUN: tilewright-opt %s -tilewright-import | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: tilewright-opt %s -tilewright-import=between-stages=loop-invariant-code-motion,cse | FileCheck %s --check-prefixes=CHECK,MOVED
// RUN: tilewright-opt %s -tilewright-ascend=between-stages=cse --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=LAST
// RUN: not tilewright-opt %s -tilewright-import=between-stages=sccp 2>&1 | FileCheck %s --check-prefix=REFUSED

// LAST: pack-workspace
// LAST: cse
// REFUSED: option 'between-stages' takes any of canonicalize, cse, loop-invariant-code-motion, but got 'sccp'

!p = memref<*xf32, 22>
!g = tensor<16x16xf32, #asctile.global>
!t = tensor<16x16xf32, #asctile.local<auto>>

// The masked sum leaves the loop. Its mask, and the read of the accumulator, stay.
// CHECK-LABEL: func @kernel
// CHECK-NOT: _mask
// PLAIN: scf.for
// CHECK: arith.addf
// MOVED: scf.for
// MOVED: asctile.select
// MOVED: asctile.matmul_acc
// MOVED: asctile.read
func.func @kernel(%p: !p, %n: i64) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i64
  %g = asctile.tensor %p() : !p, !g
  %t = asctile.load %g[%zero, %zero] : !g, !t
  %acc = asctile.accumulator : !t
  scf.for %i = %one to %n step %one : i64 {
    asctile.count_mask %i, %zero : i32 {
      %sum = arith.addf %t, %t : !t
      asctile.store %sum, %g[%zero, %zero] : !t, !g
    }
    asctile.matmul_acc %acc, %t, %t : !t, !t, !t
    %relu = asctile.relu %acc : !t
    asctile.store %relu, %g[%zero, %zero] : !t, !g
  }
  return
}
