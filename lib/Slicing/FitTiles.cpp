// Splits tiles that are too large for their memory.
//
// Each round measures the kernel and takes one memory that overflows. The
// buffers live at its peak suggest axes; the best of them is cut on a copy of
// the kernel, and the copy is kept if the peak fell or moved elsewhere.

#include "Slicing/MemoryProbe.h"
#include "Slicing/Tiles.h"
#include "tilewright/Dialect/AscendC/Transforms/MemoryPlan.h"
#include "tilewright/Slicing/Passes.h"
#include "tilewright/Slicing/SliceLoop.h"

namespace tilewright::slicing {
#define GEN_PASS_DEF_FITTILES
#include "tilewright/Slicing/Passes.h.inc"
} // namespace tilewright::slicing

using namespace mlir;
using namespace tilewright;
using namespace tilewright::slicing;

namespace {

/// K is cut for the operands before M and N are for the result, because a K
/// loop must lie inside its accumulator's life.
constexpr Memory kFittingOrder[] = {Memory::L1,  Memory::L0A, Memory::L0B,
                                    Memory::L0C, Memory::BT,  Memory::UB};
constexpr unsigned kMaxRounds = 256;
constexpr unsigned kMaxTrials = 6;
constexpr unsigned kMaxBuffersTried = 8;
constexpr unsigned kMaxNotes = 3;
/// A result tile is cut along both sides rather than below this on one, as
/// thin tiles reload their operands most.
constexpr int64_t kMinResultSide = 128;

struct Candidate {
  SliceRequest request;
  int64_t size;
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

/// Finds the cuts that would lower one memory's peak.
class CandidateSearch {
public:
  CandidateSearch(func::FuncOp kernel, const Demand &demand)
      : kernel(kernel), demand(demand) {
    llvm::SetVector<Operation *> seeds;
    for (auto [op, bytes] :
         ArrayRef(demand.live).take_front(kMaxBuffersTried)) {
      if (op == kernel)
        continue;
      auto sliceable = dyn_cast<SlicingInterface>(op);
      if (!sliceable || !sliceable.isCheapToRepeat())
        seeds.insert(op);
      // A load may have to stay whole, and a constant follows its users.
      for (Operation *user : op->getUsers())
        seeds.insert(user->hasTrait<OpTrait::IsTerminator>()
                         ? user->getParentOp()
                         : user);
    }
    for (Operation *seed : seeds)
      tryAxesOf(seed);
    std::ranges::sort(candidates, {}, &Candidate::cost);
  }

  SmallVector<Candidate> candidates;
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
    std::variant<SlicePlan, Obstacle> planned = planSlices(request);
    if (auto *obstacle = std::get_if<Obstacle>(&planned))
      return *obstacle;
    const SlicePlan &plan = std::get<SlicePlan>(planned);
    rate(plan);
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
    if (least >= demand.bytes)
      return;

    // Half of the room is left for the second buffer of double buffering.
    bool isResult = demand.memory == Memory::L0C;
    double room = (demand.capacity - fixed) * (isResult ? 1.0 : 0.5);
    auto limit = static_cast<int64_t>(room / perElement);
    // Other groups may hold the rest, and get their own rounds.
    limit = std::max(limit, axis.extent * demand.capacity / (4 * demand.bytes));
    if (fixed >= demand.capacity)
      limit = axis.extent / 2;
    if (isResult && axis.extent > kMinResultSide)
      limit = std::max(limit, kMinResultSide);

    int kindCost = axis.isParallel() ? 0 : 1;
    if (demand.memory != Memory::UB)
      kindCost = 1 - kindCost;
    if (isResult)
      kindCost = -static_cast<int>(std::min<int64_t>(axis.extent, INT_MAX));
    candidates.push_back({plan.request,
                          chooseSize(axis, limit),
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
};

const Demand *findDemand(ArrayRef<Demand> demands, Memory memory) {
  const Demand *found = llvm::find_if(
      demands, [&](const Demand &demand) { return demand.memory == memory; });
  return found == demands.end() ? nullptr : found;
}

const Demand *findOverflow(ArrayRef<Demand> demands) {
  for (Memory memory : kFittingOrder)
    if (const Demand *demand = findDemand(demands, memory);
        demand && demand->overflows())
      return demand;
  return nullptr;
}

void reportOverflow(const Demand &demand, ArrayRef<Obstacle> obstacles) {
  ascendc::MemoryDemand planned;
  planned.memory = demand.memory;
  planned.bytes = demand.bytes;
  planned.capacity = demand.capacity;
  for (auto [op, bytes] : demand.live)
    planned.live.push_back({op->getLoc(), bytes});
  InFlightDiagnostic error = ascendc::emitOverflow(planned);
  error.attachNote() << (obstacles.empty()
                             ? "splitting the tiles further does not help"
                             : "the tiles cannot be split far enough:");
  for (const Obstacle &obstacle : obstacles.take_front(kMaxNotes))
    explain(error, obstacle);
}

class FitTilesPass : public slicing::impl::FitTilesBase<FitTilesPass> {
public:
  explicit FitTilesPass(AddLowering lowering = {})
      : lowering(std::move(lowering)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    addDependentDialects(registry, lowering);
  }

  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (!kernel.isExternal() && failed(fit(kernel)))
        signalPassFailure();
  }

private:
  SmallVector<Demand> measure(func::FuncOp kernel) const {
    return lowering ? measureByLowering(kernel, lowering)
                    : measureByLiveness(kernel);
  }

  LogicalResult fit(func::FuncOp kernel) const {
    SmallVector<Demand> demands = measure(kernel);
    for (unsigned round = 0;; ++round) {
      const Demand *overflow = findOverflow(demands);
      if (!overflow)
        return success();
      CandidateSearch search(kernel, *overflow);
      std::optional<SmallVector<Demand>> next;
      for (const Candidate &candidate :
           ArrayRef(search.candidates).take_front(kMaxTrials))
        if (round < kMaxRounds && !next)
          next = tryCut(kernel, candidate, *overflow);
      if (!next) {
        reportOverflow(*overflow, search.obstacles);
        return failure();
      }
      demands = std::move(*next);
    }
  }

  /// Makes the cut if it helps, and then gives the new demands.
  std::optional<SmallVector<Demand>> tryCut(func::FuncOp kernel,
                                            const Candidate &candidate,
                                            const Demand &before) const {
    Trial trial(kernel);
    SliceRequest request = candidate.request;
    request.seed = trial.mapping.lookup(request.seed);
    request.scope = trial.mapping.lookup(request.scope);
    std::variant<SlicePlan, Obstacle> plan = planSlices(request);
    if (!std::holds_alternative<SlicePlan>(plan))
      return std::nullopt;
    scf::ForOp loop = buildSliceLoop(std::get<SlicePlan>(plan), candidate.size);

    SmallVector<Demand> demands = measure(trial.copy);
    const Demand *after = findDemand(demands, before.memory);
    if (!after)
      return std::nullopt;
    bool peakMoved = llvm::none_of(after->live, [&](auto buffer) {
      return loop->isAncestor(buffer.first);
    });
    if (after->bytes > before.bytes ||
        (after->bytes == before.bytes && !peakMoved))
      return std::nullopt;
    trial.commit();
    for (Demand &demand : demands)
      for (auto &buffer : demand.live)
        if (buffer.first == trial.copy)
          buffer.first = kernel;
    return demands;
  }

  AddLowering lowering;
};

} // namespace

std::unique_ptr<Pass> slicing::createFitTiles(AddLowering lowering) {
  return std::make_unique<FitTilesPass>(std::move(lowering));
}
