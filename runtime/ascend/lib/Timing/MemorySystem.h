// L2 and global memory, which all cores share.

#pragma once

#include "Timing/Coverage.h"
#include "Timing/Program.h"

#include <unordered_map>

namespace tilewright::sim::timing {

/// Each of the two serves requests in the order of their arrival, at a fixed
/// rate. L2 starts empty, writes back, and evicts its oldest line.
class MemorySystem {
public:
  /// Adds its traffic to `totals`.
  MemorySystem(const TimingConstants &constants, Timing &totals);

  /// How far a transfer has come: a run, and a byte within it.
  struct Cursor {
    int64_t run = 0, byte = 0;
  };
  struct Served {
    /// When the pipe may ask for more, and the latency from then.
    double end, latency;
    /// What the request would take alone.
    double portCycles;
    /// As in `SiteCost`.
    int64_t repeatedBytes;
  };

  /// Serves the next few kilobytes of `transfer`, and moves `cursor` on.
  /// `time` never decreases from call to call.
  Served serve(const Transfer &transfer, Cursor &cursor, double time);

private:
  /// The model tracks L2 in lines of this size on every chip.
  static constexpr int64_t kLine = 512;
  static constexpr int64_t kPageLines = 4096;

  struct Traffic {
    double port = 0, l2 = 0, global = 0;
    bool missed = false;
    int64_t repeatedBytes = 0;
  };
  void addRun(const Transfer &transfer, int64_t begin, int64_t end,
              Traffic &traffic);
  /// Brings a line into L2, and tells whether it was there.
  bool touch(uint32_t array, int64_t line, bool writes, Traffic &traffic);

  const TimingConstants &constants;
  Timing &totals;
  double l2Rate, globalRate;
  double l2Free = 0, globalFree = 0;
  Coverage touched, written;

  int64_t capacity;
  /// Lines brought in so far; it starts above `capacity`, so 0 means never.
  int64_t fills;
  /// By `fills` modulo the capacity.
  std::vector<bool> isDirty;
  /// For each line of each page, the value of `fills` when it last came in.
  std::unordered_map<int64_t, std::vector<int64_t>> pages;
  int64_t lastPageKey = -1;
  int64_t *lastPage = nullptr;
};

} // namespace tilewright::sim::timing
