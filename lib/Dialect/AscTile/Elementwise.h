// What passes know of an element-wise op: its row of Elementwise.def.

#pragma once

#include "mlir/IR/Operation.h"

namespace tilewright::asctile {

/// `Bits` are integers and `i1`. `Tested` are floats, of which it gives an
/// `i1`.
enum class Elements : uint8_t { Floats, Integers, Numbers, Bits, Tested };

/// Of a float result. Integer results are exact, and wrap.
enum class Accuracy : uint8_t {
  Exact,   ///< It needs no rounding, and is NaN only if an operand is.
  Rounded, ///< It is the exact value, rounded once.
  Close,   ///< It is within the tolerance of docs/targets.md.
};

struct ElementwiseRow {
  llvm::StringRef name;
  Elements elements;
  Accuracy accuracy;

  /// The row of `op`, or null.
  static const ElementwiseRow *of(mlir::Operation *op);
};

inline bool hasAccuracy(mlir::Operation *op, Accuracy accuracy) {
  const ElementwiseRow *row = ElementwiseRow::of(op);
  return row && row->accuracy == accuracy;
}

} // namespace tilewright::asctile
