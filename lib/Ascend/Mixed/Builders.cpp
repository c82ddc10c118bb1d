// Small pieces of tile IR that the passes for mixed kernels build.

#include "Ascend/Mixed/Builders.h"

#include "Dialect/AscendC/AscendC.h"
#include "Target/Chip.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::mixed {

Value MixBuilder::integer(int64_t value, Type type) {
  return scalar(getIntegerAttr(type ? type : getI32Type(), value));
}

Index MixBuilder::index(Value integer) {
  BoundsAnalysis bounds;
  return Index::wrapping(*this, getLoc(), integer, bounds);
}

Value MixBuilder::value(Index index, Type type) {
  type = type ? type : index.getType();
  return index.materialize(*this, getLoc(), type ? type : getI32Type());
}

Index MixBuilder::subBlock() {
  return index(ascendc::GetSubBlockIdxOp::create(*this, getI32Type()));
}

Value MixBuilder::window(Value source, RankedTensorType type,
                         ValueRange offsets) {
  SmallVector<Value> at =
      offsets.empty() ? zeroOffsets(type.getRank()) : llvm::to_vector(offsets);
  if (isTileIn(source, Memory::L0C))
    return CopyFixpipeOp::create(*this, type, source, at, /*quantize=*/false,
                                 /*relu=*/false, DistribModeAttr());
  return CopyOp::create(*this, type, source, at);
}

Value MixBuilder::move(Value source, Memory memory) {
  return window(source, withMemory(source.getType(), memory));
}

LoadOp MixBuilder::load(Value global, RankedTensorType type,
                        ValueRange offsets) {
  return LoadOp::create(*this, type, global, offsets, Value(), ValueRange());
}

SmallVector<Value> MixBuilder::placeWindow(ValueRange offsets) {
  SmallVector<Value> at = zeroOffsets(1);
  for (Value offset : offsets)
    at.push_back(value(0 - index(offset)));
  return at;
}

Operation *MixBuilder::storeSourceOf(Operation *copy, Value global,
                                     ValueRange offsets) {
  Value source = copy->getOperand(0);
  if (!isTileIn(source, Memory::L0C))
    return StoreOp::create(*this, source, global, offsets, ValueRange());
  auto fixpipe = dyn_cast<CopyFixpipeOp>(copy);
  return StoreFixpipeOp::create(*this, source, global, offsets, ValueRange(),
                                fixpipe && fixpipe.getQuantize(),
                                fixpipe && fixpipe.getRelu());
}

int64_t fixpipeRowGranule(Operation *op) {
  return Chip::of(op).has(Feature::FixpipeV2) ? 4 : 1;
}

bool fixpipeCanStartAt(Operation *op, ValueRange offsets) {
  int64_t rows = fixpipeRowGranule(op);
  return offsetBounds(offsets.back()).isMultipleOf(kFractalRows) &&
         offsetBounds(offsets.front()).isMultipleOf(rows);
}

void restrictToSubBlock(Operation *op, int64_t subBlock) {
  MixBuilder builder(op);
  auto branch = scf::IfOp::create(
      builder, builder.condition(builder.subBlock().equals(subBlock)));
  op->moveBefore(branch.thenYield());
}

Value repeatIntoUB(Operation *producer) {
  MixBuilder builder(producer);
  Operation *twin = builder.clone(*producer);
  twin->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  Value tile = twin->getResult(0);
  tile.setType(withMemory(tile.getType(), Memory::UB));
  if (auto load = dyn_cast<LoadOp>(twin))
    load.getPadMutable().assign(TileBuilder(load).scalar(tile.getType(), 0));
  return tile;
}

} // namespace tilewright::mixed
