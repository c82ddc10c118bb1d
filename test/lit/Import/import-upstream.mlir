// RUN: tilewright-opt %s -asctile-import-upstream | FileCheck %s --implicit-check-not=tensor. --implicit-check-not=arith.cmp

!gh = tensor<?x?xf16, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>
!mask = tensor<32xi1, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>
!m = tensor<16x32xf32, #asctile.local<UB>>
!sq = tensor<16x16xf32, #asctile.local<UB>>
!l1 = tensor<16x16xf16, #asctile.local<L1>>

// CHECK-LABEL: func @renamed
// CHECK-NEXT: asctile.splat %arg1
// CHECK-NEXT: asctile.cmp NE %arg0, %0
// CHECK-NEXT: asctile.select %1, %arg0, %0
// CHECK-NEXT: asctile.concat %2, %arg0
// EXAMPLE: -asctile-import-upstream
func.func @renamed(%t: !t, %x: f32) {
  %0 = tensor.splat %x : !t
  %1 = arith.cmpf one, %t, %0 : !t
  %2 = arith.select %1, %t, %0 : !mask, !t
  %3 = tensor.concat dim(0) %2, %t : (!t, !t) -> tensor<64xf32, #asctile.local<UB>>
  return
}

// CHECK-LABEL: func @other_predicates
// CHECK-NEXT: %[[GE:.*]] = asctile.cmp GE %arg0, %arg1
// CHECK: arith.xori %[[GE]]
// CHECK: arith.constant -2147483648
// CHECK-COUNT-2: arith.addi
// CHECK-NEXT: asctile.cmp LT
func.func @other_predicates(%t: !t, %u: !t, %w: !w) {
  %0 = arith.cmpf ult, %t, %u : !t
  %1 = arith.cmpi ult, %w, %w : !w
  return
}

// CHECK-LABEL: func @windows
// CHECK-NEXT: asctile.slice %arg0 [0, 8] [1, 1]
// CHECK: asctile.copy %arg0[
func.func @windows(%m: !m, %j: index) {
  %0 = tensor.extract_slice %m[0, 8] [16, 16] [1, 1] : !m to !sq
  %1 = tensor.extract_slice %m[0, %j] [16, 16] [1, 1] : !m to !sq
  return
}

// CHECK-LABEL: func @casts
// CHECK-NEXT: asctile.cast <default> %arg0
// CHECK-NEXT: asctile.cast <rint> %arg1
func.func @casts(%t: !t, %w: !w) {
  %0 = arith.truncf %t : !t to !h
  %1 = arith.sitofp %w : !w to !t
  return
}

// CHECK-LABEL: func @flags
// CHECK-NEXT: asctile.load {{.*}} {asctile.transpose_b}
// CHECK-NEXT: %[[L:.*]] = asctile.load %arg0[%arg1, %arg1] : {{.*}}, tensor<16x32xf16
// CHECK-NEXT: asctile.transpose %[[L]]
func.func @flags(%g: !gh, %i: i32) {
  %0 = asctile.load %g[%i, %i] {asctile.transpose_b_l0} : !gh, !l1
  %1 = asctile.load %g[%i, %i] {asctile.transpose_a_l1} : !gh, tensor<32x16xf16, #asctile.local<L1>>
  return
}

// CHECK-LABEL: func @groups
// CHECK-SAME: asctile.cv_strategy = #asctile.distrib_mode<split_by_n>
// CHECK-NEXT: %[[R:.*]] = asctile.relu %arg0
// CHECK-NEXT: return %[[R]]
func.func @groups(%t: !t) -> !t {
  %0 = asctile.cv_strategy <split_by_n> -> !t {
    %1 = asctile.vector_group(%t : !t) {
      %zero = arith.constant dense<0.0> : !t
      %2 = arith.maximumf %t, %zero : !t
      asctile.yield %2 : !t
    } : !t
    asctile.yield %1 : !t
  }
  return %0 : !t
}

// CHECK-LABEL: func @scalars_stay
// CHECK-NEXT: arith.negf
// CHECK-NEXT: arith.select
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: return
func.func @scalars_stay(%x: f32, %if: i1) -> f16 {
  %0 = arith.negf %x : f32
  %1 = arith.select %if, %x, %0 : f32
  %2 = arith.truncf %1 : f32 to f16
  return %2 : f16
}
