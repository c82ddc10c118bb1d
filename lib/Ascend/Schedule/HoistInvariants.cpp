// Moves the loads, fills and arithmetic that every iteration repeats out of
// loops.

#include "Ascend/Schedule/GlobalWindows.h"
#include "Ascend/Schedule/LoopMotion.h"
#include "Ascend/Schedule/Passes.h"
#include "Ascend/Schedule/Slots.h"
#include "Ascend/Schedule/SpareMemory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilewright::ascendc {
#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "Ascend/Schedule/Passes.h.inc"
} // namespace tilewright::ascendc

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// What keeping `buffer` for the whole loop adds to the memory that the loop
/// needs. One that passes between pipes would have had slots of its own.
int64_t costOf(LocalTensorAutoOp buffer) {
  PipeSet pipes = 0;
  forEachUse(buffer, [&](OpOperand &use) {
    if (auto call = dyn_cast<ApiCall>(use.getOwner()))
      pipes |= setOf(call.getPipe());
  });
  return countStages(pipes) > 1 ? 0 : buffer.getTotalBytes();
}

/// One window for each pointer that `scope` writes through.
SmallVector<asctile::GlobalWindow, 0> arraysWrittenIn(const Effects &scope) {
  DenseSet<Value> seen;
  SmallVector<asctile::GlobalWindow, 0> arrays;
  for (const asctile::GlobalWindow &window : scope.stores)
    if (seen.insert(window.pointer).second)
      arrays.push_back(window);
  return arrays;
}

class Hoister {
public:
  explicit Hoister(func::FuncOp function)
      : function(function),
        writtenAnywhere(arraysWrittenIn(Effects(function))) {}

  void run(ArrayRef<scf::ForOp> loops) {
    for (scf::ForOp loop : loops)
      hoist(loop);
    if (checkpoint)
      checkpoint->undoOverflow();
  }

private:
  /// Most kernels have nothing to hoist, and are never measured.
  bool pay(LocalTensorAutoOp buffer) {
    if (!memory) {
      memory.emplace(function);
      checkpoint.emplace(function);
    }
    return memory->take(buffer.getType().getMemory(), costOf(buffer));
  }

  void hoist(scf::ForOp loop) {
    Effects all(loop);
    auto written = all.meetsOtherCores ? writtenAnywhere : arraysWrittenIn(all);
    Producers producers(loop, Motion::OutOfLoop, [&](const Effects &op) {
      // Products and their stores depend on modes.
      return !(op.pipes & (setOf(Pipe::M) | setOf(Pipe::FIX))) &&
             llvm::none_of(op.loads, [&](const auto &load) {
               return llvm::any_of(written, [&](const auto &store) {
                 return mayShareArray(load, store);
               });
             });
    });

    // Leaving one result in the loop makes results of its inputs.
    DenseSet<Operation *> paid;
    for (bool changed = true; changed;) {
      changed = false;
      for (LocalTensorAutoOp result : producers.results()) {
        if (!paid.insert(result).second || pay(result))
          continue;
        producers.exclude(result);
        changed = true;
        break;
      }
    }
    if (producers.results().empty())
      return;

    SmallVector<Operation *> calls;
    for (Operation *op : producers.ops()) {
      if (op->getNumResults() == 0)
        calls.push_back(op);
      else
        op->moveBefore(loop);
    }
    // A loop that does not run must not read its arrays.
    bool loads = llvm::any_of(
        calls, [](Operation *op) { return !Effects(op).loads.empty(); });
    OpBuilder builder(loop);
    auto moveCalls = [&] {
      for (Operation *op : calls)
        op->moveBefore(builder.getBlock(), builder.getInsertionPoint());
    };
    loads ? ifLoopRuns(builder, loop, moveCalls) : moveCalls();
  }

  func::FuncOp function;
  SmallVector<asctile::GlobalWindow, 0> writtenAnywhere;
  std::optional<SpareMemory> memory;
  std::optional<Checkpoint> checkpoint;
};

struct HoistInvariants
    : ascendc::impl::HoistInvariantsPassBase<HoistInvariants> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (!loop.getOps<LocalTensorAutoOp>().empty())
        loops.push_back(loop);
    });
    if (!loops.empty())
      Hoister(getOperation()).run(loops);
  }
};

} // namespace
