// Which tile ops must keep their order.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// Whether `op`, or an op inside it, may change `tile`. Only an accumulator
/// ever changes.
bool mayChange(mlir::Operation *op, mlir::Value tile);

/// Whether `tile` may change after `from` and before `to`, which it dominates.
bool mayChangeBetween(mlir::Value tile, mlir::Operation *from,
                      mlir::Operation *to);

/// Whether swapping two ops of one block may change a result, through global
/// memory, an accumulator or an unknown effect. Ops inside them count too.
/// Uses of each other's results do not.
bool mustKeepOrder(mlir::Operation *a, mlir::Operation *b);

} // namespace tilewright::asctile
