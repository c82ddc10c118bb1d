// Runs the recorded programs on a model of the chip.
//
// A core's scalar unit issues steps in order into a bounded queue for each
// pipe. A pipe takes its steps in order, so a core can run ahead on its own
// until all its pipes are *blocked*: on a flag, on another core, or on global
// memory. Only requests to global memory need the chip's one order of time,
// which a heap gives. A block starts when a group of cores falls free.

#include "Timing/MemorySystem.h"

#include <algorithm>
#include <map>
#include <queue>

namespace tilewright::sim::timing {
namespace {

constexpr double kNotYet = -1;

struct Issued {
  size_t step;
  double time;
  /// What the scalar unit waited for since it last issued to this pipe.
  std::optional<uint8_t> heldBy;
};

struct Pipe {
  std::deque<Issued> queue;
  std::optional<uint8_t> issueHeldBy;
  /// When the steps that have left the queue did, back to its depth.
  std::deque<double> departures;
  /// When it can start another step, and when all its results are there.
  double free = 0, done = 0;
  double busyUntil = 0;

  /// The transfer under way.
  bool awaitsMemory = false;
  size_t transferStep = 0;
  MemorySystem::Cursor cursor;
  double transferStart = 0, transferWork = 0;

  /// The waiting since the last work, and the cause of its longest part.
  double idle = 0, longestWait = 0;
  uint8_t cause = 0;
};

struct Block;

struct Core {
  const Program *program;
  Block *block;
  /// An index into `Timing::cores`.
  size_t place;
  /// From the program's sites to the launch's.
  std::vector<uint32_t> sites;
  /// From the program's sites to `Timing::costs`, once they have done work.
  std::vector<std::optional<size_t>> costs;
  size_t next = 0;
  std::array<Pipe, kTimedPipes> pipes;
  std::vector<double> tokens;
  /// When each cross-core flag was raised, by id.
  std::map<uint32_t, std::deque<double>> signals;
  /// How many signals it has sent, by mode and id.
  std::map<std::pair<uint8_t, uint32_t>, int64_t> sent;
  bool isFinished = false;
};

struct Block {
  int64_t number;
  int group;
  std::deque<Core> cores;
  size_t running = 0;
  double end = 0;
};

/// A request to global memory, or with no core the start of the next block.
struct Event {
  double time;
  int64_t order;
  Core *core;
  /// The pipe, or the group of cores.
  int which;

  bool operator<(const Event &other) const {
    return std::tie(other.time, other.order) < std::tie(time, order);
  }
};

class Replay {
public:
  Replay(std::span<const Program *const> programs, const KernelKind &kind,
         const TimingConstants &constants, bool keepsSpans)
      : programs(programs), kind(kind), chip(constants),
        memory(constants, timing), keepsSpans(keepsSpans) {
    timing.constants = constants;
    bool hasCube = kind.cubeCores > 0;
    groups = int(chip.cubeCores) *
             (hasCube ? 1 : 2 / std::clamp(kind.vectorCores, 1, 2));
    int64_t calls = 0;
    for (const Program *program : programs) {
      bool isCube = program->core.isCube;
      ++coresOfKind[isCube];
      calls += program->calls;
      timing.crossCoreWaits += program->crossCoreWaits;
      timing.bankConflictCycles += program->conflictCycles;
      (isCube ? timing.cubeOperations : timing.vectorOperations) +=
          program->operations;
      (isCube ? timing.cubePeakCycles : timing.vectorPeakCycles) +=
          program->peakCycles;
    }
    timing.spansAreComplete = calls <= kMaxSpans;
  }

  Timing run() {
    for (int group = 0; group < groups; ++group)
      schedule(0, nullptr, group);
    while (!events.empty() || nextProgram < programs.size()) {
      // Blocks that wait for one that has no core yet would hang a device. The
      // simulator runs them, so they get a time all the same.
      if (events.empty())
        schedule(timing.cycles, nullptr, int(nextProgram) % groups);
      Event event = events.top();
      events.pop();
      if (event.core)
        continueTransfer(*event.core, uint8_t(event.which), event.time);
      else
        startBlock(event.which, event.time);
      while (!awake.empty()) {
        Core *core = awake.back();
        awake.pop_back();
        advance(*core);
      }
      for (int64_t number : std::exchange(finishedBlocks, {}))
        blocks.erase(number);
    }

    timing.cycles += chip.launchCycles;
    for (auto [key, cycles] : stalls) {
      auto [site, pipe, cause, onCube] = key;
      timing.stalls.push_back({site, pipe, cause, onCube, cycles});
    }
    std::ranges::sort(timing.stalls, {}, [](const Stall &stall) {
      return std::tuple(-stall.cycles, stall.site, stall.pipe, stall.cause);
    });
    return std::move(timing);
  }

private:
  void schedule(double time, Core *core, int which) {
    events.push({time, eventCount++, core, which});
  }

