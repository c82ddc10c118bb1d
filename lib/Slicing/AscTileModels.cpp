// The slicing interface for the ops of `asctile`.

#include "Dialect/AscTile/AscTile.h"
#include "Slicing/Models.h"
#include "Target/ElementTypes.h"

#include "mlir/IR/Matchers.h"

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

/// The axis on which `from` of the first operand becomes `to` of the result.
OpAxis link(Operation *op, unsigned from, unsigned to) {
  return {.operands = {{&op->getOpOperand(0), from}},
          .values = {{op->getResult(0), to}}};
}

bool hasOtherTransposeSpelling(Operation *op) {
  return llvm::any_of(
      ArrayRef({kTransposeAL0, kTransposeBL0, kTransposeAL1, kTransposeBL1}),
      [&](StringRef name) { return op->hasAttr(name); });
}

//===- Transfers ----------------------------------------------------------===//

template <typename Op>
struct AccessModel : SlicingInterface::ExternalModel<AccessModel<Op>, Op> {
  static constexpr bool kHasRealShape = !std::is_same_v<Op, AtomicRMWOp>;

  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto access = cast<Op>(op);
    if (hasOtherTransposeSpelling(op))
      return {};
    SmallVector<OpAxis> axes = access.writesGlobal()
                                   ? tieDimensions({&op->getOpOperand(0)}, {})
                                   : tieDimensions({}, {access.getData()});
    SmallVector<int64_t> permutation = transposeDimsOf(op);
    unsigned leading = rankOf(access.getGlobal()) - axes.size();
    for (auto [dim, axis] : llvm::enumerate(axes)) {
      unsigned globalDim =
          leading + (permutation.empty() ? dim : permutation[dim]);
      axis.global = {access.getGlobal(), globalDim,
                     access.getOffsets()[globalDim]};
      axis.canClip = kHasRealShape;
    }
    return axes;
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto access = cast<Op>(op);
    OpOperand &offset = access.getOffsetsMutable()[axis.global.dim];
    offset.set(addOffset(builder, offset.get(), slice));
    if constexpr (kHasRealShape) {
      SmallVector<Value> real = access.getRealShape();
      if (real.empty() && !slice.valid)
        return;
      unsigned rank = rankOf(access.getData());
      unsigned dim = axis.global.dim - (rankOf(access.getGlobal()) - rank);
      Value count = real.empty() ? Value() : real[dim];
      SmallVector<int64_t> window =
          cast<GlobalAccessOpInterface>(op).getWindowShape();
      if (real.empty())
        for (int64_t size : ArrayRef(window).take_back(rank))
          real.push_back(
              integerLike(builder, op->getLoc(), builder.getI32Type(), size));
      real[dim] = countInSlice(builder, op->getLoc(), count,
                               builder.getI32Type(), slice);
      access.getRealShapeMutable().assign(real);
    }
  }
};

/// A gather or scatter is cut along its indices.
template <typename Op>
struct IndexedModel : SlicingInterface::ExternalModel<IndexedModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto access = cast<Op>(op);
    if (shapeOf(access.getIndices()) != shapeOf(access.getData()).take_front())
      return {};
    OpAxis axis{.operands = {{&access.getIndicesMutable(), 0}}};
    if constexpr (std::is_same_v<Op, GatherOp>)
      axis.values.push_back({access.getResult(), 0});
    else
      axis.operands.push_back({&access.getValueMutable(), 0});
    return {axis};
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &,
              const Slice &slice) const {
    auto access = cast<Op>(op);
    if (access.getCount() || slice.valid)
      access.getCountMutable().assign(
          countInSlice(builder, op->getLoc(), access.getCount(),
                       builder.getI32Type(), slice));
  }
};

