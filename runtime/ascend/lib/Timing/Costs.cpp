// What one instruction costs its pipe: a start, plus an amount over a rate.

#include "Timing/Costs.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace tilewright::sim::timing {
namespace {

constexpr int64_t kBlock = 32;
constexpr int64_t kBlocksPerRepeat = 8;
constexpr double kRepeatBytes = kBlock * kBlocksPerRepeat;
constexpr int64_t kFractalSide = 16;
/// The banks of a group divide UB into parts of this size.
constexpr int64_t kBankLayerBytes = 64 * 1024;
constexpr int64_t kMaxBankGroups = 16;
/// Strides repeat their pattern of banks within this many repeats.
constexpr int64_t kSampledRepeats = 4;
constexpr double kMaxRepeats = 255;

double bytesOf(DType type) {
  switch (type) {
  case DType::I4:
    return 0.5;
  case DType::I16:
  case DType::U16:
  case DType::F16:
  case DType::BF16:
    return 2;
  case DType::I32:
  case DType::U32:
  case DType::F32:
    return 4;
  case DType::I64:
  case DType::U64:
  case DType::F64:
    return 8;
  default:
    return 1;
  }
}

bool isInteger(DType type) { return type <= DType::U64; }

bool isOneOf(std::string_view api,
             std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, api) != names.end();
}

double roundUp(double value, double unit) {
  return std::ceil(value / unit) * unit;
}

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
  int64_t perRun = (footprint.bytes + kBlock - 1) / kBlock;
  int64_t total = perRun * footprint.runs();
  int64_t perRepeat =
      std::min((total + repeats - 1) / repeats, kBlocksPerRepeat);
  for (int64_t n = repeat * perRepeat;
       n < std::min((repeat + 1) * perRepeat, total); ++n) {
    int64_t run = n / perRun;
    visit((footprint.offset + run % footprint.count[0] * footprint.stride[0] +
           run / footprint.count[0] * footprint.stride[1]) /
              kBlock +
          n % perRun);
  }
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

/// The register instructions of a form that keeps subnormals, counted in the
/// vendor's header, less those that only load a constant.
struct SubnormalForm {
  std::string_view api;
  int fast, slow;
};

constexpr SubnormalForm kSubnormalForms[] = {
    {"Exp", 3, 3},  {"Ln", 5, 1},          {"Sqrt", 5, 1},
    {"Div", 81, 1}, {"Reciprocal", 81, 1}, {"Rsqrt", 86, 2},
};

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

