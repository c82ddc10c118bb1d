// The chip table. Sizes are those of the vendor's architecture pages for NPU
// architectures 2201 and 3510.

#include "Target/Chip.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"

#include "Target/Memory.cpp.inc"

using namespace mlir;
using namespace tilewright;

namespace {

constexpr int64_t kKiB = 1024, kMiB = kKiB * kKiB;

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

constexpr Chip kChips[] = {
    {.name = "ascend910b",
     .arch = "c220",
     .npuArch = 2201,
     .cubeCores = 24,
     .vectorCoresPerCube = 2,
     .l2Bytes = 192 * kMiB,
     .eventIds = 6,
     .heldMmadEventIds = 3,
     .crossCoreFlags = 11,
     .memories = kMemories2201,
     .column = 0},
    {.name = "ascend950",
     .arch = "c310",
     .npuArch = 3510,
     .cubeCores = 36,
     .vectorCoresPerCube = 2,
     .l2Bytes = 128 * kMiB,
     .eventIds = 6,
     .heldMmadEventIds = 3,
     .crossCoreFlags = 11,
     .memories = kMemories3510,
     .column = 1},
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

constexpr Chip partOf(Chip chip, StringRef name, int cubeCores, int l2MiB) {
  chip.name = name;
  chip.cubeCores = cubeCores;
  chip.l2Bytes = l2MiB * kMiB;
  return chip;
}

constexpr const Chip &k910B = kChips[0], &k950 = kChips[1];

// From the platform tables of the vendor's runtime, in which all parts of an
// architecture have the same memories in each core.
constexpr Chip kParts[] = {
    partOf(k910B, "Ascend910B1", 24, 192),
    partOf(k910B, "Ascend910B2", 24, 192),
    partOf(k910B, "Ascend910B2C", 24, 192),
    partOf(k910B, "Ascend910B3", 20, 192),
    partOf(k910B, "Ascend910B4", 20, 96),
    partOf(k910B, "Ascend910B4-1", 20, 168),
    partOf(k910B, "Ascend910_9362", 20, 168),
    partOf(k910B, "Ascend910_9363", 20, 168),
    partOf(k910B, "Ascend910_9372", 20, 192),
    partOf(k910B, "Ascend910_9381", 24, 192),
    partOf(k910B, "Ascend910_9382", 24, 192),
    partOf(k910B, "Ascend910_9391", 24, 192),
    partOf(k910B, "Ascend910_9392", 24, 192),
    partOf(k950, "Ascend950PR_950z", 4, 16),
    partOf(k950, "Ascend950PR_9579", 28, 128),
    partOf(k950, "Ascend950PR_957b", 28, 112),
    partOf(k950, "Ascend950PR_957bx", 28, 112),
    partOf(k950, "Ascend950PR_957c", 28, 112),
    partOf(k950, "Ascend950PR_957d", 28, 96),
    partOf(k950, "Ascend950PR_9589", 32, 128),
    partOf(k950, "Ascend950PR_958b", 32, 112),
    partOf(k950, "Ascend950PR_9599", 36, 128),
    partOf(k950, "Ascend950DT_950x", 8, 32),
    partOf(k950, "Ascend950DT_950y", 8, 32),
    partOf(k950, "Ascend950DT_9571", 28, 128),
    partOf(k950, "Ascend950DT_9572", 28, 128),
    partOf(k950, "Ascend950DT_9573", 28, 112),
    partOf(k950, "Ascend950DT_9574", 28, 112),
    partOf(k950, "Ascend950DT_9575", 28, 128),
    partOf(k950, "Ascend950DT_9576", 28, 128),
    partOf(k950, "Ascend950DT_9577", 28, 112),
    partOf(k950, "Ascend950DT_9578", 28, 112),
    partOf(k950, "Ascend950DT_9581", 32, 128),
    partOf(k950, "Ascend950DT_9582", 32, 128),
    partOf(k950, "Ascend950DT_9582x", 32, 128),
    partOf(k950, "Ascend950DT_9583", 32, 112),
    partOf(k950, "Ascend950DT_9584", 32, 112),
    partOf(k950, "Ascend950DT_9585", 32, 128),
    partOf(k950, "Ascend950DT_9586", 32, 128),
    partOf(k950, "Ascend950DT_9587", 32, 112),
    partOf(k950, "Ascend950DT_9588", 32, 112),
    partOf(k950, "Ascend950DT_9591", 36, 128),
    partOf(k950, "Ascend950DT_9592", 36, 128),
    partOf(k950, "Ascend950DT_9595", 36, 128),
    partOf(k950, "Ascend950DT_9596", 36, 128),
    partOf(k950, "Ascend950DT_95A1", 36, 128),
    partOf(k950, "Ascend950DT_95A2", 36, 128),
};

/// Ascend910B4-1 is also written Ascend910B4_1, where a name is an identifier.
bool isSameName(StringRef a, StringRef b) {
  auto fold = [](char c) { return c == '-' ? '_' : llvm::toLower(c); };
  return llvm::equal(llvm::map_range(a, fold), llvm::map_range(b, fold));
}

} // namespace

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

ArrayRef<Chip> Chip::parts() { return kParts; }

const Chip *Chip::lookup(StringRef name) {
  for (const Chip &chip : llvm::concat<const Chip>(all(), parts()))
    if (isSameName(name, chip.name) || name == chip.arch)
      return &chip;
  return nullptr;
}

StringRef Chip::attributeValue() const {
  return lookup(arch) == this ? arch : name;
}

const Chip &Chip::of(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto arch = op->getAttrOfType<StringAttr>(kArchAttrName))
      if (const Chip *chip = lookup(arch))
        return *chip;
  return kChips[0];
}
