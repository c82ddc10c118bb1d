// Gives tile IR the value semantics that upstream's passes assume.

#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_MAKEVALUES
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

TW_PASS(asctile, MakeValues, Operation *root) {
  if (failed(inlineMasks(root)))
    return failure();
  root->walk([](Operation *op) { importStructuralOp(op); });
  readAccumulators(root);
  return success();
}

} // namespace tilewright::asctile
