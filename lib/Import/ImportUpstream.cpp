// Brings every accepted spelling of tile IR to one form.

#include "Target/ElementTypes.h"
#include "Transforms/Formulas.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_IMPORTUPSTREAM
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

Value importCompare(Operation *op, TileBuilder &b) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  if (std::optional<Comparison> test = comparisonOf(op)) {
    // Flipping the sign bit turns unsigned order into signed order.
    if (test->isUnsigned) {
      formula::Expr sign = llvm::minIntN(widthOf(x.getType())), tile(b, x);
      for (Value *side : {&x, &y}) {
        OpFoldResult splat = matchSplat(*side);
        *side = (splat ? formula::Expr(b, b.scalar(splat)) ^ sign
                       : formula::Expr(b, *side) + sign)
                    .like(tile)
                    .value;
      }
    }
    Value holds = b.make<CmpOp>(test->mode, x, y);
    return test->isNegated ? b.logicalNot(holds) : holds;
  }
  using enum arith::CmpFPredicate;
  arith::CmpFPredicate predicate = cast<arith::CmpFOp>(op).getPredicate();
  if (predicate != ORD && predicate != UNO)
    return b.full(maskTypeOf(x.getType()), predicate == AlwaysTrue);
  Value xIsNumber = b.make<CmpOp>(CompareMode::EQ, x, x);
  Value yIsNumber = b.make<CmpOp>(CompareMode::EQ, y, y);
  Value both = b.make<arith::AndIOp>(xIsNumber, yIsNumber);
  return predicate == ORD ? both : b.logicalNot(both);
}

/// Whether all that a transpose moves is dimensions of size 1.
bool keepsOrder(TransposeOp op) {
  if (!op.isWellFormed())
    return false;
  SmallVector<int64_t> dims = op.getPermutation();
  if (isTileIn(op.getSource(), Memory::UB))
    llvm::erase_if(dims,
                   [&](int64_t d) { return shapeOf(op.getSource())[d] == 1; });
  return llvm::is_sorted(dims);
}

Value importValue(Operation *op, TileBuilder &b) {
  Type type = op->getResult(0).getType();
  if (Value source = matchRelu(op))
    return b.make<ReluOp>(source);
  if (isa<tensor::SplatOp>(op) && op->getNumOperands() == 1)
    return b.make<SplatOp>(type, op->getOperand(0));
  if (!llvm::all_of(op->getOperands(), [](Value v) { return isTile(v); }))
    return {};
  auto convert = [&](RoundMode mode) {
    return b.convert(op->getOperand(0), getElementTypeOrSelf(type), mode);
  };
  auto isFromBit = [&] {
    return getElementTypeOrSelf(op->getOperand(0)).isInteger(1);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::EmptyOp) { return b.make<EmptyOp>(type); })
      .Case<arith::CmpFOp, arith::CmpIOp>(
          [&](auto) { return importCompare(op, b); })
      .Case([&](arith::SelectOp select) {
        return b.select(select.getCondition(), select.getTrueValue(),
                        select.getFalseValue());
      })
      .Case<arith::ExtFOp, arith::FPToSIOp>(
          [&](auto) { return convert(RoundMode::Default); })
      .Case([&](arith::TruncFOp truncate) {
        return truncate.getRoundingmode() ? Value() : convert(RoundMode::Rint);
      })
      // Upstream reads a true bit as -1 when signed; a cast reads it as 1.
      .Case<arith::ExtSIOp, arith::SIToFPOp>([&](auto) {
        return isFromBit() ? Value() : convert(RoundMode::Rint);
      })
      .Case<arith::ExtUIOp, arith::UIToFPOp>([&](auto) {
        return isFromBit() ? convert(RoundMode::Rint) : Value();
      })
      .Case<math::PowFOp, math::IPowIOp>([&](auto power) {
        return b.make<PowerOp>(power.getLhs(), power.getRhs());
      })
      .Case([&](TransposeOp transpose) {
        return keepsOrder(transpose)
                   ? b.make<ReshapeOp>(type, transpose.getSource())
                   : Value();
      })
      .Default(Value());
}

void importTransposeFlags(Operation *op) {
  for (auto [newest, ours] : {std::pair{kTransposeAL0, kTransposeA},
                              std::pair{kTransposeBL0, kTransposeB}})
    if (Attribute flag = op->removeAttr(newest))
      op->setAttr(ours, flag);

  bool transposesOnLoad = false;
  for (StringRef name : {kTransposeAL1, kTransposeBL1})
    transposesOnLoad |= op->removeAttr(name) != nullptr;
  if (transposesOnLoad && isa<LoadOp>(op) &&
      shapeOf(op->getResult(0)).size() == 2)
    transposeAfter(op);
}

/// No later pass expects an element-wise op to have two results.
void importWideProduct(Operation *op) {
  TileBuilder b(op);
  formula::Expr x(b, op->getOperand(0)), y(b, op->getOperand(1));
  if (!isComputed(x.element()) || x.width() == 1 ||
      (isa<TensorType>(x.value.getType()) && !isTile(x.value)))
    return;
  Value low = (x * y).value;
  replace(op, {low, highProduct(x, y, isa<arith::MulSIExtendedOp>(op)).value});
  eraseIfDead(low);
}

void importOp(Operation *op) {
  if (auto strategy = dyn_cast<CVStrategyOp>(op)) {
    if (auto function = op->getParentOfType<func::FuncOp>();
        function && !function->hasAttr(kCVStrategy))
      function->setAttr(kCVStrategy, strategy.getSplitAttr());
    strategy.walk([&](GlobalAccessOpInterface access) {
      if (access.writesGlobal())
        access->setAttr(kCVStrategy, strategy.getSplitAttr());
    });
  }
  if (isa<CubeGroupOp, VectorGroupOp, CVStrategyOp>(op) ||
      (isa<scf::ExecuteRegionOp>(op) && op->getRegion(0).hasOneBlock()))
    return inlineRegion(op);
  if (isa<LoadOp, CopyOp>(op))
    return importTransposeFlags(op);
  if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
    return importWideProduct(op);
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)) ||
      importStructuralOp(op))
    return;
  TileBuilder b(op);
  if (Value result = importValue(op, b))
    replaceDroppingSplats(op, result);
}

} // namespace

TW_PASS(asctile, ImportUpstream, Operation *root) {
  // A mask applies to no comparison, so not to the sums of an unsigned one.
  if (llvm::any_of(collect<arith::CmpIOp>(root),
                   [](arith::CmpIOp test) {
                     return isTile(test) && comparisonOf(test)->isUnsigned &&
                            enclosingMask(test);
                   }) &&
      failed(inlineMasks(root)))
    return failure();
  for (Operation *op : collect(root))
    importOp(op);
  return success();
}

} // namespace tilewright::asctile
