// Gives fixed buffers to the tiles that control flow carries.

#include "Analysis/RegionFlow.h"
#include "Ascend/Schedule/CarriedTiles.h"
#include "Ascend/Schedule/Planner.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_PLACECARRIEDTILESPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

TW_PASS(ascendc, PlaceCarriedTilesPass, func::FuncOp function) {
  function.walk([](arith::SelectOp select) {
    if (isBuffer(select))
      asctile::selectToBranch(select);
  });
  if (failed(carryCubeTilesBySlots(function)))
    return failure();
  if (hasPrefetchedTiles(function)) {
    slicing::Trial checkpoint(function);
    carryPrefetchedTilesBySlots(function);
    carryByCopies(function);
    // A pool holds all its slots for as long as it holds any.
    undoOverflow(checkpoint);
  }
  carryByCopies(function);
  return success();
}

SmallVector<CarriedTile> ascendc::findCarriedTiles(Operation *function) {
  SmallVector<CarriedTile> tiles;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      for (const RegionFlow &flow : findCarried(op))
        if (isBuffer(flow.values.front()))
          tiles.push_back({flow, op});
  });
  return tiles;
}
