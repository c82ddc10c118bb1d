// Whether a kernel's time can be modelled without its arithmetic.

#pragma once

#include "tilewright/Launch/Arguments.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

/// Whether a value that a kernel in the `ascendc` dialect computes, copies or
/// stores may decide an address, a count or a branch.
bool isSteeredByData(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<Parameter> parameters);

} // namespace tilewright
