// RUN: tilewright-opt %s -asctile-order-tiles -canonicalize -cse | FileCheck %s

!pointer = memref<*xf16, 22>
!matrix = tensor<8192x8192xf16, #asctile.global>
!panel_a = tensor<128x64xf16, #asctile.local<L1>>
!panel_b = tensor<64x128xf16, #asctile.local<L1>>
!left = tensor<128x64xf16, #asctile.local<L0A>>
!right = tensor<64x128xf16, #asctile.local<L0B>>
!sum = tensor<128x128xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @joined
// CHECK: scf.for
// CHECK: asctile.matmul {{.*}} -> tensor<128x256xf32
// CHECK: scf.for
// CHECK: asctile.matmul {{.*}} -> tensor<128x128xf32
// EXAMPLE: -asctile-order-tiles -canonicalize -cse
func.func @joined(%pa: !pointer, %pb: !pointer, %pc: !pointer {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %across = arith.constant 64 : i32
  %count = arith.constant 4096 : i32
  %side = arith.constant 128 : i32
  %a = asctile.tensor %pa() : !pointer, !matrix
  %b = asctile.tensor %pb() : !pointer, !matrix
  %c = asctile.tensor %pc() : !pointer, !matrix
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  scf.for %tile = %block to %count step %blocks : i32 {
    %down = arith.divsi %tile, %across : i32
    %along = arith.remsi %tile, %across : i32
    %row = arith.muli %down, %side : i32
    %column = arith.muli %along, %side : i32
    %0 = asctile.load %a[%row, %c0] : !matrix, !panel_a
    %1 = asctile.load %b[%c0, %column] : !matrix, !panel_b
    %2 = asctile.copy %0[%c0, %c0] : !panel_a, !left
    %3 = asctile.copy %1[%c0, %c0] : !panel_b, !right
    %4 = asctile.matmul %2, %3 : !left, !right -> !sum
    asctile.store_fixpipe %4, %c[%row, %column] {quantize} : !sum, !matrix
  }
  return
}

// The later of two tiles wins where they overlap.
// CHECK-LABEL: func @overlapping
// CHECK: scf.for %[[TILE:[a-z0-9]*]] =
// CHECK-NEXT: arith.divsi %[[TILE]], %c64_i32
// CHECK-NOT: scf.for
func.func @overlapping(%pa: !pointer, %pb: !pointer, %pc: !pointer {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %across = arith.constant 64 : i32
  %count = arith.constant 4096 : i32
  %side = arith.constant 100 : i32
  %a = asctile.tensor %pa() : !pointer, !matrix
  %b = asctile.tensor %pb() : !pointer, !matrix
  %c = asctile.tensor %pc() : !pointer, !matrix
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  scf.for %tile = %block to %count step %blocks : i32 {
    %down = arith.divsi %tile, %across : i32
    %along = arith.remsi %tile, %across : i32
    %row = arith.muli %down, %side : i32
    %column = arith.muli %along, %side : i32
    %0 = asctile.load %a[%row, %c0] : !matrix, !panel_a
    %1 = asctile.load %b[%c0, %column] : !matrix, !panel_b
    %2 = asctile.copy %0[%c0, %c0] : !panel_a, !left
    %3 = asctile.copy %1[%c0, %c0] : !panel_b, !right
    %4 = asctile.matmul %2, %3 : !left, !right -> !sum
    asctile.store_fixpipe %4, %c[%row, %column] {quantize} : !sum, !matrix
  }
  return
}
