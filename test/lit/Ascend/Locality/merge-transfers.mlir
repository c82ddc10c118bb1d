// RUN: tilewright-opt %s -asctile-merge-transfers -canonicalize -cse | FileCheck %s

!pointer = memref<*xf32, 22>
!array = tensor<?xf32, #asctile.global>
!tile = tensor<256xf32, #asctile.local<UB>>

// CHECK-LABEL: func @merged
// CHECK: scf.for
// CHECK: math.exp {{.*}} tensor<4096xf32
// CHECK: scf.for
// CHECK: math.exp {{.*}} tensor<256xf32
// EXAMPLE: -asctile-merge-transfers -canonicalize -cse
func.func @merged(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
  %step = arith.constant 256 : i32
  %x = asctile.tensor %px(%n) : !pointer, !array
  %y = asctile.tensor %py(%n) : !pointer, !array
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %first = arith.muli %block, %step : i32
  %round = arith.muli %blocks, %step : i32
  scf.for %at = %first to %n step %round : i32 {
    %0 = asctile.load %x[%at] : !array, !tile
    %1 = math.exp %0 : !tile
    asctile.store %1, %y[%at] : !tile, !array
  }
  return
}

// CHECK-LABEL: func @with_gaps
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @with_gaps(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
  %step = arith.constant 300 : i32
  %x = asctile.tensor %px(%n) : !pointer, !array
  %y = asctile.tensor %py(%n) : !pointer, !array
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %first = arith.muli %block, %step : i32
  %round = arith.muli %blocks, %step : i32
  scf.for %at = %first to %n step %round : i32 {
    %0 = asctile.load %x[%at] : !array, !tile
    %1 = math.exp %0 : !tile
    asctile.store %1, %y[%at] : !tile, !array
  }
  return
}

// CHECK-LABEL: func @uses_its_counter
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @uses_its_counter(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
  %step = arith.constant 256 : i32
  %x = asctile.tensor %px(%n) : !pointer, !array
  %y = asctile.tensor %py(%n) : !pointer, !array
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %first = arith.muli %block, %step : i32
  %round = arith.muli %blocks, %step : i32
  scf.for %at = %first to %n step %round : i32 {
    %0 = asctile.load %x[%at] : !array, !tile
    %real = arith.sitofp %at : i32 to f32
    %1 = asctile.adds %0, %real : !tile
    asctile.store %1, %y[%at] : !tile, !array
  }
  return
}

// CHECK-LABEL: func @runs_along_the_tile
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @runs_along_the_tile(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
  %step = arith.constant 256 : i32
  %x = asctile.tensor %px(%n) : !pointer, !array
  %y = asctile.tensor %py(%n) : !pointer, !array
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %first = arith.muli %block, %step : i32
  %round = arith.muli %blocks, %step : i32
  scf.for %at = %first to %n step %round : i32 {
    %0 = asctile.load %x[%at] : !array, !tile
    %1 = asctile.cumsum %0, 0 : !tile
    asctile.store %1, %y[%at] : !tile, !array
  }
  return
}
