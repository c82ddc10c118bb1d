// Numbers the loads and stores of loops that will be unrolled, and afterwards
// gathers those of each number.

#include "Analysis/Dependence.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

#define GEN_PASS_DEF_DENSIFYUNROLLGROUPS
#define GEN_PASS_DEF_TAGUNROLLGROUPS
#include "Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

bool willUnroll(Operation *op) {
  return isa<scf::ForOp>(op) && op->hasAttr(kUnrollFactor);
}

void tagLoop(Operation *loop, bool smallGroups, int64_t &group) {
  SmallVector<Operation *> loads, stores;
  loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<LoadOp>(op))
      loads.push_back(op);
    if (isa<StoreOp, StoreFixpipeOp>(op))
      stores.push_back(op);
    return op != loop && willUnroll(op) ? WalkResult::skip()
                                        : WalkResult::advance();
  });
  Builder builder(loop);
  for (ArrayRef<Operation *> ops : {loads, stores}) {
    for (Operation *op : ops)
      op->setAttr(kUnrollGroup,
                  builder.getI64IntegerAttr(smallGroups ? group++ : group));
    group += !smallGroups;
  }
}

/// Moves each op as far up or down its block as it can go, but not past the one
/// that moved before it.
void gather(ArrayRef<Operation *> ops, bool upward) {
  Operation *previous = nullptr;
  for (Operation *op : llvm::reverse_conditionally(ops, !upward)) {
    Operation *passed = op;
    while (Operation *next =
               upward ? passed->getPrevNode() : passed->getNextNode()) {
      auto isFromNext = [&](Value v) { return v.getDefiningOp() == next; };
      if (next == previous || next->mightHaveTrait<OpTrait::IsTerminator>() ||
          llvm::any_of(op->getOperands(), isFromNext) ||
          mustKeepOrder(op, next))
        break;
      passed = next;
    }
    if (passed != op)
      upward ? op->moveBefore(passed) : op->moveAfter(passed);
    previous = op;
  }
}

} // namespace

TW_PASS(asctile, TagUnrollGroups, Operation *root) {
  root->walk([&](func::FuncOp function) {
    int64_t group = 0;
    function.walk([&](Operation *op) {
      if (willUnroll(op))
        tagLoop(op, smallGroups, group);
    });
  });
  return success();
}

TW_PASS(asctile, DensifyUnrollGroups, Operation *root) {
  llvm::MapVector<std::pair<Block *, Attribute>, SmallVector<Operation *>>
      loads, stores;
  root->walk([&](Operation *op) {
    Attribute group = op->removeAttr(kUnrollGroup);
    if (group && isa<LoadOp, StoreOp, StoreFixpipeOp>(op))
      (isa<LoadOp>(op) ? loads : stores)[{op->getBlock(), group}].push_back(op);
  });
  // Later groups first, so that groups that all reach the top keep their
  // order.
  for (auto &group : llvm::reverse(loads))
    gather(group.second, /*upward=*/true);
  for (auto &group : stores)
    gather(group.second, /*upward=*/false);
  return success();
}
