// Replaces element-wise ops by formulas: those that all targets share, and
// those for what only the chips lack.

#include "Ascend/Simplify/Arithmetic.h"

#include "Analysis/BoundsAnalysis.h"
#include "Ascend/Simplify/Moves.h"
#include "Dialect/AscTile/Elementwise.h"
#include "Target/Chip.h"
#include "Target/ElementTypes.h"
#include "Transforms/Formulas.h"
#include "Transforms/Rewrites.h"

#include <numbers>

using namespace mlir;
using namespace tilewright::formula;

namespace tilewright::asctile {
namespace {

/// exp(r * ln 2) * 2^h * 2^h for x = 2h + r, since 2^(2h) may not be an f32.
Expr exp2(Expr x) {
  // Adding this rounds to an even number, and leaves h + 127 in the low bits.
  constexpr double kRounder = 0x1.8p24 + 2 * 127;
  x = atLeast(atMost(x, 129), -151);
  Expr rounded = x + kRounder, root = (rounded.bits() << 23).asFloat();
  Expr r = x - (rounded - kRounder);
  return make<math::ExpOp>(r * std::numbers::ln2) * root * root;
}

/// A quarter of the logarithm is exact, which keeps powers of ten exact.
Expr log10(Expr x) {
  Expr logarithm = make<math::LogOp>(x);
  return logarithm * 0.25 + logarithm * (std::numbers::log10e - 0.25);
}

/// One step for each bit that the count may have.
Expr shift(Expr x, Expr count, Expr (*by)(Expr, int)) {
  int last = x.width() - 1;
  auto shiftWhereNegative = [&](Expr test, int places) {
    x = x + ((by(x, places) - x) & (test >> last));
  };
  Bounds bounds = BoundsAnalysis().of(count.value);
  for (int bit = 0; 1 << bit <= last; ++bit)
    if (bounds.high >= 1 << bit && !bounds.isMultipleOf(2 << bit))
      shiftWhereNegative(count << (last - bit), 1 << bit);
  if (bounds.low < 0 || bounds.high > last)
    shiftWhereNegative(count | (last - count), last + 1);
  return x;
}

Expr signOf(Expr x) { return atLeast(atMost(x, 1), -1); }

/// f32 divides short integers exactly. Of i32, two estimates give the nearest
/// quotient, which is one too far out if its rest has not the sign of `x`.
Expr quotient(Expr x, Expr y) {
  Type f32 = x.b->getF32Type();
  Expr sign = signOf(y), isDefined = sign * sign;
  x = x * isDefined;
  y = y - isDefined + 1;
  Expr divisor = y.to(f32);
  Expr nearest = (x.to(f32) / divisor).to(x.b->getI32Type());
  if (x.width() < 32)
    return nearest;
  Value more = ((x - nearest * y).to(f32) / divisor).value;
  Value whole = TileBuilder(*x.b).convert(more, x.element(), RoundMode::Rint);
  nearest = nearest + Expr(*x.b, whole);
  Expr own = signOf(x);
  return nearest + atMost(signOf(x - nearest * y) * own, 0) * own * sign;
}

Expr remainder(Expr x, Expr y) {
  Expr sign = signOf(y);
  return x * (sign * sign) - x / y * y;
}

Expr floorQuotient(Expr x, Expr y) {
  Expr inward = x / y;
  return inward + (((x - inward * y) * signOf(y)) >> (x.width() - 1));
}

Expr logicalShift(Expr x, int count) {
  return count < x.width() ? make<arith::ShRUIOp>(x, count) : Expr(0.0).like(x);
}

/// Turns unsigned order into signed order, and back.
Expr flipSign(Expr x) { return x + llvm::minIntN(x.width()); }

/// Half of `x` has no sign bit, and twice its quotient is at most one short. A
/// divisor whose sign bit is set goes into `x` once at most.
Expr unsignedQuotient(Expr x, Expr y) {
  int last = x.width() - 1;
  Expr even = (logicalShift(x & (-1 - (y >> last)), 1) / y) << 1;
  Expr rest = x - even * y, sign = signOf(y);
  Expr isBelow = ((rest - y) | ((-1 - rest) & y)) >> last;
  return even + (isBelow + 1) * (sign * sign);
}

Expr unsignedRemainder(Expr x, Expr y) {
  return x * make<arith::MinUIOp>(y, 1) - make<arith::DivUIOp>(x, y) * y;
}

bool readsWithoutSign(Operation *op) {
  using namespace arith;
  return isa<ShRUIOp, DivUIOp, CeilDivUIOp, RemUIOp, MaxUIOp, MinUIOp>(op);
}

/// Such an op is left to `asctile-split-words`.
bool isTakenByWords(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  return element.isInteger(64) && !Chip::of(op).has(Instruction::Add, element);
}

/// Bytes come as i16, in which they have no sign bit.
Formula unsignedFormulaOf(Operation *op, RankedTensorType tile) {
  using namespace arith;
  const Chip &chip = Chip::of(op);
  Type element = tile.getElementType();
  auto lacks = [&](Instruction instruction) {
    return !chip.has(instruction,
                     IntegerType::get(op->getContext(), widthOf(element),
                                      IntegerType::Unsigned));
  };
  if (isa<CeilDivUIOp>(op))
    return [](Operands v) {
      return make<DivUIOp>(v[0], v[1]) +
             make<MinUIOp>(make<RemUIOp>(v[0], v[1]), 1);
    };
  if (isTakenByWords(op))
    return nullptr;
  if (isa<MaxUIOp>(op) && lacks(Instruction::Max))
    return [](Operands v) {
      return flipSign(maximum(flipSign(v[0]), flipSign(v[1])));
    };
  if (isa<MinUIOp>(op) && lacks(Instruction::Min))
    return [](Operands v) {
      return flipSign(minimum(flipSign(v[0]), flipSign(v[1])));
    };
  if (isa<ShRUIOp>(op) && element.isInteger(8) &&
      (lacks(Instruction::ShiftRight) || !matchSplat(op->getOperand(1))))
    return [](Operands v) { return make<ShRUIOp>(v[0], v[1]); };
  if (isa<DivUIOp>(op) && element.isInteger(8))
    return [](Operands v) { return v[0] / v[1]; };
  if (tile.getNumElements() < kFewestForVectors)
    return nullptr;
  if (isa<RemUIOp>(op))
    return [](Operands v) { return unsignedRemainder(v[0], v[1]); };
  if (isa<DivUIOp>(op) && lacks(Instruction::Div))
    return [](Operands v) { return unsignedQuotient(v[0], v[1]); };
  if (isa<ShRUIOp>(op) && !matchSplat(op->getOperand(1)))
    return [](Operands v) { return shift(v[0], v[1], logicalShift); };
  return nullptr;
}

Formula chipFormulaOf(Operation *op) {
  auto tile = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!tile || tile.getElementType().isInteger(1))
    return nullptr;
  if (readsWithoutSign(op))
    return unsignedFormulaOf(op, tile);
  // In a narrow float, exp(x * ln 2) is as good.
  if (isa<math::Exp2Op>(op) && tile.getElementType().isF32())
    return [](Operands v) { return exp2(v[0]); };
  if (isa<math::Log10Op>(op))
    return [](Operands v) { return log10(v[0]); };
  if (isa<arith::TruncIOp>(op))
    return [](Operands v) { return v[0]; };
  if (isa<arith::FloorDivSIOp>(op))
    return [](Operands v) { return floorQuotient(v[0], v[1]); };
  if (!tile.getElementType().isInteger() ||
      tile.getNumElements() < kFewestForVectors)
    return nullptr;
  const Chip &chip = Chip::of(op);
  Builder b(op);
  if (isTakenByWords(op))
    return nullptr;
  if (isa<arith::RemSIOp>(op))
    return [](Operands v) { return remainder(v[0], v[1]); };
  if (isa<arith::DivSIOp, DivSOp>(op) &&
      !chip.has(Instruction::Div, b.getI32Type()))
    return [](Operands v) { return quotient(v[0], v[1]); };
  if (isa<arith::ShLIOp>(op) && !matchSplat(op->getOperand(1)))
    return [](Operands v) { return shift(v[0], v[1], formula::operator<<); };
  if (isa<arith::ShRSIOp>(op) && !matchSplat(op->getOperand(1)))
    return [](Operands v) { return shift(v[0], v[1], formula::operator>>); };
  return nullptr;
}

} // namespace

