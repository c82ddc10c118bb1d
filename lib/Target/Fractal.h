// How the cube core's tiles lie in L1, L0A, L0B, L0C and BT. The layout follows
// from a tile's type and the chip alone, so any producer suits any consumer.

#pragma once

#include "Target/Chip.h"

#include "mlir/IR/BuiltinTypes.h"

namespace tilewright {

/// The side of the smallest square of fractals that the chip can transpose.
/// Matrices are padded to it on both axes. An i32 product has i8 operands, and
/// follows them.
int64_t squareSide(mlir::Type element);

/// The elements of a tile in a memory of the cube core, with its padding.
int64_t cubeStorageElements(mlir::RankedTensorType tile, Memory memory);

/// What `memory` holds for a tile of `element`: BT widens a bias to 32 bits.
mlir::Type cubeStorageElementType(mlir::Type element, Memory memory);

/// Whether the copy from L1 to `to` transposes fractals. L0B holds the
/// transpose of its tile, so there the ordinary operand does.
inline bool transposesFractals(Memory to, bool isTransposingCopy) {
  return isTransposingCopy != (to == Memory::L0B);
}

/// What a window of the L1 tile `source` must start at a multiple of, along
/// `dim`, to be copied to `to`.
int64_t windowGranule(mlir::RankedTensorType source, Memory to,
                      bool isTransposingCopy, unsigned dim);

/// A matrix cut into bands of rows, and each band into strips of columns. A
/// strip is row-major. NZ is a single band; ZZ has bands of one fractal.
struct FractalLayout {
  /// Both with their padding.
  int64_t rows;
  int64_t columns;
  int64_t bandRows;
  int64_t stripColumns;

  /// `tile` has rank 1 or 2. L0B is described as the transpose of its tile,
  /// since ZN is the NZ of that; a vector is one contiguous row.
  static FractalLayout of(mlir::RankedTensorType tile, Memory memory,
                          const Chip &chip);

  bool isOneBand() const { return bandRows == rows; }
  int64_t fractalElements() const { return kFractalRows * stripColumns; }
  /// In elements, from a fractal to the one below it and the one beside it.
  int64_t rowPitch() const {
    return isOneBand() ? fractalElements() : kFractalRows * columns;
  }
  int64_t stripPitch() const { return bandRows * stripColumns; }
};

} // namespace tilewright
