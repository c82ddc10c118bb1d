// Moves the loads, fills and arithmetic that every iteration repeats out of
// loops.

#include "Ascend/Schedule/InPlace.h"
#include "Ascend/Schedule/LoopMotion.h"
#include "Ascend/Schedule/Planner.h"

#include <map>

#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// What keeping `buffer` for the whole loop adds to the memory that the loop
/// needs. One that passes between pipes would have had slots of its own.
int64_t costOf(LocalTensorAutoOp buffer) {
  return countStages(pipesOf(buffer)) > 1 ? 0 : buffer.getTotalBytes();
}

/// The bytes of each memory that are left once every buffer has its slots.
std::map<Memory, int64_t> findSpareBytes(func::FuncOp function) {
  slicing::Trial trial(function);
  computeInPlace(trial.copy);
  assignSlots(trial.copy, /*multiBuffer=*/true);
  std::map<Memory, int64_t> spare;
  for (const Planner &planner : Planner::forFunction(trial.copy))
    spare[planner.memory()] = planner.spareBytes();
  return spare;
}

class Hoister {
public:
  explicit Hoister(func::FuncOp function)
      : function(function), anywhere(function) {}

  void run(ArrayRef<scf::ForOp> loops) {
    for (scf::ForOp loop : loops)
      hoist(loop);
    if (checkpoint)
      undoOverflow(*checkpoint);
  }

private:
  /// Most kernels have nothing to hoist, and are never measured.
  bool pay(LocalTensorAutoOp buffer) {
    if (!checkpoint) {
      spare = findSpareBytes(function);
      checkpoint.emplace(function);
    }
    int64_t cost = costOf(buffer), &left = spare[buffer.getType().getMemory()];
    if (cost > 0 && cost > left)
      return false;
    left -= cost;
    return true;
  }

  void hoist(scf::ForOp loop) {
    Effects all(loop);
    const Effects &scope = all.meetsOtherCores ? anywhere : all;
    Producers producers(loop, Motion::OutOfLoop, [&](const Effects &op) {
      // Products and their stores depend on modes.
      return !(op.pipes & (setOf(Pipe::M) | setOf(Pipe::FIX))) &&
             llvm::none_of(op.loads, [&](const auto &load) {
               return scope.mayWriteArrayOf(load);
             });
    });

    // Leaving one result in the loop makes results of its inputs.
    DenseSet<Operation *> paid;
    for (bool changed = true; std::exchange(changed, false);)
      for (LocalTensorAutoOp result : producers.results())
        if (paid.insert(result).second && !pay(result)) {
          producers.exclude(result);
          changed = true;
          break;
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
    OpBuilder builder(loop);
    if (llvm::any_of(calls,
                     [](Operation *op) { return !Effects(op).loads.empty(); }))
      enterIfLoopRuns(builder, loop);
    for (Operation *op : calls)
      op->moveBefore(builder.getBlock(), builder.getInsertionPoint());
  }

  func::FuncOp function;
  Effects anywhere;
  std::map<Memory, int64_t> spare;
  std::optional<slicing::Trial> checkpoint;
};

} // namespace

TW_PASS(ascendc, HoistInvariantsPass, func::FuncOp function) {
  SmallVector<scf::ForOp> loops;
  function.walk([&](scf::ForOp loop) {
    if (!loop.getOps<LocalTensorAutoOp>().empty())
      loops.push_back(loop);
  });
  if (!loops.empty())
    Hoister(function).run(loops);
  return success();
}
