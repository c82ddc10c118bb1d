// Which selects of lanes the vector unit's mask can do for free.

#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tilewright::asctile {

Operation *instructionBehind(SelectLanesOp select) {
  Operation *op = select.getSource().getDefiningOp();
  bool isOne =
      isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                      arith::DivFOp, math::ExpOp, math::SqrtOp, AddSOp, MulSOp>(
          op) &&
      op->hasOneUse() && op->getBlock() == select->getBlock() &&
      // A masked instruction cannot read a repeated operand in place.
      llvm::none_of(op->getOperands(), [](Value operand) {
        return isa_and_present<BroadcastOp>(operand.getDefiningOp());
      });
  return isOne ? op : nullptr;
}

} // namespace tilewright::asctile
