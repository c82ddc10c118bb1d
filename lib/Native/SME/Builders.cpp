// What several SME lowerings build, and the masks that they take.

#include "Native/SME/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright;

Value sme::createSliceCount(ImplicitLocOpBuilder &b, VectorType tileOrSlice) {
  Value least =
      arith::ConstantIndexOp::create(b, tileOrSlice.getShape().back());
  return arith::MulIOp::create(b, vector::VectorScaleOp::create(b), least);
}

scf::ForOp sme::createSliceLoop(ImplicitLocOpBuilder &b, VectorType tileOrSlice,
                                ValueRange initial) {
  Value first = arith::ConstantIndexOp::create(b, 0);
  Value count = createSliceCount(b, tileOrSlice);
  return scf::ForOp::create(b, first, count,
                            arith::ConstantIndexOp::create(b, 1), initial);
}

Value sme::createTileSlot(Operation *function, VectorType tile) {
  ImplicitLocOpBuilder b(function->getLoc(), function->getRegion(0));
  Value side = createSliceCount(b, tile);
  auto type = MemRefType::get({ShapedType::kDynamic, ShapedType::kDynamic},
                              tile.getElementType());
  return memref::AllocaOp::create(b, type, ValueRange{side, side},
                                  b.getI64IntegerAttr(16));
}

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
