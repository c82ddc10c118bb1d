// How the ops of `asctile` are sliced.

#include "Dialect/AscTile/ElementOps.h"
#include "Slicing/Rules.h"
#include "Slicing/SortRules.h"
#include "Target/ElementTypes.h"
#include "Transforms/Rewrites.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {
namespace {

unsigned rankOf(Value tensor) { return shapeOf(tensor).size(); }

/// The first dimension whose size is not 1, or else the last.
unsigned outermostDim(Value tile) {
  auto isOne = [](int64_t size) { return size == 1; };
  return shapeOf(tile).drop_back().take_while(isOne).size();
}

/// The elements in front of a slice of the outermost dimension.
Value elementsBefore(TileBuilder &b, const Slice &slice, int64_t pitch,
                     Type type) {
  Value offset = castIndex(b, slice.offset, type);
  return b.createOrFold<arith::MulIOp>(offset, b.scalar(type, pitch));
}

//===- Transfers ----------------------------------------------------------===//

bool hasOtherTransposeSpelling(Operation *op) {
  return llvm::any_of(
      ArrayRef({kTransposeAL0, kTransposeBL0, kTransposeAL1, kTransposeBL1}),
      [&](StringRef name) { return op->hasAttr(name); });
}

Axes windowAxes(GlobalAccessOpInterface op) {
  if (hasOtherTransposeSpelling(op))
    return {};
  Axes axes = op.writesGlobal() ? tieDimensions({&op->getOpOperand(0)}, {})
                                : resultAxes(op);
  SmallVector<int64_t> permutation = transposeDimsOf(op);
  unsigned leading = rankOf(op.getGlobal()) - axes.size();
  for (auto [dim, axis] : llvm::enumerate(axes)) {
    unsigned along = leading + (permutation.empty() ? dim : permutation[dim]);
    axis.global = {op.getGlobal(), along, op.getOffsets()[along]};
  }
  // An atomic has no real shape to clip it by.
  return isa<AtomicRMWOp>(op) ? unclipped(axes) : axes;
}

void moveWindow(OpOperand &offset, const Slice &slice) {
  offset.set(addOffset(TileBuilder(offset.getOwner()), offset.get(), slice));
}

template <typename Op>
void narrowWindow(Op op, unsigned globalDim, const Slice &slice) {
  moveWindow(op.getOffsetsMutable()[globalDim], slice);
  SmallVector<Value> real = op.getRealShape();
  if (real.empty() && !slice.valid)
    return;
  TileBuilder b(op);
  unsigned leading = rankOf(op.getGlobal()) - rankOf(op.getData());
  unsigned dim = globalDim - leading;
  Value count = real.empty() ? Value() : real[dim];
  SmallVector<int64_t> window = GlobalAccessOpInterface(op).getWindowShape();
  if (real.empty())
    for (int64_t size : llvm::drop_begin(window, leading))
      real.push_back(b.scalar(b.getI32Type(), size));
  real[dim] = countInSlice(b, count, b.getI32Type(), slice);
  op.getRealShapeMutable().assign(real);
}

/// A gather or scatter is cut along its indices.
template <typename Op>
Axes indexedAxes(Op op) {
  OpAxis axis{.operands = {{&op.getIndicesMutable(), 0}}};
  if constexpr (std::is_same_v<Op, GatherOp>)
    axis.values.push_back({op.getResult(), 0});
  else
    axis.operands.push_back({&op.getValueMutable(), 0});
  return {axis};
}

/// Of a store's lanes the later must win, so its slices follow their order.
Axes elementAxes(Operation *op) {
  ElementAccess access = *ElementAccess::of(op);
  Axes axes = access.op.writesGlobal()
                  ? tieDimensions({&op->getOpOperand(0)}, {})
                  : resultAxes(op);
  for (unsigned dim = 0; dim + access.hasRuns() < axes.size(); ++dim) {
    axes[dim].operands.push_back({access.indices, dim});
    for (OpOperand &mask : access.masks)
      axes[dim].operands.push_back({&mask, dim});
  }
  if (access.op.writesGlobal() && !access.kind)
    axes = {axes[outermostDim(access.data)]};
  return unclipped(axes);
}

unsigned sourceDim(Operation *copy, unsigned dim) {
  return isTransposingCopy(copy) ? 1 - dim : dim;
}

/// Where the copy takes all of a dimension, its source can shrink with it.
/// Elsewhere the window moves.
template <typename Op>
Axes copyAxes(Op op) {
  Value source = op.getSource(), result = op.getResult();
  if (op.getDistrib() || hasOtherTransposeSpelling(op) ||
      rankOf(source) != rankOf(result) ||
      (isTransposingCopy(op) && rankOf(source) != 2))
    return {};
  bool onCube =
      memoryOf(source) != Memory::UB || memoryOf(result) != Memory::UB;
  Axes axes = resultAxes(op);
  for (auto [dim, axis] : llvm::enumerate(axes)) {
    unsigned from = sourceDim(op, dim);
    axis.granule = onCube ? cubeGranule(source) : 1;
    axis.canClip = isZeroInteger(op.getOffsets()[from]) &&
                   shapeOf(source)[from] == shapeOf(result)[dim];
    if (axis.canClip)
      axis.operands.push_back(
          {&op.getSourceMutable(), from, /*takesWhole=*/true});
  }
  return axes;
}

//===- Products and reductions --------------------------------------------===//

/// M, N and K, with the two factors and `product` on them.
Axes productAxes(OpOperand &lhs, OpOperand &rhs, Axes product) {
  if (rankOf(lhs.get()) != 2 || rankOf(rhs.get()) != 2 || product.size() != 2 ||
      shapeOf(lhs.get())[1] != shapeOf(rhs.get())[0])
    return {};
  product[0].operands.insert(product[0].operands.begin(), {&lhs, 0});
  product[1].operands.insert(product[1].operands.begin(), {&rhs, 1});
  product.push_back({.operands = {{&lhs, 1}, {&rhs, 0}},
                     .kind = AxisKind::Accumulated,
                     .canClip = false});
  for (OpAxis &axis : product)
    axis.granule = cubeGranule(lhs.get());
  return product;
}

/// The result's axes, with a bias along the last.
Axes biasedAxes(Operation *op, MutableOperandRange bias) {
  Axes axes = resultAxes(op);
  for (OpOperand &operand : bias)
    axes.back().operands.push_back({&operand, rankOf(operand.get()) - 1});
  return axes;
}

std::optional<arith::AtomicRMWKind> combinerOf(Operation *reduction) {
  using enum arith::AtomicRMWKind;
  bool isFloat = getElementTypeOrSelf(reduction->getResult(0)).isFloat();
  switch (reduction->getAttrOfType<ReduceKindAttr>("kind").getValue()) {
  case ReduceKind::Sum:
    return isFloat ? addf : addi;
  case ReduceKind::Prod:
    return isFloat ? mulf : muli;
  case ReduceKind::Max:
    return isFloat ? maximumf : maxs;
  case ReduceKind::Min:
    return isFloat ? minimumf : mins;
  default:
    return std::nullopt;
  }
}

Axes reductionAxes(Operation *op) {
  auto partial = dyn_cast<ReduceOp>(op);
  Value result = op->getResult(0);
  unsigned rank = rankOf(op->getOperand(0)), kept = 0;
  Axes axes;
  for (unsigned dim = 0; dim < rank; ++dim)
    if (partial && !llvm::is_contained(partial.getReducedDims(), dim)) {
      unsigned to = rankOf(result) == rank ? dim : kept++;
      if (to < rankOf(result))
        axes.push_back(link(op, dim, to));
    } else if (combinerOf(op) && !getElementTypeOrSelf(result).isInteger(1)) {
      axes.push_back({.operands = {{&op->getOpOperand(0), dim}},
                      .kind = AxisKind::Reduced,
                      .canClip = false});
    }
  return axes;
}

/// Softmax and the norms need whole rows.
Axes rowAxes(Operation *op) {
  if (rankOf(op->getOperand(0)) != 2)
    return {};
  OpAxis rows{.operands = {{&op->getOpOperand(0), 0}}};
  for (Value result : op->getResults())
    rows.values.push_back({result, 0});
  return {rows};
}

//===- Shapes -------------------------------------------------------------===//

/// Two dimensions with the same elements before them are cut in proportion.
Axes reshapeAxes(ReshapeOp op) {
  ArrayRef<int64_t> source = shapeOf(op.getSource()), result = shapeOf(op);
  Axes axes;
  for (auto [from, size] : llvm::enumerate(source))
    for (unsigned to = 0; to < result.size(); ++to)
      if (std::gcd(size, result[to]) > 1 &&
          llvm::product_of(source.take_front(from)) ==
              llvm::product_of(result.take_front(to)))
        axes.push_back(link(op, from, to));
  return axes;
}

Axes broadcastAxes(BroadcastOp op) {
  ArrayRef<int64_t> source = shapeOf(op.getSource()), result = shapeOf(op);
  Axes axes = resultAxes(op);
  unsigned missing = result.size() - source.size();
  for (auto [dim, size] : llvm::enumerate(source))
    if (size == result[missing + dim])
      axes[missing + dim] = link(op, dim, missing + dim);
  return axes;
}

Axes transposeAxes(TransposeOp op) {
  Axes axes;
  if (op.isWellFormed())
    for (auto [to, from] : llvm::enumerate(op.getPermutation()))
      axes.push_back(link(op, from, to));
  return axes;
}

/// The element-wise axes of the dimensions that `isWhole` picks.
Axes axesWhere(Operation *op, function_ref<bool(unsigned)> isWhole) {
  Axes axes = elementwiseAxes(op);
  llvm::erase_if(
      axes, [&](const OpAxis &axis) { return !isWhole(axis.values[0].dim); });
  return axes;
}

bool keepsSize(Operation *op, unsigned dim) {
  return shapeOf(op->getOperand(0))[dim] == shapeOf(op->getResult(0))[dim];
}

/// Every nth element of n times as many is cut in proportion.
Axes sliceAxes(SliceOp op) {
  Axes axes = axesWhere(op, [&](unsigned dim) {
    return shapeOf(op)[dim] * std::abs(op.getSteps()[dim]) ==
           shapeOf(op.getSource())[dim];
  });
  for (OpAxis &axis : axes) {
    axis.mirrors = op.getSteps()[axis.values[0].dim] < 0;
    axis.canClip = !axis.mirrors;
  }
  return axes;
}

void narrowFlip(SliceOp op, unsigned dim) {
  SmallVector<int64_t> starts(op.getStarts());
  int64_t stride = -op.getSteps()[dim];
  starts[dim] = starts[dim] % stride + (shapeOf(op)[dim] - 1) * stride;
  op.setStarts(starts);
}

/// Cut along its source, it keeps each lane from the last slice that starts at
/// or before the lane's index. With `by_rows` that is the lane's own slice.
Axes reindexAxes(ReindexOp op) {
  Axes axes = tieDimensions({&op.getIndicesMutable()}, {op.getResult()});
  OperandDim source{&op.getSourceMutable(), outermostDim(op.getSource())};
  if (op->hasAttr("asctile.by_rows") && source.dim == 0 && keepsSize(op, 0))
    axes[0].operands.push_back(source);
  else
    axes.push_back({.operands = {source}, .kind = AxisKind::Reduced});
  return unclipped(axes);
}

void narrowSource(ReindexOp op, const Slice &slice) {
  TileBuilder b(op);
  int64_t pitch = typeOf(op.getSource()).getNumElements() / slice.size;
  Value skipped = elementsBefore(b, slice, pitch, b.getI32Type());
  op.getIndicesMutable().set(
      b.make<SubSOp>(b.convert(op.getIndices(), b.getI32Type()), skipped));
}

/// Floats that are rounded would round differently from a later start.
Axes arangeAxes(ArangeOp op) {
  auto type = dyn_cast<FloatType>(op.getStart().getType());
  APFloat start(0.0);
  bool isExact =
      !type || (matchPattern(op.getStart(), m_ConstantFloat(&start)) &&
                start.isInteger() &&
                std::abs(start.convertToDouble()) + double(shapeOf(op)[0]) <=
                    std::ldexp(1, int(type.getFPMantissaWidth())));
  return isExact ? resultAxes(op) : Axes();
}

void narrowArange(ArangeOp op, const Slice &slice) {
  Value start = op.getStart();
  if (start.getType().isInteger())
    return moveWindow(op.getStartMutable(), slice);
  TileBuilder b(op);
  Value offset = castIndex(b, slice.offset, b.getI32Type());
  op.getStartMutable().set(
      b.add(start, b.convertScalar(offset, start.getType())));
}

int64_t pitchOf(Value tile, unsigned dim) {
  return llvm::product_of(shapeOf(tile).drop_front(dim + 1));
}

/// A mask counts flattened elements, so its one axis is the outermost.
Axes maskAxes(SelectLanesOp op) {
  unsigned dim = outermostDim(op);
  OpAxis axis = link(op, dim, dim);
  // The bits repeat every 128 elements, or at a divisor of that.
  if (!op.isByCount())
    axis.granule = 128 / std::gcd(128, pitchOf(op, dim));
  return {axis};
}

void narrowCount(SelectLanesOp op, unsigned dim, const Slice &slice) {
  TileBuilder b(op);
  int64_t pitch = pitchOf(op, dim);
  Slice lanes{elementsBefore(b, slice, pitch, b.getI64Type()),
              slice.size * pitch};
  op.getLanesMutable().assign(countInSlice(b, op.getLanes()[0], {}, lanes));
}

} // namespace

