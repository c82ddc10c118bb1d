// Lowers prints, dumps and assertions.

#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Lower/Rules.h"
#include "Dialect/AscTile/Debugging.h"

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

/// How the simulator is to print a number: `%{`, a letter for its kind, its
/// spec and `}`. A double goes as its bits, since a device prints none.
std::string simulatedConversion(Type type, StringRef spec) {
  if (type.isInteger(1) || spec == asctile::kBooleanFormat)
    return "%{b" + (spec == asctile::kBooleanFormat ? "" : spec.str()) + "}";
  return (type.isF64()     ? "%{d"
          : type.isFloat() ? "%{f"
                           : "%{i") +
         spec.str() + "}";
}

Value printable(Value value, Lowering &lower) {
  Type type = value.getType(), i64 = lower.builder.getI64Type();
  if (type.isInteger(1))
    return lower.create<arith::ExtUIOp>(i64, value);
  if (type.isF64())
    return lower.create<arith::BitcastOp>(i64, value);
  return lower.convert(value,
                       type.isFloat() ? lower.builder.getF32Type() : i64);
}

LogicalResult lowerPrint(asctile::PrintOp op, Lowering &lower) {
  std::string onDevice, simulated;
  SmallVector<Value> values;
  for (StringRef text : op.getTexts().getAsValueRange<StringAttr>()) {
    for (char c : text)
      for (std::string *format : {&onDevice, &simulated})
        format->append(c == '%' ? 2 : 1, c);
    if (values.size() == op.getValues().size())
      break;
    Value value = op.getValues()[values.size()];
    Type type = value.getType();
    StringRef spec = asctile::formatOf(op, values.size());
    StringRef plain = type.isF64()                               ? "0x%lx"
                      : type.isFloat()                           ? "%f"
                      : spec.ends_with(asctile::kUnsignedSuffix) ? "%lu"
                                                                 : "%ld";
    onDevice += plain;
    simulated += type.isFloat() || type.isInteger(1) || !spec.empty()
                     ? simulatedConversion(type, spec)
                     : plain.str();
    values.push_back(printable(value, lower));
  }
  auto lowered = lower.create<PrintfOp>(onDevice, values);
  if (simulated != onDevice)
    lowered->setAttr(asctile::kSimulatedFormat,
                     lower.builder.getStringAttr(simulated));
  return lower.erase();
}

LogicalResult dumpTile(asctile::DumpTensorOp op, Lowering &lower) {
  TileLayout tile = TileLayout::of(op.getSource());
  Value elements =
      relayout(lower, lower.lowered(op.getSource()), tile, tile.dense());
  if (tile.element.isF64())
    elements = lower.reinterpret(elements, lower.builder.getI64Type());
  if (asctile::formatOf(op, 0).ends_with(asctile::kUnsignedSuffix))
    elements =
        lower.reinterpret(elements, lower.unsignedType(bytesOf(tile.element)));
  lower.create<DumpTensorOp>(elements, Index(tile.dense().size()))
      ->setAttr(asctile::kSimulatedFormat,
                lower.builder.getStringAttr(simulatedConversion(
                    tile.element, asctile::formatOf(op, 0))));
  return lower.erase();
}

} // namespace

void asclower::addDebugRules(LoweringRules &rules) {
  rules.add(lowerAssert, always);
  rules.add(lowerPrint, always);
  rules.add(dumpTile);
}
