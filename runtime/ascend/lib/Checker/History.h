// Happens-before within a block. Each pipe of each core is a lane with a time,
// which advances when the lane publishes its work by a flag or a barrier. An
// access is safe if its lane knows a time for every conflicting one.

#pragma once

#include "Checker/Footprint.h"
#include "Machine/Chip.h"

#include <algorithm>
#include <array>
#include <vector>

namespace tilewright::sim {

/// For each lane, the time up to which its work is known to have ended.
struct Clock : std::array<uint32_t, 24> {
  Clock() : array{} {}

  /// The last synchronisation between blocks that is known to have happened.
  uint32_t &epoch() { return back(); }
  uint32_t epoch() const { return back(); }

  void join(const Clock &other) {
    for (size_t i = 0; i < size(); ++i)
      (*this)[i] = std::max((*this)[i], other[i]);
  }
};

constexpr int laneOf(int core, pipe_t pipe) { return core * kPipes + pipe; }
constexpr int coreOfLane(int lane) { return lane / kPipes; }
constexpr pipe_t pipeOfLane(int lane) {
  return static_cast<pipe_t>(lane % kPipes);
}

constexpr bool conflict(AccessMode a, AccessMode b) {
  if (a == AccessMode::Read || b == AccessMode::Read)
    return a != b && a != AccessMode::WriteBack && b != AccessMode::WriteBack;
  return a != AccessMode::Atomic || b != AccessMode::Atomic;
}

struct PastAccess {
  Footprint footprint;
  Site site;
  const char *api;
  uint32_t time, epoch;
  uint8_t lane;
  AccessMode mode;
  bool orderedInPipe, unitFlag;
};

/// The accesses to one memory that may still take part in a race.
class History {
public:
  void add(const PastAccess &access);
  void clear();

  /// Calls `visit` with each access that conflicts with `next` and is not known
  /// to have ended, and with bytes that the two share.
  template <typename Visit>
  void findUnordered(const PastAccess &next, const Clock &known,
                     Visit visit) const {
    const Range span = spanOf(next.footprint);
    for (const Track &track : tracks) {
      if (!conflict(track.mode, next.mode) ||
          (track.lane == next.lane && track.allOrderedInPipe))
        continue;
      for (size_t end = track.accesses.size();
           end > 0 && track.accesses[end - 1].time > known[track.lane];) {
        if (const size_t skipped = track.countApart(end, span)) {
          end -= skipped;
          continue;
        }
        const PastAccess &past = track.accesses[--end];
        if (auto shared = findOverlap(past.footprint, next.footprint))
          visit(past, *shared);
      }
    }
  }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (const Track &track : tracks)
      for (const PastAccess &access : track.accesses)
        visit(access);
  }

private:
  /// One lane's accesses of one mode, oldest first.
  struct Track {
    static constexpr int kLevels = 3, kFanOutBits = 4;

    int lane;
    AccessMode mode;
    bool allOrderedInPipe = true;
    size_t compactAt = 0;
    std::vector<PastAccess> accesses = {};
    /// The span of every 16, 256 and 4096 accesses, to pass over them at once.
    std::vector<Range> spans[kLevels] = {};

    /// How many of the accesses before `end` certainly miss `span`.
    size_t countApart(size_t end, Range span) const;
    bool extendRecent(const PastAccess &access);
    void cover(size_t index);
    void dropSuperseded();
  };
  std::vector<Track> tracks;
  /// Emptied tracks, whose storage the next block uses again.
  std::vector<Track> spare;
};

} // namespace tilewright::sim
