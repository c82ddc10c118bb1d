// How a sort is sliced. Along a row, each slice is merged into the first
// elements so far: a tile whose rows are their keys, their labels, and whether
// a slice has come yet.

#include "Slicing/SortRules.h"

#include "Analysis/BoundsAnalysis.h"
#include "Slicing/Rules.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {
namespace {

/// Whole blocks are the quickest to join.
int64_t keptBy(SortByOp op) { return llvm::alignTo(shapeOf(op)[1], 8); }

Value rowOf(TileBuilder &b, Value tile, int64_t row, int64_t count) {
  return b.make<SliceOp>(withShape(tile.getType(), {1, count}), tile,
                         ArrayRef<int64_t>{row, 0}, ArrayRef<int64_t>{1, 1});
}

} // namespace

Axes sortAxes(SortByOp op) {
  if (shapeOf(op).size() != 2)
    return {};
  Axes axes = elementwiseAxes(op);
  if (shapeOf(op)[0] > 1 || widthOf(getElementTypeOrSelf(op.getKeys())) < 32)
    return {axes[0]};
  axes[1] = {.operands = axes[1].operands,
             .kind = AxisKind::Reduced,
             .granule = keptBy(op),
             .canClip = false};
  return axes;
}

Value startSort(SortByOp op, TileBuilder &b) {
  Type bits = b.getIntegerType(widthOf(getElementTypeOrSelf(op.getKeys())));
  return b.full(tileType({3, keptBy(op)}, bits), 0);
}

Value continueSort(SortByOp op, Value running) {
  TileBuilder b(op);
  Type i32 = b.getI32Type(), bits = getElementTypeOrSelf(running);
  int64_t kept = shapeOf(running)[1];
  Value keys = op.getKeys(), labels = op.getLabels();
  auto ramp = [&](int64_t start, int64_t count) {
    return b.reshape(
        b.make<ArangeOp>(tileType({count}, i32), b.scalar(i32, start)),
        {1, count});
  };
  auto findFirst = [&] {
    int64_t length = shapeOf(keys)[1];
    return b.make<SortByOp>(tileType({1, std::min(kept, length)}, i32), keys,
                            ramp(0, length), op.getDescending());
  };
  auto take = [&](Value order) {
    for (Value *tile : {&keys, &labels})
      *tile = b.make<ReindexOp>(withShape(tile->getType(), shapeOf(order)),
                                *tile, order);
  };
  auto prepend = [&](Value front, Value &tile) {
    Type type = withShape(tile.getType(), {1, kept + shapeOf(tile)[1]});
    tile = b.make<ConcatOp>(type, ValueRange{front, tile}, 1);
  };
  take(findFirst());
  prepend(b.bitcast(rowOf(b, running, 0, kept), getElementTypeOrSelf(keys)),
          keys);
  prepend(b.convert(rowOf(b, running, 1, kept), i32), labels);
  Value isFirst = b.compare(CompareMode::EQ, rowOf(b, running, 2, kept), 0);
  Value own = ramp(kept, kept);
  take(b.select(isFirst, own, findFirst()));
  Value rows[] = {b.bitcast(keys, bits), b.convert(labels, bits),
                  b.full(tileType({1, kept}, bits), 1)};
  Value next = b.make<ConcatOp>(running.getType(), ValueRange(rows), 0);
  op.erase();
  return next;
}

Value finishSort(SortByOp op, TileBuilder &b, Value running) {
  return b.convert(rowOf(b, running, 1, shapeOf(op)[1]), b.getI32Type());
}

} // namespace tilewright::slicing
