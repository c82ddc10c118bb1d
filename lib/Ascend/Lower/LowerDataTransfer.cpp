// Lowers the transfers of the vector core. A gather or a scatter is one clipped
// transfer for each index, and an atomic is a store in atomic mode.

#include "Ascend/Lower/Cube.h"
#include "Ascend/Lower/RowTransfer.h"
#include "Ascend/Lower/Rules.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Support/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#define GEN_PASS_DEF_LOWERATOMICPASS
#define GEN_PASS_DEF_LOWERASCTILEDATATRANSFERPASS
#include "Ascend/Lower/Passes.h"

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
  GlobalAccess access(lower, load);
  SmallVector<int64_t> dims = asctile::transposeDimsOf(load);
  TileLayout window = windowLayout(access, tile, dims);
  Value buffer = lower.allocate(window.size(), tile.element);
  loadRows(lower, access, buffer, window, load.getPad());
  return lower.replace(relayout(lower, buffer, window, tile, dims));
}

LogicalResult lowerStore(asctile::StoreOp store, Lowering &lower) {
  TileLayout tile = TileLayout::of(store.getValue());
  GlobalAccess access(lower, store);
  SmallVector<int64_t> dims = asctile::transposeDimsOf(store);
  TileLayout window = windowLayout(access, tile, dims);
  Value buffer = relayout(lower, lower.lowered(store.getValue()), tile, window,
                          invertPermutationVector(dims));
  storeRows(lower, access, buffer, window);
  return lower.erase();
}

LogicalResult lowerCopy(asctile::CopyOp copy, Lowering &lower) {
  TileLayout from = TileLayout::of(copy.getSource());
  TileLayout to = TileLayout::of(copy.getType());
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
      lower.create<GlobalTensorGetValueOp>(read.getType(), pointer));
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
         (type.isIntOrFloat() || isOnVectorCore(op));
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

/// Moves each slab of `buffer` to or from its window. Clipping skips an index
/// that is out of range, whether the op asks for the check or not.
template <typename Op>
void transferSlabs(Op op, Lowering &lower, Value buffer, const TileLayout &tile,
                   Value pad = {}) {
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
    GlobalAccess access(lower, op.getGlobal(), offsets, extents);
    Value part = lower.view(buffer, k * slabPitch, slab.size());
    if (op.writesGlobal())
      storeRows(lower, access, part, slab);
    else
      loadRowsOverPad(lower, access, part, slab, pad);
  };
  lower.forEach(0, count, 1, body, isIndependent);
}

LogicalResult lowerGather(asctile::GatherOp gather, Lowering &lower) {
  TileLayout result = TileLayout::of(gather.getType());
  TileLayout tile = result.withAlignedRows();
  Value pad =
      gather.getPad() ? gather.getPad() : lower.constant(tile.element, 0);
  Value buffer = lower.compute(Opcode::Duplicate, pad, tile.size());
  transferSlabs(gather, lower, buffer, tile, pad);
  return lower.replace(relayout(lower, buffer, tile, result));
}

LogicalResult lowerScatter(asctile::ScatterOp scatter, Lowering &lower) {
  TileLayout source = TileLayout::of(scatter.getValue());
  TileLayout tile = source.withAlignedRows();
  Value buffer =
      relayout(lower, lower.lowered(scatter.getValue()), source, tile);
  transferSlabs(scatter, lower, buffer, tile);
  return lower.erase();
}

LogicalResult lowerAtomic(asctile::AtomicRMWOp atomic, Lowering &lower) {
  Value tile = atomic.getValue(), global = atomic.getGlobal();
  return storeInMode(lower, atomic.getKind(), getElementTypeOrSelf(tile), [&] {
    if (atomic->hasAttr(asctile::kIsUnclipped))
      lower.create<asctile::SetValueOp>(tile, global, atomic.getOffsets());
    else
      lower.create<asctile::StoreOp>(tile, global, atomic.getOffsets(),
                                     ValueRange());
  });
}

} // namespace

LogicalResult asclower::storeInMode(Lowering &lower,
                                    std::optional<asctile::AtomicKind> kind,
                                    Type element, Lowering::Body body) {
  if (kind && !lower.chip.has(Instruction::Atomic, element))
    return lower.unsupported(element);
  if (kind == asctile::AtomicKind::Add)
    lower.create<SetAtomicAddOp>(element);
  if (kind == asctile::AtomicKind::Max)
    lower.create<SetAtomicMaxOp>(element);
  if (kind == asctile::AtomicKind::Min)
    lower.create<SetAtomicMinOp>(element);
  body();
  if (kind)
    lower.create<SetAtomicNoneOp>();
  return lower.erase();
}

TW_PASS(asclower, LowerAscTileDataTransferPass, func::FuncOp function) {
  for (auto tensor : collect<asctile::TensorOp>(function))
    if (asctile::hasLastStride(tensor))
      return tensor.emitError("rows must be contiguous; run "
                              "-asctile-expand-strides first");
  markSizeParameters(function);
  function.walk(checkRowGap);
  LoweringRules rules;
  rules.add(lowerLoad);
  rules.add(lowerStore);
  rules.add(lowerCopy);
  rules.add(lowerInsert);
  rules.add(lowerGetValue, isScalarAccess);
  rules.add(lowerSetValue, isScalarAccess);
  rules.add(lowerGather);
  rules.add(lowerScatter);
  addElementRules(rules);
  addCubeLoadRules(rules);
  addCubeOperandRules(rules);
  addCubeResultRules(rules);
  return rules.applyTo(function);
}

TW_PASS(asclower, LowerAtomicPass, func::FuncOp function) {
  LoweringRules rules;
  rules.add(lowerAtomic);
  rules.add(lowerAtomic, isOnCubeCore);
  return rules.applyTo(function);
}
