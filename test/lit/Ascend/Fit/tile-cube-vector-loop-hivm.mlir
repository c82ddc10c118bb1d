// RUN: tilewright-opt %s -split-input-file -verify-diagnostics \
// RUN:   -tile-cube-vector-loop="tile-mix-cube-loop=4 tile-mix-vector-loop=4" | FileCheck %s
// RUN: tilewright-opt %s -split-input-file -tile-cube-vector-loop | FileCheck %s --check-prefix=OFF

// OFF-NOT: sub_tile
// OFF: func @count_on_the_matmul

!a = tensor<512x64xf16>
!b = tensor<64x256xf16>
!c = tensor<512x256xf32>

// CHECK-LABEL: func @load_load_mmad_fixpipe
// CHECK:     scf.for
// CHECK:       %[[B:.*]] = hivm.hir.load {{.*}} -> tensor<64x256xf16>
// CHECK:       scf.for %[[I:.*]] = %c0{{.*}} to %c512{{.*}} step %c128
// CHECK:         memref.subview %arg0[%[[I]], 0] [128, 64]
// CHECK:         %[[A:.*]] = hivm.hir.load {{.*}} -> tensor<128x64xf16>
// CHECK:         %[[C:.*]] = hivm.hir.mmadL1 ins(%[[A]], %[[B]], %true, %c128{{.*}} -> tensor<128x256xf32>
// CHECK:         %[[OUT:.*]] = memref.subview %arg2[%[[I]], 0] [128, 256]
// CHECK:         hivm.hir.fixpipe {{.*}} ins(%[[C]] {{.*}} outs(%[[OUT]]
// CHECK-NEXT:  } {sub_tile}
// CHECK-NEXT: } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
func.func @load_load_mmad_fixpipe(%ga: memref<512x64xf16>, %gb: memref<64x256xf16>,
                                  %gc: memref<512x256xf32>, %from: index, %n: index) {
  %true = arith.constant true
  %ea = tensor.empty() : !a
  %eb = tensor.empty() : !b
  %ec = tensor.empty() : !c
  %m = arith.constant 512 : index
  %k = arith.constant 64 : index
  scf.for %i = %from to %n step %k {
    %a = hivm.hir.load ins(%ga : memref<512x64xf16>) outs(%ea : !a) -> !a
    %b = hivm.hir.load ins(%gb : memref<64x256xf16>) outs(%eb : !b) -> !b
    %c = hivm.hir.mmadL1 ins(%a, %b, %true, %m, %k, %n : !a, !b, i1, index, index, index) outs(%ec : !c) -> !c
    hivm.hir.fixpipe {enable_nz2nd} ins(%c : !c) outs(%gc : memref<512x256xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}

// Only B is loaded in the loop, so N is cut. The buffer becomes a tensor, and a
// tensor destination is put together from slices.
// CHECK-LABEL: func @cuts_the_loaded_operand
// CHECK: scf.for {{.*}} step %c64{{.*}} iter_args
// CHECK:   hivm.hir.load {{.*}} -> tensor<64x64xf16>
// CHECK:   hivm.hir.mmadL1 {{.*}} -> tensor<512x64xf32>
// CHECK:   hivm.hir.fixpipe {{.*}} -> tensor<512x64xf32>
// CHECK:   tensor.insert_slice
// CHECK: } {sub_tile}
func.func @cuts_the_loaded_operand(%ga: !a, %gb: memref<64x256xf16>, %gc: !c, %n: index) -> !c {
  %true = arith.constant true
  %ea = tensor.empty() : !a
  %ec = tensor.empty() : !c
  %a = hivm.hir.load ins(%ga : !a) outs(%ea : !a) -> !a
  %r = scf.for %i = %n to %n step %n iter_args(%out = %gc) -> !c {
    %buffer = memref.alloc() : memref<64x256xf16>
    hivm.hir.load ins(%gb : memref<64x256xf16>) outs(%buffer : memref<64x256xf16>)
    %b = bufferization.to_tensor %buffer : memref<64x256xf16> to !b
    %c = hivm.hir.mmadL1 ins(%a, %b, %true, %n, %n, %n : !a, !b, i1, index, index, index) outs(%ec : !c) -> !c
    %d = hivm.hir.fixpipe ins(%c : !c) outs(%out : !c) -> !c
    scf.yield %d : !c
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return %r : !c
}

// CHECK-LABEL: func @unmarked_cube_loop
// CHECK-NOT: sub_tile
func.func @unmarked_cube_loop(%a: !a, %b: !b, %e: !c, %gc: memref<512x256xf32>, %n: index, %clear: i1) {
  scf.for %i = %n to %n step %n {
    %c = hivm.hir.mmadL1 ins(%a, %b, %clear, %n, %n, %n : !a, !b, i1, index, index, index) outs(%e : !c) -> !c
    hivm.hir.fixpipe ins(%c : !c) outs(%gc : memref<512x256xf32>)
  }
  return
}

// -----

!a = tensor<128x64xf16>
!b = tensor<64x256xf16>
!c = tensor<128x256xf32>

// CHECK-LABEL: func @fits_l0c
// CHECK-NOT: sub_tile
func.func @fits_l0c(%a: !a, %b: !b, %gc: memref<128x256xf32>, %n: index, %clear: i1) {
  %e = tensor.empty() : !c
  // expected-remark @below {{cube loop not tiled: its block of 131072 bytes already fits L0C}}
  scf.for %i = %n to %n step %n {
    %c = hivm.hir.mmadL1 ins(%a, %b, %clear, %n, %n, %n : !a, !b, i1, index, index, index) outs(%e : !c) -> !c
    hivm.hir.fixpipe ins(%c : !c) outs(%gc : memref<128x256xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}

// CHECK-LABEL: func @count_on_the_matmul
// CHECK: hivm.hir.mmadL1 {{.*}} -> tensor<64x256xf32>
// CHECK: sub_tile
func.func @count_on_the_matmul(%a: !a, %b: !b, %gc: memref<128x256xf32>, %n: index, %clear: i1) {
  %e = tensor.empty() : !c
  scf.for %i = %n to %n step %n {
    // expected-warning @below {{'hivm.tile_mix_cube_num' overrides tile-mix-cube-loop}}
    %c = hivm.hir.mmadL1 {hivm.tile_mix_cube_num = 2 : i32} ins(%a, %b, %clear, %n, %n, %n : !a, !b, i1, index, index, index) outs(%e : !c) -> !c
    hivm.hir.fixpipe ins(%c : !c) outs(%gc : memref<128x256xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}

// The module's spec outranks the chip table.
// CHECK-LABEL: func @small_l0c
// CHECK: hivm.hir.mmadL1 {{.*}} -> tensor<32x256xf32>
// CHECK: sub_tile

// -----

module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" = #hacc.target_device_spec<
    #dlti.dl_entry<"L0C_SIZE", 262144 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>>>} {
func.func @small_l0c(%a: tensor<128x64xf16>, %b: tensor<64x256xf16>, %gc: memref<128x256xf32>, %n: index, %clear: i1) {
  %e = tensor.empty() : tensor<128x256xf32>
  scf.for %i = %n to %n step %n {
    %c = hivm.hir.mmadL1 ins(%a, %b, %clear, %n, %n, %n : tensor<128x64xf16>, tensor<64x256xf16>, i1, index, index, index) outs(%e : tensor<128x256xf32>) -> tensor<128x256xf32>
    hivm.hir.fixpipe ins(%c : tensor<128x256xf32>) outs(%gc : memref<128x256xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}
}

// -----

!a = tensor<64x512xf16>
!b = tensor<512x512xf16>
!c = tensor<64x512xf32>

// The result fits L0C, but B fills L1. Cutting M would not help, so N is cut.
// CHECK-LABEL: func @overflows_l1
// CHECK: hivm.hir.load {{.*}} -> tensor<512x128xf16>
// CHECK: sub_tile
func.func @overflows_l1(%ga: !a, %gb: !b, %gc: memref<64x512xf32>, %n: index, %clear: i1) {
  %ea = tensor.empty() : !a
  %eb = tensor.empty() : !b
  %ec = tensor.empty() : !c
  scf.for %i = %n to %n step %n {
    %a = hivm.hir.load ins(%ga : !a) outs(%ea : !a) -> !a
    %b = hivm.hir.load ins(%gb : !b) outs(%eb : !b) -> !b
    %c = hivm.hir.mmadL1 ins(%a, %b, %clear, %n, %n, %n : !a, !b, i1, index, index, index) outs(%ec : !c) -> !c
    hivm.hir.fixpipe ins(%c : !c) outs(%gc : memref<64x512xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  return
}

// -----

!t = tensor<64x128xf32>
!r = tensor<64x1xf32>

// Rows are cut, since columns are reduced. The carried tile is updated in place.
// CHECK-LABEL: func @vector_loop
// CHECK:     scf.for {{.*}} iter_args(%[[OLD:.*]] = %
// CHECK:       %[[NEW:.*]] = scf.for %[[I:.*]] = {{.*}} step %c16{{.*}} iter_args(%[[SUM:.*]] = %[[OLD]])
// CHECK:         hivm.hir.load {{.*}} -> tensor<16x128xf32>
// CHECK:         hivm.hir.vreduce <sum> {{.*}} -> tensor<16x1xf32>
// CHECK:         tensor.extract_slice %[[SUM]][%[[I]], 0] [16, 1]
// CHECK:         hivm.hir.store
// CHECK:         tensor.insert_slice {{.*}} into %[[SUM]][%[[I]], 0] [16, 1]
// CHECK:       } {sub_tile}
// CHECK-NEXT:  scf.yield %[[NEW]]
func.func @vector_loop(%x: memref<64x128xf32>, %y: memref<64x128xf32>, %start: !r, %n: index) -> !r {
  %e = tensor.empty() : !t
  %er = tensor.empty() : !r
  %total = scf.for %i = %n to %n step %n iter_args(%sum = %start) -> !r {
    %t = hivm.hir.load ins(%x : memref<64x128xf32>) outs(%e : !t) -> !t
    %p = hivm.hir.vexp ins(%t : !t) outs(%e : !t) -> !t
    %s = hivm.hir.vreduce <sum> ins(%p : !t) outs(%er : !r) reduce_dims = [1] -> !r
    %next = hivm.hir.vadd ins(%s, %sum : !r, !r) outs(%er : !r) -> !r
    %w = hivm.hir.vbrc ins(%s : !r) outs(%e : !t) broadcast_dims = [1] -> !t
    %q = hivm.hir.vdiv ins(%p, %w : !t, !t) outs(%e : !t) -> !t
    hivm.hir.store ins(%q : !t) outs(%y : memref<64x128xf32>)
    scf.yield %next : !r
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return %total : !r
}

// CHECK-LABEL: func @unmarked_vector_loop
// CHECK-NOT: sub_tile
func.func @unmarked_vector_loop(%x: memref<64x128xf32>, %y: memref<64x128xf32>, %e: !t, %n: index) {
  scf.for %i = %n to %n step %n {
    %t = hivm.hir.load ins(%x : memref<64x128xf32>) outs(%e : !t) -> !t
    hivm.hir.store ins(%t : !t) outs(%y : memref<64x128xf32>)
  }
  return
}

// CHECK-LABEL: func @below_ub_alignment
// CHECK-NOT: sub_tile
func.func @below_ub_alignment(%x: memref<16xf32>, %y: memref<16xf32>, %n: index) {
  %e = tensor.empty() : tensor<16xf32>
  // expected-remark @below {{vector loop not tiled: a slice of tensor<16xf32> would be below the UB alignment of 256 bits}}
  scf.for %i = %n to %n step %n {
    %t = hivm.hir.load ins(%x : memref<16xf32>) outs(%e : tensor<16xf32>) -> tensor<16xf32>
    hivm.hir.store ins(%t : tensor<16xf32>) outs(%y : memref<16xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}

// CHECK-LABEL: func @reduced_axis
// CHECK-NOT: sub_tile
func.func @reduced_axis(%x: memref<1024xf32>, %y: memref<1024xf32>, %n: index) {
  %e = tensor.empty() : tensor<1024xf32>
  %one = tensor.empty() : tensor<1xf32>
  // expected-remark @below {{vector loop not tiled: no axis can be cut}}
  scf.for %i = %n to %n step %n {
    %t = hivm.hir.load ins(%x : memref<1024xf32>) outs(%e : tensor<1024xf32>) -> tensor<1024xf32>
    // expected-note @below {{this 'hir.vreduce' needs the whole axis}}
    %s = hivm.hir.vreduce <max> ins(%t : tensor<1024xf32>) outs(%one : tensor<1xf32>) reduce_dims = [0] -> tensor<1xf32>
    %w = hivm.hir.vbrc ins(%s : tensor<1xf32>) outs(%e : tensor<1024xf32>) broadcast_dims = [0] -> tensor<1024xf32>
    %q = hivm.hir.vsub ins(%t, %w : tensor<1024xf32>, tensor<1024xf32>) outs(%e : tensor<1024xf32>) -> tensor<1024xf32>
    hivm.hir.store ins(%q : tensor<1024xf32>) outs(%y : memref<1024xf32>)
  } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
  return
}
