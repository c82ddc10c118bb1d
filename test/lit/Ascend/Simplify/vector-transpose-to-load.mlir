// RUN: tilewright-opt %s -asctile-vector-transpose-to-load | FileCheck %s

!g2 = tensor<?x?xf32, #asctile.global>
!gh = tensor<?x?xf16, #asctile.global>
!m = tensor<16x32xf32, #asctile.local<UB>>
!mt = tensor<32x16xf32, #asctile.local<UB>>
!a = tensor<16x16xf16, #asctile.local<L0A>>

// The fused load reads before the store, as the plain one did.
// CHECK-LABEL: func @stays_in_place
// CHECK-NEXT: %[[T:.*]] = asctile.load %arg0[%arg1, %arg2], %arg3, (%arg1, %arg2) {asctile.transpose_dims = array<i32: 1, 0>} : {{.*}}, tensor<32x16xf32
// CHECK-NEXT: asctile.store
// CHECK-NEXT: return %[[T]]
// EXAMPLE: -asctile-vector-transpose-to-load
func.func @stays_in_place(%g: !g2, %i: i32, %j: i32, %pad: f32, %new: !m) -> !mt {
  %0 = asctile.load %g[%i, %j], %pad, (%i, %j) : !g2, !m
  asctile.store %new, %g[%i, %j] : !m, !g2
  %1 = asctile.transpose %0, [1 : i32, 0 : i32] : !m to !mt
  return %1 : !mt
}

!cube = tensor<?x?x?xf32, #asctile.global>
!before = tensor<3x4x2xf32, #asctile.local<UB>>
!after = tensor<4x3x2xf32, #asctile.local<UB>>

// CHECK-LABEL: func @composes
// CHECK-NEXT: asctile.load {{.*}}array<i32: 2, 1, 0>} : {{.*}}, tensor<4x3x2xf32
// CHECK-NEXT: asctile.load %arg1[%arg2, %arg2] : {{.*}}, tensor<16x32xf32
func.func @composes(%g: !cube, %h: !g2, %i: i32) -> (!after, !m) {
  %0 = asctile.load %g[%i, %i, %i] {asctile.transpose_dims = array<i32: 1, 2, 0>} : !cube, !before
  %1 = asctile.transpose %0, [1 : i32, 0 : i32, 2 : i32] : !before to !after
  %2 = asctile.load %h[%i, %i] {asctile.transpose_dims = array<i32: 1, 0>} : !g2, !mt
  %3 = asctile.transpose %2, [1 : i32, 0 : i32] : !mt to !m
  return %1, %3 : !after, !m
}

// CHECK-LABEL: func @left_alone
// CHECK-NOT: transpose_dims
func.func @left_alone(%g: !g2, %h: !gh, %i: i32) -> (!m, !mt, !a) {
  %0 = asctile.load %g[%i, %i] : !g2, !m
  %1 = asctile.transpose %0, [1 : i32, 0 : i32] : !m to !mt
  %2 = asctile.load %h[%i, %i] : !gh, !a
  %3 = asctile.transpose %2, [1 : i32, 0 : i32] : !a to !a
  return %0, %1, %3 : !m, !mt, !a
}
