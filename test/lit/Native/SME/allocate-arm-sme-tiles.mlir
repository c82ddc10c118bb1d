// RUN: tilewright-opt %s --allocate-arm-sme-tiles --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// The 16-bit tile 0 covers the even 32-bit tiles, and tile 1 of those covers the 64-bit tiles 1 and 5.
// CHECK-LABEL: @widths_overlap
// CHECK-NEXT: constant 3 : i64
// CHECK-NEXT: constant 1 : i32
// CHECK-NEXT: constant 0 : i16
// CHECK-NEXT: constant 7 : i128
// EXAMPLE: -allocate-arm-sme-tiles
func.func @widths_overlap() {
  %d = arm_sme.get_tile_id : i64
  %s = arm_sme.get_tile_id : i32
  %h = arm_sme.get_tile_id : i16
  %q = arm_sme.get_tile_id : i128
  vector.print %d : i64
  vector.print %s : i32
  vector.print %h : i16
  vector.print %q : i128
  return
}

// CHECK-LABEL: func @no_tiles
// CHECK-NEXT: vector.print %arg0
// CHECK-NEXT: return
func.func @no_tiles(%x: i32) {
  vector.print %x : i32
  return
}

// -----

// CHECK-LABEL: @reuse
// CHECK: constant 0 : i8
// CHECK: constant 0 : i32
func.func @reuse() {
  %b = arm_sme.get_tile_id : i8
  vector.print %b : i8
  %s = arm_sme.get_tile_id : i32
  vector.print %s : i32
  return
}

// -----

// A tile that a loop reads is live to the loop's end; two that meet are one.
// CHECK-LABEL: @regions
// CHECK-NEXT: constant 0 : i32
// CHECK: scf.if
// CHECK-NEXT: constant 1 : i32
// CHECK: else
// CHECK-NEXT: constant 1 : i32
// CHECK-NOT: arm_sme
func.func @regions(%m: index, %n: index, %c: i1) {
  %outer = arm_sme.get_tile_id : i32
  scf.for %i = %m to %n step %n {
    vector.print %outer : i32
    %t = scf.if %c -> vector<[4]x[4]xf32> {
      %a = arm_sme.get_tile_id : i32
      %v = arm_sme.cast_tile_to_vector %a : i32 to vector<[4]x[4]xf32>
      scf.yield %v : vector<[4]x[4]xf32>
    } else {
      %b = arm_sme.get_tile_id : i32
      %v = arm_sme.cast_tile_to_vector %b : i32 to vector<[4]x[4]xf32>
      scf.yield %v : vector<[4]x[4]xf32>
    }
    %id = arm_sme.cast_vector_to_tile %t : (vector<[4]x[4]xf32>) -> i32
    vector.print %id : i32
  }
  return
}

// -----

func.func @full() {
  %b = arm_sme.get_tile_id : i8
  // expected-error @below {{ran out of ZA tiles}}
  %s = arm_sme.get_tile_id : i32
  vector.print %b : i8
  vector.print %s : i32
  return
}

// -----

func.func @escapes() -> i32 {
  %s = arm_sme.get_tile_id : i32
  // expected-error @below {{cannot cross a function boundary}}
  return %s : i32
}
