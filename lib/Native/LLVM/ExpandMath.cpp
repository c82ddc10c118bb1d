// Replaces f32 math functions by arithmetic that has no branch, table or call.
//
// Coefficients are listed from the lowest power up. Unless a comment says
// Taylor, they are minimax fits on the interval named, rounded to f32 one by
// one.

#include "Analysis/BoundsAnalysis.h"
#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numbers>

#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace mlir::arith;
using std::numbers::ln2, std::numbers::log2e, std::numbers::pi;

namespace tilewright::native {

namespace {

/// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
constexpr double kExp[] = {0.49999994, 0.16666521, 0.041668277, 0.008368687,
                           0.0013819824};
/// (2^r - 1) / r for |r| <= 1/2.
constexpr double kExp2[] = {0.6931472,    0.24022649,   0.055503674,
                            0.0096183065, 0.0013387396, 0.00015384087};
/// (log(1 + f) - f) / f^2 for 1 + f between sqrt(1/2) and sqrt(2).
constexpr double kLog[] = {-0.49999988, 0.33333322,  -0.25001547,
                           0.20002459,  -0.16610755, 0.14171007,
                           -0.13216098, 0.1296984,   -0.07773324};
/// log2(erfc(x)) / x for x from 0 to 4.
constexpr double kErf[] = {-1.627907,     -0.9184447,    -0.14832157,
                           0.02785221,    -0.0002651112, -0.0018281672,
                           0.00055735384, -5.9753846e-05};
/// (tanh(x) / x - 1) / x^2, in x^2, for |x| <= 5/8.
constexpr double kTanh[] = {-0.33333284, 0.13331486, -0.053743172, 0.020649709,
                            -0.005716203};
/// (asin(x) / x - 1) / x^2, in x^2, for |x| <= 1/2.
constexpr double kAsin[] = {0.1666666,  0.075005196, 0.04451414,
                            0.03183035, 0.0143557,   0.037629712};
/// 1 / (2 pi) in pieces of 28 bits, whose products with an f32 are exact in
/// f64.
constexpr double kInverseTurn[] = {
    0x1.45f306cp-3,   0x1.c9c882ap-31, 0x1.4fe13a8p-61, 0x1.f47d4dp-88,
    0x1.bb81b6cp-115, 0x1.4acc9ep-145, 0x1.0e4107cp-172};

constexpr double kLn2High = 0x1.62e4p-1, kLn2Low = ln2 - kLn2High;
/// Adding this rounds an f32 to an integer, and leaves that in the low bits.
constexpr double kRounder = 0x1.8p23;
constexpr int64_t kRounderBits = 0x4b400000, kOneBits = 0x3f800000;
constexpr int64_t kMantissaBits = 23;

/// Taylor coefficients: sign^k / (first + step * k)!.
SmallVector<double> inverseFactorials(int first, int step, int count,
                                      int sign) {
  SmallVector<double> terms;
  for (int k = 0; k < count; ++k)
    terms.push_back(std::pow(sign, k) / std::tgamma(first + step * k + 1));
  return terms;
}

/// A value, or a constant that takes the type of what it is combined with.
struct Real {
  Real(Value value) : value(value) {}
  Real(double number) : number(number) {}
  Value value;
  double number = 0;
};

class Expander {
public:
  Expander(Operation *op, bool hasScale)
      : b(op->getLoc(), op), hasScale(hasScale) {}

