// Runs passes so that a broken one is never taken for a fault of the input.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace tilewright {

/// Runs `passes`, which are used up, on a valid module. Fails if one of them
/// refuses it. A pass that leaves invalid IR is named in a fatal error, for
/// `runGuarded`; only `verifyEach` notices if later passes happen to mend that.
mlir::LogicalResult runPasses(mlir::PassManager &passes, mlir::ModuleOp module,
                              bool verifyEach = false);

} // namespace tilewright
