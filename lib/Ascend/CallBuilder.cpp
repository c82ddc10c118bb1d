// Builds sequences of `ascendc` calls, with the loops and branches around them.

#include "Ascend/CallBuilder.h"

#include "Dialect/AscTile/Tiles.h"
#include "Support/Remarks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

Index CallBuilder::index(OpFoldResult integer) {
  BoundsAnalysis own;
  return Index::offset(builder, loc, integer, bounds ? *bounds : own);
}

Value CallBuilder::constant(Type type, int64_t number) {
  if (type.isFloat())
    return real(type, number);
  APInt bits = APInt(64, number, true).trunc(type.getIntOrFloatBitWidth());
  return create<arith::ConstantOp>(builder.getIntegerAttr(type, bits));
}

Value CallBuilder::real(Type type, double number) {
  return create<arith::ConstantOp>(builder.getFloatAttr(type, number));
}

Value CallBuilder::convert(Value scalar, Type type) {
  // Neither 16-bit float converts straight to the other.
  if (scalar.getType() != type && scalar.getType().isFloat() &&
      type.isFloat() && bytesOf(scalar.getType()) == bytesOf(type))
    scalar = create<arith::ExtFOp>(builder.getF32Type(), scalar);
  return convertScalarToDtype(builder, loc, scalar, type,
                              /*isUnsignedCast=*/false);
}

void CallBuilder::when(Condition condition, Body body, Body otherwise) {
  if (!condition.getValue()) {
    if (Body taken = condition.isAlways() ? body : otherwise)
      taken();
    return;
  }
  auto branch = create<scf::IfOp>(condition.getValue(), bool(otherwise));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(branch.thenYield());
  body();
  if (otherwise) {
    builder.setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

void CallBuilder::forEach(Index begin, Index end, int64_t step, LoopBody body,
                          bool isIndependent) {
  if (Bounds::subtract(Bounds::exactly(end.highest()),
                       Bounds::exactly(begin.lowest()))
          .high <= step)
    return when(begin < end, [&] { body(begin); });
  auto loop = create<scf::ForOp>(begin, end, Index(step));
  if (isIndependent)
    loop->setAttr(kIndependentAttrName, builder.getUnitAttr());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(loop.getBody()->getTerminator());
  body(index(loop.getInductionVar()).within(begin.lowest(), end.highest() - 1));
}

Value CallBuilder::allocate(int64_t size, Type element, Memory memory) {
  return create<LocalTensorAutoOp>(LocalTensorType::get(memory, size, element));
}

Value CallBuilder::view(Value buffer, Index offset, int64_t size) {
  LocalTensorType type = bufferType(buffer);
  int64_t room = type.getCapacity() - std::max<int64_t>(offset.lowest(), 0);
  size = std::max<int64_t>(std::min(size, room), 1);
  if (offset.is(0) && size == type.getSize())
    return buffer;
  return create<SubIndexOp>(
      LocalTensorType::get(type.getMemory(), size, type.getElementType()),
      buffer, offset);
}

Value CallBuilder::reinterpret(Value buffer, Type element) {
  LocalTensorType type = bufferType(buffer);
  if (type.getElementType() == element)
    return buffer;
  int64_t size = llvm::divideCeil(type.getBytes(), bytesOf(element));
  return create<LocalTensorReinterpretCastOp>(
      LocalTensorType::get(type.getMemory(), size, element), buffer);
}

Value CallBuilder::get(Value buffer, Index position) {
  return create<LocalTensorGetValueOp>(elementOf(buffer), buffer, position);
}

void CallBuilder::set(Value buffer, Index position, Value scalar) {
  create<LocalTensorSetValueOp>(buffer, position, scalar);
}

Level2Op CallBuilder::apply(Opcode opcode, Value dst, ValueRange inputs,
                            Index count) {
  return createLevel2(builder, loc, opcode, dst, inputs, value(count));
}

Value CallBuilder::compute(Opcode opcode, ValueRange inputs, Index count) {
  Value first = inputs.front();
  int64_t size = count.highest();
  if (isBuffer(first))
    size = std::min(size, bufferType(first).getCapacity());
  Value dst = allocate(size, elementOf(first));
  apply(opcode, dst, inputs, count);
  return dst;
}

void CallBuilder::castInto(Value dst, Value src, Index count, RoundMode mode) {
  Type from = elementOf(src), to = elementOf(dst);
  if (from != to &&
      (asctile::isExactCast(from, to) || (from.isInteger() && to.isInteger())))
    mode = RoundMode::CAST_NONE;
  create<CastL2Op>(dst, src, count, mode);
}

Value CallBuilder::cast(Value src, Type element, Index count, RoundMode mode) {
  if (elementOf(src) == element)
    return src;
  int64_t room = bufferType(src).getCapacity();
  Value dst = allocate(std::min(count.highest(), room), element);
  castInto(dst, src, count, mode);
  return dst;
}

void CallBuilder::copyBlocks(Value dst, Value src, Index count) {
  Value whole = value(alignUp(count, perBlock(elementOf(src))));
  create<DataCopyL2Op>(dst, src, ValueRange(whole));
}

void CallBuilder::mapOnScalarUnit(
    const Twine &what, Value dst, ValueRange inputs, Index count,
    function_ref<Value(Index, ValueRange)> compute) {
  remarkOnScalarUnit(what, elementOf(inputs.front()));
  forEachApart(count, 1, [&](Index k) {
    auto scalars = llvm::map_to_vector(inputs, [&](Value input) {
      return isBuffer(input) ? get(input, k) : input;
    });
    set(dst, k, compute(k, scalars));
  });
}

void CallBuilder::remarkOnScalarUnit(const Twine &what, Type element) const {
  remarkDone(loc, "left on the scalar unit",
             chip.name + " has no vector form of " + what +
                 llvm::formatv(" on {0}", element));
}
