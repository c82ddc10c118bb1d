// RUN: tilewright-opt %s -native-expand-math | FileCheck %s --check-prefixes=CHECK,SHIFT
// RUN: tilewright-opt %s -native-expand-math=has-scale | FileCheck %s --check-prefixes=CHECK,SCALE

// CHECK-LABEL: func @rsqrt
// CHECK-DAG: %[[ONE:.*]] = arith.constant dense<1.0
// CHECK-DAG: %[[ROOT:.*]] = math.sqrt %arg0
// CHECK: arith.divf %[[ONE]], %[[ROOT]]
// EXAMPLE: -native-expand-math
func.func @rsqrt(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.rsqrt %x : vector<8xf32>
  return %0 : vector<8xf32>
}

// A polynomial, times a power of two.
// CHECK-LABEL: func @exp
// CHECK-NOT: {{math.exp|scf.if|call }}
// CHECK: math.fma
// SHIFT-NOT: llvm.ldexp
// SHIFT: arith.shli
// SCALE: llvm.call_intrinsic "llvm.ldexp"
// CHECK-NOT: math.exp
func.func @exp(%x: vector<16xf32>) -> vector<16xf32> {
  %0 = math.exp %x : vector<16xf32>
  return %0 : vector<16xf32>
}

// CHECK-LABEL: func @scalable_and_scalar
// CHECK-NOT: math.{{tanh|log}}
// CHECK: return
func.func @scalable_and_scalar(%x: vector<[4]xf32>, %y: f32) -> (vector<[4]xf32>, f32) {
  %0 = math.tanh %x : vector<[4]xf32>
  %1 = math.log %y : f32
  return %0, %1 : vector<[4]xf32>, f32
}

// An instruction, and a type that the polynomials are too short for.
// CHECK-LABEL: func @left_alone
// CHECK-NEXT: math.sqrt
// CHECK-NEXT: math.exp
// CHECK-NEXT: return
func.func @left_alone(%x: f32, %y: f64) -> (f32, f64) {
  %0 = math.sqrt %x : f32
  %1 = math.exp %y : f64
  return %0, %1 : f32, f64
}
