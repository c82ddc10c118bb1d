// Which lanes of a kernel's values may be undefined, and why.

#include "Native/Undefined/Doubts.h"

#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/Elementwise.h"
#include "Dialect/AscTile/OrderOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

/// These keep the analysis, and the code of each check, independent of the
/// kernel's length.
constexpr size_t kMostDoubts = 24, kMostEscapes = 4, kMostInvariants = 8;
constexpr int kLongestChain = 32, kLongestSharedChain = 2;

Value countOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<SoftmaxOp, RmsNormOp, LayerNormOp>(
          [](auto norm) { return norm.getCount(); })
      .Default(Value());
}

SmallVector<Value> dataOperandsOf(Operation *op) {
  if (op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>() ||
      llvm::any_of(op->getResultTypes(), [](Type type) {
        return !isTile(type) && !type.isIntOrIndexOrFloat();
      }))
    return {};
  SmallVector<Value> operands(op->getOperands());
  if (countOf(op))
    operands.pop_back();
  else if (!isa<RmsNormOp, LayerNormOp>(op) &&
           (!isLaneWise(op) || isa<CopyOp, CopyFixpipeOp>(op)))
    llvm::erase_if(operands, [](Value value) { return !isTile(value); });
  return operands;
}

/// Whether the result can be NaN when no operand is.
static bool mayMakeNaN(Operation *op) {
  if (op->getNumOperands() == 0 ||
      !getElementTypeOrSelf(op->getOperand(0)).isFloat())
    return false;
  if (const ElementwiseRow *row = ElementwiseRow::of(op))
    return row->accuracy != Accuracy::Exact;
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<ReduceOp, ReduceAs1dOp>([](auto reduce) {
        return reduce.getKind() == ReduceKind::Sum ||
               reduce.getKind() == ReduceKind::Prod;
      })
      .Case<arith::RemFOp, CumSumOp, SoftmaxOp, RmsNormOp, LayerNormOp,
            MatmulOp, MatmulAccOp>([](auto) { return true; })
      .Default([](Operation *other) {
        return isa_and_present<math::MathDialect>(other->getDialect()) &&
               getElementTypeOrSelf(other->getResult(0)).isFloat();
      });
}

/// Returns whether `doubts` has changed.
static bool add(Doubts &doubts, const Doubt &doubt) {
  for (Doubt &known : doubts)
    if (known.flagged == doubt.flagged && known.escapes == doubt.escapes) {
      bool isNew = doubt.origins.test(known.origins);
      known.origins |= doubt.origins;
      return isNew;
    }
  doubts.push_back(doubt);
  return true;
}

static void add(Doubts &doubts, Doubts more,
                function_ref<Affine(const Affine &)> move = {}) {
  for (Doubt &doubt : more) {
    for (Affine &escape : doubt.escapes)
      escape = move ? move(escape) : escape;
    add(doubts, doubt);
  }
}

DoubtAnalysis::DoubtAnalysis(func::FuncOp kernel, const Flow &flow,
                             bool doubtsNaN)
    : flow(flow), doubtsNaN(doubtsNaN) {
  DenseMap<Operation *, SmallVector<std::pair<const Join *, Value>>> sent;
  for (const Join &join : flow.joins)
    for (auto [op, value] : join.senders)
      sent[op].emplace_back(&join, value);
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      visit(op);
      for (auto [join, value] : sent.lookup(op))
        hasChanged |= send(*join, value);
    });
}

Doubts DoubtAnalysis::of(Value value) const {
  if (const Join *join = flow.joinOf(value)) {
    auto [doubts, others] = carried.lookup(join);
    if (others.any())
      doubts.push_back({{}, value, others});
    return doubts;
  }
  Doubts doubts = found.lookup(value);
  if (doubts.size() <= kMostDoubts || value.getDefiningOp<ReindexOp>())
    return doubts;
  Doubt summary{{}, value, {}};
  for (const Doubt &doubt : doubts)
    summary.origins |= doubt.origins;
  return {summary};
}

