// Every op prints as it parses, and survives the generic form.
// RUN: tilewright-opt %s | tilewright-opt --mlir-print-op-generic | tilewright-opt | FileCheck %s

!m = memref<?x?xf32>
!t = vector<[4]x[4]xf32>

// CHECK-LABEL: @ids
func.func @ids(%t: !t) {
  // CHECK: arm_sme.get_tile_id : i128
  %id = arm_sme.get_tile_id : i128
  // CHECK: arm_sme.cast_tile_to_vector %{{.*}} : i128 to vector<[1]x[1]xi128>
  %q = arm_sme.cast_tile_to_vector %id : i128 to vector<[1]x[1]xi128>
  // CHECK-COUNT-2: arm_sme.cast_vector_to_tile %arg0 : (vector<[4]x[4]xf32>) -> i32
  %a = arm_sme.cast_vector_to_tile %t : (!t) -> i32
  %b = arm_sme.cast_vector_to_tile %t : !t to i32
  return
}

// CHECK-LABEL: @values
func.func @values(%m: !m, %i: index, %x: f32, %h: vector<[8]xf16>, %p: vector<[8]xi1>) {
  // CHECK: arm_sme.tile_load %arg0[%arg1, %arg1] clip(%arg1, %arg1) pad(%arg2 : f32) vertical
  %0 = arm_sme.tile_load %m[%i, %i] clip(%i, %i) pad(%x : f32) vertical : !m, !t
  // CHECK: arm_sme.outerproduct %arg3, %arg3 acc(%0) masks(%arg4, %arg4 : {{.*}}) : vector<[8]xf16> into
  %1 = arm_sme.outerproduct %h, %h acc(%0) masks(%p, %p : vector<[8]xi1>, vector<[8]xi1>)
      : vector<[8]xf16> into !t
  // CHECK: arm_sme.extract_slice %1[%arg1] vertical
  %2 = arm_sme.extract_slice %1[%i] vertical : !t
  // CHECK: arm_sme.insert_slice %2, %1[%arg1] :
  %3 = arm_sme.insert_slice %2, %1[%i] : !t
  // CHECK: arm_sme.tile_store %3, %arg0[%arg1, %arg1] : memref<?x?xf32>, vector<[4]x[4]xf32>
  arm_sme.tile_store %3, %m[%i, %i] : !m, !t
  // CHECK: arm_sme.zero : vector<[16]x[16]xi8>
  %4 = arm_sme.zero : vector<[16]x[16]xi8>
  return
}
