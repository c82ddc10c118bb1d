// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -tilewright-slice | FileCheck %s
// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-fit-tiles | FileCheck %s

!f = tensor<?x?xf32, #asctile.global>
!t = tensor<64x256xf32, #asctile.local<UB>>

// CHECK-LABEL: func @already_fits
// CHECK-NOT: sub_tile
func.func @already_fits(%p: memref<*xf32, 22>, %n: i32) {
  %g = asctile.tensor %p(%n, %n) : memref<*xf32, 22>, !f
  %x = asctile.load %g[%n, %n] : !f, !t
  %y = math.exp %x : !t
  asctile.store %y, %g[%n, %n] : !t, !f
  return
}

// -----

!h = tensor<?x?xf16, #asctile.global>
!f = tensor<?x?xf32, #asctile.global>
!l1 = tensor<512x512xf16, #asctile.local<L1>>
!a = tensor<512x512xf16, #asctile.local<L0A>>
!b = tensor<512x512xf16, #asctile.local<L0B>>
!c = tensor<512x512xf32, #asctile.local<L0C>>

// M and N are cut for L0C, and K for L1.
// CHECK-LABEL: func @product
// CHECK:     scf.for
// CHECK:       scf.for
// CHECK:         %[[ACC:.*]] = asctile.accumulator : tensor<128x256xf32
// CHECK:         scf.for
// CHECK:           asctile.load
// CHECK:           asctile.matmul_acc %[[ACC]]
// CHECK:         asctile.store %[[ACC]]
func.func @product(%in: memref<*xf16, 22> {asctile.noalias}, %out: memref<*xf32, 22> {asctile.noalias}, %n: i32) {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %in(%n, %n) : memref<*xf16, 22>, !h
  %gc = asctile.tensor %out(%n, %n) : memref<*xf32, 22>, !f
  %x = asctile.load %g[%zero, %zero] {asctile.is_matrix_a} : !h, !l1
  %y = asctile.load %g[%n, %zero] : !h, !l1
  %a = asctile.copy %x[%zero, %zero] : !l1, !a
  %b = asctile.copy %y[%zero, %zero] : !l1, !b
  %c = asctile.matmul %a, %b : !a, !b -> !c
  asctile.store %c, %gc[%zero, %zero] : !c, !f
  return
}

// -----

!f = tensor<?x?xf32, #asctile.global>
!t = tensor<22x1024xf32, #asctile.local<UB>>

// Both tiles fit; only a lowering sees the scratch of the library's call.
// CHECK-LABEL: func @scratch_counts
// CHECK: math.tanh
// CHECK: sub_tile
// EXAMPLE: -asctile-fit-tiles -canonicalize
func.func @scratch_counts(%p: memref<*xf32, 22>, %n: i32) {
  %g = asctile.tensor %p(%n, %n) : memref<*xf32, 22>, !f
  %x = asctile.load %g[%n, %n] : !f, !t
  %y = math.tanh %x : !t
  asctile.store %y, %g[%n, %n] : !t, !f
  return
}

// -----

!f = tensor<?xf32, #asctile.global>
!t = tensor<60000xf32, #asctile.local<UB>>

// All of the load comes before any of the store, so the tile waits in a workspace.
// CHECK-LABEL: func @arrays_may_overlap
// CHECK-SAME:  ascendc.workspace = 240000
// CHECK:       scf.for
// CHECK:         asctile.load {{.*}} tensor<?xf32, #asctile.global>
// CHECK:         asctile.store {{.*}} tensor<1x60000xf32, #asctile.global>
// CHECK:       sub_tile
// CHECK:       scf.for
// CHECK:         asctile.load {{.*}} tensor<1x60000xf32, #asctile.global>
// CHECK:         math.absf
// CHECK:         asctile.store {{.*}} tensor<?xf32, #asctile.global>
// CHECK:       sub_tile
func.func @arrays_may_overlap(%p: memref<*xf32, 22>, %q: memref<*xf32, 22>, %n: i32) {
  %in = asctile.tensor %p(%n) : memref<*xf32, 22>, !f
  %out = asctile.tensor %q(%n) : memref<*xf32, 22>, !f
  %x = asctile.load %in[%n] : !f, !t
  %y = math.absf %x : !t
  asctile.store %y, %out[%n] : !t, !f
  return
}
