// -asclower-hand-overs: lowers the hand-overs that stay on the chip. Each gets
// one buffer that both kinds of core know. Its stores write the other core's
// memory, and its loads become views.

#include "Ascend/Lower/Cube.h"
#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"

#define GEN_PASS_DEF_LOWERHANDOVERS
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;
using namespace tilewright::mixed;
using asctile::GlobalAccessOpInterface;
using asctile::TensorOp;

namespace {

bool isOnChipAccess(Operation *op) {
  return isHandOverAccess(op) &&
         cast<GlobalAccessOpInterface>(op).getGlobal().getDefiningOp()->hasAttr(
             kOnChipAttrName);
}

/// One access to a hand-over on the chip.
class SlotAccess {
public:
  explicit SlotAccess(Operation *op)
      : access(cast<GlobalAccessOpInterface>(op)),
        tensor(access.getGlobal().getDefiningOp<TensorOp>()),
        rows(asctile::shapeOf(tensor)[1]), columns(asctile::shapeOf(tensor)[2]),
        rowsPerCore(
            tensor->getAttrOfType<IntegerAttr>(kOnChipAttrName).getInt()),
        isInUB((coreOfTile(access.getData()) == CoreKind::Vector) !=
               access.writesGlobal()) {}

  Value getPointer() { return tensor.getBase(); }

  LocalTensorType getBufferType() {
    LocalTensorType slot = storageOf(slotType());
    return LocalTensorType::get(slot.getMemory(),
                                slot.getSize() * asctile::shapeOf(tensor)[0],
                                slot.getElementType());
  }

  LogicalResult lower(Lowering &lower, Value buffer) {
    int64_t size = storageOf(slotType()).getSize();
    Index number = lower.index(access.getOffsets()[0]);
    Value slot = lower.view(buffer, number.within(0) * size, size);
    if (!access.writesGlobal())
      return lower.replace(isInUB ? viewRows(lower, slot) : slot);
    if (isInUB)
      storeToUB(lower, slot);
    else
      storeToL1(lower, slot);
    return lower.erase();
  }

private:
  RankedTensorType slotType() {
    return asctile::tileType({rowsPerCore, columns},
                             asctile::typeOf(tensor).getElementType(),
                             isInUB ? Memory::UB : Memory::L1);
  }

  Value viewRows(Lowering &lower, Value slot) {
    Index row = lower.index(access.getOffsets()[1]);
    if (rowsPerCore < rows)
      row = row % rowsPerCore;
    TileLayout layout = TileLayout::of(access.getData());
    Value view = lower.view(slot, row * columns, layout.rows * columns);
    return relayout(lower, view, layout.dense(), layout);
  }

  /// The stored rows that fall in `count` rows of the hand-over from `first`.
  WindowPart storedRows(Lowering &lower, int64_t first, int64_t count) {
    Index offset = lower.index(access.getOffsets()[1]) - first;
    WindowPart part(offset, asctile::shapeOf(access.getData())[0],
                    std::min(count, rows - first));
    if (!access.getRealShape().empty())
      part.count = min(part.count,
                       lower.index(access.getRealShape()[0]) - part.inWindow);
    return part;
  }

  void storeToUB(Lowering &lower, Value slot) {
    auto store = cast<asctile::StoreFixpipeOp>(*access);
    FractalBuffer src(lower, store.getValue());
    // One call can fill both cores, if it converts nothing.
    if (2 * rowsPerCore == rows && !store.getRelu() && !store.getQuantize() &&
        isZeroInteger(store.getOffsets()[1]) &&
        storedRows(lower, 0, rows).count.is(rows)) {
      lower.create<FixpipeOp>(slot, src.buffer, Index(rows), Index(columns),
                              Index(columns), src.rows, /*relu=*/false,
                              /*sub_block=*/0, /*split_rows=*/true);
      return;
    }
    int64_t cores = vectorCoresOf(store->getParentOfType<func::FuncOp>());
    for (int64_t core = 0; core < cores; ++core) {
      WindowPart part = storedRows(
          lower, rowsPerCore < rows ? core * rowsPerCore : 0, rowsPerCore);
      lower.when(part.count > 0, [&] {
        Value to =
            lower.view(slot, part.inSource * columns, rowsPerCore * columns);
        lower.create<FixpipeOp>(to, src.from(lower, part.inWindow, 0),
                                part.count, Index(columns), Index(columns),
                                src.rows, store.getRelu(), core);
      });
    }
  }

  void storeToL1(Lowering &lower, Value slot) {
    // A single column is packed, but the copy takes a block from each row.
    TileLayout stored = TileLayout::of(access.getData());
    TileLayout layout = stored.withAlignedRows();
    Value tile =
        relayout(lower, lower.lowered(access.getData()), stored, layout);
    WindowPart part = storedRows(lower, 0, rows);
    Value src = lower.view(tile, part.inWindow * layout.pitch, layout.size());
    copyToFractals(lower, FractalBuffer(slot, slotType(), lower.chip),
                   part.inSource, src, layout.pitch, part.count, columns);
  }

  GlobalAccessOpInterface access;
  TensorOp tensor;
  int64_t rows, columns, rowsPerCore;
  bool isInUB;
};

} // namespace

TW_PASS(mixed, LowerHandOvers, func::FuncOp function) {
  // Each core's region has its own view of a hand-over's pointer.
  DenseMap<Value, Value> buffers;
  function.walk([&](Operation *op) {
    if (!isOnChipAccess(op))
      return;
    SlotAccess access(op);
    auto builder = OpBuilder::atBlockBegin(&function.front());
    if (Value &buffer = buffers[access.getPointer()]; !buffer)
      buffer = LocalTensorAutoOp::create(builder, op->getLoc(),
                                         access.getBufferType());
  });
  if (buffers.empty())
    return success();

  LoweringRules rules;
  rules.add<asctile::LoadOp, asctile::StoreOp, asctile::StoreFixpipeOp>(
      [&](Operation *op, Lowering &lower) {
        SlotAccess access(op);
        return access.lower(lower, buffers.lookup(access.getPointer()));
      },
      isOnChipAccess);
  return rules.applyWhereMatched(function);
}