bool DoubtAnalysis::send(const Join &join, Value value) {
  auto isOutside = [&](Value used) {
    return !join.owner->isAncestor(used.getParentRegion()->getParentOp());
  };
  auto usesOnlyOutside = [&](const Affine &escape) {
    return llvm::all_of(llvm::make_first_range(escape.terms), isOutside);
  };
  bool hasChanged = false;
  for (const Doubt &doubt : of(value)) {
    auto &[invariant, others] = carried[&join];
    // A doubt with no escape would never be cleared, though a later iteration
    // may well replace the value.
    if (invariant.size() < kMostInvariants &&
        (doubt.flagged ? isOutside(doubt.flagged) : !doubt.escapes.empty()) &&
        llvm::all_of(doubt.escapes, usesOnlyOutside)) {
      hasChanged |= add(invariant, doubt);
    } else {
      hasChanged |= doubt.origins.test(others);
      others |= doubt.origins;
    }
  }
  return hasChanged;
}

void DoubtAnalysis::visit(Operation *op) {
  for (Value result : flow.resultsOf(op)) {
    Doubts doubts = inherited(op, result);
    add(doubts, created(op, result));
    if (doubts.empty())
      continue;
    found[result] = std::move(doubts);
    int depth = 0;
    for (Value operand : dataOperandsOf(op))
      depth = std::max(depth, depths.lookup(flow.read(op, operand)) + 1);
    // Each check would repeat the chain behind a value that is stored on the
    // way.
    bool isShared =
        !result.hasOneUse() &&
        llvm::any_of(result.getUsers(), llvm::IsaPred<GlobalAccessOpInterface>);
    if (depth > (isShared ? kLongestSharedChain : kLongestChain))
      checkpoints.insert(result);
    depths[result] = checkpoints.contains(result) ? 0 : depth;
  }
}

LaneSet DoubtAnalysis::windowOf(Operation *op) {
  auto [entry, isNew] = windows.try_emplace(op);
  if (isNew)
    entry->second = movedLanes(op);
  return entry->second;
}

bool DoubtAnalysis::holdsEverywhere(const Affine &bound,
                                    ArrayRef<int64_t> shape) {
  Affine least = bound.least(shape);
  if (least.terms.empty())
    return least.constant >= 0;
  Polynomial sum = least.constant;
  for (auto [value, factor] : least.terms)
    sum = sum + model.evaluate(value, Iteration::Earlier) * factor;
  return model.provesNonNegative(sum);
}

Doubts DoubtAnalysis::within(Doubts doubts, ArrayRef<int64_t> shape,
                             const LaneSet &bounds) {
  Doubts left;
  for (Doubt &doubt : doubts) {
    SmallVector<Affine, 0> escapes = doubt.escapes;
    bool isVoid = false;
    for (const Affine &escape : escapes) {
      isVoid = isVoid || holdsEverywhere(escape, shape);
      // An escape holds throughout a parallel bound that is no wider.
      for (const Affine &bound : bounds) {
        if (isVoid || bound.slopes != escape.slopes)
          continue;
        Affine margin = escape - bound;
        isVoid = holdsEverywhere(margin, shape);
        if (!escape.isUniform() && doubt.escapes.size() < kMostEscapes &&
            !llvm::is_contained(doubt.escapes, margin))
          doubt.escapes.push_back(margin);
      }
    }
    if (!isVoid)
      add(left, doubt);
  }
  return left;
}

Doubts DoubtAnalysis::created(Operation *op, Value result) {
  Doubts doubts;
  auto load = dyn_cast<LoadOp>(op);
  if (isa<CopyOp, CopyFixpipeOp>(op) ||
      (load && !load.getPad() && isTileIn(result, Memory::UB))) {
    for (const Affine &bound : windowOf(op))
      if (!holdsEverywhere(bound, shapeOf(result)))
        doubts.push_back({{bound}, {}, {}});
  } else if (isa<ReindexOp>(op)) {
    doubts.push_back({{}, result, {}});
  } else if (isa<EmptyOp>(op) || (doubtsNaN && mayMakeNaN(op))) {
    doubts.emplace_back();
  }
  if (doubts.empty())
    return doubts;
  unsigned &number = numbers[op];
  if (number == 0) {
    origins.push_back(op);
    number = origins.size();
  }
  for (Doubt &doubt : doubts) {
    doubt.origins.resize(number + 1);
    doubt.origins.set(number);
  }
  return doubts;
}

