// RUN: tilewright-opt %s -asctile-detect-bias-load | FileCheck %s

!gh = tensor<?x?xf16, #asctile.global>
!gv = tensor<?xf16, #asctile.global>
!l1 = tensor<16x16xf16, #asctile.local<L1>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!bt = tensor<16xf16, #asctile.local<BT>>
!l1v = tensor<16xf16, #asctile.local<L1>>

// CHECK-LABEL: func @marks
// CHECK: asctile.load %arg0[%arg1] {asctile.is_bias}
// EXAMPLE: -asctile-detect-bias-load
func.func @marks(%g: !gv, %i: i32) -> !bt {
  %0 = asctile.load %g[%i] : !gv, !l1v
  %1 = asctile.copy %0[%i] : !l1v, !bt
  return %1 : !bt
}

// CHECK-LABEL: func @two_layouts
// CHECK: %[[MATRIX:.*]] = asctile.load %arg0[%arg1, %arg1] :
// CHECK: %[[BIAS:.*]] = asctile.load %arg0[%arg1, %arg1] {asctile.is_bias}
// CHECK: asctile.copy %[[BIAS]]{{.*}}BT
// CHECK: asctile.copy %[[MATRIX]]{{.*}}L0B
func.func @two_layouts(%g: !gh, %i: i32) -> (!bt, !b) {
  %0 = asctile.load %g[%i, %i] : !gh, !l1
  %1 = asctile.copy %0[%i, %i] : !l1, !bt
  %2 = asctile.copy %0[%i, %i] : !l1, !b
  return %1, %2 : !bt, !b
}

// CHECK-LABEL: func @matrix_only
// CHECK-NOT: is_bias
func.func @matrix_only(%g: !gh, %i: i32) -> !b {
  %0 = asctile.load %g[%i, %i] : !gh, !l1
  %1 = asctile.copy %0[%i, %i] : !l1, !b
  return %1 : !b
}
