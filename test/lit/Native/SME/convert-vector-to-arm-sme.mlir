// RUN: tilewright-opt %s -convert-vector-to-arm-sme -canonicalize | FileCheck %s

!m = memref<?x?xf32>
!t = vector<[4]x[4]xf32>
!s = vector<[4]xf32>

// CHECK-LABEL: func @outer_product
// CHECK-NEXT: %[[OLD:.*]] = arm_sme.tile_load %arg0[%arg1, %arg1]
// CHECK-NEXT: %[[NEW:.*]] = arm_sme.outerproduct %arg2, %arg3 acc(%[[OLD]])
// CHECK-NEXT: arm_sme.tile_store %[[NEW]], %arg0[%arg1, %arg1]
// EXAMPLE: -convert-vector-to-arm-sme
func.func @outer_product(%m: !m, %i: index, %a: !s, %b: !s) {
  %old = vector.load %m[%i, %i] : !m, !t
  %new = vector.outerproduct %a, %b, %old : !s, !s
  vector.store %new, %m[%i, %i] : !m, !t
  return
}

// CHECK-LABEL: func @transposed
// CHECK-NEXT: arm_sme.tile_load {{.*}}vertical
// CHECK-NEXT: arm_sme.tile_store
func.func @transposed(%m: !m, %i: index, %pad: f32) {
  %t = vector.transfer_read %m[%i, %i], %pad
      {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : !m, !t
  vector.store %t, %m[%i, %i] : !m, !t
  return
}

// CHECK-LABEL: func @four_tiles
// CHECK: arm_sme.zero : vector<[4]x[4]xf32>
// CHECK-COUNT-4: arm_sme.tile_store
// CHECK-NEXT: return
func.func @four_tiles(%m: !m, %i: index) {
  %zeros = arith.constant dense<0.0> : vector<[8]x[8]xf32>
  vector.transfer_write %zeros, %m[%i, %i] {in_bounds = [true, true]} : vector<[8]x[8]xf32>, !m
  return
}

// Neither a fixed vector nor a single slice is a tile.
// CHECK-LABEL: func @no_tiles
// CHECK-NOT: arm_sme
func.func @no_tiles(%m: !m, %i: index, %fixed: vector<4x4xf32>, %slice: !s) {
  vector.store %fixed, %m[%i, %i] : !m, vector<4x4xf32>
  vector.store %slice, %m[%i, %i] : !m, !s
  return
}

// The op on a row belongs in the loop, between that row's extraction and its insertion. The first
// operand is updated in place.
// CHECK-LABEL: func @element_wise
// CHECK: %[[A:.*]] = arm_sme.tile_load %arg0
// CHECK: %[[B:.*]] = arm_sme.tile_load %arg1
// CHECK: %[[RESULT:.*]] = scf.for %[[ROW:.*]] = {{.*}} iter_args(%[[TILE:.*]] = %[[A]])
// CHECK-NEXT: %[[X:.*]] = arm_sme.extract_slice %[[TILE]][%[[ROW]]]
// CHECK-NEXT: %[[Y:.*]] = arm_sme.extract_slice %[[B]][%[[ROW]]]
// CHECK-NEXT: %[[Z:.*]] = arith.subf %[[X]], %[[Y]] fastmath<nnan> : vector<[4]xf32>
// CHECK-NEXT: %[[NEXT:.*]] = arm_sme.insert_slice %[[Z]], %[[TILE]][%[[ROW]]]
// CHECK-NEXT: scf.yield %[[NEXT]]
// CHECK: arm_sme.tile_store %[[RESULT]]
func.func @element_wise(%m: !m, %n: !m, %i: index) {
  %a = vector.load %m[%i, %i] : !m, !t
  %b = vector.load %n[%i, %i] : !m, !t
  %c = arith.subf %a, %b fastmath<nnan> : !t
  vector.store %c, %m[%i, %i] : !m, !t
  return
}
