// Carries slot indices in place of tiles.
//
// A web is a set of carried values and all that flows into them. Its
// allocations become slots of one pool. Each takes, at run time, the lowest
// slot that no live value of the web holds, which is right for any control
// flow.

#include "Ascend/Schedule/CarriedTiles.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct Web {
  /// Allocations, and the values of `scf` ops.
  SetVector<Value> values;
  SmallVector<OpOperand *> sources;
  SmallVector<LocalTensorAutoOp> allocations;
  SmallPtrSet<Operation *, 4> carriers;
  /// A value that flows in and is not a buffer of its own.
  Value foreign;

  LocalTensorType type() const { return bufferType(values.front()); }
};

SmallVector<Web, 0> findWebs(ArrayRef<CarriedTile> tiles) {
  llvm::EquivalenceClasses<Value> classes;
  DenseSet<Value> receivers;
  for (const CarriedTile &tile : tiles) {
    receivers.insert_range(tile.values);
    for (Value receiver : tile.values)
      for (OpOperand *source : tile.sources)
        classes.unionSets(receiver, source->get());
  }
  llvm::MapVector<Value, Web> webs;
  for (const CarriedTile &tile : tiles) {
    Web &web = webs[classes.getLeaderValue(tile.values.front())];
    web.carriers.insert(tile.op);
    web.values.insert_range(tile.values);
    for (OpOperand *source : tile.sources) {
      web.sources.push_back(source);
      Value value = source->get();
      if (receivers.contains(value) || !web.values.insert(value))
        continue;
      auto allocation = value.getDefiningOp<LocalTensorAutoOp>();
      if (allocation && allocation.getSlots() == 1 &&
          llvm::none_of(allocation->getUsers(), llvm::IsaPred<SlotOp>) &&
          allocation->getParentOfType<CoreRegionOp>() ==
              tile.op->getParentOfType<CoreRegionOp>())
        web.allocations.push_back(allocation);
      else
        web.foreign = value;
    }
  }
  return llvm::to_vector<0>(llvm::make_second_range(webs));
}

/// Whether the web's loops load every tile that they pass on. A computed one
/// is better off in one buffer, which its instruction overwrites.
bool isPrefetch(const Web &web) {
  if (web.foreign || web.type().getMemory() != Memory::UB)
    return false;
  bool hasLoad = false;
  for (LocalTensorAutoOp allocation : web.allocations) {
    if (!web.carriers.contains(enclosingLoop(allocation)))
      continue;
    if (!(pipesOf(allocation) & setOf(Pipe::MTE2)))
      return false;
    hasLoad = true;
  }
  return hasLoad;
}

/// The values whose slots a new tile must not take, then those that it had
/// better not: their last readers may still be running.
struct Taken {
  SmallVector<Value> values;
  size_t live = 0;
};

struct Pool {
  Web web;
  /// One for each allocation of the web.
  SmallVector<Taken> taken;
  /// The op before which the pool is allocated.
  Operation *start = nullptr;
};

/// Whether a use of `value`, which dominates `op`, may run after it.
bool isLiveAt(Value value, Operation *op, const Timeline &timeline) {
  Operation *outermost = nullptr;
  for (Operation *at = op; at->getParentRegion() != value.getParentRegion();)
    if (isLoop(at = at->getParentOp()))
      outermost = at;
  return llvm::any_of(usesOf(value), [&](OpOperand *use) {
    Operation *user = use->getOwner();
    return (outermost && outermost->isProperAncestor(user)) ||
           (timeline.position(user) > timeline.position(op) &&
            !insideMutuallyExclusiveRegions(op, user));
  });
}

