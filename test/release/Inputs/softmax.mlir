// y = softmax(x) along each row, for rows of up to 1024 floats.
//
//   tilewright run softmax.mlir --blocks 8 x.npy y:300x1000xf32 300 1000

!matrix = tensor<?x?xf32, #asctile.global>
!tile = tensor<4x1024xf32, #asctile.local<UB>>

func.func @softmax(%x: memref<*xf32, 22>, %y: memref<*xf32, 22>, %rows: i32, %columns: i32)
    attributes {ascendc.aicore, ascendc.global} {
  %zero = arith.constant 0 : i32
  %height = arith.constant 4 : i32
  // The padding is -inf, so it never wins the maximum and adds 0 to the sum.
  %padding = arith.constant 0xFF800000 : f32
  %xs = asctile.tensor %x(%rows, %columns) : memref<*xf32, 22>, !matrix
  %ys = asctile.tensor %y(%rows, %columns) : memref<*xf32, 22>, !matrix

  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %first = arith.muli %block, %height : i32
  %hop = arith.muli %blocks, %height : i32
  scf.for %row = %first to %rows step %hop : i32 {
    %scores = asctile.load %xs[%row, %zero], %padding : !matrix, !tile
    %weights = asctile.softmax %scores : !tile
    asctile.store %weights, %ys[%row, %zero] : !tile, !matrix
  } {asctile.unroll_factor = 2 : index}
  return
}
