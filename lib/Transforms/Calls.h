// What a pass that changes a function's parameters needs of the other
// functions.

#pragma once

#include "Support/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

/// Reports the first call in `function`. A pass on one function may not look at
/// its callers, so it is they that refuse.
inline mlir::LogicalResult refuseCalls(mlir::func::FuncOp function) {
  return tryEach<mlir::func::CallOp>(function, [](mlir::func::CallOp call) {
    return call.emitError("the call of '")
           << call.getCallee()
           << "' is not inlined: it is recursive, or has no body, or -inline "
              "has not run";
  });
}

} // namespace tilewright
