// The slicing interface: which dimensions of an op's operands and results run
// along one axis, and how the op works on a part of it.

#pragma once

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace tilewright::slicing {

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
  /// `view` is null unless the op reads or writes global memory.
  GlobalRange global = {};
};

} // namespace tilewright::slicing

#include "Slicing/SlicingInterface.h.inc"

namespace tilewright::slicing {

/// The axes of any op; none for an op that cannot be sliced.
llvm::SmallVector<OpAxis> getAxes(mlir::Operation *op);

/// Attaches the interface to the ops of `asctile`, `hivm` and upstream.
void registerSlicingModels(mlir::DialectRegistry &registry);

} // namespace tilewright::slicing
