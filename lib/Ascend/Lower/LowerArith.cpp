// Lowers constant tiles, bitcasts, casts of unsigned bytes and negation.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"
#include "Transforms/StorageFormats.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERARITHPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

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
  return LoweringRules::isOnVectorCore(op) &&
         isa<DenseElementsAttr>(cast<arith::ConstantOp>(op).getValue()) &&
         !getElementTypeOrSelf(op->getResult(0)).isInteger(1);
}

LogicalResult lowerBitcast(arith::BitcastOp bitcast, Lowering &lower) {
  return lower.replace(
      lower.reinterpret(lower.lowered(bitcast.getIn()),
                        storageOf(bitcast.getType()).getElementType()));
}

bool castsBytes(Operation *op) {
  return LoweringRules::isOnVectorCore(op) && asctile::isByteCast(op);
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
      if (!user->hasTrait<OpTrait::Elementwise>() ||
          isa<asctile::SelectOp>(user))
        copies.insert_range(user->hasTrait<OpTrait::IsTerminator>()
                                ? user->getParentOp()->getResults()
                                : user->getResults());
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

struct LowerArith : asclower::impl::LowerArithPassBase<LowerArith> {
  void runOnOperation() override {
    LoweringRules rules;
    rules.add(lowerConstant, isNumericConstant);
    rules.add(lowerBitcast);
    rules.add(lowerByteCast<arith::UIToFPOp, RoundMode::CAST_NONE>, castsBytes);
    rules.add(lowerByteCast<arith::FPToUIOp, RoundMode::CAST_TRUNC>,
              castsBytes);
    rules.add(lowerNegation);
    rules.claim([](Operation *op) {
      return isa_and_present<arith::ArithDialect>(op->getDialect()) &&
             op->getNumOperands() == 1;
    });
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
