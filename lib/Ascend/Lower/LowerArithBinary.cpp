// Lowers the binary ops of `arith`.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/RepeatedOperand.h"
#include "Ascend/Lower/ScalarUnit.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERARITHBINARYPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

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

LogicalResult lowerInstruction(Operation *op, Lowering &lower, Opcode opcode) {
  if (Type element = getElementTypeOrSelf(op->getResult(0));
      element.isInteger(1))
    return lower.unsupported(element);
  if (Value result = applyToRepeatedOperand(lower, op, opcode))
    return lower.replace(result);
  Operands in(op, lower);
  return lower.replaceWith(opcode, {in.lhs, in.rhs});
}

LogicalResult lowerIgnoringNan(Operation *op, Lowering &lower, Opcode opcode) {
  arith::FastMathFlags flags =
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue();
  if (bitEnumContainsAll(flags, arith::FastMathFlags::nnan))
    return lowerInstruction(op, lower, opcode);
  Operands in(op, lower);
  if (in.element.isF64())
    return lower.unsupported(in.element);
  auto orElse = [&](Value value, Value other) {
    Value isNumber = compare(lower, CompareMode::EQ, value, value, in.count);
    return select(lower, isNumber, value, other, in.count);
  };
  Value lhs = orElse(in.lhs, in.rhs);
  return lower.replaceWith(opcode, {lhs, orElse(in.rhs, in.lhs)});
}

LogicalResult lowerBitwise(Operation *op, Lowering &lower, Opcode opcode) {
  Operands in(op, lower);
  return lower.replace(bitwise(lower, opcode, {in.lhs, in.rhs}));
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
  if (in.element.isInteger(1))
    return lower.unsupported(in.element);
  remarkOnScalarUnit(
      lower, "'" + op->getName().stripDialect() + "' of two tiles", in.element);
  Value dst = lower.allocateFor(op->getResult(0));
  lower.forEachApart(in.count, 1, [&](Index k) {
    Value lhs = lower.get(in.lhs, k);
    Operation *scalar =
        lower.builder.create(lower.loc, op->getName().getIdentifier(),
                             {lhs, lower.get(in.rhs, k)}, in.element);
    lower.set(dst, k, scalar->getResult(0));
  });
  return lower.replace(dst);
}

template <typename... Ops>
void add(LoweringRules &rules,
         LogicalResult (*rule)(Operation *, Lowering &, Opcode),
         Opcode opcode) {
  for (StringRef name : {Ops::getOperationName()...})
    rules.add(name, LoweringRules::isOnVectorCore,
              [=](Operation *op, Lowering &lower) {
                return rule(op, lower, opcode);
              });
}

struct LowerArithBinary
    : asclower::impl::LowerArithBinaryPassBase<LowerArithBinary> {
  void runOnOperation() override {
    using namespace arith;
    LoweringRules rules;
    add<AddFOp, AddIOp>(rules, lowerInstruction, Opcode::Add);
    add<SubFOp, SubIOp>(rules, lowerInstruction, Opcode::Sub);
    add<MulFOp, MulIOp>(rules, lowerInstruction, Opcode::Mul);
    add<DivFOp, DivSIOp>(rules, lowerInstruction, Opcode::Div);
    add<MaximumFOp, MaxSIOp>(rules, lowerInstruction, Opcode::Max);
    add<MinimumFOp, MinSIOp>(rules, lowerInstruction, Opcode::Min);
    add<MaxNumFOp>(rules, lowerIgnoringNan, Opcode::Max);
    add<MinNumFOp>(rules, lowerIgnoringNan, Opcode::Min);
    add<AndIOp>(rules, lowerBitwise, Opcode::And);
    add<OrIOp>(rules, lowerBitwise, Opcode::Or);
    rules.add(lowerXor);
    for (StringRef name :
         {RemSIOp::getOperationName(), ShLIOp::getOperationName(),
          ShRSIOp::getOperationName()})
      rules.add(name, LoweringRules::isOnVectorCore, lowerOnScalarUnit);
    rules.claim([](Operation *op) {
      return isa_and_present<ArithDialect>(op->getDialect()) &&
             op->getNumOperands() == 2 && !isa<CmpFOp, CmpIOp>(op);
    });
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
