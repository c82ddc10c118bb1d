// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-import-attributes | FileCheck %s
// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-unroll-loop \
// RUN:   | FileCheck %s --check-prefix=ALONE
// RUN: tilewright-opt %s -split-input-file -verify-diagnostics \
// RUN:   -pass-pipeline="builtin.module(func.func(asctile-unroll-loop))" | FileCheck %s --check-prefix=ALONE

!g = tensor<?x?xf16, #asctile.global>
!l1 = tensor<32x128xf16, #asctile.local<L1>>
!a = tensor<128x32xf16, #asctile.local<L0A>>
!b = tensor<128x32xf16, #asctile.local<L0B>>
!t = tensor<32x16xf16, #asctile.local<UB>>

// CHECK-LABEL: func @spellings
// CHECK: load {{.*}} {asctile.is_matrix_a, asctile.transpose_a} :
// CHECK: copy {{.*}} {asctile.transpose_a} :
// CHECK: load {{.*}} {asctile.is_bias, asctile.transpose_b} :
// CHECK: copy {{.*}} {asctile.transpose_b} :
// CHECK: load {{.*}} {asctile.transpose_dims = array<i32: 1, 0>} :
// CHECK: load {{.*}} {asctile.unroll_group = 0 : i64} :
// CHECK: } {asctile.unroll_factor = 2 : i64, not_ours}
// ALONE-LABEL: func @spellings
// ALONE-COUNT-2: asctile.unroll_group = 0
// ALONE: asctile.unrolled_by = 2
// EXAMPLE: -asctile-import-attributes
func.func @spellings(%g: !g, %i: i32, %n: i32) {
  %0 = asctile.load %g[%i, %i] {transposeA, isMatrixA} : !g, !l1
  %1 = asctile.copy %0[%i, %i] {transposeA} : !l1, !a
  %2 = asctile.load %g[%i, %i] {asctile.transposeB, isBias = true, isMatrixA = false} : !g, !l1
  %3 = asctile.copy %2[%i, %i] {transposeB} : !l1, !b
  %4 = asctile.load %g[%i, %i] {asctile.transpose_dims = [1, 0]} : !g, !t
  scf.for %k = %i to %n step %i : i32 {
    %5 = asctile.load %g[%k, %i] {unroll_group = 0} : !g, !t
  } {unroll_factor = 2, not_ours}
  return
}

// -----

!g = tensor<?x?xf16, #asctile.global>
!t = tensor<16x16xf16, #asctile.local<UB>>

// expected-error @below {{a parameter takes no attribute 'asctile.no_alias'}}
func.func @unknown(%g: !g {asctile.no_alias}, %i: i32) {
  // expected-error @below {{this 'asctile.load' takes no attribute 'transposed'}}
  %0 = asctile.load %g[%i, %i] {transposed} : !g, !t
  // expected-error @below {{this 'asctile.load' takes no attribute 'transposeA'}}
  %1 = asctile.load %g[%i, %i] {transposeA} : !g, !t
  // expected-error @below {{permutes 2 dimensions}}
  %2 = asctile.load %g[%i, %i] {transpose_dims = [1, 1]} : !g, !t
  // expected-error @below {{this 'asctile.store' takes no attribute 'relu'}}
  asctile.store %0, %g[%i, %i] {relu} : !t, !g
  // expected-error @below {{this 'ascendc.get_block_idx' takes no attribute 'axis'}}
  %3 = ascendc.get_block_idx {axis = 1} : i32
  // expected-error @below {{this 'arm_sme.zero' takes no attribute 'tile_id'}}
  %4 = arm_sme.zero {tile_id = 1} : vector<[4]x[4]xf32>
  // expected-error @below {{this 'scf.for' takes no attribute 'asctile.unroll'}}
  scf.for %k = %i to %i step %i : i32 {
  } {asctile.unroll = 2}
  return
}
