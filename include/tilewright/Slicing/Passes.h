// The passes that cut tiles into slices.

#pragma once

#include "mlir/Pass/Pass.h"

namespace tilewright::slicing {

#define GEN_PASS_DECL
#include "tilewright/Slicing/Passes.h.inc"

/// Adds the passes that lead from sliced tile IR to the memory planner's input.
using AddLowering = std::function<void(mlir::OpPassManager &)>;

/// These forms measure a kernel by lowering a copy of it. The forms without
/// `lowering` count the live tiles, and so see no scratch.
std::unique_ptr<mlir::Pass>
createTileCubeVectorLoop(TileCubeVectorLoopOptions options,
                         AddLowering lowering);
std::unique_ptr<mlir::Pass> createFitTiles(AddLowering lowering);

} // namespace tilewright::slicing
