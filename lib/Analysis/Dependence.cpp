// Which tile ops must keep their order.

#include "Analysis/Dependence.h"

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/AscTile.h"
#include "Support/Ops.h"

using namespace mlir;

namespace tilewright::asctile {

static bool mayBeSameTile(Value a, Value b) {
  auto isFresh = [](Value tile) {
    return isa_and_present<AccumulatorOp, MatmulOp>(tile.getDefiningOp());
  };
  return a == b || (a.getType() == b.getType() && !(isFresh(a) && isFresh(b)));
}

/// Whether `op` itself has an effect that this file does not model.
static bool isOpaque(Operation *op) {
  if (isa<GlobalAccessOpInterface, AccumulatorOp, MatmulAccOp, MatmulOp,
          AssertOp>(op) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return false;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return true;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  return llvm::any_of(effects, [](const auto &effect) {
    return !effect.getValue() || !isTile(effect.getValue());
  });
}

bool mayChange(Operation *root, Value tile) {
  return mayBeAccumulator(tile) && anyWithin(root, [&](Operation *op) {
           if (auto accumulate = dyn_cast<MatmulAccOp>(op))
             return mayBeSameTile(accumulate.getAcc(), tile);
           return !isa_and_present<AscTileDialect>(op->getDialect()) &&
                  isOpaque(op) && llvm::any_of(op->getOperands(), [&](Value v) {
                    return mayBeSameTile(v, tile);
                  });
         });
}

bool mayChangeBetween(Value tile, Operation *from, Operation *to) {
  if (!mayBeAccumulator(tile))
    return false;
  Operation *last = from->getBlock()->findAncestorOpInBlock(*to);
  if (!last)
    return true;
  for (Operation *op = from->getNextNode(); op && op != last;
       op = op->getNextNode())
    if (mayChange(op, tile))
      return true;
  // In a loop around `to`, even a later write comes before the next iteration.
  return last != to && mayChange(last, tile);
}

static bool changesOperandsOf(Operation *writer, Operation *reader) {
  return anyWithin(reader, [&](Operation *op) {
    return llvm::any_of(op->getOperands(),
                        [&](Value tile) { return mayChange(writer, tile); });
  });
}

static bool conflict(Operation *a, Operation *b) {
  auto first = dyn_cast<GlobalAccessOpInterface>(a);
  auto second = dyn_cast<GlobalAccessOpInterface>(b);
  if (first && second)
    return (first.writesGlobal() || second.writesGlobal()) &&
           mayOverlap(windowOf(a), windowOf(b));
  return second || isOpaque(b);
}

bool mustKeepOrder(Operation *a, Operation *b) {
  return changesOperandsOf(a, b) || changesOperandsOf(b, a) ||
         anyWithin(a, [&](Operation *x) {
           return (isa<GlobalAccessOpInterface>(x) || isOpaque(x)) &&
                  anyWithin(b, [&](Operation *y) { return conflict(x, y); });
         });
}

} // namespace tilewright::asctile
