// One cube or vector core.

#include "Machine/Core.h"

#include "Machine/Grid.h"

#include <cstdio>

namespace tilewright::sim {

static thread_local Core *running = nullptr;

Core::Core(bool isCube) : isCube(isCube) {
  for (int i = 0; i < kLocalMemories; ++i) {
    auto size = [i](const Chip &any) { return any.bytes[i]; };
    if (isCube != (static_cast<Memory>(i) == Memory::UB))
      memories[i].allocate(size(std::ranges::max(kChips, {}, size)));
  }
}

// Never inlined: a fibre may change threads between two calls.
[[gnu::noinline]] Core *Core::currentOrNull() { return running; }

Core &Core::current() {
  if (Core *core = currentOrNull())
    return *core;
  // Only the host code of a hand-written program gets here.
  std::fputs("error: host code calls a function that only a kernel may call\n",
             stderr);
  std::exit(3);
}

void Core::start(Block &owner, int place, const CoreId &identity) {
  block = &owner;
  index = place;
  id = identity;
  grid = &owner.grid;
  chip = &grid->chip;
  options = &grid->options;
  instructions = queued = 0;
  ended = false;
  for (Lane &lane : lanes) {
    lane.time = 1;
    lane.known = {};
    lane.queue.clear();
  }
  registers = {};
  pipe = {};
  flags.clear();
  mutexes.clear();
  cache.clear();
  polls = {};
  origins.clear();
  for (auto &signals : inbox)
    signals.clear();
  for (auto &entries : provenances)
    entries.clear();
  for (History &history : histories)
    history.clear();
  for (Results &known : results)
    known.clear();
  for (LocalMemory &local : memories)
    local.reset();
  observer = options->observer ? options->observer->watch(id) : nullptr;
  fiber.start(runKernel);
}

void Core::resume() {
  running = this;
  fiber.resume();
  running = nullptr;
}

void Core::runKernel() {
  Core &core = current();
  try {
    core.grid->kernel.invoke(core.options->arguments.data());
    core.checkExit();
  } catch (const std::bad_alloc &) {
    core.block->fault = outOfMemory();
  }
  core.end();
}

void Core::end() {
  ended = true;
  ++block->progress;
  while (true)
    fiber.pause();
}

void Core::checkExit() {
  finishQueued();
  flushDataCache(*this);
  for (const auto &[key, flag] : flags)
    if (flag.balance > 0)
      fail({FaultKind::Flag,
            noteAt(
                flag.lastSet,
                "flag %s with id %d is still raised when the kernel ends, and "
                "would release a wait of the next kernel; add its WaitFlag",
                nameOf(key.first).c_str(), key.second)});
  for (const MutexState &mutex : mutexes)
    if (mutex.holder)
      fail({FaultKind::Flag,
            noteAt(mutex.lockSite,
                   "this mutex is still locked when the kernel ends")});
  if (registers.atomic != AtomicMode::None)
    fail({FaultKind::State,
          noteAt(registers.atomicSite,
                 "the atomic mode is still on when the kernel ends, and would "
                 "apply to the next kernel; call DisableDmaAtomic")});
  if (registers.maskCounts)
    fail({FaultKind::State,
          noteAt(registers.maskModeSite,
                 "the mask is still in counter mode when the kernel ends, and "
                 "would be for the next kernel; call SetMaskNorm")});
}

// The kernel's frames are dropped, not unwound: it may lack unwind tables, and
// its destructors would issue more instructions.
void Core::fail(Fault fault) {
  if (id.blocks > 1 || block->cores.size() > 1)
    fault.notes.push_back(
        noteAt({}, "on %s of block %ld", name().c_str(), id.block));
  block->fault = std::move(fault);
  end();
}

void Core::stopIfCancelled(Site site) {
  if (grid->shouldStop(block->task))
    fail({FaultKind::Cancelled, noteAt(site, "the launch was cancelled")});
}

void Core::report(Fault fault) {
  if (!options->keepGoing)
    fail(std::move(fault));
  if (!block->tolerated)
    block->tolerated = std::move(fault);
}

void Core::announce(const Instruction &instruction) {
  ++instructions;
  ++block->progress;
  stopIfCancelled(instruction.site);
  if (observer)
    observer->issue(instruction);
}

bool Core::isFree(pipe_t which) {
  Lane &lane = lanes[which];
  if (!lane.queue.empty())
    return false;
  lane.known.join(lanes[PIPE_S].known);
  return true;
}

void Core::defer(const Instruction &instruction,
                 std::function<bool()> attempt) {
  // Far deeper than the hardware's queues, so it causes no false deadlock.
  constexpr int kQueueLimit = 4096;
  Lane &lane = lanes[instruction.pipe];
  lane.queue.push_back({instruction, lanes[PIPE_S].known, std::move(attempt)});
  lane.queue.back().instruction.accesses = {};
  ++queued;
  waitWhile(
      [&] { return !lanes[PIPE_S].queue.empty() || queued > kQueueLimit; });
}

bool Core::drain() {
  const int before = queued;
  for (int last = -1; queued != last;) {
    last = queued;
    for (Lane &lane : lanes)
      while (!lane.queue.empty()) {
        lane.known.join(lane.queue.front().known);
        if (!lane.queue.front().attempt())
          break;
        lane.queue.pop_front();
        --queued;
        ++block->progress;
      }
  }
  return queued != before;
}

void Core::finishQueued(pipe_t which) {
  waitWhile([&] {
    return which == PIPE_ALL ? queued > 0 : !lanes[which].queue.empty();
  });
}

Clock Core::publish(pipe_t which) {
  Lane &lane = lanes[which];
  Clock clock = lane.known;
  clock[laneOf(index, which)] = lane.time++;
  return clock;
}

void Core::await(const Instruction &wait, std::vector<Signal> &signals) {
  issue(wait, [&known = lanes[wait.pipe].known, &signals] {
    if (signals.empty())
      return false;
    known.join(signals.front().clock);
    signals.erase(signals.begin());
    return true;
  });
}

void Core::describeWaits(std::vector<FaultNote> &notes) const {
  if (polls.isParked)
    notes.push_back(Polling::describeWait(*this));
  for (const Lane &lane : lanes) {
    if (lane.queue.empty())
      continue;
    const Instruction &wait = lane.queue.front().instruction;
    const int64_t *amounts = wait.amounts;
    std::string what = "cores that never arrive";
    if (wait.price->work == Work::WaitFlag) {
      const auto source = static_cast<pipe_t>(amounts[0]);
      const bool isStuck = std::ranges::any_of(
          lanes[source].queue, [&](const Lane::Waiting &other) {
            return other.instruction.price->work == Work::SetFlag &&
                   std::ranges::equal(other.instruction.amounts, wait.amounts);
          });
      what = text("flag %s with id %ld, ",
                  nameOf(eventOf(source, wait.pipe)).c_str(), amounts[2]) +
             (isStuck ? text("whose SetFlag is held up behind the wait of %s",
                             nameOf(source))
                      : "which no SetFlag has raised");
    } else if (wait.price->work == Work::CrossCoreWait) {
      what = block->describeMissingSignal(*this, static_cast<int>(amounts[1]));
    } else if (wait.price->work == Work::Lock) {
      what = text("mutex %ld", amounts[0]);
    }
    notes.push_back(noteAt(
        wait.site, "%s of %s of block %ld waits in %s for %s",
        nameOf(wait.pipe), name().c_str(), id.block, wait.api, what.c_str()));
  }
}

Origin Core::originOf(PoisonKind kind, const char *api, Site site) {
  auto [entry, isNew] = origins.try_emplace({site.line, kind, site.file});
  if (isNew)
    entry->second = grid->addOrigin({kind, api, site});
  return entry->second;
}

bool Core::hasPipe(pipe_t which) const {
  if (which == PIPE_V)
    return !isCube;
  if (which == PIPE_MTE3)
    return !isCube || chip->has(Feature::PathL1ToGM);
  return isCube || which == PIPE_S || which == PIPE_MTE2 || which == PIPE_ALL;
}

std::string Core::name() const {
  if (isCube)
    return "the cube core";
  return id.subBlocks > 1 ? text("vector core %d", id.subBlock)
                          : "the vector core";
}

Provenance *Core::provenance(Memory which, int64_t end) {
  std::vector<Provenance> &entries =
      provenances[static_cast<int>(which) - static_cast<int>(Memory::L1)];
  const size_t count = divideUp(end, which == Memory::L1 ? kBlock : kFractal);
  if (entries.size() < count)
    entries.resize(count);
  return entries.data();
}

void Core::forgetProvenance(const Access &write) {
  const int64_t unit = write.memory == Memory::L1 ? kBlock : kFractal;
  Provenance *entries = provenance(write.memory, write.footprint.end());
  write.footprint.forEachRun([&](int64_t offset) {
    std::fill(entries + offset / unit,
              entries + divideUp(offset + write.footprint.bytes, unit),
              Provenance());
  });
}

} // namespace tilewright::sim
