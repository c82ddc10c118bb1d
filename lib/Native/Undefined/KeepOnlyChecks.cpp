// Cuts a kernel down to its checks for undefined lanes.

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Support/Ops.h"
#include "Transforms/Needs.h"

#define GEN_PASS_DEF_KEEPONLYCHECKSPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::native;

namespace {

/// Keeps what the checks depend on, through values, control and memory, and
/// tells whether that includes a write.
bool keepOnlyChecks(func::FuncOp kernel) {
  Needs checks;
  SmallVector<Operation *> writes, barriers;
  kernel.getBody().walk([&](Operation *op) {
    if (auto access = dyn_cast<GlobalAccessOpInterface>(op);
        access && access.writesGlobal())
      writes.push_back(op);
    if (isa<SyncAllOp, FenceOp>(op))
      barriers.push_back(op);
    if (op->hasAttr(kNote) ||
        (op->hasTrait<OpTrait::IsTerminator>() && op->getParentOp() == kernel))
      checks.add(op);
  });

  size_t writeCount = writes.size();
  auto follow = [&](Value value) {
    Operation *op = value.getDefiningOp();
    for (Operation *user : value.getUsers())
      if (isa<MatmulAccOp>(user) && user->getOperand(0) == value)
        checks.add(user);
    // Any block may have written any part of the array, in any iteration.
    if (isa_and_present<GlobalAccessOpInterface>(op))
      llvm::erase_if(writes, [&](Operation *write) {
        if (!mayShareArray(windowOf(op).pointer, windowOf(write).pointer))
          return false;
        checks.add(write);
        for (Operation *barrier : barriers)
          checks.add(barrier);
        return true;
      });
    return true;
  };
  checks.close(follow);
  kernel.walk([&](PollOp poll) {
    if (checks.needs(poll->getParentOp()))
      checks.add(poll);
  });
  checks.close(follow);
  checks.eraseRest(kernel);
  return writes.size() < writeCount;
}

} // namespace

TW_PASS(native, KeepOnlyChecksPass, ModuleOp module) {
  bool hasWrites = false;
  for (auto kernel :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    if (anyWithin(kernel, [](Operation *op) { return op->hasAttr(kNote); }))
      hasWrites |= keepOnlyChecks(kernel);
    else
      kernel.erase();
  }
  module->setAttr(kOnlyChecks, BoolAttr::get(module.getContext(), hasWrites));
  return success();
}