  uint32_t internSite(const char *api, const Site &site) {
    auto [entry, isNew] = siteIndex.try_emplace(
        {site.line, std::string_view(api), std::string_view(site.file)},
        timing.sites.size());
    if (isNew)
      timing.sites.push_back({api, site.file, site.line});
    return entry->second;
  }

  void startBlock(int group, double time) {
    if (nextProgram == programs.size())
      return;
    int64_t number = programs[nextProgram]->core.block;
    Block &block = blocks[number];
    block.number = number;
    block.group = group;
    for (; nextProgram < programs.size() &&
           programs[nextProgram]->core.block == number;
         ++nextProgram) {
      const Program &program = *programs[nextProgram];
      bool isCube = program.core.isCube;
      int index =
          isCube ? group : group * kind.vectorCores + program.core.subBlock;
      auto [place, isNew] =
          places.try_emplace({isCube, index}, timing.cores.size());
      if (isNew)
        timing.cores.push_back({.isCube = isCube, .index = index});

      Core &core = block.cores.emplace_back();
      core.program = &program;
      core.block = &block;
      core.place = place->second;
      core.tokens.assign(program.tokens, kNotYet);
      for (const auto &[api, site] : program.sites)
        core.sites.push_back(internSite(api, site));
      core.costs.resize(core.sites.size());
      for (Pipe &pipe : core.pipes)
        pipe.free = pipe.done = pipe.busyUntil = time;
      ++block.running;
      awake.push_back(&core);
    }
  }

  /// Runs the core until every pipe is blocked.
  void advance(Core &core) {
    if (core.isFinished)
      return;
    for (bool moved = true; moved;) {
      moved = issue(core);
      for (uint8_t index = PIPE_S + 1; index < kTimedPipes; ++index) {
        Pipe &pipe = core.pipes[index];
        while (!pipe.queue.empty() && !pipe.awaitsMemory &&
               execute(core, pipe.queue.front())) {
          pipe.queue.pop_front();
          moved = true;
        }
      }
    }
    if (core.next == core.program->steps.size() &&
        std::ranges::all_of(core.pipes, [](const Pipe &pipe) {
          return pipe.queue.empty() && !pipe.awaitsMemory;
        }))
      finish(core);
  }

  void finish(Core &core) {
    core.isFinished = true;
    Block &block = *core.block;
    for (const Pipe &pipe : core.pipes)
      block.end = std::max({block.end, pipe.free, pipe.done});
    timing.cycles = std::max(timing.cycles, block.end);
    if (--block.running)
      return;
    schedule(block.end, nullptr, block.group);
    finishedBlocks.push_back(block.number);
  }

  /// Issues steps until a queue is full or the scalar unit must wait.
  bool issue(Core &core) {
    size_t first = core.next;
    Pipe &scalar = core.pipes[PIPE_S];
    CoreTiming &totals = timing.cores[core.place];
    for (; core.next < core.program->steps.size(); ++core.next) {
      uint8_t index = core.program->steps[core.next].pipe;
      if (index == PIPE_S) {
        if (!execute(core, {core.next, scalar.free, {}}))
          break;
        continue;
      }
      Pipe &pipe = core.pipes[index];
      if (double(pipe.queue.size() + pipe.departures.size()) >=
          chip.queueDepth) {
        if (pipe.departures.empty())
          break;
        scalar.free = std::max(scalar.free, pipe.departures.front());
        pipe.departures.pop_front();
      }
      scalar.free += chip.issueCycles;
      totals.busy[PIPE_S] += chip.issueCycles;
      totals.work[PIPE_S] += chip.issueCycles;
      // A scalar unit that runs ahead loses nothing by waiting, so its waits
      // count only where they leave a pipe idle.
      if (scalar.idle > 0)
        for (Pipe &held : core.pipes)
          held.issueHeldBy = scalar.cause;
      scalar.idle = scalar.longestWait = 0;
      pipe.queue.push_back(
          {core.next, scalar.free, std::exchange(pipe.issueHeldBy, {})});
    }
    return core.next != first;
  }

