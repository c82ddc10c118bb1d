// Keeps scalar accesses to global memory coherent with transfers.

#include "Ascend/Schedule/LoopMotion.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_FLUSHSCALARCACHEPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

TW_PASS(ascendc, FlushScalarCachePass, func::FuncOp function) {
  SmallVector<Operation *> scalarAccesses;
  bool waits = false;
  function.walk([&](ApiCall call) {
    waits |= isa<DataSyncBarrierOp>(*call);
    if (isa<GlobalTensorGetValueOp, GlobalTensorSetValueOp>(*call))
      scalarAccesses.push_back(call);
  });
  if (scalarAccesses.empty())
    return success();

  Effects kernel(function);
  for (Operation *access : scalarAccesses) {
    Value tensor = access->getOperand(0);
    // What a loop waits for may come from outside the kernel.
    bool mayPoll = waits && access->getParentOfType<scf::WhileOp>();
    if (!mayPoll && !kernel.mayWriteArrayOf(windowOf(tensor)))
      continue;
    OpBuilder builder(access);
    DataCacheCleanOp::create(builder, access->getLoc(), tensor);
    if (isa<GlobalTensorGetValueOp>(access))
      continue;
    builder.setInsertionPointAfter(access);
    DataCacheCleanOp::create(builder, access->getLoc(), tensor);
  }
  return success();
}