Axes tileAxes(Operation *op) {
  return TypeSwitch<Operation *, Axes>(op)
      .Case<LoadOp, StoreOp, StoreFixpipeOp, AtomicRMWOp>(windowAxes)
      .Case<GatherOp, ScatterOp>([](auto op) { return indexedAxes(op); })
      .Case<LoadElementsOp, StoreElementsOp>(elementAxes)
      .Case<CopyOp, CopyFixpipeOp>([](auto op) { return copyAxes(op); })
      .Case(
          [](AccumulatorOp op) { return biasedAxes(op, op.getBiasMutable()); })
      .Case([](MatmulOp op) {
        return productAxes(op.getLhsMutable(), op.getRhsMutable(),
                           biasedAxes(op, op.getBiasMutable()));
      })
      .Case([](MatmulAccOp op) {
        return productAxes(op.getLhsMutable(), op.getRhsMutable(),
                           tieDimensions({&op.getAccMutable()}, {}));
      })
      .Case<ReduceOp, ReduceAs1dOp>(reductionAxes)
      .Case<SoftmaxOp, RmsNormOp, LayerNormOp>(rowAxes)
      .Case<CumSumOp, ConcatOp>([](auto op) {
        return axesWhere(op, [&](unsigned dim) { return dim != op.getAxis(); });
      })
      .Case<SliceOp>(sliceAxes)
      .Case([](InsertOp op) {
        return axesWhere(op, [&](unsigned dim) {
          return keepsSize(op, dim) && isZeroInteger(op.getOffsets()[dim]);
        });
      })
      .Case<ReshapeOp>(reshapeAxes)
      .Case<BroadcastOp>(broadcastAxes)
      .Case<TransposeOp>(transposeAxes)
      .Case<ReindexOp>(reindexAxes)
      .Case<SortByOp>(sortAxes)
      .Case<SplatOp, EmptyOp>(resultAxes)
      .Case<ArangeOp>(arangeAxes)
      .Case<SelectLanesOp>(maskAxes)
      .Default(Axes());
}

