// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -arm-sme-convert-runner-calls | FileCheck %s

// CHECK-DAG: llvm.mlir.global private constant @[[FORMAT:.*]]("%g\00")
// CHECK-DAG: llvm.mlir.global private constant @{{.*}}(", \00")
// CHECK: func @scalar
// CHECK: %[[WIDE:.*]] = arith.extf %arg0 : f16 to f64
// CHECK: llvm.mlir.addressof @[[FORMAT]]
// CHECK: llvm.call @printf(%{{.*}}, %[[WIDE]])
// CHECK: llvm.call @printf
// EXAMPLE: -arm-sme-convert-runner-calls
func.func @scalar(%x: f16) {
  vector.print %x : f16 punctuation <comma>
  return
}

// CHECK-LABEL: func @other_calls_stay
// CHECK-NEXT: call @scalar(%arg0)
// CHECK-NEXT: return
func.func @other_calls_stay(%x: f16) {
  call @scalar(%x) : (f16) -> ()
  return
}

// -----

func.func private @printMemrefF32(memref<*xf32>)

func.func @unranked(%x: memref<*xf32>) {
  // expected-error @below {{prints a ranked memref of numbers}}
  call @printMemrefF32(%x) : (memref<*xf32>) -> ()
  return
}
