// Gathers the loads, and the stores, of each unroll group.

#include "Transforms/Passes.h"
#include "Transforms/Rewrites.h"

#include "Analysis/Dependence.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_DENSIFYUNROLLGROUPS
#include "Transforms/Passes.h.inc"

namespace {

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

struct DensifyUnrollGroupsPass
    : impl::DensifyUnrollGroupsBase<DensifyUnrollGroupsPass> {
  void runOnOperation() override {
    llvm::MapVector<std::pair<Block *, Attribute>, SmallVector<Operation *>>
        loads, stores;
    getOperation()->walk([&](Operation *op) {
      Attribute group = op->removeAttr(kUnrollGroup);
      if (group && isa<LoadOp, StoreOp, StoreFixpipeOp>(op))
        (isa<LoadOp>(op) ? loads : stores)[{op->getBlock(), group}].push_back(
            op);
    });
    // Later groups first, so that groups that all reach the top keep their
    // order.
    for (auto &group : llvm::reverse(loads))
      raise(group.second);
    for (auto &group : stores)
      sink(group.second);
  }
};

} // namespace
} // namespace tilewright::asctile
