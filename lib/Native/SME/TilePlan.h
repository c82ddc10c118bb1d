// Decides where each tile value lives, while tiles are still values.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::sme {

/// Where one op finds its tile operand, and leaves its tile result.
struct Placement {
  /// The tile that it works on, or fills. An op on a spilled value has none if
  /// ZA is full there, nor has any op if no choice matters.
  std::optional<unsigned> tile;
  /// The stack slots of those that are spilled.
  mlir::Value operandSlot, resultSlot;
};
using TilePlan = llvm::DenseMap<mlir::Operation *, Placement>;

/// Adds the copies that make updates in place safe, and with `place` chooses
/// tiles and spills. A function that names tile ids itself is never placed.
mlir::FailureOr<TilePlan> planTiles(mlir::func::FuncOp function, bool place);

} // namespace tilewright::sme