Pool planPool(Web web, const Timeline &timeline, DominanceInfo &dominance) {
  Pool pool;
  for (LocalTensorAutoOp allocation : web.allocations) {
    Taken &taken = pool.taken.emplace_back();
    for (Value value : web.values) {
      if (!dominance.properlyDominates(value, allocation))
        continue;
      if (isLiveAt(value, allocation, timeline))
        taken.values.insert(taken.values.begin() + taken.live++, value);
      else if (isa<BlockArgument>(value))
        taken.values.push_back(value);
    }
  }

  SmallVector<Operation *> members(web.carriers.begin(), web.carriers.end());
  llvm::append_range(members, web.allocations);
  pool.start = *llvm::min_element(members, [&](Operation *a, Operation *b) {
    return timeline.position(a) < timeline.position(b);
  });
  for (Operation *member : members)
    while (
        !pool.start->getParentRegion()->isAncestor(member->getParentRegion()))
      pool.start = pool.start->getParentOp();
  pool.web = std::move(web);
  return pool;
}

void buildPool(const Pool &pool) {
  const Web &web = pool.web;
  LocalTensorType type = web.type();
  OpBuilder builder(pool.start);
  Type indexType = builder.getI32Type();
  auto slots = LocalTensorAutoOp::create(
      builder, web.allocations.back()->getLoc(), type);
  size_t most = 0, mostLive = 0;
  for (const Taken &taken : pool.taken) {
    most = std::max(most, taken.values.size());
    mostLive = std::max(mostLive, taken.live);
  }
  slots.setSlots(most + 1);
  slots.setMinSlots(mostLive + 1);

  DenseSet<OpOperand *> sources(llvm::from_range, web.sources);
  DenseMap<Value, Value> indices;
  for (Value value : web.values) {
    builder.setInsertionPointAfterValue(value);
    Value index = value;
    if (value.getDefiningOp<LocalTensorAutoOp>())
      index = FreeSlotOp::create(builder, value.getLoc(), indexType,
                                 ValueRange(), /*live=*/0);
    else
      value.setType(indexType);
    indices[value] = index;
    auto slot = SlotOp::create(builder, value.getLoc(), type, slots, index);
    for (OpOperand &use : llvm::make_early_inc_range(value.getUses()))
      if (use.getOwner() != slot)
        use.set(sources.contains(&use) ? index : slot.getResult());
    if (slot.use_empty())
      slot.erase();
  }
  for (auto [allocation, taken] :
       llvm::zip_equal(web.allocations, pool.taken)) {
    auto choice = indices[allocation->getResult(0)].getDefiningOp<FreeSlotOp>();
    for (Value value : taken.values)
      choice.getTakenMutable().append(indices[value]);
    choice.setLive(taken.live);
  }
}

void buildPools(Operation *function, MutableArrayRef<Web> webs) {
  if (webs.empty())
    return;
  Timeline timeline(function);
  DominanceInfo dominance(function);
  SmallVector<Pool, 0> pools;
  for (Web &web : webs)
    pools.push_back(planPool(std::move(web), timeline, dominance));
  llvm::for_each(pools, buildPool);
  for (const Pool &pool : pools)
    for (LocalTensorAutoOp allocation : pool.web.allocations)
      allocation.erase();
}

} // namespace

LogicalResult ascendc::carryCubeTilesBySlots(Operation *function) {
  SmallVector<Web, 0> webs = findWebs(findCarriedTiles(function));
  llvm::erase_if(webs, [](const Web &web) {
    return web.type().getMemory() == Memory::UB;
  });
  for (const Web &web : webs) {
    if (!web.foreign)
      continue;
    InFlightDiagnostic error =
        emitError(web.values.front().getLoc())
        << "a tile in " << stringifyEnum(web.type().getMemory())
        << " can pass through a loop or a branch only if this core loads or "
           "computes it, since that memory has no copy";
    error.attachNote(web.foreign.getLoc()) << "the tile comes from here";
    return error;
  }
  buildPools(function, webs);
  return success();
}

bool ascendc::hasPrefetchedTiles(Operation *function) {
  return llvm::any_of(findWebs(findCarriedTiles(function)), isPrefetch);
}

void ascendc::carryPrefetchedTilesBySlots(Operation *function) {
  SmallVector<Web, 0> webs = findWebs(findCarriedTiles(function));
  llvm::erase_if(webs, [](const Web &web) { return !isPrefetch(web); });
  buildPools(function, webs);
}