/// Where the copy takes all of a dimension, its source can shrink with it.
/// Elsewhere the window moves.
template <typename Op>
struct CopyModel : SlicingInterface::ExternalModel<CopyModel<Op>, Op> {
  static unsigned sourceDim(Operation *op, unsigned dim) {
    return isTransposingCopy(op) ? 1 - dim : dim;
  }

  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto copy = cast<Op>(op);
    Value source = copy.getSource(), result = copy.getResult();
    if (copy.getDistrib() || hasOtherTransposeSpelling(op) ||
        rankOf(source) != rankOf(result) ||
        (isTransposingCopy(op) && rankOf(source) != 2))
      return {};
    bool onCube =
        memoryOf(source) != Memory::UB || memoryOf(result) != Memory::UB;
    SmallVector<OpAxis> axes = tieDimensions({}, {result});
    for (auto [dim, axis] : llvm::enumerate(axes)) {
      unsigned from = sourceDim(op, dim);
      axis.granule = onCube ? cubeGranule(source) : 1;
      axis.canClip = isZeroInteger(copy.getOffsets()[from]) &&
                     shapeOf(source)[from] == shapeOf(result)[dim];
      if (axis.canClip)
        axis.operands.push_back(
            {&copy.getSourceMutable(), from, /*takesWhole=*/true});
    }
    return axes;
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto copy = cast<Op>(op);
    unsigned dim = sourceDim(op, axis.values[0].dim);
    if (!axis.operands.empty() && shapeOf(copy.getSource())[dim] == slice.size)
      return;
    OpOperand &offset = copy.getOffsetsMutable()[dim];
    offset.set(addOffset(builder, offset.get(), slice));
  }

  bool isCheapToRepeat(Operation *op) const {
    return memoryOf(cast<Op>(op).getSource()) == Memory::L1;
  }
};

//===- Products -----------------------------------------------------------===//

/// M, N and K, with only the two factors on them.
SmallVector<OpAxis> productAxes(OpOperand &lhs, OpOperand &rhs) {
  if (rankOf(lhs.get()) != 2 || rankOf(rhs.get()) != 2 ||
      shapeOf(lhs.get())[1] != shapeOf(rhs.get())[0])
    return {};
  int64_t granule = cubeGranule(lhs.get());
  return {{.operands = {{&lhs, 0}}, .granule = granule},
          {.operands = {{&rhs, 1}}, .granule = granule},
          {.operands = {{&lhs, 1}, {&rhs, 0}},
           .kind = AxisKind::Accumulated,
           .granule = granule,
           .canClip = false}};
}

void addBias(OpAxis &columns, MutableOperandRange bias) {
  for (OpOperand &operand : bias)
    columns.operands.push_back({&operand, rankOf(operand.get()) - 1});
}

struct MatmulModel : SlicingInterface::ExternalModel<MatmulModel, MatmulOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto matmul = cast<MatmulOp>(op);
    SmallVector<OpAxis> axes =
        productAxes(matmul.getLhsMutable(), matmul.getRhsMutable());
    if (axes.empty() || rankOf(matmul) != 2)
      return {};
    for (unsigned dim : {0, 1})
      axes[dim].values.push_back({matmul, dim});
    addBias(axes[1], matmul.getBiasMutable());
    return axes;
  }
  Value startReduction(Operation *op, OpBuilder &builder) const {
    auto matmul = cast<MatmulOp>(op);
    return AccumulatorOp::create(builder, op->getLoc(), matmul.getType(),
                                 matmul.getBias());
  }
  Value continueReduction(Operation *op, OpBuilder &builder,
                          Value running) const {
    auto matmul = cast<MatmulOp>(op);
    MatmulAccOp::create(builder, op->getLoc(), running, matmul.getLhs(),
                        matmul.getRhs(), matmul.getHf32());
    op->erase();
    return running;
  }
};

SmallVector<OpAxis> axesOf(MatmulAccOp op) {
  SmallVector<OpAxis> axes =
      productAxes(op.getLhsMutable(), op.getRhsMutable());
  if (axes.empty() || rankOf(op.getAcc()) != 2)
    return {};
  for (unsigned dim : {0, 1})
    axes[dim].operands.push_back({&op.getAccMutable(), dim});
  return axes;
}

SmallVector<OpAxis> axesOf(AccumulatorOp op) {
  SmallVector<OpAxis> axes = tieDimensions({}, {op.getResult()});
  addBias(axes.back(), op.getBiasMutable());
  return axes;
}

//===- Reductions ---------------------------------------------------------===//

