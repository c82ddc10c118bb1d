// The loads behind the factors of a product.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// Where a factor is a rearranged `auto` load, gives it a load of its own that
/// pads with zeros, as one that goes straight to the cube does. One matrix of a
/// batch becomes a load of that matrix.
void traceFactorsToLoads(mlir::Operation *root);

/// Where a left factor is loads joined side by side, as the taps of patches
/// are, adds up a product for each, so that it can go straight to the cube.
void splitJoinedFactors(mlir::Operation *root);

/// Whether `op` is a reshape that only runs together the leading axes of a
/// load. In L1 that moves nothing.
bool stacksLoadedRows(mlir::Operation *op);

} // namespace tilewright::asctile
