// One launch.

#include "Machine/Grid.h"

#include "tilewright/runtime/FloatMode.h"
#include "tilewright/runtime/Threads.h"

#include <cstdio>
#include <thread>

namespace tilewright::sim {

Grid::Grid(const Kernel &kernel, const LaunchOptions &options)
    : kernel(kernel), options(options),
      part(*findPart(kernel.arch, options.part)), chip(part.chip),
      memory(options.arrays, !options.skipArithmetic) {
  // The first origins stand in for any that do not fit the table.
  static_assert(static_cast<Origin>(PoisonKind::Unwritten) == kNeverWritten);
  for (PoisonKind kind : {PoisonKind::Unwritten, PoisonKind::Padding,
                          PoisonKind::Scratch, PoisonKind::NotANumber})
    sources.push_back({kind, "a call", {}});
}

int Grid::residentBlocks() const {
  const KernelKind &kind = kernel.kind;
  return kind.cubeCores > 0 ? part.cubeCores
                            : 2 * part.cubeCores / kind.vectorCores;
}

Origin Grid::addOrigin(const PoisonSource &source) {
  // NaNs keep some room, since their place is the whole report.
  const size_t limit = source.kind == PoisonKind::NotANumber ? 256 : 192;
  const std::scoped_lock lock(mutex);
  const auto known =
      std::ranges::find_if(sources, [&](const PoisonSource &other) {
        return other.kind == source.kind &&
               other.site.line == source.site.line &&
               other.site.file == source.site.file;
      });
  if (known != sources.end())
    return static_cast<Origin>(known - sources.begin());
  if (sources.size() >= limit)
    return static_cast<Origin>(source.kind);
  sources.push_back(source);
  return static_cast<Origin>(sources.size() - 1);
}

PoisonSource Grid::sourceOf(Origin origin) {
  const std::scoped_lock lock(mutex);
  return sources[origin < sources.size() ? origin : kNeverWritten];
}

void Grid::awaitTurn(const Block &block) {
  if (nextToRetire == block.task)
    return;
  std::unique_lock lock(mutex);
  retired.wait(lock, [&] { return nextToRetire == block.task; });
}

void Grid::print(std::string_view output) const {
  if (options.print)
    return options.print(output);
  std::fwrite(output.data(), 1, output.size(), stdout);
  std::fflush(stdout);
}

void Grid::runPhase(
    int64_t tasks,
    const std::function<Outcome(int64_t, std::unique_ptr<Block> &)> &runTask) {
  nextToRetire = 0;
  std::atomic<int64_t> next = 0;
  auto work = [&] {
    std::unique_ptr<Block> reusable;
    for (int64_t task; firstFaulty == INT64_MAX && (task = next++) < tasks;) {
      try {
        retire(task, runTask(task, reusable));
      } catch (const std::bad_alloc &) {
        retire(task, {outOfMemory()});
      }
    }
  };
  std::vector<std::jthread> helpers;
  const int64_t threads = std::min<int64_t>(
      tasks, options.threads ? options.threads : runtime::defaultThreadCount());
  try {
    for (int64_t i = 1; i < threads; ++i)
      helpers.emplace_back(work);
  } catch (const std::system_error &) {
    // The threads that did start do the work.
  }
  work();
}

static std::optional<Fault>
findDeadlock(std::span<const std::unique_ptr<Block>> blocks) {
  constexpr size_t kShown = 8;
  std::vector<FaultNote> waits;
  for (const std::unique_ptr<Block> &block : blocks)
    for (const std::unique_ptr<Core> &core : block->cores)
      core->describeWaits(waits);
  if (waits.empty())
    return std::nullopt;
  if (const size_t count = waits.size(); count > kShown) {
    waits.resize(kShown);
    waits.push_back(noteAt({}, "%zu more waits are not shown", count - kShown));
  }
  return Fault{
      FaultKind::Deadlock, waits.front(), {waits.begin() + 1, waits.end()}};
}

Grid::Outcome Grid::advance(Block &block, int64_t task) {
  block.task = task;
  if (shouldStop(task))
    return {Fault{FaultKind::Cancelled, {"", 0, "the launch was cancelled"}}};
  block.advance();
  return {block.fault, std::exchange(block.output, {}),
          std::exchange(block.tolerated, {})};
}

Grid::Outcome Grid::runNewBlock(int64_t index, std::unique_ptr<Block> &block) {
  if (!block)
    block = std::make_unique<Block>(*this);
  block->start(index);
  Outcome outcome = advance(*block, index);
  if (block->meetsOtherBlocks) {
    outcome.block = std::move(block);
    return outcome;
  }
  if (!outcome.fault)
    outcome.fault = findDeadlock({&block, 1});
  if (!outcome.fault)
    outcome.fault = tolerate(block->findLeftoverSignal(), outcome.tolerated);
  outcome.accesses = block->collectAccesses();
  return outcome;
}

void Grid::retire(int64_t task, Outcome outcome) {
  const std::scoped_lock lock(mutex);
  if (outcome.fault && task < firstFaulty)
    firstFaulty = task;
  outcomes.emplace(task, std::move(outcome));
  for (; !outcomes.empty() && outcomes.begin()->first == nextToRetire;
       ++nextToRetire) {
    Outcome next = std::move(outcomes.extract(outcomes.begin()).mapped());
    if (result.fault)
      continue;
    if (!next.output.empty())
      print(next.output);
    result.fault = std::move(next.fault);
    tolerate(std::move(next.tolerated), result.tolerated);
    for (const BlockAccess &access : next.accesses)
      ledger.add(access);
    if (next.block)
      meeting.push_back(std::move(next.block));
  }
  retired.notify_all();
}

std::optional<Fault> Grid::tolerate(std::optional<Fault> fault,
                                    std::optional<Fault> &first) const {
  if (!options.keepGoing)
    return fault;
  if (!first)
    first = std::move(fault);
  return std::nullopt;
}

bool Grid::settlePosts() {
  // The oldest post of each core, for each key.
  std::map<Post::Key, std::vector<std::pair<Block *, Post>>> arrivals;
  for (const std::unique_ptr<Block> &block : meeting)
    for (const Post &post : block->posts) {
      auto &parts = arrivals[post.key];
      const bool isRepeat = std::ranges::any_of(parts, [&](const auto &part) {
        return part.first == block.get() && part.second.core == post.core;
      });
      if (!isRepeat && std::ssize(parts) < post.participants)
        parts.emplace_back(block.get(), post);
    }

  const uint32_t before = epoch;
  for (const auto &[key, parts] : arrivals) {
    if (parts.empty() || std::ssize(parts) < parts.front().second.participants)
      continue;
    ++epoch;
    std::map<const Block *, Clock> known;
    for (const auto &[block, post] : parts) {
      known[block].join(post.signal.clock);
      known[block].epoch() = epoch;
      polling.publish(block->index, post.signal.clock);
      block->posts.erase(
          std::ranges::find_if(block->posts, [&own = post](const Post &other) {
            return other.key == own.key && other.core == own.core;
          }));
    }
    for (const auto &[block, post] : parts)
      if (post.slot >= 0)
        block->cores[post.core]->inbox[post.slot].push_back(
            {known[block], post.signal.site});
  }
  return epoch != before;
}

std::optional<Fault> Grid::findFinalFault() {
  if (std::optional<Fault> deadlock = findDeadlock(meeting))
    return deadlock;
  for (const std::unique_ptr<Block> &block : meeting) {
    if (std::optional<Fault> leftover =
            tolerate(block->findLeftoverSignal(), result.tolerated))
      return leftover;
    for (BlockAccess &access : block->collectAccesses()) {
      access.published = polling.publishedAt(access);
      ledger.add(access);
    }
  }
  // A block may have ended before its flag was found.
  if (options.flagBytes > 0)
    ledger.republish(
        [&](const BlockAccess &entry) { return polling.publishedAt(entry); });
  return tolerate(ledger.findRace(memory), result.tolerated);
}

void Grid::run() {
  runPhase(options.blocks, [&](int64_t task, std::unique_ptr<Block> &block) {
    return runNewBlock(task, block);
  });
  while (!result.fault && (settlePosts() || polling.settle(meeting)))
    runPhase(std::ssize(meeting), [&](int64_t task, std::unique_ptr<Block> &) {
      return advance(*meeting[task], task);
    });
  if (!result.fault)
    result.fault = findFinalFault();
  if (!options.print)
    std::fflush(stdout);
}

LaunchResult launch(const Kernel &kernel, const LaunchOptions &options) {
  const auto [cubes, vectors, mixed, startsAtOnce] = kernel.kind;
  if (kernel.abiVersion != kAbiVersion)
    return {
        refusal("the kernel was built for another version of the simulator; "
                "build it again")};
  const Part *part = findPart(kernel.arch, options.part);
  if (!part)
    return {refusal(text("NPU architecture %d has no part '%s'", kernel.arch,
                         options.part))};
  if (cubes < 0 || cubes > 1 || vectors < 0 || vectors > 2 ||
      cubes + vectors == 0)
    return {refusal(
        text("no block has %d cube and %d vector cores", cubes, vectors))};
  constexpr int64_t kMostBlocks = 65535;
  if (options.blocks > kMostBlocks)
    return {refusal(text("a launch has at most %ld blocks, but got %ld",
                         kMostBlocks, options.blocks))};
  if (cubes > 0 && vectors > 0 && options.blocks > part->cubeCores)
    return {
        refusal(text("a mixed kernel has at most %d blocks on %s, but got %ld",
                     part->cubeCores, part->name, options.blocks))};
  if (options.arguments.size() != kernel.parameterCount)
    return {refusal(text("the kernel takes %zu arguments, but got %zu",
                         kernel.parameterCount, options.arguments.size()))};
  const runtime::DefaultFloatMode floatMode;
  try {
    Grid grid(kernel, options);
    grid.run();
    return std::move(grid.result);
  } catch (const std::bad_alloc &) {
    return {outOfMemory()};
  }
}

} // namespace tilewright::sim
