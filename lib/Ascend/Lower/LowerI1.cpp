// Lowers comparisons and selects.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERASCTILEI1PASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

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

struct LowerI1 : asclower::impl::LowerAscTileI1PassBase<LowerI1> {
  void runOnOperation() override {
    LoweringRules rules;
    rules.add(lowerCompare<asctile::CmpOp>);
    rules.add(lowerCompare<asctile::CmpSOp>);
    rules.add(lowerSelect);
    rules.claim([](Operation *op) {
      return isa<arith::CmpFOp, arith::CmpIOp>(op) ||
             (isa<arith::SelectOp>(op) && asctile::isTile(op->getOperand(0)));
    });
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
