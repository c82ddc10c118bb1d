// Workspaces, and the hand-overs between cores that are built on them.
//
// A workspace is a global tensor that belongs to one block. Each has a hidden
// pointer argument of its own, so that no analysis confuses two of them, until
// `-ascendc-pack-workspace` merges those arguments. Its first axis is the slot.

#pragma once

#include "Dialect/AscTile/AscTile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::mixed {

/// On a workspace's `asctile.tensor`: one kind of core stores to it, and then
/// the other loads from it.
inline constexpr llvm::StringLiteral kHandOverAttrName = "asctile.hand_over";
/// On a hand-over: it lies in the memory of the core that loads from it. The
/// value is the number of rows that each vector core holds.
inline constexpr llvm::StringLiteral kOnChipAttrName = "asctile.on_chip_rows";

/// Adds a workspace of one slot, in the shape of `tile`, to `function`.
asctile::TensorOp createWorkspace(mlir::func::FuncOp function,
                                  mlir::Location loc,
                                  mlir::RankedTensorType tile);
void setSlotCount(asctile::TensorOp workspace, int64_t slots);

/// A view of a hand-over's `asctile.tensor`, and of its accesses.
struct HandOver {
  asctile::TensorOp tensor;
  /// In program order.
  llvm::SmallVector<asctile::GlobalAccessOpInterface, 1> stores;
  llvm::SmallVector<asctile::GlobalAccessOpInterface, 1> loads;

  /// Those within `root`, in the order of their first access.
  static std::vector<HandOver> collect(mlir::Operation *root);

  int64_t getSlotCount() const { return asctile::shapeOf(getGlobal())[0]; }
  mlir::Value getGlobal() const { return tensor->getResult(0); }
  bool isOnChip() const { return tensor->hasAttr(kOnChipAttrName); }
};

/// Whether `op` loads from or stores to a hand-over.
bool isHandOverAccess(mlir::Operation *op);

} // namespace tilewright::mixed
