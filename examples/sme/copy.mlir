// Copies one ZA tile of 32-bit elements. docs/sme.md follows it through the passes.

func.func @copy(%mem1: memref<?x?xi32>, %mem2: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %tile = vector.load %mem1[%c0, %c0] : memref<?x?xi32>, vector<[4]x[4]xi32>
  vector.store %tile, %mem2[%c0, %c0] : memref<?x?xi32>, vector<[4]x[4]xi32>
  return
}
