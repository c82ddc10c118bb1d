// The scalar unit reduces a wide angle exactly: it multiplies the significand
// by those bits of 1/pi that can reach the fraction of the product.

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/Rules.h"
#include "Transforms/Expr.h"

#include <numbers>

using namespace mlir;
using namespace mlir::arith;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;
using formula::Expr, formula::make;

namespace {

/// 2^247 / pi, from its highest word.
constexpr uint64_t kInversePi[] = {0x0028be60db939105, 0x4a7f09d5f47d4d37,
                                   0x7036d8a5664f10e4, 0x107f9458eaf7aef1};
/// The biased exponent for which the first word turns the significand into half
/// turns with 63 bits of fraction. No wide angle has a lesser one.
constexpr int kFirstExponent = 142;
constexpr int kSignificandBits = 23, kInfinityBits = 0x7f800000;
constexpr int64_t kWordBits = 32;

Expr unsignedShift(Expr x, Expr count) { return make<ShRUIOp>(x, count); }

Expr hasBit(Expr word, double bit) { return (word & bit) != 0; }

/// The angle over pi, modulo 2, with 63 bits of fraction.
Expr halfTurnsOf(Expr bits) {
  constexpr double kOne = 1 << kSignificandBits;
  Expr significand = (bits & (kOne - 1)) | kOne;
  Expr skipped = ((bits >> kSignificandBits) & 255) - kFirstExponent;
  Expr skipsWord = hasBit(skipped, 64), shift = skipped & 63;
  auto constant = [&](int at) { return Expr(kInversePi[at]).like(bits); };
  auto word = [&](int at) {
    Expr later = constant(at + 1);
    return select(skipsWord, later, constant(at));
  };
  auto window = [&](int at) {
    Expr high = make<ShLIOp>(word(at), shift),
         low = unsignedShift(word(at + 1), 1);
    return high | unsignedShift(low, shift ^ 63);
  };
  Expr coarse = significand * window(0);
  Expr turns =
      coarse + unsignedShift(significand * unsignedShift(window(1), 32), 32);
  Expr backwards = 0 - turns;
  return select(hasBit(bits, -0x1p63), backwards, turns);
}

/// `turns` has at most 62 bits, which are converted 31 at a time.
Expr radiansOf(Expr turns) {
  auto scaled = [](Expr part, double unit) {
    return part.to(part.b->getI32Type()).to(part.b->getF32Type()) *
           (unit * std::numbers::pi);
  };
  Expr high = scaled(turns >> 31, 0x1p-32);
  return high + scaled(turns & INT32_MAX, 0x1p-63);
}

/// The series of cos(x), or for an odd degree that of sin(x) / x.
Expr series(Expr square, int degree) {
  Expr sum = 1;
  for (; degree > 1; degree -= 2)
    sum = 1 - square * (1.0 / (degree * (degree - 1))) * sum;
  return sum;
}

/// `bits` are those of the angle, sign-extended to i64.
Expr evaluate(MathFunction function, Expr bits) {
  Expr turns = halfTurnsOf(bits);
  if (function == MathFunction::Cos)
    turns = turns + 0x1p62;
  Expr quadrant = unsignedShift(turns + 0x1p61, 62);
  Expr angle = radiansOf(turns - (quadrant << 62));

  // Within an eighth of a turn these terms of the series exhaust f32.
  Expr square = angle * angle;
  Expr sine = angle * series(square, 9), cosine = series(square, 10);
  Expr isOdd = hasBit(quadrant, 1), along = select(isOdd, cosine, sine);
  if (function == MathFunction::Tan)
    return along / select(isOdd, -sine, cosine);
  Expr negated = -along;
  return select(hasBit(quadrant, 2), negated, along);
}

Condition isNonZero(CallBuilder &build, Value integer) {
  return {build.builder,
          build.create<CmpIOp>(CmpIPredicate::ne, integer,
                               build.constant(integer.getType(), 0))};
}

/// Asks the vector unit, so that the scalar unit has one value to read.
Condition isAnyNonZero(CallBuilder &build, Value words, int64_t count) {
  Type f32 = build.builder.getF32Type();
  Value sizes =
      build.compute(Opcode::Abs, build.cast(words, f32, count), count);
  Value largest = reduceWhole(build, Reduction::Max, sizes, count);
  return isNonZero(build,
                   build.get(build.reinterpret(largest, elementOf(words)), 0));
}

} // namespace

void asclower::redoWideAngles(CallBuilder &build, MathFunction function,
                              Value results, Value angles, int64_t count) {
  Type f32 = build.builder.getF32Type(), i32 = build.integerType(4);
  Value sizes = build.allocateRepeats(count, f32);
  build.apply(Opcode::Abs, sizes, angles, count);
  Value isWide =
      build.reinterpret(compare(build, CompareMode::GT, sizes,
                                build.constant(f32, kWidestAngle), count),
                        i32);
  int64_t words = llvm::divideCeil(count, kWordBits);

  auto redo = [&](Index lane) {
    Value bits = build.convert(build.get(build.reinterpret(angles, i32), lane),
                               build.integerType(8));
    Index size =
        build.index(build.create<AndIOp>(bits, Index(INT32_MAX)).getResult());
    Condition isTooWide = size > llvm::bit_cast<int32_t>(float{kWidestAngle});
    build.when(isTooWide && size < kInfinityBits, [&] {
      asctile::TileBuilder b(&*build.builder.getInsertionPoint());
      build.set(results, lane, evaluate(function, {b, bits}).value);
    });
  };
  build.when(isAnyNonZero(build, isWide, words), [&] {
    build.forEachApart(words, 1, [&](Index word) {
      build.when(isNonZero(build, build.get(isWide, word)), [&] {
        Index first = word * kWordBits;
        build.forEach(first, min(first + kWordBits, count), 1, redo,
                      /*isIndependent=*/true);
      });
    });
  });
}
