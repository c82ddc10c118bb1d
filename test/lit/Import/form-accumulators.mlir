// RUN: tilewright-opt %s -asctile-form-accumulators | FileCheck %s

!g2 = tensor<?x?xf32, #asctile.global>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>
!bt = tensor<16xf16, #asctile.local<BT>>
!xh = tensor<16x16xf16, #asctile.local<auto>>
!xf = tensor<16x16xf32, #asctile.local<auto>>

// CHECK-LABEL: func @accumulated_product
// CHECK-NEXT: %[[ACC:.*]] = asctile.accumulator %arg2
// CHECK-COUNT-2: asctile.matmul_acc %[[ACC]]
func.func @accumulated_product(%a: !a, %b: !b, %bias: !bt) -> !c {
  %0 = asctile.matmul %a, %b, %bias : !a, !b, !bt -> !c
  asctile.matmul_acc %0, %a, %b : !c, !a, !b
  return %0 : !c
}

// CHECK-LABEL: func @sum_around_loops
// CHECK-NEXT: %[[ACC:.*]] = asctile.accumulator
// CHECK-NEXT: asctile.matmul_acc %[[ACC]]
// CHECK-NEXT: scf.for %{{.*}} step %arg5 : i32
// CHECK-NEXT: scf.for %{{.*}} step %arg5 : i32
// CHECK-NEXT: asctile.matmul_acc %[[ACC]]
// CHECK-NEXT: } {asctile.unroll_factor = 2 : i64}
// CHECK-NEXT: }
// CHECK-NEXT: return %[[ACC]]
// EXAMPLE: -asctile-form-accumulators
func.func @sum_around_loops(%a: !xh, %b: !xh, %n: i32, %start: i32, %end: i32, %step: i32) -> !xf {
  %0 = asctile.matmul %a, %b : !xh, !xh -> !xf
  %1 = scf.for %i = %start to %end step %step iter_args(%outer = %0) -> !xf : i32 {
    %2 = scf.for %j = %start to %end step %step iter_args(%sum = %outer) -> !xf : i32 {
      %3 = asctile.matmul %a, %b : !xh, !xh -> !xf
      %4 = arith.addf %3, %sum : !xf
      scf.yield %4 : !xf
    } {asctile.unroll_factor = 2}
    scf.yield %2 : !xf
  }
  return %1 : !xf
}

// CHECK-LABEL: func @from_zeros
// CHECK-NEXT: asctile.accumulator
// CHECK-NEXT: asctile.matmul_acc
// CHECK-NEXT: return
func.func @from_zeros(%a: !a, %b: !b) -> !c {
  %zero = arith.constant dense<0.0> : !c
  %0 = asctile.matmul %a, %b : !a, !b -> !c
  %1 = arith.addf %zero, %0 : !c
  return %1 : !c
}

// CHECK-LABEL: func @partial_sum_is_needed
// CHECK-NOT: asctile.accumulator
func.func @partial_sum_is_needed(%a: !xh, %b: !xh, %n: i32, %g: !g2) -> !xf {
  %0 = asctile.matmul %a, %b : !xh, !xh -> !xf
  %1 = scf.for %i = %n to %n step %n iter_args(%sum = %0) -> !xf : i32 {
    %2 = asctile.matmul %a, %b : !xh, !xh -> !xf
    %3 = arith.addf %sum, %2 : !xf
    asctile.store %sum, %g[%i, %i] : !xf, !g2
    scf.yield %3 : !xf
  }
  return %1 : !xf
}

// The first product would be added to again in each iteration.
// CHECK-LABEL: func @start_is_outside_the_loop
// CHECK-NOT: asctile.accumulator
func.func @start_is_outside_the_loop(%a: !xh, %b: !xh, %n: i32, %g: !g2) {
  %0 = asctile.matmul %a, %b : !xh, !xh -> !xf
  scf.for %i = %n to %n step %n : i32 {
    %1 = asctile.matmul %a, %b : !xh, !xh -> !xf
    %2 = arith.addf %0, %1 : !xf
    asctile.store %2, %g[%i, %i] : !xf, !g2
  }
  return
}

// CHECK-LABEL: func @handed_on
// CHECK-NOT: iter_args
// CHECK: asctile.matmul_acc %0
func.func @handed_on(%a: !a, %b: !b, %n: i32, %end: i32) -> !c {
  %0 = asctile.accumulator : !c
  %1 = scf.for %i = %n to %end step %n iter_args(%acc = %0) -> !c : i32 {
    asctile.matmul_acc %acc, %a, %b : !c, !a, !b
    scf.yield %acc : !c
  }
  return %1 : !c
}
