// The loads behind the factors of a product.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// Where a factor is a rearranged `auto` load, gives it a load of its own that
/// pads with zeros, as one that goes straight to the cube does. One matrix of a
/// batch becomes a load of that matrix.
void traceFactorsToLoads(mlir::Operation *root);

} // namespace tilewright::asctile
