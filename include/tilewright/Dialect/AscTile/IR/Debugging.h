// What passes need to know of prints and assertions.
//
// An assertion orders nothing: a launch that fails one has no result, so other
// work may move across it. That is why it switches off no optimisation.

#pragma once

#include "tilewright/Dialect/AscTile/IR/AscTile.h"

namespace tilewright::asctile {

/// On a kernel, and on each of its assertions once that is lowered: they are
/// for the simulator, and not for a device.
inline constexpr llvm::StringLiteral kSimulatedAssertions =
    "asctile.simulated_assertions";
/// On a kernel: it has lost prints or assertions, so a launch runs its debug
/// build as well.
inline constexpr llvm::StringLiteral kOmitsDebugOps = "asctile.omits_debug_ops";

inline bool isDebugOp(mlir::Operation *op) {
  return llvm::isa<AssertOp, PrintOp, DumpTensorOp>(op);
}

} // namespace tilewright::asctile
