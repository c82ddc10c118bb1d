// What is known of an integer before the kernel runs.

#include "Analysis/Bounds.h"

#include "Analysis/Wrapping.h"
#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

using Wide = __int128;

static Bounds spanning(std::initializer_list<Wide> values, unsigned zeros) {
  auto saturate = [](Wide value) {
    return int64_t(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
  };
  return {saturate(std::min(values)), saturate(std::max(values)),
          std::min(zeros, 64u)};
}

static unsigned commonZeros(Bounds a, Bounds b) {
  return std::min(a.trailingZeros, b.trailingZeros);
}

Bounds Bounds::exactly(int64_t value) {
  return {value, value, unsigned(std::countr_zero(uint64_t(value)))};
}

Bounds Bounds::add(Bounds a, Bounds b) {
  return spanning({Wide(a.low) + b.low, Wide(a.high) + b.high},
                  commonZeros(a, b));
}

Bounds Bounds::subtract(Bounds a, Bounds b) {
  return spanning({Wide(a.low) - b.high, Wide(a.high) - b.low},
                  commonZeros(a, b));
}

Bounds Bounds::multiply(Bounds a, Bounds b) {
  return spanning({Wide(a.low) * b.low, Wide(a.low) * b.high,
                   Wide(a.high) * b.low, Wide(a.high) * b.high},
                  a.trailingZeros + b.trailingZeros);
}

Bounds Bounds::divide(Bounds a, Bounds b) {
  if (b.low > 0)
    return spanning({Wide(a.low) / b.low, Wide(a.low) / b.high,
                     Wide(a.high) / b.low, Wide(a.high) / b.high},
                    0);
  // A zero divisor gives zero.
  if (b.low == 0)
    return spanning({a.low, a.high, 0}, 0);
  return spanning({a.low, a.high, -Wide(a.low), -Wide(a.high)}, 0);
}

Bounds Bounds::remainder(Bounds a, Bounds b) {
  Wide most = std::max({-Wide(b.low), Wide(b.high), Wide(1)}) - 1;
  return spanning(
      {std::clamp<Wide>(a.low, -most, 0), std::clamp<Wide>(a.high, 0, most)},
      commonZeros(a, b));
}

Bounds Bounds::min(Bounds a, Bounds b) {
  return {std::min(a.low, b.low), std::min(a.high, b.high), commonZeros(a, b)};
}

Bounds Bounds::max(Bounds a, Bounds b) {
  return {std::max(a.low, b.low), std::max(a.high, b.high), commonZeros(a, b)};
}

Bounds Bounds::either(Bounds a, Bounds b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), commonZeros(a, b)};
}

namespace {

bool isRingOp(Operation *op) {
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::ShLIOp>(op);
}

/// A bound at the end of 64 bits stands for any beyond it.
bool fits(Bounds bounds, Type type) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return width >= 64 ? bounds.low > INT64_MIN && bounds.high < INT64_MAX
                     : llvm::isIntN(width, bounds.low) &&
                           llvm::isIntN(width, bounds.high);
}

class BoundsAnalysis {
public:
  explicit BoundsAnalysis(bool allowsWrapping)
      : allowsWrapping(allowsWrapping) {}

  Bounds of(Value value);
  /// The result as if its type had no limits but those of 64 bits.
  Bounds ofResult(Operation *op);

private:
  Bounds ofArgument(BlockArgument argument);

  bool allowsWrapping;

  /// Keeps a query cheap however long the chain behind a value is.
  static constexpr unsigned kMostValues = 128;
  DenseMap<Value, Bounds> known;
};

Bounds BoundsAnalysis::of(Value value) {
  if (!value.getType().isIntOrIndex() || value.getType().isInteger(1))
    return {};
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return Bounds::exactly(*constant);
  unsigned width =
      value.getType().isIndex() ? 64 : value.getType().getIntOrFloatBitWidth();
  if (width > 64)
    return {};
  Bounds any{llvm::minIntN(width), llvm::maxIntN(width)};
  auto [entry, isNew] = known.try_emplace(value, any);
  if (!isNew || known.size() > kMostValues)
    return entry->second;

  auto argument = dyn_cast<BlockArgument>(value);
  Bounds found =
      argument ? ofArgument(argument) : ofResult(value.getDefiningOp());
  // Narrow integers do wrap, and on purpose.
  bool wraps = found.low < any.low || found.high > any.high;
  if (allowsWrapping && (wraps || (isRingOp(value.getDefiningOp()) &&
                                   !fits(found, value.getType()))))
    return any;
  if ((wraps && width < 32) || found.low > any.high || found.high < any.low)
    return any;
  return known[value] =
             Bounds{std::max(found.low, any.low),
                    std::min(found.high, any.high), found.trailingZeros};
}

