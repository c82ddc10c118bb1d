// Keeps scalar accesses to global memory coherent with transfers.

#include "Ascend/Schedule/Buffers.h"
#include "Ascend/Schedule/GlobalWindows.h"
#include "Ascend/Schedule/Passes.h"
#include "Dialect/AscendC/WaitOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::ascendc {
#define GEN_PASS_DEF_FLUSHSCALARCACHEPASS
#include "Ascend/Schedule/Passes.h.inc"
} // namespace tilewright::ascendc

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct FlushScalarCache
    : ascendc::impl::FlushScalarCachePassBase<FlushScalarCache> {
  void runOnOperation() override {
    // One window for each pointer that the kernel writes through.
    DenseMap<Value, asctile::GlobalWindow> written;
    SmallVector<Operation *> scalarAccesses;
    bool waits = false;
    getOperation().walk([&](ApiCall call) {
      waits |= isa<DataSyncBarrierOp>(*call);
      if (isa<GlobalTensorGetValueOp, GlobalTensorSetValueOp>(*call))
        scalarAccesses.push_back(call);
      forEachAccess(call, [&](Value tensor, bool isWrite) {
        if (!isWrite || !isa<GlobalTensorType>(tensor.getType()))
          return;
        asctile::GlobalWindow window = windowOf(tensor);
        written.try_emplace(window.pointer, window);
      });
    });

    for (Operation *access : scalarAccesses) {
      Value tensor = access->getOperand(0);
      asctile::GlobalWindow window = windowOf(tensor);
      // What a loop waits for may come from outside the kernel.
      bool mayPoll = waits && access->getParentOfType<scf::WhileOp>();
      if (!mayPoll && llvm::none_of(written, [&](const auto &entry) {
            return mayShareArray(entry.second, window);
          }))
        continue;
      OpBuilder builder(access);
      DataCacheCleanOp::create(builder, access->getLoc(), tensor);
      if (isa<GlobalTensorGetValueOp>(access))
        continue;
      builder.setInsertionPointAfter(access);
      DataCacheCleanOp::create(builder, access->getLoc(), tensor);
    }
  }
};

} // namespace
