// Finds the cuts that would lower the peak of a memory that overflows.

#include "Ascend/Fit/CutSearch.h"

#include "Dialect/AscTile/AscTile.h"
#include "Slicing/Tiles.h"
#include "Support/Ops.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

constexpr unsigned kMaxBuffersTried = 8;
/// A group of so many values is planned from only one of its seeds.
constexpr size_t kLargeGroup = 64;
/// A cut must be able to free one part in this many of what is too much.
constexpr int64_t kLeastShareOfExcess = 64;
/// A result tile is cut along both sides rather than below this on one, as
/// thin tiles reload their operands most.
constexpr int64_t kMinResultSide = 128;

struct RatedCut {
  Cut cut;
  /// Lower is better: what this cut cannot bring within the capacity, the
  /// bytes that stay whole, the cost of the axis's kind, and the order found.
  std::tuple<int64_t, int64_t, int, size_t> cost;
};

/// A size of at most `limit` that cuts the axis evenly if it can.
int64_t chooseSize(const Axis &axis, int64_t limit) {
  int64_t granule =
      limit >= axis.preferredGranule && axis.preferredGranule < axis.extent
          ? axis.preferredGranule
          : axis.granule;
  limit = std::clamp<int64_t>(llvm::alignDown(limit, granule), granule,
                              llvm::alignDown(axis.extent - 1, granule));
  for (int64_t size = limit; 2 * size > limit; size -= granule)
    if (axis.extent % size == 0)
      return size;
  return llvm::alignTo(
      llvm::divideCeil(axis.extent, llvm::divideCeil(axis.extent, limit)),
      granule);
}

class Search {
public:
  Search(func::FuncOp kernel, const Demand &demand)
      : kernel(kernel), demand(demand) {
    llvm::SetVector<Operation *> seeds;
    for (auto [op, bytes] :
         ArrayRef(demand.live).take_front(kMaxBuffersTried)) {
      if (op == kernel)
        continue;
      if (!isCheapToRepeat(op))
        seeds.insert(op);
      // A load may have to stay whole, and a constant follows its users.
      for (OpOperand &use : op->getUses())
        seeds.insert(userOf(use));
    }
    for (Operation *seed : seeds)
      tryAxesOf(seed);
    std::ranges::sort(candidates, {}, &RatedCut::cost);
  }

  SmallVector<RatedCut> candidates;
  SmallVector<Obstacle> obstacles;

private:
  void note(const Obstacle &obstacle) {
    if (llvm::none_of(obstacles, [&](const Obstacle &known) {
          return known.op == obstacle.op;
        }))
      obstacles.push_back(obstacle);
  }

  void tryAxesOf(Operation *seed) {
    unsigned count = getAxes(seed).size();
    if (count == 0 && seed != kernel)
      note({seed, "needs its whole tile at once"});
    bool feedsCube =
        demand.memory == Memory::L0A || demand.memory == Memory::L0B;
    for (unsigned axis = 0; axis < count; ++axis) {
      // The axis is stopped only if it is in every scope; the innermost says
      // why.
      std::optional<Obstacle> first;
      bool isFree = false;
      for (Operation *at = seed; at != kernel; at = at->getParentOp()) {
        // Large loads are faster, so L1 tiles that fit are left as they are.
        if (feedsCube)
          consider({seed, axis, at->getBlock(), Memory::L1});
        std::optional<Obstacle> found =
            consider({seed, axis, at->getBlock(), std::nullopt});
        isFree |= !found;
        if (!first)
          first = found;
      }
      if (!isFree)
        note(*first);
    }
  }

  /// Gives what keeps a part of the axis whole, if anything does.
  std::optional<Obstacle> consider(const SliceRequest &request) {
    OpAxis own = getAxes(request.seed)[request.axis];
    if (!own.values.empty() &&
        covered.contains(
            {own.values[0].value, own.values[0].dim, request.scope}))
      return std::nullopt;
    std::variant<SlicePlan, Obstacle> planned = planSlices(request);
    if (auto *obstacle = std::get_if<Obstacle>(&planned))
      return *obstacle;
    const SlicePlan &plan = std::get<SlicePlan>(planned);
    rate(plan);
    if (plan.axis.values.size() >= kLargeGroup && !request.keepWhole)
      for (auto [value, dim] : plan.axis.values)
        if (!plan.axis.mirrored.contains(ownerOf(value)))
          covered.insert({value, dim, request.scope});
    if (plan.leftOut.empty() || plan.axis.extent == 1)
      return std::nullopt;
    return plan.leftOut.front();
  }

