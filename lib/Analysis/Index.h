// Index arithmetic that reads as C++ and emits `arith` ops. What known bounds
// decide is folded, so a full tile pays nothing for tails.

#pragma once

#include "Analysis/Bounds.h"

#include "mlir/IR/Builders.h"

namespace tilewright {

class BoundsAnalysis;

/// Where and how the ops on an index are made. Empty for a plain number.
struct IndexEmission {
  mlir::OpBuilder *builder = nullptr;
  mlir::LocationAttr loc = {};
  mlir::Type type = {};
  bool wraps = false;
};

/// A truth known now, or an `i1` value.
class Condition {
public:
  Condition(bool known = false) : known(known) {}
  Condition(mlir::OpBuilder &builder, mlir::Value value)
      : Condition({&builder, value.getLoc(), builder.getI64Type()}, value) {}

  bool isAlways() const { return !value && known; }
  bool isNever() const { return !value && !known; }
  /// Null if the truth is known.
  mlir::Value getValue() const { return value; }
  mlir::Value materialize(mlir::OpBuilder &builder, mlir::Location loc) const;

  friend Condition operator&&(Condition a, Condition b);
  friend Condition operator||(Condition a, Condition b);
  Condition operator!() const;

private:
  friend class Index;
  Condition(IndexEmission emission, mlir::Value value);

  IndexEmission emission;
  mlir::Value value;
  bool known = false;
};

/// An operation emits at its builder's insertion point, so an index made inside
/// a region is valid only there. It takes the wider of its operands' types.
class Index {
public:
  Index(int64_t constant = 0) : bounds(Bounds::exactly(constant)) {}
  /// An offset of any width, computed on in 64 bits, where nothing overflows.
  static Index offset(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::OpFoldResult integer, BoundsAnalysis &analysis);
  /// Any integer, computed on in its own type, which wraps.
  static Index wrapping(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value integer, BoundsAnalysis &analysis);

  std::optional<int64_t> constant() const {
    return value ? std::nullopt : std::optional(bounds.low);
  }
  bool is(int64_t number) const { return constant() == number; }
  int64_t lowest() const { return bounds.low; }
  int64_t highest() const { return bounds.high; }
  /// Whether that is certain.
  bool isMultipleOf(int64_t unit) const { return bounds.isMultipleOf(unit); }
  /// The same number, known by the caller to lie in this range.
  Index within(int64_t low, int64_t high = INT64_MAX) const;
  /// Null for a plain number.
  mlir::Type getType() const { return emission.type; }
  mlir::Value materialize(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Type type) const;

  friend Index operator+(Index a, Index b);
  friend Index operator-(Index a, Index b);
  friend Index operator*(Index a, Index b);
  /// `b` is positive. A negative offset rounds toward zero, and an index that
  /// wraps is read without sign.
  friend Index operator/(Index a, Index b);
  friend Index operator%(Index a, Index b);
  friend Index min(Index a, Index b);
  friend Index max(Index a, Index b);
  friend Condition operator<(Index a, Index b) { return less(a, b, false); }
  friend Condition operator<=(Index a, Index b) { return less(a, b, true); }
  friend Condition operator>(Index a, Index b) { return b < a; }
  friend Condition operator>=(Index a, Index b) { return b <= a; }
  Condition equals(Index other) const;
  static Index select(Condition condition, Index a, Index b);

private:
  Index(IndexEmission emission, mlir::Value value, Bounds bounds);
  static IndexEmission emissionFor(Index a, Index b,
                                   IndexEmission otherwise = {});
  template <typename Op, typename... Leading>
  static mlir::Value emit(IndexEmission how, Index a, Index b,
                          Leading... leading);
  template <typename Op>
  static Index combine(Index a, Index b, Bounds (*rule)(Bounds, Bounds));
  static Condition less(Index a, Index b, bool orEqual);

  IndexEmission emission;
  /// Null for a constant.
  mlir::Value value;
  Bounds bounds;
};

using Indices = llvm::SmallVector<Index, 2>;

/// For an index that is not negative.
inline Index ceilDiv(Index a, int64_t unit) { return (a + (unit - 1)) / unit; }
inline Index alignUp(Index a, int64_t unit) {
  return a.isMultipleOf(unit) ? a : ceilDiv(a, unit) * unit;
}
inline Index clamp(Index a, Index low, Index high) {
  return max(min(a, high), low);
}

} // namespace tilewright
