// One launch. It runs in phases: blocks run on threads until each has ended or
// waits for other blocks, then those waits are settled, and so on. Whatever a
// block shows to the outside is taken in block order.

#pragma once

#include "Machine/Block.h"

#include <condition_variable>
#include <mutex>

namespace tilewright::sim {

struct PoisonSource {
  PoisonKind kind;
  const char *api;
  Site site;
};

inline Fault outOfMemory() {
  return {FaultKind::Unsupported, {"", 0, "the simulator ran out of memory"}};
}

class Grid {
public:
  Grid(const Kernel &kernel, const LaunchOptions &options);
  void run();

  bool shouldStop(int64_t task) const {
    return task > firstFaulty.load(std::memory_order_relaxed) ||
           (options.cancel && options.cancel->load(std::memory_order_relaxed));
  }
  /// Holds the thread until all earlier blocks are through the phase. Atomic
  /// updates wait for this, which fixes their order.
  void awaitTurn(const Block &block);

  /// Passes on what a block has printed, once it has its turn.
  void print(std::string_view output) const;

  /// How many blocks the chip runs at once.
  int residentBlocks() const;

  Origin addOrigin(const PoisonSource &source);
  PoisonSource sourceOf(Origin origin);

  const Kernel &kernel;
  const LaunchOptions &options;
  const Part &part;
  const Chip &chip;
  GlobalMemory memory;
  Polling polling{*this, epoch};
  LaunchResult result;

private:
  struct Outcome {
    std::optional<Fault> fault;
    std::string output = {};
    std::optional<Fault> tolerated = {};
    std::vector<BlockAccess> accesses = {};
    /// A block that must be kept for later phases.
    std::unique_ptr<Block> block = nullptr;
  };

  /// `runTask` also gets a place where its thread may keep a block for reuse.
  void runPhase(
      int64_t tasks,
      const std::function<Outcome(int64_t, std::unique_ptr<Block> &)> &runTask);
  Outcome runNewBlock(int64_t index, std::unique_ptr<Block> &block);
  Outcome advance(Block &block, int64_t task);
  void retire(int64_t task, Outcome outcome);
  /// Passes on a fault that a device would run through, unless `keepGoing`.
  std::optional<Fault> tolerate(std::optional<Fault> fault,
                                std::optional<Fault> &first) const;
  bool settlePosts();
  std::optional<Fault> findFinalFault();

  std::atomic<int64_t> firstFaulty = INT64_MAX, nextToRetire = 0;
  std::mutex mutex;
  std::condition_variable retired;
  std::map<int64_t, Outcome> outcomes;
  /// The blocks that synchronise with others, in order.
  std::vector<std::unique_ptr<Block>> meeting;
  uint32_t epoch = 0;
  Ledger ledger;
  std::vector<PoisonSource> sources;
};

} // namespace tilewright::sim
