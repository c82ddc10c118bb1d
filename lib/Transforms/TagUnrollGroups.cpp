// Numbers the loads and stores of loops that will be unrolled.

#include "Transforms/Passes.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_TAGUNROLLGROUPS
#include "Transforms/Passes.h.inc"

namespace {

bool willUnroll(Operation *op) {
  return isa<scf::ForOp>(op) && op->hasAttr(kUnrollFactor);
}

struct TagUnrollGroupsPass : impl::TagUnrollGroupsBase<TagUnrollGroupsPass> {
  using Base::Base;

  void tag(ArrayRef<Operation *> ops, int64_t &group) {
    Builder builder(&getContext());
    for (Operation *op : ops)
      op->setAttr(kUnrollGroup,
                  builder.getI64IntegerAttr(smallGroups ? group++ : group));
    if (!smallGroups)
      ++group;
  }

  void tagLoop(Operation *loop, int64_t &group) {
    SmallVector<Operation *> loads, stores;
    loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<LoadOp>(op))
        loads.push_back(op);
      if (isa<StoreOp, StoreFixpipeOp>(op))
        stores.push_back(op);
      return op != loop && willUnroll(op) ? WalkResult::skip()
                                          : WalkResult::advance();
    });
    tag(loads, group);
    tag(stores, group);
  }

  void runOnOperation() override {
    getOperation()->walk([&](func::FuncOp function) {
      int64_t group = 0;
      function.walk([&](Operation *op) {
        if (willUnroll(op))
          tagLoop(op, group);
      });
    });
  }
};

} // namespace
} // namespace tilewright::asctile