std::optional<arith::AtomicRMWKind> combinerOf(ReduceKind kind, Type element) {
  using Combiner = arith::AtomicRMWKind;
  bool isFloat = element.isFloat();
  switch (kind) {
  case ReduceKind::Sum:
    return isFloat ? Combiner::addf : Combiner::addi;
  case ReduceKind::Prod:
    return isFloat ? Combiner::mulf : Combiner::muli;
  case ReduceKind::Max:
    return isFloat ? Combiner::maximumf : Combiner::maxs;
  case ReduceKind::Min:
    return isFloat ? Combiner::minimumf : Combiner::mins;
  default:
    return std::nullopt;
  }
}

Value convert(OpBuilder &builder, Location loc, Value value, Type element) {
  if (getElementTypeOrSelf(value) == element)
    return value;
  if (!isTile(value))
    return convertScalarToDtype(builder, loc, value, element,
                                /*isUnsignedCast=*/false);
  return CastOp::create(builder, loc, withElement(value.getType(), element),
                        RoundMode::Default, value);
}

template <typename Op>
struct ReduceModel : SlicingInterface::ExternalModel<ReduceModel<Op>, Op> {
  static Type elementOf(Operation *op) {
    return getElementTypeOrSelf(op->getResult(0));
  }
  /// Narrow floats are rounded once, after the last slice.
  static Type runningType(Operation *op) {
    Type type = op->getResult(0).getType(), element = elementOf(op);
    if (isNarrowFloat(element))
      element = Float32Type::get(op->getContext());
    return isTile(type) ? withElement(type, element) : element;
  }
  static std::optional<arith::AtomicRMWKind> combiner(Operation *op) {
    return combinerOf(cast<Op>(op).getKind(), elementOf(op));
  }

  SmallVector<OpAxis> getAxes(Operation *op) const {
    unsigned rank = rankOf(op->getOperand(0)), kept = 0;
    SmallVector<OpAxis> axes;
    for (unsigned dim = 0; dim < rank; ++dim) {
      if constexpr (std::is_same_v<Op, ReduceOp>) {
        if (!llvm::is_contained(cast<Op>(op).getReducedDims(), dim)) {
          unsigned to = rankOf(op->getResult(0)) == rank ? dim : kept++;
          if (to < rankOf(op->getResult(0)))
            axes.push_back(link(op, dim, to));
          continue;
        }
      }
      if (combiner(op) && !elementOf(op).isInteger(1))
        axes.push_back({.operands = {{&op->getOpOperand(0), dim}},
                        .kind = AxisKind::Reduced,
                        .canClip = false});
    }
    return axes;
  }

  Value startReduction(Operation *op, OpBuilder &builder) const {
    Type type = runningType(op);
    TypedAttr identity = arith::getIdentityValueAttr(
        *combiner(op), getElementTypeOrSelf(type), builder, op->getLoc());
    if (auto tile = dyn_cast<ShapedType>(type))
      identity = DenseElementsAttr::get(tile, identity);
    return arith::ConstantOp::create(builder, op->getLoc(), identity);
  }
  Value continueReduction(Operation *op, OpBuilder &builder,
                          Value running) const {
    op->setOperand(0, convert(builder, op->getLoc(), op->getOperand(0),
                              getElementTypeOrSelf(running)));
    op->getResult(0).setType(running.getType());
    builder.setInsertionPointAfter(op);
    return arith::getReductionOp(*combiner(op), builder, op->getLoc(), running,
                                 op->getResult(0));
  }
  Value finishReduction(Operation *op, OpBuilder &builder,
                        Value running) const {
    return convert(builder, op->getLoc(), running, elementOf(op));
  }
};

/// Softmax and the norms need whole rows.
template <typename Op>
struct RowwiseModel : SlicingInterface::ExternalModel<RowwiseModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
    if (shape.size() != 2)
      return {};
    OpAxis rows{.operands = {{&op->getOpOperand(0), 0}}};
    for (Value result : op->getResults()) {
      if (shapeOf(result)[0] != shape[0])
        return {};
      rows.values.push_back({result, 0});
    }
    return {rows};
  }
};

//===- Shapes -------------------------------------------------------------===//

