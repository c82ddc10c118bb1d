// Cuts a kernel's tiles, one axis at a time, until they fit.

#pragma once

#include "Ascend/Schedule/MemoryProbe.h"
#include "Slicing/Axis.h"
#include "Support/Ops.h"

namespace tilewright::slicing {

using Demands = llvm::SmallVector<Demand>;
using Measure = llvm::function_ref<Demands(mlir::func::FuncOp)>;

/// For each step that was kept, the remark to make if the kernel comes to fit.
using Steps = llvm::SmallVector<std::function<void()>>;

/// Why a kernel does not fit.
struct Overflow {
  Demand demand;
  llvm::SmallVector<Obstacle> obstacles;
};

inline int64_t countOps(mlir::func::FuncOp kernel) {
  return std::ssize(collect(kernel));
}

/// A short last slice may get code of its own, so cuts within cuts could double
/// a kernel in every round.
inline int64_t mostOpsFor(mlir::func::FuncOp kernel) {
  return 1000 + 8 * countOps(kernel);
}

/// The memory to see to first, or null if all fit.
const Demand *findOverflow(llvm::ArrayRef<Demand> demands);

/// `demands` are those of the kernel as it is.
std::optional<Overflow> cutUntilItFits(mlir::func::FuncOp kernel,
                                       Demands demands, Measure measure,
                                       Steps &steps);

} // namespace tilewright::slicing
