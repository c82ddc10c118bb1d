// The tiles of either dialect, as the slicer sees them: their memory, their
// size, the control flow that carries them, and windows into them.

#pragma once

#include "Analysis/RegionFlow.h"
#include "Slicing/SlicingInterface.h"
#include "Target/Memory.h"

namespace tilewright::slicing {

/// The on-chip memory of a value: its encoding in `asctile`, and what its
/// producer and users imply in `hivm`.
std::optional<Memory> findMemory(mlir::Value value);
/// What a tile of static shape takes in `memory`, padding included.
int64_t paddedBytes(mlir::Value tile, Memory memory);

/// What an `scf` op carries, or yields from its regions.
llvm::SmallVector<RegionFlow> findCarried(mlir::Operation *op);

/// Whether `takeWindow` and `putWindow` apply.
bool hasWindows(mlir::Value whole);
/// The slice of a tile, tensor or memref. With `mayBeShort`, the window ends
/// where `whole` does.
mlir::Value takeWindow(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value whole, unsigned dim, const Slice &slice,
                       bool mayBeShort = false);
/// `whole`, with the slice replaced by `part`.
mlir::Value putWindow(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::Value part, mlir::Value whole, unsigned dim,
                      const Slice &slice);
/// A value of `type` for `putWindow` to fill.
mlir::Value createBlank(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Type type);

} // namespace tilewright::slicing
