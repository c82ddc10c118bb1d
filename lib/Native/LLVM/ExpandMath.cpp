// Replaces f32 math functions by arithmetic that has no branch, table or call.
//
// Coefficients are listed from the lowest power up. Unless a comment says
// Taylor, they are minimax fits on the interval named, rounded to f32 one by
// one.

#include "Support/Ops.h"
#include "Transforms/Expr.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numbers>

#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace tilewright::formula;
using std::numbers::ln2, std::numbers::log2e, std::numbers::log10e,
    std::numbers::pi;

namespace tilewright::native {

namespace {

/// exp(r) for |r| <= ln(2) / 2.
constexpr double kExp[] = {1,           1,           0.49999994,  0.16666521,
                           0.041668277, 0.008368687, 0.0013819824};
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
constexpr int kRounderBits = 0x4b400000, kOneBits = 0x3f800000;
constexpr int kMantissaBits = 23;

/// The functions that end in a product with a power of two.
struct Exponentials {
  bool hasScale;

  /// x * 2^(n + bias), where `rounded` is n + kRounder.
  Expr scale(Expr x, Expr rounded, int bias) const {
    Expr n = rounded.bits() - (kRounderBits - bias);
    if (hasScale && isa<VectorType>(x.value.getType()))
      return {*x.b, LLVM::CallIntrinsicOp::create(
                        *x.b, x.value.getType(),
                        x.b->getStringAttr("llvm.ldexp"), {x.value, n.value})
                        .getResult(0)};
    // In two steps, since 2^n itself may not be an f32.
    Expr half = n >> 1;
    for (Expr part : {half, n - half})
      x = x * ((part << kMantissaBits) + kOneBits).asFloat();
    return x;
  }

  /// exp(x) * 2^bias, with no overflow on the way.
  Expr exp(Expr x, int bias = 0) const {
    x = atLeast(atMost(x, 90), -104);
    Expr rounded = mulAdd(x, log2e, kRounder), n = rounded - kRounder;
    Expr r = mulAdd(n, -kLn2Low, mulAdd(n, -kLn2High, x));
    return scale(polynomial(r, kExp), rounded, bias);
  }

  Expr exp2(Expr x) const {
    x = atLeast(atMost(x, 129), -151);
    Expr rounded = x + kRounder, r = x - (rounded - kRounder);
    return scale(mulAdd(polynomial(r, kExp2), r, 1), rounded, 0);
  }

  Expr tanh(Expr x) const {
    Expr size = abs(x), large = 1 - 2 / (exp(size + size) + 1);
    return withSignOf(
        select(size < 0.625, oddSeries(size, x * x, kTanh), large), x);
  }

  Expr sinh(Expr x) const {
    Expr size = abs(x), half = exp(size, -1);
    Expr small = oddSeries(size, x * x, inverseFactorials(3, 2, 5, 1));
    return withSignOf(select(size < 1, small, half - 0.25 / half), x);
  }

