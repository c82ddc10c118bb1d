// Lowers the ops of `arith` on tiles.

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/Rules.h"
#include "Transforms/StorageFormats.h"

#define GEN_PASS_DEF_LOWERARITHPASS
#define GEN_PASS_DEF_LOWERARITHBINARYPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

LogicalResult lowerConstant(arith::ConstantOp constant, Lowering &lower) {
  auto elements = cast<DenseElementsAttr>(constant.getValue());
  auto scalar = [&](Attribute value) -> Value {
    return lower.create<arith::ConstantOp>(cast<TypedAttr>(value));
  };
  if (elements.isSplat())
    return lower.replaceWith(Opcode::Duplicate,
                             scalar(elements.getSplatValue<Attribute>()));
  TileLayout layout = TileLayout::of(constant.getType());
  Value buffer = lower.allocateFor(constant);
  for (auto [k, value] : llvm::enumerate(elements.getValues<Attribute>()))
    lower.set(buffer, k / layout.width * layout.pitch + k % layout.width,
              scalar(value));
  return lower.replace(buffer);
}

/// Constants of `i1` wait for `asclower-redress-i1-tensor`.
bool isNumericConstant(Operation *op) {
  return isOnVectorCore(op) &&
         isa<DenseElementsAttr>(cast<arith::ConstantOp>(op).getValue()) &&
         !getElementTypeOrSelf(op->getResult(0)).isInteger(1);
}

LogicalResult lowerBitcast(arith::BitcastOp bitcast, Lowering &lower) {
  return lower.replace(
      lower.reinterpret(lower.lowered(bitcast.getIn()),
                        storageOf(bitcast.getType()).getElementType()));
}

bool castsBytes(Operation *op) {
  return isOnVectorCore(op) && asctile::isByteCast(op);
}

template <typename Op, RoundMode Mode>
LogicalResult lowerByteCast(Op cast, Lowering &lower) {
  auto asUnsigned = [&](Value buffer) {
    return elementOf(buffer).isFloat()
               ? buffer
               : lower.reinterpret(buffer, lower.unsignedType(1));
  };
  Value result = lower.allocateFor(cast), to = asUnsigned(result);
  lower.castInto(to, asUnsigned(lower.lowered(cast.getIn())),
                 TileLayout::of(cast.getIn()).size(), Mode);
  return lower.replace(result);
}

/// Whether the bits of `tile` reach a bitcast with no arithmetic on the way.
bool showsItsBits(Value tile) {
  SetVector<Value> copies;
  copies.insert(tile);
  for (size_t i = 0; i < copies.size(); ++i)
    for (Operation *user : copies[i].getUsers()) {
      if (isa<arith::BitcastOp>(user))
        return true;
      if (user->hasTrait<OpTrait::Elementwise>() &&
          !isa<asctile::SelectOp>(user))
        continue;
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      copies.insert_range(user->getResults());
      if (isa<LoopLikeOpInterface>(user))
        for (Region &region : user->getRegions())
          copies.insert_range(
              llvm::make_filter_range(region.getArguments(), [](Value carried) {
                return asctile::isTile(carried);
              }));
    }
  return false;
}

LogicalResult lowerNegation(arith::NegFOp negation, Lowering &lower) {
  Value source = lower.lowered(negation.getOperand());
  Type element = elementOf(source);
  if (!showsItsBits(negation))
    return lower.replaceWith(Opcode::Muls,
                             {source, lower.constant(element, -1)});
  // Adding the sign bit flips it, as the carry is lost.
  Type bits = lower.integerType(bytesOf(element));
  Value sign = lower.constant(bits, llvm::minIntN(8 * bytesOf(element)));
  Value flipped =
      lower.compute(Opcode::Adds, {lower.reinterpret(source, bits), sign},
                    bufferType(source).getSize());
  return lower.replace(lower.reinterpret(flipped, element));
}

struct Operands {
  Operands(Operation *op, Lowering &lower)
      : lhs(lower.lowered(op->getOperand(0))),
        rhs(lower.lowered(op->getOperand(1))),
        element(getElementTypeOrSelf(op->getResult(0))),
        count(bufferType(lhs).getSize()) {}

  Value lhs, rhs;
  Type element;
  int64_t count;
};

template <Opcode Extreme>
LogicalResult lowerIgnoringNan(Operation *op, Lowering &lower) {
  arith::FastMathFlags flags =
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue();
  if (bitEnumContainsAll(flags, arith::FastMathFlags::nnan))
    return LoweringRules::toInstruction(Extreme, op, lower);
  Operands in(op, lower);
  auto orElse = [&](Value value, Value other) {
    Value isNumber = compare(lower, CompareMode::EQ, value, value, in.count);
    return select(lower, isNumber, value, other, in.count);
  };
  Value lhs = orElse(in.lhs, in.rhs);
  return lower.replaceWith(Extreme, {lhs, orElse(in.rhs, in.lhs)});
}

template <Opcode Logic>
LogicalResult lowerBitwise(Operation *op, Lowering &lower) {
  Operands in(op, lower);
  return lower.replace(bitwise(lower, Logic, {in.lhs, in.rhs}));
}

