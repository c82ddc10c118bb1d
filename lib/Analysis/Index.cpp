// 64-bit index arithmetic that folds what known bounds decide.

#include "Analysis/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tilewright::ascendc {

Condition operator&&(Condition a, Condition b) {
  if (!a.value || !b.value)
    return a.isNever() || b.isAlways() ? a : b;
  return {*a.builder, arith::AndIOp::create(*a.builder, a.value.getLoc(),
                                            a.value, b.value)};
}

Condition operator||(Condition a, Condition b) {
  if (!a.value || !b.value)
    return a.isAlways() || b.isNever() ? a : b;
  return {*a.builder,
          arith::OrIOp::create(*a.builder, a.value.getLoc(), a.value, b.value)};
}

Index::Index(OpBuilder &builder, Location loc, OpFoldResult integer) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer)) {
    bounds = Bounds::exactly(*constant);
    return;
  }
  Value source = cast<Value>(integer);
  bounds = Bounds::of(source);
  if (bounds.low == bounds.high)
    return;
  this->builder = &builder;
  Type wide = builder.getI64Type();
  if (source.getType().isIndex())
    value = arith::IndexCastOp::create(builder, loc, wide, source);
  else if (source.getType() != wide)
    value = arith::ExtSIOp::create(builder, loc, wide, source);
  else
    value = source;
}

bool Index::isMultipleOf(int64_t unit) const {
  return bounds.trailingZeros >= llvm::Log2_64(unit);
}

Index Index::within(int64_t low, int64_t high) const {
  Index narrowed = *this;
  // An empty range belongs to code that never runs, where anything will do.
  if (value && low <= bounds.high && high >= bounds.low && low <= high) {
    narrowed.bounds.low = std::max(low, bounds.low);
    narrowed.bounds.high = std::min(high, bounds.high);
    if (narrowed.bounds.low == narrowed.bounds.high)
      return narrowed.bounds.low;
  }
  return narrowed;
}

Value Index::materialize(OpBuilder &builder, Location loc) const {
  return value ? value
               : arith::ConstantIntOp::create(builder, loc, bounds.low, 64);
}

template <typename Op>
Index Index::combine(Index a, Index b, Bounds bounds) {
  if (bounds.low == bounds.high || (!a.value && !b.value))
    return bounds.low;
  Index result = a.value ? a : b;
  OpBuilder &builder = *result.builder;
  Location loc = result.value.getLoc();
  Value lhs = a.materialize(builder, loc);
  result.value = Op::create(builder, loc, lhs, b.materialize(builder, loc));
  result.bounds = bounds;
  return result;
}

Index operator+(Index a, Index b) {
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return Index::combine<arith::AddIOp>(a, b, Bounds::add(a.bounds, b.bounds));
}

Index operator-(Index a, Index b) {
  if (b.is(0))
    return a;
  if (a.value && a.value == b.value)
    return 0;
  return Index::combine<arith::SubIOp>(a, b,
                                       Bounds::subtract(a.bounds, b.bounds));
}

Index operator*(Index a, Index b) {
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  return Index::combine<arith::MulIOp>(a, b,
                                       Bounds::multiply(a.bounds, b.bounds));
}

Index operator/(Index a, Index b) {
  if (b.is(1))
    return a;
  return Index::combine<arith::DivSIOp>(a, b,
                                        Bounds::divide(a.bounds, b.bounds));
}

Index operator%(Index a, Index b) {
  if (std::optional<int64_t> unit = b.constant(); unit && *unit > 0) {
    if (a.constant())
      return *a.constant() % *unit;
    if (llvm::isPowerOf2_64(*unit) && a.isMultipleOf(*unit))
      return 0;
  }
  return Index::combine<arith::RemSIOp>(a, b,
                                        Bounds::remainder(a.bounds, b.bounds));
}

Index min(Index a, Index b) {
  if (a.highest() <= b.lowest() || b.highest() <= a.lowest())
    return a.highest() <= b.lowest() ? a : b;
  return Index::combine<arith::MinSIOp>(a, b, Bounds::min(a.bounds, b.bounds));
}

Index max(Index a, Index b) {
  if (a.lowest() >= b.highest() || b.lowest() >= a.highest())
    return a.lowest() >= b.highest() ? a : b;
  return Index::combine<arith::MaxSIOp>(a, b, Bounds::max(a.bounds, b.bounds));
}

Condition Index::less(Index a, Index b, bool orEqual) {
  if (orEqual ? a.highest() <= b.lowest() : a.highest() < b.lowest())
    return true;
  if (orEqual ? a.lowest() > b.highest() : a.lowest() >= b.highest())
    return false;
  const Index &dynamic = a.value ? a : b;
  OpBuilder &builder = *dynamic.builder;
  Location loc = dynamic.value.getLoc();
  auto predicate =
      orEqual ? arith::CmpIPredicate::sle : arith::CmpIPredicate::slt;
  Value lhs = a.materialize(builder, loc);
  return {builder, arith::CmpIOp::create(builder, loc, predicate, lhs,
                                         b.materialize(builder, loc))};
}

Index Index::select(Condition condition, Index a, Index b) {
  if (!condition.value)
    return condition.known ? a : b;
  Index result;
  result.bounds = Bounds::either(a.bounds, b.bounds);
  if (result.bounds.low == result.bounds.high)
    return result;
  OpBuilder &builder = *(result.builder = condition.builder);
  Location loc = condition.value.getLoc();
  Value first = a.materialize(builder, loc);
  result.value = arith::SelectOp::create(builder, loc, condition.value, first,
                                         b.materialize(builder, loc));
  return result;
}

} // namespace tilewright::ascendc
