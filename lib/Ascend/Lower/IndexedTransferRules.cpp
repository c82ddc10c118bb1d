// Lowers `gather` and `scatter` to one clipped transfer for each index.

#include "Ascend/Lower/RowTransfer.h"
#include "Ascend/Lower/Rules.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

using SlabTransfer =
    function_ref<void(const GlobalAccess &, Value slab, const TileLayout &)>;

/// Runs `transfer` on each slab of `buffer` with its window. Clipping skips an
/// index that is out of range, whether the op asks for the check or not.
template <typename Op>
void forEachSlab(Op op, Lowering &lower, Value buffer, const TileLayout &tile,
                 SlabTransfer transfer) {
  SmallVector<int64_t> extents =
      cast<asctile::GlobalAccessOpInterface>(*op).getWindowShape();
  extents[op.getDim()] = 1;
  TileLayout slab(ArrayRef(tile.shape).drop_front(), tile.element, tile.pitch);
  int64_t slabPitch = tile.strides().front();
  Value indices = lower.lowered(op.getIndices());
  Index count = tile.shape.front();
  if (op.getCount())
    count = min(count, lower.index(op.getCount()));
  // A gather's slabs are its own; two of a scatter's may meet.
  bool isIndependent = !op.writesGlobal();
  auto body = [&](Index k) {
    SmallVector<Value> offsets = op.getOffsets();
    offsets.back() = lower.value(lower.index(offsets.back()) +
                                 lower.index(lower.get(indices, k)));
    offsets.resize(extents.size(), lower.value(0));
    transfer(GlobalAccess(lower, op.getGlobal(), offsets, extents),
             lower.view(buffer, k * slabPitch, slab.size()), slab);
  };
  lower.forEach(0, count, 1, body, isIndependent);
}

TileLayout withAlignedRows(const TileLayout &tile) {
  return tile.hasAlignedRows() ? tile : tile.aligned();
}

LogicalResult lowerGather(asctile::GatherOp gather, Lowering &lower) {
  TileLayout result = TileLayout::of(gather.getType());
  if (result.element.isInteger(1))
    return lower.unsupported(result.element);
  TileLayout tile = withAlignedRows(result);
  Value pad =
      gather.getPad() ? gather.getPad() : lower.constant(tile.element, 0);
  Value buffer = lower.compute(Opcode::Duplicate, pad, tile.size());
  forEachSlab(
      gather, lower, buffer, tile,
      [&](const GlobalAccess &access, Value slab, const TileLayout &layout) {
        loadRowsOverPad(lower, access, slab, layout, pad);
      });
  return lower.replace(relayout(lower, buffer, tile, result));
}

LogicalResult lowerScatter(asctile::ScatterOp scatter, Lowering &lower) {
  TileLayout source = TileLayout::of(scatter.getValue());
  if (source.element.isInteger(1))
    return lower.unsupported(source.element);
  TileLayout tile = withAlignedRows(source);
  Value buffer =
      relayout(lower, lower.lowered(scatter.getValue()), source, tile);
  forEachSlab(
      scatter, lower, buffer, tile,
      [&](const GlobalAccess &access, Value slab, const TileLayout &layout) {
        storeRows(lower, access, slab, layout);
      });
  return lower.erase();
}

} // namespace

void asclower::addIndexedTransferRules(LoweringRules &rules) {
  rules.add(lowerGather);
  rules.add(lowerScatter);
}
