// Each round takes one memory that overflows. The buffers live at its peak
// suggest cuts, and each is made on a copy of the kernel. Counting live tiles
// is cheap, and picks the few copies that are worth measuring. The measure is
// the judge: the first copy whose peak fell or moved elsewhere is kept.

#include "Ascend/Fit/CutRounds.h"

#include "Ascend/Fit/CutSearch.h"
#include "Support/Remarks.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

/// K is cut for the operands before M and N are for the result, because a K
/// loop must lie inside its accumulator's life.
constexpr Memory kFittingOrder[] = {Memory::L1,  Memory::L0A, Memory::L0B,
                                    Memory::L0C, Memory::BT,  Memory::UB};
constexpr int64_t kMaxRounds = 256;
constexpr size_t kMaxEstimatedInRound = 8;
constexpr size_t kMaxJudgedInRound = 3;

const Demand *findDemand(ArrayRef<Demand> demands, Memory memory) {
  const Demand *found = llvm::find_if(
      demands, [&](const Demand &demand) { return demand.memory == memory; });
  return found == demands.end() ? nullptr : found;
}

/// Whether the live tiles of `kernel` pass a memory by more than they did. A
/// cut for L0A, say, can keep the L1 tiles of several products live at once.
bool seemsWorse(func::FuncOp kernel, ArrayRef<Demand> before) {
  return llvm::any_of(measureByLiveness(kernel), [&](const Demand &after) {
    return after.overflows() &&
           after.bytes > findDemand(before, after.memory)->bytes;
  });
}

/// A copy of the kernel with one cut made.
class CutKernel {
public:
  CutKernel(func::FuncOp kernel, const Cut &cut)
      : trial(kernel), loc(cut.request.seed->getLoc()), size(cut.size) {
    SliceRequest request = cut.request;
    request.seed = trial.mapping.lookup(request.seed);
    request.scope = trial.mapping.lookup(request.scope);
    auto plan = std::get<SlicePlan>(planSlices(request));
    extent = plan.axis.extent;
    loop = buildSliceLoop(plan, size);
  }

  func::FuncOp get() const { return trial.copy; }

  /// Replaces the kernel if the cut helps, and then gives the new demands.
  std::optional<Demands> keepIfBetter(const Demand &before, Measure measure,
                                      Steps &steps) {
    Demands demands = measure(trial.copy);
    const Demand *after = findDemand(demands, before.memory);
    if (!after)
      return std::nullopt;
    bool peakMoved = llvm::none_of(after->live, [&](auto buffer) {
      return loop->isAncestor(buffer.first);
    });
    if (after->bytes > before.bytes ||
        (after->bytes == before.bytes && !peakMoved))
      return std::nullopt;
    steps.emplace_back([before, loc = loc, extent = extent, size = size] {
      remarkDone(loc, "fitted",
                 stringifyEnum(before.memory) + " needed " +
                     Twine(before.bytes) + " bytes and has " +
                     Twine(before.capacity) + ", so an axis of " +
                     Twine(extent) + " is cut into slices of " + Twine(size));
    });
    trial.commit();
    for (Demand &demand : demands)
      for (auto &buffer : demand.live)
        if (buffer.first == trial.copy)
          buffer.first = trial.original;
    return demands;
  }

private:
  Trial trial;
  Location loc;
  int64_t size, extent;
  scf::ForOp loop;
};

/// Makes the first of the cuts that helps, and then gives the new demands.
std::optional<Demands> cutOnce(func::FuncOp kernel, ArrayRef<Cut> cuts,
                               const Demand &overflow, Measure measure,
                               Steps &steps) {
  Demands estimated = measureByLiveness(kernel);
  size_t judged = 0;
  // A cut that keeps more tiles live can still save scratch, so it only waits.
  std::vector<CutKernel> doubtful;
  for (const Cut &cut : cuts.take_front(kMaxEstimatedInRound)) {
    CutKernel candidate(kernel, cut);
    if (seemsWorse(candidate.get(), estimated))
      doubtful.push_back(std::move(candidate));
    else if (auto demands = candidate.keepIfBetter(overflow, measure, steps))
      return demands;
    else if (++judged == kMaxJudgedInRound)
      return std::nullopt;
  }
  for (CutKernel &candidate :
       MutableArrayRef(doubtful).take_front(kMaxJudgedInRound - judged))
    if (auto demands = candidate.keepIfBetter(overflow, measure, steps))
      return demands;
  return std::nullopt;
}

} // namespace

const Demand *findOverflow(ArrayRef<Demand> demands) {
  for (Memory memory : kFittingOrder)
    if (const Demand *demand = findDemand(demands, memory);
        demand && demand->overflows())
      return demand;
  return nullptr;
}

std::optional<Overflow> cutUntilItFits(func::FuncOp kernel, Demands demands,
                                       Measure measure, Steps &steps) {
  int64_t mostOps = mostOpsFor(kernel);
  int64_t rounds = std::min(16 + countOps(kernel), kMaxRounds);
  while (const Demand *overflow = findOverflow(demands)) {
    Cuts cuts = findCuts(kernel, *overflow);
    std::optional<Demands> next;
    if (rounds-- > 0 && countOps(kernel) <= mostOps)
      next = cutOnce(kernel, cuts.possible, *overflow, measure, steps);
    if (!next)
      return Overflow{*overflow, std::move(cuts.obstacles)};
    demands = std::move(*next);
  }
  return std::nullopt;
}

} // namespace tilewright::slicing
