// RUN: tilewright-opt %s -split-input-file -verify-diagnostics \
// RUN:   -tile-cube-vector-loop="tile-mix-cube-loop=4 tile-mix-vector-loop=4" | FileCheck %s
// RUN: tilewright-opt %s -split-input-file \
// RUN:   -tile-cube-vector-loop="tile-mix-cube-loop=0 tile-mix-vector-loop=0" 2>&1 | FileCheck %s --check-prefix=AUTO

!h = tensor<?x?xf16, #asctile.global>
!f = tensor<?x?xf32, #asctile.global>
!a = tensor<498x64xf16, #asctile.local<L0A>>
!b = tensor<64x128xf16, #asctile.local<L0B>>
!c = tensor<498x128xf32, #asctile.local<L0C>>

// 498 rows in 4 slices of whole fractals; the last is clipped.
// CHECK-LABEL: func @load_load_matmul_store
// CHECK:     scf.for
// CHECK:       %[[B:.*]] = asctile.load {{.*}} tensor<64x128xf16
// CHECK:       scf.for %[[I:.*]] = %c0{{.*}} to %c498{{.*}} step %c128
// CHECK:         %[[VALID:.*]] = arith.minsi
// CHECK:         %[[A:.*]] = asctile.load {{.*}}(%[[VALID]], %c64{{.*}} tensor<128x64xf16
// CHECK:         %[[C:.*]] = asctile.matmul %[[A]], %[[B]] {{.*}} -> tensor<128x128xf32
// CHECK:         asctile.store %[[C]], {{.*}}(%[[VALID]], %c128
// CHECK-NEXT:  } {sub_tile}
// CHECK-NEXT: } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
// AUTO-LABEL: func @load_load_matmul_store
// AUTO: asctile.matmul {{.*}} -> tensor<256x128xf32
func.func @load_load_matmul_store(%in: memref<*xf16, 22> {asctile.noalias},
                                  %out: memref<*xf32, 22> {asctile.noalias}, %n: i32) {
  %ga = asctile.tensor %in(%n, %n) : memref<*xf16, 22>, !h
  %gc = asctile.tensor %out(%n, %n) : memref<*xf32, 22>, !f
  scf.for %i = %n to %n step %n : i32 {
    %a = asctile.load %ga[%i, %n] : !h, !a
    %b = asctile.load %ga[%n, %i] : !h, !b
    %c = asctile.matmul %a, %b : !a, !b -> !c
    asctile.store %c, %gc[%i, %n] : !c, !f
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}

// The accumulator outlives the marked loop, so the slices go around it.
// CHECK-LABEL: func @accumulates
// CHECK:      scf.for {{.*}} step %c128
// CHECK:        asctile.accumulator : tensor<128x128xf32
// CHECK:          asctile.matmul_acc
// CHECK:        } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
// CHECK:        asctile.store
// CHECK-NEXT: } {sub_tile}
func.func @accumulates(%in: memref<*xf16, 22> {asctile.noalias},
                       %out: memref<*xf32, 22> {asctile.noalias}, %n: i32) {
  %ga = asctile.tensor %in(%n, %n) : memref<*xf16, 22>, !h
  %gc = asctile.tensor %out(%n, %n) : memref<*xf32, 22>, !f
  %acc = asctile.accumulator : !c
  scf.for %k = %n to %n step %n : i32 {
    %a = asctile.load %ga[%n, %k] : !h, !a
    %b = asctile.load %ga[%k, %n] : !h, !b
    asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  asctile.store %acc, %gc[%n, %n] : !c, !f
  return
}

// CHECK-LABEL: func @unmarked_cube_loop
// CHECK-NOT: sub_tile
func.func @unmarked_cube_loop(%a: !a, %b: !b, %gc: !f, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %c = asctile.matmul %a, %b : !a, !b -> !c
    asctile.store %c, %gc[%i, %n] : !c, !f
  }
  return
}

// -----

!f = tensor<?x?xf32, #asctile.global>
!a = tensor<256x64xf16, #asctile.local<L0A>>
!b = tensor<64x256xf16, #asctile.local<L0B>>
!c = tensor<256x256xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @fits_the_l0c_of_its_chip
// CHECK-NOT: sub_tile
module attributes {asc.compilation_arch = "c310"} {
func.func @fits_the_l0c_of_its_chip(%a: !a, %b: !b, %gc: !f, %n: i32) {
  // expected-remark @below {{cube loop not tiled: its block of 262144 bytes already fits L0C}}
  scf.for %i = %n to %n step %n : i32 {
    %c = asctile.matmul %a, %b : !a, !b -> !c
    asctile.store %c, %gc[%i, %n] : !c, !f
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}
}

// -----

!f = tensor<?x?xf32, #asctile.global>
!t = tensor<256x256xf32, #asctile.local<UB>>
!row = tensor<1x4096xf32, #asctile.local<UB>>
!small = tensor<1x16xf32, #asctile.local<UB>>

// The same window is read and written, so slices stay apart.
// CHECK-LABEL: func @in_place
// CHECK:      scf.for {{.*}} step %c64
// CHECK:        asctile.load {{.*}} tensor<64x256xf32
// CHECK:        asctile.softmax {{.*}} tensor<64x256xf32
// CHECK:        asctile.store
// CHECK-NEXT: } {sub_tile}
// AUTO-LABEL: func @in_place
// AUTO: asctile.softmax {{.*}} tensor<86x256xf32
// EXAMPLE: -tile-cube-vector-loop=tile-mix-vector-loop=4 -canonicalize
func.func @in_place(%g: !f, %n: i32, %start: i32, %end: i32, %step: i32) {
  scf.for %i = %start to %end step %step : i32 {
    %t = asctile.load %g[%i, %n] : !f, !t
    %p = asctile.softmax %t : !t
    asctile.store %p, %g[%i, %n] : !t, !f
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// The store may overlap the load, which therefore ends before any slice starts.
// CHECK-LABEL: func @load_may_alias
// CHECK:      %[[WHOLE:.*]] = asctile.load {{.*}} tensor<256x256xf32
// CHECK:      scf.for
// CHECK:        asctile.copy %[[WHOLE]]
// CHECK:      } {sub_tile}
func.func @load_may_alias(%x: !f, %y: !f, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %t = asctile.load %x[%i, %n] : !f, !t
    %p = math.exp %t : !t
    asctile.store %p, %y[%i, %n] : !t, !f
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// CHECK-LABEL: func @stores_may_alias
// CHECK-NOT: sub_tile
func.func @stores_may_alias(%g: !f, %n: i32) {
  // expected-remark @below {{vector loop not tiled: no axis can be cut}}
  scf.for %i = %n to %n step %n : i32 {
    %x = asctile.load %g[%i, %i] : !f, !t
    %t = math.exp %x : !t
    // expected-note @below {{may overlap a later access}}
    asctile.store %t, %g[%i, %n] : !t, !f
    // expected-note @below {{the later 'copy_out' is here}}
    asctile.store %t, %g[%n, %i] : !t, !f
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// CHECK-LABEL: func @dump_sees_the_store
// CHECK-NOT: sub_tile
func.func @dump_sees_the_store(%p: memref<*xf32, 22> {asctile.noalias},
                               %q: memref<*xf32, 22> {asctile.noalias}, %n: i32) {
  %x = asctile.tensor %p(%n, %n) : memref<*xf32, 22>, !f
  %y = asctile.tensor %q(%n, %n) : memref<*xf32, 22>, !f
  // expected-remark @below {{vector loop not tiled: no axis can be cut}}
  scf.for %i = %n to %n step %n : i32 {
    %t = asctile.load %x[%i, %n] : !f, !t
    // expected-note @below {{must be done with the whole axis}}
    asctile.store %t, %x[%i, %n] : !t, !f
    asctile.dump_tensor %x : !f
    // expected-note @below {{the later 'copy_out' is here}}
    asctile.store %t, %y[%i, %n] : !t, !f
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// CHECK-LABEL: func @reduced_axis
// CHECK-NOT: sub_tile
func.func @reduced_axis(%g: !f, %n: i32) {
  // expected-remark @below {{vector loop not tiled: no axis can be cut}}
  scf.for %i = %n to %n step %n : i32 {
    %t = asctile.load %g[%i, %n] : !f, !row
    // expected-note @below {{this 'softmax' needs the whole axis}}
    %p = asctile.softmax %t : !row
    asctile.store %p, %g[%i, %n] : !row, !f
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// CHECK-LABEL: func @below_ub_alignment
// CHECK-NOT: sub_tile
func.func @below_ub_alignment(%g: !f, %n: i32) {
  // expected-remark @below {{would be below the UB alignment of 256 bits}}
  scf.for %i = %n to %n step %n : i32 {
    %t = asctile.load %g[%i, %n] : !f, !small
    asctile.store %t, %g[%i, %n] : !small, !f
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// CHECK-LABEL: func @unmarked_vector_loop
// CHECK-NOT: sub_tile
func.func @unmarked_vector_loop(%g: !f, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %t = asctile.load %g[%i, %n] : !f, !t
    asctile.store %t, %g[%i, %n] : !t, !f
  }
  return
}
