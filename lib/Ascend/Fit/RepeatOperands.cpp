// Gives each reduction of a large tile a copy of all that makes the tile.

#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Slicing/Axis.h"
#include "Slicing/Tiles.h"
#include "Transforms/Rewrites.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {
namespace {

/// A tile of less than one part in this many of UB can stay whole.
constexpr int64_t kLeastShareOfMemory = 16;

/// Whether `op` makes less of a large tile, as a reduction or a subscript does.
bool condenses(Operation *op) {
  return isa<ReduceOp, ReduceAs1dOp, SliceOp, SortByOp>(op) &&
         isLarge(op->getOperand(0));
}

bool canRepeat(Operation *op) {
  return op->getNumRegions() == 0 && op->getNumResults() == 1 &&
         isTileIn(op->getResult(0), Memory::UB) &&
         (isa<LoadOp, GatherOp>(op) ||
          (isMemoryEffectFree(op) &&
           llvm::all_of(op->getOperands(), [](Value operand) {
             return !isTile(operand) || isTileIn(operand, Memory::UB);
           })));
}

/// `step`, and then what makes its operands, as far back as small results of
/// earlier steps, which are kept.
llvm::SetVector<Operation *> findChain(Operation *step) {
  llvm::SetVector<Operation *> chain;
  chain.insert(step);
  for (size_t next = 0; next < chain.size(); ++next)
    for (Value operand : chain[next]->getOperands())
      if (Operation *op = operand.getDefiningOp();
          op && canRepeat(op) && (!condenses(op) || isLarge(operand)))
        chain.insert(op);
  return chain;
}

bool isShared(const llvm::SetVector<Operation *> &chain) {
  return llvm::any_of(llvm::drop_begin(chain), [&](Operation *op) {
    return llvm::any_of(op->getUsers(),
                        [&](Operation *user) { return !chain.contains(user); });
  });
}

void repeat(Operation *step, ArrayRef<Operation *> producers) {
  IRMapping copies;
  SmallVector<Operation *> users{step};
  for (Operation *op : producers)
    users.push_back(OpBuilder(op).clone(*op, copies));
  for (Operation *user : users)
    for (OpOperand &operand : user->getOpOperands())
      operand.set(copies.lookupOrDefault(operand.get()));
}

/// Makes only the part of its source along `dim` that a subscript takes, if
/// nothing else needs the source's chain.
bool narrowSource(SliceOp subscript, unsigned dim) {
  Value source = subscript.getSource();
  int64_t start = subscript.getStarts()[dim], size = shapeOf(subscript)[dim];
  int64_t extent = shapeOf(source)[dim];
  llvm::SetVector<Operation *> chain = findChain(subscript);
  Operation *producer = source.getDefiningOp();
  if (size == extent || subscript.getSteps()[dim] != 1 ||
      !chain.contains(producer) || isShared(chain))
    return false;
  for (const OpAxis &along : getAxes(producer)) {
    if (along.values.empty() || along.values.front().dim != dim)
      continue;
    Axis axis = traceAxis(producer, along, [&](Operation *op) {
      return op != subscript && chain.contains(op);
    });
    if (!axis.obstacles.empty() || !axis.isParallel() ||
        axis.extent != extent || start % axis.granule || size % axis.granule)
      return false;
    TileBuilder b(subscript);
    b.setInsertionPointToStart(
        &subscript->getParentOfType<func::FuncOp>().front());
    narrow(axis, {b.scalar(b.getI32Type(), start), size});
    SmallVector<int64_t> starts(subscript.getStarts());
    starts[dim] = 0;
    subscript.setStarts(starts);
    return true;
  }
  return false;
}

} // namespace

bool isLarge(Value value) {
  return isTileIn(value, Memory::UB) &&
         paddedBytes(value, Memory::UB) * kLeastShareOfMemory >=
             capacityOf(value.getParentBlock()->getParentOp(), Memory::UB);
}

bool repeatOperands(func::FuncOp kernel, int64_t mostOps) {
  bool changed = false;
  for (Operation *step : llvm::filter_to_vector(collect(kernel), condenses)) {
    llvm::SetVector<Operation *> chain = findChain(step);
    ArrayRef<Operation *> producers = chain.getArrayRef().drop_front();
    if (isShared(chain)) {
      mostOps -= std::ssize(producers);
      if (mostOps < 0)
        return false;
      repeat(step, producers);
      changed = true;
    }
    if (auto subscript = dyn_cast<SliceOp>(step))
      for (unsigned dim = 0; dim < shapeOf(subscript).size(); ++dim)
        changed |= narrowSource(subscript, dim);
  }
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->use_empty() && canRepeat(op))
      op->erase();
  });
  return changed;
}

} // namespace tilewright::slicing
