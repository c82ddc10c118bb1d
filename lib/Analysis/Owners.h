// The op that a value or a use belongs to, when regions count as their op.

#pragma once

#include "mlir/IR/OpDefinition.h"

namespace tilewright {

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

} // namespace tilewright
