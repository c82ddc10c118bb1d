// How a launch's arrays lie in memory, and copies that lie in the same way.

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

std::vector<ArrayGroup> tilewright::groupArrays(ArrayRef<Parameter> parameters,
                                                ArrayRef<Argument> arguments) {
  SmallVector<std::pair<char *, size_t>> starts;
  for (auto [index, argument] : enumerate(arguments))
    if (argument.isArray)
      starts.emplace_back(static_cast<char *>(argument.data), index);
  sort(starts);

  std::vector<ArrayGroup> groups;
  for (auto [start, index] : starts) {
    if (groups.empty() || start >= groups.back().begin + groups.back().bytes)
      groups.push_back({start});
    ArrayGroup &group = groups.back();
    const Argument &array = arguments[index];
    group.bytes = std::max(group.bytes, group.offsetOf(array) + array.bytes);
    group.isWritten |= parameters[index].isWritten;
    group.indices.push_back(index);
  }
  return groups;
}

Expected<ArgumentCopies> ArgumentCopies::of(ArrayRef<Parameter> parameters,
                                            ArrayRef<Argument> arguments) {
  ArgumentCopies copies{arguments, {}};
  for (const ArrayGroup &group : groupArrays(parameters, arguments)) {
    if (!group.isWritten)
      continue;
    HostArray &copy = copies.memory.emplace_back();
    if (Error error = HostArray::zeros(DType::I8, group.bytes).moveInto(copy))
      return error;
    std::copy_n(group.begin, group.bytes, copy.data());
    for (size_t i : group.indices) {
      Argument &array = copies.arguments[i];
      array.data = copy.data() + group.offsetOf(array);
      array.isWritable |= parameters[i].isWritten;
    }
  }
  return copies;
}
