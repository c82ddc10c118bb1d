// How values pass through loops and branches, with each state of an accumulator
// as a value of its own.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>

namespace tilewright::native {

/// One value that a loop or branch carries.
struct Join {
  struct Sender {
    /// The owner itself or a terminator.
    mlir::Operation *op;
    mlir::Value value;
  };
  struct Receiver {
    /// The block that starts with the value; null for a result.
    mlir::Block *block;
    mlir::Value value;
  };

  mlir::Operation *owner;
  llvm::SmallVector<Sender, 2> senders;
  llvm::SmallVector<Receiver, 2> receivers;
};

/// While this lives, the kernel holds a marker for each state of an accumulator
/// but its first, and one for each result that `widen` has promised.
class Flow {
public:
  explicit Flow(mlir::func::FuncOp kernel);
  Flow(const Flow &) = delete;
  ~Flow();

  /// `operand` itself, or the state in which `user` finds that accumulator.
  mlir::Value read(mlir::Operation *user, mlir::Value operand) const;
  /// The accumulator that `value` is a state of, or null.
  mlir::Value accumulatorOf(mlir::Value value) const;
  /// The op that computes a value; for a state, the `matmul_acc`.
  mlir::Operation *producerOf(mlir::Value value) const;
  /// The join that `value` is received from, or null.
  const Join *joinOf(mlir::Value value) const {
    return receivers.lookup(value);
  }
  /// The values that `op` computes, or the state that it leaves.
  llvm::SmallVector<mlir::Value> resultsOf(mlir::Operation *op) const;

  /// Makes the join's owner carry one more value, and returns that value's
  /// join. Each sender passes a stand-in as its last operand, to be replaced.
  Join widen(const Join &join, mlir::Type type);

  std::deque<Join> joins;

private:
  /// For each accumulator, its state.
  using States = llvm::MapVector<mlir::Value, mlir::Value>;

  void trace(mlir::Block &block, States &states);
  void traceRegions(mlir::Operation *op, States &states);
  mlir::Value mark(mlir::OpBuilder builder, mlir::Value accumulator);

  llvm::DenseMap<std::pair<mlir::Operation *, mlir::Value>, mlir::Value> reads;
  llvm::DenseMap<mlir::Value, const Join *> receivers;
  llvm::DenseMap<mlir::Value, mlir::Operation *> updates;
  llvm::SetVector<mlir::Operation *> markers;
  llvm::MapVector<mlir::Operation *, llvm::SmallVector<mlir::Value>> promised;
};

} // namespace tilewright::native
