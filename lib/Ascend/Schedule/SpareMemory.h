// Lets an optimisation spend memory, but never so much that a kernel overflows.

#pragma once

#include "Target/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::ascendc {

/// A copy of a function to go back to.
class Checkpoint {
public:
  explicit Checkpoint(mlir::func::FuncOp function)
      : function(function), original(function.clone()) {}

  /// Puts the function back as it was, if it no longer fits.
  void undoOverflow();

private:
  mlir::func::FuncOp function;
  mlir::OwningOpRef<mlir::func::FuncOp> original;
};

/// The bytes of each memory that are left once every buffer has its slots.
class SpareMemory {
public:
  explicit SpareMemory(mlir::func::FuncOp function);

  /// Takes `bytes` if they are there.
  bool take(Memory memory, int64_t bytes);

private:
  std::array<int64_t, size_t(Memory::Auto) + 1> spare = {};
};

} // namespace tilewright::ascendc
