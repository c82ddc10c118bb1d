// Records each core's instructions as steps, with their costs, and pairs every
// wait with its set.

#include "Checker/Footprint.h"
#include "Timing/Program.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>

namespace tilewright::sim::timing {
namespace {

/// The scalar unit's data cache, taken as direct-mapped.
constexpr int64_t kScalarLineBytes = 64, kScalarLines = 512;

class CoreRecorder : public CoreObserver {
public:
  CoreRecorder(Program &program, std::span<const Array> arrays,
               const TimingConstants &constants, bool keepsRanges)
      : program(program), arrays(arrays), constants(constants),
        keepsRanges(keepsRanges) {}

  void issue(const Instruction &instruction) override {
    site = siteOf(instruction);
    auto pipe = uint8_t(instruction.pipe);
    const int64_t *amounts = instruction.amounts;
    switch (instruction.price->work) {
    case Work::SetFlag:
    case Work::WaitFlag:
      return flag(instruction.price->work == Work::SetFlag, uint8_t(amounts[0]),
                  uint8_t(amounts[1]), amounts[2]);
    case Work::Barrier:
      return pipe == PIPE_ALL ? drainAll() : add(Step::Drain, pipe);
    case Work::Lock:
      if (auto last = unlocks.find(amounts[0]); last != unlocks.end())
        add(Step::Wait, pipe, last->second.second, last->second.first);
      return;
    case Work::Unlock:
      unlocks[amounts[0]] = {pipe, program.tokens};
      return add(Step::Set, pipe, program.tokens++);
    case Work::CrossCoreSet:
      return add(Step::CrossCoreSet, pipe, amounts[1], amounts[0]);
    case Work::CrossCoreWait:
      ++program.crossCoreWaits;
      return add(Step::CrossCoreWait, pipe, amounts[1]);
    case Work::SyncAll:
      return syncAll(/*vectorOnly=*/amounts[0]);
    case Work::Signal:
      drainAll();
      return addWork(PIPE_S, costOf(instruction, constants).cycles);
    default:
      return work(instruction);
    }
  }

private:
  uint32_t siteOf(const Instruction &instruction) {
    std::vector<uint32_t> &onLine = sitesByLine[instruction.site.line];
    for (uint32_t index : onLine)
      if (program.sites[index].first == instruction.api &&
          program.sites[index].second.file == instruction.site.file)
        return index;
    onLine.push_back(program.sites.size());
    program.sites.emplace_back(instruction.api, instruction.site);
    return onLine.back();
  }

  void add(Step::Kind kind, uint8_t pipe, uint32_t index = 0,
           uint8_t detail = 0) {
    program.steps.push_back({kind, pipe, detail, site, {.index = index}});
  }

  void addWork(uint8_t pipe, double cycles) {
    program.steps.push_back(
        {Step::Work, pipe, 0, site, {.cycles = float(cycles)}});
  }

  /// The k-th wait on a flag ends at its k-th set, whichever is issued first.
  void flag(bool isSet, uint8_t from, uint8_t to, int64_t id) {
    Flag &state = flags[(id * kTimedPipes + from) * kTimedPipes + to];
    uint32_t token = program.tokens;
    if (state.unpaired.empty() || state.holdsSets == isSet) {
      state.holdsSets = isSet;
      state.unpaired.push_back(program.tokens++);
    } else {
      token = state.unpaired.front();
      state.unpaired.pop_front();
    }
    add(isSet ? Step::Set : Step::Wait, isSet ? from : to, token, from);
  }

  void order(uint8_t from, uint8_t to) {
    add(Step::Set, from, program.tokens);
    add(Step::Wait, to, program.tokens++, from);
  }

  void drainAll() {
    for (uint8_t pipe = PIPE_S + 1; pipe < kTimedPipes; ++pipe)
      if (hasWork[pipe])
        order(pipe, PIPE_S);
    hasWork = {};
  }

  void syncAll(bool vectorOnly) {
    drainAll();
    ++program.crossCoreWaits;
    add(Step::CrossCoreSet, PIPE_S, kSyncAllFlag,
        vectorOnly ? kAllOfAKind : kAllCores);
    add(Step::CrossCoreWait, PIPE_S, kSyncAllFlag);
  }

  /// Of arrays that overlap, the one that starts first stands for all.
  Transfer locate(const Access &access) const {
    Transfer transfer{access.footprint,  uint32_t(arrays.size()), access.mode,
                      access.bypassesL2, /*isWorkspace=*/true,    0};
    int64_t offset = -1;
    for (const Array &array : arrays) {
      int64_t here =
          access.footprint.offset - reinterpret_cast<intptr_t>(array.data);
      if (here > offset && here < int64_t(array.bytes)) {
        offset = here;
        transfer.array = &array - arrays.data();
        transfer.isWorkspace = array.workspace;
      }
    }
    transfer.footprint.offset = std::max<int64_t>(offset, 0);
    return transfer;
  }

  bool missesScalarCache(const Transfer &transfer) {
    int64_t line = transfer.footprint.offset / kScalarLineBytes;
    int64_t tag = line * (int64_t(arrays.size()) + 1) + transfer.array;
    scalarLines.resize(kScalarLines, -1);
    // Each array starts at a set of its own, or equal indices would collide.
    int64_t set = (line + int64_t(transfer.array) * 67) % kScalarLines;
    return std::exchange(scalarLines[set], tag) != tag;
  }

