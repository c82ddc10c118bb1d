// RUN: tilewright-opt %s -split-input-file -tilewright-import -tilewright-simplify -asctile-fit-accumulators | FileCheck %s

!in = tensor<?x?xf16, #asctile.global>
!out = tensor<?x?xf32, #asctile.global>
!x = tensor<128x128xf16, #asctile.local<auto>>
!sum = tensor<128x128xf32, #asctile.local<auto>>

// The two sums fill L0C, and share no axis with the third product. One of them stays.
// CHECK-LABEL: func @one_goes_to_a_workspace
// CHECK-SAME:  ascendc.workspace = 65536
// CHECK:       %[[KEPT:.*]] = asctile.accumulator
// CHECK:       %[[ZEROS:.*]] = asctile.accumulator
// CHECK:       asctile.store_fixpipe %[[ZEROS]], %[[HOME:[0-9]+]][
// CHECK:       scf.for
// CHECK:         asctile.matmul_acc %[[KEPT]]
// CHECK:         %[[PRODUCT:.*]] = asctile.matmul %
// CHECK:         asctile.atomic_rmw <Add> %[[PRODUCT]], %[[HOME]]
// CHECK:       asctile.store_fixpipe %[[KEPT]]
// CHECK:       %[[SUM:.*]] = asctile.load %[[HOME]]
// CHECK:       asctile.store %[[SUM]]
// EXAMPLE: -tilewright-import -tilewright-simplify -asctile-fit-accumulators -canonicalize
func.func @one_goes_to_a_workspace(%p: memref<*xf16, 22> {asctile.noalias}, %q: memref<*xf32, 22> {asctile.noalias}, %n: i32, %step: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n, %n) : memref<*xf16, 22>, !in
  %out = asctile.tensor %q(%n, %n) : memref<*xf32, 22>, !out
  %first = asctile.accumulator : !sum
  %second = asctile.accumulator : !sum
  scf.for %k = %c0 to %n step %step : i32 {
    %x = asctile.load %in[%c0, %k] : !in, !x
    asctile.matmul_acc %first, %x, %x : !sum, !x, !x
    asctile.matmul_acc %second, %x, %x : !sum, !x, !x
    %square = asctile.matmul %x, %x : !x, !x -> !sum
    asctile.store %square, %out[%k, %k] : !sum, !out
  }
  asctile.store %first, %out[%c0, %step] : !sum, !out
  asctile.store %second, %out[%step, %c0] : !sum, !out
  return
}

// -----

!in = tensor<?x?xf16, #asctile.global>
!out = tensor<?x?xf32, #asctile.global>
!a = tensor<256x64xf16, #asctile.local<auto>>
!b = tensor<64x256xf16, #asctile.local<auto>>
!sum = tensor<256x256xf32, #asctile.local<auto>>

// CHECK-LABEL: func @cut_with_the_vector_work
// CHECK-NOT:   ascendc.workspace
// CHECK:       scf.for
// CHECK:         asctile.accumulator : tensor<128x256xf32
// CHECK:         scf.for
// CHECK:           math.absf {{.*}} tensor<128x64xf16
// CHECK:       sub_tile
func.func @cut_with_the_vector_work(%p: memref<*xf16, 22> {asctile.noalias}, %q: memref<*xf32, 22> {asctile.noalias}, %n: i32, %step: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n, %n) : memref<*xf16, 22>, !in
  %out = asctile.tensor %q(%n, %n) : memref<*xf32, 22>, !out
  %sum = asctile.accumulator : !sum
  scf.for %k = %c0 to %n step %step : i32 {
    %a = asctile.load %in[%c0, %k] : !in, !a
    %b = asctile.load %in[%k, %c0] : !in, !b
    %left = math.absf %a : !a
    %right = math.exp %b : !b
    asctile.matmul_acc %sum, %left, %right : !sum, !a, !b
  }
  asctile.store %sum, %out[%c0, %c0] : !sum, !out
  return
}

// -----

!in = tensor<?x?xf16, #asctile.global>
!out = tensor<?x?xf32, #asctile.global>
!a = tensor<256x64xf16, #asctile.local<auto>>
!b = tensor<64x256xf16, #asctile.local<auto>>
!sum = tensor<256x256xf32, #asctile.local<auto>>

// CHECK-LABEL: func @left_to_the_later_pass
// CHECK:       asctile.accumulator : tensor<256x256xf32
// CHECK-NOT:   sub_tile
func.func @left_to_the_later_pass(%p: memref<*xf16, 22> {asctile.noalias}, %q: memref<*xf32, 22> {asctile.noalias}, %n: i32, %step: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n, %n) : memref<*xf16, 22>, !in
  %out = asctile.tensor %q(%n, %n) : memref<*xf32, 22>, !out
  %sum = asctile.accumulator : !sum
  scf.for %k = %c0 to %n step %step : i32 {
    %a = asctile.load %in[%c0, %k] : !in, !a
    %b = asctile.load %in[%k, %c0] : !in, !b
    asctile.matmul_acc %sum, %a, %b : !sum, !a, !b
  }
  asctile.store %sum, %out[%c0, %c0] : !sum, !out
  return
}