/// A scan or a join has every axis but its own.
template <typename Op>
  requires llvm::is_one_of<Op, CumSumOp, ConcatOp>::value
SmallVector<OpAxis> axesOf(Op op) {
  SmallVector<OpAxis> axes = elementwiseAxes(op);
  axes.erase(axes.begin() + op.getAxis());
  return axes;
}

/// Two dimensions with the same elements before them are cut in proportion.
SmallVector<OpAxis> axesOf(ReshapeOp op) {
  ArrayRef<int64_t> source = shapeOf(op.getSource()), result = shapeOf(op);
  SmallVector<OpAxis> axes;
  for (auto [from, size] : llvm::enumerate(source))
    for (unsigned to = 0; to < result.size(); ++to)
      if (std::gcd(size, result[to]) > 1 &&
          llvm::product_of(source.take_front(from)) ==
              llvm::product_of(result.take_front(to)))
        axes.push_back(link(op, from, to));
  return axes;
}

SmallVector<OpAxis> axesOf(BroadcastOp op) {
  ArrayRef<int64_t> source = shapeOf(op.getSource()), result = shapeOf(op);
  SmallVector<OpAxis> axes = tieDimensions({}, {op.getResult()});
  unsigned missing = result.size() - source.size();
  for (auto [dim, size] : llvm::enumerate(source))
    if (size == result[missing + dim])
      axes[missing + dim] = link(op, dim, missing + dim);
  return axes;
}

SmallVector<OpAxis> axesOf(TransposeOp op) {
  SmallVector<OpAxis> axes;
  if (op.isWellFormed())
    for (auto [to, from] : llvm::enumerate(op.getPermutation()))
      axes.push_back(link(op, from, to));
  return axes;
}

SmallVector<OpAxis> axesOf(SliceOp op) {
  SmallVector<OpAxis> axes;
  for (auto [dim, size] : llvm::enumerate(shapeOf(op)))
    if (size == shapeOf(op.getSource())[dim] && op.getSteps()[dim] == 1)
      axes.push_back(link(op, dim, dim));
  return axes;
}

SmallVector<OpAxis> axesOf(InsertOp op) {
  SmallVector<OpAxis> axes;
  for (auto [dim, axis] : llvm::enumerate(elementwiseAxes(op)))
    if (shapeOf(op->getOperand(0))[dim] == shapeOf(op->getOperand(1))[dim] &&
        isZeroInteger(op.getOffsets()[dim]))
      axes.push_back(axis);
  return axes;
}

/// For ops that need nothing but new types.
template <typename Op>
struct ShapeModel : SlicingInterface::ExternalModel<ShapeModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    return axesOf(cast<Op>(op));
  }
};

/// Cut along its source, it keeps each lane from the last slice that starts at
/// or before the lane's index.
struct ReindexModel : SlicingInterface::ExternalModel<ReindexModel, ReindexOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    SmallVector<OpAxis> axes =
        tieDimensions({&op->getOpOperand(1)}, {op->getResult(0)});
    axes.push_back(
        {.operands = {{&op->getOpOperand(0), outermostDim(op->getOperand(0))}},
         .kind = AxisKind::Reduced});
    for (OpAxis &axis : axes)
      axis.canClip = false;
    return axes;
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    if (axis.kind != AxisKind::Reduced)
      return;
    Location loc = op->getLoc();
    Type i32 = builder.getI32Type();
    Value skipped = builder.createOrFold<arith::MulIOp>(
        loc, getValueOrCreateCastToIndexLike(builder, loc, i32, slice.offset),
        integerLike(builder, loc, i32,
                    typeOf(op->getOperand(0)).getNumElements() / slice.size));
    Value indices = convert(builder, loc, op->getOperand(1), i32);
    op->setOperand(1, SubSOp::create(builder, loc, indices, skipped));
  }

  Value startReduction(Operation *op, OpBuilder &builder) const {
    return EmptyOp::create(builder, op->getLoc(), op->getResultTypes()[0]);
  }
  Value continueReduction(Operation *op, OpBuilder &builder,
                          Value running) const {
    Location loc = op->getLoc();
    builder.setInsertionPointAfter(op);
    Value isReached =
        CmpSOp::create(builder, loc, CompareMode::GE, op->getOperand(1),
                       integerLike(builder, loc, builder.getI32Type(), 0));
    return SelectOp::create(builder, loc, isReached, op->getResult(0), running);
  }
};

