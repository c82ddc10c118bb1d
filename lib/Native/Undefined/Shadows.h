// Builds the code that finds a value's undefined lanes.
//
// The *shadow* of a value is a tile of i32 in its shape: 0 in a defined lane,
// and otherwise the number of an origin. Shadows are computed only under a
// guard, which is false whenever scalars show that all is well.

#pragma once

#include "Analysis/Index.h"
#include "Native/Undefined/Doubts.h"
#include "Transforms/TileBuilder.h"

namespace tilewright::native {

/// The greatest element of a tile of i32.
mlir::Value greatest(asctile::TileBuilder &b, mlir::Value tile);
/// Which of `indices` are below `low`, or not below `end`.
mlir::Value isOutside(asctile::TileBuilder &b, mlir::Value indices, Index low,
                      Index end);

/// The flags and shadows that outlive one guard: those that loops and branches
/// carry, and those of checkpoints. Each is built when it is first asked for.
class KeptShadows {
public:
  /// `shadow` is meaningless while `isClear` is true.
  struct Kept {
    mlir::Value isClear, shadow;
  };

  KeptShadows(Flow &flow, DoubtAnalysis &analysis);

  /// The value of a uniform function, in 64 bits.
  Index evaluate(asctile::TileBuilder &b, const Affine &uniform);
  /// An i1 that is true only if `doubts` spare every lane.
  mlir::Value isClear(asctile::TileBuilder &b, const Doubts &doubts,
                      llvm::ArrayRef<int64_t> shape);
  /// For a checkpoint, or a value that is received from a join.
  Kept of(mlir::Value value);
  /// A copy of an accumulator in one of its states.
  mlir::Value snapshot(mlir::Value state);
  /// Builds all that has been asked for.
  void finish();

  Flow &flow;
  DoubtAnalysis &analysis;

private:
  mlir::Value flagOf(mlir::Value value);
  void carry(const Join &join);
  Kept keep(mlir::Value value, mlir::Operation *before, bool isOwnCheckpoint);

  BoundsAnalysis bounds;
  llvm::DenseMap<mlir::Value, Kept> kept;
  llvm::DenseMap<mlir::Value, mlir::Value> flags, snapshots;
  /// A checkpoint's shadow goes before this op: after the value's flag and
  /// snapshot, and before every check that uses it.
  llvm::DenseMap<mlir::Value, mlir::Operation *> anchors;
  std::vector<std::function<void()>> pending;
};

/// Builds shadows at one place, from those that are kept.
class ShadowBuilder {
public:
  ShadowBuilder(KeptShadows &kept, mlir::Operation *before)
      : b(before), kept(kept), flow(kept.flow), analysis(kept.analysis) {}

  /// Null if the value is surely defined.
  mlir::Value shadowOf(mlir::Value value);
  /// That from the shadows of the operands, even for a checkpoint.
  mlir::Value derive(mlir::Value value);
  /// The value as a tile in UB. Element-wise ops are repeated here, so that the
  /// kernel's own need not be stored for the check's sake.
  mlir::Value dataOf(mlir::Value value);
  /// `shadow` with 0 outside `bounds`, each of which has at most one slope.
  mlir::Value confine(mlir::Value shadow, const LaneSet &bounds);
  /// `shadow` with 0 where `mask`, which is broadcast, is true.
  mlir::Value clearWhere(mlir::Value mask, mlir::Value shadow);

  asctile::TileBuilder b;

private:
  using Shadows = llvm::ArrayRef<mlir::Value>;

  mlir::Value repeat(mlir::Value value, int depth);
  mlir::Value full(llvm::ArrayRef<int64_t> shape, int64_t number);
  mlir::Value merge(Shadows shadows, llvm::ArrayRef<int64_t> shape);
  mlir::Value spreadAlong(mlir::Value shadow, size_t axis);
  mlir::Value isInside(llvm::ArrayRef<int64_t> shape, const LaneSet &bounds);

  /// These take a shadow for each data operand, at least one of them not null.
  mlir::Value propagate(mlir::Operation *op, mlir::Value result, Shadows given);
  mlir::Value throughChoice(mlir::Operation *op, Shadows given);
  mlir::Value throughBits(mlir::Operation *op, Shadows given);
  mlir::Value throughRows(mlir::Operation *op, mlir::Value result,
                          Shadows given);
  mlir::Value throughCopy(mlir::Operation *op, mlir::Value source);
  mlir::Value throughSameOp(mlir::Operation *op, Shadows given);
  /// The mask of the lanes that an origin leaves undefined.
  mlir::Value spoiledBy(mlir::Operation *op, mlir::Value result);

  KeptShadows &kept;
  Flow &flow;
  DoubtAnalysis &analysis;
  llvm::DenseMap<mlir::Value, mlir::Value> shadows, repeated;
};

} // namespace tilewright::native
