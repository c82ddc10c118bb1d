// What the passes that move calls out of an iteration share.

#pragma once

#include "Analysis/GlobalOverlap.h"
#include "Ascend/Schedule/Buffers.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::ascendc {

/// What an op, with all that is nested in it, does to memory outside it.
struct Effects {
  explicit Effects(mlir::Operation *op);

  /// Whether it may write anywhere in the array of `window`.
  bool mayWriteArrayOf(const asctile::GlobalWindow &window) const;

  /// Roots of local tensors.
  llvm::SmallSetVector<mlir::Value, 2> reads, writes;
  llvm::SmallVector<asctile::GlobalWindow, 0> loads, stores;
  llvm::SmallSetVector<mlir::Value, 2> storedPointers;
  PipeSet pipes = 0;
  /// It does more than that: switches a mode, or prints, say.
  bool isOpaque = false;
  /// It may wait for another core, whose stores then count too.
  bool meetsOtherCores = false;
  /// The scalar pipe reads UB, so it waits for the pipe that wrote there.
  bool stallsIssue = false;
};

enum class Motion : uint8_t {
  /// Before the loop: they make the same buffers in every iteration.
  OutOfLoop,
  /// Into the iteration before: they may use the loop's counter, and the rest
  /// of the body may go on to write their buffers.
  OneIteration,
};

/// The ops of a loop's body that make some of its buffers from nothing that the
/// loop changes, and so may run earlier.
class Producers {
public:
  /// `accepts` sees each op that has effects, in order; those it refuses stay.
  Producers(mlir::scf::ForOp loop, Motion motion,
            llvm::function_ref<bool(const Effects &)> accepts);

  /// The buffers that they make and that the rest of the body reads.
  llvm::SmallVector<LocalTensorAutoOp> results() const;
  /// Leaves `result`, and all that depends on it, to the body.
  void exclude(LocalTensorAutoOp result);
  /// Those that `results` need, allocations and arithmetic too, in order.
  llvm::SmallVector<mlir::Operation *> ops() const;

private:
  void settle();
  bool isMovable(mlir::Operation *op) const;
  bool hasMovableOperands(mlir::Operation *op) const;
  /// The ops of the body that use `buffer`.
  llvm::SmallVector<mlir::Operation *> usersOf(mlir::Value buffer) const;

  mlir::Block *body;
  Motion motion;
  llvm::DenseSet<mlir::Value> written;
  llvm::DenseMap<mlir::Operation *, Effects> effects;
  llvm::DenseSet<mlir::Operation *> movable;
};

/// Moves the builder under a test that `loop` runs at least once.
void enterIfLoopRuns(mlir::OpBuilder &builder, mlir::scf::ForOp loop);

} // namespace tilewright::ascendc
