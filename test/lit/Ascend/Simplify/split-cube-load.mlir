// RUN: tilewright-opt %s -asctile-split-cube-load -split-input-file -verify-diagnostics | FileCheck %s

!gh = tensor<?x?xf16, #asctile.global>
!gv = tensor<?xf16, #asctile.global>
!sqh = tensor<16x16xf16, #asctile.local<UB>>
!l1 = tensor<16x16xf16, #asctile.local<L1>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!bt = tensor<16xf16, #asctile.local<BT>>

// RUN: not tilewright-opt %s -asctile-split-cube-load=duplicate-shared -split-input-file | FileCheck %s --check-prefix=TWICE

// CHECK-LABEL: func @splits
// CHECK: %[[A:.*]] = asctile.load %arg0[%arg2, %arg2], %arg3, (%arg2, %arg2) {asctile.is_matrix_a, asctile.unroll_group = 4 : i64} : {{.*}}L1
// CHECK: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK: asctile.copy %[[A]][%[[ZERO]], %[[ZERO]]] : {{.*}}L1{{.*}}L0A
// CHECK: %[[B:.*]] = asctile.load %arg0[%arg2, %arg2] : {{.*}}L1
// CHECK: asctile.copy %[[B]]{{.*}}L0B
// CHECK: %[[BIAS:.*]] = asctile.load %arg1[%arg2] : {{.*}}L1
// CHECK: asctile.copy %[[BIAS]]{{.*}}BT
// CHECK: asctile.load {{.*}}UB
// CHECK-NEXT: return
// EXAMPLE: -asctile-split-cube-load
func.func @splits(%g: !gh, %v: !gv, %i: i32, %pad: f16) -> (!a, !b, !bt, !sqh) {
  %0 = asctile.load %g[%i, %i], %pad, (%i, %i) {asctile.unroll_group = 4} : !gh, !a
  %1 = asctile.load %g[%i, %i] : !gh, !b
  %2 = asctile.load %v[%i] : !gv, !bt
  %3 = asctile.load %g[%i, %i] : !gh, !sqh
  return %0, %1, %2, %3 : !a, !b, !bt, !sqh
}

// CHECK-LABEL: func @staged_by_hand
// CHECK-NEXT: asctile.load {{.*}} {asctile.is_matrix_a}
func.func @staged_by_hand(%g: !gh, %i: i32) -> (!a, !a) {
  %0 = asctile.load %g[%i, %i] : !gh, !l1
  %1 = asctile.copy %0[%i, %i] : !l1, !a
  %2 = asctile.copy %0[%i, %i] : !l1, !a
  return %1, %2 : !a, !a
}

// -----

!gh = tensor<?x?xf16, #asctile.global>
!l1 = tensor<16x16xf16, #asctile.local<L1>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>

// TWICE-LABEL: func @both_sides
// TWICE: %[[A:.*]] = asctile.load {{.*}} {asctile.is_matrix_a}
// TWICE: %[[B:.*]] = asctile.load %arg0[%arg1, %arg1] :
// TWICE: asctile.copy %[[A]]{{.*}}L0A
// TWICE: asctile.copy %[[B]]{{.*}}L0B
func.func @both_sides(%g: !gh, %i: i32) -> (!a, !b) {
  // expected-error @below {{one L1 tile cannot be copied to both L0A and L0B}}
  %0 = asctile.load %g[%i, %i] : !gh, !l1
  // expected-note @below {{copied to L0A here}}
  %1 = asctile.copy %0[%i, %i] : !l1, !a
  // expected-note @below {{copied to L0B here}}
  %2 = asctile.copy %0[%i, %i] : !l1, !b
  return %1, %2 : !a, !b
}

// -----

!gh = tensor<?x?xf16, #asctile.global>
!l1 = tensor<16x16xf16, #asctile.local<L1>>

// An error fails the pass.
// RUN: not tilewright-opt %s -asctile-split-cube-load -split-input-file
func.func @not_a_copy(%g: !gh, %i: i32) {
  // expected-error @below {{a tile loaded into L1 can only be copied}}
  %0 = asctile.load %g[%i, %i] : !gh, !l1
  // expected-note @below {{but asctile.relu uses it}}
  %1 = asctile.relu %0 : !l1
  return
}
