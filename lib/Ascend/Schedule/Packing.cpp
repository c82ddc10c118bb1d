// Places runs of bytes with known lifetimes in one memory.
//
// The best packing is NP-hard to find. Each item takes the lowest address that
// is free throughout its lifetime, and a few orders of the items are tried.

#include "Ascend/Schedule/Packing.h"

#include "Support/Assert.h"

using namespace mlir;
using namespace tilewright::ascendc;

namespace {

using Neighbours = std::vector<SmallVector<unsigned, 8>>;

/// The least goes first.
using Key = std::pair<int64_t, int64_t>;
using Order = Key (*)(int64_t bytes, Interval life);

Key largestFirst(int64_t bytes, Interval life) { return {-bytes, life.first}; }
Key longestFirst(int64_t bytes, Interval life) {
  return {life.first - life.last, -bytes};
}
Key earliestFirst(int64_t bytes, Interval life) { return {life.first, -bytes}; }
Key latestFirst(int64_t bytes, Interval life) { return {-life.last, -bytes}; }

SmallVector<unsigned> orderBy(ArrayRef<PackItem> items, Order key) {
  auto order = llvm::to_vector(llvm::seq<unsigned>(items.size()));
  std::ranges::sort(order, {}, [&](unsigned index) {
    return std::pair(key(items[index].bytes, items[index].lifetime), index);
  });
  return order;
}

/// For each item, those that are live with it.
Neighbours findNeighbours(ArrayRef<PackItem> items) {
  Neighbours neighbours(items.size());
  SmallVector<unsigned> live;
  for (unsigned item : orderBy(items, earliestFirst)) {
    llvm::erase_if(live, [&](unsigned other) {
      return items[other].lifetime.last < items[item].lifetime.first;
    });
    for (unsigned other : live) {
      neighbours[item].push_back(other);
      neighbours[other].push_back(item);
    }
    live.push_back(item);
  }
  return neighbours;
}

Packing packInOrder(ArrayRef<PackItem> items, const Neighbours &neighbours,
                    Order order) {
  constexpr int64_t kUnplaced = -1;
  Packing packing;
  packing.addresses.assign(items.size(), kUnplaced);
  SmallVector<std::pair<int64_t, int64_t>> occupied;
  for (unsigned index : orderBy(items, order)) {
    const PackItem &item = items[index];
    occupied.clear();
    for (unsigned other : neighbours[index])
      if (int64_t begin = packing.addresses[other]; begin != kUnplaced)
        occupied.push_back({begin, begin + items[other].bytes});
    llvm::sort(occupied);
    int64_t address = item.offset;
    for (auto [begin, end] : occupied) {
      if (address + item.bytes <= begin)
        break;
      if (end > address)
        address = llvm::alignTo(end, item.alignment, item.offset);
    }
    TW_ASSERT((address - item.offset) % item.alignment == 0,
              "a buffer's address is aligned");
    TW_ASSERT(llvm::all_of(occupied,
                           [&](auto bytes) {
                             return address + item.bytes <= bytes.first ||
                                    bytes.second <= address;
                           }),
              "buffers that are live together share no byte");
    packing.addresses[index] = address;
    packing.bytes = std::max(packing.bytes, address + item.bytes);
  }
  return packing;
}

} // namespace

Peak tilewright::ascendc::findPeak(ArrayRef<PackItem> items) {
  SmallVector<std::pair<int, int64_t>> changes;
  for (const PackItem &item : items) {
    changes.push_back({item.lifetime.first, item.bytes});
    changes.push_back({item.lifetime.last + 1, -item.bytes});
  }
  llvm::sort(changes);
  Peak peak;
  int64_t live = 0;
  for (auto [position, bytes] : changes) {
    live += bytes;
    if (live > peak.bytes)
      peak = {live, position};
  }
  return peak;
}

Packing tilewright::ascendc::pack(ArrayRef<PackItem> items, int64_t capacity) {
  if (int64_t peak = findPeak(items).bytes; peak > capacity)
    return {{}, peak};
  Neighbours neighbours = findNeighbours(items);
  Packing best = packInOrder(items, neighbours, largestFirst);
  for (Order order : {longestFirst, earliestFirst, latestFirst}) {
    if (best.bytes <= capacity)
      break;
    Packing packing = packInOrder(items, neighbours, order);
    if (packing.bytes < best.bytes)
      best = std::move(packing);
  }
  return best;
}
