// Races between blocks.

#include "Checker/Ledger.h"

#include "Checker/Report.h"

#include <queue>

namespace tilewright::sim {

void Ledger::remember(Slot slot) {
  size_t place = slot.hash & (shared.size() - 1);
  while (shared[place].entry)
    place = (place + 1) & (shared.size() - 1);
  shared[place] = slot;
}

void Ledger::add(const BlockAccess &entry) {
  const PastAccess &access = entry.access;
  if (access.mode != AccessMode::Read && access.mode != AccessMode::Atomic)
    return entries.push_back(entry);

  // Two blocks are enough: any access is of another block than one of them.
  const size_t hash = hashOf(access.footprint) + access.epoch;
  int repeats = 0;
  for (size_t place = hash;; ++place) {
    const auto [otherHash, other] = shared[place & (shared.size() - 1)];
    if (!other)
      break;
    if (otherHash == hash && other->access.footprint == access.footprint &&
        other->access.mode == access.mode &&
        other->access.epoch == access.epoch &&
        other->published == entry.published)
      repeats += other->block == entry.block ? 2 : 1;
  }
  if (repeats >= 2)
    return;
  if (2 * ++sharedCount > shared.size())
    for (const Slot &slot :
         std::exchange(shared, std::vector<Slot>(4 * shared.size())))
      if (slot.entry)
        remember(slot);
  remember({hash, &entries.emplace_back(entry)});
}

namespace {

/// The next run along the inner dimension of a footprint.
struct Cursor {
  int64_t offset, runsLeft;
  const BlockAccess *entry;
  /// Breaks ties, so that the same race is always reported.
  size_t order;

  int64_t end() const { return offset + entry->access.footprint.bytes; }
  bool operator>(const Cursor &other) const {
    return std::pair(offset, order) > std::pair(other.offset, other.order);
  }
};

bool unordered(const BlockAccess &a, const BlockAccess &b) {
  return a.block != b.block && a.published > b.access.epoch &&
         b.published > a.access.epoch;
}

Fault describe(const BlockAccess *first, const BlockAccess *second,
               const std::string &place) {
  if (first->block > second->block)
    std::swap(first, second);
  const PastAccess &a = first->access, &b = second->access;
  if (a.mode == AccessMode::WriteBack || b.mode == AccessMode::WriteBack)
    return falseSharing(place, b.site, a.site, text("block %ld", first->block));
  return {FaultKind::Race,
          noteAt(b.site,
                 "%s on %s of block %ld %s %s, which block %ld %s with "
                 "nothing to order them",
                 b.api, nameOf(pipeOfLane(b.lane)), second->block,
                 verbOf(b.mode), place.c_str(), first->block, verbOf(a.mode)),
          {noteAt(a.site,
                  "%s on %s of block %ld %s them here; use separate "
                  "ranges, atomics, or SyncAll between the two",
                  a.api, nameOf(pipeOfLane(a.lane)), first->block,
                  verbOf(a.mode))}};
}

} // namespace

// Sweeps over all runs in address order, holding those that cover the address.
std::optional<Fault> Ledger::findRace(const GlobalMemory &memory) const {
  std::vector<bool> written(memory.regions.size());
  for (const BlockAccess &entry : entries)
    if (entry.access.mode != AccessMode::Read)
      written[entry.region] = true;

  std::vector<Cursor> waiting;
  for (const BlockAccess &entry : entries) {
    const Footprint &footprint = entry.access.footprint;
    for (int64_t j = 0; written[entry.region] && j < footprint.count[1]; ++j)
      waiting.push_back({footprint.offset + j * footprint.stride[1],
                         footprint.count[0], &entry, waiting.size()});
  }
  std::sort(waiting.begin(), waiting.end(), std::greater<>());

  std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> started;
  std::vector<Cursor> covering[4];
  std::optional<Fault> sharedLine;
  while (!waiting.empty() || !started.empty()) {
    const bool resumes =
        !started.empty() && (waiting.empty() || waiting.back() > started.top());
    const Cursor run = resumes ? started.top() : waiting.back();
    resumes ? started.pop() : waiting.pop_back();
    const PastAccess &access = run.entry->access;
    if (run.runsLeft > 1)
      started.push({run.offset + access.footprint.stride[0], run.runsLeft - 1,
                    run.entry, run.order});

    for (AccessMode mode : {AccessMode::Read, AccessMode::Write,
                            AccessMode::Atomic, AccessMode::WriteBack}) {
      std::vector<Cursor> &others = covering[static_cast<int>(mode)];
      const bool sharesLine =
          access.mode == AccessMode::WriteBack || mode == AccessMode::WriteBack;
      const bool matters =
          conflict(mode, access.mode) && !(sharesLine && sharedLine);
      if (matters || others.size() == others.capacity())
        std::erase_if(others, [&](const Cursor &other) {
          return other.end() <= run.offset;
        });
      if (!matters)
        continue;
      const auto other =
          std::ranges::find_if(others, [&](const Cursor &candidate) {
            return unordered(*candidate.entry, *run.entry);
          });
      if (other == others.end())
        continue;
      Fault fault = describe(
          other->entry, run.entry,
          memory.describe({run.offset, std::min(run.end(), other->end())}));
      if (!sharesLine)
        return fault;
      sharedLine = std::move(fault);
    }
    covering[static_cast<int>(access.mode)].push_back(run);
  }
  return sharedLine;
}

} // namespace tilewright::sim
