// Clips the window of an access to its global tensor.

#pragma once

#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {

/// One axis of a window. Elements `skip` to `skip + count` of it are moved.
struct ClippedAxis {
  int64_t extent;
  /// The tensor's, in elements.
  Index stride;
  Index skip;
  /// Zero or less if nothing is moved.
  Index count;

  bool isWhole() const { return count.is(extent); }
};

class GlobalAccess {
public:
  /// The window of a load, a store or a scalar access. An axis that is not
  /// `clipped` is taken to lie inside the tensor.
  GlobalAccess(Lowering &lower, asctile::GlobalAccessOpInterface op,
               bool clipped = true);
  /// A window given by its parts; `realShape` limits the trailing axes.
  GlobalAccess(Lowering &lower, mlir::Value global, mlir::ValueRange offsets,
               llvm::ArrayRef<int64_t> extents, mlir::ValueRange realShape = {},
               bool clipped = true);

  /// Whether any element is moved, and whether any is not.
  Condition movesAny() const;
  Condition isPartial() const;
  /// Tells the axes that their counts are positive: for use under `movesAny`.
  GlobalAccess assumingAny() const;
  /// A pointer `elements` past the first element moved.
  mlir::Value pointer(Index elements = 0) const;
  /// Whether rows are known not to overlap or run backwards.
  bool isDense() const { return strides.empty(); }

  /// One for each dimension of the tensor.
  llvm::SmallVector<ClippedAxis> axes;

private:
  Lowering *lower;
  mlir::Value global;
  mlir::Value base;
  llvm::SmallVector<mlir::Value> sizes, strides, offsets;
  /// The element of the tensor at which each axis starts to move.
  llvm::SmallVector<Index> firsts;
};

} // namespace tilewright::asclower
