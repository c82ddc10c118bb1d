// The tiles of either dialect, as the slicer sees them: their memory, their
// size, and windows into them.

#pragma once

#include "Slicing/OpAxes.h"

namespace tilewright::slicing {

/// The on-chip memory of a value: its encoding in `asctile`, and what its
/// producer and users imply in `hivm`.
std::optional<Memory> findMemory(mlir::Value value);
/// What a tile of static shape takes in `memory`, padding included.
int64_t paddedBytes(mlir::Value tile, Memory memory);

/// Whether `takeWindow` and `putWindow` apply.
bool hasWindows(mlir::Value whole);
/// The slice of a tile, tensor or memref. With `mayBeShort`, the window ends
/// where `whole` does.
mlir::Value takeWindow(TileBuilder &b, mlir::Value whole, unsigned dim,
                       const Slice &slice, bool mayBeShort = false);
/// `whole`, with the slice replaced by `part`.
mlir::Value putWindow(TileBuilder &b, mlir::Value part, mlir::Value whole,
                      unsigned dim, const Slice &slice);
/// A value of `type` that is never read, such as one for `putWindow` to fill.
mlir::Value createBlank(TileBuilder &b, mlir::Type type);

} // namespace tilewright::slicing
