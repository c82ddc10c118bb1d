// The Ascend back end, and the parts of it that have files of their own.

#pragma once

#include "Launch/Backend.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

const Backend &ascendBackend();

/// `binary` is a shared object that was built against the simulator.
llvm::Expected<std::unique_ptr<Executable>>
loadAscendExecutable(const Kernel &kernel, llvm::StringRef binary);

/// Whether a value that a kernel in the `ascendc` dialect computes, copies or
/// stores may decide an address, a count or a branch.
bool isSteeredByData(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<Parameter> parameters);

} // namespace tilewright