  /// exp(x) * 2^bias, with no overflow on the way.
  Value exp(Value x, int64_t bias = 0);
  Value exp2(Value x);
  Value log(Value x, bool isBinary);
  Value log10(Value x);
  Value pow(Value x, Value y);
  Value erf(Value x);
  Value tanh(Value x);
  Value sinh(Value x);
  Value cosh(Value x);
  Value asin(Value x);
  Value acos(Value x);
  Value rsqrt(Value x) {
    return div(1.0, math::SqrtOp::create(b, x).getResult());
  }
  Value trigonometric(Operation *op, Value x);

private:
  Value resolve(Real real, Value other) {
    return real.value ? real.value : realLike(b, other, real.number);
  }
  template <typename Op>
  Value apply(Real x, Real y) {
    Value lhs = resolve(x, y.value), rhs = resolve(y, lhs);
    return Op::create(b, lhs, rhs);
  }
  template <typename Op>
  Value onBits(Value x, int64_t y) {
    return Op::create(b, x, integerLike(b, x, y));
  }
  Value add(Real x, Real y) { return apply<AddFOp>(x, y); }
  Value sub(Real x, Real y) { return apply<SubFOp>(x, y); }
  Value mul(Real x, Real y) { return apply<MulFOp>(x, y); }
  Value div(Real x, Real y) { return apply<DivFOp>(x, y); }
  Value fma(Value x, Real y, Real z) {
    Value factor = resolve(y, x), addend = resolve(z, x);
    return math::FmaOp::create(b, x, factor, addend);
  }
  Value abs(Value x) { return math::AbsFOp::create(b, x); }
  Value negate(Value x) { return NegFOp::create(b, x); }
  Value nearest(Value x) { return math::RoundEvenOp::create(b, x); }
  Value withSignOf(Value x, Value sign) {
    return math::CopySignOp::create(b, x, sign);
  }
  Value test(CmpFPredicate predicate, Value x, Real y) {
    return CmpFOp::create(b, predicate, x, resolve(y, x));
  }
  Value less(Value x, Real y) { return test(CmpFPredicate::OLT, x, y); }
  Value greater(Value x, Real y) { return test(CmpFPredicate::OGT, x, y); }
  Value equal(Value x, Real y) { return test(CmpFPredicate::OEQ, x, y); }
  Value choose(Value condition, Real ifTrue, Value ifFalse) {
    return SelectOp::create(b, condition, resolve(ifTrue, ifFalse), ifFalse);
  }
  /// These two pass NaN on.
  Value atMost(Value x, double limit) {
    return choose(greater(x, limit), limit, x);
  }
  Value atLeast(Value x, double limit) {
    return choose(less(x, limit), limit, x);
  }
  Value toBits(Value x) {
    return BitcastOp::create(
        b, shapedLike(x, b.getIntegerType(widthOf(x.getType()))), x);
  }
  Value fromBits(Value bits, Value other) {
    return BitcastOp::create(b, other.getType(), bits);
  }
  Value widen(Value x) {
    return ExtFOp::create(b, shapedLike(x, b.getF64Type()), x);
  }
  Value narrow(Value x) {
    return TruncFOp::create(b, shapedLike(x, b.getF32Type()), x);
  }
  Value polynomial(Value x, ArrayRef<double> coefficients) {
    Value sum = resolve(coefficients.back(), x);
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, x, coefficient);
    return sum;
  }
  /// x + x^3 * P(x^2).
  Value oddSeries(Value x, Value square, ArrayRef<double> coefficients) {
    return fma(mul(x, square), polynomial(square, coefficients), x);
  }

  Value scale(Value x, Value rounded, int64_t bias);
  std::pair<Value, Value> splitExponent(Value x);
  Value withLogLimits(Value x, Value result);
  std::pair<Value, Value> reduceAsin(Value x);

