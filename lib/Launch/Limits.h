// The stated limits on a kernel and a launch; docs/limits.md explains them.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

inline constexpr int64_t kMaxSourceBytes = int64_t{32} << 20;
/// Of brackets in text, and of regions and calls in IR. MLIR's parser and
/// walkers recurse, and this depth suits a stack of 1 MiB.
inline constexpr int64_t kMaxNestingDepth = 200;
/// Ops once calls are inlined and loops unrolled.
inline constexpr int64_t kMaxUnrolledOps = 200'000;
inline constexpr int64_t kMaxTileElements = int64_t{1} << 24;
inline constexpr int64_t kMaxArrayBytes = int64_t{1} << 40;

/// Refuses a kernel that is past a limit, or recursive, in time linear in the
/// size of its module.
mlir::LogicalResult checkLimits(mlir::func::FuncOp kernel);

} // namespace tilewright
