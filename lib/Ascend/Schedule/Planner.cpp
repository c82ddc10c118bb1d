// Decides the slots and the address of every buffer in one memory.
//
// Sharing bytes saves memory, but makes one pipe wait for another that it has
// no data from. So the planner starts with every wish granted, lists the
// concessions from the cheapest to the dearest, finds the shortest prefix of
// that list which fits, and takes back those of it that did not help.

#include "Ascend/Schedule/Planner.h"

#include "Ascend/Schedule/InPlace.h"
#include "Support/Assert.h"
#include "tilewright/Support/Error.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

/// A brief hold lasts until this many later exclusive buffers have begun: about
/// one iteration of unrolled code.
constexpr size_t kBriefHold = 4;
/// Each concession that the planner tries to take back costs one packing.
constexpr size_t kMostRetries = 32;
/// An overflow error lists no more tiles than this.
constexpr size_t kMostNotes = 5;

SmallVector<Planner, 0> Planner::forFunction(Operation *function) {
  Timeline timeline(function);
  Buffers buffers = findBuffers(function, timeline);
  auto heads = findInPlaceChains(buffers, /*joinTransfers=*/true);
  SmallVector<Planner, 0> planners;
  for (const MemorySpec &spec : Chip::of(function).memories) {
    Planner planner(spec);
    DenseMap<LocalTensorAutoOp, unsigned> indices;
    for (auto [allocation, buffer] : buffers) {
      if (allocation.getType().getMemory() != spec.memory)
        continue;
      indices[allocation] = planner.tiles.size();
      planner.add(allocation, buffer, timeline);
    }
    if (planner.tiles.empty())
      continue;
    for (Tile &tile : planner.tiles)
      if (LocalTensorAutoOp head = heads.lookup(tile.allocation))
        tile.head = indices[head];
    planner.holdBriefly();
    planners.push_back(std::move(planner));
  }
  return planners;
}

void Planner::add(LocalTensorAutoOp allocation, const Buffer &buffer,
                  const Timeline &timeline) {
  int64_t slots = allocation.getSlots();
  Tile tile{.allocation = allocation,
            .slotBytes = allocation.getSlotPitch(),
            .slots = slots,
            .minSlots = std::min<int64_t>(
                slots, allocation.getMinSlots().value_or(slots)),
            .holds = {},
            .loopDepth = 0,
            .isLoaded = bool(buffer.pipes & setOf(Pipe::MTE2)),
            .head = unsigned(tiles.size())};
  tile.holds.fill(buffer.lifetime.isEmpty() ? timeline.span(allocation)
                                            : buffer.lifetime);
  for (Operation *loop = enclosingLoop(allocation); loop;
       loop = enclosingLoop(loop), ++tile.loopDepth) {
    if (!allocation.getExclusive())
      continue;
    tile.holds[OuterLoop].cover(timeline.span(loop));
    if (tile.loopDepth == 0)
      tile.holds[InnerLoop].cover(timeline.span(loop));
  }
  tiles.push_back(tile);
}

void Planner::holdBriefly() {
  // Only buffers of one block take turns, so a hold never reaches into a loop.
  llvm::MapVector<Block *, SmallVector<Tile *>> blocks;
  for (Tile &tile : tiles)
    if (tile.allocation.getExclusive())
      blocks[tile.allocation->getBlock()].push_back(&tile);
  for (ArrayRef<Tile *> exclusive : llvm::make_second_range(blocks)) {
    for (auto [index, tile] : llvm::enumerate(exclusive)) {
      size_t later = std::min(index + kBriefHold, exclusive.size() - 1);
      int until = exclusive[later]->holds[WhileLive].first;
      for (Hold hold : {OuterLoop, InnerLoop, Briefly})
        tile->holds[hold].last = std::max(tile->holds[hold].last, until);
    }
  }
}

SmallVector<Planner::Concession> Planner::listConcessions() const {
  // Outer loops run least often. A late store delays nothing but the next
  // result, whereas a late load leaves every pipe idle.
  auto order = llvm::to_vector(llvm::seq<unsigned>(tiles.size()));
  std::ranges::sort(order, {}, [&](unsigned index) {
    const Tile &tile = tiles[index];
    return std::tuple(tile.loopDepth, tile.isLoaded, -tile.slotBytes, index);
  });

  SmallVector<Concession> list{{Concession::ShareAcrossLoops}};
  for (ArrayRef<unsigned> rest = order; !rest.empty();) {
    ArrayRef<unsigned> level = rest.take_while([&](unsigned tile) {
      return tiles[tile].loopDepth == tiles[rest.front()].loopDepth;
    });
    rest = rest.drop_front(level.size());
    for (unsigned tile : level)
      if (tiles[tile].slots > 2 && tiles[tile].minSlots == 1)
        list.push_back({Concession::Slots, tile, 2});
    for (unsigned tile : level)
      if (tiles[tile].slots > tiles[tile].minSlots)
        list.push_back({Concession::Slots, tile, tiles[tile].minSlots});
    for (Hold hold : {Briefly, WhileLive})
      for (unsigned tile : level)
        if (LocalTensorAutoOp(tiles[tile].allocation).getExclusive())
          list.push_back({Concession::Shorten, tile, hold});
  }
  list.push_back({Concession::Overwrite});
  return list;
}

