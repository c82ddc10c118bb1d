// Decides where each tile value lives, while tiles are still values.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::sme {

struct TilePlan {
  /// The tile that each op works on, or fills. An op on a spilled value is
  /// absent if ZA is full there, and so is every op if no choice matters.
  llvm::DenseMap<mlir::Operation *, unsigned> tiles;
  /// The stack slot of each tile operand, and of each op's tile result, that is
  /// spilled.
  llvm::DenseMap<mlir::Operation *, mlir::Value> operandSlots, resultSlots;
};

/// Adds the copies that make updates in place safe, and with `place` chooses
/// tiles and spills. A function that names tile ids itself is never placed.
mlir::FailureOr<TilePlan> planTiles(mlir::func::FuncOp function, bool place);

} // namespace tilewright::sme
