// c = a @ b, for an m x k and a k x n matrix of f16, summed in f32.
//
//   tilewright run matmul.mlir --blocks 8 a.npy b.npy c:512x384xf32 512 384 640

!input = tensor<?x?xf16, #asctile.global>
!output = tensor<?x?xf32, #asctile.global>
!left = tensor<128x128xf16, #asctile.local<L0A>>
!right = tensor<128x128xf16, #asctile.local<L0B>>
!product = tensor<128x128xf32, #asctile.local<L0C>>

func.func @matmul(%a: memref<*xf16, 22>, %b: memref<*xf16, 22>, %c: memref<*xf32, 22>,
                  %m: i32, %n: i32, %k: i32) attributes {ascendc.aicore, ascendc.global} {
  %zero = arith.constant 0 : i32
  %side = arith.constant 128 : i32
  %almost = arith.constant 127 : i32
  %as = asctile.tensor %a(%m, %k) : memref<*xf16, 22>, !input
  %bs = asctile.tensor %b(%k, %n) : memref<*xf16, 22>, !input
  %cs = asctile.tensor %c(%m, %n) : memref<*xf32, 22>, !output

  %m_up = arith.addi %m, %almost : i32
  %n_up = arith.addi %n, %almost : i32
  %tiles_down = arith.divsi %m_up, %side : i32
  %tiles_across = arith.divsi %n_up, %side : i32
  %tiles = arith.muli %tiles_down, %tiles_across : i32

  // The blocks take tiles of c in turn.
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  scf.for %tile = %block to %tiles step %blocks : i32 {
    %down = arith.divsi %tile, %tiles_across : i32
    %across = arith.remsi %tile, %tiles_across : i32
    %row = arith.muli %down, %side : i32
    %column = arith.muli %across, %side : i32
    %sum = asctile.accumulator : !product
    // Past a ragged edge a cube operand is zero, so it adds nothing.
    scf.for %depth = %zero to %k step %side : i32 {
      %left = asctile.load %as[%row, %depth] : !input, !left
      %right = asctile.load %bs[%depth, %column] : !input, !right
      asctile.matmul_acc %sum, %left, %right : !product, !left, !right
    } {asctile.unroll_factor = 2 : index}
    asctile.store %sum, %cs[%row, %column] : !product, !output
  }
  return
}
