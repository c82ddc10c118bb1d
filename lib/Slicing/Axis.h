// Follows one axis through a group of ops, and narrows the group to a slice.

#pragma once

#include "Slicing/OpAxes.h"

#include "llvm/ADT/MapVector.h"

namespace tilewright::slicing {

/// An op that keeps an axis from being cut.
struct Obstacle {
  mlir::Operation *op = nullptr;
  /// A clause that follows the op's name: "needs the whole axis".
  std::string reason;
  /// The other side of a conflict, or null.
  mlir::Operation *other = nullptr;
};

/// Everything that must be cut together.
struct Axis {
  /// Past a reshape, a dimension on the axis may be a multiple of this.
  int64_t extent = 0;
  /// Slices must start at multiples of `granule`, and waste no padding at
  /// multiples of `preferredGranule`.
  int64_t granule = 1;
  int64_t preferredGranule = 1;
  /// Whether a slice may run past the end, given its `valid` count.
  bool canClip = true;

  llvm::MapVector<mlir::Operation *, OpAxis> ops;
  /// The values that shrink, and their dimension on the axis.
  llvm::MapVector<mlir::Value, unsigned> values;
  /// Uses of values from outside, which stay whole and are read by windows.
  llvm::SmallVector<OperandDim> inputs;
  /// Uses of constants and the like, which are made again at the slice's size.
  llvm::SmallVector<OperandDim> repeated;
  /// Uses, from outside, of values that shrink.
  llvm::SmallVector<OperandDim> outputs;
  llvm::SmallVector<Obstacle> obstacles;
  /// The ops behind a flip, whose results are cut from their far end.
  llvm::DenseSet<mlir::Operation *> mirrored;

  bool hasFlip() const;
  bool hasReduction() const;
  /// Whether every op gives whole results on a slice, and on the same one.
  bool isParallel() const { return !hasFlip() && !hasReduction(); }
};

using IsInside = llvm::function_ref<bool(mlir::Operation *)>;

/// Spreads `start`, an axis of `seed`, to producers and users alike, through
/// `scf` regions too, as far as `isInside` holds. It changes no IR, and does
/// not look at the order of memory accesses.
Axis traceAxis(mlir::Operation *seed, const OpAxis &start, IsInside isInside);

/// The same part of a dimension of `size` that lies on the axis.
Slice scaleSlice(TileBuilder b, const Axis &axis, const Slice &slice,
                 int64_t size);

/// Rewrites the ops of `axis`, in place, to work on `slice`, whose values must
/// dominate them. The axis must have no obstacles, and is stale afterwards.
/// Its outputs, and the partial results of reduced axes, are the caller's.
void narrow(const Axis &axis, const Slice &slice);

} // namespace tilewright::slicing
