// What a core did in one block, reduced to what its timing needs.

#pragma once

#include "tilewright/sim/Timing.h"

#include <deque>
#include <utility>

namespace tilewright::sim::timing {

/// What one instruction costs its pipe, apart from global memory.
struct Cost {
  /// Until the pipe can start its next instruction.
  double cycles = 0;
  /// The part of `cycles` that is arithmetic at the peak rate, and the part
  /// lost to UB bank conflicts.
  double peakCycles = 0;
  double conflictCycles = 0;
  /// Multiply-adds, or elements of vector primitives.
  double operations = 0;
};

Cost costOf(const Instruction &instruction, const TimingConstants &chip);

struct Step {
  enum Kind : uint8_t {
    Work,
    /// `index` is in `Program::transfers`. `detail` is whether the call has the
    /// on-chip buffer that it had last time.
    Transfer,
    /// A set and the wait that it ends have one token, `index`. A wait's
    /// `detail` is the pipe of its set.
    Set,
    Wait,
    /// Waits for the pipe's own earlier work to end.
    Drain,
    /// `detail` is the mode and `index` the flag.
    CrossCoreSet,
    CrossCoreWait,
  };
  Kind kind;
  uint8_t pipe;
  uint8_t detail;
  uint32_t site;
  union {
    float cycles;
    uint32_t index;
  };
};

/// The modes of `CrossCoreSetFlag`, and one more for `SyncAll`.
enum CrossCoreMode : uint8_t {
  kAllOfAKind = 0,
  kVectorPair = 1,
  kCubeAndVectors = 2,
  kCubeAndOneVector = 4,
  kAllCores = 5,
};
/// In mode 4 the cube core adds this to a flag to mean the second vector core.
inline constexpr uint32_t kSecondVectorFlags = 16;
inline constexpr uint32_t kSyncAllFlag = 2 * kSecondVectorFlags;

inline int64_t startOfRun(const Footprint &footprint, int64_t run) {
  return footprint.offset + run % footprint.count[0] * footprint.stride[0] +
         run / footprint.count[0] * footprint.stride[1];
}

struct Transfer {
  /// Offsets count from the start of the array, which a device aligns.
  Footprint footprint;
  uint32_t array;
  AccessMode mode;
  bool bypassesL2;
  bool isWorkspace;
  /// What the on-chip side takes.
  float leastCycles;
};

struct Program {
  CoreId core;
  std::deque<Step> steps;
  std::deque<Transfer> transfers;
  uint32_t tokens = 0;
  /// What `Step::site` indexes.
  std::vector<std::pair<const char *, Site>> sites;
  /// For the first steps of the first block, if spans are kept.
  std::vector<std::vector<LocalRange>> ranges;

  int64_t calls = 0, crossCoreWaits = 0;
  double operations = 0, peakCycles = 0, conflictCycles = 0;
};

/// At most this many spans are kept.
inline constexpr int64_t kMaxSpans = 200'000;

/// Runs the programs, which are ordered by block, on the chip's cores.
Timing replay(std::span<const Program *const> programs, const KernelKind &kind,
              const TimingConstants &constants, bool keepsSpans);

} // namespace tilewright::sim::timing