void narrowTileOp(Operation *op, const OpAxis &axis, const Slice &slice) {
  TypeSwitch<Operation *>(op)
      .Case<LoadOp, StoreOp, StoreFixpipeOp>(
          [&](auto op) { narrowWindow(op, axis.global.dim, slice); })
      .Case([&](AtomicRMWOp op) {
        moveWindow(op.getOffsetsMutable()[axis.global.dim], slice);
      })
      .Case<GatherOp, ScatterOp>([&](auto op) {
        TileBuilder b(op);
        if (op.getCount() || slice.valid)
          op.getCountMutable().assign(
              countInSlice(b, op.getCount(), b.getI32Type(), slice));
      })
      .Case<LoadElementsOp, StoreElementsOp>([&](auto op) {
        if (llvm::is_contained(
                llvm::map_range(axis.operands,
                                std::mem_fn(&OperandDim::operand)),
                &op.getIndicesMutable()))
          return;
        moveWindow(op.getOffsetsMutable()[0], slice);
        TileBuilder b(op);
        if (op.getCount())
          op.getCountMutable().assign(
              countInSlice(b, op.getCount(), b.getI32Type(), slice));
      })
      .Case<CopyOp, CopyFixpipeOp>([&](auto op) {
        unsigned dim = sourceDim(op, axis.values[0].dim);
        if (axis.operands.empty() || shapeOf(op.getSource())[dim] != slice.size)
          moveWindow(op.getOffsetsMutable()[dim], slice);
      })
      .Case([&](ReindexOp op) {
        if (axis.operands.back().operand == &op.getSourceMutable())
          narrowSource(op, slice);
      })
      .Case([&](SliceOp op) {
        if (axis.mirrors)
          narrowFlip(op, axis.values[0].dim);
      })
      .Case([&](ArangeOp op) { narrowArange(op, slice); })
      .Case([&](SelectLanesOp op) {
        if (op.isByCount())
          narrowCount(op, axis.values[0].dim, slice);
      });
}

