// When an instruction's result may overwrite one of its inputs.

#pragma once

#include "Ascend/Schedule/Buffers.h"

namespace tilewright::ascendc {

/// Whether `call` does the same when the buffer `result`, which it writes, is
/// at the address of the buffer `input`, which it reads.
bool mayOverwrite(mlir::Operation *call, mlir::Value result, mlir::Value input);

/// Maps each buffer that can take the bytes of an input which dies with its
/// first call, to the first buffer of that chain. Unless `joinTransfers`, no
/// chain links a loaded buffer to a stored one.
llvm::MapVector<LocalTensorAutoOp, LocalTensorAutoOp>
findInPlaceChains(const Buffers &buffers, bool joinTransfers);

/// What `ascendc-compute-in-place` does.
void computeInPlace(mlir::Operation *function);

} // namespace tilewright::ascendc
