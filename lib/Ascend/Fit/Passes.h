// The passes that cut tiles into slices.

#pragma once

#include "Target/Chip.h"

#include "mlir/Pass/Pass.h"

namespace tilewright::slicing {

#define GEN_PASS_DECL
#include "Ascend/Fit/Passes.h.inc"

/// Adds the passes that lead from sliced tile IR to the memory planner's input.
using AddLowering = std::function<void(mlir::OpPassManager &, const Chip &)>;

/// These measure a kernel by lowering a copy of it. Without `lowering`, the
/// first counts the live tiles, and so sees no scratch.
std::unique_ptr<mlir::Pass>
createTileCubeVectorLoop(TileCubeVectorLoopOptions options,
                         AddLowering lowering);
std::unique_ptr<mlir::Pass> createFitTiles(AddLowering lowering);

} // namespace tilewright::slicing
