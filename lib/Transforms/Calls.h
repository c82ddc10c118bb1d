// What a pass that changes a function's parameters needs of the other
// functions.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

/// Reports the first call in `function`. A pass on one function may not look at
/// its callers, so it is they that refuse.
inline mlir::LogicalResult refuseCalls(mlir::func::FuncOp function) {
  mlir::WalkResult result = function.walk([](mlir::func::CallOp call) {
    return mlir::WalkResult(call.emitError("the call of '")
                            << call.getCallee()
                            << "' is not inlined: it is recursive, or has no "
                               "body, or -inline has not run");
  });
  return mlir::failure(result.wasInterrupted());
}

} // namespace tilewright
