// What the passes that rewrite rearrangements share.

#pragma once

#include "Transforms/TileBuilder.h"

namespace tilewright::asctile {

/// The scalar unit does fewer elements sooner than a formula's calls can start.
inline constexpr int64_t kFewestForVectors = 64;

/// Whether `op` only rearranges tiles of UB.
bool isMove(mlir::Operation *op);
/// The operands whose elements such an op moves.
mlir::OperandRange movedBy(mlir::Operation *move);
/// Whether it moves many elements, and not in whole blocks.
bool needsGather(mlir::Operation *move);
/// The same rearrangement of `tiles`, which may have other elements.
mlir::Value moveAlike(TileBuilder &b, mlir::Operation *move,
                      mlir::ValueRange tiles);

/// `count` elements along `axis`, `step` apart.
mlir::Value partOf(TileBuilder &b, mlir::Value tile, unsigned axis,
                   int64_t start, int64_t count, int64_t step = 1);

} // namespace tilewright::asctile
