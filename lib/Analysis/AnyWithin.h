// Searches an op and all that is nested in it.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright {

/// Whether `test` holds for `root` or for an op inside it.
inline bool anyWithin(mlir::Operation *root,
                      llvm::function_ref<bool(mlir::Operation *)> test) {
  auto visit = [&](mlir::Operation *op) {
    return test(op) ? mlir::WalkResult::interrupt()
                    : mlir::WalkResult::advance();
  };
  return root->walk(visit).wasInterrupted();
}

} // namespace tilewright
