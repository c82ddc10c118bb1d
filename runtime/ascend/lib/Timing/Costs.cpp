// What one instruction costs its pipe: a start, plus an amount over a rate.

#include "Machine/Chip.h"
#include "Numeric/Numbers.h"
#include "Timing/Program.h"

#include <algorithm>
#include <cmath>

namespace tilewright::sim::timing {
namespace {

constexpr int64_t kBlocksPerRepeat = kRepeat / kBlock;
constexpr int64_t kFractalSide = 16;
/// The banks of a group divide UB into parts of this size.
constexpr int64_t kBankLayerBytes = 64 * 1024;
constexpr int64_t kMaxBankGroups = 16;
/// Strides repeat their pattern of banks within this many repeats.
constexpr int64_t kSampledRepeats = 4;
constexpr double kMaxRepeats = 255;

double bytesOf(DType type) { return type == DType::I4 ? 0.5 : widthOf(type); }

bool isInteger(DType type) { return type <= DType::U64; }

const Access *findWrite(const Instruction &instruction) {
  for (const Access &access : instruction.accesses)
    if (access.mode != AccessMode::Read)
      return &access;
  return nullptr;
}

int64_t bytesOf(const Access *access) {
  return access ? access->footprint.bytes * access->footprint.runs() : 0;
}

/// Calls `visit` with the number of each block that one repeat touches.
template <typename Visit>
void forEachBlock(const Footprint &footprint, int64_t repeat, int64_t repeats,
                  Visit visit) {
  int64_t perRun = divideUp(footprint.bytes, kBlock);
  int64_t total = perRun * footprint.runs();
  int64_t perRepeat = std::min(divideUp(total, repeats), kBlocksPerRepeat);
  for (int64_t n = repeat * perRepeat;
       n < std::min((repeat + 1) * perRepeat, total); ++n)
    visit(startOfRun(footprint, n / perRun) / kBlock + n % perRun);
}

/// The cycles that a repeat loses on average. A bank group serves one read and
/// one write a cycle, and a bank not both, unless delaying the write by one
/// repeat keeps them apart.
double conflictsPerRepeat(const Instruction &instruction, int64_t groups) {
  int64_t repeats = instruction.amounts[0];
  int64_t samples = std::min(repeats, kSampledRepeats), lost = 0;
  const Access *write = findWrite(instruction);
  for (int64_t sample = 0; sample < samples; ++sample) {
    int64_t repeat = (repeats - samples) / 2 + sample, most = 1;
    // Gives the banks of one repeat, and adds to the uses of their groups.
    auto visit = [&](const Footprint &footprint, int64_t which, int64_t *uses) {
      uint64_t banks = 0;
      forEachBlock(footprint, which, repeats, [&](int64_t block) {
        int64_t layer = block * kBlock / kBankLayerBytes;
        banks |= uint64_t(1) << (layer * groups + block % groups) % 64;
        if (uses)
          most = std::max(most, ++uses[block % groups]);
      });
      return banks;
    };
    int64_t reads[kMaxBankGroups] = {}, writes[kMaxBankGroups] = {};
    uint64_t written = write ? visit(write->footprint, repeat, writes) : 0;
    const Footprint *previous = nullptr;
    for (const Access &access : instruction.accesses) {
      if (access.mode != AccessMode::Read ||
          (previous && *previous == access.footprint))
        continue;
      previous = &access.footprint;
      if ((visit(access.footprint, repeat, reads) & written) &&
          (visit(access.footprint, repeat + 1, nullptr) & written))
        most = std::max<int64_t>(most, 2);
    }
    lost += most - 1;
  }
  return samples ? double(lost) / double(samples) : 0;
}

/// The 910B's header adds block by block through the first repeat, and then
/// repeat by repeat, each an instruction that waits for the one before.
Cost rampCost(const Instruction &instruction, const TimingConstants &chip) {
  auto [repeats, elements, isBuilt] = instruction.amounts;
  double blocks =
      std::ceil(double(elements) * bytesOf(instruction.type) / kBlock);
  double additions =
      std::min<double>(blocks, kBlocksPerRepeat) + double(repeats) - 2;
  return {.cycles = additions * (chip.vectorStartCycles + 1),
          .peakCycles = double(repeats),
          .operations = double(elements)};
}

double cyclesOf(Priced price, const TimingConstants &chip) {
  return chip.registerVectors ? price->cycles.registers : price->cycles.memory;
}

double arithmeticCycles(const Instruction &instruction,
                        const TimingConstants &chip) {
  // The vendor gives a cast to an 8-bit float the rate of one to an integer.
  bool isSlow = isInteger(instruction.type) || types::kF8.has(instruction.type);
  return std::max(cyclesOf(instruction.price, chip),
                  isSlow ? chip.integerRepeatCycles : 0);
}

double slowCycles(const Instruction &instruction, const TimingConstants &chip) {
  double lanes = kRepeat / std::max(bytesOf(instruction.type),
                                    bytesOf(instruction.sourceType));
  bool isBuilt = instruction.amounts[2];
  return isBuilt ? instruction.price->fast +
                       instruction.price->slow * lanes / chip.slowElements
                 : lanes / chip.slowElements;
}

/// Of an instruction whose rate does not depend on where its operands lie.
Cost flatCost(const Instruction &instruction, const TimingConstants &chip,
              double peakCycles) {
  return {.cycles = chip.vectorStartCycles + peakCycles,
          .peakCycles = peakCycles,
          .operations = double(instruction.amounts[1])};
}

/// Of one that takes a repeat of each operand at a time, and so meets the
/// limits of UB's banks.
Cost streamCost(const Instruction &instruction, const TimingConstants &chip,
                double perRepeat) {
  auto repeats = double(instruction.amounts[0]);
  Cost cost{.peakCycles = repeats * perRepeat,
            .operations = double(instruction.amounts[1])};
  if (chip.bankGroups > 0) {
    cost.conflictCycles =
        repeats *
        conflictsPerRepeat(instruction,
                           std::min(int64_t(chip.bankGroups), kMaxBankGroups));
  } else {
    // Masks and broadcast blocks are too small to count as sources.
    auto sources =
        std::ranges::count_if(instruction.accesses, [&](const Access &access) {
          return access.mode == AccessMode::Read &&
                 double(bytesOf(&access)) > repeats * kBlock;
        });
    cost.peakCycles = std::max(cost.peakCycles, repeats * double(sources));
  }
  cost.cycles = chip.vectorStartCycles + cost.peakCycles + cost.conflictCycles;
  return cost;
}

Cost libraryCost(const Instruction &instruction, const TimingConstants &chip) {
  Price recipe = *instruction.price;
  double rounding = cyclesOf(instruction.price, chip);
  double bytes = bytesOf(instruction.type);
  if (bytes < 4 && (recipe.fast + recipe.slow > 1 ||
                    (rounding > 0 && !chip.registerVectors))) {
    // Narrow floats are cast to f32 and back.
    bytes = 4;
    recipe.fast += 2;
  }
  auto rows = double(std::max<int64_t>(instruction.amounts[0], 1));
  auto columns = double(std::max<int64_t>(instruction.amounts[1], 1));
  double lanes = kRepeat / bytes, repeatsInRow = std::ceil(columns / lanes);
  double repeats = recipe.reductions ? rows * repeatsInRow
                                     : std::ceil(rows * columns / lanes);
  double passes = recipe.fast + recipe.slow + (rounding > 0);
  // A pass that pairs rows with their statistic goes row by row, or down the
  // columns a repeat wide, whichever needs fewer instructions.
  double instructions =
      passes + recipe.reductions *
                   (2 + 2 * std::min(rows, repeatsInRow *
                                               std::ceil(rows / kMaxRepeats)));
  Cost cost{.peakCycles = repeats * (recipe.fast + rounding +
                                     recipe.slow * lanes / chip.slowElements) +
                          rows * recipe.reductions * chip.reduceRepeatCycles,
            .operations = rows * columns * passes};
  cost.cycles = instructions * chip.vectorStartCycles + cost.peakCycles;
  return cost;
}

Cost mmadCost(const Instruction &instruction, const TimingConstants &chip) {
  double bytes = bytesOf(instruction.sourceType);
  double rate = bytes < 4          ? chip.macs16Bit * 2 / bytes
                : instruction.hf32 ? chip.macsHF32
                                   : chip.macsF32;
  auto [m, n, k] = instruction.amounts;
  auto padded = double(roundUp(m, kFractalSide) * roundUp(n, kFractalSide) *
                       roundUp(k, int64_t(kBlock / bytes)));
  double operations = double(m) * double(n) * double(k);
  return {.cycles = chip.mmadGapCycles + padded / rate,
          .peakCycles = operations / rate,
          .operations = operations};
}

Cost moveCost(const Instruction &instruction, const TimingConstants &chip) {
  const Access *write = findWrite(instruction);
  auto bytes = double(bytesOf(write));
  if (instruction.pipe == PIPE_V)
    return {chip.vectorStartCycles + std::ceil(bytes / kRepeat)};
  Memory to = write ? write->memory : Memory::None;
  double rate = to == Memory::L0A                      ? chip.l0aBytes
                : to == Memory::L0B                    ? chip.l0bBytes
                : to == Memory::BT || to == Memory::FB ? chip.tableBytes
                                                       : chip.onChipBytes;
  return {chip.loadStartCycles + bytes / rate};
}

/// L0C gives up 64 elements a cycle; each destination takes its own bytes.
Cost fixpipeCost(const Instruction &instruction, const TimingConstants &chip) {
  constexpr double kElementsPerCycle = 64;
  auto [m, n, matrices] = instruction.amounts;
  double elements =
      double(m) * double(n) * double(std::max<int64_t>(matrices, 1));
  return {chip.fixpipeStartCycles +
          std::max(elements / kElementsPerCycle,
                   double(bytesOf(findWrite(instruction))) / chip.onChipBytes)};
}

} // namespace

// A new rule must be given its case.
#pragma GCC diagnostic error "-Wswitch"

Cost costOf(const Instruction &instruction, const TimingConstants &chip) {
  auto repeats = double(instruction.amounts[0]);
  auto elements = double(instruction.amounts[1]);
  switch (instruction.price->work) {
  case Work::Scalar:
    return {chip.scalarAccessCycles};
  case Work::Move:
    return moveCost(instruction, chip);
  case Work::Mmad:
    return mmadCost(instruction, chip);
  case Work::Fixpipe:
    return fixpipeCost(instruction, chip);
  case Work::Vector:
    return streamCost(instruction, chip, cyclesOf(instruction.price, chip));
  case Work::Ramp:
    if (instruction.amounts[2])
      return rampCost(instruction, chip);
    [[fallthrough]];
  case Work::Arithmetic:
    return streamCost(instruction, chip, arithmeticCycles(instruction, chip));
  case Work::Slow:
    return streamCost(instruction, chip, slowCycles(instruction, chip));
  case Work::BlockReduction:
    return streamCost(
        instruction, chip,
        bytesOf(instruction.sourceType) == 2 ? chip.reduceRepeatCycles : 1);
  case Work::Reduction:
    return flatCost(instruction, chip, repeats * chip.reduceRepeatCycles);
  case Work::Gather:
    return flatCost(instruction, chip, elements / chip.gatherElements);
  case Work::Transpose:
    // A repeat moves sixteen blocks.
    return flatCost(
        instruction, chip,
        std::max(repeats, double(bytesOf(findWrite(instruction))) / kRepeat));
  case Work::Sort:
    return flatCost(instruction, chip, elements / chip.sortElements);
  case Work::Library:
    return libraryCost(instruction, chip);
  case Work::Signal:
    return {chip.missCycles};
  // These take no time on a pipe. The replay charges their issue and their
  // waits.
  case Work::Setting:
  case Work::SetFlag:
  case Work::WaitFlag:
  case Work::Barrier:
  case Work::Lock:
  case Work::Unlock:
  case Work::CrossCoreSet:
  case Work::CrossCoreWait:
  case Work::SyncAll:
    break;
  }
  return {};
}

} // namespace tilewright::sim::timing
