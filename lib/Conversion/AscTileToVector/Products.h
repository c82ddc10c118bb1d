// Generates matrix products.

#pragma once

#include "Conversion/AscTileToVector/Emitter.h"

namespace tilewright::native {

/// A store that can run piece by piece.
struct Epilogue {
  /// All that it writes.
  Box box;
  std::function<void(const Box &)> run;
};

struct Product {
  Tile lhs, rhs;
  /// From `allocateProduct`.
  Tile result;
  bool isHF32 = false;
  /// Whether to add to the result, or to overwrite it.
  bool accumulates = false;
  /// If `isFinal`, this runs on each strip of rows while it is still in cache.
  std::optional<Epilogue> epilogue = std::nullopt;
  Test isFinal = 1;
};

/// Fails, with a diagnostic, on a product that the legality pass would refuse.
mlir::LogicalResult checkProduct(mlir::Operation *op);

/// Memory for a product, laid out as the micro-kernels need it.
Tile allocateProduct(Emitter &e, mlir::RankedTensorType type);
/// Fills each row with `bias`, or with zeros if that is null.
void initializeProduct(Emitter &e, const Tile &result, const Tile &bias);

void multiply(Emitter &e, Product product);

/// The part of a product that has to be computed: the rest adds only zeros.
struct Extents {
  Int rows, columns, depth;
};

void multiplyInRegisters(Emitter &e, const Product &product, Extents extents);
void multiplyInZA(Emitter &e, const Product &product, Extents extents);
/// Runs the epilogue, if it is due, on a part of the result.
void finishStrip(Emitter &e, const Product &product, Box strip);

} // namespace tilewright::native
