// Finds out, before a launch, whether it would pass the end of an array.
// Nothing on a device would notice. `launch.h` repeats the kernel's loops and
// index arithmetic with these parts, and leaves out its data.

#pragma once

#include "signature.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace tilewright_project {

/// Every integer is held sign-extended from its `bits`, so that true is -1.
inline int64_t wrap(uint64_t value, int bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

inline uint64_t unsignedOf(int64_t value, int bits) {
  return static_cast<uint64_t>(value) << (64 - bits) >> (64 - bits);
}

inline uint64_t quotient(int64_t a, int64_t b) {
  return b == 0 ? 0 : b == -1 ? 0 - static_cast<uint64_t>(a) : a / b;
}

inline int64_t remainderOf(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

/// The sign of what `quotient` drops.
inline int dropped(int64_t a, int64_t b) {
  return remainderOf(a, b) == 0 ? 0 : (a < 0) == (b < 0) ? 1 : -1;
}

/// A loop's next index, which stops at `end` so that it cannot overflow.
inline int64_t nextIndex(int64_t index, int64_t step, int64_t end) {
  return unsignedOf(end, 64) - index > unsignedOf(step, 64) ? index + step
                                                            : end;
}

/// A global tensor of the kernel. Positions are doubles, which cannot overflow
/// and are exact for any that an array has.
template <size_t Rank>
class View {
public:
  using Indices = std::array<int64_t, Rank>;

  /// Without `pitches`, which end in 1, the view is dense.
  View(const Value *arguments, int parameter, size_t elementBytes,
       int64_t offset, const Indices &sizes, const Indices &pitches = {})
      : overrun{parameter, 0}, count(arguments[parameter].bytes / elementBytes),
        offset(offset), sizes(sizes) {
    double dense = 1;
    for (size_t axis = Rank; axis-- > 0; dense *= sizes[axis])
      strides[axis] = pitches.back() ? pitches[axis] : dense;
    fits = holdsWindow({}, sizes);
  }

  bool holdsWindow(const Indices &origin, const Indices &shape) {
    double first = offset, last = offset;
    for (size_t axis = 0; axis < Rank; ++axis) {
      double low = std::max<double>(origin[axis], 0);
      double high =
          std::min<double>(double(origin[axis]) + shape[axis], sizes[axis]);
      if (high <= low)
        return true;
      double start = low * strides[axis], end = (high - 1) * strides[axis];
      first += std::min(start, end);
      last += std::max(start, end);
    }
    return holds(first) && holds(last);
  }

  /// Unlike a window, an element is not clipped to the view.
  bool holdsElement(const Indices &index) {
    double element = offset;
    for (size_t axis = 0; axis < Rank; ++axis)
      element += index[axis] * strides[axis];
    return holds(element);
  }

  /// Whether the whole view lies in the array, and so every window of it.
  bool fits;
  /// What the last test that failed found.
  Overrun overrun;

private:
  bool holds(double element) {
    if (0 <= element && element < count)
      return true;
    overrun.element = element;
    return false;
  }

  double count, offset;
  Indices sizes;
  std::array<double, Rank> strides;
};

} // namespace tilewright_project
