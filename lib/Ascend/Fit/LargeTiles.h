// Rewrites that let large tiles be cut where the kernel as written does not.
// Those that take a kernel tell whether they changed it.

#pragma once

#include "Slicing/Axis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace tilewright::slicing {

/// Whether `value` is a tile that takes too much of UB to stay whole.
bool isLarge(mlir::Value value);
int64_t leastLargeBytes(mlir::Value value);

//===- Keeping a tile in a workspace --------------------------------------===//

bool canSpill(mlir::Value tile);
/// Stores an op's result where it is made, and loads it in front of each user
/// but those that `keeps` picks. With none, a `concat` is stored part by part.
void spill(mlir::Value tile, IsInside keeps = {});
/// Spills each large tile of UB. No loop or branch then carries one, and
/// nothing ties two ops to one loop over slices, so a kernel fits if each op
/// can be cut. Element-wise ops stay with their only user.
bool spillTiles(mlir::func::FuncOp kernel);

//===- Making a tile again ------------------------------------------------===//

/// Whether `tile` has too many elements to keep, and an op that can run again.
bool canRemake(mlir::Value tile);
/// The ops that make `tile` from what is kept, or is in `made`, in order.
llvm::SetVector<mlir::Operation *> findChain(mlir::Value tile,
                                             const mlir::IRMapping &made = {});
/// Whether its chain takes longer than a store and a load would.
bool isCostly(mlir::Value tile);
/// Copies the chain of `use` in front of its user, as far as `made` lacks it.
/// A load whose memory may have changed by then is spilled.
mlir::Value remake(mlir::OpOperand &use, mlir::IRMapping &made);
/// Products that share a tile of L1 would have to be cut together.
bool giveProductsOwnOperands(mlir::func::FuncOp kernel);

//===- Ops that need a long axis whole ------------------------------------===//

/// Builds a softmax or a norm of long rows from reductions.
bool expandLongRows(mlir::func::FuncOp kernel);
/// For a window or a slice of a large tile, makes only the part that is taken.
/// Tiles that are joined along a long axis meet in a workspace.
bool freeLongAxes(mlir::func::FuncOp kernel);
/// Cuts the source of each `reindex` whose indices are large as well. That
/// frees no memory until the indices are cut too, so the search would never
/// choose it.
bool cutLongSources(mlir::func::FuncOp kernel, bool onlyByRows);

/// In `x - x.max()`, all of `x` must be seen before any of it is used again, so
/// no one loop over slices can hold both steps. This frees the long axes, and
/// gives each pass loads and arithmetic of its own, or else a spilled tile.
/// With `sharePasses`, steps that do not wait for each other take one pass.
bool takeInPasses(mlir::func::FuncOp kernel, bool sharePasses);

} // namespace tilewright::slicing
