// Integer values as polynomials, and proofs of inequalities between them.

#include "Analysis/IndexModel.h"

#include "Analysis/RegionFlow.h"
#include "Dialect/AscendC/AscendC.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilewright::asctile {

/// These keep a query's time and stack independent of the kernel's size.
static constexpr int kMaxDepth = 48, kProofSteps = 200;

IndexModel::IndexModel(Operation *loop, std::optional<int64_t> exactDistance)
    : loop(loop) {
  distance = exactDistance ? Polynomial(*exactDistance) : bounded({1});
}

Polynomial IndexModel::add(Unknown unknown) {
  unknowns.push_back(std::move(unknown));
  return Polynomial::of(unknowns.size() - 1);
}

Polynomial IndexModel::bounded(ArrayRef<Polynomial> lower,
                               ArrayRef<Polynomial> upper) {
  Unknown unknown;
  unknown.lowerBounds.assign(lower);
  unknown.upperBounds.assign(upper);
  return add(std::move(unknown));
}

std::optional<Polynomial> IndexModel::find(Kind kind, const Polynomial &lhs,
                                           const Polynomial &rhs) const {
  for (auto [number, unknown] : llvm::enumerate(unknowns))
    if (unknown.kind == kind && unknown.lhs == lhs && unknown.rhs == rhs)
      return Polynomial::of(number);
  return std::nullopt;
}

const IndexModel::Unknown *IndexModel::asUnknown(const Polynomial &value,
                                                 Kind kind) const {
  auto number = value.asScaledUnknown();
  if (!number || value.variableGcd() != 1 || unknowns[*number].kind != kind)
    return nullptr;
  return &unknowns[*number];
}

/// Nested divisions are brought to one form, so that the ways of splitting a
/// tile number into coordinates agree.
Polynomial IndexModel::quotient(const Polynomial &lhs, const Polynomial &rhs) {
  if (auto exact = lhs.divideExactly(rhs))
    return *exact;
  if (const Unknown *inner = asUnknown(lhs, Kind::Quotient))
    return quotient(Polynomial(inner->lhs), inner->rhs * rhs);
  if (const Unknown *inner = asUnknown(lhs, Kind::Remainder))
    if (auto ratio = inner->rhs.divideExactly(rhs))
      return remainder(quotient(Polynomial(inner->lhs), rhs), *ratio);
  if (auto known = find(Kind::Quotient, lhs, rhs))
    return *known;
  Unknown unknown{Kind::Quotient, lhs, rhs, {}, {}, {}};
  if (provesNonNegative(lhs) && provesNonNegative(rhs)) {
    unknown.lowerBounds = {provesNonNegative(lhs - rhs) ? 1 : 0};
    unknown.upperBounds = {lhs};
  }
  return add(std::move(unknown));
}

Polynomial IndexModel::remainder(const Polynomial &lhs, const Polynomial &rhs) {
  if (const Unknown *inner = asUnknown(lhs, Kind::Remainder))
    if (inner->rhs.divideExactly(rhs))
      return remainder(Polynomial(inner->lhs), rhs);
  if (auto known = find(Kind::Remainder, lhs, rhs))
    return *known;
  Unknown unknown{Kind::Remainder, lhs, rhs, {}, {}, {}};
  unknown.expansion = lhs - quotient(lhs, rhs) * rhs;
  if (provesNonNegative(lhs))
    unknown.lowerBounds = {0};
  if (provesNonNegative(rhs))
    unknown.upperBounds = {rhs - 1};
  return add(std::move(unknown));
}

Polynomial IndexModel::extremum(Kind kind, const Polynomial &lhs,
                                const Polynomial &rhs) {
  if (auto known = find(kind, lhs, rhs))
    return *known;
  Unknown unknown{kind, lhs, rhs, {}, {}, {}};
  (kind == Kind::Min ? unknown.upperBounds : unknown.lowerBounds) = {lhs, rhs};
  return add(std::move(unknown));
}

/// The limits of a type would only lead a proof astray.
Polynomial IndexModel::opaque(Value value) {
  if (!value.getType().isIntOrIndex() || widthOf(value.getType()) > 64)
    return bounded({});
  Bounds known = analysis.of(value),
         all = Bounds::any(widthOf(value.getType()));
  Unknown unknown;
  if (known.low > all.low)
    unknown.lowerBounds = {known.low};
  if (known.high < all.high)
    unknown.upperBounds = {known.high};
  return add(std::move(unknown));
}

