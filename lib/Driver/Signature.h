// Finds the kernel of a module, and what a launch must pass to it.

#pragma once

#include "tilewright/Driver/Arguments.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SmallBitVector.h"

namespace tilewright {

/// The function `name`. With no name: the only one marked `ascendc.global`, or
/// else the only public one.
llvm::Expected<mlir::func::FuncOp> findKernel(mlir::ModuleOp module,
                                              llvm::StringRef name);

mlir::FailureOr<std::vector<Parameter>> parametersOf(mlir::func::FuncOp kernel);

/// Makes `kernel` the only entry of its module, and marks its unaliased arrays.
void isolateKernel(mlir::func::FuncOp kernel,
                   const llvm::SmallBitVector &noAlias);

} // namespace tilewright