Cost vectorCost(const Instruction &instruction, const TimingConstants &chip) {
  std::string_view api = instruction.api;
  auto repeats = double(instruction.amounts[0]);
  auto elements = double(instruction.amounts[1]);
  double lanes = kRepeatBytes / std::max(bytesOf(instruction.type),
                                         bytesOf(instruction.sourceType));
  double perRepeat = 1;
  bool streams = true;
  bool isBuilt = instruction.amounts[2];
  if (isBuilt && api == "CreateVecIndex")
    return rampCost(instruction, chip);
  if (const SubnormalForm *form =
          std::ranges::find(kSubnormalForms, api, &SubnormalForm::api);
      isBuilt && form != std::end(kSubnormalForms)) {
    perRepeat = form->fast + form->slow * lanes / chip.slowElements;
  } else if (isOneOf(api, {"Exp", "Ln", "Sqrt", "Rsqrt", "Reciprocal", "Div",
                           "Divs", "ExpSub"})) {
    perRepeat = lanes / chip.slowElements;
  } else if (api.starts_with("BlockReduce") || api == "ReduceDataBlock") {
    perRepeat =
        bytesOf(instruction.sourceType) == 2 ? chip.reduceRepeatCycles : 1;
  } else if (api.find("Reduce") != std::string_view::npos) {
    perRepeat = chip.reduceRepeatCycles;
    streams = false;
  } else if (isOneOf(api, {"Gather", "Scatter"})) {
    perRepeat = repeats > 0 ? elements / repeats / chip.gatherElements : 0;
    streams = false;
  } else if (api.starts_with("Trans")) {
    // A repeat moves sixteen blocks.
    repeats = std::max(repeats,
                       double(bytesOf(findWrite(instruction))) / kRepeatBytes);
    streams = false;
  } else if (isInteger(instruction.type) &&
             isOneOf(api, {"Add", "Mul", "Cast"})) {
    perRepeat = chip.integerRepeatCycles;
  }

  Cost cost{.peakCycles = repeats * perRepeat, .operations = elements};
  if (streams && chip.bankGroups > 0) {
    cost.conflictCycles =
        repeats *
        conflictsPerRepeat(instruction,
                           std::min(int64_t(chip.bankGroups), kMaxBankGroups));
  } else if (streams) {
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

/// The primitives that a library call needs, as passes over its tile.
struct Recipe {
  std::string_view api;
  /// Passes at a repeat a cycle, and at the rate of Exp and Div.
  int fast, slow;
  /// Reductions that end in one repeat for each row.
  int reductions;
};

// A polynomial takes a multiply and an add for each term.
constexpr Recipe kRecipes[] = {
    // Maximum, subtract and sum; exponential and divide.
    {"SoftMax", 3, 2, 2},
    // Square, sum, scale and multiply by gamma.
    {"RmsNorm", 4, 0, 1},
    {"Broadcast", 1, 0, 0},
    {"Log", 0, 1, 0},
    {"Log2", 1, 1, 0},
    {"Log10", 1, 1, 0},
    // A clamp, a square and a quotient of two polynomials of five terms.
    {"Erf", 23, 1, 0},
    // Ten passes reduce the range, five terms follow, and five passes sign it.
    {"Sin", 25, 0, 0},
    {"Cos", 25, 0, 0},
    {"Tan", 30, 1, 0},
    // A series of eight terms on each side of a select.
    {"Asin", 40, 1, 0},
    {"Acos", 42, 1, 0},
    {"Atan", 40, 3, 0},
    {"Sinh", 3, 2, 0},
    {"Cosh", 3, 2, 0},
    {"Tanh", 5, 2, 0},
    {"Sigmoid", 3, 2, 0},
};

Cost libraryCost(const Instruction &instruction, const TimingConstants &chip) {
  std::string_view api = instruction.api;
  // What is not listed is one pass: a rounding cast, or a reduction, whose
  // third amount tells whether it runs along the rows.
  Recipe recipe{api, 1, 0, api.starts_with("Reduce") && instruction.amounts[2]};
  if (const Recipe *found = std::ranges::find(kRecipes, api, &Recipe::api);
      found != std::end(kRecipes))
    recipe = *found;
  double bytes = bytesOf(instruction.type);
  if (recipe.fast + recipe.slow > 1 && bytes < 4) {
    // Narrow floats are cast to f32 and back.
    bytes = 4;
    recipe.fast += 2;
  }
  auto rows = double(std::max<int64_t>(instruction.amounts[0], 1));
  auto columns = double(std::max<int64_t>(instruction.amounts[1], 1));
  double lanes = kRepeatBytes / bytes,
         repeatsInRow = std::ceil(columns / lanes);
  double repeats = recipe.reductions ? rows * repeatsInRow
                                     : std::ceil(rows * columns / lanes);
  double passes = recipe.fast + recipe.slow;
  // A pass that pairs rows with their statistic goes row by row, or down the
  // columns a repeat wide, whichever needs fewer instructions.
  double instructions =
      passes + recipe.reductions *
                   (2 + 2 * std::min(rows, repeatsInRow *
                                               std::ceil(rows / kMaxRepeats)));
  Cost cost{.peakCycles = repeats * (recipe.fast +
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
  double padded = roundUp(double(m), kFractalSide) *
                  roundUp(double(n), kFractalSide) *
                  roundUp(double(k), kBlock / bytes);
  double operations = double(m) * double(n) * double(k);
  return {.cycles = chip.mmadGapCycles + padded / rate,
          .peakCycles = operations / rate,
          .operations = operations};
}

Cost moveCost(const Instruction &instruction, const TimingConstants &chip) {
  const Access *write = findWrite(instruction);
  auto bytes = double(bytesOf(write));
  if (instruction.pipe == PIPE_V)
    return {chip.vectorStartCycles + std::ceil(bytes / kRepeatBytes)};
  double rate = chip.onChipBytes;
  switch (write ? write->memory : Memory::None) {
  case Memory::L0A:
    rate = chip.l0aBytes;
    break;
  case Memory::L0B:
    rate = chip.l0bBytes;
    break;
  case Memory::BT:
  case Memory::FB:
    rate = chip.tableBytes;
    break;
  default:
    break;
  }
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

Cost costOf(const Instruction &instruction, const TimingConstants &constants) {
  switch (instruction.work) {
  case Work::Scalar:
    return {constants.scalarAccessCycles};
  case Work::Vector:
    return vectorCost(instruction, constants);
  case Work::Library:
    return libraryCost(instruction, constants);
  case Work::Mmad:
    return mmadCost(instruction, constants);
  case Work::Fixpipe:
    return fixpipeCost(instruction, constants);
  default:
    return moveCost(instruction, constants);
  }
}

} // namespace tilewright::sim::timing
