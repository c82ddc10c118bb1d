// The one answer to what bounds and alignment an integer has.
//
// MLIR's range analysis knows no alignment, needs finished IR, and takes a zero
// divisor or a long shift for undefined, where tile IR defines them.

#include "Analysis/BoundsAnalysis.h"

#include "Analysis/RegionFlow.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::arith;
using namespace tilewright;
using namespace tilewright::asctile;

/// These keep a query's time and stack independent of the kernel's size.
static constexpr int kMostNewValues = 256;
static constexpr size_t kMostJoinedValues = 64;

static bool isSignedInteger(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isSignlessIntOrIndex() && widthOf(type) > 0 &&
         widthOf(type) <= 64;
}

static bool isRingOp(Operation *op) {
  return isa<AddIOp, SubIOp, MulIOp, ShLIOp, AddSOp, SubSOp, MulSOp, ShLSOp,
             ArangeOp>(op);
}

static bool promisesNoWrap(Operation *op) {
  auto flagged = dyn_cast<ArithIntegerOverflowFlagsInterface>(op);
  return flagged && flagged.hasNoSignedWrap();
}

static bool isSizeParameter(Value value) {
  return isParameter(value) &&
         (parameterAttr(value, kSizeAttrName) ||
          llvm::any_of(value.getUsers(), [&](Operation *user) {
            auto tensor = dyn_cast<TensorOp>(user);
            return tensor && tensor->getBlock() == value.getParentBlock() &&
                   llvm::is_contained(tensor.getSizes(), value);
          }));
}

static CmpIOp asLessThan(Value condition) {
  auto test = condition.getDefiningOp<CmpIOp>();
  return test && test.getPredicate() == CmpIPredicate::slt ? test : nullptr;
}

void BoundsAnalysis::assume(Value integer, Bounds bounds) {
  for (auto &answers : known)
    answers[integer] = bounds;
}

void BoundsAnalysis::forget(ValueRange values) {
  for (auto &answers : known)
    for (Value value : values)
      answers.erase(value);
}

bool BoundsAnalysis::mayWrap(Operation *op) {
  budget = kMostNewValues;
  return isRingOp(op) && isSignedInteger(op->getResultTypes()[0]) &&
         !promisesNoWrap(op) &&
         !ofRingOp(op, Use::Any).fits(widthOf(op->getResultTypes()[0]));
}

Bounds BoundsAnalysis::query(Value value, Use use) {
  budget = kMostNewValues;
  return find(value, use);
}

Bounds BoundsAnalysis::find(Value value, Use use) {
  auto &answers = known[unsigned(use)];
  if (auto answer = answers.find(value); answer != answers.end())
    return answer->second;
  if (Type element = getElementTypeOrSelf(value); !isSignedInteger(element))
    return element.isUnsignedInteger() && widthOf(element) < 64
               ? Bounds{0, int64_t(llvm::maxUIntN(widthOf(element)))}
               : Bounds();
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return Bounds::exactly(number.getSExtValue());
  Bounds found = Bounds::any(widthOf(value.getType()));
  if (--budget < 0)
    return found;
  // A value that is met again on the way round a loop may be anything.
  answers[value] = found;
  found = derive(value, use);
  return answers[value] = found;
}

/// For an operand that is no offset, even if its user's result is.
Bounds BoundsAnalysis::findAllowingWrap(Value value, Use use) {
  Bounds found = find(value, use);
  return found.assumesNoOverflow ? find(value, Use::Any) : found;
}

Bounds BoundsAnalysis::derive(Value value, Use use) {
  unsigned width = widthOf(value.getType());
  if (use == Use::Offset && isSizeParameter(value))
    return {0, llvm::maxIntN(width)};
  if (scf::ForOp loop = loopCountedBy(value))
    return loop.getUnsignedCmp() ? Bounds::any(width) : ofCounter(loop, use);

  Operation *op = value.getDefiningOp();
  Bounds exact = !op || op->getNumRegions() > 0 ? ofJoin(value, use)
                 : isRingOp(op)                 ? ofRingOp(op, use)
                                                : ofResult(op, use);
  if (op && isRingOp(op) && promisesNoWrap(op)) {
    Bounds found = exact.clampTo(width);
    found.assumesNoOverflow = find(op->getOperand(0), use).assumesNoOverflow ||
                              find(op->getOperand(1), use).assumesNoOverflow;
    return found;
  }
  // Import widens neither narrow sums nor tiles, which may wrap on purpose.
  if (use == Use::Any || width < 32 || !value.getType().isIntOrIndex())
    return exact.wrapTo(width);
  bool isWidened =
      isa_and_present<ShLIOp>(op)
          ? uint64_t(getConstantIntValue(op->getOperand(1)).value_or(-1)) <
                width
          : exact.assumesNoOverflow ||
                isa_and_present<AddIOp, SubIOp, MulIOp, IndexCastOp>(op);
  return isWidened ? exact.clampTo(width) : exact.wrapTo(width);
}

