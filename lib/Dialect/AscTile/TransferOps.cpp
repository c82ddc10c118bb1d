// Verifiers and folders of the ops that view or move data.

#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Dialect/AscTile/Verify.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace tilewright::asctile {

SmallVector<int64_t> detail::windowShape(Operation *op, Value global,
                                         Value data) {
  if (isa<LoadElementsOp, StoreElementsOp>(op))
    return {ShapedType::kDynamic};
  SmallVector<int64_t> window;
  if (isTile(data) && !isa<SetValueOp>(op))
    llvm::append_range(window, shapeOf(data));
  if (SmallVector<int64_t> dims = transposeDimsOf(op);
      dims.size() == window.size() && isPermutationVector(dims))
    window = applyPermutation(window, invertPermutationVector(dims));
  if (op->hasAttr(kTransposeAL1) || op->hasAttr(kTransposeBL1))
    std::reverse(window.begin(), window.end());
  if (isa<GatherOp, ScatterOp>(op))
    window.front() = ShapedType::kDynamic;
  window.insert(window.begin(), shapeOf(global).size() - window.size(), 1);
  return window;
}

SmallVector<OpFoldResult> TensorOp::getMixedSizes() {
  return getMixedValues(shapeOf(getResult()), getSizes(), getContext());
}

LogicalResult TensorOp::verify() {
  RankedTensorType type = getType();
  if (getSizes().size() != type.getNumDynamicDims())
    return emitOpError("needs ")
           << type.getNumDynamicDims() << " sizes, one for each '?', but got "
           << getSizes().size();
  if (!getStrides().empty() && !hasLastStride(*this) &&
      getStrides().size() + 1 != type.getShape().size())
    return emitOpError("needs ")
           << type.getRank() - 1
           << " strides, or one more for the last dimension, but got "
           << getStrides().size();
  return verifySameElement(*this, getBase(), getResult());
}

LogicalResult DimOp::verify() {
  return verifyAxis(*this, getIndex(), getGlobal());
}

OpFoldResult DimOp::fold(FoldAdaptor) {
  RankedTensorType type = typeOf(getGlobal());
  if (!type.isDynamicDim(getIndex()))
    return IntegerAttr::get(
        getType(), APInt(64, type.getDimSize(getIndex()))
                       .sextOrTrunc(getType().getIntOrFloatBitWidth()));
  auto view = getGlobal().getDefiningOp<TensorOp>();
  if (!view)
    return {};
  Value size = view.getSizes()[type.getDynamicDimIndex(getIndex())];
  return size.getType() == getType() ? size : OpFoldResult();
}

static LogicalResult verifyOffsets(Operation *op, ValueRange offsets,
                                   int64_t expected) {
  if (static_cast<int64_t>(offsets.size()) == expected)
    return success();
  return op->emitOpError("needs ")
         << expected << " offsets, but got " << offsets.size();
}

static LogicalResult verifyTransposeDims(Operation *op, size_t rank) {
  SmallVector<int64_t> dims = transposeDimsOf(op);
  if (!op->hasAttr(kTransposeDims) ||
      (dims.size() == rank && isPermutationVector(dims)))
    return success();
  return op->emitOpError("needs '")
         << kTransposeDims << "' to be an array<i32> that permutes " << rank
         << " dimensions";
}

/// Only the fixpipe converts what it moves.
static LogicalResult verifyElements(Operation *op, Value from, Value to) {
  Type source = getElementTypeOrSelf(from), result = getElementTypeOrSelf(to);
  if (source == result || !isa<StoreFixpipeOp, CopyFixpipeOp>(op))
    return verifySameElement(op, from, to);
  if (!op->getAttr("quantize"))
    return op->emitOpError("needs 'quantize' to convert ")
           << source << " to " << result;
  if (!Chip::anyHas(Conversion::Fixpipe, source, result))
    return op->emitOpError("cannot quantize ") << source << " to " << result;
  return success();
}

static LogicalResult verifyWindow(GlobalAccessOpInterface op) {
  if (failed(verifyElements(op,
                            op.writesGlobal() ? op.getData() : op.getGlobal(),
                            op.writesGlobal() ? op.getGlobal() : op.getData())))
    return failure();
  size_t rank = shapeOf(op.getGlobal()).size();
  size_t tileRank = shapeOf(op.getData()).size();
  if (tileRank > rank)
    return op.emitOpError("needs a tile of rank at most ")
           << rank << ", the tensor's, but got " << tileRank;
  if (failed(verifyOffsets(op, op.getOffsets(), rank)) ||
      failed(verifyTransposeDims(op, tileRank)))
    return failure();
  OperandRange realShape = op.getRealShape();
  if (!realShape.empty() && realShape.size() != tileRank)
    return op.emitOpError("needs a real shape of the tile's rank, ")
           << tileRank << ", but got " << realShape.size();
  SmallVector<int64_t> window = op.getWindowShape();
  for (auto [real, size] :
       llvm::zip(realShape, ArrayRef(window).take_back(tileRank)))
    if (auto constant = getConstantIntValue(real); constant > size)
      return op.emitOpError("has a real shape of ")
             << *constant << ", which exceeds the tile's " << size;
  return success();
}

