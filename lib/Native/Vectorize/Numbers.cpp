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

namespace tilewright::native {

using asctile::ReduceKind;
using asctile::RoundMode;
using Builder = ImplicitLocOpBuilder;

static bool isFloat(Value value) {
  return getElementTypeOrSelf(value).isFloat();
}

static unsigned widthOf(Value value) {
  return tilewright::widthOf(value.getType());
}

Type shapedLike(Value like, Type scalar) {
  auto vector = dyn_cast<VectorType>(like.getType());
  return vector ? vector.clone(scalar) : scalar;
}

static Value constantLike(Builder &b, Value like, TypedAttr scalar) {
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    scalar = DenseElementsAttr::get(vector, Attribute(scalar));
  return arith::ConstantOp::create(b, scalar);
}

Value integerLike(Builder &b, Value like, int64_t number) {
  APInt bits = APInt(64, number, /*isSigned=*/true).sextOrTrunc(widthOf(like));
  return constantLike(b, like,
                      b.getIntegerAttr(getElementTypeOrSelf(like), bits));
}

Value realLike(Builder &b, Value like, double number) {
  return constantLike(b, like,
                      b.getFloatAttr(getElementTypeOrSelf(like), number));
}

static Value zeroLike(Builder &b, Value like) {
  return arith::ConstantOp::create(b, b.getZeroAttr(like.getType()));
}

Value createZero(Builder &b, Type element) {
  return arith::ConstantOp::create(b, b.getZeroAttr(registerTypeOf(element)));
}

Value createConstant(Builder &b, TypedAttr value) {
  if (registerTypeOf(value.getType()) != value.getType())
    value =
        b.getF32FloatAttr(cast<FloatAttr>(value).getValue().convertToFloat());
  return arith::ConstantOp::create(b, value);
}

static Value choose(Builder &b, Value test, Value ifTrue, Value ifFalse) {
  return SelectOp::create(b, test, ifTrue, ifFalse);
}

static Value compare(Builder &b, CmpIPredicate predicate, Value x, int64_t y) {
  return CmpIOp::create(b, predicate, x, integerLike(b, x, y));
}

static Value isNaN(Builder &b, Value x) {
  return CmpFOp::create(b, CmpFPredicate::UNO, x, x);
}

static Value bitcast(Builder &b, Value value, Type scalar) {
  return b.createOrFold<BitcastOp>(shapedLike(value, scalar), value);
}

//===----------------------------------------------------------------------===//
// Storage and casts
//===----------------------------------------------------------------------===//

Value fromStorage(Builder &b, Value stored, Type element) {
  if (element.isInteger(1))
    return compare(b, CmpIPredicate::ne, stored, 0);
  if (element.isF16())
    return ExtFOp::create(b, shapedLike(stored, b.getF32Type()), stored);
  if (!element.isBF16())
    return stored;
  Value wide = ExtUIOp::create(b, shapedLike(stored, b.getI32Type()), stored);
  return bitcast(b, ShLIOp::create(b, wide, integerLike(b, wide, 16)),
                 b.getF32Type());
}

Value toStorage(Builder &b, Value value, Type element) {
  Type stored = shapedLike(value, storageTypeOf(element));
  if (element.isInteger(1))
    return ExtUIOp::create(b, stored, value);
  if (element.isF16())
    return b.createOrFold<TruncFOp>(stored, value);
  if (!element.isBF16())
    return value;
  Value bits = bitcast(b, value, b.getI32Type());
  return TruncIOp::create(b, stored,
                          ShRUIOp::create(b, bits, integerLike(b, bits, 16)));
}

Value roundTo(Builder &b, Value value, Type element) {
  if (element.isF16())
    return fromStorage(b, toStorage(b, value, element), element);
  if (!element.isBF16())
    return value;
  Value bits = bitcast(b, value, b.getI32Type());
  auto number = [&](int64_t n) { return integerLike(b, bits, n); };
  Value isOdd =
      AndIOp::create(b, ShRUIOp::create(b, bits, number(16)), number(1));
  Value rounded =
      AddIOp::create(b, bits, AddIOp::create(b, isOdd, number(0x7fff)));
  rounded = choose(b, isNaN(b, value), number(0x7fc00000), rounded);
  return bitcast(b, AndIOp::create(b, rounded, number(~0xffff)),
                 b.getF32Type());
}

static Value toBits(Builder &b, Value value, Type element) {
  return bitcast(b, toStorage(b, value, element),
                 b.getIntegerType(element.getIntOrFloatBitWidth()));
}

static Value fromBits(Builder &b, Value bits, Type element) {
  return fromStorage(b, bitcast(b, bits, storageTypeOf(element)), element);
}

/// From f64 to f32, or from f32 to f16 or bf16. A directed rounding is the
/// nearest value, or its neighbour.
static Value narrowFloat(Builder &b, Value x, Type to, RoundMode mode) {
  Type wide = x.getType();
  Value nearest = to.isF32() ? TruncFOp::create(b, shapedLike(x, to), x)
                             : roundTo(b, x, to);
  if (mode == RoundMode::Rint || mode == RoundMode::NoRound)
    return nearest;
  auto sizeOf = [&](Value value) -> Value {
    if (value.getType() != wide)
      value = ExtFOp::create(b, wide, value);
    return math::AbsFOp::create(b, value);
  };
  Value size = sizeOf(x), nearestSize = sizeOf(nearest);
  Value bits = toBits(b, nearest, to), one = integerLike(b, bits, 1);
  Value isTooLarge = CmpFOp::create(b, CmpFPredicate::OGT, nearestSize, size);
  Value inward = choose(b, isTooLarge, SubIOp::create(b, bits, one), bits);
  Value isInexact = CmpFOp::create(b, CmpFPredicate::ONE, nearestSize, size);
  Value outward = choose(b, isInexact, AddIOp::create(b, inward, one), inward);
  Value isNegative = compare(b, CmpIPredicate::slt, bits, 0);
  switch (mode) {
  case RoundMode::Floor:
    return fromBits(b, choose(b, isNegative, outward, inward), to);
  case RoundMode::Ceil:
    return fromBits(b, choose(b, isNegative, inward, outward), to);
  case RoundMode::Odd:
    return fromBits(
        b, choose(b, isInexact, OrIOp::create(b, inward, one), bits), to);
  case RoundMode::Round: {
    Value below = SubFOp::create(b, size, sizeOf(fromBits(b, inward, to)));
    Value above = SubFOp::create(b, sizeOf(fromBits(b, outward, to)), size);
    Value isTie = CmpFOp::create(b, CmpFPredicate::OEQ, below, above);
    return fromBits(b, choose(b, isTie, outward, bits), to);
  }
  default:
    return fromBits(b, inward, to);
  }
}

static Value convertFloat(Builder &b, Value x, Type from, Type to,
                          RoundMode mode) {
  if (to.isF64())
    return ExtFOp::create(b, shapedLike(x, to), x);
  // Rounding to odd first keeps two roundings from differing from one.
  if (from.isF64())
    x = narrowFloat(b, x, b.getF32Type(), to.isF32() ? mode : RoundMode::Odd);
  return to.isF32() ? x : narrowFloat(b, x, to, mode);
}

static Value floatToInteger(Builder &b, Value x, Type to, RoundMode mode) {
  if (mode == RoundMode::Rint)
    x = math::RoundEvenOp::create(b, x);
  else if (mode == RoundMode::Round)
    x = math::RoundOp::create(b, x);
  else if (mode == RoundMode::Floor)
    x = math::FloorOp::create(b, x);
  else if (mode == RoundMode::Ceil)
    x = math::CeilOp::create(b, x);
  unsigned width = to.getIntOrFloatBitWidth();
  double limit = std::ldexp(1.0, width - 1);
  int64_t largest = llvm::maxIntN(width);
  Value result = FPToSIOp::create(b, shapedLike(x, to), x);
  auto replace = [&](Value test, int64_t number) {
    result = choose(b, test, integerLike(b, result, number), result);
  };
  replace(CmpFOp::create(b, CmpFPredicate::OGE, x, realLike(b, x, limit)),
          largest);
  replace(CmpFOp::create(b, CmpFPredicate::OLE, x, realLike(b, x, -limit)),
          -largest - 1);
  replace(isNaN(b, x), 0);
  return result;
}

static Value floatToUnsigned(Builder &b, Value x, Type to) {
  Value result = FPToUIOp::create(b, shapedLike(x, to), x);
  Value limit = realLike(b, x, std::ldexp(1.0, to.getIntOrFloatBitWidth()));
  result = choose(b, CmpFOp::create(b, CmpFPredicate::OGE, x, limit),
                  integerLike(b, result, -1), result);
  return choose(b, CmpFOp::create(b, CmpFPredicate::OGT, x, zeroLike(b, x)),
                result, zeroLike(b, result));
}

/// Rounds the integer itself to the float's precision, so that the hardware's
/// conversion, which only rounds to nearest, is exact.
static Value integerToFloat(Builder &b, Value x, Type to, RoundMode mode) {
  Type type = shapedLike(x, registerTypeOf(to));
  int64_t precision = cast<FloatType>(to).getFPMantissaWidth();
  if (mode == RoundMode::NoRound || widthOf(x) <= precision ||
      (mode == RoundMode::Rint && !to.isBF16()))
    return roundTo(b, SIToFPOp::create(b, type, x), to);
  auto number = [&](int64_t n) { return integerLike(b, x, n); };
  Value size = math::AbsIOp::create(b, x);
  Value excess = SubIOp::create(b, number(widthOf(x) - precision),
                                math::CountLeadingZerosOp::create(b, size));
  Value unit =
      ShLIOp::create(b, number(1), MaxSIOp::create(b, excess, number(0)));
  Value rest = AndIOp::create(b, size, SubIOp::create(b, unit, number(1)));
  Value inward = SubIOp::create(b, size, rest);
  Value isNegative = compare(b, CmpIPredicate::slt, x, 0);

  Value twiceRest = AddIOp::create(b, rest, rest), goesOut;
  if (mode == RoundMode::Floor || mode == RoundMode::Ceil) {
    goesOut = AndIOp::create(b, compare(b, CmpIPredicate::ne, rest, 0),
                             mode == RoundMode::Floor
                                 ? isNegative
                                 : compare(b, CmpIPredicate::sgt, x, 0));
  } else if (mode == RoundMode::Round) {
    goesOut = CmpIOp::create(b, CmpIPredicate::uge, twiceRest, unit);
  } else if (mode == RoundMode::Rint) {
    Value isOdd =
        MinUIOp::create(b, AndIOp::create(b, inward, unit), number(1));
    goesOut = CmpIOp::create(b, CmpIPredicate::ugt,
                             AddIOp::create(b, twiceRest, isOdd), unit);
  }
  if (goesOut)
    inward = choose(b, goesOut, AddIOp::create(b, inward, unit), inward);
  Value result = UIToFPOp::create(b, type, inward);
  result = choose(b, isNegative, NegFOp::create(b, result), result);
  return to.isF16() ? narrowFloat(b, result, to, mode) : result;
}

Value convert(Builder &b, Value x, Type from, Type to, RoundMode mode) {
  if (from == to)
    return x;
  Type type = shapedLike(x, registerTypeOf(to));
  if (to.isInteger(1))
    return from.isFloat()
               ? CmpFOp::create(b, CmpFPredicate::UNE, x, zeroLike(b, x))
               : compare(b, CmpIPredicate::ne, x, 0);
  if (from.isInteger(1))
    return to.isFloat() ? Value(UIToFPOp::create(b, type, x))
                        : ExtUIOp::create(b, type, x);
  if (from.isFloat())
    return to.isFloat() ? convertFloat(b, x, from, to, mode)
                        : floatToInteger(b, x, to, mode);
  if (to.isFloat())
    return integerToFloat(b, x, to, mode);
  unsigned width = to.getIntOrFloatBitWidth();
  if (width > widthOf(x))
    return ExtSIOp::create(b, type, x);
  x = MinSIOp::create(b, x, integerLike(b, x, llvm::maxIntN(width)));
  x = MaxSIOp::create(b, x, integerLike(b, x, llvm::minIntN(width)));
  return TruncIOp::create(b, type, x);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

template <typename FloatOp, typename IntegerOp>
static Value binary(Builder &b, Value x, Value y) {
  if (isFloat(x))
    return FloatOp::create(b, x, y);
  return IntegerOp::create(b, x, y);
}

Value rectify(Builder &b, Value x) {
  return binary<MaximumFOp, MaxSIOp>(b, x, zeroLike(b, x));
}

Value combine(Builder &b, ReduceKind kind, Value lhs, Value rhs) {
  if (kind == ReduceKind::Sum)
    return binary<AddFOp, AddIOp>(b, lhs, rhs);
  if (kind == ReduceKind::Prod)
    return binary<MulFOp, MulIOp>(b, lhs, rhs);
  bool isMax = kind == ReduceKind::Max;
  if (widthOf(lhs) == 1)
    return isMax ? Value(OrIOp::create(b, lhs, rhs))
                 : AndIOp::create(b, lhs, rhs);
  if (!isFloat(lhs))
    return isMax ? Value(MaxSIOp::create(b, lhs, rhs))
                 : MinSIOp::create(b, lhs, rhs);
  // Either zero may win, which halves the cost of `maximumf` on x86.
  Value wins = CmpFOp::create(
      b, isMax ? CmpFPredicate::OGT : CmpFPredicate::OLT, rhs, lhs);
  return choose(b, isNaN(b, rhs), rhs, choose(b, wins, rhs, lhs));
}

/// Never traps: a zero divisor gives zero, and the least number over -1 wraps.
template <typename Op>
static Value divide(Builder &b, Value x, Value y) {
  constexpr bool isSigned =
      !llvm::is_one_of<Op, DivUIOp, RemUIOp, CeilDivUIOp>::value;
  Value isZero = compare(b, CmpIPredicate::eq, y, 0), isUnsafe = isZero;
  if (isSigned)
    isUnsafe =
        OrIOp::create(b, isUnsafe,
                      AndIOp::create(b, compare(b, CmpIPredicate::eq, y, -1),
                                     compare(b, CmpIPredicate::eq, x,
                                             llvm::minIntN(widthOf(x)))));
  return Op::create(b, choose(b, isZero, y, x),
                    choose(b, isUnsafe, integerLike(b, y, 1), y));
}

/// A count of the width or more shifts every bit out.
template <typename Op>
static Value shift(Builder &b, Value x, Value count) {
  Value most = integerLike(b, x, widthOf(x) - 1);
  Value shifted = Op::create(b, x, MinUIOp::create(b, count, most));
  if (std::is_same_v<Op, ShRSIOp>)
    return shifted;
  return choose(b, CmpIOp::create(b, CmpIPredicate::ugt, count, most),
                zeroLike(b, x), shifted);
}

static Value integerPower(Builder &b, Value base, Value exponent) {
  // Only 1 and -1 survive a negative exponent, and for those only its parity
  // matters, so its bits can be used as they are.
  auto index = [&](int64_t n) -> Value {
    return ConstantIndexOp::create(b, n);
  };
  Value one = integerLike(b, base, 1), zero = zeroLike(b, base);
  auto loop = scf::ForOp::create(b, index(0), index(widthOf(base) - 1),
                                 index(1), ValueRange{one, base, exponent});
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    Value result = loop.getRegionIterArg(0), square = loop.getRegionIterArg(1);
    Value bits = loop.getRegionIterArg(2);
    Value isSet =
        compare(b, CmpIPredicate::ne, AndIOp::create(b, bits, one), 0);
    scf::YieldOp::create(
        b,
        ValueRange{choose(b, isSet, MulIOp::create(b, result, square), result),
                   MulIOp::create(b, square, square),
                   ShRUIOp::create(b, bits, one)});
  }
  Value vanishes = AndIOp::create(
      b, compare(b, CmpIPredicate::slt, exponent, 0),
      compare(b, CmpIPredicate::ne, math::AbsIOp::create(b, base), 1));
  return choose(b, vanishes, zero, loop.getResult(0));
}

static Value compare(Builder &b, asctile::CompareMode mode, Value x, Value y) {
  using F = CmpFPredicate;
  using I = CmpIPredicate;
  // In the order of `CompareMode`.
  constexpr F kFloat[] = {F::OLT, F::OGT, F::OEQ, F::OLE, F::OGE, F::ONE};
  constexpr I kSigned[] = {I::slt, I::sgt, I::eq, I::sle, I::sge, I::ne};
  constexpr I kBoolean[] = {I::ult, I::ugt, I::eq, I::ule, I::uge, I::ne};
  auto index = static_cast<size_t>(mode);
  if (isFloat(x))
    return CmpFOp::create(b, kFloat[index], x, y);
  return CmpIOp::create(b, (widthOf(x) == 1 ? kBoolean : kSigned)[index], x, y);
}

/// Every processor has a fused multiply-add of f32.
static formula::Formula formulaOf(Operation *op) {
  bool isF32 = getElementTypeOrSelf(op->getResult(0)).isF32();
  return isF32 && isa<math::FmaOp>(op) ? nullptr : formula::formulaOf(op);
}

int64_t costOf(Operation *op) {
  using enum asctile::Accuracy;
  if (isa<DivFOp, DivSIOp, RemSIOp, FloorDivSIOp, asctile::DivSOp>(op))
    return 8;
  if (asctile::hasAccuracy(op, Close) || isa<math::SqrtOp>(op))
    return 16;
  return formulaOf(op) && !asctile::hasAccuracy(op, Exact) ? 64 : 1;
}

/// The result of an arithmetic op before it is rounded to f16 or bf16.
static Value computeUnrounded(Builder &b, Operation *op, ValueRange operands,
                              Type element) {
  using namespace asctile;
  if (formula::Formula build = formulaOf(op)) {
    TileBuilder here(op);
    here.restoreInsertionPoint(b.saveInsertionPoint());
    auto wrap = [&](Value operand) { return formula::Expr(here, operand); };
    return build(llvm::map_to_vector<3>(operands, wrap)).value;
  }
  Value x = operands.front(), y = operands.back();
  auto difference = [&] {
    return roundTo(b, SubFOp::create(b, x, y), element);
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](AddSOp) { return binary<AddFOp, AddIOp>(b, x, y); })
      .Case([&](SubSOp) { return binary<SubFOp, SubIOp>(b, x, y); })
      .Case([&](MulSOp) { return binary<MulFOp, MulIOp>(b, x, y); })
      .Case([&](MinSOp) { return binary<MinimumFOp, MinSIOp>(b, x, y); })
      .Case([&](MaxSOp) { return binary<MaximumFOp, MaxSIOp>(b, x, y); })
      .Case([&](ReluOp) { return rectify(b, x); })
      .Case([&](DivSOp) {
        return isFloat(x) ? DivFOp::create(b, x, y) : divide<DivSIOp>(b, x, y);
      })
      .Case<DivSIOp, DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp,
            FloorDivSIOp>(
          [&](auto typed) { return divide<decltype(typed)>(b, x, y); })
      .Case<ShLIOp, ShRSIOp, ShRUIOp>(
          [&](auto typed) { return shift<decltype(typed)>(b, x, y); })
      .Case([&](ShLSOp) { return shift<ShLIOp>(b, x, y); })
      .Case([&](ShRSOp) { return shift<ShRSIOp>(b, x, y); })
      .Case([&](LeakyReluOp) {
        return choose(b, compare(b, CompareMode::LT, x, zeroLike(b, x)),
                      binary<MulFOp, MulIOp>(b, x, y), x);
      })
      .Case([&](BitwiseNotOp) {
        return XOrIOp::create(b, x, integerLike(b, x, -1));
      })
      .Case([&](PowerOp) {
        return isFloat(x) ? math::PowFOp::create(b, x, y)
                          : integerPower(b, x, y);
      })
      .Case(
          [&](FusedAbsSubOp) { return math::AbsFOp::create(b, difference()); })
      .Case([&](FusedExpSubOp) { return math::ExpOp::create(b, difference()); })
      .Case<CmpOp, CmpSOp>(
          [&](auto typed) { return compare(b, typed.getMode(), x, y); })
      .Default([&](Operation *) {
        Operation *copy = b.insert(op->cloneWithoutRegions());
        copy->setOperands(operands);
        copy->getResult(0).setType(shapedLike(x, registerTypeOf(element)));
        return copy->getResult(0);
      });
}

Value compute(Builder &b, Operation *op, ValueRange operands) {
  Value x = operands.front();
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (auto cast = dyn_cast<asctile::CastOp>(op))
    return convert(b, x, from, to, cast.getResolvedMode());
  if (isa<ExtFOp, TruncFOp>(op) ||
      (isa<SIToFPOp, FPToSIOp>(op) && !from.isInteger(1) && !to.isInteger(1)))
    return convert(b, x, from, to,
                   isa<FPToSIOp>(op) ? RoundMode::Trunc : RoundMode::Rint);
  if (isa<FPToUIOp>(op))
    return floatToUnsigned(b, x, to);
  if (isa<BitcastOp>(op))
    return from == to ? x : fromBits(b, toBits(b, x, from), to);
  if (isa<asctile::SelectOp, arith::SelectOp>(op))
    return choose(b, x, operands[1], operands[2]);
  Value result = computeUnrounded(b, op, operands, to);
  return asctile::hasAccuracy(op, asctile::Accuracy::Exact)
             ? result
             : roundTo(b, result, to);
}

} // namespace tilewright::native
