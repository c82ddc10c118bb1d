// What ops read and write, and which of them a mask applies to.

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/ElementOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/CastInterfaces.h"

using namespace mlir;

namespace tilewright::asctile {

bool isAccumulatedInto(Value value) {
  return llvm::any_of(value.getUses(), [](OpOperand &use) {
    return isa<MatmulAccOp>(use.getOwner()) && use.getOperandNumber() == 0;
  });
}

// For the passes that may be run on text that has not been imported.
bool mayBeAccumulator(Value value) {
  if (!isTileIn(value, Memory::L0C) && !isTileIn(value, Memory::Auto))
    return false;
  Operation *producer = value.getDefiningOp();
  if (isa_and_present<MatmulOp>(producer))
    return isAccumulatedInto(value);
  return !producer || producer->getNumRegions() > 0 ||
         isa<AccumulatorOp, arith::SelectOp, CallOpInterface>(producer);
}

bool isMaskable(Operation *op) {
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)) ||
      !op->hasTrait<OpTrait::Elementwise>())
    return false;
  return !getElementTypeOrSelf(op->getResult(0)).isInteger(1) &&
         !isa<CastOp, ReadOp, SelectOp, arith::SelectOp, CastOpInterface>(op);
}

Operation *enclosingMask(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<CountMaskOp, BitwiseMaskOp>(op));
  return op;
}

static void addAccumulatorRead(OpOperand &tile, detail::Effects &effects) {
  if (tile.get().getDefiningOp<AccumulatorOp>())
    effects.emplace_back(MemoryEffects::Read::get(), &tile);
}

void CopyFixpipeOp::getEffects(detail::Effects &effects) {
  addAccumulatorRead(getSourceMutable(), effects);
}

void detail::addGlobalEffects(Operation *op, OpOperand &global, bool writes,
                              Effects &effects) {
  if (!writes || tileAtomicKindOf(op) || isa<AtomicUpdateOp>(op))
    effects.emplace_back(MemoryEffects::Read::get(), &global);
  if (writes)
    effects.emplace_back(MemoryEffects::Write::get(), &global);
  addAccumulatorRead(op->getOpOperand(0), effects);
}

Speculation::Speculatability DivSOp::getSpeculatability() {
  return getScalar().getType().isInteger() ? Speculation::NotSpeculatable
                                           : Speculation::Speculatable;
}

} // namespace tilewright::asctile
