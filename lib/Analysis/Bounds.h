// What is known of an integer before the kernel runs.

#pragma once

#include "mlir/IR/Value.h"

#include <cstdint>

namespace tilewright::ascendc {

/// On an integer parameter that gives a tensor's size: it is not negative.
inline constexpr llvm::StringLiteral kSizeAttrName = "ascendc.size";

/// A closed range, and a power of two that divides every value in it.
///
/// MLIR's range analysis allows for wrapping, and so knows nothing of
/// `block * width`. An offset that wraps is invalid, so here none does.
struct Bounds {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
  unsigned trailingZeros = 0;

  static Bounds exactly(int64_t value);
  static Bounds of(mlir::Value integer);

  static Bounds add(Bounds a, Bounds b);
  static Bounds subtract(Bounds a, Bounds b);
  static Bounds multiply(Bounds a, Bounds b);
  /// Rounds toward zero.
  static Bounds divide(Bounds a, Bounds b);
  static Bounds remainder(Bounds a, Bounds b);
  static Bounds min(Bounds a, Bounds b);
  static Bounds max(Bounds a, Bounds b);
  static Bounds either(Bounds a, Bounds b);
};

} // namespace tilewright::ascendc
