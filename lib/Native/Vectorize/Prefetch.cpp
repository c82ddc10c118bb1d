// Fetches the next iteration's tiles while this one is computed.
//
// A kernel that passes over a tile several times, as a softmax does, leaves the
// memory idle during all passes but the first and the last. So every pass over
// such a tile is given prefetches of what the next iteration will load and
// store, and in the end only the slowest pass keeps them.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

/// A load fetches ahead for itself and for the next few stores. Doing so for
/// every store of a long loop would take quadratic code.
constexpr size_t kMostWindows = 4;

/// What the scalar `value` will be when the counter of `loop` is `counter`.
Value KernelLowering::predict(Value value, scf::ForOp loop, Value counter,
                              int depth) {
  constexpr int kDeepest = 8;
  if (value == loop.getInductionVar())
    return counter;
  if (loop.isDefinedOutsideOfLoop(value))
    return scalars.lookup(value);
  Operation *op = value.getDefiningOp();
  if (!op || depth == kDeepest || !value.getType().isIntOrIndex() ||
      !isa_and_present<arith::ArithDialect>(op->getDialect()) ||
      op->getNumResults() != 1)
    return {};
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return createConstant(e, constant.getValue());
  Values operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(predict(operand, loop, counter, depth + 1)))
      return {};
  return compute(e, op, operands);
}

SmallVector<View, 0> KernelLowering::findUpcoming(LoadOp load) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  RankedTensorType type = load.getType();
  int64_t bytes = type.getNumElements() * type.getElementTypeBitWidth() / 8;
  if (!loop || e.machine.hasSME || bytes > e.machine.cacheBytes / 8)
    return {};
  Value counter = arith::AddIOp::create(e, scalarOf(loop.getInductionVar()),
                                        scalarOf(loop.getStep()));
  SmallVector<View, 0> upcoming;
  for (Operation *op = load; op && upcoming.size() < kMostWindows;
       op = op->getNextNode()) {
    auto access = dyn_cast<GlobalAccessOpInterface>(op);
    if (!access)
      continue;
    bool isCompanion =
        isa<StoreOp>(access) && shapeOf(access.getData()) == type.getShape();
    auto tensor = globals.find(access.getGlobal());
    if ((access != load && !isCompanion) || tensor == globals.end() ||
        !transposeDimsOf(access).empty())
      continue;
    Indices offsets;
    for (Value offset : access.getOffsets())
      if (Value next = predict(offset, loop, counter))
        offsets.push_back(e.toIndex(next));
    if (offsets.size() != access.getOffsets().size())
      continue;
    View &view = upcoming.emplace_back(tensor->second.view.from(offsets));
    view.strides.erase(view.strides.begin(),
                       view.strides.end() - type.getRank());
    // Lines that will be written past the caches must not be fetched into them.
    if (Condition streams = isStreamed(access); !streams.isNever())
      view = e.chooseView(
          streams, {view.memory, view.element, 0, Indices(type.getRank(), 0)},
          view);
  }
  return upcoming;
}

void keepSlowestPasses(ArrayRef<Prefetches> all) {
  llvm::MapVector<const TileData *, llvm::MapVector<Block *, int64_t>> passes;
  for (const Prefetches &group : all)
    ++passes[group.tile.get()][group.ops.front()->getBlock()];
  DenseMap<const TileData *, Block *> slowest;
  for (auto &[tile, blocks] : passes) {
    int64_t most = 0;
    for (auto [block, copies] : blocks) {
      int64_t cost = 0;
      for (Operation &op : *block)
        if (op.getNumResults() == 1 &&
            isa<VectorType>(op.getResult(0).getType()))
          cost += costOf(&op);
      // The hardware follows a single pass well enough by itself.
      if (blocks.size() > 1 && cost / copies >= most)
        most = cost / copies, slowest[tile] = block;
    }
  }
  for (const Prefetches &group : all)
    if (group.ops.front()->getBlock() != slowest.lookup(group.tile.get()))
      for (Operation *op : group.ops)
        op->erase();
}

} // namespace tilewright::native
