// Moves each pure op to its earliest place in its block.

#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_PROMOTEPUREOPS
#include "Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

/// The last op of `root`'s block that it needs, if `root` may move at all.
FailureOr<Operation *> lastInput(Operation *root) {
  if (!isPure(root) || root->hasTrait<OpTrait::IsTerminator>() ||
      root->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return failure();
  Operation *last = nullptr;
  for (Operation *op : collect(root))
    for (Value operand : op->getOperands()) {
      if (mayBeAccumulator(operand))
        return failure();
      Operation *input = operand.getDefiningOp();
      if (input && input->getBlock() == root->getBlock() &&
          (!last || last->isBeforeInBlock(input)))
        last = input;
    }
  return last;
}

} // namespace

TW_PASS(asctile, PromotePureOps, Operation *root) {
  for (Operation *op : collect(root)) {
    if (op == root)
      continue;
    FailureOr<Operation *> last = lastInput(op);
    if (failed(last))
      continue;
    // Unlike a move, this keeps the block's numbering, so the pass is linear.
    Block *block = op->getBlock();
    op->remove();
    block->getOperations().insert(
        *last ? std::next((*last)->getIterator()) : block->begin(), op);
  }
  return success();
}
