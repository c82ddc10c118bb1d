// Builds ops that no chip has from simpler tile ops.

#include "Ascend/Simplify/Arithmetic.h"
#include "Ascend/Simplify/RowOps.h"
#include "Dialect/AscTile/Elementwise.h"
#include "Target/Chip.h"
#include "Target/ElementTypes.h"
#include "Transforms/Expr.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

#define GEN_PASS_DEF_DECOMPOSE
#include "Ascend/Simplify/Passes.h"

using namespace mlir;
using tilewright::formula::Expr;

namespace tilewright::asctile {

namespace {

constexpr int64_t kMaxSquaredExponent = 16;

bool isNarrowFloat(Value value) {
  return tilewright::isNarrowFloat(getElementTypeOrSelf(value));
}

Value powerBySquaring(Value base, uint64_t exponent, TileBuilder &b) {
  if (exponent <= 1)
    return exponent ? base : b.full(base.getType(), 1);
  Value root = powerBySquaring(base, exponent / 2, b);
  Value square = b.mul(root, root);
  return exponent % 2 ? b.mul(square, base) : square;
}

Value intPower(Value base, Value exponent, TileBuilder &b) {
  auto splat = dyn_cast_if_present<Attribute>(matchSplat(exponent));
  if (APInt n;
      splat && matchPattern(splat, m_ConstantInt(&n)) && !n.isNegative())
    return powerBySquaring(base, n.getZExtValue(), b);

  Type type = base.getType(), i32 = b.getI32Type();
  Value one = b.full(type, 1), minusOne = b.scalar(type, -1);
  Value first = b.scalar(i32, 1);
  Value bits = b.scalar(i32, typeOf(base).getElementTypeBitWidth());
  auto loop = scf::ForOp::create(b, first, bits, first,
                                 ValueRange{one, base, exponent});
  b.setInsertionPointToStart(loop.getBody());
  auto carried = loop.getRegionIterArgs();
  Value bit = b.make<arith::AndIOp>(carried[2], one);
  Value factor = b.make<AddSOp>(
      b.mul(bit, b.make<AddSOp>(carried[1], minusOne)), b.scalar(type, 1));
  scf::YieldOp::create(
      b, ValueRange{b.mul(carried[0], factor), b.mul(carried[1], carried[1]),
                    b.make<ShRSOp>(carried[2], b.scalar(type, 1))});
  b.setInsertionPointAfter(loop);
  // Of the negative powers, only those of 1 and -1 are not rounded to 0.
  Value survives = b.compare(CompareMode::GE, exponent, 0);
  for (double unit : {1, -1})
    survives =
        b.make<arith::OrIOp>(survives, b.compare(CompareMode::EQ, base, unit));
  return b.select(survives, loop.getResult(0), 0);
}

Expr generalPower(Expr x, Expr y) {
  using formula::make;
  // A zero exponent and a unit base give 1, even beside an infinity or a NaN.
  Expr zero = Expr(0.0).like(x), size = abs(x);
  Expr logarithm = select(y == 0, zero, make<math::LogOp>(size));
  Expr result = make<math::ExpOp>(select(size == 1, zero, y) * logarithm);
  // The largest float would round to infinity on the way back from its
  // logarithm.
  result = select(y == 1, size, result);
  Expr isWhole = make<math::FloorOp>(y) == y, half = y * 0.5;
  Expr isOdd = isWhole & (make<math::FloorOp>(half) < half);
  result = select(isOdd, withSignOf(result, x), result);
  Expr hasNoRoot = (x < 0) & (x > -INFINITY);
  return select(isWhole, result, select(hasNoRoot, NAN, result));
}

Value power(PowerOp op, TileBuilder &b) {
  if (op.getType().getElementType().isInteger())
    return intPower(op.getLhs(), op.getRhs(), b);
  Value base = widen(op.getLhs(), b);
  auto constant = dyn_cast_if_present<FloatAttr>(
      dyn_cast_if_present<Attribute>(matchSplat(op.getRhs())));
  if (!constant || !constant.getValue().isInteger() ||
      std::abs(constant.getValueAsDouble()) > kMaxSquaredExponent)
    return narrowLike(generalPower({b, base}, {b, widen(op.getRhs(), b)}).value,
                      op, b);
  auto exponent = static_cast<int64_t>(constant.getValueAsDouble());
  if (exponent < 0)
    base = b.div(b.full(base.getType(), 1), base);
  return narrowLike(powerBySquaring(base, std::abs(exponent), b), op, b);
}

/// `op` again, with its operands and its result in `element`.
Expr computeIn(Type element, Operation *op, TileBuilder &b) {
  IRMapping converted;
  for (Value operand : op->getOperands())
    if (!converted.contains(operand))
      converted.map(operand, Expr(b, operand).to(element).value);
  Value result = b.clone(*op, converted)->getResult(0);
  result.setType(isTile(result) ? withElement(result.getType(), element)
                                : element);
  return {b, result};
}

Value reduceInF32(Operation *op, ReduceKind kind, TileBuilder &b) {
  Value result = op->getResult(0);
  if (!isNarrowFloat(op->getOperand(0)) || kind == ReduceKind::Max ||
      kind == ReduceKind::Min)
    return {};
  return computeIn(b.getF32Type(), op, b)
      .to(getElementTypeOrSelf(result))
      .value;
}

Value bitwiseNot(Value x, TileBuilder &b) {
  if (getElementTypeOrSelf(x).isInteger(1))
    return b.logicalNot(x);
  return b.sub(b.full(x.getType(), -1), x);
}

bool isScalarFunction(Operation *op) {
  return isa_and_present<math::MathDialect>(op->getDialect()) &&
         ElementwiseRow::of(op) && op->getResult(0).getType().isFloat() &&
         !isa<math::AbsFOp>(op);
}

/// The scalar unit has no functions, so the vector unit takes one element.
void moveToOneElement(Operation *op) {
  TileBuilder b(op);
  Type type = op->getResult(0).getType(), tile = tileType({1}, type);
  IRMapping tiles;
  for (Value scalar : op->getOperands())
    tiles.map(scalar, b.make<SplatOp>(tile, scalar));
  Value result = b.clone(*op, tiles)->getResult(0);
  result.setType(tile);
  Value value =
      b.make<ReduceAs1dOp>(b.getF32Type(), ReduceKind::Max, widen(result, b));
  replace(op, b.convertScalar(value, type));
}

Value decompose(Operation *op, TileBuilder &b) {
  // Conditions are packed bits, which only logic works on.
  if (getElementTypeOrSelf(op->getResult(0)).isInteger(1) &&
      isa<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, ConcatOp, SplatOp>(op))
    return b.compare(CompareMode::GT, computeIn(b.getF16Type(), op, b).value,
                     0);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](FusedAbsSubOp fused) {
        return b.make<math::AbsFOp>(b.sub(fused.getLhs(), fused.getRhs()));
      })
      .Case([&](FusedExpSubOp fused) {
        Value lhs = widen(fused.getLhs(), b);
        Value difference = b.sub(lhs, widen(fused.getRhs(), b));
        return narrowLike(b.make<math::ExpOp>(difference), fused, b);
      })
      .Case([&](LeakyReluOp leaky) {
        Value x = leaky.getSource(),
              isNegative = b.compare(CompareMode::LT, x, 0);
        return b.select(isNegative, b.make<MulSOp>(x, leaky.getScalar()), x);
      })
      .Case([&](BitwiseNotOp flip) { return bitwiseNot(flip.getSource(), b); })
      .Case([&](PowerOp raise) { return power(raise, b); })
      .Case<ReduceOp, ReduceAs1dOp>([&](auto reduction) {
        return reduceInF32(op, reduction.getKind(), b);
      })
      .Default(Value());
}

