// The passes over tile IR.

#pragma once

#include "mlir/Pass/Pass.h"

namespace tilewright::asctile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

/// Upstream's general passes, made safe for mask regions, accumulators and tile
/// encodings. Use these while any tile IR is left.
std::unique_ptr<mlir::Pass> createCanonicalizePass();
std::unique_ptr<mlir::Pass> createCSEPass();
std::unique_ptr<mlir::Pass> createLICMPass();
/// Inlines and does nothing else.
std::unique_ptr<mlir::Pass> createInlinePass();

/// Registers upstream's general passes under their flags, guarded where needed.
void registerGeneralPasses();

} // namespace tilewright::asctile
