// The meaning of each element-wise op and cast, on scalars and vectors alike.
// Values are in their register type; `element` is the type that they stand for.

#pragma once

#include "Transforms/Expr.h"

namespace tilewright::native {

using formula::Expr;

mlir::Value createZero(mlir::ImplicitLocOpBuilder &b, mlir::Type element);
mlir::Value createConstant(mlir::ImplicitLocOpBuilder &b,
                           mlir::TypedAttr value);

Expr fromStorage(Expr stored, mlir::Type element);
Expr toStorage(Expr x, mlir::Type element);
/// Rounds an f32 to the nearest f16 or bf16, if `element` is one of those.
Expr roundTo(Expr x, mlir::Type element);
Expr convert(Expr x, mlir::Type from, mlir::Type to,
             asctile::RoundMode mode = asctile::RoundMode::Rint);

/// One step of a sum, product, maximum or minimum, not rounded.
mlir::Value combine(mlir::ImplicitLocOpBuilder &b, asctile::ReduceKind kind,
                    mlir::Value lhs, mlir::Value rhs);

/// Roughly the instructions that an element-wise op takes.
int64_t costOf(mlir::Operation *op);
/// What an element-wise op of `asctile`, `arith` or `math` gives.
mlir::Value compute(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op,
                    mlir::ValueRange operands);

} // namespace tilewright::native
