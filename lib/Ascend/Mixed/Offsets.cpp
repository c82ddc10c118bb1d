// What is known of an offset before the kernel runs. Both facts are proved by
// induction: a value met again on the way round a loop is taken to have them.

#include "Ascend/Mixed/Offsets.h"

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace tilewright::mixed {
namespace {

/// Bounds the search, which may otherwise take exponential time.
constexpr int kMostSteps = 2000;

/// The values that control flow, or a choice, may give to `value`.
SmallVector<Value, 2> sourcesOf(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<scf::WhileOp>(owner);
        loop && argument.getOwner() == loop.getAfterBody())
      return {loop.getConditionOp().getArgs()[argument.getArgNumber()]};
    auto loop = dyn_cast<LoopLikeOpInterface>(owner);
    if (!loop || !llvm::is_contained(loop.getRegionIterArgs(), argument))
      return {};
    return {loop.getTiedLoopInit(argument)->get(),
            loop.getTiedLoopYieldedValue(argument)->get()};
  }
  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getRegionIterArg(index)};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(index),
            branch.elseYield().getOperand(index)};
  if (isa<arith::SelectOp>(op))
    return op->getOperands().drop_front();
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::ExtSIOp, arith::IndexCastOp>(
          op))
    return op->getOperands();
  return {};
}

class Prover {
public:
  /// The greatest divisor of `factor` that is known to divide `value`.
  int64_t divisor(Value value, int64_t factor) {
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return std::gcd(*constant % factor, factor);
    if (++steps > kMostSteps)
      return 1;
    if (!open.insert(value).second)
      return factor;
    int64_t found = divisorOfOp(value, factor);
    open.erase(value);
    return found;
  }

  bool isNonNegative(Value value) {
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return *constant >= 0;
    if (++steps > kMostSteps)
      return false;
    if (!open.insert(value).second)
      return true;
    bool found = isSize(value) || isNonNegativeOp(value);
    open.erase(value);
    return found;
  }

private:
  int64_t commonDivisor(ValueRange values, int64_t factor) {
    int64_t common = values.empty() ? 1 : factor;
    for (Value value : values)
      common = std::gcd(common, divisor(value, factor));
    return common;
  }

  int64_t divisorOfOp(Value value, int64_t factor) {
    if (scf::ForOp loop = scf::getForInductionVarOwner(value))
      return commonDivisor({loop.getLowerBound(), loop.getStep()}, factor);
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::RemSIOp,
                        arith::TruncIOp>(op))
      return commonDivisor(op->getOperands(), factor);
    if (isa_and_nonnull<arith::MulIOp>(op))
      return std::gcd(divisor(op->getOperand(0), factor) *
                          divisor(op->getOperand(1), factor),
                      factor);
    if (auto shift = dyn_cast_or_null<arith::ShLIOp>(op)) {
      int64_t bits = getConstantIntValue(shift.getRhs()).value_or(0);
      return std::gcd(divisor(shift.getLhs(), factor)
                          << std::clamp<int64_t>(bits, 0, 16),
                      factor);
    }
    return commonDivisor(sourcesOf(value), factor);
  }

  static bool isSize(Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      auto tensor = dyn_cast<asctile::TensorOp>(user);
      return tensor && isa<FunctionOpInterface>(tensor->getParentOp()) &&
             llvm::is_contained(tensor.getSizes(), value);
    });
  }

  bool isNonNegativeOp(Value value) {
    auto holds = [&](Value operand) { return isNonNegative(operand); };
    if (scf::ForOp loop = scf::getForInductionVarOwner(value))
      return holds(loop.getLowerBound());
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<ascendc::GetBlockIdxOp, ascendc::GetBlockNumOp,
                        ascendc::GetSubBlockIdxOp, ascendc::GetSubBlockNumOp,
                        asctile::DimOp, arith::ExtUIOp>(op))
      return true;
    if (isa_and_nonnull<arith::MaxSIOp, arith::AndIOp>(op))
      return llvm::any_of(op->getOperands(), holds);
    if (isa_and_nonnull<arith::RemSIOp, arith::ShRSIOp, arith::ShLIOp>(op))
      return holds(op->getOperand(0));
    if (isa_and_nonnull<arith::AddIOp, arith::MulIOp, arith::DivSIOp,
                        arith::CeilDivSIOp, arith::DivUIOp>(op))
      return llvm::all_of(op->getOperands(), holds);
    // Floor division corrects a quotient only where a value is negative.
    if (auto choice = dyn_cast_or_null<arith::SelectOp>(op))
      if (auto test = choice.getCondition().getDefiningOp<arith::CmpIOp>();
          test && test.getPredicate() == arith::CmpIPredicate::slt &&
          isZeroInteger(test.getRhs()) && holds(test.getLhs()))
        return holds(choice.getFalseValue());
    SmallVector<Value, 2> sources = sourcesOf(value);
    return !sources.empty() && llvm::all_of(sources, holds);
  }

  DenseSet<Value> open;
  int steps = 0;
};

} // namespace

bool isMultipleOf(Value value, int64_t factor) {
  return Prover().divisor(value, factor) == factor;
}

bool isNonNegative(Value value) { return Prover().isNonNegative(value); }

} // namespace tilewright::mixed
