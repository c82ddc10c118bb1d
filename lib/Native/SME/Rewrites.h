// The steps of `convert-vector-to-arm-sme`, and what they share.

#pragma once

#include "mlir/IR/PatternMatch.h"

namespace tilewright::sme {

bool isZero(mlir::Value value);
/// Whether a mask is absent, or a rectangle at the origin.
bool isRectangle(mlir::Value mask);
/// The rows and columns of a rectangular mask, or nothing if it enables all.
llvm::SmallVector<mlir::Value> extentsOf(mlir::OpBuilder &builder,
                                         mlir::Value mask);

/// Rewrites the ops that only upstream's dialect has, and prints of tiles.
void populateUpstreamSpellings(mlir::RewritePatternSet &patterns);
/// Rewrites each op on a vector of several tiles as ops on those tiles.
mlir::LogicalResult splitIntoTiles(mlir::Operation *function);

} // namespace tilewright::sme
