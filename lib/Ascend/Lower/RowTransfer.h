// Moves a clipped window between global memory and UB.

#pragma once

#include "Ascend/Lower/GlobalAccess.h"
#include "Ascend/Lower/Rearrange.h"

namespace tilewright::asclower {

/// Whether `tile`, which spans the window's trailing axes, is laid out so that
/// a transfer can reach it. A layout with aligned rows always is.
bool isTransferable(const GlobalAccess &access, const TileLayout &tile);

/// With a `pad`, fills whatever of `buffer` is not loaded.
void loadRows(Lowering &lower, const GlobalAccess &access, mlir::Value buffer,
              const TileLayout &tile, mlir::Value pad);

/// `loadRows` into a buffer that already holds `pad` everywhere.
void loadRowsOverPad(Lowering &lower, const GlobalAccess &access,
                     mlir::Value buffer, const TileLayout &tile,
                     mlir::Value pad);

void storeRows(Lowering &lower, const GlobalAccess &access, mlir::Value buffer,
               const TileLayout &tile);

/// Rows may be too far apart for one call. Where a dense tensor's row has an
/// `i32` size, only an array of over 8 GiB is; rather than have every transfer
/// carry a second path, this asserts once, after `tensor`, that it is not.
void checkRowGap(asctile::TensorOp tensor);

} // namespace tilewright::asclower
