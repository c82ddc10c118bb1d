// Arguments for a run that must leave the caller's arrays as they are.

#include "Launch/ArgumentCopies.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilewright;

Expected<ArgumentCopies> ArgumentCopies::of(ArrayRef<Parameter> parameters,
                                            ArrayRef<Argument> arguments) {
  auto beginOf = [&](size_t i) {
    return static_cast<char *>(arguments[i].data);
  };
  SmallVector<size_t> order;
  for (auto [index, argument] : enumerate(arguments))
    if (argument.isArray && argument.bytes > 0)
      order.push_back(index);
  sort(order, [&](size_t a, size_t b) { return beginOf(a) < beginOf(b); });

  ArgumentCopies copies{arguments, {}};
  for (ArrayRef<size_t> rest = order; !rest.empty();) {
    char *begin = beginOf(rest[0]), *end = begin + 1;
    ArrayRef<size_t> group = rest.take_while([&](size_t i) {
      if (beginOf(i) >= end)
        return false;
      end = std::max(end, beginOf(i) + arguments[i].bytes);
      return true;
    });
    rest = rest.drop_front(group.size());
    if (none_of(group, [&](size_t i) { return parameters[i].isWritten; }))
      continue;
    HostArray &copy = copies.memory.emplace_back();
    if (Error error = HostArray::zeros(DType::I8, end - begin).moveInto(copy))
      return error;
    std::copy(begin, end, copy.bytes().data());
    for (size_t i : group)
      copies.arguments[i].data = copy.bytes().data() + (beginOf(i) - begin);
  }
  return copies;
}
