// RUN: tilewright-opt %s -canonicalize | FileCheck %s
// RUN: tilewright-opt %s -canonicalize="top-down=false" -cse | FileCheck %s
// RUN: tilewright-opt %s -loop-invariant-code-motion -sccp -inline | FileCheck %s

!g2 = tensor<?x?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!m = tensor<16x32xf32, #asctile.local<UB>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// On text that has not been imported, upstream's general passes still respect
// accumulators, masks and encodings.

// CHECK-LABEL: func @reads_of_an_accumulator
// CHECK: asctile.relu
// CHECK: arith.mulf
// CHECK-NEXT: asctile.matmul_acc
// CHECK-NEXT: %[[LATE:.*]] = asctile.read
// CHECK-NEXT: asctile.relu %[[LATE]]
// CHECK: arith.mulf
func.func @reads_of_an_accumulator(%a: !a, %b: !b) -> (!c, !c, !c, !c) {
  %acc = asctile.accumulator : !c
  %0 = asctile.relu %acc : !c
  %1 = arith.mulf %acc, %acc : !c
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  %2 = asctile.relu %acc : !c
  %3 = arith.mulf %acc, %acc : !c
  return %0, %1, %2, %3 : !c, !c, !c, !c
}

// CHECK-LABEL: func @snapshots
// CHECK: %[[ACC:.*]] = asctile.accumulator
// CHECK: asctile.read %[[ACC]]
// CHECK: asctile.matmul_acc %[[ACC]]
// CHECK-NOT: %[[ACC]]{{[, ]}}
func.func @snapshots(%a: !a, %b: !b) -> (!c, !c) {
  %one = arith.constant dense<1.0> : !c
  %acc = asctile.accumulator : !c
  %0 = arith.mulf %acc, %one : !c
  %1 = asctile.cast <default> %acc : !c to !c
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  return %0, %1 : !c, !c
}

// CHECK-LABEL: func @stays_in_the_loop
// CHECK: asctile.accumulator
// CHECK-NEXT: scf.for
// CHECK-COUNT-2: asctile.accumulator
// CHECK: asctile.relu
// CHECK: arith.negf
func.func @stays_in_the_loop(%a: !a, %b: !b, %g: !g2, %m: i32, %n: i32) {
  %outer = asctile.accumulator : !c
  scf.for %i = %m to %n step %m : i32 {
    %x = asctile.accumulator : !c
    %y = asctile.accumulator : !c
    asctile.matmul_acc %x, %a, %b : !c, !a, !b
    asctile.matmul_acc %outer, %a, %b : !c, !a, !b
    %0 = asctile.relu %outer : !c
    %1 = arith.negf %outer : !c
    asctile.store %y, %g[%i, %i] : !c, !g2
    asctile.store %0, %g[%i, %i] : !c, !g2
    asctile.store %1, %g[%i, %i] : !c, !g2
  }
  return
}

// CHECK-LABEL: func @products_to_add_to
// CHECK: %[[PRODUCT:.*]] = asctile.matmul %
// CHECK: %[[ACC:.*]] = asctile.accumulator
// CHECK: return %[[PRODUCT]], %[[ACC]]
func.func @products_to_add_to(%a: !a, %b: !b) -> (!c, !c) {
  %0 = asctile.matmul %a, %b : !a, !b -> !c
  %1 = asctile.matmul %a, %b : !a, !b -> !c
  asctile.matmul_acc %1, %a, %b : !c, !a, !b
  return %0, %1 : !c, !c
}

// CHECK-LABEL: func @masked
// CHECK: %[[SUM:.*]] = arith.addf %arg0, %arg0
// CHECK: %[[RELU:.*]] = asctile.relu %arg0
// CHECK-COUNT-4: asctile.select_lanes %{{.*}}[%arg1], %arg2
// CHECK-NEXT: return %[[SUM]], %[[RELU]],
func.func @masked(%t: !t, %n: i64, %other: f32) -> (!t, !t, !t, !t, !t) {
  %one = arith.constant dense<1.0> : !t
  %0 = arith.addf %t, %t : !t
  %1 = asctile.relu %t : !t
  %2:3 = asctile.count_mask %n, %other : f32 -> !t, !t, !t {
    %3 = arith.addf %t, %t : !t
    %4 = asctile.relu %t : !t
    %5 = arith.mulf %3, %one : !t
    %6 = arith.addf %one, %one : !t
    asctile.yield %4, %5, %6 : !t, !t, !t
  }
  return %0, %1, %2#0, %2#1, %2#2 : !t, !t, !t, !t, !t
}

// CHECK-LABEL: func @encodings
// CHECK-NOT: xf32>
// CHECK: return
func.func @encodings(%m: !m) -> (!t, tensor<32x32xf32, #asctile.local<UB>>) {
  %0 = tensor.extract_slice %m[3, 0] [1, 32] [32, 1] : !m to !t
  %1 = tensor.concat dim(0) %m, %m : (!m, !m) -> tensor<32x32xf32, #asctile.local<UB>>
  return %0, %1 : !t, tensor<32x32xf32, #asctile.local<UB>>
}
