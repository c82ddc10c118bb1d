// Splits tiles that are too large for their memory.
//
// The lowering, which alone knows the scratch, judges the cuts. If they come to
// a stop, each of `kRemedies` in turn starts again from the original kernel.

#include "Ascend/Fit/CutRounds.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Schedule/Planner.h"
#include "Dialect/AscTile/AscTile.h"
#include "Slicing/SliceLoop.h"
#include "Support/Remarks.h"
#include "Transforms/Calls.h"

#define GEN_PASS_DEF_FITTILES
#include "Ascend/Fit/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::slicing;

namespace {

constexpr size_t kMaxNotes = 3;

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
  enum : uint8_t { ForCube, ForUB, ForAll } use;
  /// The estimate keeps each loop to one part in this many of UB.
  int64_t shareOfUB = 1;
};

constexpr Remedy kRemedies[] = {
    {giveProductsOwnOperands, "each product loads its own operands",
     Remedy::ForCube},
    {[](func::FuncOp f) { return takeInPasses(f, /*sharePasses=*/true); },
     "large tiles are taken in several passes, and loaded for each",
     Remedy::ForUB},
    // Nearly every op gets a loop, and few should need a lowering to cut again.
    {[](func::FuncOp f) {
       expandLongRows(f);
       bool spills = spillTiles(f);
       return takeInPasses(f, /*sharePasses=*/false) || spills;
     },
     "large tiles wait in global memory between their uses", Remedy::ForUB,
     /*shareOfUB=*/3},
    {stopUnrolling, "no loop is unrolled", Remedy::ForAll}};

/// A lowering would merge the new ops of a remedy, until loops have parted
/// them. So the first cuts go by the count of live tiles.
void cutByEstimate(func::FuncOp kernel, const Remedy &remedy, Steps &steps) {
  auto estimate = [&](func::FuncOp function) {
    Demands found = measureByLiveness(function);
    for (Demand &demand : found)
      demand.capacity /= demand.memory == Memory::UB ? remedy.shareOfUB : 1;
    return found;
  };
  auto cut = [&] {
    return cutUntilItFits(kernel, estimate(kernel), estimate, steps);
  };
  // Steps may not agree on a cut, and the new loops may use a whole tile.
  if (cut() && remedy.use == Remedy::ForUB &&
      findOverflow(measureByLiveness(kernel)) &&
      takeInPasses(kernel, /*sharePasses=*/false))
    cut();
}

LogicalResult report(const Overflow &overflow) {
  InFlightDiagnostic error = ascendc::emitOverflow(overflow.demand);
  error.attachNote() << (overflow.obstacles.empty()
                             ? "splitting the tiles further does not help"
                             : "the tiles cannot be split far enough:");
  for (const Obstacle &obstacle :
       ArrayRef(overflow.obstacles).take_front(kMaxNotes))
    explain(error, obstacle);
  error.attachNote() << "take smaller tiles along the axis that stays whole, "
                        "in a loop of your own";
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
    unsigned parameters = kernel.getNumArguments();
    // An overflow points into the copy that it was found in.
    std::vector<Trial> trials;
    while (trials.size() < std::size(kRemedies))
      trials.emplace_back(kernel);
    std::optional<Overflow> least =
        cutUntilItFits(kernel, std::move(demands), byLowering, steps);
    // What has helped the cube stays, while UB is seen to.
    const Remedy *forCube = nullptr;
    for (auto [remedy, trial] : llvm::zip_equal(kRemedies, trials)) {
      bool isUB = least && least->demand.memory == Memory::UB;
      if (!least || remedy.use == (isUB ? Remedy::ForCube : Remedy::ForUB))
        continue;
      steps.clear();
      auto apply = [&](const Remedy &one) {
        steps.emplace_back(
            [&, how = one.how] { remarkDone(kernel.getLoc(), "fitted", how); });
        return one.rewrite(trial.copy);
      };
      if (forCube)
        apply(*forCube);
      if (!apply(remedy))
        continue;
      cutByEstimate(trial.copy, remedy, steps);
      Demands lowered = byLowering(trial.copy);
      if (lowered.empty())
        continue;
      std::optional<Overflow> left =
          cutUntilItFits(trial.copy, std::move(lowered), byLowering, steps);
      if (!left)
        trial.commit();
      bool freesCube = left && !isUB && left->demand.memory == Memory::UB;
      if (freesCube)
        forCube = &remedy;
      if (!left || freesCube || left->demand.bytes <= least->demand.bytes)
        least = left;
    }
    if (least)
      return report(*least);
    for (const auto &remark : steps)
      remark();
    llvm::SetVector<Location> spilled;
    for (Value workspace : kernel.getArguments().drop_front(parameters))
      if (spilled.insert(workspace.getLoc()))
        remarkDone(workspace.getLoc(), "fitted",
                   "this tile waits in a workspace in global memory");
    return success();
  }

  AddLowering lowering;
};

} // namespace

std::unique_ptr<Pass> slicing::createFitTiles(AddLowering lowering) {
  return std::make_unique<FitTilesPass>(std::move(lowering));
}
