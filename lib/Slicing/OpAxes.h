// Which dimensions of an op's operands and results run along one axis, and how
// the op works on a part of it. Every pass slices ops through these.

#pragma once

#include "Transforms/TileBuilder.h"

namespace tilewright::slicing {

using asctile::TileBuilder;

/// A part of an axis.
struct Slice {
  /// Where it starts: an index or an integer.
  mlir::Value offset;
  /// The extent of the narrowed values.
  int64_t size = 0;
  /// How many of its elements exist, from 0 to `size`; null means all. Only
  /// for an axis that `canClip`.
  mlir::Value valid = {};
  /// The length of the whole axis; `narrow` fills it in.
  int64_t extent = 0;
};

struct OperandDim {
  mlir::OpOperand *operand;
  unsigned dim;
  /// The op can read its slice straight out of the whole operand.
  bool takesWhole = false;
};

struct ValueDim {
  mlir::Value value;
  unsigned dim;
};

enum class AxisKind : uint8_t {
  Parallel,
  /// Each slice gives a partial result, and the results are combined.
  Reduced,
  /// Each slice adds to an accumulator, in place.
  Accumulated,
};

/// Where an axis runs in global memory: along `dim` of `view`, from `start`
/// (null for 0).
struct GlobalRange {
  mlir::Value view;
  unsigned dim = 0;
  mlir::Value start;
};

/// One axis of one op.
struct OpAxis {
  /// Operands of the op, and of its regions' terminators.
  llvm::SmallVector<OperandDim, 2> operands = {};
  /// Results and block arguments.
  llvm::SmallVector<ValueDim, 1> values = {};
  AxisKind kind = AxisKind::Parallel;
  /// Slices must start at multiples of this.
  int64_t granule = 1;
  /// Whether the op is harmless on a slice that runs past the end.
  bool canClip = true;
  /// Whether the results run the other way from the operands.
  bool mirrors = false;
  /// `view` is null unless the op reads or writes global memory.
  GlobalRange global = {};

  /// Its longest static dimension.
  int64_t size() const;
};

using Axes = llvm::SmallVector<OpAxis>;

/// The axes along which `op` can be cut. It needs all of any dimension that no
/// axis names.
Axes getAxes(mlir::Operation *op);
/// Adjusts offsets, counts and attributes so that `op` works on `slice`. The
/// values of the axis already have their new types.
void narrowOp(mlir::Operation *op, const OpAxis &axis, const Slice &slice);
/// Whether a user had better repeat `op` than keep its result.
bool isCheapToRepeat(mlir::Operation *op);

/// For an axis that is not parallel: the running value before the first slice.
mlir::Value startReduction(mlir::Operation *op, TileBuilder &b);
/// Makes the narrowed `op` fold its slice into `running`, and gives the next
/// running value.
mlir::Value continueReduction(mlir::Operation *op, mlir::Value running);
/// The result of `op`, given the running value after the last slice.
mlir::Value finishReduction(mlir::Operation *op, TileBuilder &b,
                            mlir::Value running);

} // namespace tilewright::slicing
