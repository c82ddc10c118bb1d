// Index arithmetic that folds what known bounds decide.

#include "Analysis/Index.h"

#include "Analysis/BoundsAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::arith;

namespace tilewright {

Condition::Condition(IndexEmission emission, Value value) : emission(emission) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    known = *constant != 0;
  else
    this->value = value;
}

Value Condition::materialize(OpBuilder &builder, Location loc) const {
  return value ? value : ConstantIntOp::create(builder, loc, known, 1);
}

Condition operator&&(Condition a, Condition b) {
  if (!a.value || !b.value)
    return a.isNever() || b.isAlways() ? a : b;
  a.value =
      AndIOp::create(*a.emission.builder, a.emission.loc, a.value, b.value);
  return a;
}

Condition operator||(Condition a, Condition b) {
  if (!a.value || !b.value)
    return a.isAlways() || b.isNever() ? a : b;
  a.value =
      OrIOp::create(*a.emission.builder, a.emission.loc, a.value, b.value);
  return a;
}

Condition Condition::operator!() const {
  if (!value)
    return !known;
  OpBuilder &builder = *emission.builder;
  Value yes = Condition(true).materialize(builder, emission.loc);
  return {emission, builder.createOrFold<XOrIOp>(emission.loc, value, yes)};
}

Index::Index(IndexEmission emission, Value value, Bounds bounds)
    : emission(emission), bounds(bounds) {
  if (auto constant = value ? getConstantIntValue(value) : std::nullopt)
    this->bounds = Bounds::exactly(*constant);
  else if (bounds.isConstant())
    this->bounds = Bounds::exactly(bounds.low);
  else
    this->value = value;
}

Index Index::offset(OpBuilder &builder, Location loc, OpFoldResult integer,
                    BoundsAnalysis &analysis) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return *constant;
  Value value = cast<Value>(integer);
  Bounds bounds = analysis.ofOffset(value);
  if (bounds.isConstant())
    return bounds.low;
  Type wide = builder.getI64Type();
  value = getValueOrCreateCastToIndexLike(builder, loc, wide, value);
  return {{&builder, value.getLoc(), wide}, value, bounds};
}

Index Index::wrapping(OpBuilder &builder, Location loc, Value integer,
                      BoundsAnalysis &analysis) {
  return {{&builder, loc, integer.getType(), /*wraps=*/true},
          integer,
          analysis.of(integer)};
}

Index Index::within(int64_t low, int64_t high) const {
  // An empty range belongs to code that never runs, where anything will do.
  if (low > bounds.high || high < bounds.low || low > high)
    return *this;
  Bounds narrowed = bounds;
  narrowed.low = std::max(low, bounds.low);
  narrowed.high = std::min(high, bounds.high);
  return {emission, value, narrowed};
}

Value Index::materialize(OpBuilder &builder, Location loc, Type type) const {
  if (value)
    return getValueOrCreateCastToIndexLike(builder, loc, type, value);
  APInt bits = APInt(64, bounds.low, /*isSigned=*/true).trunc(widthOf(type));
  return ConstantOp::create(builder, loc, builder.getIntegerAttr(type, bits));
}

IndexEmission Index::emissionFor(Index a, Index b, IndexEmission otherwise) {
  IndexEmission how = (a.value || !b.getType() ? a : b).emission;
  if (!how.builder)
    how = otherwise;
  for (const Index &side : {a, b})
    if (how.type && widthOf(how.type) < 64 &&
        (!side.bounds.fits(widthOf(how.type)) ||
         (side.getType() && side.getType() != how.type)))
      how.type = how.builder->getI64Type();
  return how;
}

template <typename Op, typename... Leading>
Value Index::emit(IndexEmission how, Index a, Index b, Leading... leading) {
  Value lhs = a.materialize(*how.builder, how.loc, how.type);
  Value rhs = b.materialize(*how.builder, how.loc, how.type);
  return how.builder->createOrFold<Op>(how.loc, leading..., lhs, rhs);
}

template <typename Op>
Index Index::combine(Index a, Index b, Bounds (*rule)(Bounds, Bounds)) {
  IndexEmission how = emissionFor(a, b);
  Bounds bounds = rule(a.bounds, b.bounds);
  if (how.wraps)
    bounds = bounds.wrapTo(widthOf(how.type));
  return {how, bounds.isConstant() ? Value() : emit<Op>(how, a, b), bounds};
}

Index operator+(Index a, Index b) {
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return Index::combine<AddIOp>(a, b, Bounds::add);
}

Index operator-(Index a, Index b) {
  return b.is(0) ? a : Index::combine<SubIOp>(a, b, Bounds::subtract);
}

Index operator*(Index a, Index b) {
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  return Index::combine<MulIOp>(a, b, Bounds::multiply);
}

Index operator/(Index a, Index b) {
  if (b.is(1))
    return a;
  return Index::emissionFor(a, b).wraps
             ? Index::combine<DivUIOp>(a, b, Bounds::divideUnsigned)
             : Index::combine<DivSIOp>(a, b, Bounds::divide);
}

Index operator%(Index a, Index b) {
  return Index::emissionFor(a, b).wraps
             ? Index::combine<RemUIOp>(a, b, Bounds::remainderUnsigned)
             : Index::combine<RemSIOp>(a, b, Bounds::remainder);
}

Index min(Index a, Index b) {
  if (a.highest() <= b.lowest() || b.highest() <= a.lowest())
    return a.highest() <= b.lowest() ? a : b;
  return Index::combine<MinSIOp>(a, b, Bounds::min);
}

Index max(Index a, Index b) {
  if (a.lowest() >= b.highest() || b.lowest() >= a.highest())
    return a.lowest() >= b.highest() ? a : b;
  return Index::combine<MaxSIOp>(a, b, Bounds::max);
}

Condition Index::less(Index a, Index b, bool orEqual) {
  if (orEqual ? a.highest() <= b.lowest() : a.highest() < b.lowest())
    return true;
  if (orEqual ? a.lowest() > b.highest() : a.lowest() >= b.highest())
    return false;
  IndexEmission how = emissionFor(a, b);
  return {how, emit<CmpIOp>(how, a, b,
                            orEqual ? CmpIPredicate::sle : CmpIPredicate::slt)};
}

Condition Index::equals(Index other) const {
  if (highest() < other.lowest() || lowest() > other.highest())
    return false;
  if (!value && !other.value)
    return true;
  IndexEmission how = emissionFor(*this, other);
  return {how, emit<CmpIOp>(how, *this, other, CmpIPredicate::eq)};
}

Index Index::select(Condition condition, Index a, Index b) {
  if (!condition.value)
    return condition.known ? a : b;
  IndexEmission how = emissionFor(a, b, condition.emission);
  Bounds bounds = Bounds::either(a.bounds, b.bounds);
  return {how,
          bounds.isConstant() ? Value()
                              : emit<SelectOp>(how, a, b, condition.value),
          bounds};
}

} // namespace tilewright
