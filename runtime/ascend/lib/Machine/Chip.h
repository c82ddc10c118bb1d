// The simulated chips. These facts come from the vendor's architecture pages,
// and are kept apart from the compiler's so that each checks the other.

#pragma once

#include "ascendc/Types.h"

#include <string_view>

namespace tilewright::sim {

inline constexpr int64_t kBlock = 32, kRepeat = 256, kFractal = 512,
                         kCacheLine = 64;
inline constexpr int kLocalMemories = 7, kPipes = 7;

enum class Feature : uint8_t {
  // Paths that not every chip has.
  PathL1ToGM,
  PathGMToL0,
  PathsBetweenL1AndUB,
  PathL0CToUB,
  /// Dn2Nz, loop mode, compact padding, a stride for each dimension, and
  /// 40-bit strides in global memory.
  ExtendedCopies,

  // Cube.
  L0AIsNZ,
  /// LoadData takes the V2 parameters, and emulates the older forms.
  LoadDataV2,
  /// FixpipeParamsArch3510, column-major output, and more types and modes.
  FixpipeV2,
  CanDisableGemv,

  // Vector.
  /// Calls take the second of the two sets of types that each of them lists.
  ExtendedTypes,
  /// A scalar operand may come first, or from a tensor.
  FlexibleOperands,
  /// Vector calls, the library's too, are loops over register instructions.
  RegisterVectors,
  IntegerCompare,
  FlushesSubnormals,
  /// Compare's NE is false if an operand is NaN.
  OrderedNotEqual,
  /// Rounding -0 to a whole number gives +0, and a rectifying cast NaN to 0.
  PlainZeros,
  /// CreateVecIndex stores its first block from the scalar pipe.
  ScalarRamp,
  /// No kernel may touch the reserved part of UB, whatever calls it makes.
  AlwaysReservesUB,

  // Synchronisation.
  OrdersVectorPipe,
  CubeScalarEvents,
  Mutexes,
  CrossCoreMode4,
  CrossCoreWaitIsPerPipe,
};

template <typename... Features>
constexpr uint64_t featureBits(Features... features) {
  return (... | (uint64_t{1} << static_cast<int>(features)));
}

/// What all parts of one architecture have in common.
struct Chip {
  int arch;
  const char *name;
  /// By `Memory`.
  int64_t bytes[kLocalMemories];
  /// The vendor's code keeps scratch in the rest of UB.
  int64_t unreservedUB;
  int hf32MantissaBits;
  /// The unit of a copy to BT.
  int64_t biasBlock;
  /// Which of the values in TimingConstants.def are its own.
  int timingColumn;
  uint64_t features;

  bool has(Feature feature) const { return features & featureBits(feature); }
  int64_t size(Memory memory) const { return bytes[static_cast<int>(memory)]; }
};

inline constexpr Chip kChips[] = {
    {.arch = 2201,
     .name = "Ascend 910B",
     .bytes = {192 << 10, 512 << 10, 64 << 10, 64 << 10, 128 << 10, 1 << 10,
               2 << 10},
     .unreservedUB = 184 << 10,
     .hf32MantissaBits = 11,
     .biasBlock = 64,
     .timingColumn = 0,
     .features = featureBits(Feature::PathL1ToGM, Feature::PathGMToL0,
                             Feature::OrderedNotEqual, Feature::PlainZeros,
                             Feature::ScalarRamp)},
    {.arch = 3510,
     .name = "Ascend 950",
     .bytes = {256 << 10, 512 << 10, 64 << 10, 64 << 10, 256 << 10, 4 << 10,
               4 << 10},
     .unreservedUB = 248 << 10,
     .hf32MantissaBits = 10,
     .biasBlock = 32,
     .timingColumn = 1,
     .features = featureBits(
         Feature::PathsBetweenL1AndUB, Feature::PathL0CToUB,
         Feature::ExtendedCopies, Feature::L0AIsNZ, Feature::LoadDataV2,
         Feature::FixpipeV2, Feature::CanDisableGemv, Feature::ExtendedTypes,
         Feature::FlexibleOperands, Feature::RegisterVectors,
         Feature::IntegerCompare, Feature::FlushesSubnormals,
         Feature::AlwaysReservesUB, Feature::OrdersVectorPipe,
         Feature::CubeScalarEvents, Feature::Mutexes, Feature::CrossCoreMode4,
         Feature::CrossCoreWaitIsPerPipe)},
};

/// One of the vendor's products.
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