Polynomial IndexModel::evaluateAllowingWrap(Value value, Iteration iteration) {
  return analysis.ofOffset(value).assumesNoOverflow
             ? opaque(value)
             : evaluate(value, iteration);
}

Polynomial IndexModel::sizeOf(Value tensor, unsigned dimension) {
  auto [entry, isNew] = sizes.try_emplace({tensor, dimension});
  if (isNew)
    entry->second = bounded({});
  return entry->second;
}

bool IndexModel::isInLoop(Value value) const {
  return loop && !isParameter(value) &&
         loop->isAncestor(value.getParentRegion()->getParentOp());
}

/// Narrower integers are likely to wrap on purpose.
static bool isIndexLike(Type type) {
  return type.isIndex() || type.isInteger(32) || type.isInteger(64);
}

Polynomial IndexModel::expand(OpResult result, Iteration iteration) {
  using namespace ascendc;
  Operation *op = result.getOwner();
  // The two kinds of core in a mixed kernel number themselves differently.
  if (isa<GetBlockNumOp>(op) ||
      (isa<GetBlockIdxOp, GetSubBlockIdxOp, GetSubBlockNumOp>(op) &&
       !op->getParentOfType<CoreRegionOp>())) {
    auto [entry, isNew] = launchQueries.try_emplace(op->getName());
    Polynomial query = isNew ? entry->second = opaque(result) : entry->second;
    bool isLaterBlock = isa<GetBlockIdxOp>(op) &&
                        iteration == Iteration::Later &&
                        isa<FunctionOpInterface>(loop);
    return isLaterBlock ? query + distance : query;
  }
  if (isa<arith::ExtSIOp, arith::IndexCastOp>(op) &&
      isIndexLike(op->getOperand(0).getType()))
    return evaluate(op->getOperand(0), iteration);
  // Floor division corrects a quotient only where a value is negative.
  if (auto select = dyn_cast<arith::SelectOp>(op))
    if (auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
        test && test.getPredicate() == arith::CmpIPredicate::slt &&
        provesNonNegative(evaluateAllowingWrap(test.getLhs(), iteration) -
                          evaluateAllowingWrap(test.getRhs(), iteration)))
      return evaluate(select.getFalseValue(), iteration);
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
           arith::DivSIOp, arith::CeilDivSIOp, arith::RemSIOp, arith::MinSIOp,
           arith::MaxSIOp>(op))
    return opaque(result);

  Value left = op->getOperand(0), right = op->getOperand(1);
  bool isRemainder = isa<arith::RemSIOp>(op);
  // Import widens what a counter is divided by, and no 64-bit modulus is a
  // hash.
  bool modulusMayWrap =
      isRemainder && !loopCountedBy(left) && widthOf(right.getType()) < 64;
  Polynomial lhs = isRemainder ? evaluateAllowingWrap(left, iteration)
                               : evaluate(left, iteration);
  Polynomial rhs = modulusMayWrap ? evaluateAllowingWrap(right, iteration)
                                  : evaluate(right, iteration);
  if (isa<arith::AddIOp>(op))
    return lhs + rhs;
  if (isa<arith::SubIOp>(op))
    return lhs - rhs;
  if (isa<arith::MulIOp>(op))
    return lhs * rhs;
  if (isa<arith::DivSIOp>(op))
    return quotient(lhs, rhs);
  if (isa<arith::CeilDivSIOp>(op))
    return provesNonNegative(lhs) && provesNonNegative(rhs)
               ? quotient(lhs + rhs - 1, rhs)
               : opaque(result);
  if (isRemainder)
    return remainder(lhs, rhs);
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return extremum(isa<arith::MinSIOp>(op) ? Kind::Min : Kind::Max, lhs, rhs);
  auto shift = rhs.asConstant();
  return shift >= 0 && shift < 31 ? lhs * (int64_t{1} << *shift)
                                  : opaque(result);
}

/// What each iteration adds to the index or to a carried value, if that is
/// always the same.
std::optional<Polynomial> IndexModel::increment(scf::ForOp forOp,
                                                BlockArgument argument) {
  if (argument == forOp.getInductionVar())
    return evaluate(forOp.getStep(), Iteration::Earlier);
  Polynomial total;
  Value value = forOp.getTiedLoopYieldedValue(argument)->get();
  while (value != argument) {
    auto sum = value.getDefiningOp<arith::AddIOp>();
    if (!sum)
      return std::nullopt;
    auto isFixed = [&](Value term) {
      return !isInLoop(term) || getConstantIntValue(term);
    };
    Value next = sum.getLhs(), term = sum.getRhs();
    if (!isFixed(term))
      std::swap(next, term);
    if (!isFixed(term))
      return std::nullopt;
    total = total + evaluate(term, Iteration::Earlier);
    value = next;
  }
  return total;
}

