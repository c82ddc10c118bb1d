// Divides the work on large tiles into passes that share none of them.
//
// A *step* is an op that uses a large tile and leaves none that could be made
// again: a reduction, a subscript, a store.

#include "Ascend/Fit/CutRounds.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Dialect/AscTile/OrderOps.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <set>

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {
namespace {

/// Steps of different kinds keep different axes, which would join their loop to
/// that of a later pass.
Attribute kindOf(Operation *step) {
  auto reduce = dyn_cast<ReduceOp>(step);
  if (reduce && reduce.getType().getNumElements() > 1)
    return reduce.getDimsAttr();
  return UnitAttr::get(step->getContext());
}

/// The number of each step's pass. Steps of one kind share one if they lie in
/// one block, and as many steps in a row must come before each.
llvm::MapVector<Operation *, size_t> findSteps(func::FuncOp kernel,
                                               bool sharePasses) {
  llvm::MapVector<Operation *, size_t> steps;
  DenseMap<std::tuple<Block *, int, Attribute>, size_t> passes;
  DenseMap<std::pair<Block *, int>, Attribute> firstKinds;
  DenseMap<Value, int> depths, written;
  int deepest = 0;
  for (Operation *op : collect(kernel)) {
    auto access = dyn_cast<GlobalAccessOpInterface>(op);
    bool writes = access && access.writesGlobal();
    int depth = op->getNumRegions() > 0 ? deepest
                : access && !writes     ? written.lookup(access.getGlobal())
                                        : 0;
    for (Value operand : op->getOperands())
      depth = std::max(depth, depths.lookup(operand));
    if (llvm::any_of(op->getOperands(), canRemake) &&
        llvm::none_of(op->getResults(), canRemake)) {
      // A store goes with the first kind.
      Block *block = op->getBlock();
      bool isFirstKind =
          writes ||
          firstKinds.try_emplace({block, depth}, kindOf(op)).first->second ==
              kindOf(op);
      Attribute kind = isFirstKind ? Attribute() : kindOf(op);
      size_t own = steps.size();
      size_t shared =
          passes.try_emplace({block, depth++, kind}, own).first->second;
      // A sort must be cut into single rows before a row can be cut.
      steps[op] = sharePasses && !isa<SortByOp>(op) ? shared : own;
    }
    deepest = std::max(deepest, depth);
    for (Value result : op->getResults())
      depths[result] = depth;
    if (writes)
      written[access.getGlobal()] =
          std::max(depth, written.lookup(access.getGlobal()));
  }
  return steps;
}

Operation *loopAround(Operation *op) {
  return op->getParentOfType<LoopLikeOpInterface>();
}

/// The first pass that makes a costly tile stores it for the others.
void spillCostlyTiles(func::FuncOp kernel, bool sharePasses) {
  SmallVector<Operation *> ops = collect(kernel);
  DenseMap<Operation *, std::set<size_t>> passes;
  for (auto [step, pass] : findSteps(kernel, sharePasses))
    passes[step] = {pass};
  for (Operation *op : llvm::reverse(ops))
    for (Value operand : op->getOperands())
      if (canRemake(operand))
        passes[operand.getDefiningOp()].merge(passes.lookup(op));
  for (Operation *op : ops) {
    std::set<size_t> all = passes.lookup(op);
    if (all.empty() || llvm::none_of(op->getResults(), canRemake))
      continue;
    auto isOnlyIn = [&](const std::set<size_t> &these) {
      return [&](Operation *user) {
        return loopAround(user) == loopAround(op) &&
               passes.lookup(user) == these;
      };
    };
    Value tile = op->getResult(0);
    if (!llvm::all_of(op->getUsers(), isOnlyIn(all)) && canSpill(tile) &&
        isCostly(tile))
      spill(tile, isOnlyIn({*all.begin()}));
  }
}

void eraseUnusedTiles(func::FuncOp kernel) {
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace

bool takeInPasses(func::FuncOp kernel, bool sharePasses) {
  eraseUnusedTiles(kernel);
  int64_t opsBefore = countOps(kernel), budget = mostOpsFor(kernel);
  bool changed = expandLongRows(kernel);
  changed |= freeLongAxes(kernel);
  eraseUnusedTiles(kernel);
  changed |= cutLongSources(kernel, /*onlyByRows=*/true);
  spillCostlyTiles(kernel, sharePasses);
  DenseMap<size_t, IRMapping> made;
  for (auto [step, pass] : findSteps(kernel, sharePasses))
    for (OpOperand &use : step->getOpOperands()) {
      SetVector<Operation *> chain = findChain(use.get(), made[pass]);
      budget -= std::ssize(chain);
      if (budget < 0)
        break;
      for (Operation *op : chain)
        changed |= op->getBlock() != step->getBlock();
      use.set(remake(use, made[pass]));
    }
  eraseUnusedTiles(kernel);
  changed |= cutLongSources(kernel, /*onlyByRows=*/false);
  return changed || countOps(kernel) != opsBefore;
}

} // namespace tilewright::slicing
