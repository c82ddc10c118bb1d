// Checks that `matmul_acc` adds to an `accumulator`, and that shapes agree.

#include "Ascend/Simplify/Passes.h"
#include "Transforms/Rewrites.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_LEGALIZEMATMUL
#include "Ascend/Simplify/Passes.h.inc"

namespace {

struct LegalizeMatmulPass : impl::LegalizeMatmulBase<LegalizeMatmulPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      auto accumulate = dyn_cast<MatmulAccOp>(op);
      if ((accumulate && failed(checkAccumulator(accumulate))) ||
          (isa<MatmulOp, MatmulAccOp>(op) && failed(checkMatmulShapes(op))))
        signalPassFailure();
    });
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace tilewright::asctile
