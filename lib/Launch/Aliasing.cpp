// Reads the aliasing of a launch from its arrays' address ranges.

#include "tilewright/Launch/Aliasing.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilewright;

static bool overlap(const Argument &a, const Argument &b) {
  auto first = reinterpret_cast<uintptr_t>(a.data);
  auto second = reinterpret_cast<uintptr_t>(b.data);
  return a.isArray && b.isArray &&
         std::max(first, second) < std::min(first + a.bytes, second + b.bytes);
}

Aliasing Aliasing::of(ArrayRef<Argument> arguments) {
  Aliasing result;
  SmallVector<int, 16> &states = result.states;
  for (size_t i = 0; i < arguments.size(); ++i) {
    states.push_back(arguments[i].isArray ? kUnaliased : kUnknown);
    if (!arguments[i].strides.empty())
      result.strided.push_back(i);
    for (size_t j = 0; j < i; ++j) {
      if (!overlap(arguments[i], arguments[j]))
        continue;
      bool isSame = arguments[i].data == arguments[j].data &&
                    arguments[i].dtype == arguments[j].dtype;
      if (isSame && states[i] != kUnknown && states[j] != kUnknown) {
        states[i] = states[j] = states[j] == kUnaliased ? j : states[j];
        continue;
      }
      // One stray overlap spoils the whole of both groups.
      for (int group : {states[i], states[j]})
        if (group >= 0)
          llvm::replace(states, group, kUnknown);
      states[i] = states[j] = kUnknown;
    }
  }
  return result;
}

Aliasing Aliasing::none(ArrayRef<Parameter> parameters) {
  Aliasing result;
  for (const Parameter &parameter : parameters)
    result.states.push_back(parameter.isArray ? kUnaliased : kUnknown);
  return result;
}

std::string Aliasing::key() const {
  std::string text;
  for (auto [index, state] : enumerate(states))
    if (state != kUnknown)
      text += std::to_string(index) + ":" + std::to_string(state) + " ";
  for (unsigned index : strided)
    text += std::to_string(index) + ":strided ";
  return text;
}
