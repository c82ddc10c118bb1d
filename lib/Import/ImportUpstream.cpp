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

Value importFloatCompare(arith::CmpFPredicate predicate, Value x, Value y,
                         TileBuilder &b) {
  using Predicate = arith::CmpFPredicate;
  // Each unordered predicate is the opposite of an ordered one.
  static constexpr std::tuple<CompareMode, Predicate, Predicate> kModes[] = {
      {CompareMode::LT, Predicate::OLT, Predicate::UGE},
      {CompareMode::GT, Predicate::OGT, Predicate::ULE},
      {CompareMode::EQ, Predicate::OEQ, Predicate::UNE},
      {CompareMode::LE, Predicate::OLE, Predicate::UGT},
      {CompareMode::GE, Predicate::OGE, Predicate::ULT},
      {CompareMode::NE, Predicate::ONE, Predicate::UEQ}};
  for (auto [mode, ordered, opposite] : kModes)
    if (predicate == ordered || predicate == opposite) {
      Value holds = b.make<CmpOp>(mode, x, y);
      return predicate == ordered ? holds : b.logicalNot(holds);
    }
  if (predicate == Predicate::ORD || predicate == Predicate::UNO) {
    Value xIsNumber = b.make<CmpOp>(CompareMode::EQ, x, x);
    Value yIsNumber = b.make<CmpOp>(CompareMode::EQ, y, y);
    Value both = b.make<arith::AndIOp>(xIsNumber, yIsNumber);
    return predicate == Predicate::ORD ? both : b.logicalNot(both);
  }
  return b.full(maskTypeOf(x.getType()), predicate == Predicate::AlwaysTrue);
}

Value importIntCompare(arith::CmpIOp op, TileBuilder &b) {
  using Predicate = arith::CmpIPredicate;
  if (auto mode = compareModeOf(op))
    return b.make<CmpOp>(*mode, op.getLhs(), op.getRhs());
  Predicate predicate = op.getPredicate();
  CompareMode mode = predicate == Predicate::ult   ? CompareMode::LT
                     : predicate == Predicate::ule ? CompareMode::LE
                     : predicate == Predicate::ugt ? CompareMode::GT
                                                   : CompareMode::GE;
  // Flipping the sign bit turns unsigned order into signed order.
  Type type = op.getLhs().getType();
  Value sign = b.full(
      type,
      -std::ldexp(1, getElementTypeOrSelf(type).getIntOrFloatBitWidth() - 1));
  Value lhs = b.add(op.getLhs(), sign);
  return b.make<CmpOp>(mode, lhs, b.add(op.getRhs(), sign));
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
      .Case([&](arith::CmpFOp cmp) {
        return importFloatCompare(cmp.getPredicate(), cmp.getLhs(),
                                  cmp.getRhs(), b);
      })
      .Case([&](arith::CmpIOp cmp) { return importIntCompare(cmp, b); })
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

  bool transposesOnLoad =
      op->hasAttr(kTransposeAL1) || op->hasAttr(kTransposeBL1);
  op->removeAttr(kTransposeAL1);
  op->removeAttr(kTransposeBL1);
  auto load = dyn_cast<LoadOp>(op);
  if (!load || !transposesOnLoad || load.getType().getRank() != 2)
    return;
  Value tile = load.getResult();
  tile.setType(withShape(tile.getType(), {shapeOf(tile)[1], shapeOf(tile)[0]}));
  TileBuilder b(load);
  b.setInsertionPointAfter(load);
  Value transposed = b.make<TransposeOp>(tile, ArrayRef<int64_t>{1, 0});
  tile.replaceAllUsesExcept(transposed, transposed.getDefiningOp());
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
  if (isa<CubeGroupOp, VectorGroupOp, CVStrategyOp>(op))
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
  for (Operation *op : collect(root))
    importOp(op);
  return success();
}

} // namespace tilewright::asctile
