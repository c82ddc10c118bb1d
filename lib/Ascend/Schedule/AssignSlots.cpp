// Chooses the buffers that get slots, so that iterations overlap.

#include "Ascend/Schedule/Buffers.h"
#include "Dialect/AscTile/Tiles.h"
#include "Support/Remarks.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_ASSIGNSLOTSPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// Whether `loop` was unrolled, or runs the iterations that such a loop leaves.
bool isUnrolled(Operation *loop) {
  auto isMainLoop = [&](Operation *op) {
    return op->hasAttr(asctile::kUnrolledBy) && op->getLoc() == loop->getLoc();
  };
  auto rest = dyn_cast<scf::ForOp>(loop);
  return isMainLoop(loop) ||
         (rest && llvm::any_of(rest.getLowerBound().getUsers(), isMainLoop));
}

void rotate(LocalTensorAutoOp allocation, int64_t slots) {
  allocation.setSlots(slots);
  allocation.setMinSlots(1);
  OpBuilder builder(allocation.getContext());
  builder.setInsertionPointAfter(allocation);
  auto slot =
      SlotOp::create(builder, allocation.getLoc(), allocation.getType(),
                     allocation, rotationOf(allocation->getBlock(), slots));
  allocation.getResult().replaceAllUsesExcept(slot, slot);
}

} // namespace

TW_PASS(ascendc, AssignSlotsPass, func::FuncOp function) {
  assignSlots(function, multiBuffer);
  function.walk([&](LocalTensorAutoOp allocation) {
    Operation *loop = enclosingLoop(allocation);
    if (loop && allocation.getExclusive() && allocation.getSlots() == 1 &&
        (!multiBuffer || isUnrolled(loop)))
      remarkDeclined(loop->getLoc(), "double-buffered",
                     multiBuffer ? "this loop is unrolled instead"
                                 : "multi_buffer is off");
  });
  return success();
}

void ascendc::assignSlots(Operation *function, bool multiBuffer) {
  for (auto [allocation, buffer] : findBuffers(function, Timeline(function))) {
    int stages = countStages(buffer.pipes);
    if (stages < 2 || buffer.escapes)
      continue;
    allocation.setExclusive(true);
    Operation *loop = enclosingLoop(allocation);
    if (multiBuffer && buffer.isPlain() && loop && !isUnrolled(loop))
      rotate(allocation, stages);
  }
}