LogicalResult lowerXor(arith::XOrIOp op, Lowering &lower) {
  Operands in(op, lower);
  Value any = bitwise(lower, Opcode::Or, {in.lhs, in.rhs});
  Value both = bitwise(lower, Opcode::And, {in.lhs, in.rhs});
  return lower.replace(
      bitwise(lower, Opcode::And, {any, bitwise(lower, Opcode::Not, both)}));
}

/// No chip has these between two tiles, so the scalar unit does the same op.
LogicalResult lowerOnScalarUnit(Operation *op, Lowering &lower) {
  Operands in(op, lower);
  Value dst = lower.allocateFor(op->getResult(0));
  lower.mapOnScalarUnit(
      "'" + op->getName().stripDialect() + "' of two tiles", dst,
      {in.lhs, in.rhs}, in.count, [&](Index, ValueRange scalars) {
        OperationState state(lower.loc, op->getName(), scalars, in.element);
        return lower.builder.create(state)->getResult(0);
      });
  return lower.replace(dst);
}

/// The instruction, on the buffers read without sign. A shift takes one count.
template <Opcode Code>
LogicalResult lowerUnsigned(Operation *op, Lowering &lower) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  Type natural = lower.unsignedType(bytesOf(element));
  if (!hasLevel2(lower.chip, Code, natural))
    return lowerOnScalarUnit(op, lower);
  auto input = [&](unsigned index) {
    return lower.reinterpret(lower.lowered(op->getOperand(index)), natural);
  };
  Value result = lower.allocateFor(op->getResult(0)), first = input(0), second;
  if (Code == Opcode::ShiftRight) {
    Value count =
        asctile::TileBuilder(op).scalar(asctile::matchSplat(op->getOperand(1)));
    second = lower.builder.createOrFold<arith::MinUIOp>(
        lower.loc, count, lower.constant(element, 8 * bytesOf(element)));
  } else {
    second = input(1);
  }
  lower.apply(Code, lower.reinterpret(result, natural), {first, second},
              TileLayout::of(op->getResult(0)).size());
  return lower.replace(result);
}

bool shiftsBySplat(Operation *op) {
  return isOnVectorCore(op) && asctile::matchSplat(op->getOperand(1));
}

} // namespace

TW_PASS(asclower, LowerArithPass, func::FuncOp function) {
  // A splat can be seen only until it is lowered.
  LoweringRules shifts;
  shifts.add<arith::ShRUIOp>(lowerUnsigned<Opcode::ShiftRight>, shiftsBySplat);
  if (failed(shifts.applyWhereMatched(function)))
    return failure();
  LoweringRules rules;
  rules.add(lowerConstant, isNumericConstant);
  rules.add(lowerBitcast, isOnVectorCore, Takes::Anything);
  rules.add(lowerByteCast<arith::UIToFPOp, RoundMode::CAST_NONE>, castsBytes);
  rules.add(lowerByteCast<arith::FPToUIOp, RoundMode::CAST_TRUNC>, castsBytes);
  rules.add(lowerNegation);
  rules.claim([](Operation *op) {
    return isa_and_present<arith::ArithDialect>(op->getDialect()) &&
           op->getNumOperands() == 1;
  });
  return rules.applyTo(function);
}

TW_PASS(asclower, LowerArithBinaryPass, func::FuncOp function) {
  LoweringRules rules;
  using namespace arith;
  rules.add<AddFOp, AddIOp>(Opcode::Add);
  rules.add<SubFOp, SubIOp>(Opcode::Sub);
  rules.add<MulFOp, MulIOp>(Opcode::Mul);
  rules.add<DivFOp, DivSIOp>(Opcode::Div);
  rules.add<MaximumFOp, MaxSIOp>(Opcode::Max);
  rules.add<MinimumFOp, MinSIOp>(Opcode::Min);
  rules.add<MaxNumFOp>(lowerIgnoringNan<Opcode::Max>, isOnVectorCore,
                       Takes::Computable);
  rules.add<MinNumFOp>(lowerIgnoringNan<Opcode::Min>, isOnVectorCore,
                       Takes::Computable);
  rules.add<AndIOp>(lowerBitwise<Opcode::And>, isOnVectorCore, Takes::Anything);
  rules.add<OrIOp>(lowerBitwise<Opcode::Or>, isOnVectorCore, Takes::Anything);
  rules.add(lowerXor, isOnVectorCore, Takes::Anything);
  rules.add<DivUIOp>(lowerUnsigned<Opcode::Div>);
  rules.add<MaxUIOp>(lowerUnsigned<Opcode::Max>);
  rules.add<MinUIOp>(lowerUnsigned<Opcode::Min>);
  rules.add<RemSIOp, RemUIOp, ShLIOp, ShRSIOp, ShRUIOp>(lowerOnScalarUnit);
  rules.claim([](Operation *op) {
    return isa_and_present<ArithDialect>(op->getDialect()) &&
           op->getNumOperands() == 2 && !isa<CmpFOp, CmpIOp>(op);
  });
  return rules.applyTo(function);
}
