// z = x + y, over n floats.
//
//   tilewright run add.mlir --blocks 8 x.npy y.npy z:1000003xf32 1000003

!array = tensor<?xf32, #asctile.global>
!tile = tensor<4096xf32, #asctile.local<UB>>

func.func @add(%x: memref<*xf32, 22>, %y: memref<*xf32, 22>, %z: memref<*xf32, 22>, %n: i32)
    attributes {ascendc.aicore, ascendc.global} {
  %width = arith.constant 4096 : i32
  %xs = asctile.tensor %x(%n) : memref<*xf32, 22>, !array
  %ys = asctile.tensor %y(%n) : memref<*xf32, 22>, !array
  %zs = asctile.tensor %z(%n) : memref<*xf32, 22>, !array

  // The blocks take tiles in turn. Loads and stores clip the last one.
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %first = arith.muli %block, %width : i32
  %hop = arith.muli %blocks, %width : i32
  scf.for %at = %first to %n step %hop : i32 {
    %left = asctile.load %xs[%at] : !array, !tile
    %right = asctile.load %ys[%at] : !array, !tile
    %sum = arith.addf %left, %right : !tile
    asctile.store %sum, %zs[%at] : !tile, !array
  } {asctile.unroll_factor = 2 : index}
  return
}
