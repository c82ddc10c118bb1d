// Lowers the transfers of the vector core.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Cube.h"
#include "Ascend/Lower/RowTransfer.h"
#include "Ascend/Lower/Rules.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERASCTILEDATATRANSFERPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The layout of a tile's window: the tile's own, unless a transfer cannot
/// reach that or the op transposes.
TileLayout windowLayout(const GlobalAccess &access, const TileLayout &tile,
                        ArrayRef<int64_t> transposeDims) {
  if (transposeDims.empty())
    return isTransferable(access, tile) ? tile : tile.aligned();
  return TileLayout(applyPermutation(tile.shape,
                                     invertPermutationVector(transposeDims)),
                    tile.element)
      .aligned();
}

LogicalResult lowerLoad(asctile::LoadOp load, Lowering &lower) {
  TileLayout tile = TileLayout::of(load.getType());
  if (tile.element.isInteger(1))
    return lower.unsupported(tile.element);
  GlobalAccess access(lower, load);
  SmallVector<int64_t> dims = asctile::transposeDimsOf(load);
  TileLayout window = windowLayout(access, tile, dims);
  Value buffer = lower.allocate(window.size(), tile.element);
  loadRows(lower, access, buffer, window, load.getPad());
  if (dims.empty())
    return lower.replace(relayout(lower, buffer, window, tile));
  StridedView transposed(buffer, window);
  applyPermutationToVector(transposed.strides, dims);
  return lower.replace(gatherTile(lower, tile, transposed));
}

LogicalResult lowerStore(asctile::StoreOp store, Lowering &lower) {
  TileLayout tile = TileLayout::of(store.getValue());
  if (tile.element.isInteger(1))
    return lower.unsupported(tile.element);
  GlobalAccess access(lower, store);
  SmallVector<int64_t> dims = asctile::transposeDimsOf(store);
  TileLayout window = windowLayout(access, tile, dims);
  Value buffer = lower.lowered(store.getValue());
  if (dims.empty()) {
    buffer = relayout(lower, buffer, tile, window);
  } else {
    StridedView transposed(buffer, tile);
    applyPermutationToVector(transposed.strides, invertPermutationVector(dims));
    buffer = gatherTile(lower, window, transposed);
  }
  storeRows(lower, access, buffer, window);
  return lower.erase();
}

LogicalResult lowerCopy(asctile::CopyOp copy, Lowering &lower) {
  TileLayout from = TileLayout::of(copy.getSource());
  TileLayout to = TileLayout::of(copy.getType());
  if (to.element.isInteger(1))
    return lower.unsupported(to.element);
  if (from.shape.size() != to.shape.size())
    return copy.emitError("a copy within UB keeps the rank");
  StridedView window(lower.lowered(copy.getSource()), from);
  StridedView target(lower.allocateFor(copy), to);
  SmallVector<Index> counts;
  Index skip = 0;
  for (auto [axis, operand] : llvm::enumerate(copy.getOffsets())) {
    WindowPart part(lower.index(operand), to.shape[axis], from.shape[axis]);
    counts.push_back(part.count);
    window.offset = window.offset + part.inSource * window.strides[axis];
    if (axis + 1 < to.shape.size())
      target.offset = target.offset + part.inWindow * target.strides[axis];
    else
      skip = part.inWindow;
  }
  // Rows that start left of the source may start within a block. That takes
  // the scalar unit, which the usual case must not pay for.
  auto moveFrom = [&](Index column) {
    StridedView start = target;
    start.offset = start.offset + column;
    moveElements(lower, start, window, counts, RowEnd::Spare);
  };
  lower.when(skip > 0, [&] { moveFrom(skip); }, [&] { moveFrom(0); });
  return lower.replace(target.buffer);
}

LogicalResult lowerInsert(asctile::InsertOp insert, Lowering &lower) {
  TileLayout part = TileLayout::of(insert.getSource());
  TileLayout whole = TileLayout::of(insert.getType());
  if (whole.element.isInteger(1))
    return lower.unsupported(whole.element);
  // Where the old tile is dead, coalescing drops this copy.
  Value buffer = lower.allocateFor(insert);
  if (!insert.getDestination().getDefiningOp<asctile::EmptyOp>())
    lower.copyBlocks(buffer, lower.lowered(insert.getDestination()),
                     whole.size());
  StridedView window(buffer, whole);
  for (auto [offset, stride] :
       llvm::zip_equal(insert.getOffsets(), window.strides))
    window.offset = window.offset + lower.index(offset).within(0) * stride;
  SmallVector<Index> counts(part.shape.begin(), part.shape.end());
  bool endsInPadding = part.width == whole.width && whole.hasAlignedRows();
  moveElements(lower, window, {lower.lowered(insert.getSource()), part}, counts,
               endsInPadding ? RowEnd::Spare : RowEnd::Exact);
  return lower.replace(buffer);
}

LogicalResult lowerGetValue(asctile::GetValueOp read, Lowering &lower) {
  Value pointer = GlobalAccess(lower, read, /*clipped=*/false).pointer();
  return lower.replace(
      lower.create<GlobalTensorGetValueOp>(read.getType(), pointer)
          .getResult());
}

LogicalResult lowerSetValue(asctile::SetValueOp write, Lowering &lower) {
  Value value = lower.lowered(write.getValue());
  GlobalAccess access(lower, write, /*clipped=*/false);
  if (asctile::isTile(write.getValue()))
    storeRows(lower, access, value, TileLayout({1}, elementOf(value)));
  else
    lower.create<GlobalTensorSetValueOp>(access.pointer(), value);
  return lower.erase();
}

bool isScalarAccess(Operation *op) {
  Type type = cast<asctile::GlobalAccessOpInterface>(op).getData().getType();
  return !getElementTypeOrSelf(type).isInteger(1) &&
         (type.isIntOrFloat() || LoweringRules::isOnVectorCore(op));
}

/// Offsets computed from sizes then need no path for negative ones.
void markSizeParameters(func::FuncOp function) {
  function.walk([&](asctile::TensorOp tensor) {
    for (Value size : tensor.getSizes())
      if (auto parameter = dyn_cast<BlockArgument>(size);
          parameter && parameter.getOwner() == &function.front())
        function.setArgAttr(parameter.getArgNumber(), kSizeAttrName,
                            UnitAttr::get(function.getContext()));
  });
}

struct LowerDataTransfer
    : asclower::impl::LowerAscTileDataTransferPassBase<LowerDataTransfer> {
  void runOnOperation() override {
    markSizeParameters(getOperation());
    getOperation().walk(checkRowGap);
    LoweringRules rules;
    rules.add(lowerLoad);
    rules.add(lowerStore);
    rules.add(lowerCopy);
    rules.add(lowerInsert);
    rules.add(lowerGetValue, isScalarAccess);
    rules.add(lowerSetValue, isScalarAccess);
    addIndexedTransferRules(rules);
    addCubeLoadRules(rules);
    addCubeOperandRules(rules);
    addCubeResultRules(rules);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
