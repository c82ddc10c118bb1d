// Lets a pass say, at the user's line, what it did or declined to do. Nothing
// is said unless the `remarks` option or `tilewright-opt --remarks-filter`
// asks.

#pragma once

#include "mlir/IR/Location.h"
#include "llvm/ADT/Twine.h"

namespace tilewright {

/// Reads "`topic`: `how`", such as "fused: ...".
void remarkDone(mlir::Location loc, llvm::StringRef topic,
                const llvm::Twine &how);
/// Reads "not `topic`: `why`".
void remarkDeclined(mlir::Location loc, llvm::StringRef topic,
                    const llvm::Twine &why);

/// Turns those into the context's diagnostics.
void enableRemarks(mlir::MLIRContext &context);

} // namespace tilewright