Planner::Attempt Planner::concede(ArrayRef<Concession> concessions) const {
  Attempt attempt;
  for (const Tile &tile : tiles)
    attempt.slots.push_back(tile.slots);
  SmallVector<int64_t> holds(tiles.size(), OuterLoop);
  bool overwrites = false;
  for (const Concession &concession : concessions) {
    switch (concession.kind) {
    case Concession::ShareAcrossLoops:
      holds.assign(tiles.size(), InnerLoop);
      break;
    case Concession::Slots:
      TW_ASSERT(concession.value >= tiles[concession.tile].minSlots,
                "a buffer keeps the slots that it cannot do without");
      attempt.slots[concession.tile] = concession.value;
      break;
    case Concession::Shorten:
      holds[concession.tile] = concession.value;
      break;
    case Concession::Overwrite:
      overwrites = true;
      break;
    }
  }

  DenseMap<unsigned, unsigned> itemOfHead;
  for (auto [index, tile] : llvm::enumerate(tiles)) {
    // Tiles of one block with as many slots are in the same slot at any time.
    bool joins = overwrites && attempt.slots[index] == attempt.slots[tile.head];
    auto [entry, isNew] =
        itemOfHead.try_emplace(joins ? tile.head : index, attempt.items.size());
    if (isNew)
      attempt.items.push_back(
          {{}, attempt.slots[index] * tile.slotBytes, spec->alignment});
    attempt.items[entry->second].lifetime.cover(tile.holds[holds[index]]);
    attempt.itemOf.push_back(entry->second);
  }
  return attempt;
}

int64_t Planner::bytesAfter(ArrayRef<Concession> concessions) const {
  return pack(concede(concessions).items, spec->usableBytes).bytes;
}

int64_t Planner::spareBytes() const {
  return spec->usableBytes - bytesAfter({});
}

std::optional<SmallVector<Planner::Concession>>
Planner::chooseConcessions() const {
  auto fits = [&](ArrayRef<Concession> concessions) {
    return bytesAfter(concessions) <= spec->usableBytes;
  };
  if (fits({}))
    return SmallVector<Concession>();
  SmallVector<Concession> list = listConcessions();
  if (!fits(list))
    return std::nullopt;
  size_t tooFew = 0, enough = list.size();
  while (tooFew + 1 < enough) {
    size_t middle = (tooFew + enough) / 2;
    (fits(ArrayRef(list).take_front(middle)) ? enough : tooFew) = middle;
  }
  list.truncate(enough);
  for (size_t index = enough - 1, tries = 0; index-- && tries < kMostRetries;
       ++tries) {
    SmallVector<Concession> fewer = list;
    fewer.erase(fewer.begin() + index);
    if (fits(fewer))
      list = std::move(fewer);
  }
  return list;
}

std::optional<SmallVector<Placement>> Planner::plan() const {
  std::optional<SmallVector<Concession>> concessions = chooseConcessions();
  if (!concessions)
    return std::nullopt;
  Attempt attempt = concede(*concessions);
  for (auto [tile, item] : llvm::zip_equal(tiles, attempt.itemOf)) {
    if (auto offset = LocalTensorAutoOp(tile.allocation).getBankOffset();
        offset && *offset % spec->alignment == 0) {
      attempt.items[item].alignment = std::max(kBankRowBytes, spec->alignment);
      attempt.items[item].offset = *offset % kBankRowBytes;
    }
  }
  Packing packing = pack(attempt.items, spec->usableBytes);
  if (packing.bytes > spec->usableBytes)
    packing = pack(concede(*concessions).items, spec->usableBytes);
  TW_ASSERT(packing.bytes <= spec->usableBytes,
            "the chosen plan fits its memory");
  SmallVector<Placement> placements;
  for (auto [index, tile] : llvm::enumerate(tiles))
    placements.push_back({tile.allocation, tile.holds[WhileLive],
                          attempt.slots[index],
                          packing.addresses[attempt.itemOf[index]]});
  return placements;
}

slicing::Demand Planner::measure() const {
  Attempt least = concede(listConcessions());
  int64_t capacity = spec->usableBytes;
  int64_t bytes = std::min(pack(least.items, capacity).bytes, bytesAfter({}));
  slicing::Demand demand{memory(), bytes, capacity, {}};
  int peak = findPeak(least.items).position;
  DenseSet<unsigned> listed;
  for (auto [tile, item] : llvm::zip_equal(tiles, least.itemOf))
    if (tile.holds[WhileLive].contains(peak) && listed.insert(item).second)
      demand.live.emplace_back(LocalTensorAutoOp(tile.allocation),
                               least.items[item].bytes);
  llvm::sort(demand.live, [](auto a, auto b) { return a.second > b.second; });
  return demand;
}

void ascendc::undoOverflow(slicing::Trial &checkpoint) {
  for (const Planner &planner : Planner::forFunction(checkpoint.original))
    if (planner.measure().overflows())
      return checkpoint.commit();
}

InFlightDiagnostic ascendc::emitOverflow(const slicing::Demand &demand) {
  TW_ASSERT(demand.overflows() && !demand.live.empty(),
            "an overflow is past the capacity, and has a tile to blame");
  InFlightDiagnostic error = emitErrorOfKind(
      ErrorKind::MemoryOverflow, demand.live.front().first->getLoc());
  error << stringifyEnum(demand.memory) << " overflow: the kernel needs "
        << demand.bytes << " bytes, and " << demand.capacity
        << " are available";
  if (demand.live.size() > kMostNotes)
    error << "; these are the largest of " << demand.live.size()
          << " live tiles";
  for (auto [op, bytes] : ArrayRef(demand.live).take_front(kMostNotes))
    error.attachNote(op->getLoc())
        << "a live tile of " << bytes << " bytes is made here";
  return error;
}