/// A loop's bounds are offsets, whatever its counter is used for.
Bounds BoundsAnalysis::ofCounter(Operation *op, Use use) {
  auto loop = cast<scf::ForOp>(op);
  // The rest of an unrolled loop starts at its own end when it is empty.
  Value start = loop.getLowerBound();
  if (auto choice = start.getDefiningOp<arith::SelectOp>();
      choice && choice.getTrueValue() == loop.getUpperBound())
    start = choice.getFalseValue();
  Bounds first = find(start, use);
  uint64_t divisor = std::gcd(first.divisor, find(loop.getStep(), use).divisor);
  int64_t last =
      std::max(find(loop.getUpperBound(), use).high, INT64_MIN + 1) - 1;
  if (last > 0 && divisor > 0)
    last -= int64_t(last % divisor);
  return {first.low, std::max(first.low, last), divisor};
}

/// A value that loops and branches pass on is one of their inputs. If a loop
/// adds to it on the way round, it is a sum of any number of them.
Bounds BoundsAnalysis::ofJoin(Value value, Use use) {
  SetVector<Value> reached;
  auto follow = [&](Value joined) {
    RegionFlow flow = flowThroughRegions(joined);
    for (OpOperand *source : flow.sources)
      reached.insert(source->get());
    return !flow.sources.empty();
  };
  if (!follow(value))
    return {};
  Operation *owner = ownerOf(value);
  auto isCarriedAlong = [&](Value source) {
    Operation *parent = source.getParentBlock()->getParentOp();
    return isa<LoopLikeOpInterface>(owner) && parent &&
           owner->isAncestor(parent) && !loopCountedBy(source);
  };

  std::optional<Bounds> inputs;
  bool adds = false, subtracts = false;
  for (size_t next = 0; next < reached.size(); ++next) {
    if (reached.size() > kMostJoinedValues)
      return {};
    Value source = reached[next];
    Operation *op = source.getDefiningOp();
    if (isCarriedAlong(source) && follow(source))
      continue;
    if (isCarriedAlong(source) &&
        isa_and_present<AddIOp, SubIOp, arith::SelectOp>(op)) {
      adds |= isa<AddIOp>(op);
      subtracts |= isa<SubIOp>(op);
      reached.insert_range(op->getOperands().take_back(2));
      continue;
    }
    Bounds input = find(source, use);
    inputs = Bounds::either(inputs.value_or(input), input);
  }
  if (!adds && !subtracts)
    return inputs.value_or(Bounds());
  return {!subtracts && inputs->low >= 0 ? inputs->low : INT64_MIN, INT64_MAX,
          inputs->divisor, /*assumesNoOverflow=*/true};
}

Bounds BoundsAnalysis::ofRingOp(Operation *op, Use use) {
  Bounds a = find(op->getOperand(0), use);
  if (auto ramp = dyn_cast<ArangeOp>(op))
    return Bounds::add(a, {0, ramp.getType().getNumElements() - 1});
  Bounds b = find(op->getOperand(1), use);
  return isa<AddIOp, AddSOp>(op)   ? Bounds::add(a, b)
         : isa<SubIOp, SubSOp>(op) ? Bounds::subtract(a, b)
         : isa<MulIOp, MulSOp>(op) ? Bounds::multiply(a, b)
                                   : Bounds::shiftLeft(a, b);
}

