// The range and alignment of an integer, and arithmetic on them.

#include "Analysis/Bounds.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

using namespace tilewright;

using Wide = __int128;

/// The part of a divisor that survives wrapping and masking.
static uint64_t powerOfTwoIn(uint64_t divisor) { return divisor & -divisor; }

/// The bounds of a result of `a` and `b` whose extremes are among `values`.
static Bounds spanning(Bounds a, Bounds b, std::initializer_list<Wide> values,
                       uint64_t divisor = 1) {
  auto [least, most] = std::minmax(values);
  auto low = int64_t(std::clamp<Wide>(least, INT64_MIN, INT64_MAX));
  auto high = int64_t(std::clamp<Wide>(most, INT64_MIN, INT64_MAX));
  return {low, high,
          least == most && low == least ? Bounds::exactly(low).divisor
                                        : divisor,
          a.assumesNoOverflow || b.assumesNoOverflow || low != least ||
              high != most};
}

static uint64_t commonDivisor(Bounds a, Bounds b) {
  return std::gcd(a.divisor, b.divisor);
}

static bool areNatural(Bounds a, Bounds b) { return a.low >= 0 && b.low >= 0; }

Bounds Bounds::exactly(int64_t number) {
  return {number, number, llvm::AbsoluteValue(number)};
}

Bounds Bounds::any(unsigned width) {
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

bool Bounds::fits(unsigned width) const {
  return !assumesNoOverflow && llvm::isIntN(width, low) &&
         llvm::isIntN(width, high);
}

Bounds Bounds::wrapTo(unsigned width) const {
  Bounds all = any(width);
  return fits(width) ? *this : Bounds{all.low, all.high, powerOfTwoIn(divisor)};
}

Bounds Bounds::clampTo(unsigned width) const {
  Bounds all = any(width);
  if (low > all.high || high < all.low)
    return wrapTo(width);
  return {std::max(low, all.low), std::min(high, all.high), divisor,
          !fits(width)};
}

Bounds Bounds::add(Bounds a, Bounds b) {
  return spanning(a, b, {Wide(a.low) + b.low, Wide(a.high) + b.high},
                  commonDivisor(a, b));
}

Bounds Bounds::subtract(Bounds a, Bounds b) {
  return spanning(a, b, {Wide(a.low) - b.high, Wide(a.high) - b.low},
                  commonDivisor(a, b));
}

Bounds Bounds::multiply(Bounds a, Bounds b) {
  uint64_t divisor = 0;
  if (__builtin_mul_overflow(a.divisor, b.divisor, &divisor))
    divisor = std::max(a.divisor, b.divisor);
  return spanning(a, b,
                  {Wide(a.low) * b.low, Wide(a.low) * b.high,
                   Wide(a.high) * b.low, Wide(a.high) * b.high},
                  divisor);
}

Bounds Bounds::divide(Bounds a, Bounds b) {
  if (b.low > 0 || b.high < 0)
    return spanning(a, b,
                    {Wide(a.low) / b.low, Wide(a.low) / b.high,
                     Wide(a.high) / b.low, Wide(a.high) / b.high},
                    b.isConstant() && b.low > 0 && a.isMultipleOf(b.low)
                        ? a.divisor / b.low
                        : 1);
  Wide least = b.low < 0 ? -1 : 0, most = b.high > 0 ? 1 : 0;
  return spanning(
      a, b, {a.low * least, a.high * least, a.low * most, a.high * most, 0});
}

Bounds Bounds::divideDown(Bounds a, Bounds b) {
  return areNatural(a, b) ? divide(a, b) : add(divide(a, b), {-1, 0});
}

Bounds Bounds::divideUp(Bounds a, Bounds b) {
  if (!areNatural(a, b))
    return add(divide(a, b), {0, 1});
  auto up = [](Wide x, Wide y) { return (x + y - 1) / y; };
  return spanning(a, b,
                  {b.low > 0 ? up(a.low, b.high) : 0,
                   up(a.high, std::max<int64_t>(b.low, 1))});
}

Bounds Bounds::divideUnsigned(Bounds a, Bounds b) {
  return areNatural(a, b) ? divide(a, b) : Bounds();
}

Bounds Bounds::remainder(Bounds a, Bounds b) {
  if (b.isConstant() && b.low != 0 && a.isConstant())
    return spanning(a, b, {Wide(a.low) % b.low});
  if (b.isConstant() && b.low > 0 && a.isMultipleOf(b.low))
    return spanning(a, b, {0});
  Wide most = std::max({-Wide(b.low), Wide(b.high), Wide(1)}) - 1;
  return spanning(
      a, b,
      {std::clamp<Wide>(a.low, -most, 0), std::clamp<Wide>(a.high, 0, most)},
      commonDivisor(a, b));
}

Bounds Bounds::remainderUnsigned(Bounds a, Bounds b) {
  return b.low < 0 ? Bounds() : remainder(a.low < 0 ? Bounds{0} : a, b);
}

Bounds Bounds::shiftLeft(Bounds a, Bounds count) {
  if (count.low < 0 || count.high > 62)
    return {INT64_MIN, INT64_MAX, powerOfTwoIn(a.divisor), true};
  int64_t least = int64_t{1} << count.low;
  return multiply(a, {least, int64_t{1} << count.high, uint64_t(least),
                      count.assumesNoOverflow});
}

Bounds Bounds::shiftRight(Bounds a, Bounds count) {
  int64_t least = std::clamp<int64_t>(count.low, 0, 63);
  int64_t most = count.low < 0 ? 63 : std::min<int64_t>(count.high, 63);
  return spanning(
      a, count,
      {a.low >> least, a.low >> most, a.high >> least, a.high >> most});
}

Bounds Bounds::mask(Bounds a, Bounds b) {
  uint64_t divisor = std::max(powerOfTwoIn(a.divisor), powerOfTwoIn(b.divisor));
  if (a.low < 0 && b.low < 0)
    return spanning(a, b, {INT64_MIN, INT64_MAX}, divisor);
  return spanning(a, b,
                  {0, std::min(a.low < 0 ? INT64_MAX : a.high,
                               b.low < 0 ? INT64_MAX : b.high)},
                  divisor);
}

Bounds Bounds::min(Bounds a, Bounds b) {
  return spanning(a, b, {std::min(a.low, b.low), std::min(a.high, b.high)},
                  commonDivisor(a, b));
}

Bounds Bounds::max(Bounds a, Bounds b) {
  return spanning(a, b, {std::max(a.low, b.low), std::max(a.high, b.high)},
                  commonDivisor(a, b));
}

Bounds Bounds::either(Bounds a, Bounds b) {
  return spanning(a, b, {a.low, a.high, b.low, b.high}, commonDivisor(a, b));
}
