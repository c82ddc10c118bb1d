// Prepares products of 8-bit floats for a target that multiplies none.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// The two factors of a product of 8-bit floats; none for any other op.
llvm::MutableArrayRef<mlir::OpOperand> float8FactorsOf(mlir::Operation *op);

/// Casts each such factor to f16, which holds all its values.
void widenFloat8Factors(mlir::Operation *root);

} // namespace tilewright::asctile