Bounds BoundsAnalysis::ofResult(Operation *op, Use use) {
  using Rule = Bounds (*)(Bounds, Bounds);
  auto offset = [&](unsigned index) {
    return find(op->getOperand(index), use);
  };
  auto data = [&](unsigned index) {
    return findAllowingWrap(op->getOperand(index), use);
  };
  auto onOffsets = [&](Rule rule) {
    return [&, rule](auto) { return rule(offset(0), offset(1)); };
  };
  auto onData = [&](Rule rule) {
    return [&, rule](auto) { return rule(data(0), data(1)); };
  };
  auto anyOf = [&](ValueRange options) {
    Bounds found = find(options.front(), use);
    for (Value option : options.drop_front())
      found = Bounds::either(found, find(option, use));
    return found;
  };
  using namespace ascendc;
  return TypeSwitch<Operation *, Bounds>(op)
      // A vector core of a mixed kernel has an index of its own.
      .Case([](GetBlockIdxOp) { return Bounds{0, 2 * kMaxBlocks - 1}; })
      .Case([](GetBlockNumOp) { return Bounds{1, kMaxBlocks}; })
      .Case([](GetSubBlockIdxOp) { return Bounds{0, 1}; })
      .Case([](GetSubBlockNumOp) { return Bounds{1, 2}; })
      .Case([&](asctile::DimOp size) {
        return use == Use::Any
                   ? Bounds()
                   : Bounds{0, llvm::maxIntN(widthOf(size.getType()))};
      })
      .Case<DivSIOp, DivSOp>(onOffsets(Bounds::divide))
      .Case<FloorDivSIOp>(onOffsets(Bounds::divideDown))
      .Case<CeilDivSIOp>(onOffsets(Bounds::divideUp))
      .Case<MinSIOp, MinSOp>(onOffsets(Bounds::min))
      .Case<MaxSIOp, MaxSOp>(onOffsets(Bounds::max))
      .Case<ShRSIOp, ShRSOp>([&](auto) {
        Bounds count = data(1);
        return Bounds::shiftRight(count.isConstant() ? offset(0) : data(0),
                                  count);
      })
      .Case<DivUIOp>(onData(Bounds::divideUnsigned))
      .Case<RemSIOp>(onData(Bounds::remainder))
      .Case<RemUIOp>(onData(Bounds::remainderUnsigned))
      .Case<AndIOp>(onData(Bounds::mask))
      .Case([&](ShRUIOp) {
        return data(0).low < 0 ? Bounds()
                               : Bounds::shiftRight(data(0), data(1));
      })
      .Case([&](TruncIOp) { return data(0); })
      .Case([&](ExtUIOp widen) {
        uint64_t bits = llvm::maxUIntN(widthOf(widen.getIn().getType()));
        return Bounds::mask(data(0), Bounds::exactly(int64_t(bits)));
      })
      .Case([&](asctile::CastOp cast) {
        if (widthOf(cast.getSource().getType()) == 1)
          return Bounds{0, 1};
        // It saturates, but what is not zero becomes true.
        Bounds limits = Bounds::any(widthOf(cast.getType())), from = data(0);
        return widthOf(cast.getType()) == 1
                   ? limits
                   : Bounds::max(
                         Bounds::min(from, Bounds::exactly(limits.high)),
                         Bounds::exactly(limits.low));
      })
      .Case([&](arith::SelectOp) { return ofSelect(op, use); })
      .Case([&](asctile::SelectOp) {
        return anyOf(op->getOperands().drop_front());
      })
      .Case<ExtSIOp, IndexCastOp, tensor::CastOp, asctile::SplatOp,
            asctile::ReshapeOp, BroadcastOp, TransposeOp, SliceOp,
            asctile::ConcatOp>([&](auto) { return anyOf(op->getOperands()); })
      .Default([](Operation *) { return Bounds(); });
}

/// The false value of a select on `a < b`, where that never holds.
Value BoundsAnalysis::skipDecidedSelect(Value value, Use use) {
  auto select = value.getDefiningOp<arith::SelectOp>();
  CmpIOp test = select ? asLessThan(select.getCondition()) : nullptr;
  return test && findAllowingWrap(test.getLhs(), use).low >=
                     findAllowingWrap(test.getRhs(), use).high
             ? select.getFalseValue()
             : value;
}

/// `//` and `%` round down by correcting a result whose remainder is negative.
Bounds BoundsAnalysis::ofSelect(Operation *op, Use use) {
  auto select = cast<arith::SelectOp>(op);
  Value corrected = select.getTrueValue(), plain = select.getFalseValue();
  if (skipDecidedSelect(select, use) == plain)
    return find(plain, use);
  CmpIOp test = asLessThan(select.getCondition());
  auto rest =
      test && isZeroInteger(test.getRhs())
          ? skipDecidedSelect(test.getLhs(), use).getDefiningOp<RemSIOp>()
          : nullptr;
  auto quotient = plain.getDefiningOp<DivSIOp>();
  if (rest && quotient && quotient.getLhs() == rest.getLhs() &&
      find(rest.getLhs(), use).low >= 0)
    return find(plain, use);
  auto sum = corrected.getDefiningOp<AddIOp>();
  if (rest && sum && plain == rest && sum.getLhs() == rest &&
      sum.getRhs() == rest.getRhs())
    if (Bounds unit = findAllowingWrap(rest.getRhs(), use); unit.low >= 0)
      return {0, std::max<int64_t>(unit.high - 1, 0),
              std::gcd(find(rest, use).divisor, unit.divisor)};
  return Bounds::either(find(corrected, use), find(plain, use));
}
