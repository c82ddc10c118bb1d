// The passes that cut tiles into slices.

#pragma once

#include "Ascend/Schedule/MemoryProbe.h"
#include "Support/Pass.h"

namespace tilewright::slicing {

#define GEN_PASS_DECL
#include "Ascend/Fit/Passes.h.inc"

/// These measure a kernel by lowering a copy of it. Without `lowering`, the
/// first counts the live tiles, and so sees no scratch.
std::unique_ptr<mlir::Pass>
createTileCubeVectorLoop(TileCubeVectorLoopOptions options,
                         AddLowering lowering);
std::unique_ptr<mlir::Pass> createFitTiles(AddLowering lowering);
/// `fitting` adds the passes that follow, up to and with `createFitTiles`.
std::unique_ptr<mlir::Pass> createFitAccumulators(AddLowering fitting);

} // namespace tilewright::slicing