Polynomial IndexModel::expand(BlockArgument argument, Iteration iteration) {
  auto forOp = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  if (!forOp || forOp.getUnsignedCmp())
    return opaque(argument);
  if (forOp == loop && iteration == Iteration::Later)
    if (auto step = increment(forOp, argument))
      return evaluate(argument, Iteration::Earlier) + distance * *step;
  if (argument != forOp.getInductionVar())
    return opaque(argument);

  Polynomial first = evaluate(forOp.getLowerBound(), iteration);
  Polynomial end = evaluate(forOp.getUpperBound(), iteration);
  Polynomial step = evaluate(forOp.getStep(), iteration);
  assumePositive(step);
  auto span = (end - first).asConstant(), stride = step.asConstant();
  if (span > 0 && stride > 0)
    return first + step * bounded({0}, {(*span - 1) / *stride});
  if ((end - first).divideExactly(step))
    return bounded({first}, {end - step});
  return bounded({first}, {end - 1});
}

Polynomial IndexModel::evaluate(OpFoldResult index, Iteration iteration) {
  if (auto constant = getConstantIntValue(index))
    return *constant;
  auto value = cast<Value>(index);
  if (!isInLoop(value))
    iteration = Iteration::Earlier;
  auto &known = values[static_cast<int>(iteration)];
  if (auto found = known.find(value); found != known.end())
    return found->second;

  llvm::SaveAndRestore deeper(depth, depth + 1);
  Polynomial result;
  if (depth > kMaxDepth || !isIndexLike(value.getType()))
    result = opaque(value);
  else if (auto argument = dyn_cast<BlockArgument>(value))
    result = expand(argument, iteration);
  else
    result = expand(cast<OpResult>(value), iteration);
  return known[value] = result.isValid() ? result : opaque(value);
}

void IndexModel::assumePositive(const Polynomial &value) {
  auto number = value.asScaledUnknown();
  if (!number)
    return;
  SmallVectorImpl<Polynomial> &lower = unknowns[*number].lowerBounds;
  llvm::erase_if(lower, [](const Polynomial &bound) {
    return bound.asConstant().value_or(2) <= 1;
  });
  lower.push_back(1);
}

Polynomial IndexModel::simplify(Polynomial value) const {
  for (size_t number = unknowns.size(); number-- > 0;)
    if (unknowns[number].kind == Kind::Remainder)
      value = value.substitute(number, unknowns[number].expansion);
  for (const auto &[number, replacement] : equalities)
    value = value.substitute(number, replacement);
  return value;
}

/// Only quotients are solved for: other unknowns have bounds worth keeping.
bool IndexModel::assumeZero(const Polynomial &fact) {
  Polynomial value = simplify(fact);
  for (Polynomial::Unknown number : value.unknowns()) {
    auto [factor, rest] = value.factorOut(number);
    auto sign = factor.asConstant();
    if (unknowns[number].kind != Kind::Quotient || (sign != 1 && sign != -1))
      continue;
    equalities.emplace_back(number, rest * -*sign);
    return true;
  }
  return false;
}

bool IndexModel::prove(const Polynomial &value, int &budget) const {
  if (auto constant = value.asConstant())
    return *constant >= 0;
  if (!value.isValid() || --budget < 0)
    return false;
  Polynomial::Unknown newest = value.unknowns().front();
  const Unknown &unknown = unknowns[newest];
  auto [factor, rest] = value.factorOut(newest);
  auto holdsAt = [&](const Polynomial &bound) {
    return prove(factor * bound + rest, budget);
  };
  if (!unknown.lowerBounds.empty() && prove(factor, budget) &&
      llvm::any_of(unknown.lowerBounds, holdsAt))
    return true;
  if (!unknown.upperBounds.empty() && prove(factor * -1, budget) &&
      llvm::any_of(unknown.upperBounds, holdsAt))
    return true;
  return (unknown.kind == Kind::Min || unknown.kind == Kind::Max) &&
         holdsAt(unknown.lhs) && holdsAt(unknown.rhs);
}

bool IndexModel::provesNonNegative(const Polynomial &value) {
  int budget = kProofSteps;
  if (prove(value, budget))
    return true;
  Polynomial simpler = simplify(value);
  budget = kProofSteps;
  return simpler != value && prove(simpler, budget);
}

} // namespace tilewright::asctile
