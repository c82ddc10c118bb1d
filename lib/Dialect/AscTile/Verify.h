// Checks that the verifiers of several op families share.

#pragma once

#include "Dialect/AscTile/Tiles.h"

namespace tilewright::asctile {

inline mlir::LogicalResult verifySameElement(mlir::Operation *op, mlir::Value a,
                                             mlir::Value b) {
  mlir::Type first = getElementTypeOrSelf(a), second = getElementTypeOrSelf(b);
  if (first == second)
    return mlir::success();
  return op->emitOpError("needs one element type, but got ")
         << first << " and " << second;
}

/// `auto` goes with any location.
inline mlir::LogicalResult verifySameMemory(mlir::Operation *op, mlir::Value a,
                                            mlir::Value b) {
  Memory first = memoryOf(a), second = memoryOf(b);
  if (first == second || first == Memory::Auto || second == Memory::Auto)
    return mlir::success();
  return op->emitOpError("needs one location, but got ")
         << stringifyMemory(first) << " and " << stringifyMemory(second);
}

inline mlir::LogicalResult verifyAxis(mlir::Operation *op, uint32_t axis,
                                      mlir::Value tensor) {
  if (axis < typeOf(tensor).getRank())
    return mlir::success();
  return op->emitOpError("needs a dimension below the rank, ")
         << typeOf(tensor).getRank() << ", but got "
         << static_cast<int32_t>(axis);
}

inline mlir::LogicalResult verifyOneElement(mlir::Operation *op,
                                            mlir::Value value) {
  if (!isTile(value) || typeOf(value).getNumElements() == 1)
    return mlir::success();
  return op->emitOpError("needs a scalar or a one-element tile, but got ")
         << value.getType();
}

} // namespace tilewright::asctile
