// The element-wise ops that every target builds from others, in the same way.
//
// No condition depends on a NaN that a formula makes on its way to a number,
// since the simulator's `check_nan` would take that for the kernel's.

#include "Transforms/Formulas.h"

#include "Target/ElementTypes.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using std::numbers::pi;

namespace tilewright::formula {
namespace {

/// (atan(x) / x - 1) / x^2, in x^2: a minimax fit for |x| <= 1.
constexpr double kAtan[] = {-0.33333153, 0.19993769,   -0.14211024,
                            0.10665893,  -0.075519934, 0.043209426,
                            -0.01636652, 0.0029203598};

/// Adds back what 1 + x loses, times 1 - x for the logarithm's slope.
Expr log1p(Expr x) {
  Expr small = atMost(x, 1), lost = small - (small + 1 - 1);
  return select(x == 0, x, mulAdd(lost, 1 - small, make<math::LogOp>(x + 1)));
}

Expr expm1(Expr x) {
  return select(abs(x) < 0.5, x * polynomial(x, inverseFactorials(1, 1, 8, 1)),
                make<math::ExpOp>(x) - 1);
}

/// The angle of a point in the first quadrant.
Expr angleOf(Expr rise, Expr run) {
  Expr isSteep = rise > run;
  Expr slope = select(isSteep, run, rise) / select(isSteep, rise, run);
  Expr angle = oddSeries(slope, slope * slope, kAtan);
  return select(isSteep, pi / 2 - angle, angle);
}

Expr atan2(Expr y, Expr x) {
  Expr rise = abs(y), run = abs(x);
  // Two zeros and two infinities have no quotient.
  Expr angle =
      select(rise == run, select(rise > 0, pi / 4, rise), angleOf(rise, run));
  Expr isLeft = withSignOf(Expr(1).like(x), x) < 0;
  return withSignOf(select(isLeft, pi - angle, angle), y);
}

/// Exact, in f32 or f64. With |x| = a * 2^i and |y| = m * 2^j, the remainder is
/// (a * 2^(i - j) mod m) * 2^j, and the power is raised by squaring, modulo m.
Expr fmod(Expr x, Expr y) {
  Type real = x.element(), whole = x.b->getIntegerType(x.width());
  int width = x.width(), fraction = real.isF64() ? 52 : 23;
  int bias = (1 << (width - fraction - 2)) - 1;
  auto exponentOf = [&](Expr v) { return atLeast(v.bits() >> fraction, 1); };
  auto significandOf = [&](Expr v, Expr exponent) {
    return v.bits() - ((exponent - 1) << fraction);
  };
  auto twoTo = [&](Expr n) { return ((n + bias) << fraction).asFloat(); };
  Expr size = abs(x), divisor = abs(y), i = exponentOf(size),
       j = exponentOf(divisor), gap = atLeast(i - j, 0);
  Expr modulus = atLeast(significandOf(divisor, j), 1);
  Expr inverse = 1 / modulus.to(real);

  // A quotient is estimated in floats. The residue is small, so integers that
  // wrap give it exactly; it may be negative, and a little past the modulus.
  auto subtract = [&](Expr n, Expr estimate) {
    return n - (estimate * inverse).to(whole) * modulus;
  };
  auto reduce = [&](Expr n) { return subtract(n, n.to(real)); };
  auto multiply = [&](Expr n, Expr other, Expr otherAsReal) {
    Expr own = n.value == other.value ? otherAsReal : n.to(real);
    return reduce(subtract(n * other, own * otherAsReal));
  };
  int squarings = llvm::Log2_32(2 * bias / width) + 1, mostRoot = width - 3;
  Expr root = atMost(gap >> squarings, mostRoot), start = twoTo(root);
  Expr power = reduce(subtract(start.to(whole), start));
  for (int step = 0; step < squarings; ++step)
    power = multiply(power, power, power.to(real));
  Expr rest = multiply(reduce(significandOf(size, i)), power, power.to(real));
  gap = gap - (root << squarings);
  for (int done = mostRoot << squarings; done < 2 * bias; done += fraction) {
    Expr part = atMost(gap, fraction), factor = twoTo(part);
    rest = multiply(rest, factor.to(whole), factor);
    gap = gap - part;
  }
  rest = rest - modulus;
  for (int step = 0; step < 3; ++step)
    rest = rest + ((rest >> (width - 1)) & modulus);
  // A divisor of zero gives NaN, and so does an infinite size.
  Expr unit = select(divisor > 0, (j << fraction).asFloat(), NAN);
  rest = rest.to(real) * std::exp2(-fraction) * unit + size * 0;
  return withSignOf(select(size < divisor, size, rest), x);
}

/// The rounded sum, and what rounding took from it.
std::pair<Expr, Expr> exactSum(Expr x, Expr y) {
  Expr sum = x + y, part = sum - x;
  return {sum, (x - (sum - part)) + (y - part)};
}

/// The neighbour whose last bit is set, if the sum is not exact. To round that
/// to fewer bits is to round the exact sum once.
Expr sumToOdd(Expr x, Expr y) {
  auto [sum, lost] = exactSum(x, y);
  Expr inward = sum.bits() + ((sum.bits() ^ lost.bits()) >> 31);
  return select(lost == 0, sum, (inward | 1).asFloat());
}

/// What rounding took from `product`. Products of 12-bit halves are exact.
Expr lostFrom(Expr product, Expr x, Expr y) {
  Expr x1 = (x.bits() & -4096).asFloat(), x0 = x - x1;
  Expr y1 = (y.bits() & -4096).asFloat(), y0 = y - y1;
  return x1 * y1 - product + x1 * y0 + x0 * y1 + x0 * y0;
}

/// x * y + z, rounded once to f32, or for narrow floats to odd.
Expr fma(Expr x, Expr y, Expr z, bool isNarrow) {
  // The scale keeps all parts of the product in range. An addend that it would
  // wipe out still decides a tie.
  Expr plain = x * y, size = abs(plain), one = Expr(1).like(x);
  Expr isTiny = (size < 0x1p-96) & (abs(x) < 0x1p60);
  Expr scale = select(size > 0x1p64, 0x1p-4, select(isTiny, 0x1p60, one));
  Expr factor = x * scale, product = factor * y, addend = z * scale;
  addend = select(addend == 0, z, addend);
  Expr sum = 0.0, result = 0.0;
  if (isNarrow) {
    result = sum = sumToOdd(product, addend);
  } else {
    auto [head, lost] = exactSum(product, addend);
    Expr tail = sumToOdd(lost, lostFrom(product, factor, y));
    sum = head + tail;
    // Beside the least normal number, a sum is rounded as a subnormal one.
    Expr least = scale * 0x1p-126;
    Expr pad = select(abs(sum) < least, withSignOf(least, sum), 0);
    auto [padded, rest] = exactSum(head, pad);
    result = withSignOf(abs(padded + sumToOdd(rest, tail) - pad), sum);
  }
  result = result * (0x7f000000 - scale.bits()).asFloat();

  // Zeros, infinities and NaN, where the product may have left the range.
  Expr isFinite = (abs(x) < INFINITY) & (abs(y) < INFINITY);
  Expr special = select(isFinite & (abs(z) == INFINITY), z, plain + z);
  special = select((z == 0) & ~((x == 0) | (y == 0)), plain, special);
  return select((abs(product) < 0x1p126) & (abs(addend) < 0x1p126),
                select(sum == 0, special, result), special);
}

} // namespace

Formula formulaOf(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isComputed(element) || (element.isF64() && !isa<arith::RemFOp>(op)))
    return nullptr;
  if (isa<math::FmaOp>(op) && !element.isF32())
    return [](Operands v) { return fma(v[0], v[1], v[2], /*isNarrow=*/true); };
  return llvm::StringSwitch<Formula>(op->getName().getStringRef())
      .Case("arith.remf", [](Operands v) { return fmod(v[0], v[1]); })
      .Case("math.log1p", [](Operands v) { return log1p(v[0]); })
      .Case("math.expm1", [](Operands v) { return expm1(v[0]); })
      .Case("math.atan",
            [](Operands v) { return withSignOf(angleOf(abs(v[0]), 1), v[0]); })
      .Case("math.atan2", [](Operands v) { return atan2(v[0], v[1]); })
      .Case(
          "math.fma",
          [](Operands v) { return fma(v[0], v[1], v[2], /*isNarrow=*/false); })
      .Case("math.isnan", [](Operands v) { return isNaN(v[0]); })
      .Case("math.isinf", [](Operands v) { return abs(v[0]) == INFINITY; })
      .Case("math.isfinite", [](Operands v) { return abs(v[0]) < INFINITY; })
      .Default(philoxFormulaOf(op));
}

/// From products of halves, none of which overflows.
Expr highProduct(Expr x, Expr y, bool isSigned) {
  int half = x.width() / 2;
  Expr mask = Expr(llvm::maxUIntN(half)).like(x);
  auto high = [&](Expr v) {
    return isSigned ? v >> half : make<arith::ShRUIOp>(v, half);
  };
  Expr x1 = high(x), x0 = x & mask, y1 = high(y), y0 = y & mask;
  Expr middle = x1 * y0 + make<arith::ShRUIOp>(x0 * y0, half);
  return x1 * y1 + high(middle) + high(x0 * y1 + (middle & mask));
}

} // namespace tilewright::formula
