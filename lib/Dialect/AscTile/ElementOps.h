// The ops of `asctile` that reach global memory element by element.

#pragma once

#include "Dialect/AscTile/AscTile.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/ElementOps.h.inc"

namespace tilewright::asctile {

/// On a `load_elements`: reading what lies between its elements does no harm.
inline constexpr llvm::StringLiteral kMayReadSpan = "asctile.may_read_span";
/// On an `atomic_rmw` of one element: outside the array it is a fault.
inline constexpr llvm::StringLiteral kIsUnclipped = "asctile.is_unclipped";

inline constexpr llvm::StringLiteral kOffsetIsOutside =
    "out of bounds: an offset lies outside the array";

/// What `load_elements` and `store_elements` share.
struct ElementAccess {
  /// Nothing for any other op.
  static std::optional<ElementAccess> of(mlir::Operation *op);

  /// The elements that one index stands for.
  int64_t runLength() const {
    return shapeOf(data).back() / shapeOf(indices->get()).back();
  }
  bool hasRuns() const { return count || runLength() > 1; }

  GlobalAccessOpInterface op;
  mlir::Value global, start, data, count;
  mlir::OpOperand *indices;
  /// Empty, or the mask.
  mlir::MutableOperandRange masks;
  mlir::Value mask;
  std::optional<AtomicKind> kind;
};

/// How `op` combines a tile with memory, if it does.
std::optional<AtomicKind> tileAtomicKindOf(mlir::Operation *op);

} // namespace tilewright::asctile
