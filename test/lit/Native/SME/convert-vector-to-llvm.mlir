// RUN: tilewright-opt %s --convert-vector-to-arm-sme --convert-vector-to-llvm=enable-arm-sme \
// RUN:   --allocate-arm-sme-tiles --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @zeros
// CHECK: "arm_sme.intr.zero"(%c255_i32)
// CHECK: scf.for
// CHECK: "arm_sme.intr.str"
// EXAMPLE: -convert-vector-to-arm-sme -convert-vector-to-llvm=enable-arm-sme -canonicalize
func.func @zeros(%m: memref<?x?xi8>, %i: index) {
  %zeros = arith.constant dense<0> : vector<[16]x[16]xi8>
  vector.transfer_write %zeros, %m[%i, %i] {in_bounds = [true, true]}
      : vector<[16]x[16]xi8>, memref<?x?xi8>
  return
}

// CHECK-LABEL: @no_tiles
// CHECK-NOT: arm_sme
// CHECK: llvm.intr.fmuladd
// CHECK-NOT: arm_sme
func.func @no_tiles(%x: vector<[4]xf32>) -> vector<[4]xf32> {
  %0 = vector.fma %x, %x, %x : vector<[4]xf32>
  return %0 : vector<[4]xf32>
}

// -----

// CHECK-LABEL: @widest
// CHECK: "arm_sme.intr.ld1q.vert"{{.*}} : (vector<[1]xi1>,
// CHECK: "arm_sme.intr.st1q.horiz"
func.func @widest(%m: memref<?x?xi128>, %i: index) {
  %t = vector.load %m[%i, %i] : memref<?x?xi128>, vector<[1]x[1]xi128>
  %u = vector.transpose %t, [1, 0] : vector<[1]x[1]xi128> to vector<[1]x[1]xi128>
  vector.store %u, %m[%i, %i] : memref<?x?xi128>, vector<[1]x[1]xi128>
  return
}

// -----

!t = vector<[4]x[4]xf32>
!s = vector<[4]xf32>

// An update in one branch needs no copy; one whose old value lives on does.
// CHECK-LABEL: @copies
// CHECK: scf.if
// CHECK-NEXT: "arm_sme.intr.mopa"(%c0_i32,
// CHECK-NOT: else
// CHECK: "arm_sme.intr.read.horiz"({{.*}}, %c0_i32,
// CHECK: "arm_sme.intr.write.horiz"(%c1_i32,
// CHECK: "arm_sme.intr.mopa"(%c1_i32,
func.func @copies(%m: memref<?x?xf32>, %i: index, %j: index, %c: i1, %a: !s) {
  %t = vector.load %m[%i, %i] : memref<?x?xf32>, !t
  %u = scf.if %c -> !t {
    %sum = vector.outerproduct %a, %a, %t : !s, !s
    scf.yield %sum : !t
  } else {
    scf.yield %t : !t
  }
  %v = vector.outerproduct %a, %a, %u : !s, !s
  vector.store %v, %m[%i, %i] : memref<?x?xf32>, !t
  vector.store %u, %m[%j, %j] : memref<?x?xf32>, !t
  return
}

// -----

// expected-error @below {{a ZA tile cannot cross a function boundary}}
func.func @parameter(%t: vector<[4]x[4]xf32>) {
  return
}

// -----

func.func private @consume(vector<[4]x[4]xf32>)
func.func @argument() {
  %t = arm_sme.zero : vector<[4]x[4]xf32>
  // expected-error @below {{a ZA tile cannot cross a function boundary}}
  call @consume(%t) : (vector<[4]x[4]xf32>) -> ()
  return
}
