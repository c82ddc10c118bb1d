// Sets of a tile's lanes, as affine functions that are not negative on them.

#pragma once

#include "Dialect/AscTile/AscTile.h"

namespace tilewright::native {

/// A sum of multiples of a lane's coordinates and of run-time scalars.
struct Affine {
  Affine(int64_t constant = 0) : constant(constant) {}
  static Affine of(mlir::OpFoldResult scalar);
  /// The coordinate along `axis`, which is plain 0 on an axis of size 1.
  static Affine lane(llvm::ArrayRef<int64_t> shape, size_t axis);

  int64_t slope(size_t axis) const {
    return axis < slopes.size() ? slopes[axis] : 0;
  }
  /// Whether it is the same in every lane.
  bool isUniform() const { return slopes.empty(); }
  /// Its least value along one axis, or in the whole tile.
  Affine leastAlong(llvm::ArrayRef<int64_t> shape, size_t axis) const;
  Affine least(llvm::ArrayRef<int64_t> shape) const;
  /// Its value at a lane whose coordinates are functions themselves.
  Affine at(llvm::ArrayRef<Affine> coordinates) const;

  friend Affine operator+(Affine a, const Affine &b);
  friend Affine operator*(Affine a, int64_t factor);
  friend Affine operator-(const Affine &a, const Affine &b) {
    return a + b * -1;
  }
  friend bool operator==(const Affine &a, const Affine &b);

  /// Neither list has a zero at its end.
  llvm::SmallVector<int64_t, 2> slopes;
  llvm::SmallVector<std::pair<mlir::Value, int64_t>, 2> terms;
  int64_t constant;
};

/// The lanes where none of the functions is negative.
using LaneSet = llvm::SmallVector<Affine, 0>;

/// The shape of a tile. A scalar counts as a tile of one element.
llvm::ArrayRef<int64_t> lanesOf(mlir::Value value);

/// The lanes below `count` along `axis`; all lanes if `count` is null.
LaneSet below(llvm::ArrayRef<int64_t> shape, size_t axis, mlir::Value count);

/// The size of an axis of a global tensor, as a value that `user` can see.
mlir::OpFoldResult sizeOf(mlir::Value global, size_t axis,
                          mlir::Operation *user);
/// The lanes of its tile that a transfer or a copy moves. The indexed axis of a
/// gather or scatter is bounded by the count alone.
LaneSet movedLanes(mlir::Operation *op);

/// Whether each lane of the result is made from one lane of each operand, whose
/// place does not depend on data.
bool isLaneWise(mlir::Operation *op);
/// For such an op, a function of the lanes of `operand` as one of the result's
/// lanes. It is nowhere greater, and `isExact` is cleared if it may be less.
Affine follow(mlir::Operation *op, mlir::Value operand, const Affine &function,
              bool *isExact = nullptr);
Affine reshape(const Affine &function, llvm::ArrayRef<int64_t> from,
               llvm::ArrayRef<int64_t> to, bool *isExact = nullptr);
/// Each coordinate of a lane of `from` that is broadcast to `to`.
llvm::SmallVector<Affine> broadcastFrom(llvm::ArrayRef<int64_t> from,
                                        llvm::ArrayRef<int64_t> to);

/// Bounds that hold in every lane where `mask` equals `outcome`.
LaneSet impliedBy(mlir::Value mask, bool outcome);

} // namespace tilewright::native
