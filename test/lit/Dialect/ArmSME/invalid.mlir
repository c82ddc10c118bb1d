// RUN: tilewright-opt %s --split-input-file --verify-diagnostics

func.func @narrow_id(%id: i8) {
  // expected-error @below {{needs an id as wide as the elements}}
  %t = arm_sme.cast_tile_to_vector %id : i8 to vector<[4]x[4]xi32>
  return
}

// -----

func.func @not_a_tile() {
  // expected-error @below {{must be a ZA tile}}
  %t = arm_sme.zero : vector<[4]x4xi32>
  return
}

// -----

func.func @strided(%m: memref<?x?xi32, strided<[?, 2]>>, %i: index) {
  // expected-error @below {{needs a memref with contiguous rows}}
  %t = arm_sme.tile_load %m[%i, %i] : memref<?x?xi32, strided<[?, 2]>>, vector<[4]x[4]xi32>
  return
}

// -----

func.func @no_such_product(%a: vector<[4]xi32>, %t: vector<[4]x[4]xi32>) {
  // expected-error @below {{multiplies f32, f16 or bf16 into f32, or i8 into i32}}
  %u = arm_sme.outerproduct %a, %a acc(%t) : vector<[4]xi32> into vector<[4]x[4]xi32>
  return
}
