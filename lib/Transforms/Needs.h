// What some ops need through values and control flow, and erasing the rest.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright {

/// The values of the block of `op` that it, or an op inside it, uses.
llvm::SetVector<mlir::Value> inputsOf(mlir::Operation *op);
/// The values that `op` uses itself, as opposed to those that it only carries.
llvm::SmallVector<mlir::Value> consumedBy(mlir::Operation *op);
/// If a loop or branch carries `value`, all that enters or leaves in its place.
llvm::SmallVector<mlir::Value> carriedWith(mlir::Value value);
/// Rebuilds `op` with more results, which its regions must come to yield.
mlir::Operation *addResults(mlir::Operation *op, mlir::TypeRange types);
/// Rebuilds a loop or branch without the carried values that `isDropped` picks.
void stopCarrying(mlir::Operation *op,
                  llvm::function_ref<bool(mlir::Value)> isDropped);

class Needs {
public:
  /// Adds `op`, the ops around it, and the values that they consume.
  void add(mlir::Operation *op);
  /// Adds what the values so far need in turn. `isFollowed` sees each of them
  /// first, and may add more ops, or leave out the one that makes it.
  void close(llvm::function_ref<bool(mlir::Value)> isFollowed);

  bool needs(mlir::Operation *op) const { return ops.contains(op); }
  bool needs(mlir::Value value) const { return values.contains(value); }

  /// Afterwards nothing more may be asked.
  void eraseRest(mlir::func::FuncOp function) const;

private:
  void addValues(llvm::ArrayRef<mlir::Value> more);

  llvm::DenseSet<mlir::Operation *> ops;
  llvm::DenseSet<mlir::Value> values;
  llvm::SmallVector<mlir::Value> pending;
};

} // namespace tilewright
