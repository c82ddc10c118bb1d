// What the matrix products of both targets share.

#include "Native/Vectorize/Products.h"

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"
#include "Transforms/Rewrites.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

LogicalResult checkProduct(Operation *op) {
  auto update = dyn_cast<MatmulAccOp>(op);
  if (failed(checkMatmulShapes(op)) ||
      (update && failed(checkAccumulator(update))))
    return failure();
  Type from = getElementTypeOrSelf(op->getOperand(update ? 1 : 0));
  Type to = getElementTypeOrSelf(update ? op->getOperand(0) : op->getResult(0));
  if (from == getElementTypeOrSelf(op->getOperand(update ? 2 : 1)) &&
      (from.isInteger(8) ? to.isInteger(32)
                         : registerTypeOf(from).isF32() && to.isF32()))
    return success();
  return op->emitOpError("is not legal; run asctile-check-legality");
}

Tile allocateProduct(Emitter &e, RankedTensorType type) {
  // Whole vectors spare the micro-kernel its masks. A pitch that is a large
  // power of two would put the rows of a strip in one set of the cache.
  int64_t pitch = 0;
  if (!e.machine.hasSME) {
    pitch = llvm::alignTo(type.getShape().back(), e.machine.lanes);
    if (pitch % 512 == 0)
      pitch += 16;
  }
  Type element = type.getElementType();
  return makeTile({Shape(type.getShape()), element,
                   e.allocate(type.getShape(), element, pitch)});
}

View makeStartRow(Emitter &e, const Tile &result, const Tile &bias) {
  Type element = result->element;
  Shape shape{1, result->shape.back()};
  View row =
      e.allocate(shape, element, llvm::alignTo(shape[1], e.machine.lanes));
  e.copy(bias ? reshape(e, convertTile(e, bias, element), shape)
              : e.fill(shape, element, createZero(e, element)),
         row);
  row.strides.assign(result->shape.size(), 0);
  row.strides.back() = 1;
  return row;
}

void fillRows(Emitter &e, const Tile &result, const View &startRow) {
  e.copy(makeTile({result->shape, result->element, startRow}), *result->view,
         Box::whole(result->shape));
}

View addendOf(Emitter &e, const Product &product) {
  const View &result = *product.result->view;
  return product.startRow
             ? e.chooseView(product.isFirst, *product.startRow, result)
             : result;
}

static Tile truncateToHF32(Emitter &e, const Tile &tile) {
  constexpr int kDroppedBits = 12;
  return e.map(tile, tile->element, 1, [&e](ValueRange x, Point &) {
    return (Expr(e, x[0]).bits() & (-1 << kDroppedBits)).asFloat().value;
  });
}

bool isOnlyCopiedOut(const Product &product) {
  const std::optional<Epilogue> &store = product.epilogue;
  return store && store->isLastUse && store->tile == product.result;
}

void finishStrip(Emitter &e, const Product &product, Box strip) {
  if (!product.epilogue)
    return;
  for (size_t axis : {0, 1}) {
    strip.low[axis] = max(strip.low[axis], product.epilogue->box.low[axis]);
    strip.high[axis] = min(strip.high[axis], product.epilogue->box.high[axis]);
  }
  e.when(product.isFinal, [&] { product.epilogue->run(e, strip); });
}

void multiply(Emitter &e, Product product) {
  auto extentOf = [](const Tile &tile, size_t axis) {
    return tile->zeroFrom.empty() ? tile->shape[axis] : tile->zeroFrom[axis];
  };
  auto &extents = product.extents;
  extents = {product.lhs->shape[0], product.rhs->shape[1],
             min(extentOf(product.lhs, 1), extentOf(product.rhs, 0))};
  if (product.accumulates) {
    extents.rows = extentOf(product.lhs, 0);
    extents.columns = extentOf(product.rhs, 1);
    if (product.epilogue) {
      extents.rows = max(extents.rows, product.epilogue->box.high[0]);
      extents.columns = max(extents.columns, product.epilogue->box.high[1]);
    }
  }
  if (product.startRow) {
    Condition skipsPart = extents.rows < product.lhs->shape[0] ||
                          extents.columns < product.rhs->shape[1];
    // A store that is the last use is covered by the extents at every step.
    if (product.epilogue && product.epilogue->isLastUse)
      skipsPart = 0;
    e.when(product.isFirst && skipsPart,
           [&] { fillRows(e, product.result, *product.startRow); });
  }
  if (product.isHF32 && product.lhs->element.isF32()) {
    product.lhs = truncateToHF32(e, product.lhs);
    product.rhs = truncateToHF32(e, product.rhs);
  }
  if (e.machine.hasSME)
    multiplyInZA(e, product);
  else if (suitsDotProducts(product))
    multiplyByDotProducts(e, product);
  else
    multiplyInRegisters(e, product);
}

} // namespace tilewright::native
