// Rewrites `rsqrt` and `exp2`. Upstream's expansions work in the tile's own
// type, which in f16 makes exp2(10) 1026.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/MathExtras.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

Value convert(Lowering &lower, Value tile, Type element) {
  if (getElementTypeOrSelf(tile) == element)
    return tile;
  return lower.create<asctile::CastOp>(
      asctile::withElement(tile.getType(), element),
      asctile::RoundMode::Default, tile);
}

LogicalResult expandInF32(Operation *op, Lowering &lower,
                          function_ref<Value(Value)> expand) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (element.isF64())
    return lower.unsupported(element);
  Value wide =
      expand(convert(lower, op->getOperand(0), lower.builder.getF32Type()));
  lower.rewriter.replaceOp(op, convert(lower, wide, element));
  return success();
}

LogicalResult expandRsqrt(math::RsqrtOp op, Lowering &lower) {
  return expandInF32(op, lower, [&](Value x) -> Value {
    Value one = lower.create<arith::ConstantOp>(
        DenseElementsAttr::get(asctile::typeOf(x), 1.0f));
    Value root = lower.create<math::SqrtOp>(x);
    return lower.create<arith::DivFOp>(one, root);
  });
}

LogicalResult expandExp2(math::Exp2Op op, Lowering &lower) {
  return expandInF32(op, lower, [&](Value x) -> Value {
    Value ln2 = lower.create<arith::ConstantOp>(
        lower.builder.getF32FloatAttr(llvm::numbers::ln2f));
    Value exponent = lower.create<asctile::MulSOp>(x.getType(), x, ln2);
    return lower.create<math::ExpOp>(exponent);
  });
}

struct ExpandMath : asclower::impl::ExpandMathPassBase<ExpandMath> {
  void runOnOperation() override {
    LoweringRules rules;
    rules.add(expandRsqrt);
    rules.add(expandExp2);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
