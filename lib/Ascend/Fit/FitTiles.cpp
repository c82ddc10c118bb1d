// Splits tiles that are too large for their memory.
//
// Each round takes one memory that overflows. The buffers live at its peak
// suggest cuts, and each is made on a copy of the kernel. Counting live tiles
// is cheap, and picks the few copies that are worth lowering. The lowering,
// which alone knows the scratch, is the judge: the first copy whose peak fell
// or moved elsewhere is kept.
//
// If that comes to a stop, each of `kRemedies` in turn starts again from the
// original kernel.

#include "Ascend/Fit/CutSearch.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Schedule/Planner.h"
#include "Dialect/AscTile/AscTile.h"
#include "Support/Ops.h"
#include "Support/Remarks.h"
#include "Transforms/Calls.h"

#define GEN_PASS_DEF_FITTILES
#include "Ascend/Fit/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::slicing;

namespace {

/// K is cut for the operands before M and N are for the result, because a K
/// loop must lie inside its accumulator's life.
constexpr Memory kFittingOrder[] = {Memory::L1,  Memory::L0A, Memory::L0B,
                                    Memory::L0C, Memory::BT,  Memory::UB};
constexpr int64_t kMaxRounds = 256;
constexpr size_t kMaxEstimatedInRound = 8;
constexpr size_t kMaxJudgedInRound = 3;
constexpr size_t kMaxNotes = 3;

using Demands = SmallVector<Demand>;
using Measure = function_ref<Demands(func::FuncOp)>;

/// For each cut that was kept, the remark to make if the kernel comes to fit.
using Steps = SmallVector<std::function<void()>>;

/// Why a kernel does not fit.
struct Overflow {
  Demand demand;
  SmallVector<Obstacle> obstacles;
};

int64_t countOps(func::FuncOp kernel) { return std::ssize(collect(kernel)); }

/// A short last slice may get code of its own, so cuts within cuts could double
/// a kernel in every round.
int64_t mostOpsFor(func::FuncOp kernel) { return 1000 + 8 * countOps(kernel); }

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

/// `demands` are those of the kernel as it is.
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

/// The copies of an unrolled body can keep more carried tiles live than one.
bool stopUnrolling(func::FuncOp kernel) {
  bool changed = false;
  kernel.walk([&](scf::ForOp loop) {
    changed |= loop->removeAttr(asctile::kUnrollFactor) != nullptr;
  });
  return changed;
}

/// A rewrite after which cuts may go further.
struct Remedy {
  /// Tells whether it changed the kernel.
  bool (*rewrite)(func::FuncOp);
  StringRef how;
  bool isOnlyForUB = true;
  /// The estimate keeps each loop to one part in this many of UB.
  int64_t shareOfUB = 1;
};

constexpr Remedy kRemedies[] = {
    {[](func::FuncOp f) { return repeatOperands(f, mostOpsFor(f)); },
     "tiles that several steps need are loaded for each"},
    // Nearly every op gets a loop, and few should need a lowering to cut again.
    {spillTiles, "large tiles wait in global memory between their uses",
     /*isOnlyForUB=*/true, /*shareOfUB=*/3},
    {stopUnrolling, "no loop is unrolled", /*isOnlyForUB=*/false}};

LogicalResult report(const Overflow &overflow) {
  InFlightDiagnostic error = ascendc::emitOverflow(overflow.demand);
  error.attachNote() << (overflow.obstacles.empty()
                             ? "splitting the tiles further does not help"
                             : "the tiles cannot be split far enough:");
  for (const Obstacle &obstacle :
       ArrayRef(overflow.obstacles).take_front(kMaxNotes))
    explain(error, obstacle);
  return error;
}

class FitTilesPass : public slicing::impl::FitTilesBase<FitTilesPass> {
public:
  explicit FitTilesPass(AddLowering lowering) : lowering(std::move(lowering)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    addDependentDialects(registry, lowering);
  }

  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (!kernel.isExternal() &&
          (failed(refuseCalls(kernel)) || failed(fit(kernel))))
        signalPassFailure();
  }

private:
  LogicalResult fit(func::FuncOp kernel) const {
    auto byLowering = [&](func::FuncOp function) {
      return measureByLowering(function, lowering);
    };
    Demands demands = byLowering(kernel);
    if (demands.empty() && findOverflow(measureByLiveness(kernel)))
      emitRemark(kernel.getLoc())
          << "the tiles are not fitted, since the kernel cannot be lowered; "
             "run -tilewright-import and -tilewright-simplify first";
    if (!findOverflow(demands))
      return success();

    Steps steps;
    // An overflow points into the copy that it was found in.
    std::vector<Trial> trials;
    while (trials.size() < std::size(kRemedies))
      trials.emplace_back(kernel);
    std::optional<Overflow> least =
        cutUntilItFits(kernel, std::move(demands), byLowering, steps);
    bool isUB = least && least->demand.memory == Memory::UB;
    for (auto [remedy, trial] : llvm::zip_equal(kRemedies, trials)) {
      if (!least || (remedy.isOnlyForUB && !isUB) ||
          !remedy.rewrite(trial.copy))
        continue;
      steps.assign(1, [&, how = remedy.how] {
        remarkDone(kernel.getLoc(), "fitted", how);
      });
      auto estimate = [&](func::FuncOp function) {
        Demands found = measureByLiveness(function);
        for (Demand &demand : found)
          demand.capacity /= demand.memory == Memory::UB ? remedy.shareOfUB : 1;
        return found;
      };
      // A lowering would merge the new ops, until loops have parted them.
      cutUntilItFits(trial.copy, estimate(trial.copy), estimate, steps);
      Demands lowered = byLowering(trial.copy);
      if (lowered.empty())
        continue;
      std::optional<Overflow> left =
          cutUntilItFits(trial.copy, std::move(lowered), byLowering, steps);
      if (!left)
        trial.commit();
      if (!left || left->demand.bytes <= least->demand.bytes)
        least = left;
    }
    if (least)
      return report(*least);
    for (const auto &remark : steps)
      remark();
    return success();
  }

  AddLowering lowering;
};

} // namespace

std::unique_ptr<Pass> slicing::createFitTiles(AddLowering lowering) {
  return std::make_unique<FitTilesPass>(std::move(lowering));
}
