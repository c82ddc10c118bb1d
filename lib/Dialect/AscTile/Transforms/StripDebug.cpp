// Removes prints, dumps and assertions.

#include "Rewrites.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_STRIPDEBUG
#include "tilewright/Dialect/AscTile/Transforms/Passes.h.inc"

namespace {

struct StripDebugPass : impl::StripDebugBase<StripDebugPass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      if (isa<AssertOp, PrintOp, DumpTensorOp>(op))
        op->erase();
    });
  }
};

} // namespace
} // namespace tilewright::asctile