  /// Starts a step, unless it waits for something whose time is not yet known.
  bool execute(Core &core, const Issued &issued) {
    size_t index = issued.step;
    const Step &step = core.program->steps[index];
    Pipe &pipe = core.pipes[step.pipe];
    if (issued.heldBy)
      wait(pipe, pipe.free, issued.time, *issued.heldBy);
    double start = std::max(pipe.free, issued.time);
    switch (step.kind) {
    case Step::Work: {
      double latency =
          step.pipe == PIPE_M ? chip.mmadStartCycles - chip.mmadGapCycles : 0;
      account(core, index, start, start + step.cycles, latency, step.cycles);
      break;
    }
    case Step::Transfer:
      pipe.awaitsMemory = true;
      pipe.cursor = {};
      pipe.transferStart = start;
      pipe.transferWork = 0;
      pipe.transferStep = index;
      schedule(start, &core, step.pipe);
      break;
    case Step::Set:
      pipe.free = start;
      core.tokens[step.index] = std::max(start, pipe.done);
      break;
    case Step::Wait:
      if (core.tokens[step.index] == kNotYet)
        return false;
      start = wait(pipe, start, core.tokens[step.index], step.detail);
      break;
    case Step::Drain:
      start = pipe.free = std::max(start, pipe.done);
      break;
    case Step::CrossCoreSet:
      pipe.free = start;
      signal(core, step, std::max(start, pipe.done) + chip.crossCoreCycles);
      break;
    case Step::CrossCoreWait: {
      std::deque<double> &raised = core.signals[step.index];
      if (raised.empty())
        return false;
      start = wait(pipe, start, raised.front(), Stall::kOtherCore);
      raised.pop_front();
      break;
    }
    }
    if (step.pipe != PIPE_S)
      pipe.departures.push_back(start);

    return true;
  }

  static double wait(Pipe &pipe, double start, double until, uint8_t cause) {
    double waited = until - std::max(start, pipe.done);
    if (waited > 0)
      pipe.idle += waited;
    if (waited > pipe.longestWait) {
      pipe.longestWait = waited;
      pipe.cause = cause;
    }
    return pipe.free = std::max(start, until);
  }

  SiteCost &costOfSite(Core &core, const Step &step) {
    std::optional<size_t> &known = core.costs[step.site];
    if (!known) {
      uint32_t site = core.sites[step.site];
      auto [entry, isNew] =
          costIndex.try_emplace({site, core.place}, timing.costs.size());
      if (isNew)
        timing.costs.push_back({site, uint16_t(core.place), step.pipe});
      known = entry->second;
    }
    return timing.costs[*known];
  }

  void account(Core &core, size_t index, double start, double end,
               double latency, double work) {
    const Step &step = core.program->steps[index];
    Pipe &pipe = core.pipes[step.pipe];
    // The pipe's idle time is put down to this step.
    if (pipe.idle > 0)
      stalls[{core.sites[step.site], step.pipe, pipe.cause,
              core.program->core.isCube}] += pipe.idle;
    pipe.idle = pipe.longestWait = 0;
    pipe.free = end;
    pipe.done = std::max(pipe.done, end + latency);
    CoreTiming &totals = timing.cores[core.place];
    double from = std::max(start, pipe.busyUntil);
    totals.busy[step.pipe] += pipe.done - from;
    totals.work[step.pipe] += work;
    pipe.busyUntil = pipe.done;
    SiteCost &cost = costOfSite(core, step);
    cost.cycles += pipe.done - from;
    ++cost.calls;

    if (!keepsSpans || int64_t(timing.spans.size()) == kMaxSpans ||
        (!timing.spansAreComplete && core.block->group != 0))
      return;
    const auto &ranges = core.program->ranges;
    timing.spans.push_back(
        {from, pipe.done, core.sites[step.site], uint16_t(core.place),
         step.pipe,
         index < ranges.size() ? ranges[index] : std::vector<LocalRange>()});
  }

