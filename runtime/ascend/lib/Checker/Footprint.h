// Whether two strided sets of bytes meet.

#pragma once

#include "tilewright/sim/Observer.h"

#include <optional>

namespace tilewright::sim {

struct Range {
  int64_t begin, end;
};

inline Range spanOf(const Footprint &footprint) {
  return {footprint.offset, footprint.end()};
}
inline Range hullOf(Range a, Range b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}
inline bool overlap(Range a, Range b) {
  return a.begin < b.end && b.begin < a.end;
}

/// Some bytes that both touch, if there are any.
std::optional<Range> findOverlap(const Footprint &a, const Footprint &b);

size_t hashOf(const Footprint &footprint);

} // namespace tilewright::sim
