// Finds the cuts that would lower the peak of a memory that overflows.

#pragma once

#include "Ascend/Schedule/MemoryProbe.h"
#include "Slicing/SliceLoop.h"

namespace tilewright::slicing {

struct Cut {
  SliceRequest request;
  /// The length of a slice.
  int64_t size;
};

struct Cuts {
  /// The most promising first.
  llvm::SmallVector<Cut> possible;
  /// What keeps the other axes whole.
  llvm::SmallVector<Obstacle> obstacles;
};

/// Tries the axes of the largest buffers at the peak. It changes no IR.
Cuts findCuts(mlir::func::FuncOp kernel, const Demand &overflow);

} // namespace tilewright::slicing
