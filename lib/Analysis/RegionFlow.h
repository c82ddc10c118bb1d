// Where the arguments and results of loops and branches come from.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright {

/// Values that must have one type, and the operands that they come from.
struct RegionFlow {
  llvm::SmallVector<mlir::Value, 2> values;
  llvm::SmallVector<mlir::OpOperand *, 3> sources;
};

/// Has no sources unless `value` belongs to a finished loop or branch. Those of
/// a signed counter are the loop's bounds and step.
RegionFlow flowThroughRegions(mlir::Value value);
/// What an `scf` op carries, or yields from its regions.
llvm::SmallVector<RegionFlow> findCarried(mlir::Operation *op);

/// The loop whose counter `value` is, or null. MLIR's `getForInductionVarOwner`
/// takes a carried value for the counter too.
mlir::scf::ForOp loopCountedBy(mlir::Value value);

} // namespace tilewright
