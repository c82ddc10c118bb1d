// Strided sets of bytes.

#include "Checker/Footprint.h"

#include <algorithm>

namespace tilewright::sim {

Footprint Footprint::repeated(int64_t times, int64_t step) const {
  if (times <= 0 || empty())
    return {};
  Footprint result = *this;
  if (times == 1 || step == 0)
    return result;
  if (step < 0) {
    result.offset += (times - 1) * step;
    step = -step;
  }
  if (step <= bytes) {
    result.bytes += (times - 1) * step;
  } else if (count[0] > 1 && step <= count[0] * stride[0] &&
             step % stride[0] == 0) {
    result.count[0] += (times - 1) * (step / stride[0]);
  } else if (count[1] > 1) {
    result = {result.offset,
              bytes + (count[0] - 1) * stride[0],
              {count[1], times},
              {stride[1], step}};
  } else {
    const int free = count[0] > 1 ? 1 : 0;
    result.count[free] = times;
    result.stride[free] = step;
  }
  return result;
}

/// The first bytes of `range` in the inner runs that start at `offset`.
static std::optional<Range> overlapWithRow(Range range, const Footprint &runs,
                                           int64_t offset) {
  const int64_t behind = range.begin - (offset + runs.bytes);
  if (behind >= 0) {
    if (runs.count[0] == 1 || behind / runs.stride[0] + 1 >= runs.count[0])
      return std::nullopt;
    offset += (behind / runs.stride[0] + 1) * runs.stride[0];
  }
  if (offset >= range.end)
    return std::nullopt;
  return Range{std::max(offset, range.begin),
               std::min(offset + runs.bytes, range.end)};
}

/// Windows of one matrix, side by side, are the common case.
static bool columnsAreApart(const Footprint &a, const Footprint &b) {
  if (a.count[1] > 1 || b.count[1] > 1 || a.count[0] == 1 ||
      a.stride[0] != b.stride[0])
    return false;
  const int64_t pitch = a.stride[0];
  const int64_t shift = ((b.offset - a.offset) % pitch + pitch) % pitch;
  return shift >= a.bytes && shift + b.bytes <= pitch;
}

std::optional<Range> findOverlap(const Footprint &a, const Footprint &b) {
  if (a.empty() || b.empty() || a.offset >= b.end() || b.offset >= a.end() ||
      columnsAreApart(a, b))
    return std::nullopt;
  if (a.count[0] > b.count[0])
    return findOverlap(b, a);
  std::optional<Range> found;
  a.forEachRun([&](int64_t offset) {
    for (int64_t j = 0; j < b.count[1] && !found; ++j)
      found = overlapWithRow({offset, offset + a.bytes}, b,
                             b.offset + j * b.stride[1]);
  });
  return found;
}

size_t hashOf(const Footprint &footprint) {
  uint64_t hash = 0;
  for (int64_t part : {footprint.offset, footprint.bytes, footprint.runs(),
                       footprint.stride[0]})
    hash = (hash ^ static_cast<uint64_t>(part)) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

} // namespace tilewright::sim
