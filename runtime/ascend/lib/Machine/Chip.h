// The simulated chips. These facts come from the vendor's architecture pages,
// and are kept apart from the compiler's so that each checks the other.

#pragma once

#include "ascendc/Types.h"

namespace tilewright::sim {

inline constexpr int64_t kBlock = 32, kRepeat = 256, kFractal = 512,
                         kCacheLine = 64;
inline constexpr int kLocalMemories = 7, kPipes = 7;

struct Chip {
  int arch;
  const char *name;
  int cubeCores;
  /// By `Memory`.
  int64_t bytes[kLocalMemories];
  /// The vendor's code keeps scratch in the rest of UB.
  int64_t unreservedUB;
  int hf32MantissaBits;

  bool is3510() const { return arch == 3510; }
  int64_t size(Memory memory) const { return bytes[static_cast<int>(memory)]; }
};

inline constexpr Chip kChip2201 = {
    2201,
    "Ascend 910B",
    24,
    {192 << 10, 512 << 10, 64 << 10, 64 << 10, 128 << 10, 1 << 10, 2 << 10},
    184 << 10,
    11};
inline constexpr Chip kChip3510 = {
    3510,
    "Ascend 950",
    36,
    {256 << 10, 512 << 10, 64 << 10, 64 << 10, 256 << 10, 4 << 10, 4 << 10},
    248 << 10,
    10};

constexpr int64_t divideUp(int64_t value, int64_t unit) {
  return (value + unit - 1) / unit;
}
constexpr int64_t roundUp(int64_t value, int64_t unit) {
  return divideUp(value, unit) * unit;
}

inline const char *nameOf(Memory memory) {
  static constexpr const char *kNames[] = {"UB", "L1", "L0A", "L0B",      "L0C",
                                           "BT", "FB", "GM",  "no memory"};
  return kNames[static_cast<int>(memory)];
}

inline const char *nameOf(pipe_t pipe) {
  static constexpr const char *kNames[] = {"S",    "V",    "M",   "MTE1",
                                           "MTE2", "MTE3", "FIX", "ALL"};
  return kNames[pipe];
}

} // namespace tilewright::sim