  void continueTransfer(Core &core, uint8_t index, double time) {
    Pipe &pipe = core.pipes[index];
    const Step &step = core.program->steps[pipe.transferStep];
    const Transfer &transfer = core.program->transfers[step.index];
    MemorySystem::Served served = memory.serve(transfer, pipe.cursor, time);
    pipe.transferWork += served.portCycles;
    SiteCost &cost = costOfSite(core, step);
    cost.repeatedBytes += served.repeatedBytes;
    if (pipe.cursor.run < transfer.footprint.runs())
      return schedule(served.end, &core, index);
    pipe.awaitsMemory = false;
    cost.inSameBuffer += step.detail;
    cost.runs += transfer.footprint.runs();
    cost.bytes += transfer.footprint.runs() * transfer.footprint.bytes;
    account(core, pipe.transferStep, pipe.transferStart,
            std::max(served.end, pipe.transferStart + transfer.leastCycles),
            served.latency,
            std::max<double>(pipe.transferWork, transfer.leastCycles));
    awake.push_back(&core);
  }

  void deliver(Core &core, uint32_t flag, double time) {
    core.signals[flag].push_back(time);
    awake.push_back(&core);
  }

  /// Some modes raise a flag only once several cores have set it.
  void signal(Core &sender, const Step &step, double time) {
    const CoreId &id = sender.program->core;
    uint8_t mode = step.detail;
    uint32_t flag = step.index;
    if (mode == kCubeAndOneVector) {
      for (Core &core : sender.block->cores) {
        const CoreId &other = core.program->core;
        if (id.isCube && !other.isCube &&
            uint32_t(other.subBlock) == flag / kSecondVectorFlags)
          deliver(core, flag % kSecondVectorFlags, time);
        if (!id.isCube && other.isCube)
          deliver(core, flag + id.subBlock * kSecondVectorFlags, time);
      }
      return;
    }

    bool isChipWide = mode == kAllOfAKind || mode == kAllCores;
    int64_t senders = mode == kAllCores     ? coresOfKind[0] + coresOfKind[1]
                      : mode == kAllOfAKind ? coresOfKind[id.isCube]
                                            : id.subBlocks;
    auto entry = meetings
                     .try_emplace({isChipWide ? -1 : id.block, mode, flag,
                                   mode != kAllCores && id.isCube,
                                   sender.sent[{mode, flag}]++})
                     .first;
    auto &[arrived, latest] = entry->second;
    latest = time = std::max(latest, time);
    if (++arrived < senders)
      return;
    meetings.erase(entry);
    auto deliverIn = [&](Block &block) {
      for (Core &core : block.cores)
        if (mode == kAllCores || (core.program->core.isCube == id.isCube) !=
                                     (mode == kCubeAndVectors))
          deliver(core, flag, time);
    };
    if (!isChipWide)
      return deliverIn(*sender.block);
    for (auto &[number, block] : blocks)
      deliverIn(block);
  }

  std::span<const Program *const> programs;
  KernelKind kind;
  const TimingConstants &chip;
  Timing timing;
  MemorySystem memory;
  bool keepsSpans;
  /// How many blocks run at once.
  int groups;
  std::array<int64_t, 2> coresOfKind{};

  size_t nextProgram = 0;
  std::map<int64_t, Block> blocks;
  std::vector<int64_t> finishedBlocks;
  std::priority_queue<Event> events;
  int64_t eventCount = 0;
  std::vector<Core *> awake;
  /// By block, mode, flag, kind of sender and round: who has come, and when.
  std::map<std::tuple<int64_t, uint8_t, uint32_t, bool, int64_t>,
           std::pair<int64_t, double>>
      meetings;

  std::map<std::pair<bool, int>, size_t> places;
  std::map<std::tuple<int, std::string_view, std::string_view>, uint32_t>
      siteIndex;
  std::map<std::tuple<uint32_t, uint8_t, uint8_t, bool>, double> stalls;
  /// By site and core.
  std::map<std::pair<uint32_t, size_t>, size_t> costIndex;
};

} // namespace

Timing replay(std::span<const Program *const> programs, const KernelKind &kind,
              const TimingConstants &constants, bool keepsSpans) {
  return Replay(programs, kind, constants, keepsSpans).run();
}

} // namespace tilewright::sim::timing
