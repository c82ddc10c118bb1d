// Gives tile IR the value semantics that upstream's passes assume.

#include "Import/Passes.h"
#include "Transforms/Rewrites.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_MAKEVALUES
#include "Import/Passes.h.inc"

namespace {

struct MakeValuesPass : impl::MakeValuesBase<MakeValuesPass> {
  void runOnOperation() override {
    Operation *root = getOperation();
    if (failed(inlineMasks(root)))
      return signalPassFailure();
    root->walk([](Operation *op) { importStructuralOp(op); });
    readAccumulators(root);
  }
};

} // namespace
} // namespace tilewright::asctile
