// Finds the kernel of a module, and what a launch must pass to it.

#pragma once

#include "tilewright/Launch/Aliasing.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

/// The function `name`. With no name: the only one marked `ascendc.global`, or
/// else the only public one.
llvm::Expected<mlir::func::FuncOp> findKernel(mlir::ModuleOp module,
                                              llvm::StringRef name);

mlir::FailureOr<std::vector<Parameter>> parametersOf(mlir::func::FuncOp kernel);

/// Makes `kernel` the only entry of its module, and marks how its arrays alias.
void isolateKernel(mlir::func::FuncOp kernel, const Aliasing &aliasing);

} // namespace tilewright
