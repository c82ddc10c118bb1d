// What ops read and write, and which of them a mask applies to.

#include "Dialect/AscTile/AscTile.h"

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
         !isa<CastOp, SelectOp, arith::SelectOp, CastOpInterface>(op);
}

Operation *enclosingMask(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<CountMaskOp, BitwiseMaskOp>(op));
  return op;
}

void detail::addAccumulatorReads(Operation *op, Effects &effects) {
  if (isa<MatmulOp>(op) && isAccumulatedInto(op->getResult(0)))
    effects.emplace_back(MemoryEffects::Allocate::get(), op->getResult(0));
  for (OpOperand &operand : op->getOpOperands())
    if (mayBeAccumulator(operand.get()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

void detail::addGlobalEffects(Operation *op, OpOperand &global, bool writes,
                              Effects &effects) {
  if (!writes || isa<AtomicRMWOp>(op))
    effects.emplace_back(MemoryEffects::Read::get(), &global);
  if (writes)
    effects.emplace_back(MemoryEffects::Write::get(), &global);
  addAccumulatorReads(op, effects);
}

Speculation::Speculatability detail::speculatability(Operation *op) {
  bool mayFault = isa<ReindexOp, CopyOp, CopyFixpipeOp>(op) ||
                  (isa<DivSOp>(op) && op->getOperand(1).getType().isInteger());
  return mayFault ? Speculation::NotSpeculatable : Speculation::Speculatable;
}

} // namespace tilewright::asctile
