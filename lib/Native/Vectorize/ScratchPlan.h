// Places a kernel's buffers in its scratch memory.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::native {

/// Sets the offset of each of `buffers`, which are `memref.view` ops, so that
/// only those that are never live together overlap. Returns the bytes needed.
int64_t planScratch(mlir::Operation *function,
                    llvm::ArrayRef<mlir::Value> buffers);

} // namespace tilewright::native
