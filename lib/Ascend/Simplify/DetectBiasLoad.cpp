// Marks the L1 loads that are copied to BT.

#include "Ascend/Simplify/Passes.h"
#include "Transforms/Rewrites.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_DETECTBIASLOAD
#include "Ascend/Simplify/Passes.h.inc"

namespace {

struct DetectBiasLoadPass : impl::DetectBiasLoadBase<DetectBiasLoadPass> {
  void runOnOperation() override {
    auto isToBT = [](Operation *user) { return isCopyTo(user, Memory::BT); };
    for (LoadOp load : collect<LoadOp>(getOperation())) {
      if (!isTileIn(load, Memory::L1) ||
          llvm::none_of(load->getUsers(), isToBT))
        continue;
      LoadOp bias = load;
      if (!llvm::all_of(load->getUsers(), isToBT)) {
        bias = duplicateLoadFor(load, Memory::BT);
        load->removeAttr(kIsBias);
        markIfMatrixA(load);
      }
      bias->setAttr(kIsBias, UnitAttr::get(&getContext()));
    }
  }
};

} // namespace
} // namespace tilewright::asctile
