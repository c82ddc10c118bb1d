// RUN: tilewright-opt %s --native-split-functions=part-size=2 | FileCheck %s

// The load and the store of the vector stay together, and the constant is copied.
// CHECK-LABEL: func @long
// CHECK: %[[FIRST:.*]]:2 = call @long.part(%arg1)
// CHECK-NEXT: cf.assert %[[FIRST]]#0
// CHECK-NEXT: %[[SECOND:.*]] = call @[[NEXT:.*]](%arg0, %[[FIRST]]#1, %arg1)
// CHECK-NEXT: cf.assert %[[SECOND]]
// CHECK-NEXT: return
// EXAMPLE: -native-split-functions=part-size=2
func.func @long(%x: memref<?xf32>, %i: index) attributes {native.launched} {
  %c8 = arith.constant 8 : index
  %j = arith.addi %i, %c8 : index
  %v = vector.load %x[%j] : memref<?xf32>, vector<8xf32>
  %w = arith.addf %v, %v : vector<8xf32>
  vector.store %w, %x[%i] : memref<?xf32>, vector<8xf32>
  return
}

// CHECK-LABEL: func @short
// CHECK-NOT: call
func.func @short(%x: memref<?xf32>, %i: index) attributes {native.launched} {
  %v = memref.load %x[%i] : memref<?xf32>
  memref.store %v, %x[%i] : memref<?xf32>
  return
}

// CHECK: func private @long.part(%arg0: index) -> (i1, index)
// CHECK-NEXT: arith.constant 8
// CHECK: func private @[[NEXT]]
// CHECK-NEXT: vector.load
// CHECK-NEXT: arith.addf
// CHECK-NEXT: vector.store
