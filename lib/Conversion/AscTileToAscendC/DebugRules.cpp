// Lowers prints, dumps and assertions.

#include "Conversion/AscTileToAscendC/GlobalAccess.h"
#include "Conversion/AscTileToAscendC/Rearrange.h"
#include "Conversion/AscTileToAscendC/Rules.h"
#include "tilewright/Dialect/AscTile/IR/Debugging.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

LogicalResult lowerAssert(asctile::AssertOp op, Lowering &lower) {
  auto lowered = lower.create<AssertOp>(op.getCondition(), op.getMessage());
  if (Attribute mark = op->getParentOfType<FunctionOpInterface>()->getAttr(
          asctile::kSimulatedAssertions))
    lowered->setAttr(asctile::kSimulatedAssertions, mark);
  return lower.erase();
}

LogicalResult lowerPrint(asctile::PrintOp op, Lowering &lower) {
  std::string format;
  SmallVector<Value> values;
  for (StringRef text : op.getTexts().getAsValueRange<StringAttr>()) {
    for (char c : text)
      format += c == '%' ? "%%" : std::string(1, c);
    if (values.size() == op.getValues().size())
      break;
    Value value = op.getValues()[values.size()];
    Type type = value.getType(), i64 = lower.builder.getI64Type();
    format += type.isFloat() ? "%f" : "%ld";
    values.push_back(type.isInteger(1)
                         ? lower.create<arith::ExtUIOp>(i64, value)
                         : lower.convert(value, type.isFloat()
                                                    ? lower.builder.getF32Type()
                                                    : i64));
  }
  lower.create<PrintfOp>(format, values);
  return lower.erase();
}

LogicalResult dumpTile(asctile::DumpTensorOp op, Lowering &lower) {
  TileLayout tile = TileLayout::of(op.getSource());
  if (tile.element.isInteger(1))
    return lower.unsupported(tile.element);
  lower.create<DumpTensorOp>(
      relayout(lower, lower.lowered(op.getSource()), tile, tile.dense()),
      Index(tile.dense().size()));
  return lower.erase();
}

LogicalResult dumpGlobal(asctile::DumpTensorOp op, Lowering &lower) {
  auto tensor = op.getSource().getDefiningOp<asctile::TensorOp>();
  if (!tensor.getStrides().empty())
    return op.emitError(
        "a tensor with strides cannot be dumped: load it first");
  Index count = 1;
  for (OpFoldResult size : tensor.getMixedSizes())
    count = count * lower.index(size);
  Value start = tensor.getOffset() ? tensor.getOffset() : lower.value(0);
  Value base = lower.lowered(tensor);
  Value pointer = lower.create<GlobalWindowOp>(
      base.getType(), base, start, Value(), ValueRange(), ValueRange(),
      ValueRange(), ArrayRef<int64_t>());
  lower.create<DumpTensorOp>(pointer, count);
  return lower.erase();
}

bool dumpsKnownTensor(Operation *op) {
  return op->getOperand(0).getDefiningOp<asctile::TensorOp>();
}

} // namespace

void asclower::addDebugRules(LoweringRules &rules) {
  rules.add(lowerAssert, LoweringRules::always);
  rules.add(lowerPrint, LoweringRules::always);
  rules.add(dumpTile);
  rules.add(dumpGlobal, dumpsKnownTensor);
}
