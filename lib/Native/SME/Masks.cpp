// The masks that SME can apply to a tile: rectangles at its origin.

#include "Native/SME/Rewrites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright;

bool sme::isZero(Value value) {
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

bool sme::isRectangle(Value mask) {
  DenseIntElementsAttr constant;
  return !mask ||
         isa_and_present<vector::CreateMaskOp, vector::ConstantMaskOp>(
             mask.getDefiningOp()) ||
         (matchPattern(mask, m_Constant(&constant)) && constant.isSplat());
}

SmallVector<Value> sme::extentsOf(OpBuilder &builder, Value mask) {
  if (!mask)
    return {};
  if (auto created = mask.getDefiningOp<vector::CreateMaskOp>())
    return created.getOperands();
  // A constant mask on scalable dimensions is all or nothing.
  auto constant = mask.getDefiningOp<vector::ConstantMaskOp>();
  if (constant ? constant.isAllOnesMask() : !isZero(mask))
    return {};
  Value zero = arith::ConstantIndexOp::create(builder, mask.getLoc(), 0);
  return {zero, zero};
}