Value startReduction(Operation *op, TileBuilder &b) {
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return b.make<AccumulatorOp>(type, matmul.getBias());
  if (auto sort = dyn_cast<SortByOp>(op))
    return startSort(sort, b);
  if (isa<ReindexOp>(op))
    return b.make<EmptyOp>(type);
  // Narrow floats are rounded once, after the last slice.
  if (isNarrowFloat(element))
    element = b.getF32Type();
  TypedAttr identity =
      arith::getIdentityValueAttr(*combinerOf(op), element, b, b.getLoc());
  if (isTile(type))
    identity = DenseElementsAttr::get(withElement(type, element), identity);
  return b.make<arith::ConstantOp>(identity);
}

Value continueReduction(Operation *op, Value running) {
  if (auto sort = dyn_cast<SortByOp>(op))
    return continueSort(sort, running);
  TileBuilder before(op), after(op);
  after.setInsertionPointAfter(op);
  Value part = op->getResult(0);
  if (auto matmul = dyn_cast<MatmulOp>(op)) {
    addProduct(before, running, matmul);
    op->erase();
    return running;
  }
  if (isa<ReindexOp>(op))
    return after.select(after.compare(CompareMode::GE, op->getOperand(1), 0),
                        part, running);
  op->setOperand(
      0, before.convert(op->getOperand(0), getElementTypeOrSelf(running)));
  part.setType(running.getType());
  return arith::getReductionOp(*combinerOf(op), after, op->getLoc(), running,
                               part);
}

Value finishReduction(Operation *op, TileBuilder &b, Value running) {
  if (auto sort = dyn_cast<SortByOp>(op))
    return finishSort(sort, b, running);
  Type element = getElementTypeOrSelf(op->getResult(0));
  return isTile(running) ? b.convert(running, element)
                         : b.convertScalar(running, element);
}

} // namespace tilewright::slicing
