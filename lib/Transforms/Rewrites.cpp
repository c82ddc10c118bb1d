// Small rules and rewrites that several tile passes share.

#include "Transforms/Rewrites.h"

#include "Target/Chip.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tilewright::asctile {

void replaceDroppingSplats(Operation *op, Value result) {
  SetVector<Value> operands(op->operand_begin(), op->operand_end());
  replace(op, result);
  for (Value operand : operands)
    if (matchSplat(operand))
      eraseIfDead(operand);
}

void inlineRegion(Operation *op) {
  Block &body = op->getRegion(0).front();
  Operation *yield = body.getTerminator();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations(), body.begin(),
                                         yield->getIterator());
  replace(op, yield->getOperands());
}

/// PyAsc fills the strides with row-major pitches, and means a plain window.
static Value importSlice(tensor::ExtractSliceOp op, TileBuilder &b) {
  RankedTensorType window = withShape(op.getSourceType(), op.getStaticSizes());
  if (!isTile(window))
    return {};
  ArrayRef<int64_t> starts = op.getStaticOffsets();
  Value part;
  if (op.getOffsets().empty() && isTileIn(window, Memory::UB) &&
      memoryOf(op.getType()) == Memory::UB) {
    part = b.make<SliceOp>(window, op.getSource(), starts,
                           SmallVector<int64_t>(starts.size(), 1));
  } else {
    SmallVector<Value> offsets;
    for (OpFoldResult offset : op.getMixedOffsets())
      offsets.push_back(
          b.createOrFold<arith::IndexCastOp>(b.getI32Type(), b.scalar(offset)));
    part = b.make<CopyOp>(withMemory(window, memoryOf(op.getType())),
                          op.getSource(), offsets);
  }
  return b.reshape(part, op.getType().getShape());
}

void selectToBranch(arith::SelectOp op) {
  auto yield = [](Value value) {
    return [=](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  TileBuilder b(op);
  replace(op, scf::IfOp::create(b, op.getCondition(), yield(op.getTrueValue()),
                                yield(op.getFalseValue()))
                  .getResults());
}

bool importStructuralOp(Operation *op) {
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)))
    return false;
  TileBuilder b(op);
  Value result;
  if (auto concat = dyn_cast<tensor::ConcatOp>(op);
      concat && llvm::all_of(op->getOperands(), [&](Value input) {
        return isTileIn(input, memoryOf(concat.getType()));
      }))
    result =
        b.make<ConcatOp>(concat.getType(), concat.getInputs(), concat.getDim());
  else if (auto move = dyn_cast<tensor::CastOp>(op);
           move && isTile(move.getSource()))
    result = b.copy(move.getSource(), memoryOf(move.getType()));
  else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
           slice && isTile(slice.getSource()))
    result = importSlice(slice, b);
  if (result)
    replace(op, result);
  return result != nullptr;
}

void transposeAfter(Operation *op) {
  Value tile = op->getResult(0);
  tile.setType(withShape(tile.getType(), {shapeOf(tile)[1], shapeOf(tile)[0]}));
  TileBuilder b(op);
  b.setInsertionPointAfter(op);
  Value transposed = b.make<TransposeOp>(tile, ArrayRef<int64_t>{1, 0});
  tile.replaceAllUsesExcept(transposed, transposed.getDefiningOp());
}

bool isWithoutNaN(Operation *op) {
  auto flags = op->getAttrOfType<arith::FastMathFlagsAttr>("fastmath");
  return flags &&
         bitEnumContainsAll(flags.getValue(), arith::FastMathFlags::nnan);
}

Value matchRelu(Operation *op) {
  bool isMaximum = isa<arith::MaximumFOp, arith::MaxSIOp>(op) ||
                   (isa<arith::MaxNumFOp>(op) && isWithoutNaN(op));
  if (!isMaximum || !isMaskable(op))
    return {};
  for (unsigned side : {1, 0})
    if (auto splat =
            dyn_cast_if_present<Attribute>(matchSplat(op->getOperand(side))))
      if (matchPattern(splat, m_PosZeroFloat()) ||
          matchPattern(splat, m_Zero()))
        return op->getOperand(1 - side);
  return {};
}

Operation *instructionBehind(SelectLanesOp select) {
  Operation *op = select.getSource().getDefiningOp();
  bool isOne =
      isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                      arith::DivFOp, math::ExpOp, math::SqrtOp, AddSOp, MulSOp>(
          op) &&
      op->hasOneUse() && op->getBlock() == select->getBlock() &&
      // A masked instruction cannot read a repeated operand in place.
      llvm::none_of(op->getOperands(), [](Value operand) {
        return isa_and_present<BroadcastOp>(operand.getDefiningOp());
      });
  return isOne ? op : nullptr;
}

