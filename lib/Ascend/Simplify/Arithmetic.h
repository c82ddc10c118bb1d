// The part of `asctile-decompose` that replaces element-wise ops by formulas.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// Replaces `op` if it has a formula, some of whose ops may have one in turn.
bool expandArithmetic(mlir::Operation *op);

} // namespace tilewright::asctile
