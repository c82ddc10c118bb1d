// RUN: tilewright-opt %s -asctile-mark-streams | FileCheck %s

!pointer = memref<*xf32, 22>
!array = tensor<?xf32, #asctile.global>
!tile = tensor<256xf32, #asctile.local<UB>>

// CHECK-LABEL: func @once
// CHECK: asctile.tensor %arg0{{.*}}asctile.read_once
// CHECK-NOT: asctile.read_once
// EXAMPLE: -asctile-mark-streams
func.func @once(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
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

// CHECK-LABEL: func @overlapping
// CHECK-NOT: asctile.read_once
func.func @overlapping(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
  %step = arith.constant 128 : i32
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

// CHECK-LABEL: func @in_place
// CHECK-NOT: asctile.read_once
func.func @in_place(%px: !pointer, %py: !pointer {asctile.noalias}, %n: i32) {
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
    asctile.store %1, %x[%at] : !tile, !array
  }
  return
}

// CHECK-LABEL: func @by_block
// CHECK: asctile.tensor %arg0{{.*}}asctile.read_once
// CHECK-NOT: asctile.read_once
func.func @by_block(%px: !pointer {asctile.noalias}, %py: !pointer, %n: i32) -> !tile {
  %c0 = arith.constant 0 : i32
  %c256 = arith.constant 256 : i32
  %x = asctile.tensor %px(%n) : !pointer, !array
  %y = asctile.tensor %py(%n) : !pointer, !array
  %block = ascendc.get_block_idx : i32
  %at = arith.muli %block, %c256 : i32
  %own = asctile.load %x[%at] : !array, !tile
  %common = asctile.load %y[%c0] : !array, !tile
  %0 = arith.addf %own, %common : !tile
  return %0 : !tile
}
