// What several SME lowerings build, and the masks that they take.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::sme {

/// The number of slices in a tile, or of lanes in a slice, as an index.
mlir::Value createSliceCount(mlir::ImplicitLocOpBuilder &b,
                             mlir::VectorType tileOrSlice);
mlir::scf::ForOp createSliceLoop(mlir::ImplicitLocOpBuilder &b,
                                 mlir::VectorType tileOrSlice,
                                 mlir::ValueRange initial = {});
/// Room for one tile on the stack of `function`.
mlir::Value createTileSlot(mlir::Operation *function, mlir::VectorType tile);

bool isZero(mlir::Value value);
/// Whether a mask is absent, or a rectangle at the origin.
bool isRectangle(mlir::Value mask);
/// The rows and columns of a rectangular mask, or nothing if it enables all.
llvm::SmallVector<mlir::Value> extentsOf(mlir::OpBuilder &builder,
                                         mlir::Value mask);

/// The first steps of `convert-vector-to-arm-sme`: for the ops that only
/// upstream's dialect has and prints of tiles, then for vectors of several
/// tiles.
void populateUpstreamSpellings(mlir::RewritePatternSet &patterns);
mlir::LogicalResult splitIntoTiles(mlir::Operation *function);

} // namespace tilewright::sme
