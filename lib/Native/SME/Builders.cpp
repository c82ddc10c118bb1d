// Small pieces of IR that several SME lowerings build.

#include "Native/SME/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tilewright;

Value sme::createSliceCount(OpBuilder &builder, Location loc,
                            VectorType tileOrSlice) {
  Value least = arith::ConstantIndexOp::create(builder, loc,
                                               tileOrSlice.getShape().back());
  Value scale = vector::VectorScaleOp::create(builder, loc);
  return arith::MulIOp::create(builder, loc, scale, least);
}

Value sme::createTileSlot(OpBuilder &builder, Operation *function,
                          VectorType tile) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&function->getRegion(0).front());
  Location loc = function->getLoc();
  Value side = createSliceCount(builder, loc, tile);
  auto type = MemRefType::get({ShapedType::kDynamic, ShapedType::kDynamic},
                              tile.getElementType());
  return memref::AllocaOp::create(builder, loc, type, ValueRange{side, side},
                                  builder.getI64IntegerAttr(16));
}
