// Small pieces of IR that several SME lowerings build.

#pragma once

#include "mlir/IR/Builders.h"

namespace tilewright::sme {

/// The number of slices in a tile, or of lanes in a slice, as an index.
mlir::Value createSliceCount(mlir::OpBuilder &builder, mlir::Location loc,
                             mlir::VectorType tileOrSlice);

/// Room for one tile on the stack of `function`.
mlir::Value createTileSlot(mlir::OpBuilder &builder, mlir::Operation *function,
                           mlir::VectorType tile);

} // namespace tilewright::sme
