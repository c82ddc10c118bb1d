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

// -----

!f = tensor<?xf32, #asctile.global>
!t = tensor<65536xf32, #asctile.local<UB>>

// The row is loaded for its maximum, for its sum and for the result, and never stored.
// CHECK-LABEL: func @long_softmax
// CHECK-NOT:   ascendc.workspace
// CHECK:         asctile.load
// CHECK:         asctile.reduce <max>
// CHECK:       sub_tile
// CHECK:         asctile.load
// CHECK:         asctile.reduce <sum>
// CHECK:       sub_tile
// CHECK:         asctile.load
// CHECK:         asctile.store
// CHECK:       sub_tile
func.func @long_softmax(%p: memref<*xf32, 22>, %n: i32) {
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !f
  %x = asctile.load %g[%n] : !f, !t
  %y = asctile.softmax %x : !t
  asctile.store %y, %g[%n] : !t, !f
  return
}

// -----

!f = tensor<?xf32, #asctile.global>
!t = tensor<65536xf32, #asctile.local<UB>>

// Neither reduction waits for the other, so one pass takes both.
// CHECK-LABEL: func @steps_share_a_pass
// CHECK:       scf.for
// CHECK:         asctile.load
// CHECK-NOT:     sub_tile
// CHECK:         asctile.reduce_as_1d <max>
// CHECK-NOT:     sub_tile
// CHECK:         asctile.reduce_as_1d <min>
// CHECK:       sub_tile
func.func @steps_share_a_pass(%p: memref<*xf32, 22>, %n: i32) {
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !f
  %x = asctile.load %g[%n] : !f, !t
  %most = asctile.reduce_as_1d <max> %x : !t, f32
  %least = asctile.reduce_as_1d <min> %x : !t, f32
  %range = arith.subf %most, %least : f32
  %y = asctile.muls %x, %range : !t
  asctile.store %y, %g[%n] : !t, !f
  return
}

// -----

!f = tensor<?xf32, #asctile.global>
!t = tensor<65536xf32, #asctile.local<UB>>

// The slices of the store start at its far end.
// CHECK-LABEL: func @long_flip
// CHECK:       scf.for %[[AT:.*]] =
// CHECK:         asctile.load {{.*}} tensor<4096xf32
// CHECK:         asctile.slice %{{.*}} [4095] [-1]
// CHECK:         arith.subi %c61440{{.*}}, %[[AT]]
// CHECK:         asctile.store
// CHECK:       sub_tile
func.func @long_flip(%p: memref<*xf32, 22> {asctile.noalias}, %q: memref<*xf32, 22> {asctile.noalias}, %n: i32) {
  %in = asctile.tensor %p(%n) : memref<*xf32, 22>, !f
  %out = asctile.tensor %q(%n) : memref<*xf32, 22>, !f
  %x = asctile.load %in[%n] : !f, !t
  %y = asctile.slice %x [65535] [-1] : !t to !t
  asctile.store %y, %out[%n] : !t, !f
  return
}

// -----

!f = tensor<?xf32, #asctile.global>
!t = tensor<65536xf32, #asctile.local<UB>>
!w = tensor<64xf32, #asctile.local<UB>>

// CHECK-LABEL: func @only_the_window_is_made
// CHECK:       asctile.load {{.*}} tensor<64xf32
// CHECK-NEXT:  math.exp {{.*}} tensor<64xf32
// CHECK-NOT:   sub_tile
func.func @only_the_window_is_made(%p: memref<*xf32, 22>, %n: i32, %i: i32) {
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !f
  %x = asctile.load %g[%n] : !f, !t
  %y = math.exp %x : !t
  %c1023 = arith.constant 1023 : i32
  %at = arith.andi %i, %c1023 : i32
  %w = asctile.copy %y[%at] : !t, !w
  asctile.store %w, %g[%n] : !w, !f
  return
}