std::optional<Comparison> comparisonOf(Operation *op) {
  using Float = arith::CmpFPredicate;
  using Int = arith::CmpIPredicate;
  // Each unordered predicate is the opposite of an ordered one.
  static constexpr std::tuple<CompareMode, Float, Float, Int, Int> kModes[] = {
      {CompareMode::LT, Float::OLT, Float::UGE, Int::slt, Int::ult},
      {CompareMode::GT, Float::OGT, Float::ULE, Int::sgt, Int::ugt},
      {CompareMode::EQ, Float::OEQ, Float::UNE, Int::eq, Int::eq},
      {CompareMode::LE, Float::OLE, Float::UGT, Int::sle, Int::ule},
      {CompareMode::GE, Float::OGE, Float::ULT, Int::sge, Int::uge},
      {CompareMode::NE, Float::ONE, Float::UEQ, Int::ne, Int::ne}};
  if (auto compare = dyn_cast<CmpOp>(op))
    return Comparison{compare.getMode()};
  auto floats = dyn_cast<arith::CmpFOp>(op);
  auto ints = dyn_cast<arith::CmpIOp>(op);
  for (auto [mode, ordered, opposite, withSign, without] : kModes) {
    if (floats &&
        llvm::is_contained({ordered, opposite}, floats.getPredicate()))
      return Comparison{mode, floats.getPredicate() != ordered};
    if (ints && llvm::is_contained({withSign, without}, ints.getPredicate()))
      return Comparison{mode, false, ints.getPredicate() != withSign};
  }
  return std::nullopt;
}

bool isHardwareCast(Type from, Type to) {
  return Chip::anyHas(Conversion::Cast, from, to) ||
         Chip::anyHas(Conversion::AvoidedCast, from, to);
}

bool fixpipeCanDo(CastOp cast) {
  RoundMode mode = cast.getResolvedMode();
  return Chip::anyHas(Conversion::Fixpipe,
                      getElementTypeOrSelf(cast.getSource()),
                      cast.getType().getElementType()) &&
         (mode == RoundMode::Rint || mode == RoundMode::NoRound);
}

std::string formatShape(ArrayRef<int64_t> shape) {
  return llvm::formatv("[{0}]", llvm::make_range(shape.begin(), shape.end()));
}

void addProduct(OpBuilder &b, Value acc, MatmulOp product) {
  MatmulAccOp::create(b, product.getLoc(), acc, product.getLhs(),
                      product.getRhs(), product.getHf32())
      ->setDiscardableAttrs(product->getDiscardableAttrDictionary());
}

LogicalResult checkMatmulShapes(Operation *op) {
  auto matmul = dyn_cast<MatmulOp>(op);
  auto accumulate = dyn_cast<MatmulAccOp>(op);
  auto a = shapeOf(matmul ? matmul.getLhs() : accumulate.getLhs());
  auto b = shapeOf(matmul ? matmul.getRhs() : accumulate.getRhs());
  auto c = shapeOf(matmul ? matmul.getResult() : accumulate.getAcc());
  if (a.size() != 2 || b.size() != 2 || a[1] != b[0])
    return emitError(op->getLoc(),
                     "a matmul needs [M, K] times [K, N], but got ")
           << formatShape(a) << " times " << formatShape(b);
  if (SmallVector<int64_t> product{a[0], b[1]}; c != ArrayRef(product))
    return emitError(op->getLoc(), "this matmul's product is ")
           << formatShape(product) << ", but its "
           << (matmul ? "result" : "accumulator") << " is " << formatShape(c);
  if (matmul && matmul.getBias() && shapeOf(matmul.getBias()) != b.take_back())
    return emitError(op->getLoc(), "this matmul needs a bias of ")
           << formatShape(b.take_back()) << ", but got "
           << formatShape(shapeOf(matmul.getBias()));
  return success();
}

LogicalResult checkAccumulator(MatmulAccOp op) {
  if (op.getAcc().getDefiningOp<AccumulatorOp>())
    return success();
  InFlightDiagnostic error = emitError(
      op.getLoc(), "matmul_acc must add to the result of asctile.accumulator");
  error.attachNote(op.getAcc().getLoc()) << "it adds to this value";
  return error;
}

} // namespace tilewright::asctile
