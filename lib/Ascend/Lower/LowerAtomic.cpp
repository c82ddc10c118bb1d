// Lowers atomics to stores in atomic mode.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERATOMICPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

LogicalResult lowerAtomic(asctile::AtomicRMWOp atomic, Lowering &lower) {
  Type element = getElementTypeOrSelf(atomic.getValue());
  if (!lower.chip.has(Instruction::Atomic, element))
    return lower.unsupported(element);
  switch (atomic.getKind()) {
  case asctile::AtomicKind::Add:
    lower.create<SetAtomicAddOp>(element);
    break;
  case asctile::AtomicKind::Max:
    lower.create<SetAtomicMaxOp>(element);
    break;
  case asctile::AtomicKind::Min:
    lower.create<SetAtomicMinOp>(element);
    break;
  }
  lower.create<asctile::StoreOp>(atomic.getValue(), atomic.getGlobal(),
                                 atomic.getOffsets(), ValueRange());
  lower.create<SetAtomicNoneOp>();
  return lower.erase();
}

struct LowerAtomic : asclower::impl::LowerAtomicPassBase<LowerAtomic> {
  void runOnOperation() override {
    LoweringRules rules;
    rules.add(lowerAtomic);
    rules.add(lowerAtomic, LoweringRules::isOnCubeCore);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
