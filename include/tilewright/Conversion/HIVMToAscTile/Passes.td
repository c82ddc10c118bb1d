// The conversion from `hivm` to tile IR.

#ifndef TILEWRIGHT_CONVERSION_HIVMTOASCTILE_PASSES_TD
#define TILEWRIGHT_CONVERSION_HIVMTOASCTILE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertHIVMToAscTile : Pass<"convert-hivm-to-asctile", "::mlir::ModuleOp"> {
  let summary = "Rewrites each function that holds `hivm` ops as tile IR";
  let description = [{
    A ranked memref or tensor parameter becomes a pointer to an array of that
    shape, marked `asctile.noalias`. Only its first dimension may be dynamic.
    `memref.subview`, `memref.reinterpret_cast` and `tensor.extract_slice` choose
    windows of it, whose last stride must be 1.

    A load goes to L1 for a matmul and to UB otherwise. `mmadL1` becomes copies
    to L0A and L0B and a product, in a loop over K if its factors exceed those
    memories. Its `clear` flag is a constant, or true in the first iteration of
    the loop that carries the result. Loop attributes are kept.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect",
    "::tilewright::asctile::AscTileDialect"
  ];
}

#endif // TILEWRIGHT_CONVERSION_HIVMTOASCTILE_PASSES_TD
