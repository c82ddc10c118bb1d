// Lowers what makes or takes tiles of booleans: comparisons, selects and
// constants.

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/Rules.h"

#define GEN_PASS_DEF_REDRESSI1TENSORPASS
#define GEN_PASS_DEF_LOWERASCTILEI1PASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

template <typename CompareOp>
LogicalResult lowerCompare(CompareOp op, Lowering &lower) {
  TileLayout tile = TileLayout::of(op->getOperand(0));
  if (tile.element.isInteger(1) || tile.element.isF64())
    return lower.unsupported(tile.element);
  CompareMode mode =
      *symbolizeCompareMode(asctile::stringifyCompareMode(op.getMode()));
  Value lhs = lower.lowered(op->getOperand(0));
  return lower.replace(
      compare(lower, mode, lhs, lower.lowered(op->getOperand(1)), tile.size()));
}

LogicalResult lowerSelect(asctile::SelectOp op, Lowering &lower) {
  TileLayout tile = TileLayout::of(op.getType());
  Value bits = lower.lowered(op.getMask());
  Value ifSet = lower.lowered(op.getTrueValue());
  Value ifClear = lower.lowered(op.getFalseValue());
  if (!tile.element.isInteger(1))
    return lower.replace(select(lower, bits, ifSet, ifClear, tile.size()));
  Value kept = bitwise(lower, Opcode::And, {bits, ifSet});
  Value others =
      bitwise(lower, Opcode::And, {bitwise(lower, Opcode::Not, bits), ifClear});
  return lower.replace(bitwise(lower, Opcode::Or, {kept, others}));
}

SmallVector<int8_t> pack(DenseElementsAttr bits, const TileLayout &tile) {
  bool isAllSet = bits.isSplat() && bits.getSplatValue<bool>();
  SmallVector<int8_t> bytes(llvm::divideCeil(tile.size(), 8),
                            isAllSet ? -1 : 0);
  if (bits.isSplat())
    return bytes;
  for (auto [k, isSet] : llvm::enumerate(bits.getValues<bool>())) {
    int64_t bit = k / tile.width * tile.pitch + k % tile.width;
    bytes[bit / 8] |= isSet << bit % 8;
  }
  return bytes;
}

} // namespace

TW_PASS(asclower, LowerAscTileI1Pass, func::FuncOp function) {
  LoweringRules rules;
  rules.add(lowerCompare<asctile::CmpOp>, isOnVectorCore, Takes::Anything);
  rules.add(lowerCompare<asctile::CmpSOp>, isOnVectorCore, Takes::Anything);
  rules.add(lowerSelect, isOnVectorCore, Takes::Anything);
  rules.claim([](Operation *op) {
    return isa<arith::CmpFOp, arith::CmpIOp>(op) ||
           (isa<arith::SelectOp>(op) && asctile::isTile(op->getOperand(0)));
  });
  return rules.applyTo(function);
}

TW_PASS(asclower, RedressI1TensorPass, func::FuncOp function) {
  function.walk([](arith::ConstantOp constant) {
    auto bits = dyn_cast<DenseElementsAttr>(constant.getValue());
    if (!bits || !asctile::isTileIn(constant.getType(), Memory::UB) ||
        !bits.getElementType().isInteger(1))
      return;
    OpBuilder builder(constant);
    SmallVector<int8_t> bytes = pack(bits, TileLayout::of(constant.getType()));
    RankedTensorType packed =
        asctile::tileType(bytes.size(), builder.getI8Type());
    Value value = arith::ConstantOp::create(
        builder, constant.getLoc(),
        DenseElementsAttr::get(packed, ArrayRef(bytes)));
    constant.replaceAllUsesWith(join(value, constant.getType()));
    constant.erase();
  });
  LoweringRules check;
  check.claim([](Operation *op) {
    return isa<arith::ConstantOp>(op) &&
           getElementTypeOrSelf(op->getResult(0)).isInteger(1);
  });
  return check.reportWhatIsLeft(function);
}
