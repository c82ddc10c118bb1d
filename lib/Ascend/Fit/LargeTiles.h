// Rewrites that let large tiles be cut where the kernel as written does not.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::slicing {

/// Whether `value` is a tile that takes too much of UB to stay whole.
bool isLarge(mlir::Value value);

/// In `x - x.max()`, all of `x` must be seen before any of it is used again, so
/// no one loop over slices can hold both steps. Once each step has loads and
/// arithmetic of its own, each can have a loop of its own. Every copy stands
/// beside its original, and so reads the same memory. For a subscript, as in
/// `x - x[0]`, the copy makes only the rows that are taken.
///
/// Tells whether it changed the kernel, and did so with at most `mostOps`
/// copies.
bool repeatOperands(mlir::func::FuncOp kernel, int64_t mostOps);

/// Stores each large tile of UB to a workspace where it is made, and loads it
/// in front of each user. No loop or branch then carries one, and nothing ties
/// two ops to one loop over slices, so a kernel fits if each op can be cut.
/// Element-wise ops stay with their only user.
///
/// Tells whether it changed the kernel.
bool spillTiles(mlir::func::FuncOp kernel);

} // namespace tilewright::slicing