/// Folding can turn a run-time real shape, which may exceed the tile, into a
/// constant, which may not.
static bool clampRealShape(GlobalAccessOpInterface op) {
  SmallVector<int64_t> window = op.getWindowShape();
  OperandRange realShape = op.getRealShape();
  bool changed = false;
  for (auto [i, size] :
       llvm::enumerate(ArrayRef(window).take_back(realShape.size()))) {
    if (getConstantIntValue(realShape[i]) <= size)
      continue;
    OpBuilder builder(op);
    op->setOperand(realShape.getBeginOperandIndex() + i,
                   arith::ConstantIntOp::create(builder, op.getLoc(),
                                                realShape[i].getType(), size));
    changed = true;
  }
  return changed;
}

LogicalResult LoadOp::verify() { return verifyWindow(*this); }
LogicalResult StoreOp::verify() { return verifyWindow(*this); }
LogicalResult StoreFixpipeOp::verify() { return verifyWindow(*this); }
LogicalResult AtomicRMWOp::verify() { return verifyWindow(*this); }

LogicalResult LoadPatchesOp::verify() {
  size_t rank = shapeOf(getGlobal()).size(), sliding = getCounts().size();
  if (failed(verifySameElement(*this, getGlobal(), getResult())) ||
      failed(verifyOffsets(*this, getOffsets(), int64_t(rank))))
    return failure();
  for (ArrayRef<int64_t> list :
       {getCounts(), getWindow(), getStrides(), getDilations()})
    if (list.empty() || list.size() != sliding || sliding >= rank ||
        *llvm::min_element(list) < 1 ||
        std::reduce(list.begin(), list.end(), 1.0, std::multiplies<double>()) >
            INT32_MAX)
      return emitOpError("needs counts, a window, strides and dilations of one "
                         "length, below the tensor's rank, each with positive "
                         "entries whose product fits i32");
  int64_t rows = llvm::product_of(getCounts());
  int64_t taps = llvm::product_of(getWindow());
  ArrayRef<int64_t> shape = getType().getShape();
  if (shape.size() != 2 || shape[0] != rows || shape[1] % taps != 0)
    return emitOpError("needs a result of ")
           << rows << " rows and a multiple of " << taps << " columns, but got "
           << getType();
  return success();
}

OpFoldResult LoadOp::fold(FoldAdaptor) {
  return clampRealShape(*this) ? Value(getResult()) : OpFoldResult();
}

LogicalResult StoreOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  return success(clampRealShape(*this));
}

LogicalResult StoreFixpipeOp::fold(FoldAdaptor,
                                   SmallVectorImpl<OpFoldResult> &) {
  return success(clampRealShape(*this));
}

template <typename Op>
static LogicalResult verifyCopy(Op op) {
  if (failed(verifyElements(op, op.getSource(), op.getResult())))
    return failure();
  int64_t rank = typeOf(op.getSource()).getRank();
  if (op.getType().getRank() > rank)
    return op.emitOpError("needs a result of rank at most ")
           << rank << ", the source's, but got " << op.getType().getRank();
  return verifyOffsets(op, op.getOffsets(), rank);
}

LogicalResult CopyOp::verify() { return verifyCopy(*this); }
LogicalResult CopyFixpipeOp::verify() { return verifyCopy(*this); }

LogicalResult GetValueOp::verify() {
  return verifyOffsets(*this, getOffsets(), typeOf(getGlobal()).getRank());
}

LogicalResult SetValueOp::verify() {
  if (failed(verifySameElement(*this, getValue(), getGlobal())) ||
      failed(verifyOneElement(*this, getValue())))
    return failure();
  return verifyOffsets(*this, getOffsets(), typeOf(getGlobal()).getRank());
}

template <typename Op>
static LogicalResult verifyIndexed(Op op) {
  int64_t rank = typeOf(op.getGlobal()).getRank(), dim = op.getDim();
  if (dim + 1 >= rank)
    return op.emitOpError("needs a dimension before the last, but got ")
           << static_cast<int32_t>(dim) << " at rank " << rank;
  if (failed(verifyOffsets(op, op.getOffsets(), dim + 1)) ||
      failed(verifySameElement(op, op.getGlobal(), op.getData())))
    return failure();
  RankedTensorType indices = typeOf(op.getIndices());
  RankedTensorType tile = typeOf(op.getData());
  if (indices.getRank() != 1)
    return op.emitOpError("needs indices of rank 1, but got ") << indices;
  if (tile.getRank() != rank - dim ||
      tile.getDimSize(0) != indices.getDimSize(0))
    return op.emitOpError("needs a tile of rank ")
           << rank - dim << " with " << indices.getDimSize(0)
           << " slabs, one for each index, but got " << tile;
  return success();
}

LogicalResult GatherOp::verify() { return verifyIndexed(*this); }
LogicalResult ScatterOp::verify() { return verifyIndexed(*this); }

} // namespace tilewright::asctile
