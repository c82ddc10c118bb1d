// Builds the shadow of an op's result from those of its operands.

#include "Dialect/AscTile/ElementOps.h"
#include "Native/Undefined/Shadows.h"

#include "Dialect/AscTile/OrderOps.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

/// The longest chain of the kernel's ops that a check repeats.
constexpr int kDeepestRepeat = 16;

Value ShadowBuilder::full(ArrayRef<int64_t> shape, int64_t number) {
  return b.full(tileType(shape, b.getI32Type()), double(number));
}

Value ShadowBuilder::merge(Shadows given, ArrayRef<int64_t> shape) {
  Value merged;
  for (Value shadow : given) {
    if (!shadow)
      continue;
    shadow = b.broadcast(shadow, shape);
    merged = merged ? b.max(merged, shadow) : shadow;
  }
  return merged;
}

/// What any lane along `axis` has, in a tile of size 1 on that axis.
Value ShadowBuilder::spreadAlong(Value shadow, size_t axis) {
  if (!shadow || shapeOf(shadow)[axis] == 1)
    return shadow;
  SmallVector<int64_t> shape(shapeOf(shadow));
  shape[axis] = 1;
  return b.make<ReduceOp>(withShape(shadow.getType(), shape), ReduceKind::Max,
                          shadow, b.getI32ArrayAttr(int32_t(axis)));
}

Value ShadowBuilder::isInside(ArrayRef<int64_t> shape, const LaneSet &bounds) {
  Type i32 = b.getI32Type();
  Value inside;
  for (const Affine &bound : bounds) {
    if (Affine least = bound.least(shape);
        least.terms.empty() && least.constant >= 0)
      continue;
    size_t axis = bound.isUniform() ? 0 : bound.slopes.size() - 1;
    int64_t extent = bound.isUniform() ? 1 : shape[axis];
    bool isUpper = bound.slope(axis) < 0;
    Index edge = kept.evaluate(b, bound.at({}) * (isUpper ? 1 : -1));
    Value limit = clamp(edge, -1, extent).materialize(b, b.getLoc(), i32);
    SmallVector<int64_t> line(shape.size(), 1);
    line[axis] = extent;
    Value lanes = b.make<ArangeOp>(tileType({extent}, i32), b.scalar(i32, 0));
    Value holds =
        b.make<CmpSOp>(isUpper ? CompareMode::LE : CompareMode::GE,
                       b.broadcast(b.reshape(lanes, line), shape), limit);
    inside = inside ? b.make<arith::AndIOp>(inside, holds) : holds;
  }
  return inside;
}

Value ShadowBuilder::confine(Value shadow, const LaneSet &bounds) {
  Value inside = shadow ? isInside(shapeOf(shadow), bounds) : Value();
  return inside ? b.select(inside, shadow, 0) : shadow;
}

Value ShadowBuilder::clearWhere(Value mask, Value shadow) {
  if (!shadow)
    return {};
  ArrayRef<int64_t> shape = shapeOf(shadow);
  mask = b.broadcast(mask, shape);
  return b.select(mask, full(shape, 0), shadow);
}

Value ShadowBuilder::repeat(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || !isTile(value) || !isLaneWise(op) ||
      isa<CopyOp, CopyFixpipeOp, ReadOp>(op) || op->getNumResults() != 1)
    return value;
  if (Value known = repeated.lookup(value))
    return known;
  IRMapping operands;
  for (Value operand : op->getOperands())
    operands.map(operand, repeat(operand, depth - 1));
  return repeated[value] = b.clone(*op, operands)->getResult(0);
}

Value ShadowBuilder::dataOf(Value value) {
  if (!isTile(value))
    return b.make<SplatOp>(tileType({1}, value.getType()), value);
  if (flow.accumulatorOf(value))
    return kept.snapshot(value);
  value = repeat(value, kDeepestRepeat);
  return isTileIn(value, Memory::UB) ? value : b.copy(value, Memory::UB);
}

