// When the iterations of a loop may be dealt out anew, or done together.

#pragma once

#include "Slicing/Axis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::asctile {

/// `c` if `loop` goes from `block_idx * c` in steps of `block_num * c`.
std::optional<int64_t> strideAmongBlocks(mlir::scf::ForOp loop);

/// Whether no result depends on the order of the loop's iterations.
bool areIndependent(mlir::scf::ForOp loop);
/// Whether none depends on which block runs an iteration either.
bool canChangeBlocks(mlir::scf::ForOp loop);

/// What is computed from `value`, and itself.
llvm::DenseSet<mlir::Value> dependentsOf(mlir::Value value);

/// One step of `coordinate` by `unit` moves the loop's windows on by their own
/// size, along an axis of its first store.
struct Direction {
  mlir::Value coordinate;
  int64_t unit = 1;
  unsigned axis = 0;
};

/// Finds the axis of each direction, if iterations differ in nothing else. Then
/// longer tiles do the work of several, after `setChecksApart`. The loop must
/// have `areIndependent`. `positive`, if set, is taken to be so.
bool findAxes(mlir::scf::ForOp loop,
              llvm::MutableArrayRef<Direction> directions,
              mlir::Value positive = {});
slicing::Axis traceAxis(mlir::scf::ForOp loop, Direction direction);
void widen(mlir::scf::ForOp loop, Direction direction, int64_t factor);

} // namespace tilewright::asctile
