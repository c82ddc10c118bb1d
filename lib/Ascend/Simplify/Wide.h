// Arithmetic on tiles of 64-bit integers, each held as two tiles of i32.

#pragma once

#include "Transforms/Expr.h"

namespace tilewright::formula {

struct Wide {
  Expr low, high;

  static Wide signExtended(Expr x) { return {x, x >> 31}; }
};

Wide operator+(Wide x, Wide y);
Wide operator-(Wide x, Wide y);
Wide operator*(Wide x, Wide y);

/// Toward zero. A divisor of zero makes both zero.
struct Division {
  Wide quotient, rest;
};
Division divide(Wide x, Wide y);
Division divideWithoutSign(Wide x, Wide y);

Expr compare(asctile::CompareMode mode, Wide x, Wide y);
Expr isBelowWithoutSign(Wide x, Wide y);
Wide select(Expr condition, Wide ifTrue, Wide ifFalse);
/// The nearest i32.
Expr saturate(Wide x);

enum class Shift : uint8_t { Left, Right, RightWithoutSign };
/// By an i64 scalar, or by a tile. A count that is negative or too large shifts
/// every bit out.
Wide shift(Shift kind, Wide x, mlir::Value count);
Wide shift(Shift kind, Wide x, Wide count);

} // namespace tilewright::formula