Value ShadowBuilder::shadowOf(Value value) {
  if (auto known = shadows.find(value); known != shadows.end())
    return known->second;
  if (analysis.of(value).empty())
    return shadows[value] = Value();
  if (!flow.joinOf(value) && !analysis.checkpoints.contains(value))
    return shadows[value] = derive(value);
  auto [isClear, stored] = kept.of(value);
  return shadows[value] = clearWhere(dataOf(isClear), stored);
}

Value ShadowBuilder::derive(Value value) {
  Operation *op = flow.producerOf(value);
  ArrayRef<int64_t> shape = lanesOf(value);
  SmallVector<Value> given;
  for (Value operand : dataOperandsOf(op))
    given.push_back(shadowOf(flow.read(op, operand)));
  Value shadow = llvm::any_of(given, [](Value any) { return bool(any); })
                     ? propagate(op, value, given)
                     : Value();
  unsigned origin = analysis.originOf(op);
  if (origin == 0)
    return shadow ? shadow : full(shape, 0);
  Value own = full(shape, origin);
  if (!isa<EmptyOp>(op))
    own = b.select(spoiledBy(op, value), own, 0);
  if (!shadow)
    return own;
  // The earlier cause is the one to name.
  return b.select(b.compare(CompareMode::EQ, shadow, 0), own, shadow);
}

Value ShadowBuilder::spoiledBy(Operation *op, Value result) {
  if (isa<LoadOp, CopyOp, CopyFixpipeOp>(op))
    return b.logicalNot(isInside(shapeOf(result), analysis.windowOf(op)));
  if (auto take = dyn_cast<ReindexOp>(op))
    return isOutside(b, dataOf(take.getIndices()), 0,
                     typeOf(take.getSource()).getNumElements());

  auto isNaN = [&](Value value) {
    Value data = dataOf(value);
    return b.logicalNot(b.make<CmpOp>(CompareMode::EQ, data, data));
  };
  SmallVector<Value> given;
  for (Value operand : dataOperandsOf(op))
    given.push_back(
        getElementTypeOrSelf(operand).isFloat()
            ? b.convert(isNaN(flow.read(op, operand)), b.getI32Type())
            : Value());
  Value hadNone = b.compare(CompareMode::EQ, propagate(op, result, given), 0);
  return b.make<arith::AndIOp>(hadNone, isNaN(result));
}

Value ShadowBuilder::throughChoice(Operation *op, Shadows given) {
  ArrayRef<int64_t> shape = lanesOf(op->getResult(0));
  if (!given[1] && !given[2])
    return merge(given, shape);
  Value mask = b.broadcast(dataOf(op->getOperand(0)), shape);
  Value zeros = full(shape, 0);
  Value chosen =
      b.select(mask, given[1] ? given[1] : zeros, given[2] ? given[2] : zeros);
  return merge({given[0], chosen}, shape);
}

/// A defined operand of all zeros decides an `and`, and one of all ones an
/// `or`.
Value ShadowBuilder::throughBits(Operation *op, Shadows given) {
  bool isOr = isa<arith::OrIOp>(op);
  Value shadow = merge(given, lanesOf(op->getResult(0)));
  for (size_t side : {0, 1}) {
    if (!given[1 - side])
      continue;
    Value decides = dataOf(flow.read(op, op->getOperand(side)));
    if (!getElementTypeOrSelf(decides).isInteger(1))
      decides = b.compare(CompareMode::EQ, decides, isOr ? -1 : 0);
    else if (!isOr)
      decides = b.logicalNot(decides);
    if (given[side])
      decides = b.make<arith::AndIOp>(
          decides, b.compare(CompareMode::EQ, given[side], 0));
    shadow = clearWhere(decides, shadow);
  }
  return shadow;
}

/// For a softmax or a norm.
Value ShadowBuilder::throughRows(Operation *op, Value result, Shadows given) {
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  size_t last = shape.size() - 1;
  LaneSet counted = below(shape, last, countOf(op));
  SmallVector<Value> parts(given);
  parts[0] = spreadAlong(confine(given[0], counted), last);
  if (result == op->getResult(0))
    return confine(merge(parts, shape), counted);
  Value rows = parts[0] ? b.reshape(parts[0], shapeOf(result)) : Value();
  Value epsilon = given.back();
  return merge({rows, epsilon, full(shapeOf(result), 0)}, shapeOf(result));
}