struct ArangeModel : SlicingInterface::ExternalModel<ArangeModel, ArangeOp> {
  /// Floats that are rounded would round differently from a later start.
  static bool isExact(ArangeOp arange) {
    auto type = dyn_cast<FloatType>(arange.getStart().getType());
    APFloat start(0.0);
    return !type ||
           (matchPattern(arange.getStart(), m_ConstantFloat(&start)) &&
            start.isInteger() &&
            std::abs(start.convertToDouble()) + double(shapeOf(arange)[0]) <=
                std::ldexp(1, int(type.getFPMantissaWidth())));
  }

  SmallVector<OpAxis> getAxes(Operation *op) const {
    if (!isExact(cast<ArangeOp>(op)))
      return {};
    return tieDimensions({}, {op->getResult(0)});
  }
  void narrow(Operation *op, OpBuilder &builder, const OpAxis &,
              const Slice &slice) const {
    Location loc = op->getLoc();
    Value start = op->getOperand(0);
    if (start.getType().isInteger())
      return op->setOperand(0, addOffset(builder, start, slice));
    Value offset = convertScalarToDtype(
        builder, loc,
        getValueOrCreateCastToIndexLike(builder, loc, builder.getI32Type(),
                                        slice.offset),
        start.getType(), /*isUnsignedCast=*/false);
    op->setOperand(0, arith::AddFOp::create(builder, loc, start, offset));
  }
  bool isCheapToRepeat(Operation *) const { return true; }
};

/// A mask counts flattened elements, so its one axis is the outermost.
struct SelectLanesModel
    : SlicingInterface::ExternalModel<SelectLanesModel, SelectLanesOp> {
  static int64_t pitchOf(Operation *op, unsigned dim) {
    return llvm::product_of(shapeOf(op->getResult(0)).drop_front(dim + 1));
  }

  SmallVector<OpAxis> getAxes(Operation *op) const {
    unsigned dim = outermostDim(op->getResult(0));
    OpAxis axis = link(op, dim, dim);
    // The bits repeat every 128 elements, or at a divisor of that.
    if (!cast<SelectLanesOp>(op).isByCount())
      axis.granule = 128 / std::gcd(128, pitchOf(op, dim));
    return {axis};
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    if (!cast<SelectLanesOp>(op).isByCount())
      return;
    Location loc = op->getLoc();
    Type type = builder.getI64Type();
    int64_t pitch = pitchOf(op, axis.values[0].dim);
    Value skipped = builder.createOrFold<arith::MulIOp>(
        loc, getValueOrCreateCastToIndexLike(builder, loc, type, slice.offset),
        integerLike(builder, loc, type, pitch));
    op->setOperand(1, countInSlice(builder, loc, op->getOperand(1), type,
                                   {skipped, slice.size * pitch, {}}));
  }
};

} // namespace

void registerAscTileModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, AscTileDialect *) {
    attachModel<AccessModel, LoadOp, StoreOp, StoreFixpipeOp, AtomicRMWOp>(
        context);
    attachModel<IndexedModel, GatherOp, ScatterOp>(context);
    attachModel<CopyModel, CopyOp, CopyFixpipeOp>(context);
    MatmulOp::attachInterface<MatmulModel>(*context);
    attachModel<ReduceModel, ReduceOp, ReduceAs1dOp>(context);
    attachModel<RowwiseModel, SoftmaxOp, RmsNormOp, LayerNormOp>(context);
    attachModel<ShapeModel, MatmulAccOp, AccumulatorOp, CumSumOp, ConcatOp,
                ReshapeOp, BroadcastOp, TransposeOp, SliceOp, InsertOp>(
        context);
    ReindexOp::attachInterface<ReindexModel>(*context);
    attachModel<FillModel, SplatOp, EmptyOp>(context);
    ArangeOp::attachInterface<ArangeModel>(*context);
    SelectLanesOp::attachInterface<SelectLanesModel>(*context);
  });
}

} // namespace tilewright::slicing
