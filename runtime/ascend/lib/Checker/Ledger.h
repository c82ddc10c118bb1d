// Races between blocks. Blocks run in any order, so their accesses to global
// memory are collected, and compared when the launch ends.

#pragma once

#include "Checker/History.h"
#include "Machine/Memory.h"

#include <deque>

namespace tilewright::sim {

struct BlockAccess {
  static constexpr uint32_t kNever = UINT32_MAX;

  PastAccess access;
  int64_t block;
  int region;
  /// The first synchronisation between blocks that comes after it.
  uint32_t published = kNever;
};

class Ledger {
public:
  /// Blocks come in order, which makes the report independent of threads.
  void add(const BlockAccess &entry);
  /// Takes each access for published as early as `epochOf` says.
  template <typename EpochOf>
  void republish(EpochOf epochOf) {
    for (BlockAccess &entry : entries)
      entry.published = std::min(entry.published, epochOf(entry));
  }
  std::optional<Fault> findRace(const GlobalMemory &memory) const;

private:
  struct Slot {
    size_t hash;
    const BlockAccess *entry;
  };
  void remember(Slot slot);

  std::deque<BlockAccess> entries;
  /// The entries that others may repeat, by footprint. Open addressing spares
  /// an allocation for each, under the launch's lock.
  std::vector<Slot> shared{64};
  size_t sharedCount = 0;
};

} // namespace tilewright::sim