Value ShadowBuilder::throughCopy(Operation *op, Value source) {
  SmallVector<int64_t> shape(shapeOf(op->getResult(0)));
  if (isTransposingCopy(op))
    std::ranges::reverse(shape);
  Value window = b.make<CopyOp>(withShape(source.getType(), shape), source,
                                op->getOperands().drop_front());
  return isTransposingCopy(op)
             ? b.make<TransposeOp>(window, ArrayRef<int64_t>{1, 0})
             : window;
}

/// For an op that only moves elements, and so can move shadows.
Value ShadowBuilder::throughSameOp(Operation *op, Shadows given) {
  SmallVector<Value> operands(op->getOperands());
  for (auto [operand, shadow] : llvm::zip(operands, given))
    operand = shadow ? shadow : full(shapeOf(operand), 0);
  Type type = tileType(shapeOf(op->getResult(0)), b.getI32Type());
  return clone(b, op, type, operands)->getResult(0);
}

Value ShadowBuilder::propagate(Operation *op, Value result, Shadows given) {
  ArrayRef<int64_t> shape = lanesOf(result);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<SelectOp, arith::SelectOp>(
          [&](auto) { return throughChoice(op, given); })
      .Case<arith::AndIOp, arith::OrIOp>([&](auto) {
        return result.getType().isIndex() ? merge(given, shape)
                                          : throughBits(op, given);
      })
      .Case<SoftmaxOp, RmsNormOp, LayerNormOp>(
          [&](auto) { return throughRows(op, result, given); })
      .Case<CopyOp, CopyFixpipeOp>(
          [&](auto) { return throughCopy(op, given[0]); })
      .Case<ReshapeOp, TransposeOp, SliceOp, ConcatOp, InsertOp>(
          [&](auto) { return throughSameOp(op, given); })
      .Case([&](ReindexOp take) {
        Value taken;
        if (given[0])
          taken = b.make<ReindexOp>(tileType(shape, b.getI32Type()), given[0],
                                    dataOf(take.getIndices()));
        return merge({taken, given[1]}, shape);
      })
      .Case([&](GatherOp) {
        SmallVector<int64_t> column(shape.size(), 1);
        column[0] = shape[0];
        return confine(b.broadcast(b.reshape(given[0], column), shape),
                       analysis.windowOf(op));
      })
      .Case([&](LoadElementsOp load) {
        SmallVector<Value> parts(given);
        if (load.getMask())
          parts[0] = clearWhere(b.logicalNot(dataOf(load.getMask())), parts[0]);
        return confine(merge(parts, shape), analysis.windowOf(op));
      })
      .Case([&](ReduceOp reduce) {
        return b.make<ReduceOp>(tileType(shape, b.getI32Type()),
                                ReduceKind::Max, given[0], reduce.getDims());
      })
      .Case([&](ReduceAs1dOp) {
        return b.make<SplatOp>(tileType(shape, b.getI32Type()),
                               greatest(b, given[0]));
      })
      .Case([&](CumSumOp sum) {
        Value bad =
            b.convert(b.compare(CompareMode::NE, given[0], 0), b.getI32Type());
        Value isClean =
            b.compare(CompareMode::EQ, b.make<CumSumOp>(bad, sum.getAxis()), 0);
        return clearWhere(
            isClean, b.broadcast(spreadAlong(given[0], sum.getAxis()), shape));
      })
      .Case([&](SortByOp sort) {
        Value any = merge(given, shapeOf(sort.getKeys()));
        return b.broadcast(spreadAlong(any, shape.size() - 1), shape);
      })
      .Case<MatmulOp, MatmulAccOp>([&](auto) {
        SmallVector<Value> parts(given);
        size_t left = isa<MatmulAccOp>(op) ? 1 : 0;
        parts[left] = spreadAlong(parts[left], 1);
        parts[left + 1] = spreadAlong(parts[left + 1], 0);
        return merge(parts, shape);
      })
      .Default([&](Operation *) { return merge(given, shape); });
}

} // namespace tilewright::native
