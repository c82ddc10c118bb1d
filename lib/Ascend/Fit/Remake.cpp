// Makes a tile again where it is needed, so that it need not be kept.

#include "Analysis/Dependence.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Mixed/HandOver.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {
namespace {

/// What a store and a load cost, in passes of a simple vector instruction. A
/// function that the library builds from many costs as much.
constexpr int64_t kSpillCost = 12;

int64_t costOf(Operation *op) {
  if (isa<GlobalAccessOpInterface, ReshapeOp>(op) || isCheapToRepeat(op))
    return 0;
  bool isLibraryCall =
      isa<math::MathDialect>(op->getDialect()) &&
      !isa<math::ExpOp, math::LogOp, math::SqrtOp, math::RsqrtOp, math::AbsFOp>(
          op);
  return isLibraryCall || isa<SortByOp>(op) ? kSpillCost : 1;
}

/// Whether `op` would give the same result in front of `user`.
bool canMoveTo(Operation *op, Operation *user) {
  if (isMemoryEffectFree(op))
    return true;
  // Every core must pass a hand-over equally often.
  if (mixed::isHandOverAccess(op) && op->getBlock() != user->getBlock())
    return false;
  Operation *last = op->getBlock()->findAncestorOpInBlock(*user);
  for (Operation *next = op; next != last;)
    if ((next = next->getNextNode()) != user && mustKeepOrder(op, next))
      return false;
  return true;
}

} // namespace

bool canRemake(Value tile) {
  Operation *op = tile.getDefiningOp();
  // A mask is small, but it must be cut along with the floats around it.
  if (!op || op->getNumRegions() > 0 || op->getNumResults() > 1 ||
      !isTileIn(tile, Memory::UB) ||
      !(isLarge(tile) ||
        typeOf(tile).getNumElements() * 4 >= leastLargeBytes(tile)))
    return false;
  if (auto access = dyn_cast<GlobalAccessOpInterface>(op))
    return !access.writesGlobal();
  return isMemoryEffectFree(op) &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           return !isTile(operand) || isTileIn(operand, Memory::UB);
         });
}

SetVector<Operation *> findChain(Value tile, const IRMapping &made) {
  SetVector<Operation *> chain;
  auto isMissing = [&](Value value) {
    return !made.contains(value) && canRemake(value) &&
           !chain.contains(value.getDefiningOp());
  };
  for (SmallVector<Value> path{tile}; isMissing(tile);) {
    Operation *op = path.back().getDefiningOp();
    auto next = llvm::find_if(op->getOperands(), isMissing);
    if (next != op->operand_end())
      path.push_back(*next);
    else
      chain.insert(path.pop_back_val().getDefiningOp());
  }
  return chain;
}

bool isCostly(Value tile) {
  SetVector<Operation *> chain = findChain(tile);
  return llvm::sum_of(llvm::map_range(chain, costOf)) >= kSpillCost;
}

Value remake(OpOperand &use, IRMapping &made) {
  Operation *user = use.getOwner();
  for (Operation *op : findChain(use.get(), made)) {
    if (canMoveTo(op, user))
      continue;
    if (Value tile = op->getResult(0); canSpill(tile))
      spill(tile);
    else
      made.map(tile, tile);
  }
  for (Operation *op : findChain(use.get(), made))
    OpBuilder(user).clone(*op, made);
  return made.lookupOrDefault(use.get());
}

bool giveProductsOwnOperands(func::FuncOp kernel) {
  bool changed = false;
  for (Operation *product : collect(kernel))
    for (OpOperand &factor : product->getOpOperands()) {
      auto copy = factor.get().getDefiningOp<CopyOp>();
      auto load = copy ? copy.getSource().getDefiningOp<LoadOp>() : nullptr;
      if (!isa<MatmulOp, MatmulAccOp>(product) || !load ||
          (load->getBlock() != product->getBlock() &&
           !canMoveTo(load, product)))
        continue;
      IRMapping own;
      OpBuilder(canMoveTo(load, product) ? product : load).clone(*load, own);
      factor.set(OpBuilder(product).clone(*copy, own)->getResult(0));
      eraseIfDead(copy);
      eraseIfDead(load);
      changed = true;
    }
  return changed;
}

} // namespace tilewright::slicing
