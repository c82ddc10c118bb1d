// Verifiers of the region ops and of `print`.

#include "Dialect/AscTile/AscTile.h"

using namespace mlir;

namespace tilewright::asctile {

LogicalResult YieldOp::verify() {
  Operation *parent = (*this)->getParentOp();
  if (!parent || parent->getDialect() != (*this)->getDialect())
    return emitOpError("must end a region of an asctile op");
  if (!llvm::equal(getOperandTypes(), parent->getResultTypes()))
    return emitOpError("must match the results of '")
           << parent->getName() << "'";
  return success();
}

LogicalResult SelectLanesOp::verify() {
  if (!isByCount() && getLanes().size() != 2)
    return emitOpError("needs a count, or a high and a low word");
  if (getType().getElementType().isInteger(1))
    return emitOpError("needs a tile of numbers, but got ") << getType();
  return success();
}

static LogicalResult verifyGroup(Operation *op) {
  if (op->getParentOfType<CubeGroupOp>() ||
      op->getParentOfType<VectorGroupOp>())
    return op->emitOpError("cannot be inside another group");
  return success();
}

LogicalResult CubeGroupOp::verify() { return verifyGroup(*this); }
LogicalResult VectorGroupOp::verify() { return verifyGroup(*this); }

LogicalResult CVStrategyOp::verify() {
  if ((*this)->getParentOfType<CVStrategyOp>())
    return emitOpError("cannot be inside another cv_strategy");
  if (getSplit() != DistribMode::SplitByM &&
      getSplit() != DistribMode::SplitByN)
    return emitOpError("needs split_by_m or split_by_n, but got ")
           << stringifyDistribMode(getSplit());
  return success();
}

LogicalResult PrintOp::verify() {
  if (getTexts().size() != getValues().size() + 1)
    return emitOpError("needs one text more than values, but got ")
           << getTexts().size() << " and " << getValues().size();
  return success();
}

} // namespace tilewright::asctile
