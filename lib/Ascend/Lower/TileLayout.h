// How a tile lies in UB.

#pragma once

#include "mlir/IR/BuiltinTypes.h"

namespace tilewright::asclower {

/// Rows of the last axis, `pitch` elements apart. Padding holds anything.
struct TileLayout {
  TileLayout(llvm::ArrayRef<int64_t> shape, mlir::Type element,
             int64_t pitch = 0);
  static TileLayout of(mlir::Value tile) { return of(tile.getType()); }
  static TileLayout of(mlir::Type tile);

  /// The same shape with no padding, or with just enough to align each row.
  TileLayout dense() const { return {shape, element}; }
  TileLayout aligned() const;
  /// `aligned`, unless its rows already are.
  TileLayout withAlignedRows() const {
    return hasAlignedRows() ? *this : aligned();
  }

  /// In elements, padding included.
  int64_t size() const { return rows * pitch; }
  bool isDense() const { return pitch == width; }
  /// Whether every row starts a block.
  bool hasAlignedRows() const;
  llvm::SmallVector<int64_t> strides() const;

  llvm::SmallVector<int64_t> shape;
  mlir::Type element;
  int64_t rows;
  int64_t width;
  int64_t pitch;
};

} // namespace tilewright::asclower
