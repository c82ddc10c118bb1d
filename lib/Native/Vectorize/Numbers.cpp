// The meaning of each element-wise op and cast, on scalars and vectors alike.

#include "Native/Vectorize/Numbers.h"

#include "Dialect/AscTile/Elementwise.h"
#include "Native/Vectorize/Emitter.h"
#include "Transforms/Formulas.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace tilewright::formula;

namespace tilewright::native {

using asctile::ReduceKind;
using asctile::RoundMode;
using Builder = ImplicitLocOpBuilder;

Value createZero(Builder &b, Type element) {
  return arith::ConstantOp::create(b, b.getZeroAttr(registerTypeOf(element)));
}

Value createConstant(Builder &b, TypedAttr value) {
  if (registerTypeOf(value.getType()) != value.getType())
    value =
        b.getF32FloatAttr(cast<FloatAttr>(value).getValue().convertToFloat());
  return arith::ConstantOp::create(b, value);
}

//===----------------------------------------------------------------------===//
// Storage and casts
//===----------------------------------------------------------------------===//

Expr fromStorage(Expr stored, Type element) {
  if (element.isInteger(1))
    return stored != 0;
  if (element.isBF16())
    return (stored.as<ExtUIOp>(stored.b->getI32Type()) << 16).asFloat();
  return stored.to(registerTypeOf(element));
}

Expr toStorage(Expr x, Type element) {
  if (element.isInteger(1))
    return x.as<ExtUIOp>(storageTypeOf(element));
  if (element.isBF16())
    x = make<ShRUIOp>(x.bits(), 16);
  return x.to(storageTypeOf(element));
}

Expr roundTo(Expr x, Type element) {
  if (!element.isBF16())
    return x.to(element).to(x.element());
  Expr bits = x.bits(), isOdd = make<ShRUIOp>(bits, 16) & 1;
  Expr rounded = bits + (isOdd + 0x7fff);
  return (select(isNaN(x), 0x7fc00000, rounded) & ~0xffff).asFloat();
}

static Expr fromBits(Expr bits, Type element) {
  return fromStorage(bits.as<BitcastOp>(storageTypeOf(element)), element);
}

/// From f64 to f32, or from f32 to f16 or bf16. A directed rounding is the
/// nearest value, or its neighbour.
static Expr narrowFloat(Expr x, Type to, RoundMode mode) {
  Expr nearest = to.isF32() ? x.to(to) : roundTo(x, to);
  if (mode == RoundMode::Rint || mode == RoundMode::NoRound)
    return nearest;
  auto sizeOf = [&](Expr value) { return abs(value.to(x.element())); };
  Expr size = abs(x), nearestSize = sizeOf(nearest);
  Expr bits = toStorage(nearest, to).bits(), isInexact = nearestSize != size;
  Expr inward = select(nearestSize > size, bits - 1, bits);
  Expr outward = select(isInexact, inward + 1, inward);
  switch (mode) {
  case RoundMode::Floor:
    return fromBits(select(bits < 0, outward, inward), to);
  case RoundMode::Ceil:
    return fromBits(select(bits < 0, inward, outward), to);
  case RoundMode::Odd:
    return fromBits(select(isInexact, inward | 1, bits), to);
  case RoundMode::Round: {
    Expr below = size - sizeOf(fromBits(inward, to));
    Expr above = sizeOf(fromBits(outward, to)) - size;
    return fromBits(select(below == above, outward, bits), to);
  }
  default:
    return fromBits(inward, to);
  }
}

static Expr convertFloat(Expr x, Type to, RoundMode mode) {
  // Rounding to odd first keeps two roundings from differing from one.
  if (x.element().isF64())
    x = narrowFloat(x, x.b->getF32Type(), to.isF32() ? mode : RoundMode::Odd);
  return to.isF64() || to.isF32() ? x.to(to) : narrowFloat(x, to, mode);
}

static Expr floatToInteger(Expr x, Type to, RoundMode mode) {
  if (mode == RoundMode::Rint)
    x = make<math::RoundEvenOp>(x);
  else if (mode == RoundMode::Round)
    x = make<math::RoundOp>(x);
  else if (mode == RoundMode::Floor)
    x = make<math::FloorOp>(x);
  else if (mode == RoundMode::Ceil)
    x = make<math::CeilOp>(x);
  int64_t least = llvm::minIntN(widthOf(to));
  Expr result = x.to(to);
  result = select(x >= -double(least), ~least, result);
  result = select(x <= least, least, result);
  return select(isNaN(x), 0, result);
}

static Expr floatToUnsigned(Expr x, Type to) {
  Expr result =
      select(x >= std::ldexp(1.0, widthOf(to)), -1, x.as<FPToUIOp>(to));
  return select(x > 0, result, 0);
}

/// Rounds the integer itself to the float's precision, so that the hardware's
/// conversion, which only rounds to nearest, is exact.
static Expr integerToFloat(Expr x, Type to, RoundMode mode) {
  Type type = registerTypeOf(to);
  int excess = x.width() - int(cast<FloatType>(to).getFPMantissaWidth());
  if (mode == RoundMode::NoRound || excess <= 0 ||
      (mode == RoundMode::Rint && !to.isBF16()))
    return roundTo(x.to(type), to);
  Expr size = make<math::AbsIOp>(x);
  Expr dropped = maximum(excess - make<math::CountLeadingZerosOp>(size), 0);
  Expr unit = make<ShLIOp>(Expr(1).like(x), dropped);
  Expr rest = size & (unit - 1), whole = size - rest;
  auto outwardIf = [&](Expr test) {
    whole = select(test, whole + unit, whole);
  };
  if (mode == RoundMode::Floor || mode == RoundMode::Ceil)
    outwardIf((rest != 0) & (mode == RoundMode::Floor ? x < 0 : x > 0));
  else if (mode == RoundMode::Round)
    outwardIf(rest + rest >= unit);
  else if (mode == RoundMode::Rint)
    outwardIf(rest + rest + make<MinUIOp>(whole & unit, 1) > unit);
  Expr result = whole.as<UIToFPOp>(type);
  result = select(x < 0, -result, result);
  return to.isF16() ? narrowFloat(result, to, mode) : result;
}

Expr convert(Expr x, Type from, Type to, RoundMode mode) {
  if (from == to)
    return x;
  if (to.isInteger(1))
    return ~(x == 0);
  if (from.isInteger(1))
    return to.isFloat() ? x.as<UIToFPOp>(registerTypeOf(to))
                        : x.as<ExtUIOp>(to);
  if (from.isFloat())
    return to.isFloat() ? convertFloat(x, to, mode)
                        : floatToInteger(x, to, mode);
  if (to.isFloat())
    return integerToFloat(x, to, mode);
  if (int width = widthOf(to); width < x.width())
    x = maximum(minimum(x, llvm::maxIntN(width)), llvm::minIntN(width));
  return x.to(to);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Value combine(Builder &b, ReduceKind kind, Value lhs, Value rhs) {
  Expr x(b, lhs), y(b, rhs);
  if (kind == ReduceKind::Sum || kind == ReduceKind::Prod)
    return (kind == ReduceKind::Sum ? x + y : x * y).value;
  bool isMax = kind == ReduceKind::Max;
  if (!x.element().isFloat())
    return (isMax ? maximum(x, y) : minimum(x, y)).value;
  // Either zero may win, which halves the cost of `maximumf` on x86.
  return select(isNaN(y), y, select(isMax ? y > x : y < x, y, x)).value;
}

/// Never traps: a zero divisor gives zero, and the least number over -1 wraps.
template <typename Op>
static Expr divide(Expr x, Expr y) {
  Expr isZero = y == 0, isUnsafe = isZero;
  if (!llvm::is_one_of<Op, DivUIOp, RemUIOp, CeilDivUIOp>::value)
    isUnsafe = isZero | ((y == -1) & (x == llvm::minIntN(x.width())));
  return make<Op>(select(isZero, y, x), select(isUnsafe, 1, y));
}

/// A count of the width or more shifts every bit out.
template <typename Op>
static Expr shift(Expr x, Expr count) {
  Expr most = Expr(x.width() - 1).like(x);
  Expr shifted = make<Op>(x, make<MinUIOp>(count, most));
  if (std::is_same_v<Op, ShRSIOp>)
    return shifted;
  Value isOut =
      CmpIOp::create(*x.b, CmpIPredicate::ugt, count.value, most.value);
  return select({*x.b, isOut}, 0, shifted);
}

static Expr integerPower(Expr base, Expr exponent) {
  // Only 1 and -1 survive a negative exponent, and for those only its parity
  // matters, so its bits can be used as they are.
  Builder &b = *base.b;
  auto index = [&](int n) -> Value { return ConstantIndexOp::create(b, n); };
  auto step = [&](OpBuilder &, Location, Value, ValueRange carried) {
    Expr power(b, carried[0]), square(b, carried[1]), bits(b, carried[2]);
    power = select((bits & 1) != 0, power * square, power);
    square = square * square;
    bits = make<ShRUIOp>(bits, 1);
    scf::YieldOp::create(b, ValueRange{power.value, square.value, bits.value});
  };
  Values start{Expr(1).like(base).value, base.value, exponent.value};
  auto loop = scf::ForOp::create(b, index(0), index(base.width() - 1), index(1),
                                 start, step);
  Expr vanishes = (exponent < 0) & (make<math::AbsIOp>(base) != 1);
  return select(vanishes, 0, {b, loop.getResult(0)});
}

/// Every processor has a fused multiply-add of f32.
static Formula nativeFormulaOf(Operation *op) {
  bool isF32 = getElementTypeOrSelf(op->getResult(0)).isF32();
  return isF32 && isa<math::FmaOp>(op) ? nullptr : formula::formulaOf(op);
}

int64_t costOf(Operation *op) {
  using enum asctile::Accuracy;
  if (isa<DivFOp, DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp, CeilDivUIOp,
          asctile::DivSOp>(op))
    return 8;
  if (asctile::hasAccuracy(op, Close) || isa<math::SqrtOp>(op))
    return 16;
  return nativeFormulaOf(op) && !asctile::hasAccuracy(op, Exact) ? 64 : 1;
}

/// The result of an arithmetic op before it is rounded to f16 or bf16.
static Expr computeUnrounded(Operation *op, Operands operands, Type element) {
  using namespace asctile;
  if (Formula build = nativeFormulaOf(op))
    return build(operands);
  Expr x = operands.front(), y = operands.back();
  bool isFloat = x.element().isFloat();
  return llvm::TypeSwitch<Operation *, Expr>(op)
      .Case([&](AddSOp) { return x + y; })
      .Case([&](SubSOp) { return x - y; })
      .Case([&](MulSOp) { return x * y; })
      .Case([&](DivSOp) { return isFloat ? x / y : divide<DivSIOp>(x, y); })
      .Case([&](MinSOp) { return minimum(x, y); })
      .Case([&](MaxSOp) { return maximum(x, y); })
      .Case([&](ReluOp) { return maximum(x, 0); })
      .Case([&](LeakyReluOp) { return select(x < 0, x * y, x); })
      .Case<DivSIOp, DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp,
            FloorDivSIOp>(
          [&](auto typed) { return divide<decltype(typed)>(x, y); })
      .Case<ShLIOp, ShRSIOp, ShRUIOp>(
          [&](auto typed) { return shift<decltype(typed)>(x, y); })
      .Case([&](ShLSOp) { return shift<ShLIOp>(x, y); })
      .Case([&](ShRSOp) { return shift<ShRSIOp>(x, y); })
      .Case([&](BitwiseNotOp) { return ~x; })
      .Case([&](PowerOp) {
        return isFloat ? make<math::PowFOp>(x, y) : integerPower(x, y);
      })
      .Case([&](FusedAbsSubOp) { return abs(roundTo(x - y, element)); })
      .Case([&](FusedExpSubOp) {
        return make<math::ExpOp>(roundTo(x - y, element));
      })
      .Case<CmpOp, CmpSOp>(
          [&](auto test) { return compare(test.getMode(), x, y); })
      .Default([&](Operation *) {
        Operation *copy = x.b->insert(op->cloneWithoutRegions());
        for (auto [index, operand] : llvm::enumerate(operands))
          copy->setOperand(index, operand.value);
        auto vector = dyn_cast<VectorType>(x.value.getType());
        Type type = registerTypeOf(element);
        copy->getResult(0).setType(vector ? vector.clone(type) : type);
        return Expr(*x.b, copy->getResult(0));
      });
}

static Expr evaluate(Operation *op, Operands operands) {
  Expr x = operands.front();
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (auto cast = dyn_cast<asctile::CastOp>(op))
    return convert(x, from, to, cast.getResolvedMode());
  if (isa<ExtFOp, TruncFOp>(op) ||
      (isa<SIToFPOp, FPToSIOp>(op) && !from.isInteger(1) && !to.isInteger(1)))
    return convert(x, from, to,
                   isa<FPToSIOp>(op) ? RoundMode::Trunc : RoundMode::Rint);
  // Through f32 it would be rounded twice. Half of a large number rounds as it
  // does, if it keeps the last bit.
  if (isa<UIToFPOp>(op) && to.isBF16() && x.width() > 16) {
    Expr half = make<ShRUIOp>(x, 1) | (x & 1);
    Expr real = convert(select(x < 0, half, x), from, to);
    return select(x < 0, real + real, real);
  }
  if (isa<FPToUIOp>(op))
    return floatToUnsigned(x, to);
  if (isa<BitcastOp>(op))
    return from == to ? x : fromBits(toStorage(x, from), to);
  if (isa<asctile::SelectOp, arith::SelectOp>(op))
    return select(x, operands[1], operands[2]);
  Expr result = computeUnrounded(op, operands, to);
  bool isExact = asctile::hasAccuracy(op, asctile::Accuracy::Exact);
  return isExact ? result : roundTo(result, to);
}

Value compute(Builder &b, Operation *op, ValueRange operands) {
  auto wrap = [&](Value operand) { return Expr(b, operand); };
  return evaluate(op, llvm::map_to_vector<3>(operands, wrap)).value;
}

} // namespace tilewright::native
