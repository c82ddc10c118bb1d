// Verifiers and folders of casts, reductions, normalisations and accumulators.

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/Verify.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tilewright::asctile {

static bool acceptsMode(Type from, Type to, RoundMode mode) {
  if (mode == RoundMode::Default || from == to || (from.isF32() && to.isF16()))
    return true;
  bool neverRounds = (from.isInteger() && to.isInteger()) ||
                     (from.getIntOrFloatBitWidth() == 16 && to.isF32()) ||
                     (from.isInteger(8) && to.isF16());
  if (mode == RoundMode::NoRound)
    return resolveRoundMode(mode, from, to) == RoundMode::NoRound;
  return !neverRounds && mode != RoundMode::Odd;
}

RoundMode CastOp::getResolvedMode() {
  return resolveRoundMode(getMode(), getElementTypeOrSelf(getSource()),
                          getType().getElementType());
}

LogicalResult CastOp::verify() {
  Type from = getElementTypeOrSelf(getSource());
  Type to = getType().getElementType();
  if (!acceptsMode(from, to, getMode()))
    return emitOpError("does not take the mode '")
           << stringifyRoundMode(getMode()) << "' from " << from << " to "
           << to;
  return verifySameMemory(*this, getSource(), getResult());
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : OpFoldResult();
}

SmallVector<int64_t> ReduceOp::getReducedDims() {
  return extractFromIntegerArrayAttr<int64_t>(getDims());
}

LogicalResult ReduceOp::verify() {
  return verifySameElement(*this, getSource(), getResult());
}

LogicalResult ReduceAs1dOp::verify() {
  return failure(failed(verifySameElement(*this, getSource(), getResult())) ||
                 failed(verifyOneElement(*this, getResult())));
}

LogicalResult CumSumOp::verify() {
  return verifyAxis(*this, getAxis(), getSource());
}

/// Checks a tile of rows, and the vectors that apply to each row.
static LogicalResult verifyRows(Operation *op, Value rows,
                                ValueRange perColumn) {
  if (typeOf(rows).getRank() > 2)
    return op->emitOpError("needs a tile of rank 1 or 2, but got ")
           << rows.getType();
  int64_t width = shapeOf(rows).back();
  for (Value vector : perColumn) {
    if (failed(verifySameElement(op, rows, vector)))
      return failure();
    if (shapeOf(vector) != ArrayRef(width))
      return op->emitOpError("needs rank-1 weights of the row's length, ")
             << width << ", but got " << vector.getType();
  }
  return success();
}

LogicalResult SoftmaxOp::verify() { return verifyRows(*this, getSource(), {}); }

LogicalResult RmsNormOp::verify() {
  Type epsilon = getEpsilon().getType();
  if (!epsilon.isF32() && epsilon != getType().getElementType())
    return emitOpError("needs epsilon in f32 or the tile's type, but got ")
           << epsilon;
  return verifyRows(*this, getSource(), getGamma());
}

LogicalResult LayerNormOp::verify() {
  if (failed(verifyRows(*this, getSource(), {getGamma(), getBeta()})))
    return failure();
  int64_t rows =
      typeOf(getSource()).getNumElements() / shapeOf(getSource()).back();
  for (Value statistic : {getMean(), getVariance()})
    if (shapeOf(statistic) != ArrayRef(rows) ||
        !getElementTypeOrSelf(statistic).isF32())
      return emitOpError("needs statistics of ")
             << rows << " f32, one for each row, but got "
             << statistic.getType();
  return success();
}

LogicalResult AccumulatorOp::verify() {
  if (!isTileIn(getResult(), Memory::L0C) &&
      !isTileIn(getResult(), Memory::Auto))
    return emitOpError("must be in L0C, but got ") << getType();
  if (getBias() && (getType().getRank() != 2 ||
                    shapeOf(getBias()) != getType().getShape().take_back()))
    return emitOpError("with a bias needs rank 2 and one bias element for each "
                       "column, but got ")
           << getType() << " and " << getBias().getType();
  return success();
}

} // namespace tilewright::asctile
