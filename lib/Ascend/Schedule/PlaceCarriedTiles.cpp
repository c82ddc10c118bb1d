// Gives fixed buffers to the tiles that control flow carries.

#include "Ascend/Schedule/CarriedTiles.h"
#include "Ascend/Schedule/Passes.h"
#include "Ascend/Schedule/SpareMemory.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::ascendc {
#define GEN_PASS_DEF_PLACECARRIEDTILESPASS
#include "Ascend/Schedule/Passes.h.inc"
} // namespace tilewright::ascendc

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct PlaceCarriedTiles
    : ascendc::impl::PlaceCarriedTilesPassBase<PlaceCarriedTiles> {
  void runOnOperation() override {
    getOperation().walk([](arith::SelectOp select) {
      if (isa<LocalTensorType>(select.getType()))
        asctile::selectToBranch(select);
    });
    if (failed(carryCubeTilesBySlots(getOperation())))
      return signalPassFailure();
    if (hasPrefetchedTiles(getOperation())) {
      Checkpoint checkpoint(getOperation());
      carryPrefetchedTilesBySlots(getOperation());
      carryByCopies(getOperation());
      // A pool holds all its slots for as long as it holds any.
      checkpoint.undoOverflow();
    }
    carryByCopies(getOperation());
  }
};

} // namespace

SmallVector<CarriedTile> ascendc::findCarriedTiles(Operation *function) {
  SmallVector<CarriedTile> tiles;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto add = [&](ArrayRef<Value> receivers, ArrayRef<OpOperand *> sources) {
      if (isa<LocalTensorType>(receivers.front().getType()))
        tiles.push_back({op, SmallVector<Value, 2>(receivers),
                         SmallVector<OpOperand *, 2>(sources)});
    };
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      Operation *yield = loop.getBody()->getTerminator();
      for (auto [i, init] : llvm::enumerate(loop.getInitArgsMutable()))
        add({loop.getRegionIterArg(i), loop.getResult(i)},
            {&init, &yield->getOpOperand(i)});
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      for (auto [i, result] : llvm::enumerate(branch.getResults()))
        add({result}, {&branch.thenYield()->getOpOperand(i),
                       &branch.elseYield()->getOpOperand(i)});
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      for (auto [i, argument] : llvm::enumerate(loop.getBeforeArguments()))
        add({argument},
            {&loop->getOpOperand(i), &loop.getYieldOp()->getOpOperand(i)});
      for (auto [i, argument] : llvm::enumerate(loop.getAfterArguments()))
        add({argument, loop.getResult(i)},
            {&loop.getConditionOp().getArgsMutable()[i]});
    }
  });
  return tiles;
}
