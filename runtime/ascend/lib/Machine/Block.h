// The cores that run one block of a launch, in turns on one thread.

#pragma once

#include "Checker/Ledger.h"
#include "Machine/Core.h"

namespace tilewright::sim {

/// A core's part in a synchronisation between blocks. That takes place once
/// `participants` cores have a post with the same key.
struct Post {
  using Key = std::array<int64_t, 3>;
  Key key;
  int64_t participants;
  int core;
  /// The slot of the core's inbox that hears of it, or -1.
  int slot;
  Signal signal;
};

class Block {
public:
  explicit Block(Grid &grid);
  ~Block();

  void start(int64_t block);
  /// Runs until every core has ended or waits for another block, or one faults.
  void advance();
  /// Gives the block's accesses to global memory, once it has ended.
  std::vector<BlockAccess> collectAccesses() const;
  /// Faults if a cross-core flag was set more often than waited for.
  std::optional<Fault> findLeftoverSignal() const;
  std::string describeMissingSignal(const Core &waiter, int id) const;

  Grid &grid;
  int64_t index = 0;
  /// Its place in the order of the running phase.
  int64_t task = 0;
  std::vector<std::unique_ptr<Core>> cores;
  /// Grows whenever a core does anything.
  uint64_t progress = 0;
  std::optional<Fault> fault, tolerated;
  std::string output;
  /// By region of global memory.
  std::vector<History> histories;

  /// Sets that wait for their twin from the other vector core, by mode and id,
  /// and then by core.
  std::map<std::pair<int, int>, std::array<std::vector<Signal>, 2>> halfSignals;
  bool meetsOtherBlocks = false;
  std::vector<Post> posts;
};

} // namespace tilewright::sim
