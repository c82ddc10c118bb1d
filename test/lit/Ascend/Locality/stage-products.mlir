// RUN: tilewright-opt %s -asctile-stage-products -canonicalize -cse | FileCheck %s

!matrix = tensor<?x?xf16, #asctile.global>
!panel_a = tensor<128x32xf16, #asctile.local<L1>>
!panel_b = tensor<32x256xf16, #asctile.local<L1>>
!left = tensor<128x32xf16, #asctile.local<L0A>>
!right = tensor<32x256xf16, #asctile.local<L0B>>
!sum = tensor<128x256xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @staged
// CHECK: scf.for {{.*}} step %c256_i64
// CHECK: asctile.load {{.*}}read_in_steps = array<i64: 1, 64>{{.*}}tensor<128x256xf16
// CHECK: asctile.load {{.*}}read_in_steps = array<i64: 0, 64>{{.*}}tensor<256x256xf16
// CHECK: scf.for {{.*}} step %c64_i64
// CHECK: asctile.matmul_acc {{.*}}tensor<128x64xf16{{.*}}tensor<64x256xf16
// EXAMPLE: -asctile-stage-products -canonicalize -cse
func.func @staged(%a: !matrix, %b: !matrix, %c: !matrix, %depth: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %acc = asctile.accumulator : !sum
  scf.for %k = %c0 to %depth step %c32 : i32 {
    %0 = asctile.load %a[%c0, %k] : !matrix, !panel_a
    %1 = asctile.load %b[%k, %c0] : !matrix, !panel_b
    %2 = asctile.copy %0[%c0, %c0] : !panel_a, !left
    %3 = asctile.copy %1[%c0, %c0] : !panel_b, !right
    asctile.matmul_acc %acc, %2, %3 : !sum, !left, !right
  }
  asctile.store_fixpipe %acc, %c[%c0, %c0] {quantize} : !sum, !matrix
  return
}

// CHECK-LABEL: func @resident
// CHECK: %[[A:.*]] = asctile.load %arg0{{.*}}tensor<128x512xf16
// CHECK: scf.for
// CHECK-NOT: asctile.load %arg0
// CHECK: asctile.copy %[[A]]
// CHECK-NOT: asctile.load %arg0
// CHECK: return
func.func @resident(%a: !matrix {asctile.noalias}, %b: !matrix, %c: !matrix, %columns: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %c256 = arith.constant 256 : i32
  %depth = arith.constant 512 : i32
  scf.for %column = %c0 to %columns step %c256 : i32 {
    %acc = asctile.accumulator : !sum
    scf.for %k = %c0 to %depth step %c32 : i32 {
      %0 = asctile.load %a[%c0, %k] : !matrix, !panel_a
      %1 = asctile.load %b[%k, %column] : !matrix, !panel_b
      %2 = asctile.copy %0[%c0, %c0] : !panel_a, !left
      %3 = asctile.copy %1[%c0, %c0] : !panel_b, !right
      asctile.matmul_acc %acc, %2, %3 : !sum, !left, !right
    }
    asctile.store_fixpipe %acc, %c[%c0, %column] {quantize} : !sum, !matrix
  }
  return
}

// CHECK-LABEL: func @one_factor_stands_still
// CHECK: scf.for {{.*}} step %c32_i32
func.func @one_factor_stands_still(%a: !matrix, %b: !matrix, %c: !matrix, %depth: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %acc = asctile.accumulator : !sum
  scf.for %k = %c0 to %depth step %c32 : i32 {
    %0 = asctile.load %a[%c0, %k] : !matrix, !panel_a
    %1 = asctile.load %b[%c0, %c0] : !matrix, !panel_b
    %2 = asctile.copy %0[%c0, %c0] : !panel_a, !left
    %3 = asctile.copy %1[%c0, %c0] : !panel_b, !right
    asctile.matmul_acc %acc, %2, %3 : !sum, !left, !right
  }
  asctile.store_fixpipe %acc, %c[%c0, %c0] {quantize} : !sum, !matrix
  return
}

// CHECK-LABEL: func @unrolled
// CHECK: scf.for {{.*}} step %c32_i32
func.func @unrolled(%a: !matrix, %b: !matrix, %c: !matrix, %depth: i32) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %acc = asctile.accumulator : !sum
  scf.for %k = %c0 to %depth step %c32 : i32 {
    %0 = asctile.load %a[%c0, %k] : !matrix, !panel_a
    %1 = asctile.load %b[%k, %c0] : !matrix, !panel_b
    %2 = asctile.copy %0[%c0, %c0] : !panel_a, !left
    %3 = asctile.copy %1[%c0, %c0] : !panel_b, !right
    asctile.matmul_acc %acc, %2, %3 : !sum, !left, !right
  } {asctile.unroll_factor = 2 : index}
  asctile.store_fixpipe %acc, %c[%c0, %c0] {quantize} : !sum, !matrix
  return
}
