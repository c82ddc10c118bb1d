// The element-wise ops that every target builds from others, in the same way.

#pragma once

#include "Transforms/Expr.h"

namespace tilewright::formula {

/// An op's operands. Those of f16 and bf16 come as f32, unless the op is
/// `Exact`, and the caller rounds the result.
using Operands = llvm::ArrayRef<Expr>;
using Formula = std::function<Expr(Operands)>;

/// The formula for `op`, or null.
Formula formulaOf(mlir::Operation *op);
/// The part of that which knows `asctile.philox`.
Formula philoxFormulaOf(mlir::Operation *op);

/// The upper half of a product of integers.
Expr highProduct(Expr x, Expr y, bool isSigned);

} // namespace tilewright::formula
