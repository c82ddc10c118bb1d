// Lets an element-wise instruction overwrite an input that dies.

#include "Ascend/Schedule/InPlace.h"
#include "Ascend/Schedule/Passes.h"

namespace tilewright::ascendc {
#define GEN_PASS_DEF_COMPUTEINPLACEPASS
#include "Ascend/Schedule/Passes.h.inc"
} // namespace tilewright::ascendc

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct ComputeInPlace : ascendc::impl::ComputeInPlacePassBase<ComputeInPlace> {
  void runOnOperation() override { computeInPlace(getOperation()); }
};

} // namespace

void ascendc::computeInPlace(Operation *function) {
  Buffers buffers = findBuffers(function, Timeline(function));
  for (auto [result, head] :
       findInPlaceChains(buffers, /*joinTransfers=*/false)) {
    if (result->isBeforeInBlock(head))
      head->moveBefore(result);
    replaceBuffer(result, head);
  }
}
