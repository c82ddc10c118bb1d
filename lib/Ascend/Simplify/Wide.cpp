// Arithmetic on tiles of 64-bit integers, each held as two tiles of i32.

#include "Ascend/Simplify/Wide.h"

#include "Transforms/Formulas.h"

using namespace mlir;
using tilewright::asctile::CompareMode, tilewright::asctile::TileBuilder;

namespace tilewright::formula {
namespace {

/// One instruction, where `~` takes four.
Expr inverted(Expr x) { return -1 - x; }
Expr flipSign(Expr x) { return x + INT32_MIN; }
Expr isZero(Wide x) { return (x.low | x.high) == 0; }

/// Within three roundings. The low word counts as signed, so that a small
/// negative number is no difference of two large ones.
Expr estimate(Wide x) {
  Type f32 = x.low.b->getF32Type();
  return (x.high.to(f32) - (x.low >> 31).to(f32)) * 0x1p32 + x.low.to(f32);
}

/// A word that saturates is one short, which a later round makes up.
Wide nearest(Expr x) {
  auto rounded = [](Expr real) {
    TileBuilder b(*real.b);
    return Expr(*real.b, b.convert(real.value, b.getI32Type(),
                                   asctile::RoundMode::Rint));
  };
  Expr high = rounded(x * 0x1p-32);
  Expr low = rounded(x - high.to(x.element()) * 0x1p32);
  return {low, high + (low >> 31)};
}

/// One word by an i32 scalar.
Expr shiftWord(Shift kind, Expr x, Value count) {
  if (kind == Shift::RightWithoutSign)
    return make<arith::ShRUIOp>(x, Expr(*x.b, count));
  TileBuilder b(*x.b);
  return {*x.b, kind == Shift::Left ? b.make<asctile::ShLSOp>(x.value, count)
                                    : b.make<asctile::ShRSOp>(x.value, count)};
}

Wide shiftByConstant(Shift kind, Wide x, int count) {
  auto by = [](Shift how, Expr word, int places) {
    TileBuilder b(*word.b);
    return places ? shiftWord(how, word, b.scalar(word.element(), places))
                  : word;
  };
  if (count == 0)
    return x;
  if (kind == Shift::Left)
    return count >= 32
               ? Wide{Expr(0.0).like(x.low), by(kind, x.low, count - 32)}
               : Wide{x.low << count,
                      (x.high << count) +
                          by(Shift::RightWithoutSign, x.low, 32 - count)};
  if (count >= 32)
    return {by(kind, x.high, count - 32),
            kind == Shift::Right ? x.high >> 31 : Expr(0.0).like(x.high)};
  return {by(Shift::RightWithoutSign, x.low, count) + (x.high << (32 - count)),
          by(kind, x.high, count)};
}

} // namespace

Wide operator+(Wide x, Wide y) {
  Expr low = x.low + y.low;
  Expr carries = (x.low & y.low) | ((x.low | y.low) & inverted(low));
  return {low, x.high + y.high - (carries >> 31)};
}

Wide operator-(Wide x, Wide y) {
  Expr low = x.low - y.low, lacks = inverted(x.low);
  Expr borrows = (lacks & y.low) | ((lacks | y.low) & low);
  return {low, x.high - y.high + (borrows >> 31)};
}

Wide operator*(Wide x, Wide y) {
  return {x.low * y.low, highProduct(x.low, y.low, /*isSigned=*/false) +
                             x.low * y.high + x.high * y.low};
}

/// Each estimate in f32 gives over 21 bits, so three leave a rest below the
/// divisor. The quotient is then one too far out if that has not the sign of x.
Division divide(Wide x, Wide y) {
  Expr isUndefined = isZero(y), zero = Expr(0.0).like(x.low);
  x = select(isUndefined, {zero, zero}, x);
  y.low = select(isUndefined, 1, y.low);
  Expr divisor = estimate(y);
  Wide quotient = nearest(estimate(x) / divisor), rest = x - quotient * y;
  for (int round = 1; round < 3; ++round) {
    Wide more = nearest(estimate(rest) / divisor);
    quotient = quotient + more;
    rest = rest - more * y;
  }
  Expr sign = x.high >> 31, isPositive = sign == (y.high >> 31);
  Expr isRight = isZero(rest) | ((rest.high >> 31) == sign);
  Expr outward = select(isPositive, 1, Expr(-1).like(sign));
  return {quotient - Wide::signExtended(select(isRight, zero, outward)),
          select(isRight, rest, select(isPositive, rest + y, rest - y))};
}

/// Half of x has no sign bit, and twice its quotient is at most one short. A
/// divisor whose sign bit is set does not go into that half at all.
Division divideWithoutSign(Wide x, Wide y) {
  Expr zero = Expr(0.0).like(x.low), isHuge = y.high < 0;
  Wide half = shiftByConstant(Shift::RightWithoutSign, x, 1);
  Division rough = divide(select(isHuge, {zero, zero}, half), y);
  Wide quotient = shiftByConstant(Shift::Left, rough.quotient, 1),
       rest = shiftByConstant(Shift::Left, rough.rest, 1);
  Expr isUndefined = isZero(y);
  rest.low = rest.low + select(isUndefined, zero, x.low & 1);
  rest = select(isHuge, x, rest);
  Expr isRight = isBelowWithoutSign(rest, y) | isUndefined;
  quotient.low = select(isRight, quotient.low, quotient.low + 1);
  return {quotient, select(isRight, rest, rest - y)};
}

Expr compare(CompareMode mode, Wide x, Wide y) {
  using enum CompareMode;
  if (mode == NE)
    return (x.high != y.high) | (x.low != y.low);
  if (mode == EQ)
    return (x.high == y.high) & (x.low == y.low);
  return compare(mode == LT || mode == LE ? LT : GT, x.high, y.high) |
         ((x.high == y.high) & compare(mode, flipSign(x.low), flipSign(y.low)));
}

Expr isBelowWithoutSign(Wide x, Wide y) {
  return compare(CompareMode::LT, Wide{x.low, flipSign(x.high)},
                 Wide{y.low, flipSign(y.high)});
}

Wide select(Expr condition, Wide ifTrue, Wide ifFalse) {
  return {select(condition, ifTrue.low, ifFalse.low),
          select(condition, ifTrue.high, ifFalse.high)};
}

Expr saturate(Wide x) {
  return select(x.high == (x.low >> 31), x.low, INT32_MAX - (x.high >> 31));
}

Wide shift(Shift kind, Wide x, Value count) {
  if (std::optional<int64_t> known = getConstantIntValue(count))
    return shiftByConstant(kind, x, int(std::min<uint64_t>(*known, 64)));
  // Of a word too, a negative count leaves nothing.
  Expr places =
      make<arith::MinUIOp>(Expr(*x.low.b, count), 64).to(x.low.element());
  Value back = (32 - places).value, beyond = (places - 32).value;
  if (kind == Shift::Left)
    return {shiftWord(kind, x.low, places.value),
            shiftWord(kind, x.high, places.value) |
                shiftWord(Shift::RightWithoutSign, x.low, back) |
                shiftWord(kind, x.low, beyond)};
  Expr isFar = ((31 - places) >> 31).like(x.low);
  return {shiftWord(Shift::RightWithoutSign, x.low, places.value) |
              shiftWord(Shift::Left, x.high, back) |
              (shiftWord(kind, x.high, beyond) & isFar),
          shiftWord(kind, x.high, places.value)};
}

Wide shift(Shift kind, Wide x, Wide count) {
  for (int places = 1; places < 64; places *= 2)
    x = select((count.low & places) == 0, x, shiftByConstant(kind, x, places));
  return select(isZero({count.low & -64, count.high}), x,
                shiftByConstant(kind, x, 64));
}

} // namespace tilewright::formula
