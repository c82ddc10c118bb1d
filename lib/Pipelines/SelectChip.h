// The pass that tells the rest of an Ascend pipeline which chip it compiles
// for.

#pragma once

#include "mlir/Pass/Pass.h"

namespace tilewright {

/// With an empty `target`, the module must be for the default architecture.
std::unique_ptr<mlir::Pass> createSelectChipPass(llvm::StringRef target = {});

} // namespace tilewright
