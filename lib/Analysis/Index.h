// 64-bit index arithmetic that reads as C++ and emits `arith` ops. What known
// bounds decide is folded, so a full tile pays nothing for tails.

#pragma once

#include "Analysis/Bounds.h"

#include "mlir/IR/Builders.h"

namespace tilewright::ascendc {

/// A truth known now, or an `i1` value.
class Condition {
public:
  Condition(bool known) : known(known) {}
  Condition(mlir::OpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  bool isAlways() const { return !value && known; }
  bool isNever() const { return !value && !known; }
  /// Null if the truth is known.
  mlir::Value getValue() const { return value; }

  friend Condition operator&&(Condition a, Condition b);
  friend Condition operator||(Condition a, Condition b);

private:
  friend class Index;
  mlir::OpBuilder *builder = nullptr;
  mlir::Value value;
  bool known = false;
};

/// An operation emits at its builder's insertion point, so an index made inside
/// a region is valid only there.
class Index {
public:
  Index(int64_t constant = 0) : bounds(Bounds::exactly(constant)) {}
  /// `integer` is signed, and of any width.
  Index(mlir::OpBuilder &builder, mlir::Location loc,
        mlir::OpFoldResult integer);

  std::optional<int64_t> constant() const {
    return value ? std::nullopt : std::optional(bounds.low);
  }
  bool is(int64_t number) const { return constant() == number; }
  int64_t lowest() const { return bounds.low; }
  int64_t highest() const { return bounds.high; }
  /// Whether that is certain; `unit` is a power of two.
  bool isMultipleOf(int64_t unit) const;
  /// The same number, known by the caller to lie in this range.
  Index within(int64_t low, int64_t high = INT64_MAX) const;
  mlir::Value materialize(mlir::OpBuilder &builder, mlir::Location loc) const;

  friend Index operator+(Index a, Index b);
  friend Index operator-(Index a, Index b);
  friend Index operator*(Index a, Index b);
  /// Both round toward zero. `b` is not zero.
  friend Index operator/(Index a, Index b);
  friend Index operator%(Index a, Index b);
  friend Index min(Index a, Index b);
  friend Index max(Index a, Index b);
  friend Condition operator<(Index a, Index b) { return less(a, b, 0); }
  friend Condition operator<=(Index a, Index b) { return less(a, b, 1); }
  friend Condition operator>(Index a, Index b) { return b < a; }
  friend Condition operator>=(Index a, Index b) { return b <= a; }
  static Index select(Condition condition, Index a, Index b);

private:
  template <typename Op>
  static Index combine(Index a, Index b, Bounds bounds);
  static Condition less(Index a, Index b, bool orEqual);

  mlir::OpBuilder *builder = nullptr;
  /// Null for a constant.
  mlir::Value value;
  Bounds bounds;
};

/// For an index that is not negative.
inline Index ceilDiv(Index a, int64_t unit) { return (a + (unit - 1)) / unit; }
inline Index alignUp(Index a, int64_t unit) {
  return llvm::isPowerOf2_64(unit) && a.isMultipleOf(unit)
             ? a
             : ceilDiv(a, unit) * unit;
}
inline Index clamp(Index a, Index low, Index high) {
  return max(min(a, high), low);
}

} // namespace tilewright::ascendc
