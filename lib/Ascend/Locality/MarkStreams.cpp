// Marks the arrays of which no element is read twice.

#include "Analysis/GlobalOverlap.h"
#include "Ascend/Locality/Iterations.h"
#include "Ascend/Traffic.h"
#include "Support/Ops.h"

#define GEN_PASS_DEF_MARKSTREAMS
#include "Ascend/Locality/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

static bool readsEachElementOnce(LoadOp load, func::FuncOp kernel) {
  GlobalWindow window = windowOf(load);
  // What holds of such a loop for any number of blocks holds between blocks.
  bool isDealtOut = false;
  for (Operation *around = load->getParentOp(); around != kernel;
       around = around->getParentOp()) {
    if (isa<LoopLikeOpInterface>(around) &&
        mayOverlapAcross(window, window, around))
      return false;
    if (auto loop = dyn_cast<scf::ForOp>(around))
      isDealtOut |= strideAmongBlocks(loop).has_value();
  }
  return isDealtOut || !mayOverlapAcross(window, window, kernel);
}

TW_PASS(asctile, MarkStreams, func::FuncOp kernel) {
  llvm::MapVector<Value, SmallVector<Operation *>> byArray;
  kernel.walk([&](GlobalAccessOpInterface access) {
    byArray[windowOf(access).pointer].push_back(access);
  });
  for (const auto &[array, accesses] : byArray) {
    auto load = dyn_cast<LoadOp>(accesses.front());
    auto view = load ? load.getGlobal().getDefiningOp<TensorOp>() : nullptr;
    auto isShared = [array = array](Value other) {
      return other != array && mayShareArray(array, other);
    };
    if (view && accesses.size() == 1 &&
        llvm::none_of(llvm::make_first_range(byArray), isShared) &&
        readsEachElementOnce(load, kernel))
      view->setAttr(kReadOnce, UnitAttr::get(kernel.getContext()));
  }
  return success();
}

} // namespace tilewright::asctile
