// RUN: tilewright-opt %s -asctile-cube-transpose-to-load | FileCheck %s --check-prefixes=CHECK,OWNED
// RUN: tilewright-opt %s -asctile-cube-transpose-to-load=any-source | FileCheck %s --check-prefixes=CHECK,ANY

!gh = tensor<?x?xf16, #asctile.global>
!sq = tensor<16x16xf32, #asctile.local<UB>>
!l1 = tensor<16x16xf16, #asctile.local<L1>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!wide = tensor<32x128xf16, #asctile.local<L1>>
!wide_a = tensor<32x128xf16, #asctile.local<L0A>>
!tall_a = tensor<128x32xf16, #asctile.local<L0A>>

// Only the copy's result changes shape, and its offsets keep their order.
// CHECK-LABEL: func @left
// CHECK: %[[L:.*]] = asctile.load {{.*}} {asctile.transpose_a} : {{.*}}, tensor<32x128xf16
// CHECK: %[[C:.*]] = asctile.copy %[[L]][%arg1, %arg2] {asctile.transpose_a} : tensor<32x128xf16{{.*}}, tensor<128x32xf16
// CHECK-NEXT: return %[[C]]
// EXAMPLE: -asctile-cube-transpose-to-load
func.func @left(%g: !gh, %x: i32, %y: i32, %pad: f16) -> !tall_a {
  %0 = asctile.load %g[%x, %y], %pad : !gh, !wide
  %1 = asctile.copy %0[%x, %y] : !wide, !wide_a
  %2 = asctile.transpose %1, [1 : i32, 0 : i32] : !wide_a to !tall_a
  return %2 : !tall_a
}

// CHECK-LABEL: func @right
// CHECK: asctile.load {{.*}} {asctile.transpose_b}
// CHECK-NEXT: asctile.copy {{.*}} {asctile.transpose_b}
// CHECK-NEXT: return
func.func @right(%g: !gh, %x: i32) -> !b {
  %0 = asctile.load %g[%x, %x] : !gh, !l1
  %1 = asctile.copy %0[%x, %x] : !l1, !b
  %2 = asctile.transpose %1, [1 : i32, 0 : i32] : !b to !b
  return %2 : !b
}

// CHECK-LABEL: func @pair_cancels
// CHECK-NOT: transpose
// CHECK: return
func.func @pair_cancels(%g: !gh, %x: i32) -> !wide_a {
  %0 = asctile.load %g[%x, %x] : !gh, !wide
  %1 = asctile.copy %0[%x, %x] : !wide, !wide_a
  %2 = asctile.transpose %1, [1 : i32, 0 : i32] : !wide_a to !tall_a
  %3 = asctile.transpose %2, [1 : i32, 0 : i32] : !tall_a to !wide_a
  return %3 : !wide_a
}

// CHECK-LABEL: func @identity
// CHECK-NOT: transpose_a
// CHECK: return
func.func @identity(%g: !gh, %x: i32) -> !a {
  %0 = asctile.load %g[%x, %x] : !gh, !l1
  %1 = asctile.copy %0[%x, %x] : !l1, !a
  %2 = asctile.transpose %1, [0 : i32, 1 : i32] : !a to !a
  return %2 : !a
}

// CHECK-LABEL: func @shared_copy
// CHECK: %[[L:.*]] = asctile.load %arg0[%arg1, %arg1] :
// CHECK-NEXT: %[[C:.*]] = asctile.copy %[[L]][%arg1, %arg1] :
// OWNED-NEXT: %[[T:.*]] = asctile.transpose %[[C]]
// ANY-NEXT: %[[T:.*]] = asctile.copy %[[L]][%arg1, %arg1] {asctile.transpose_a}
// CHECK-NEXT: return %[[C]], %[[T]]
func.func @shared_copy(%g: !gh, %x: i32) -> (!a, !a) {
  %0 = asctile.load %g[%x, %x] : !gh, !l1
  %1 = asctile.copy %0[%x, %x] : !l1, !a
  %2 = asctile.transpose %1, [1 : i32, 0 : i32] : !a to !a
  return %1, %2 : !a, !a
}

// CHECK-LABEL: func @shared_load
// CHECK: asctile.load %arg0[%arg1, %arg1] :
// OWNED: asctile.transpose %
// ANY: asctile.copy {{.*}} {asctile.transpose_a}
func.func @shared_load(%g: !gh, %x: i32) -> (!a, !a) {
  %0 = asctile.load %g[%x, %x] : !gh, !l1
  %1 = asctile.copy %0[%x, %x] : !l1, !a
  %2 = asctile.copy %0[%x, %x] : !l1, !a
  %3 = asctile.transpose %1, [1 : i32, 0 : i32] : !a to !a
  return %2, %3 : !a, !a
}

// CHECK-LABEL: func @in_ub
// CHECK: asctile.transpose %
func.func @in_ub(%t: !sq, %x: i32) -> !sq {
  %0 = asctile.copy %t[%x, %x] : !sq, !sq
  %1 = asctile.transpose %0, [1 : i32, 0 : i32] : !sq to !sq
  return %1 : !sq
}
