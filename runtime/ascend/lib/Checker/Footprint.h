// Whether two strided sets of bytes meet.

#pragma once

#include "tilewright/sim/Observer.h"

#include <optional>

namespace tilewright::sim {

struct Range {
  int64_t begin, end;
};

/// Some bytes that both touch, if there are any.
std::optional<Range> findOverlap(const Footprint &a, const Footprint &b);

size_t hashOf(const Footprint &footprint);

} // namespace tilewright::sim