Doubts DoubtAnalysis::inheritedByLane(Operation *op) {
  Doubts doubts;
  ArrayRef<int64_t> shape = lanesOf(op->getResult(0));
  for (auto [index, operand] : llvm::enumerate(dataOperandsOf(op))) {
    Doubts own;
    add(own, ofOperand(op, operand), [&, operand = operand](const Affine &f) {
      return follow(op, operand, f);
    });
    if (own.empty())
      continue;
    if (isa<SelectOp>(op) && index > 0)
      own = within(own, shape, impliedBy(op->getOperand(0), index == 1));
    if (isa<arith::AndIOp, arith::OrIOp>(op) &&
        getElementTypeOrSelf(operand).isInteger(1))
      own =
          within(own, shape,
                 impliedBy(op->getOperand(1 - index), isa<arith::AndIOp>(op)));
    add(doubts, own);
  }
  return doubts;
}

/// For a softmax or a norm.
Doubts DoubtAnalysis::inheritedByRow(Operation *op, Value result) {
  Doubts doubts;
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  size_t last = shape.size() - 1;
  LaneSet counted = below(shape, last, countOf(op));
  for (auto [index, operand] : llvm::enumerate(dataOperandsOf(op))) {
    Doubts own;
    SmallVector<Affine> place = broadcastFrom(lanesOf(operand), shape);
    add(own, ofOperand(op, operand),
        [&](const Affine &f) { return f.at(place); });
    // A weight reaches only its own column, and no statistic.
    bool isWeight = index > 0 && isTile(operand);
    if (!isWeight || result == op->getResult(0))
      add(doubts, within(own, shape, counted), [&](const Affine &f) {
        return isWeight ? f : f.leastAlong(shape, last);
      });
  }
  return doubts;
}

Doubts DoubtAnalysis::inheritedByProduct(Operation *op, Value result) {
  Doubts doubts;
  size_t left = isa<MatmulAccOp>(op) ? 1 : 0;
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    bool isFactor = !isa<AccumulatorOp>(op) && index - left < 2;
    ArrayRef<int64_t> shape = shapeOf(operand);
    size_t depthAxis = index == left ? 1 : 0;
    add(doubts, ofOperand(op, operand), [&](const Affine &f) {
      return isFactor ? f.leastAlong(shape, depthAxis)
                      : f.at(broadcastFrom(shape, shapeOf(result)));
    });
  }
  return doubts;
}

Doubts DoubtAnalysis::inherited(Operation *op, Value result) {
  SmallVector<Value> operands = dataOperandsOf(op);
  if (llvm::all_of(operands, [&](Value operand) {
        return ofOperand(op, operand).empty();
      }))
    return {};
  if (isLaneWise(op))
    return inheritedByLane(op);
  if (isa<SoftmaxOp, RmsNormOp, LayerNormOp>(op))
    return inheritedByRow(op, result);
  if (isa<MatmulOp, MatmulAccOp, AccumulatorOp>(op))
    return inheritedByProduct(op, result);

  Doubts doubts;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    ArrayRef<int64_t> shape = shapeOf(operand);
    bool isSecond = index == 1;
    Doubts own = ofOperand(op, operand);
    if (auto gather = dyn_cast<GatherOp>(op))
      own = within(own, shape, below(shape, 0, gather.getCount()));
    if (auto load = dyn_cast<LoadElementsOp>(op);
        load && load.getMask() && !isSecond)
      own = within(own, shape, impliedBy(load.getMask(), true));
    add(doubts, own, [&](Affine f) {
      if (auto reduce = dyn_cast<ReduceOp>(op)) {
        SmallVector<int64_t> kept(shape);
        for (int64_t axis : reduce.getReducedDims()) {
          f = f.leastAlong(shape, axis);
          kept[axis] = 1;
        }
        return reshape(f, kept, shapeOf(result));
      }
      // A running sum takes in only the lanes before it.
      if (auto sum = dyn_cast<CumSumOp>(op))
        return f.slope(sum.getAxis()) <= 0 ? f
                                           : f.leastAlong(shape, sum.getAxis());
      if (isa<SortByOp>(op))
        return f.leastAlong(shape, shape.size() - 1);
      if (auto concat = dyn_cast<ConcatOp>(op))
        return f.leastAlong(shape, concat.getAxis());
      bool keepsLanes = isa<GatherOp, LoadElementsOp>(op) ||
                        (isSecond && isa<ReindexOp, InsertOp>(op));
      return keepsLanes ? f : f.least(shape);
    });
  }
  return doubts;
}

} // namespace tilewright::native
