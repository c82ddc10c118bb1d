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

namespace tilewright::asctile {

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

/// Moves each load up, but not past the one before it.
void raise(ArrayRef<Operation *> loads) {
  Operation *previous = nullptr;
  for (Operation *load : loads) {
    Operation *top = load;
    while (Operation *above = top->getPrevNode()) {
      auto isFromAbove = [&](Value v) { return v.getDefiningOp() == above; };
      if (above == previous || llvm::any_of(load->getOperands(), isFromAbove) ||
          mustKeepOrder(load, above))
        break;
      top = above;
    }
    if (top != load)
      load->moveBefore(top);
    previous = load;
  }
}

/// Moves each store down, but not past the one after it.
void sink(ArrayRef<Operation *> stores) {
  Operation *next = nullptr;
  for (Operation *store : llvm::reverse(stores)) {
    Operation *bottom = store;
    while (Operation *below = bottom->getNextNode()) {
      if (below == next || below->mightHaveTrait<OpTrait::IsTerminator>() ||
          mustKeepOrder(store, below))
        break;
      bottom = below;
    }
    if (bottom != store)
      store->moveAfter(bottom);
    next = store;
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
    raise(group.second);
  for (auto &group : stores)
    sink(group.second);
  return success();
}

} // namespace tilewright::asctile
