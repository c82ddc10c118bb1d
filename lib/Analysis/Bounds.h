// The range and alignment of an integer, and arithmetic on them.

#pragma once

#include <cstdint>

namespace tilewright {

/// A closed range of signed numbers, and a divisor of every number in it.
///
/// The arithmetic is that of unlimited integers. `wrapTo` or `clampTo` then
/// says what becomes of a result that its type cannot hold.
struct Bounds {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
  /// Zero only for the number zero.
  uint64_t divisor = 1;
  /// Whether this rests on leaving out results that were too large.
  bool assumesNoOverflow = false;

  static Bounds exactly(int64_t number);
  static Bounds any(unsigned width);

  bool isConstant() const { return low == high; }
  bool isMultipleOf(int64_t unit) const { return divisor % unit == 0; }
  /// Whether `width` bits hold every result.
  bool fits(unsigned width) const;
  /// Of the low `width` bits.
  Bounds wrapTo(unsigned width) const;
  /// Of those results that `width` bits hold.
  Bounds clampTo(unsigned width) const;

  static Bounds add(Bounds a, Bounds b);
  static Bounds subtract(Bounds a, Bounds b);
  static Bounds multiply(Bounds a, Bounds b);
  /// Rounds toward zero. In every division, a divisor of zero gives zero.
  static Bounds divide(Bounds a, Bounds b);
  static Bounds divideDown(Bounds a, Bounds b);
  static Bounds divideUp(Bounds a, Bounds b);
  static Bounds divideUnsigned(Bounds a, Bounds b);
  static Bounds remainder(Bounds a, Bounds b);
  static Bounds remainderUnsigned(Bounds a, Bounds b);
  /// A count that is negative or too large shifts every bit out.
  static Bounds shiftLeft(Bounds a, Bounds count);
  static Bounds shiftRight(Bounds a, Bounds count);
  static Bounds mask(Bounds a, Bounds b);
  static Bounds min(Bounds a, Bounds b);
  static Bounds max(Bounds a, Bounds b);
  static Bounds either(Bounds a, Bounds b);
};

} // namespace tilewright