  Expr cosh(Expr x) const {
    Expr half = exp(abs(x), -1);
    return half + 0.25 / half;
  }
};

Expr nearest(Expr x) { return make<math::RoundEvenOp>(x); }
Expr widen(Expr x) { return x.to(x.b->getF64Type()); }
Expr narrow(Expr x) { return x.to(x.b->getF32Type()); }

/// A positive x as 2^e * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
std::pair<Expr, Expr> splitExponent(Expr x) {
  constexpr int kRootHalfBits = 0x3f3504f3;
  Expr isSubnormal = x < 0x1p-126;
  Expr bits = select(isSubnormal, x * 0x1p23, x).bits();
  Expr exponent = (bits - kRootHalfBits) >> kMantissaBits;
  Expr mantissa = bits - (exponent << kMantissaBits), e = narrow(exponent);
  return {select(isSubnormal, e - 23, e), mantissa.asFloat() - 1};
}

Expr withLogLimits(Expr x, Expr result) {
  result = select(x == INFINITY, INFINITY, result);
  return select(x == 0, -INFINITY, select(x > 0, result, NAN));
}

Expr log(Expr x, bool isBinary) {
  auto [e, f] = splitExponent(x);
  Expr tail = f * f * polynomial(f, kLog);
  return withLogLimits(
      x, isBinary ? mulAdd(f + tail, log2e, e)
                  : mulAdd(e, kLn2High, f + mulAdd(e, kLn2Low, tail)));
}

Expr log10(Expr x) {
  constexpr double kHigh = 0x1.344p-2, kLow = ln2 * log10e - kHigh;
  auto [e, f] = splitExponent(x);
  Expr ofMantissa = mulAdd(f * f, polynomial(f, kLog), f);
  return withLogLimits(x,
                       mulAdd(e, kHigh, mulAdd(ofMantissa, log10e, e * kLow)));
}

/// In f64, because y magnifies the error of the logarithm.
Expr pow(Expr x, Expr y) {
  Expr size = abs(x);
  auto [e, f] = splitExponent(size);
  Expr s = widen(f) / (widen(f) + 2);
  // Taylor: log(1 + f) = 2 atanh(s).
  Expr atanh =
      oddSeries(s, s * s, {1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13});
  Expr power =
      widen(y) * withLogLimits(size, mulAdd(atanh, 2 * log2e, widen(e)));
  power = atLeast(atMost(power, 200), -200);
  constexpr double kWideRounder = 0x1.8p52 + 1023;
  Expr rounded = power + kWideRounder;
  Expr r = (power - (rounded - kWideRounder)) * ln2;
  Expr result = narrow(polynomial(r, inverseFactorials(0, 1, 10, 1)) *
                       (rounded.bits() << 52).asFloat());

  Expr isWhole = nearest(y) == y, half = y * 0.5;
  result = select(size == 1, select(isNaN(y), y, size), result);
  result =
      select(isWhole & ~(nearest(half) == half), withSignOf(result, x), result);
  result = select((x < 0) & (x > -INFINITY) & ~isWhole, NAN, result);
  return select((y == 0) | (x == 1), 1, result);
}

/// erf = 1 - 2^t, arranged so that nothing cancels when t is small.
Expr erf(Expr x) {
  Expr size = atMost(abs(x), 4), slope = polynomial(size, kErf);
  Expr rounded = mulAdd(size, slope, kRounder + 127);
  Expr r = mulAdd(size, slope, kRounder + 127 - rounded);
  Expr power = (rounded.bits() << kMantissaBits).asFloat();
  return withSignOf(mulAdd(-(r * power), polynomial(r, kExp2), 1 - power), x);
}

/// Whether |x| > 1/2, and then asin(sqrt((1 - |x|) / 2)), or else asin(|x|).
std::pair<Expr, Expr> reduceAsin(Expr x) {
  Expr size = abs(x), isLarge = size > 0.5;
  Expr square = select(isLarge, mulAdd(size, -0.5, 0.5), x * x);
  Expr root = make<math::SqrtOp>(square);
  return {isLarge, oddSeries(select(isLarge, root, size), square, kAsin)};
}

Expr asin(Expr x) {
  auto [isLarge, angle] = reduceAsin(x);
  return withSignOf(select(isLarge, mulAdd(angle, -2, pi / 2), angle), x);
}

Expr acos(Expr x) {
  auto [isLarge, angle] = reduceAsin(x);
  Expr large = select(x < 0, mulAdd(angle, -2, pi), angle + angle);
  return select(isLarge, large, pi / 2 - withSignOf(angle, x));
}

/// Whole turns drop out of each exact product, so any finite x is reduced
/// right.
Expr trigonometric(Operation *op, Expr x) {
  Expr wide = widen(x), turns = 0.0, quarters = isa<math::CosOp>(op) ? 1 : 0;
  for (double piece : kInverseTurn) {
    Expr product = wide * piece, fraction = product - nearest(product);
    Expr whole = nearest((turns + fraction) * 4);
    turns = mulAdd(whole, -0.25, turns) + fraction;
    quarters = quarters + whole;
  }
  Expr r = turns * (2 * pi), square = r * r;
  Expr sine = narrow(r * polynomial(square, inverseFactorials(1, 2, 6, -1)));
  Expr cosine = narrow(polynomial(square, inverseFactorials(0, 2, 6, -1)));
  Expr count = narrow(quarters);
  count = mulAdd(make<math::FloorOp>(count * 0.25), -4, count);
  Expr isOdd = abs(count - 2) == 1, result = select(isOdd, cosine, sine);
  if (isa<math::TanOp>(op))
    result = result / select(isOdd, -sine, cosine);
  else
    result = select(count > 1.5, -result, result);
  return isa<math::CosOp>(op) ? result : select(x == 0, x, result);
}

Value expand(Operation *op, Exponentials e) {
  asctile::TileBuilder b(op);
  Expr x(b, op->getOperand(0));
  return llvm::TypeSwitch<Operation *, Expr>(op)
      .Case([&](math::ExpOp) { return e.exp(x); })
      .Case([&](math::Exp2Op) { return e.exp2(x); })
      .Case([&](math::LogOp) { return log(x, /*isBinary=*/false); })
      .Case([&](math::Log2Op) { return log(x, /*isBinary=*/true); })
      .Case([&](math::Log10Op) { return log10(x); })
      .Case([&](math::PowFOp power) { return pow(x, {b, power.getRhs()}); })
      .Case([&](math::ErfOp) { return erf(x); })
      .Case([&](math::RsqrtOp) { return 1 / make<math::SqrtOp>(x); })
      .Case([&](math::TanhOp) { return e.tanh(x); })
      .Case([&](math::SinhOp) { return e.sinh(x); })
      .Case([&](math::CoshOp) { return e.cosh(x); })
      .Case([&](math::AsinOp) { return asin(x); })
      .Case([&](math::AcosOp) { return acos(x); })
      .Case<math::SinOp, math::CosOp, math::TanOp>(
          [&](auto) { return trigonometric(op, x); })
      .Default(Expr(b, Value()))
      .value;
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
    if (Value result = expand(op, {hasScale}))
      replace(op, result);
  });
  return success();
}

} // namespace tilewright::native
