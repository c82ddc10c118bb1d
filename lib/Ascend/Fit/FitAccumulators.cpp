// Shares L0C between accumulators that `-asctile-fit-tiles` cannot fit.
//
// Once a kernel is divided between the cores, no axis runs through a hand-over,
// and no new work can go to the vector core. So this pass comes first, and
// tries the later ones on a copy to see whether it is needed.

#include "Ascend/Fit/CutRounds.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/HandOver.h"
#include "Ascend/Simplify/Passes.h"
#include "Slicing/Tiles.h"
#include "Support/Remarks.h"
#include "Support/RunPasses.h"
#include "Transforms/SubBlocks.h"

#define GEN_PASS_DEF_FITACCUMULATORS
#include "Ascend/Fit/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::slicing;
using mixed::MixBuilder;

namespace {

Demands measureL0C(func::FuncOp kernel) {
  return llvm::filter_to_vector<1>(
      measureByLiveness(kernel),
      [](const Demand &demand) { return demand.memory == Memory::L0C; });
}

bool cutWithVectorWork(func::FuncOp kernel, Steps &steps) {
  return !cutUntilItFits(kernel, measureL0C(kernel), measureL0C, steps);
}

/// Whether another product needs L0C while `acc` holds its sum.
bool isLiveBesideOthers(AccumulatorOp acc) {
  Operation *last = acc;
  for (Operation *user : acc->getUsers())
    if (Operation *around = acc->getBlock()->findAncestorOpInBlock(*user);
        last->isBeforeInBlock(around))
      last = around;
  auto isOther = [&](Operation *op) {
    return isa<MatmulOp, MatmulAccOp>(op) && op->getOperand(0) != acc;
  };
  return std::any_of(acc->getIterator(), std::next(last->getIterator()),
                     [&](Operation &op) { return anyWithin(&op, isOther); });
}

/// Does on the vector core what `read` did with the fixpipe.
void readFromWorkspace(Operation *read, Value home) {
  MixBuilder b(read);
  auto copy = dyn_cast<CopyFixpipeOp>(read);
  Value acc = read->getOperand(0), part = copy ? copy : acc;
  SmallVector<Value> at = b.zeroOffsets(shapeOf(home).size());
  if (copy)
    llvm::copy(copy.getOffsets(), at.begin() + 1);
  Value tile =
      b.load(home, tileType(shapeOf(part), typeOf(acc).getElementType()), at);
  if (isa<AtomicRMWOp>(read))
    return read->setOperand(0, tile);
  auto store = dyn_cast<StoreFixpipeOp>(read);
  if (copy ? copy.getRelu() : store.getRelu())
    tile = b.make<ReluOp>(tile);
  tile = b.convert(tile, getElementTypeOrSelf(copy ? part : store.getGlobal()),
                   RoundMode::Rint);
  if (copy)
    return replace(
        copy, isTileIn(part, Memory::UB) ? tile : b.copy(tile, memoryOf(part)));
  StoreOp::create(b, tile, store.getGlobal(), store.getOffsets(),
                  store.getRealShape());
  store.erase();
}

void moveToWorkspace(AccumulatorOp acc) {
  Value home = mixed::createWorkspace(acc->getParentOfType<func::FuncOp>(),
                                      acc.getLoc(), acc.getType());
  SmallVector<Operation *> users = llvm::to_vector(acc->getUsers());
  MixBuilder b(acc);
  b.setInsertionPointAfter(acc);
  SmallVector<Value> origin = b.zeroOffsets(shapeOf(home).size());
  StoreFixpipeOp::create(b, acc, home, origin, ValueRange());
  for (Operation *user : users) {
    auto update = dyn_cast<MatmulAccOp>(user);
    if (!update) {
      readFromWorkspace(user, home);
      continue;
    }
    TileBuilder at(update);
    Value product =
        at.make<MatmulOp>(acc.getType(), update.getLhs(), update.getRhs(),
                          Value(), update.getHf32());
    product.getDefiningOp()->setDiscardableAttrs(
        update->getDiscardableAttrDictionary());
    AtomicRMWOp::create(at, AtomicKind::Add, product, home, origin);
    update.erase();
  }
}

/// Those that stay take at most `Halves` halves of L0C. The rest is left for
/// the products that pass through it.
template <int Halves>
bool moveSomeToWorkspace(func::FuncOp kernel, Steps &steps) {
  // Both vector cores would do the reads, and such a kernel keeps them apart.
  if (anyWithin(kernel, [](Operation *op) {
        return isSubBlockQuery(op) || distribOf(op);
      }))
    return false;
  int64_t capacity = capacityOf(kernel, Memory::L0C),
          room = capacity / 2 * Halves;
  for (AccumulatorOp acc : collect<AccumulatorOp>(kernel)) {
    int64_t bytes = paddedBytes(acc, Memory::L0C);
    if ((bytes <= capacity && !isLiveBesideOthers(acc)) ||
        !llvm::all_of(acc->getUsers(),
                      llvm::IsaPred<MatmulAccOp, StoreFixpipeOp, CopyFixpipeOp,
                                    AtomicRMWOp>))
      continue;
    if (bytes <= room) {
      room -= bytes;
      continue;
    }
    steps.emplace_back([loc = acc.getLoc()] {
      remarkDone(loc, "fitted",
                 "L0C has no room for this accumulator, so its products are "
                 "added up in global memory");
    });
    moveToWorkspace(acc);
  }
  PassManager passes(kernel.getContext());
  passes.nestAny().addPass(createExpandCasts());
  return !steps.empty() && succeeded(passes.run(kernel->getParentOp()));
}

class FitAccumulatorsPass
    : public slicing::impl::FitAccumulatorsBase<FitAccumulatorsPass> {
public:
  explicit FitAccumulatorsPass(AddLowering fitting)
      : fitting(std::move(fitting)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    addDependentDialects(registry, fitting);
  }

  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (!collect<AccumulatorOp>(kernel).empty() &&
          findOverflow(measureL0C(kernel)) && !fits(kernel))
        share(kernel);
  }

private:
  bool fits(func::FuncOp kernel) const {
    Trial trial(kernel);
    PassManager passes(kernel.getContext());
    fitting(passes, Chip::of(kernel));
    ScopedDiagnosticHandler quiet(kernel.getContext(),
                                  [](Diagnostic &) { return success(); });
    return succeeded(runPasses(passes, *trial.module));
  }

  /// If nothing helps, the later pass says why.
  void share(func::FuncOp kernel) const {
    for (bool loadsOwn : {false, true})
      for (auto *rewrite : {cutWithVectorWork, moveSomeToWorkspace<1>,
                            moveSomeToWorkspace<0>}) {
        Trial trial(kernel);
        Steps steps;
        // Later, a load that may need the vector core cannot be repeated.
        if (loadsOwn && !giveProductsOwnOperands(trial.copy))
          return;
        if (!rewrite(trial.copy, steps) || !fits(trial.copy))
          continue;
        trial.commit();
        for (const auto &remark : steps)
          remark();
        return;
      }
  }

  AddLowering fitting;
};

} // namespace

std::unique_ptr<Pass> slicing::createFitAccumulators(AddLowering fitting) {
  return std::make_unique<FitAccumulatorsPass>(std::move(fitting));
}
