// Assertions on a loop's counter, which must outlive a change of its steps.

#include "Ascend/Locality/Checks.h"

#include "Support/Ops.h"
#include "Transforms/TileBuilder.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace tilewright::asctile {

/// `check`, and the ops of `loop` that it needs. Empty if that is more than
/// counters and scalar arithmetic.
static SetVector<Operation *> neededBy(Operation *check, scf::ForOp loop) {
  SetVector<Operation *> needed;
  needed.insert(check);
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next];
    bool isArithmetic =
        isa<arith::ArithDialect>(op->getDialect()) && !isTile(op->getResult(0));
    bool isControl = isa<scf::ForOp, scf::IfOp>(op) && op->getNumResults() == 0;
    if (op != check && !isArithmetic && !isControl)
      return {};
    if (op == loop)
      continue;
    needed.insert(op->getParentOp());
    for (Value operand : op->getOperands())
      if (loop->isAncestor(ownerOf(operand)))
        needed.insert(ownerOf(operand));
  }
  return needed;
}

bool isCounterCheck(Operation *op, scf::ForOp loop) {
  return isa<AssertOp>(op) && !neededBy(op, loop).empty();
}

void setChecksApart(scf::ForOp loop) {
  auto isCheck = [&](Operation *op) { return isCounterCheck(op, loop); };
  if (!anyWithin(loop, isCheck))
    return;
  auto copy = cast<scf::ForOp>(OpBuilder(loop).clone(*loop));
  DenseSet<Operation *> kept;
  copy.walk([&](AssertOp check) { kept.insert_range(neededBy(check, copy)); });
  copy.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (kept.contains(op) || op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    op->erase();
    return WalkResult::skip();
  });
  loop.walk([&](AssertOp check) {
    if (isCheck(check))
      check.erase();
  });
}

} // namespace tilewright::asctile
