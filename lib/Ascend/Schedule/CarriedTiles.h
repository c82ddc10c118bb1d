// The buffers that `scf` ops carry, and the two ways to give them a place.

#pragma once

#include "Analysis/RegionFlow.h"
#include "Ascend/Schedule/Buffers.h"

namespace tilewright::ascendc {

/// A buffer that one or two values of an `scf` op stand for in turn: a loop's
/// block argument and its result, say.
struct CarriedTile : RegionFlow {
  mlir::Operation *op;
};

/// Those of `function`, outer and earlier ops first.
llvm::SmallVector<CarriedTile> findCarriedTiles(mlir::Operation *function);

/// Carries slot indices in place of the tiles that cannot be copied: all but
/// those in UB.
mlir::LogicalResult carryCubeTilesBySlots(mlir::Operation *function);

/// Whether a loop loads UB tiles for later iterations, and only passes them on.
bool hasPrefetchedTiles(mlir::Operation *function);
/// Carries slot indices in place of those.
void carryPrefetchedTilesBySlots(mlir::Operation *function);

/// Gives each carried UB tile a buffer, which the yields copy to.
void carryByCopies(mlir::Operation *function);

} // namespace tilewright::ascendc