Bounds BoundsAnalysis::ofArgument(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast_if_present<scf::ForOp>(owner);
      loop && argument == loop.getInductionVar() && !loop.getUnsignedCmp()) {
    // The rest of an unrolled loop starts at its own end when it is empty.
    Value start = loop.getLowerBound();
    if (auto choice = start.getDefiningOp<arith::SelectOp>();
        choice && choice.getTrueValue() == loop.getUpperBound())
      start = choice.getFalseValue();
    Bounds first = of(start), end = of(loop.getUpperBound());
    unsigned zeros = commonZeros(first, of(loop.getStep()));
    int64_t last = std::max(end.high, INT64_MIN + 1) - 1;
    if (zeros < 63)
      last = last >> zeros << zeros;
    return {first.low, std::max(first.low, last), zeros};
  }
  auto function = dyn_cast_if_present<FunctionOpInterface>(owner);
  bool isSize = function && argument.getOwner()->isEntryBlock() &&
                function.getArgAttr(argument.getArgNumber(), kSizeAttrName);
  return isSize && !allowsWrapping ? Bounds{0} : Bounds{};
}

Bounds BoundsAnalysis::ofResult(Operation *op) {
  auto both = [&](Bounds (*combine)(Bounds, Bounds)) {
    OperandRange operands = op->getOperands().take_back(2);
    return combine(of(operands[0]), of(operands[1]));
  };
  using namespace arith;
  return TypeSwitch<Operation *, Bounds>(op)
      .Case([](GetBlockIdxOp) { return Bounds{0, INT32_MAX}; })
      .Case([](GetBlockNumOp) { return Bounds{1, INT32_MAX}; })
      .Case([](GetSubBlockIdxOp) { return Bounds{0, 1}; })
      .Case([](GetSubBlockNumOp) { return Bounds{1, 2}; })
      .Case([&](AddIOp) { return both(Bounds::add); })
      .Case([&](SubIOp) { return both(Bounds::subtract); })
      .Case([&](MulIOp) { return both(Bounds::multiply); })
      .Case([&](ShLIOp shift) {
        uint64_t count = getConstantIntValue(shift.getRhs()).value_or(-1);
        if (count >= 31 || !allowsWrapping)
          return Bounds{};
        return Bounds::multiply(of(shift.getLhs()),
                                Bounds::exactly(int64_t{1} << count));
      })
      .Case([&](AndIOp mask) {
        // What is masked may have wrapped.
        if (!allowsWrapping)
          return Bounds{};
        Bounds a = of(mask.getLhs()), b = of(mask.getRhs());
        if (a.low < 0 && b.low < 0)
          return Bounds{};
        return Bounds{0, std::min(a.low < 0 ? INT64_MAX : a.high,
                                  b.low < 0 ? INT64_MAX : b.high)};
      })
      .Case([&](DivSIOp) { return both(Bounds::divide); })
      .Case([&](RemSIOp) { return both(Bounds::remainder); })
      .Case([&](MinSIOp) { return both(Bounds::min); })
      .Case([&](MaxSIOp) { return both(Bounds::max); })
      .Case([&](SelectOp choice) {
        // Floor division corrects a quotient only where a value is negative.
        auto test = choice.getCondition().getDefiningOp<CmpIOp>();
        bool isNever = test && test.getPredicate() == CmpIPredicate::slt &&
                       of(test.getLhs()).low >= of(test.getRhs()).high;
        return isNever ? of(choice.getFalseValue()) : both(Bounds::either);
      })
      .Case<CeilDivSIOp, FloorDivSIOp>([&](auto) {
        Bounds quotient = both(Bounds::divide);
        bool isPositive =
            of(op->getOperand(0)).low >= 0 && of(op->getOperand(1)).low >= 0;
        return Bounds::add(quotient, {isPositive ? 0 : -1, 1});
      })
      .Case([&](ExtSIOp widen) { return of(widen.getIn()); })
      .Case<IndexCastOp, TruncIOp>([&](auto cast) { return of(cast.getIn()); })
      .Default([](Operation *) { return Bounds{}; });
}

} // namespace

Bounds Bounds::of(Value integer) {
  return BoundsAnalysis(/*allowsWrapping=*/false).of(integer);
}

Bounds ascendc::certainBoundsOf(Value integer) {
  return BoundsAnalysis(/*allowsWrapping=*/true).of(integer);
}

bool ascendc::mayWrap(Operation *op) {
  return isRingOp(op) && op->getResult(0).getType().isIntOrIndex() &&
         !fits(BoundsAnalysis(/*allowsWrapping=*/true).ofResult(op),
               op->getResult(0).getType());
}