  ImplicitLocOpBuilder b;
  bool hasScale;
};

/// x * 2^(n + bias), where `rounded` is n + kRounder.
Value Expander::scale(Value x, Value rounded, int64_t bias) {
  Value n = onBits<SubIOp>(toBits(rounded), kRounderBits - bias);
  if (hasScale && isa<VectorType>(x.getType()))
    return LLVM::CallIntrinsicOp::create(b, x.getType(),
                                         b.getStringAttr("llvm.ldexp"), {x, n})
        .getResult(0);
  // In two steps, since 2^n itself may not be an f32.
  Value half = onBits<ShRSIOp>(n, 1);
  for (Value part : {half, Value(SubIOp::create(b, n, half))})
    x = mul(x, fromBits(onBits<AddIOp>(onBits<ShLIOp>(part, kMantissaBits),
                                       kOneBits),
                        x));
  return x;
}

Value Expander::exp(Value x, int64_t bias) {
  x = atLeast(atMost(x, 90), -104);
  Value rounded = fma(x, log2e, kRounder), n = sub(rounded, kRounder);
  Value r = fma(n, -kLn2Low, fma(n, -kLn2High, x));
  return scale(fma(fma(polynomial(r, kExp), r, 1.0), r, 1.0), rounded, bias);
}

Value Expander::exp2(Value x) {
  x = atLeast(atMost(x, 129), -151);
  Value rounded = add(x, kRounder), r = sub(x, sub(rounded, kRounder));
  return scale(fma(polynomial(r, kExp2), r, 1.0), rounded, 0);
}

/// A positive x as 2^e * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
std::pair<Value, Value> Expander::splitExponent(Value x) {
  constexpr int64_t kRootHalfBits = 0x3f3504f3;
  Value isSubnormal = less(x, 0x1p-126);
  Value bits = toBits(choose(isSubnormal, mul(x, 0x1p23), x));
  Value exponent =
      onBits<ShRSIOp>(onBits<SubIOp>(bits, kRootHalfBits), kMantissaBits);
  Value mantissa =
      SubIOp::create(b, bits, onBits<ShLIOp>(exponent, kMantissaBits));
  Value e = SIToFPOp::create(b, x.getType(), exponent);
  return {choose(isSubnormal, sub(e, 23.0), e),
          sub(fromBits(mantissa, x), 1.0)};
}

Value Expander::withLogLimits(Value x, Value result) {
  result = choose(equal(x, INFINITY), INFINITY, result);
  result = choose(equal(x, 0.0), -INFINITY, result);
  return choose(test(CmpFPredicate::ULT, x, 0.0), NAN, result);
}

Value Expander::log(Value x, bool isBinary) {
  auto [e, f] = splitExponent(x);
  Value tail = mul(mul(f, f), polynomial(f, kLog));
  return withLogLimits(
      x, isBinary ? fma(add(f, tail), log2e, e)
                  : fma(e, kLn2High, add(f, fma(e, kLn2Low, tail))));
}

Value Expander::log10(Value x) {
  constexpr double kLog10e = std::numbers::log10e;
  constexpr double kHigh = 0x1.344p-2, kLow = ln2 * kLog10e - kHigh;
  auto [e, f] = splitExponent(x);
  Value ofMantissa = fma(mul(f, f), polynomial(f, kLog), f);
  return withLogLimits(x,
                       fma(e, kHigh, fma(ofMantissa, kLog10e, mul(e, kLow))));
}

/// In f64, because y magnifies the error of the logarithm.
Value Expander::pow(Value x, Value y) {
  Value size = abs(x);
  auto [e, f] = splitExponent(size);
  Value s = div(widen(f), add(widen(f), 2.0));
  // Taylor: log(1 + f) = 2 atanh(s).
  Value atanh = oddSeries(s, mul(s, s),
                          {1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13});
  Value power =
      mul(widen(y), withLogLimits(size, fma(atanh, 2 * log2e, widen(e))));
  power = atLeast(atMost(power, 200), -200);
  constexpr double kWideRounder = 0x1.8p52 + 1023;
  Value rounded = add(power, kWideRounder);
  Value r = mul(sub(power, sub(rounded, kWideRounder)), ln2);
  Value result = narrow(mul(polynomial(r, inverseFactorials(0, 1, 10, 1)),
                            fromBits(onBits<ShLIOp>(toBits(rounded), 52), r)));

  Value isWhole = equal(nearest(y), y), half = mul(y, 0.5);
  Value isOdd =
      AndIOp::create(b, isWhole, test(CmpFPredicate::ONE, nearest(half), half));
  result = choose(equal(size, 1.0),
                  choose(test(CmpFPredicate::UNO, y, y), y, size), result);
  result = choose(isOdd, withSignOf(result, x), result);
  Value isNegative = AndIOp::create(b, less(x, 0.0), greater(x, -INFINITY));
  result =
      choose(isNegative,
             SelectOp::create(b, isWhole, result, resolve(NAN, x)).getResult(),
             result);
  return choose(OrIOp::create(b, equal(y, 0.0), equal(x, 1.0)), 1.0, result);
}

/// erf = 1 - 2^t, arranged so that nothing cancels when t is small.
Value Expander::erf(Value x) {
  Value size = atMost(abs(x), 4), slope = polynomial(size, kErf);
  Value rounded = fma(size, slope, kRounder + 127);
  Value r = fma(size, slope, sub(kRounder + 127, rounded));
  Value power = fromBits(onBits<ShLIOp>(toBits(rounded), kMantissaBits), x);
  Value positive =
      fma(negate(mul(r, power)), polynomial(r, kExp2), sub(1.0, power));
  Value sign = onBits<AndIOp>(toBits(x), INT32_MIN);
  return fromBits(OrIOp::create(b, toBits(positive), sign), x);
}

Value Expander::tanh(Value x) {
  Value size = abs(x);
  Value large = sub(1.0, div(2.0, add(exp(add(size, size)), 1.0)));
  return withSignOf(
      choose(less(size, 0.625), oddSeries(size, mul(x, x), kTanh), large), x);
}

Value Expander::sinh(Value x) {
  Value size = abs(x), half = exp(size, -1);
  Value small = oddSeries(size, mul(x, x), inverseFactorials(3, 2, 5, 1));
  return withSignOf(choose(less(size, 1.0), small, sub(half, div(0.25, half))),
                    x);
}

Value Expander::cosh(Value x) {
  Value half = exp(abs(x), -1);
  return add(half, div(0.25, half));
}

/// Whether |x| > 1/2, and then asin(sqrt((1 - |x|) / 2)), or else asin(|x|).
std::pair<Value, Value> Expander::reduceAsin(Value x) {
  Value size = abs(x), isLarge = greater(size, 0.5);
  Value square = choose(isLarge, fma(size, -0.5, 0.5), mul(x, x));
  Value root = math::SqrtOp::create(b, square);
  return {isLarge, oddSeries(choose(isLarge, root, size), square, kAsin)};
}

Value Expander::asin(Value x) {
  auto [isLarge, angle] = reduceAsin(x);
  return withSignOf(choose(isLarge, fma(angle, -2.0, pi / 2), angle), x);
}

Value Expander::acos(Value x) {
  auto [isLarge, angle] = reduceAsin(x);
  Value large = choose(less(x, 0.0), fma(angle, -2.0, pi), add(angle, angle));
  return choose(isLarge, large, sub(pi / 2, withSignOf(angle, x)));
}

/// Whole turns drop out of each exact product, so any finite x is reduced
/// right.
Value Expander::trigonometric(Operation *op, Value x) {
  Value wide = widen(x), turns = resolve(0.0, wide);
  Value quarters = resolve(isa<math::CosOp>(op) ? 1.0 : 0.0, wide);
  for (double piece : kInverseTurn) {
    Value product = mul(wide, piece), fraction = sub(product, nearest(product));
    Value whole = nearest(mul(add(turns, fraction), 4.0));
    turns = add(fma(whole, -0.25, turns), fraction);
    quarters = add(quarters, whole);
  }
  Value r = mul(turns, 2 * pi), square = mul(r, r);
  Value sine =
      narrow(mul(r, polynomial(square, inverseFactorials(1, 2, 6, -1))));
  Value cosine = narrow(polynomial(square, inverseFactorials(0, 2, 6, -1)));
  Value count = narrow(quarters);
  count = fma(math::FloorOp::create(b, mul(count, 0.25)), -4.0, count);
  Value isOdd = equal(abs(sub(count, 2.0)), 1.0);
  Value result = choose(isOdd, cosine, sine);
  if (isa<math::TanOp>(op))
    result = div(result, choose(isOdd, negate(sine), cosine));
  else
    result = choose(greater(count, 1.5), negate(result), result);
  return isa<math::CosOp>(op) ? result : choose(equal(x, 0.0), x, result);
}

Value expand(Operation *op, bool hasScale) {
  Expander e(op, hasScale);
  Value x = op->getOperand(0);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return e.exp(x); })
      .Case([&](math::Exp2Op) { return e.exp2(x); })
      .Case([&](math::LogOp) { return e.log(x, /*isBinary=*/false); })
      .Case([&](math::Log2Op) { return e.log(x, /*isBinary=*/true); })
      .Case([&](math::Log10Op) { return e.log10(x); })
      .Case([&](math::PowFOp power) { return e.pow(x, power.getRhs()); })
      .Case([&](math::ErfOp) { return e.erf(x); })
      .Case([&](math::RsqrtOp) { return e.rsqrt(x); })
      .Case([&](math::TanhOp) { return e.tanh(x); })
      .Case([&](math::SinhOp) { return e.sinh(x); })
      .Case([&](math::CoshOp) { return e.cosh(x); })
      .Case([&](math::AsinOp) { return e.asin(x); })
      .Case([&](math::AcosOp) { return e.acos(x); })
      .Case<math::SinOp, math::CosOp, math::TanOp>(
          [&](auto) { return e.trigonometric(op, x); })
      .Default(Value());
}

bool isF32ScalarOrRow(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getRank() == 1 && vector.getElementType().isF32()
                : type.isF32();
}

} // namespace

TW_PASS(native, ExpandMathPass, func::FuncOp function) {
  function.walk([&](Operation *op) {
    if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
        !isF32ScalarOrRow(op->getResult(0).getType()))
      return;
    if (Value result = expand(op, hasScale)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
  return success();
}

} // namespace tilewright::native
