// The chip table. Sizes are those of the vendor's architecture pages for NPU
// architectures 2201 and 3510.

#include "tilewright/Target/Chip.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace tilewright;

namespace {

constexpr int64_t kKiB = 1024;

// Select keeps scratch in the 8 KiB of UB from 184 KiB. A mixed kernel loses
// 256 bytes of both UB and L1 to the vendor's message queue. BT's pages say 64
// bytes of alignment, but Mmad's header demands 128.
constexpr MemorySpec kMemories2201[] = {
    {Memory::UB, 192 * kKiB, 184 * kKiB - 256, 32},
    {Memory::L1, 512 * kKiB, 512 * kKiB - 256, 32},
    {Memory::L0A, 64 * kKiB, 64 * kKiB, 512},
    {Memory::L0B, 64 * kKiB, 64 * kKiB, 512},
    {Memory::L0C, 128 * kKiB, 128 * kKiB, 1024},
    {Memory::BT, 1 * kKiB, 1 * kKiB, 128},
    {Memory::FIX, 2 * kKiB, 2 * kKiB, 128},
};

constexpr MemorySpec kMemories3510[] = {
    {Memory::UB, 256 * kKiB, 248 * kKiB, 32},
    {Memory::L1, 512 * kKiB, 512 * kKiB, 32},
    {Memory::L0A, 64 * kKiB, 64 * kKiB, 512},
    {Memory::L0B, 64 * kKiB, 64 * kKiB, 512},
    {Memory::L0C, 256 * kKiB, 256 * kKiB, 1024},
    {Memory::BT, 4 * kKiB, 4 * kKiB, 128},
    {Memory::FIX, 4 * kKiB, 4 * kKiB, 128},
};

constexpr Feature kFeatures2201[] = {Feature::SourcesShareBanks};

constexpr Feature kFeatures3510[] = {
    Feature::PathL0CToUB,
    Feature::PathUBToL1,
    Feature::L0AIsNZ,
    Feature::LoadData2DV2,
    Feature::FixpipeV2,
    Feature::CanDisableGemv,
    Feature::BiasFromBF16,
    Feature::BiasBlocks32B,
    Feature::ExtendedVectorTypes,
    Feature::IntegerCompare,
    Feature::StridedLoad,
    Feature::WholeTileSoftmax,
    Feature::FlushesSubnormals,
    Feature::FusedSubtraction,
    Feature::OrdersVectorPipe,
    Feature::CubeScalarEvents,
    Feature::CrossCoreWaitIsPerPipe,
};

constexpr Chip kChips[] = {
    {.name = "ascend910b",
     .arch = "c220",
     .npuArch = 2201,
     .cubeCores = 24,
     .vectorCoresPerCube = 2,
     .eventIds = 6,
     .heldMmadEventIds = 3,
     .crossCoreFlags = 11,
     .memories = kMemories2201,
     .features = kFeatures2201},
    {.name = "ascend950",
     .arch = "c310",
     .npuArch = 3510,
     .cubeCores = 36,
     .vectorCoresPerCube = 2,
     .eventIds = 6,
     .heldMmadEventIds = 3,
     .crossCoreFlags = 11,
     .memories = kMemories3510,
     .features = kFeatures3510},
};

// A vector core has an event for every two of its pipes. A cube core has these.
constexpr std::pair<Pipe, Pipe> kCubeEvents[] = {
    {Pipe::M, Pipe::MTE1},    {Pipe::M, Pipe::MTE2},
    {Pipe::M, Pipe::FIX},     {Pipe::MTE1, Pipe::M},
    {Pipe::MTE1, Pipe::MTE2}, {Pipe::MTE1, Pipe::MTE3},
    {Pipe::MTE1, Pipe::FIX},  {Pipe::MTE2, Pipe::M},
    {Pipe::MTE2, Pipe::MTE1}, {Pipe::MTE2, Pipe::MTE3},
    {Pipe::MTE2, Pipe::FIX},  {Pipe::MTE3, Pipe::MTE1},
    {Pipe::MTE3, Pipe::MTE2}, {Pipe::FIX, Pipe::M},
    {Pipe::FIX, Pipe::MTE1},  {Pipe::FIX, Pipe::MTE2},
    {Pipe::FIX, Pipe::MTE3},
};

constexpr std::pair<Pipe, Pipe> kCubeScalarEvents[] = {
    {Pipe::S, Pipe::MTE2}, {Pipe::S, Pipe::MTE3}, {Pipe::MTE2, Pipe::S},
    {Pipe::MTE3, Pipe::S}, {Pipe::M, Pipe::S},    {Pipe::FIX, Pipe::S},
};

/// The vendor's part names: a family prefix and the suffixes that follow it.
struct PlatformFamily {
  StringRef arch;
  StringRef prefix;
  StringRef suffixes;
};

constexpr PlatformFamily kPlatforms[] = {
    {"c220", "Ascend910B", "1 2 2C 3 4 4_1 4-1"},
    {"c220", "Ascend910_", "9362 9372 9381 9382 9391 9392"},
    {"c310", "Ascend950PR_", "950z 9579 957b 957c 957d 9589 958b 9599"},
};

StringRef archOfPlatform(StringRef name) {
  for (const PlatformFamily &family : kPlatforms) {
    StringRef suffix = name;
    if (suffix.consume_front(family.prefix) &&
        llvm::is_contained(llvm::split(family.suffixes, ' '), suffix))
      return family.arch;
  }
  return {};
}

} // namespace

bool Chip::has(Feature feature) const {
  return llvm::is_contained(features, feature);
}

int Chip::eventIdsBetween(Pipe from, Pipe to, bool onCubeCore) const {
  if (!onCubeCore)
    return eventIds;
  std::pair event(from, to);
  if (event == std::pair(Pipe::M, Pipe::MTE1))
    return eventIds - heldMmadEventIds;
  bool exists = llvm::is_contained(kCubeEvents, event) ||
                (has(Feature::CubeScalarEvents) &&
                 llvm::is_contained(kCubeScalarEvents, event));
  return exists ? eventIds : 0;
}

const MemorySpec &Chip::spec(Memory memory) const {
  return memories[static_cast<size_t>(memory)];
}

ArrayRef<Chip> Chip::all() { return kChips; }

const Chip *Chip::lookup(StringRef name) {
  for (const Chip &chip : kChips)
    if (name.equals_insensitive(chip.name) || name == chip.arch ||
        archOfPlatform(name) == chip.arch)
      return &chip;
  return nullptr;
}

const Chip &Chip::of(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto arch = op->getAttrOfType<StringAttr>(kArchAttrName))
      if (const Chip *chip = lookup(arch))
        return *chip;
  return kChips[0];
}
