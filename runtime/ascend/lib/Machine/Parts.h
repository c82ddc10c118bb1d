// The vendor's parts: how many cores of an architecture each has.

#pragma once

#include "Machine/Chip.h"

#include <string_view>

namespace tilewright::sim {

struct Part {
  const char *name;
  const Chip &chip;
  /// Each has two vector cores.
  int cubeCores;
  /// 0 in a row that stands for the architecture's largest part.
  int megahertz = 0, l2Megabytes = 0;

  bool isVendors() const { return megahertz != 0; }
};

/// The part of that architecture with this name, or null. An empty name gives
/// the largest.
const Part *findPart(int arch, std::string_view name);

} // namespace tilewright::sim