  /// Unit flags order the cube and the fixpipe block by block; here they order
  /// whole instructions.
  void orderByUnitFlag(const Instruction &instruction) {
    auto result =
        std::ranges::find(instruction.accesses, Memory::L0C, &Access::memory);
    if (result == instruction.accesses.end())
      return;
    if (instruction.price->work == Work::Fixpipe) {
      order(PIPE_M, PIPE_FIX);
      draining = result->footprint;
    } else if (!draining.empty() &&
               overlap(spanOf(draining), spanOf(result->footprint))) {
      order(PIPE_FIX, PIPE_M);
      draining = {};
    }
  }

  void work(const Instruction &instruction) {
    if (instruction.unitFlag)
      orderByUnitFlag(instruction);
    auto pipe = uint8_t(instruction.pipe);
    hasWork[pipe] = true;
    ++program.calls;
    if (keepsRanges && program.calls <= kMaxSpans)
      keepRanges(instruction);

    Cost cost = costOf(instruction, constants);
    program.operations += cost.operations;
    program.peakCycles += cost.peakCycles;
    program.conflictCycles += cost.conflictCycles;
    auto global =
        std::ranges::find(instruction.accesses, Memory::GM, &Access::memory);
    if (global == instruction.accesses.end())
      return addWork(pipe, cost.cycles);
    if (pipe == PIPE_S)
      return addWork(pipe, cost.cycles + (missesScalarCache(locate(*global))
                                              ? constants.hitCycles
                                              : 0));

    auto local =
        std::ranges::find_if(instruction.accesses, [](const Access &access) {
          return access.memory != Memory::GM;
        });
    int64_t buffer =
        local == instruction.accesses.end() ? 0 : local->footprint.offset;
    auto [last, isFirst] = lastBuffers.try_emplace(site, buffer);
    bool isSameBuffer =
        std::exchange(last->second, buffer) == buffer && !isFirst;
    // A last, narrower fractal has an access of its own.
    for (const Access &access : instruction.accesses) {
      if (access.memory != Memory::GM)
        continue;
      Transfer transfer = locate(access);
      if (&access == &*global)
        transfer.leastCycles = float(std::max(
            constants.transferCycles, pipe == PIPE_FIX ? cost.cycles : 0));
      add(Step::Transfer, pipe, program.transfers.size(), isSameBuffer);
      program.transfers.push_back(transfer);
    }
  }

  void keepRanges(const Instruction &instruction) {
    program.ranges.resize(program.steps.size() + 1);
    for (const Access &access : instruction.accesses)
      if (access.memory != Memory::GM)
        program.ranges.back().push_back({access.memory,
                                         access.mode != AccessMode::Read,
                                         uint32_t(access.footprint.offset),
                                         uint32_t(access.footprint.end())});
  }

  struct Flag {
    std::deque<uint32_t> unpaired;
    bool holdsSets = false;
  };

  Program &program;
  std::span<const Array> arrays;
  const TimingConstants &constants;
  bool keepsRanges;

  uint32_t site = 0;
  std::unordered_map<int, std::vector<uint32_t>> sitesByLine;
  /// By site, the on-chip address of its latest transfer.
  std::unordered_map<uint32_t, int64_t> lastBuffers;
  std::unordered_map<int64_t, Flag> flags;
  /// For each mutex, the pipe and token of its last release.
  std::map<int64_t, std::pair<uint8_t, uint32_t>> unlocks;
  std::array<bool, kTimedPipes> hasWork{};
  std::vector<int64_t> scalarLines;
  Footprint draining;
};

class Recorder : public Timer {
public:
  Recorder(const Kernel &kernel, const LaunchOptions &options,
           const TimingConstants &constants, bool keepsSpans)
      : kind(kernel.kind), arrays(options.arrays), constants(constants),
        keepsSpans(keepsSpans) {}

  std::unique_ptr<CoreObserver> watch(const CoreId &core) override {
    std::scoped_lock lock(mutex);
    Program &program = programs[{core.block, !core.isCube, core.subBlock}];
    program.core = core;
    return std::make_unique<CoreRecorder>(program, arrays, constants,
                                          keepsSpans && core.block == 0);
  }

  Timing finish() override {
    std::vector<const Program *> ordered;
    ordered.reserve(programs.size());
    for (const auto &entry : programs)
      ordered.push_back(&entry.second);
    return replay(ordered, kind, constants, keepsSpans);
  }

private:
  KernelKind kind;
  std::vector<Array> arrays;
  TimingConstants constants;
  bool keepsSpans;
  std::mutex mutex;
  std::map<std::tuple<int64_t, bool, int>, Program> programs;
};

} // namespace
} // namespace tilewright::sim::timing

std::unique_ptr<tilewright::sim::Timer> tilewright::sim::Timer::create(
    const Kernel &kernel, const LaunchOptions &options,
    const TimingConstants &constants, bool keepsSpans) {
  return std::make_unique<timing::Recorder>(kernel, options, constants,
                                            keepsSpans);
}
