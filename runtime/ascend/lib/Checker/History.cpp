// The accesses to one memory that may still take part in a race.

#include "Checker/History.h"

#include <bit>

namespace tilewright::sim {

size_t History::Track::countApart(size_t end, Range span) const {
  for (int level = kLevels - 1; level >= 0; --level) {
    const int shift = (level + 1) * kFanOutBits;
    const size_t group = (end - 1) >> shift;
    if (!overlap(spans[level][group], span))
      return end - (group << shift);
  }
  return 0;
}

void History::Track::cover(size_t index) {
  const Range span = spanOf(accesses[index].footprint);
  for (int level = 0; level < kLevels; ++level) {
    const size_t group = index >> (level + 1) * kFanOutBits;
    if (group == spans[level].size())
      spans[level].push_back(span);
    spans[level][group] = hullOf(spans[level][group], span);
  }
}

/// Adds the run `next` to `runs` if it continues them.
static bool extend(Footprint &runs, const Footprint &next) {
  if (next.runs() != 1 || runs.count[1] != 1)
    return false;
  const int64_t distance = next.offset - runs.offset;
  if (runs.count[0] == 1 && distance >= 0 && distance <= runs.bytes) {
    runs.bytes = std::max(runs.bytes, distance + next.bytes);
    return true;
  }
  if (next.bytes != runs.bytes || distance <= 0)
    return false;
  if (runs.count[0] == 1)
    runs.stride[0] = distance;
  if (distance != runs.count[0] * runs.stride[0])
    return false;
  ++runs.count[0];
  return true;
}

// A scalar loop would otherwise leave one entry for each element.
bool History::Track::extendRecent(const PastAccess &access) {
  constexpr size_t kLookBack = 4;
  for (size_t back = 1; back <= std::min(kLookBack, accesses.size()); ++back) {
    PastAccess &past = accesses[accesses.size() - back];
    if (past.time != access.time || past.epoch != access.epoch)
      return false;
    if (past.site.line == access.site.line &&
        past.site.file == access.site.file &&
        extend(past.footprint, access.footprint)) {
      cover(accesses.size() - back);
      return true;
    }
  }
  return false;
}

// Whatever races with an access also races with a later one of the same bytes.
void History::Track::dropSuperseded() {
  std::vector<const PastAccess *> seen(std::bit_ceil(2 * accesses.size()));
  size_t kept = accesses.size();
  for (size_t i = accesses.size(); i-- > 0;) {
    const PastAccess &access = accesses[i];
    auto supersedes = [&](const PastAccess &later) {
      return later.footprint == access.footprint &&
             later.epoch == access.epoch &&
             later.orderedInPipe == access.orderedInPipe &&
             later.unitFlag == access.unitFlag;
    };
    size_t slot = (hashOf(access.footprint) + access.epoch) & (seen.size() - 1);
    while (seen[slot] && !supersedes(*seen[slot]))
      slot = (slot + 1) & (seen.size() - 1);
    if (!seen[slot])
      seen[slot] = &(accesses[--kept] = access);
  }
  accesses.erase(accesses.begin(),
                 accesses.begin() + static_cast<ptrdiff_t>(kept));
  for (std::vector<Range> &level : spans)
    level.clear();
  for (size_t i = 0; i < accesses.size(); ++i)
    cover(i);
  compactAt = 2 * accesses.size();
}

void History::clear() {
  constexpr size_t kMostKept = 1024;
  for (Track &track : tracks) {
    if (track.accesses.capacity() > kMostKept)
      continue;
    track.accesses.clear();
    for (std::vector<Range> &level : track.spans)
      level.clear();
    spare.push_back(std::move(track));
  }
  tracks.clear();
}

void History::add(const PastAccess &access) {
  constexpr size_t kFirstCompaction = 256;
  auto track = std::ranges::find_if(tracks, [&](const Track &other) {
    return other.lane == access.lane && other.mode == access.mode;
  });
  if (track == tracks.end()) {
    track = tracks.insert(track, {access.lane, access.mode});
    if (!spare.empty()) {
      track->accesses.swap(spare.back().accesses);
      std::swap(track->spans, spare.back().spans);
      spare.pop_back();
    }
  }
  if (pipeOfLane(access.lane) == PIPE_S && track->extendRecent(access))
    return;
  track->allOrderedInPipe &= access.orderedInPipe;
  track->accesses.push_back(access);
  track->cover(track->accesses.size() - 1);
  if (track->accesses.size() >= std::max(track->compactAt, kFirstCompaction))
    track->dropSuperseded();
}

} // namespace tilewright::sim
