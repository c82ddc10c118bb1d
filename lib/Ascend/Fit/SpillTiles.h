// Keeps large tiles in global memory between the ops that make and use them.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::slicing {

/// Stores each large tile of UB to a workspace where it is made, and loads it
/// in front of each user. No loop or branch then carries one, and nothing ties
/// two ops to one loop over slices, so a kernel fits if each op can be cut.
/// Element-wise ops stay with their only user.
///
/// Tells whether it changed the kernel.
bool spillTiles(mlir::func::FuncOp kernel);

} // namespace tilewright::slicing
