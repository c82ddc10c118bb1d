// Uses the tile-scalar form of ops with a splat operand.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// What `asctile-transform-math-ops` does.
void useScalarForms(mlir::Operation *root);

} // namespace tilewright::asctile
