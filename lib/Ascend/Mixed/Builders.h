// Small pieces of tile IR that the passes for mixed kernels build.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Index.h"
#include "Dialect/AscTile/AscTile.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace tilewright::mixed {

/// On a global access that each vector core does a part of: the tensor's
/// dimension, the part's size and the whole's. Empty if the first does it all.
inline constexpr llvm::StringLiteral kPartAttrName = "asctile.sub_block_part";
/// On a function whose source tells its vector cores apart.
inline constexpr llvm::StringLiteral kExplicitAttrName =
    "asctile.explicit_sub_blocks";

class MixBuilder : public asctile::TileBuilder {
public:
  using TileBuilder::TileBuilder;

  mlir::Value integer(int64_t value, mlir::Type type = {});
  Index index(mlir::Value integer);
  /// By default in the index's own type, and a plain number as an `i32`.
  mlir::Value value(Index index, mlir::Type type = {});
  mlir::Value condition(Condition test) {
    return test.materialize(*this, getLoc());
  }
  Index subBlock();

  /// All of `source`, or its window at `offsets`, as a tile of `type`.
  mlir::Value window(mlir::Value source, mlir::RankedTensorType type,
                     mlir::ValueRange offsets = {});
  /// All of `source`, moved to `memory`.
  mlir::Value move(mlir::Value source, Memory memory);
  asctile::LoadOp load(mlir::Value global, mlir::RankedTensorType type,
                       mlir::ValueRange offsets);
  /// Where to store a tile so that its window at `offsets` fills slot 0.
  llvm::SmallVector<mlir::Value> placeWindow(mlir::ValueRange offsets);
  /// Stores the source of a `copy` or `copy_fixpipe`, converted as it converts.
  mlir::Operation *storeSourceOf(mlir::Operation *copy, mlir::Value global,
                                 mlir::ValueRange offsets);
};

/// These passes erase ops with no rewriter, so they keep no analysis.
inline Bounds offsetBounds(mlir::Value offset) {
  return BoundsAnalysis().ofOffset(offset);
}

/// The offsets of a `copy` or `copy_fixpipe`.
inline mlir::OperandRange copyOffsets(mlir::Operation *copy) {
  return copy->getOperands().drop_front();
}

/// The fixpipe starts at rows of L0C that are multiples of this. The pages
/// allow any row, but the debug build of the 950's header demands 256 bytes.
int64_t fixpipeRowGranule(mlir::Operation *op);

/// Whether the fixpipe can start at these offsets of a tile in L0C.
bool fixpipeCanStartAt(mlir::Operation *op, mlir::ValueRange offsets);

/// Puts `op`, which has no results, under a test of the sub-block.
void restrictToSubBlock(mlir::Operation *op, int64_t subBlock);

/// Does what the load or copy `producer` does once more, into UB. A load fills
/// what lies outside its tensor with zeros.
mlir::Value repeatIntoUB(mlir::Operation *producer);

inline int64_t bitsOf(mlir::Value tensor) {
  mlir::RankedTensorType type = asctile::typeOf(tensor);
  return type.getNumElements() * type.getElementTypeBitWidth();
}

} // namespace tilewright::mixed
