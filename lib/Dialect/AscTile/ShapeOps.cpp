// Verifiers and folders of the ops that create tiles or rearrange them.

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/Verify.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tilewright::asctile {

static LogicalResult verifyRearranges(Operation *op, Value source) {
  return failure(failed(verifySameElement(op, source, op->getResult(0))) ||
                 failed(verifySameMemory(op, source, op->getResult(0))));
}

static OpFoldResult foldIdentity(Value source, Type result) {
  return source.getType() == result ? source : OpFoldResult();
}

LogicalResult ArangeOp::verify() {
  if (getType().getRank() != 1 || getStart().getType().isInteger(1))
    return emitOpError("needs a rank-1 tile of numbers, but got ") << getType();
  return success();
}

LogicalResult ReshapeOp::verify() {
  int64_t count = typeOf(getSource()).getNumElements();
  if (count != getType().getNumElements())
    return emitOpError("cannot change the number of elements from ")
           << count << " to " << getType().getNumElements();
  return verifyRearranges(*this, getSource());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  auto first = getSource().getDefiningOp<ReshapeOp>();
  if (!first || memoryOf(first.getSource()) != memoryOf(getSource()))
    return foldIdentity(getSource(), getType());
  if (first.getSource().getType() == getType())
    return first.getSource();
  getSourceMutable().assign(first.getSource());
  return getResult();
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> from = shapeOf(getSource()), to = getType().getShape();
  if (from.size() > to.size() ||
      !llvm::equal(from, to.take_back(from.size()),
                   [](int64_t a, int64_t b) { return a == 1 || a == b; }))
    return emitOpError("cannot broadcast ")
           << getSource().getType() << " to " << getType();
  return verifyRearranges(*this, getSource());
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return foldIdentity(getSource(), getType());
}

void TransposeOp::build(OpBuilder &builder, OperationState &state, Value source,
                        ArrayRef<int64_t> permutation) {
  build(builder, state,
        withShape(source.getType(),
                  applyPermutation(shapeOf(source), permutation)),
        source,
        builder.getI32ArrayAttr(llvm::to_vector_of<int32_t>(permutation)));
}

SmallVector<int64_t> TransposeOp::getPermutation() {
  return extractFromIntegerArrayAttr<int64_t>(getDims());
}

bool TransposeOp::isWellFormed() {
  SmallVector<int64_t> dims = getPermutation();
  ArrayRef<int64_t> shape = shapeOf(getSource());
  return dims.size() == shape.size() && isPermutationVector(dims) &&
         ArrayRef(applyPermutation(shape, dims)) == getType().getShape();
}

LogicalResult TransposeOp::verify() {
  if (!isTileIn(getResult(), Memory::UB) &&
      !isTileIn(getResult(), Memory::Auto) &&
      (getType().getRank() != 2 || typeOf(getSource()).getRank() != 2))
    return emitOpError("needs rank 2 outside UB, but got ") << getType();
  return verifyRearranges(*this, getSource());
}

LogicalResult InsertOp::verify() {
  ArrayRef<int64_t> part = shapeOf(getSource()), whole = getType().getShape();
  if (!llvm::all_equal({part.size(), whole.size(), getOffsets().size()}) ||
      !llvm::all_of_zip(part, whole, std::less_equal()))
    return emitOpError("needs an offset for each dimension, and a source that "
                       "fits its destination");
  if (!isTileIn(getSource(), Memory::UB) || !isTileIn(getType(), Memory::UB))
    return emitOpError("needs tiles in UB");
  return verifySameElement(*this, getSource(), getDestination());
}

LogicalResult SliceOp::verify() {
  ArrayRef<int64_t> from = shapeOf(getSource()), to = getType().getShape();
  if (!llvm::all_equal(
          {from.size(), to.size(), getStarts().size(), getSteps().size()}))
    return emitOpError("needs a start, a step and a result dimension for each "
                       "of the source's ")
           << from.size() << " dimensions";
  for (auto [axis, size, count, start, step] :
       llvm::enumerate(from, to, getStarts(), getSteps())) {
    int64_t span = 0;
    if (step == 0 || start < 0 || start >= size ||
        llvm::MulOverflow(count - 1, step, span) || span < -start ||
        span >= size - start)
      return emitOpError("cannot take ")
             << count << " elements from " << start << " by " << step
             << " along dimension " << axis << ", whose size is " << size;
  }
  return verifyRearranges(*this, getSource());
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  if (!llvm::all_of(getStarts(), [](int64_t start) { return start == 0; }))
    return {};
  return foldIdentity(getSource(), getType());
}

LogicalResult ConcatOp::verify() {
  if (failed(verifyAxis(*this, getAxis(), getResult())))
    return failure();
  SmallVector<int64_t> expected(getType().getShape());
  int64_t total = 0;
  for (Value input : getInputs()) {
    if (failed(verifyRearranges(*this, input)))
      return failure();
    if (shapeOf(input).size() == expected.size())
      total += expected[getAxis()] = shapeOf(input)[getAxis()];
    if (shapeOf(input) != ArrayRef(expected))
      return emitOpError("needs the other dimensions to match, but got ")
             << input.getType() << " for " << getType();
  }
  if (total != getType().getDimSize(getAxis()))
    return emitOpError("joins ")
           << total << " along dimension " << getAxis()
           << ", but the result has " << getType().getDimSize(getAxis());
  return success();
}

LogicalResult ReindexOp::verify() {
  if (shapeOf(getIndices()) != getType().getShape())
    return emitOpError("needs a result with the shape of the indices");
  return verifySameElement(*this, getSource(), getResult());
}

} // namespace tilewright::asctile
