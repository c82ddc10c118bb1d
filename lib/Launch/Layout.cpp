// Which of the memory that a strided array spans is its own.

#include "Launch/Layout.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilewright;

std::vector<int64_t> tilewright::layoutOf(const Argument &array, int64_t unit) {
  struct Axis {
    int64_t stride, count;
    auto operator<=>(const Axis &) const = default;
  };
  SmallVector<Axis> given, merged{{1, unit}};
  for (auto [count, stride] : zip(array.shape, array.strides))
    if (count > 1)
      given.push_back({stride * unit, count});
  sort(given);
  for (auto [stride, count] : given) {
    Axis &inner = merged.back();
    if (stride % inner.stride == 0 && stride / inner.stride <= inner.count)
      inner.count += (count - 1) * (stride / inner.stride);
    else
      merged.push_back({stride, count});
  }

  std::vector<int64_t> layout;
  int64_t span = 1;
  for (auto [stride, count] : merged) {
    span += (count - 1) * stride;
    layout.insert(layout.begin(), {count, stride, span});
  }
  return layout;
}
