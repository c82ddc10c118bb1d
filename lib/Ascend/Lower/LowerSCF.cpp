// Makes control flow carry buffers in place of tiles.

#include "Ascend/Lower/Lowering.h"

#define GEN_PASS_DEF_LOWERSCFPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asclower;

/// A select on one condition is what canonicalizing leaves of a branch.
static bool onlyPassesValuesOn(Operation *op) {
  if (isa<arith::SelectOp>(op))
    return op->getOperand(0).getType().isInteger();
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp>(
      op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op);
}

static void lowerInPlace(Value value) {
  Type type = value.getType();
  value.setType(loweredType(type));
  if (Value tile = join(value, type); tile != value)
    value.replaceAllUsesExcept(tile, tile.getDefiningOp());
}

TW_PASS(asclower, LowerSCFPass, func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([](Operation *op) {
    if (!onlyPassesValuesOn(op))
      return;
    op->setOperands(llvm::map_to_vector(op->getOperands(), Lowering::lowered));
    llvm::for_each(op->getResults(), lowerInPlace);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), lowerInPlace);
  });
  dropNeedlessJoins(function);
  LoweringRules check;
  check.claim([](Operation *op) {
    return isa_and_present<scf::SCFDialect>(op->getDialect());
  });
  return check.reportWhatIsLeft(function);
}
