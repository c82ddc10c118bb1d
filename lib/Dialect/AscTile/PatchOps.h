// The load of a convolution's patches, and the steps of a window.

#pragma once

#include "Dialect/AscTile/AscTile.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/PatchOps.h.inc"

namespace tilewright::asctile {

/// On a load, store or atomic: it takes every nth element along each axis.
inline constexpr llvm::StringLiteral kSteps = "asctile.steps";

/// Whether `view` gives a stride for its last dimension too.
inline bool hasLastStride(TensorOp view) {
  return view && view.getStrides().size() == shapeOf(view).size();
}

} // namespace tilewright::asctile
