// Generates matrix products.

#pragma once

#include "Native/Vectorize/Emitter.h"

namespace tilewright::native {

/// A store that can run piece by piece.
struct Epilogue {
  Tile tile;
  View destination;
  /// All that it writes.
  Box box;
  /// The product, or the loop around it, that the store has moved into.
  mlir::Operation *producer = nullptr;
  bool isLastUse = false;

  void run(Emitter &e, const Box &part) const {
    e.copy(tile, destination, part);
  }
};

struct Product {
  Tile lhs, rhs;
  /// From `allocateProduct`.
  Tile result;
  bool isHF32 = false;
  /// Whether to add to the result, or to overwrite it.
  bool accumulates = false;
  /// If `isFirst`, the result is not yet set, and every row starts as this.
  std::optional<View> startRow = std::nullopt;
  Condition isFirst = true;
  /// If `isFinal`, this runs on each strip of rows while it is still in cache.
  std::optional<Epilogue> epilogue = std::nullopt;
  Condition isFinal = true;
  /// The part that has to be computed, which `multiply` finds: the rest adds
  /// only zeros.
  struct {
    Index rows, columns, depth;
  } extents = {};
};

/// Fails, with a diagnostic, on a product that the legality pass would refuse.
mlir::LogicalResult checkProduct(mlir::Operation *op);

/// Memory for a product, laid out as the micro-kernels need it.
Tile allocateProduct(Emitter &e, mlir::RankedTensorType type);
/// A view of the result's shape whose rows are all `bias`, or zeros if null.
View makeStartRow(Emitter &e, const Tile &result, const Tile &bias);
void fillRows(Emitter &e, const Tile &result, const View &startRow);
/// What the product is added to.
View addendOf(Emitter &e, const Product &product);

void multiply(Emitter &e, Product product);

void multiplyInRegisters(Emitter &e, const Product &product);
/// Whether the product is quicker with B read in place than with B packed.
bool suitsDotProducts(const Product &product);
void multiplyByDotProducts(Emitter &e, const Product &product);
void multiplyInZA(Emitter &e, const Product &product);
/// Whether the epilogue stores the result as it is, and nothing else reads it.
bool isOnlyCopiedOut(const Product &product);
/// Runs the epilogue, if it is due, on a part of the result.
void finishStrip(Emitter &e, const Product &product, Box strip);

} // namespace tilewright::native
