// Why a kernel must not be launched with some arguments.

#pragma once

#include "signature.h"

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>
#include <string>

namespace tilewright_project {

/// Arrays that are only read may overlap in any way.
inline std::string findForbiddenOverlap(const Signature &kernel,
                                        const std::vector<Value> &arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const Parameter &first = kernel.parameters[j],
                      &second = kernel.parameters[i];
      auto a = reinterpret_cast<uintptr_t>(arguments[j].data);
      auto b = reinterpret_cast<uintptr_t>(arguments[i].data);
      if ((!first.isWritten && !second.isWritten) ||
          std::max(a, b) >=
              std::min(a + arguments[j].bytes, b + arguments[i].bytes))
        continue;
      bool isOneGroup = first.group == second.group;
      if (isOneGroup && (first.group == kMayOverlap || a == b))
        continue;
      return std::string("'") + first.name + "' overlaps '" + second.name +
             (isOneGroup ? "', but was compiled to start where that does"
                         : "', but was compiled not to");
    }
  }
  return {};
}

inline std::string findShortArray(const Signature &kernel,
                                  const std::vector<Value> &arguments,
                                  int32_t blocks) {
  // The test may take as many steps as the kernel, and most launches repeat.
  constexpr size_t kMostRemembered = 256;
  thread_local std::set<std::vector<uint64_t>> passed;
  std::vector<uint64_t> key{reinterpret_cast<uintptr_t>(&kernel),
                            static_cast<uint64_t>(blocks)};
  for (size_t i = 0; i < arguments.size(); ++i)
    key.push_back(kernel.parameters[i].isArray          ? arguments[i].bytes
                  : isFloat(kernel.parameters[i].dtype) ? 0
                                                        : arguments[i].bits);
  if (passed.count(key))
    return {};

  Overrun overrun = kernel.findOverrun(arguments.data(), blocks);
  if (overrun.parameter < 0) {
    if (passed.size() == kMostRemembered)
      passed.clear();
    passed.insert(std::move(key));
    return {};
  }
  const Parameter &parameter = kernel.parameters[overrun.parameter];
  std::ostringstream text;
  text << "'" << parameter.name << "' has "
       << arguments[overrun.parameter].bytes / sizeOf(parameter.dtype)
       << " elements, but with these arguments the kernel reaches element "
       << std::setprecision(17) << overrun.element;
  return text.str();
}

/// Empty if nothing speaks against the launch.
inline std::string findRefusal(const Signature &kernel,
                               const std::vector<Value> &arguments,
                               int32_t blocks) {
  if (kernel.takesGrid) {
    int64_t y = fromBits<int32_t>(arguments.end()[-2].bits);
    int64_t z = fromBits<int32_t>(arguments.back().bits);
    if (y < 1 || z < 1 || blocks % (y * z) != 0)
      return "the blocks must be a multiple of grid_y times grid_z";
  }
  std::string overlap = findForbiddenOverlap(kernel, arguments);
  return overlap.empty() ? findShortArray(kernel, arguments, blocks) : overlap;
}

} // namespace tilewright_project
