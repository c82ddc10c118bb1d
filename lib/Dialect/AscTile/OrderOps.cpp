// Verifiers of the ops that sort.

#include "Dialect/AscTile/OrderOps.h"
#include "Dialect/AscTile/Verify.h"

using namespace mlir;
using namespace tilewright::asctile;

#define GET_OP_CLASSES
#include "Dialect/AscTile/OrderOps.cpp.inc"

static LogicalResult verifyFront(Operation *op, unsigned axis) {
  Value whole = op->getOperand(0);
  if (getElementTypeOrSelf(whole).isF64())
    return op->emitOpError("does not work on f64");
  SmallVector<int64_t> shape(shapeOf(whole));
  ArrayRef<int64_t> first = shapeOf(op->getResult(0));
  if (axis < first.size())
    shape[axis] = std::min(shape[axis], first[axis]);
  for (Value result : op->getResults())
    if (shapeOf(result) != ArrayRef(shape))
      return op->emitOpError("needs results of one shape, which may be "
                             "shorter only along the sorted axis, but got ")
             << result.getType() << " from " << whole.getType();
  return success();
}

LogicalResult SortOp::verify() {
  return failure(failed(verifyAxis(*this, getAxis(), getSource())) ||
                 failed(verifySameElement(*this, getSource(), getValues())) ||
                 failed(verifyFront(*this, getAxis())));
}

LogicalResult SortByOp::verify() {
  if (shapeOf(getKeys()) != shapeOf(getLabels()))
    return emitOpError("needs a label for each key, but got ")
           << getKeys().getType() << " and " << getLabels().getType();
  return verifyFront(*this, shapeOf(getKeys()).size() - 1);
}
