// Turns the on-chip memrefs of `hivm` ops into tensors.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::hivm {

/// Replaces each `memref.alloc` in `root` that `hivm` ops write in one block by
/// the tensors that it holds in turn. Other allocations stay.
void liftBuffersToTensors(mlir::Operation *root);

} // namespace tilewright::hivm
