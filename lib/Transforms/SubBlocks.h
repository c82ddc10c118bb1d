// What every target must know of a kernel that tells its vector cores apart.

#pragma once

#include "Dialect/AscTile/AscTile.h"

namespace tilewright::asctile {

/// Whether `op` asks for the index or the number of the sub-blocks.
bool isSubBlockQuery(mlir::Operation *op);
/// Whether `value` may differ between the cores of one block.
bool variesBySubBlock(mlir::Value value);

/// Makes `get_block_idx` the launch's block on every core. A kernel that names
/// sub-blocks counts vector cores with it, so that is spelt out.
void spellOutBlockIndex(mlir::Operation *function);
/// Answers the queries within `root` that the number of sub-blocks decides.
void assumeSubBlocks(mlir::Operation *root, int64_t count);

std::optional<DistribMode> distribOf(mlir::Operation *op);
/// The dimension along which each vector core has half of the tile.
std::optional<unsigned> halvedDimension(std::optional<DistribMode> mode);

} // namespace tilewright::asctile
