// Leaves L0C through the fixpipe, with its relu and conversion.

#include "Transforms/Rewrites.h"

#include "Analysis/Dependence.h"
#include "Support/Remarks.h"

#define GEN_PASS_DEF_TRANSFORMSTOREFIXPIPE
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

namespace {

Operation *toFixpipe(Operation *op) {
  OpBuilder builder(op);
  Operation *fixpipe = op;
  if (auto store = dyn_cast<StoreOp>(op))
    fixpipe = StoreFixpipeOp::create(builder, op->getLoc(), store.getValue(),
                                     store.getGlobal(), store.getOffsets(),
                                     store.getRealShape());
  else if (auto copy = dyn_cast<CopyOp>(op))
    fixpipe = CopyFixpipeOp::create(builder, op->getLoc(), copy.getType(),
                                    copy.getSource(), copy.getOffsets(), false,
                                    false, copy.getDistribAttr());
  if (fixpipe != op) {
    fixpipe->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    replace(op, fixpipe->getResults());
  }
  return fixpipe;
}

/// A relu and a conversion commute, since rounding keeps order and zero. The
/// fixpipe also does the read of an accumulator.
template <typename Op>
void absorbProducers(Op op, Type written) {
  while (Operation *producer = op->getOperand(0).getDefiningOp()) {
    auto cast = dyn_cast<CastOp>(producer);
    bool isFusable =
        cast ? fixpipeCanDo(cast) && cast.getType().getElementType() == written
             : isa<ReluOp, ReadOp>(producer) && !isMasked(producer);
    if (!isFusable || !isTileIn(producer->getOperand(0), Memory::L0C) ||
        mayChangeBetween(producer->getOperand(0), producer, op))
      return;
    if (!isa<ReadOp>(producer))
      remarkDone(producer->getLoc(), "fused",
                 "this is done as the product leaves L0C");
    if (cast)
      op.setQuantize(true);
    else if (isa<ReluOp>(producer))
      op.setRelu(true);
    op->setOperand(0, producer->getOperand(0));
    eraseIfDead(producer->getResult(0));
  }
}

} // namespace

TW_PASS(asctile, TransformStoreFixpipe, Operation *root) {
  for (Operation *op : collect(root)) {
    if (!isa<StoreOp, CopyOp, StoreFixpipeOp, CopyFixpipeOp>(op) ||
        !isTileIn(op->getOperand(0), Memory::L0C))
      continue;
    op = toFixpipe(op);
    if (auto store = dyn_cast<StoreFixpipeOp>(op))
      absorbProducers(store, getElementTypeOrSelf(store.getGlobal()));
    else
      absorbProducers(cast<CopyFixpipeOp>(op),
                      getElementTypeOrSelf(op->getResult(0)));
  }
  return success();
}

} // namespace tilewright::asctile
