// Small pieces of tile IR that the passes for mixed kernels build.

#include "Ascend/Mixed/Builders.h"

#include "Ascend/Mixed/Offsets.h"
#include "Dialect/AscendC/AscendC.h"
#include "Target/Chip.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::mixed {

Value MixBuilder::integer(int64_t value, Type type) {
  return arith::ConstantOp::create(
      *this, getIntegerAttr(type ? type : getI32Type(), value));
}

SmallVector<Value> MixBuilder::zeros(size_t count) {
  return SmallVector<Value>(count, integer(0));
}

void MixBuilder::widen(Value &a, Value &b) {
  if (a.getType() == b.getType())
    return;
  Value &narrow = a.getType().isInteger(32) ? a : b;
  narrow = createOrFold<arith::ExtSIOp>(getI64Type(), narrow);
}

Value MixBuilder::compare(arith::CmpIPredicate predicate, Value a, int64_t b) {
  return createOrFold<arith::CmpIOp>(predicate, a, integer(b, a.getType()));
}

Value MixBuilder::subBlock() {
  return ascendc::GetSubBlockIdxOp::create(*this, getI32Type());
}

Value MixBuilder::copy(Value source, RankedTensorType type,
                       ValueRange offsets) {
  SmallVector<Value> at =
      offsets.empty() ? zeros(type.getRank()) : llvm::to_vector(offsets);
  if (isTileIn(source, Memory::L0C))
    return CopyFixpipeOp::create(*this, type, source, at, /*quantize=*/false,
                                 /*relu=*/false, DistribModeAttr());
  return CopyOp::create(*this, type, source, at);
}

Value MixBuilder::move(Value source, Memory memory) {
  return copy(source, withMemory(source.getType(), memory));
}

LoadOp MixBuilder::load(Value global, RankedTensorType type,
                        ValueRange offsets) {
  return LoadOp::create(*this, type, global, offsets, Value(), ValueRange());
}

SmallVector<Value> MixBuilder::placeWindow(ValueRange offsets) {
  SmallVector<Value> at = zeros(1);
  for (Value offset : offsets)
    at.push_back(apply<arith::SubIOp>(at.front(), offset));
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
  return isMultipleOf(offsets.back(), kFractalRows) &&
         (rows == 1 || isMultipleOf(offsets.front(), rows));
}

void restrictToSubBlock(Operation *op, int64_t subBlock) {
  MixBuilder builder(op);
  auto branch =
      scf::IfOp::create(builder, builder.compare(arith::CmpIPredicate::eq,
                                                 builder.subBlock(), subBlock));
  op->moveBefore(branch.thenYield());
}

void replaceOp(Operation *op, Value replacement) {
  op->getResult(0).replaceAllUsesWith(replacement);
  op->erase();
}

} // namespace tilewright::mixed
