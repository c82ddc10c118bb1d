// The passes that bring any input to the one form of tile IR.

#pragma once

#include "Support/Pass.h"

namespace tilewright::asctile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Import/Passes.h.inc"

/// The two halves of `asctile-make-values`. A pass that needs one runs it
/// again, so that it can be run alone.
mlir::LogicalResult inlineMasks(mlir::Operation *root);
void readAccumulators(mlir::Operation *root);

} // namespace tilewright::asctile
