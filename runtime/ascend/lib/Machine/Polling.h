// Cores that poll global memory for a flag which another block sets.
//
// Only a loop tells a poll from a racy read, and a poll that found its flag set
// would not loop. So a small write stays hidden from the blocks that nothing
// orders behind it. A core that then repeats its reads is parked until the end
// of the phase. There the writes that it polls are published, each with all
// that its writer knew to have ended.

#pragma once

#include "Checker/Ledger.h"

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

namespace tilewright::sim {

class Block;
class Core;
class Grid;

/// What one core has done in global memory since it last did anything new.
struct Polls {
  static constexpr int64_t kFirstPause = 32;

  struct Repeat {
    Footprint footprint;
    Site site;
    int64_t streak, count = 0;
  };
  /// The recent accesses, by a hash.
  std::unordered_map<size_t, Repeat> recent;
  int64_t streak = 0, reads = 0, nextPause = kFirstPause;
  bool hasWritten = false, isParked = false, isStuck = false;
  Site parkedAt;
  /// The start and end of each place where its polls have found a flag.
  std::set<std::pair<int64_t, int64_t>> found;

  /// The reads that it has repeated, by line and address.
  std::vector<Repeat> repeated() const;

  void restart() {
    ++streak;
    reads = 0;
    nextPause = kFirstPause;
    hasWritten = isStuck = false;
  }
};

/// A scalar store reaches other cores only when its cache line is written back.
enum class WriteKind : uint8_t { Direct, Cached, Atomic };

class Polling {
public:
  Polling(Grid &grid, uint32_t &epoch) : grid(grid), epoch(epoch) {}

  /// Whether the access is small enough to be of a flag, with blocks to see it.
  bool follows(const Access &access) const;
  /// Counts a call that is being issued, and may park the core.
  void notice(Core &core, const Instruction &call);
  /// The same for a call that reads nothing, but marks the rounds of a wait.
  void noticeRound(Core &core, Site site, int64_t address = 0);

  /// Copies the bytes as the pipe's block may know them.
  void read(const Core &core, pipe_t pipe, const uint8_t *from, uint8_t *to,
            int64_t bytes);
  /// Notes the old bytes, and calls `store` to replace them.
  void write(Core &core, pipe_t pipe, WriteKind kind, const uint8_t *at,
             int64_t bytes, const std::function<void()> &store);
  void writeBack(Core &core, Range line);
  /// A scalar atomic follows the earlier atomics on its bytes. It must have its
  /// turn.
  void followAtomics(Core &core, const Footprint &footprint);

  /// Between phases: notes what a barrier has published of a block.
  void publish(int64_t block, const Clock &clock) {
    publications[block].push_back({epoch, clock});
  }
  /// Between phases: lets the parked cores go on. False if none can.
  bool settle(std::span<const std::unique_ptr<Block>> blocks);

  /// Whether it is a poll, which does not race with the flag's write.
  bool isPoll(const Core &core, const PastAccess &access) const;
  /// The epoch from which other blocks know that the access has ended.
  uint32_t publishedAt(const BlockAccess &entry) const;

  /// What a parked core waits for.
  static FaultNote describeWait(const Core &core);

private:
  static constexpr int64_t kLine = 64;

  /// The bytes of one line that a core has replaced.
  struct Write {
    int64_t block;
    int lane;
    uint32_t time;
    WriteKind kind;
    /// What had ended before it.
    Clock known;
    Range span;
    uint64_t mask = 0;
    uint8_t old[kLine] = {};
    uint32_t published = BlockAccess::kNever;
    /// How many of its block's publications do not cover it.
    size_t examined = 0;
  };
  struct Publication {
    uint32_t epoch;
    Clock clock;
    /// A pipe may overtake itself, so the clock need not cover the flag.
    int lane = -1;
    uint32_t time = 0;
    Range flag = {0, 0};

    bool covers(int byLane, uint32_t at, Range bytes) const;
  };

  void repeat(Core &core, Site site, const Footprint &footprint, bool writes);
  void pause(Core &core, Site site, bool isStuck);
  void append(int64_t line, const Write &write);
  uint32_t publishedAt(Write &write);
  bool isHidden(Write &write, const Core &reader, pipe_t pipe);
  /// Orders the core behind the writes that are hidden from it, if any are.
  bool acquire(Core &core, const Footprint &footprint, bool onlyAtomics);

  Grid &grid;
  uint32_t &epoch;
  std::mutex mutex;
  /// By the line's address, oldest first.
  std::unordered_map<int64_t, std::vector<Write>> writes;
  /// By block, oldest first.
  std::map<int64_t, std::vector<Publication>> publications;
  std::set<std::pair<const char *, int>> pollSites;
};

} // namespace tilewright::sim