  void rate(const SlicePlan &plan) {
    const Axis &axis = plan.axis;
    if (axis.granule >= axis.extent || !isNew(plan))
      return;

    int64_t assembled = bytesOf(axis.outputs, /*unlessLive=*/false);
    int64_t windows = bytesOf(axis.inputs, /*unlessLive=*/false);
    int64_t shrinking = 0;
    for (auto [op, bytes] : demand.live)
      if (shrinks(op, axis))
        shrinking += bytes;
    int64_t fixed = demand.bytes - shrinking + assembled +
                    bytesOf(axis.inputs, /*unlessLive=*/true);
    shrinking += windows;
    double perElement = static_cast<double>(shrinking) / axis.extent;
    auto least = static_cast<int64_t>(fixed + perElement * axis.granule);
    // Beside a tile that stays whole, slices could be cut ever finer in vain.
    int64_t excess = demand.bytes - demand.capacity;
    if (demand.bytes - least <=
        std::min(excess, demand.capacity) / kLeastShareOfExcess)
      return;

    // Half of the room is left for the second buffer of double buffering.
    bool isResult = demand.memory == Memory::L0C;
    double room = (demand.capacity - fixed) * (isResult ? 1.0 : 0.5);
    auto limit = static_cast<int64_t>(room / perElement);
    // Other groups may hold the rest, and get their own rounds.
    limit = std::max(limit, axis.extent * demand.capacity / (4 * demand.bytes));
    if (isResult && axis.extent > kMinResultSide)
      limit = std::max(limit, kMinResultSide);

    int kindCost = axis.isParallel() ? 0 : 1;
    if (demand.memory != Memory::UB)
      kindCost = 1 - kindCost;
    if (isResult)
      kindCost = -static_cast<int>(std::min<int64_t>(axis.extent, INT_MAX));
    candidates.push_back({{plan.request, chooseSize(axis, limit)},
                          {std::max<int64_t>(least - demand.capacity, 0),
                           assembled + windows, kindCost, candidates.size()}});
  }

  /// Many seeds and scopes lead to one group.
  bool isNew(const SlicePlan &plan) {
    size_t key = plan.axis.ops.size();
    for (const auto &[op, axis] : plan.axis.ops)
      key += llvm::hash_combine(
          op, axis.kind,
          axis.values.empty() ? axis.operands[0].dim : axis.values[0].dim,
          axis.operands.empty() ? nullptr : axis.operands[0].operand);
    return seen.insert(llvm::hash_combine(key, plan.request.scope)).second;
  }

  static bool shrinks(Operation *op, const Axis &axis) {
    if (axis.ops.contains(op))
      return axis.ops.lookup(op).kind == AxisKind::Parallel ||
             findMemory(op->getOperand(0)) == Memory::UB;
    return llvm::any_of(axis.repeated, [&](OperandDim use) {
      return use.operand->get().getDefiningOp() == op;
    });
  }

  /// The size of the distinct tiles of `uses` that lie in the memory.
  int64_t bytesOf(ArrayRef<OperandDim> uses, bool unlessLive) const {
    DenseSet<Value> counted;
    int64_t bytes = 0;
    for (OperandDim use : uses) {
      Value tile = use.operand->get();
      Operation *producer = tile.getDefiningOp();
      if (findMemory(tile) != demand.memory || !counted.insert(tile).second)
        continue;
      if (!unlessLive ||
          (producer &&
           !llvm::is_contained(llvm::make_first_range(demand.live), producer)))
        bytes += paddedBytes(tile, demand.memory);
    }
    return bytes;
  }

  func::FuncOp kernel;
  const Demand &demand;
  DenseSet<llvm::hash_code> seen;
  DenseSet<std::tuple<Value, unsigned, Block *>> covered;
};

} // namespace

Cuts findCuts(func::FuncOp kernel, const Demand &overflow) {
  Search search(kernel, overflow);
  // Earlier cuts made the windows, which mean nothing to the kernel's author.
  auto isWindow = [](const Obstacle &obstacle) {
    return isa<asctile::InsertOp, asctile::CopyOp>(obstacle.op);
  };
  if (!llvm::all_of(search.obstacles, isWindow))
    llvm::erase_if(search.obstacles, isWindow);
  return {llvm::map_to_vector(search.candidates, std::mem_fn(&RatedCut::cut)),
          std::move(search.obstacles)};
}

} // namespace tilewright::slicing