bool expandArithmetic(Operation *op) {
  if (op->getNumResults() != 1)
    return false;
  Formula formula = formulaOf(op);
  if (!formula && !(formula = chipFormulaOf(op)))
    return false;
  TileBuilder b(op);
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  SmallVector<Expr> operands;
  for (Value operand : op->getOperands()) {
    // What depends only on one divisor is left to the scalar unit.
    bool isDivisor =
        !operands.empty() &&
        (readsWithoutSign(op) || isa<arith::RemFOp, arith::DivSIOp,
                                     arith::RemSIOp, arith::FloorDivSIOp>(op));
    OpFoldResult splat =
        isDivisor && isTile(operand) ? matchSplat(operand) : OpFoldResult();
    Expr x(b, splat ? b.scalar(splat) : operand);
    if (isNarrowFloat(x.element()) && !hasAccuracy(op, Accuracy::Exact))
      x = x.to(b.getF32Type());
    if (x.element().isInteger(8))
      x = readsWithoutSign(op) ? x.to(b.getI16Type()) & 0xff
                               : x.to(b.getI16Type());
    operands.push_back(x);
  }
  Expr result = formula(operands);
  // A cast would saturate where the narrow op wraps.
  if (int spare = result.width() - widthOf(type); spare && element.isInteger())
    result = result << spare >> spare;
  replaceDroppingSplats(op, result.to(element).value);
  return true;
}

} // namespace tilewright::asctile
