// Walks, queries and rewrites that apply to the ops of any dialect.

#pragma once

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tilewright {

/// The ops of one kind under `root`, inner before outer, so that a pass can
/// rewrite them freely.
template <typename Op = mlir::Operation *>
llvm::SmallVector<Op> collect(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// The same, in the order of the text: outer before inner.
template <typename Op = mlir::Operation *>
llvm::SmallVector<Op> collectInOrder(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk<mlir::WalkOrder::PreOrder>([&](Op op) { ops.push_back(op); });
  return ops;
}

/// Calls `visit` on each op of one kind under `root`, until it fails.
template <typename Op = mlir::Operation *>
mlir::LogicalResult tryEach(mlir::Operation *root, auto &&visit) {
  auto step = [&](Op op) { return mlir::WalkResult(visit(op)); };
  return mlir::failure(root->walk(step).wasInterrupted());
}

/// Whether `test` holds for `root` or for an op inside it.
inline bool anyWithin(mlir::Operation *root,
                      llvm::function_ref<bool(mlir::Operation *)> test) {
  return failed(tryEach(
      root, [&](mlir::Operation *op) { return mlir::failure(test(op)); }));
}

/// The op that has `value` as a result, or as an argument of one of its blocks.
inline mlir::Operation *ownerOf(mlir::Value value) {
  mlir::Operation *producer = value.getDefiningOp();
  return producer ? producer : value.getParentBlock()->getParentOp();
}

/// A terminator's operands belong to the op around it.
inline mlir::Operation *userOf(mlir::OpOperand &use) {
  mlir::Operation *user = use.getOwner();
  return user->hasTrait<mlir::OpTrait::IsTerminator>() ? user->getParentOp()
                                                       : user;
}

inline bool isParameter(mlir::Value value) {
  return llvm::isa_and_present<mlir::BlockArgument>(value) &&
         llvm::isa_and_present<mlir::FunctionOpInterface>(ownerOf(value)) &&
         value.getParentBlock()->isEntryBlock();
}

/// Null unless `value` is a function's parameter, and has this attribute.
inline mlir::Attribute parameterAttr(mlir::Value value, llvm::StringRef name) {
  if (!isParameter(value))
    return {};
  return llvm::cast<mlir::FunctionOpInterface>(ownerOf(value))
      .getArgAttr(llvm::cast<mlir::BlockArgument>(value).getArgNumber(), name);
}

inline void replace(mlir::Operation *op, mlir::ValueRange results) {
  op->replaceAllUsesWith(results);
  op->erase();
}

/// Erases what defines `value` if it is unused and has no lasting effect.
inline void eraseIfDead(mlir::Value value) {
  if (mlir::Operation *op = value.getDefiningOp(); op && isOpTriviallyDead(op))
    op->erase();
}

} // namespace tilewright
