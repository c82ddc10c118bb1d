// Gives a select of lanes to the hardware's mask.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"
#include "Transforms/Rewrites.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_FORMMASKSPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

void formMask(SelectLanesOp select) {
  Operation *instruction = instructionBehind(select);
  TileBuilder b(select);
  OperationState state(select.getLoc(),
                       select.isByCount() ? CountMaskOp::getOperationName()
                                          : BitwiseMaskOp::getOperationName(),
                       select->getOperands().drop_front(), select.getType());
  state.addRegion();
  Operation *mask = b.create(state);
  Block *body = b.createBlock(&mask->getRegion(0));
  Value result = select.getSource();
  if (instruction)
    instruction->moveBefore(body, body->end());
  else
    result = b.max(result, result);
  YieldOp::create(b, result);
  replace(select, mask->getResults());
}

struct FormMasks : asclower::impl::FormMasksPassBase<FormMasks> {
  void runOnOperation() override {
    for (SelectLanesOp select : collect<SelectLanesOp>(getOperation()))
      formMask(select);
  }
};

} // namespace
