// Assertions on a loop's counter, which must outlive a change of its steps.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::asctile {

/// Whether `op` is an assertion that needs nothing of `loop` but counters and
/// scalar arithmetic.
bool isCounterCheck(mlir::Operation *op, mlir::scf::ForOp loop);
/// Moves all those to a copy of the loop, in front of it, that does nothing
/// else.
void setChecksApart(mlir::scf::ForOp loop);

} // namespace tilewright::asctile
