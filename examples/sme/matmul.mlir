// C = transpose(At) * B on all four 32-bit ZA tiles, at any size and vector length.
//
//   tilewright run examples/sme/matmul.mlir --target sme --out result at.npy b.npy c:50x70xf32

!matrix = memref<?x?xf32>
!slice = vector<[4]xf32>
!tile = vector<[4]x[4]xf32>

func.func @matmul(%at: !matrix, %b: !matrix, %c: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0.0 : f32
  %zero = arith.constant dense<0.0> : !tile
  %vscale = vector.vscale
  %side = arith.muli %vscale, %c4 : index
  %step = arith.addi %side, %side : index
  %k = memref.dim %b, %c0 : !matrix
  %m = memref.dim %c, %c0 : !matrix
  %n = memref.dim %c, %c1 : !matrix
  scf.for %i0 = %c0 to %m step %step {
    %i1 = arith.addi %i0, %side : index
    scf.for %j0 = %c0 to %n step %step {
      %j1 = arith.addi %j0, %side : index
      %sum:4 = scf.for %p = %c0 to %k step %c1
          iter_args(%s00 = %zero, %s01 = %zero, %s10 = %zero, %s11 = %zero)
          -> (!tile, !tile, !tile, !tile) {
        // A transfer that overhangs its memref is masked.
        %a0 = vector.transfer_read %at[%p, %i0], %pad : !matrix, !slice
        %a1 = vector.transfer_read %at[%p, %i1], %pad : !matrix, !slice
        %b0 = vector.transfer_read %b[%p, %j0], %pad : !matrix, !slice
        %b1 = vector.transfer_read %b[%p, %j1], %pad : !matrix, !slice
        %t00 = vector.outerproduct %a0, %b0, %s00 : !slice, !slice
        %t01 = vector.outerproduct %a0, %b1, %s01 : !slice, !slice
        %t10 = vector.outerproduct %a1, %b0, %s10 : !slice, !slice
        %t11 = vector.outerproduct %a1, %b1, %s11 : !slice, !slice
        scf.yield %t00, %t01, %t10, %t11 : !tile, !tile, !tile, !tile
      }
      vector.transfer_write %sum#0, %c[%i0, %j0] : !tile, !matrix
      vector.transfer_write %sum#1, %c[%i0, %j1] : !tile, !matrix
      vector.transfer_write %sum#2, %c[%i1, %j0] : !tile, !matrix
      vector.transfer_write %sum#3, %c[%i1, %j1] : !tile, !matrix
    }
  }
  return
}
