// Folds chains of casts, and refuses those that the hardware lacks.

#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_FOLDCAST
#include "Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

void foldChain(CastOp op) {
  Type to = op.getType().getElementType();
  RoundMode mode = op.getResolvedMode();
  // An unsupported shortcut may lie on the way to a supported one.
  SmallVector<Value> skipped;
  Value best, tile = op.getSource();
  while (auto first = tile.getDefiningOp<CastOp>()) {
    Type from = getElementTypeOrSelf(first.getSource());
    if (!isExactCast(from, getElementTypeOrSelf(tile)) ||
        mayBeAccumulator(first.getSource()) ||
        memoryOf(first.getSource()) != memoryOf(op.getType()))
      break;
    skipped.push_back(tile);
    tile = first.getSource();
    if (from == to || (isHardwareCast(from, to) &&
                       (mode != RoundMode::Odd || isExactCast(from, to))))
      best = tile;
  }
  if (!best)
    return;
  TileBuilder b(op);
  replace(op, b.convert(best, to, mode));
  for (Value dead : skipped)
    eraseIfDead(dead);
}

} // namespace

TW_PASS(asctile, FoldCast, Operation *root) {
  for (CastOp op : collect<CastOp>(root))
    if (!isTileIn(op.getSource(), Memory::L0C))
      foldChain(op);
  LogicalResult result = success();
  root->walk([&](CastOp op) {
    Type from = getElementTypeOrSelf(op.getSource());
    Type to = op.getType().getElementType();
    if (from == to || isHardwareCast(from, to) ||
        isTileIn(op.getSource(), Memory::L0C))
      return;
    result = emitError(op.getLoc(), "unsupported cast from ")
             << from << " to " << to;
  });
  return result;
}
