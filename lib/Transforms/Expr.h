// Arithmetic that reads as its formula, on a scalar, a vector or a tile alike.
// Each operator builds one op, chosen by the element type.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Transforms/TileBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace tilewright::formula {

/// A value, or a number that takes the type of the value that it meets.
struct Expr {
  Expr(mlir::ImplicitLocOpBuilder &b, mlir::Value value)
      : b(&b), value(value) {}
  Expr(long double number) : number(number) {}

  mlir::Type element() const { return getElementTypeOrSelf(value); }
  int width() const { return widthOf(element()); }
  /// A number in the type of `model`, or a scalar spread over its tile.
  Expr like(Expr model) const;
  /// A float is rounded to the nearest, and an integer, which must fit, toward
  /// zero.
  Expr to(mlir::Type target) const;
  /// Converts with the one op `Op`.
  template <typename Op>
  Expr as(mlir::Type target) const {
    auto shaped = llvm::dyn_cast<mlir::ShapedType>(value.getType());
    return {*b,
            b->createOrFold<Op>(shaped ? shaped.clone(target) : target, value)};
  }
  /// The same bits as an integer, or as an f32 or f64.
  Expr bits() const;
  Expr asFloat() const;

  mlir::ImplicitLocOpBuilder *b = nullptr;
  mlir::Value value;
  /// Holds every 64-bit integer.
  long double number = 0;
};

template <typename Op, typename... Rest>
Expr make(Expr x, Rest... rest) {
  return {*x.b, Op::create(*x.b, x.value, Expr(rest).like(x).value...)};
}

Expr operator+(Expr x, Expr y);
Expr operator-(Expr x, Expr y);
Expr operator*(Expr x, Expr y);
Expr operator/(Expr x, Expr y);
Expr operator<<(Expr x, int count);
Expr operator>>(Expr x, int count);
inline Expr operator-(Expr x) { return make<mlir::arith::NegFOp>(x); }
inline Expr operator&(Expr x, Expr y) {
  return make<mlir::arith::AndIOp>(x, y);
}
inline Expr operator|(Expr x, Expr y) { return make<mlir::arith::OrIOp>(x, y); }
inline Expr operator^(Expr x, Expr y) {
  return make<mlir::arith::XOrIOp>(x, y);
}
inline Expr operator~(Expr x) { return x ^ -1; }

/// Integers are signed. All of these, `!=` too, are false for NaN.
Expr compare(asctile::CompareMode mode, Expr x, Expr y);
Expr operator<(Expr x, Expr y);
Expr operator>(Expr x, Expr y);
Expr operator<=(Expr x, Expr y);
Expr operator>=(Expr x, Expr y);
Expr operator==(Expr x, Expr y);
Expr operator!=(Expr x, Expr y);
Expr isNaN(Expr x);
Expr select(Expr condition, Expr ifTrue, Expr ifFalse);

inline Expr abs(Expr x) { return make<mlir::math::AbsFOp>(x); }
/// These four pass NaN on. The last two may give either zero.
Expr minimum(Expr x, Expr y);
Expr maximum(Expr x, Expr y);
Expr atMost(Expr x, double limit);
Expr atLeast(Expr x, double limit);
/// `size`, whose own sign bit must be clear, with that of `x`.
Expr withSignOf(Expr size, Expr x);
/// `x * y + z` in the quickest way: only on tiles is the product rounded.
Expr mulAdd(Expr x, Expr y, Expr z);
/// The coefficients go from the lowest power up.
Expr polynomial(Expr x, llvm::ArrayRef<double> coefficients);
/// x + x^3 * P(x^2).
Expr oddSeries(Expr x, Expr square, llvm::ArrayRef<double> coefficients);
/// Taylor coefficients: sign^k / (first + step * k)!.
llvm::SmallVector<double> inverseFactorials(int first, int step, int count,
                                            int sign);

} // namespace tilewright::formula
