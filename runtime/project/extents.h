// Finds out, before a launch, whether it would pass the end of an array.
// Nothing on a device would notice. `launch.h` repeats the kernel's loops and
// index arithmetic with these parts, and leaves out its data.

#pragma once

#include "signature.h"

#include <algorithm>
#include <array>

namespace tilewright_project {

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
