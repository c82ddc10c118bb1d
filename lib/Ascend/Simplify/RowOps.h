// The part of `asctile-decompose` that builds ops on whole rows from others.

#pragma once

#include "Target/ElementTypes.h"
#include "Transforms/TileBuilder.h"

namespace tilewright::asctile {

/// Replaces `op` if it is a softmax, a norm or a running sum.
bool expandRowOp(mlir::Operation *op);

inline mlir::Value widen(mlir::Value tile, TileBuilder &b) {
  return isNarrowFloat(getElementTypeOrSelf(tile))
             ? b.convert(tile, b.getF32Type())
             : tile;
}

inline mlir::Value narrowLike(mlir::Value tile, mlir::Value model,
                              TileBuilder &b) {
  return b.convert(tile, getElementTypeOrSelf(model));
}

} // namespace tilewright::asctile