bool hasLibraryCall(Operation *op) {
  if (auto rows = dyn_cast<SoftmaxOp>(op))
    return !rows.getCount() && !rows.getType().getElementType().isBF16();
  auto norm = dyn_cast<RmsNormOp>(op);
  return norm && !norm.getCount() && !isNarrowFloat(norm);
}

bool isNonZeroConstant(Value value) {
  if (auto splat = value.getDefiningOp<SplatOp>())
    value = splat.getScalar();
  APInt number;
  return matchPattern(value, m_ConstantInt(&number)) && !number.isZero();
}

/// An integer divided by zero is 0, but the instruction sets every bit.
void defineDivisionByZero(Operation *division) {
  Value quotient = division->getResult(0), divisor = division->getOperand(1);
  TileBuilder b(division);
  if (!isTile(quotient) || !getElementTypeOrSelf(quotient).isInteger() ||
      isNonZeroConstant(divisor) ||
      !Chip::of(division).has(Instruction::Div, b.getI32Type()))
    return;
  auto number = [&](int value) { return b.scalar(quotient.getType(), value); };
  Value plain = b.clone(*division)->getResult(0);
  if (isa<arith::DivUIOp>(division))
    return replace(
        division,
        b.mul(plain, formula::make<arith::MinUIOp>({b, divisor}, 1).value));
  if (!isTile(divisor)) {
    Value keeps = b.createOrFold<arith::MinUIOp>(divisor, number(1));
    return replace(division, b.make<MulSOp>(plain, keeps));
  }
  Value sign = b.make<MaxSOp>(b.make<MinSOp>(divisor, number(1)), number(-1));
  replace(division, b.mul(plain, b.mul(sign, sign)));
}

/// The formulas above hold for tiles in UB of at most 32-bit floats.
bool isDecomposable(Operation *op) {
  auto isPlain = [](Type type) {
    Type element = getElementTypeOrSelf(type);
    return !isa<TensorType>(type) || (isTileIn(type, Memory::UB) &&
                                      isComputed(element) && !element.isF64());
  };
  return op->getNumResults() > 0 &&
         (!op->getResult(0).getType().isF64() || isa<arith::RemFOp>(op)) &&
         llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain);
}

} // namespace

TW_PASS(asctile, Decompose, Operation *root) {
  for (Operation *op : collect(root))
    if (isScalarFunction(op) && isDecomposable(op))
      moveToOneElement(op);
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (Operation *op : collect(root))
      hasChanged |= isDecomposable(op) && expandArithmetic(op);
  for (Operation *op : collect(root)) {
    if (isa<arith::DivSIOp, arith::DivUIOp, DivSOp>(op)) {
      defineDivisionByZero(op);
      continue;
    }
    if (!isDecomposable(op))
      continue;
    TileBuilder b(op);
    if (hasLibraryCall(op) || expandRowOp(op))
      continue;
    if (Value result = decompose(op, b))
      replace(op, result);
  }
  return success();
}

} // namespace tilewright::asctile
