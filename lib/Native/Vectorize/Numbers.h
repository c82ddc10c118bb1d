// The meaning of each element-wise op and cast, on scalars and vectors alike.
// Values are in their register type; `element` is the type that they stand for.

#pragma once

#include "Dialect/AscTile/AscTile.h"

namespace tilewright::native {

/// `scalar`, or a vector of it if `like` is a vector.
mlir::Type shapedLike(mlir::Value like, mlir::Type scalar);
/// A constant of the same type as `like`.
mlir::Value integerLike(mlir::ImplicitLocOpBuilder &b, mlir::Value like,
                        int64_t number);
mlir::Value realLike(mlir::ImplicitLocOpBuilder &b, mlir::Value like,
                     double number);
mlir::Value createZero(mlir::ImplicitLocOpBuilder &b, mlir::Type element);
mlir::Value createConstant(mlir::ImplicitLocOpBuilder &b,
                           mlir::TypedAttr value);

mlir::Value fromStorage(mlir::ImplicitLocOpBuilder &b, mlir::Value stored,
                        mlir::Type element);
mlir::Value toStorage(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                      mlir::Type element);
/// Rounds an f32 to the nearest f16 or bf16, if `element` is one of those.
mlir::Value roundTo(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                    mlir::Type element);
mlir::Value convert(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                    mlir::Type from, mlir::Type to, asctile::RoundMode mode);

mlir::Value rectify(mlir::ImplicitLocOpBuilder &b, mlir::Value value);
/// One step of a sum, product, maximum or minimum, not rounded.
mlir::Value combine(mlir::ImplicitLocOpBuilder &b, asctile::ReduceKind kind,
                    mlir::Value lhs, mlir::Value rhs);

/// Roughly the instructions that an element-wise op takes.
int64_t costOf(mlir::Operation *op);
/// What an element-wise op of `asctile`, `arith` or `math` gives.
mlir::Value compute(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op,
                    mlir::ValueRange operands);

} // namespace tilewright::native
