// The scalar unit reduces a wide angle exactly: it multiplies the significand
// by those bits of 1/pi that can reach the fraction of the product.

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/Rules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numbers>

using namespace mlir;
using namespace mlir::arith;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// 2^247 / pi, from its highest word.
constexpr uint64_t kInversePi[] = {0x0028be60db939105, 0x4a7f09d5f47d4d37,
                                   0x7036d8a5664f10e4, 0x107f9458eaf7aef1};
/// The biased exponent for which the first word turns the significand into half
/// turns with 63 bits of fraction. No wide angle has a lesser one.
constexpr int64_t kFirstExponent = 142;
constexpr int64_t kSignificandBits = 23, kInfinityBits = 0x7f800000;
constexpr int64_t kWordBits = 32;

class ScalarTrigonometry {
public:
  explicit ScalarTrigonometry(CallBuilder &build)
      : build(build), f32(build.builder.getF32Type()) {}

  /// `bits` are those of the angle, sign-extended to i64.
  Value evaluate(MathFunction function, Value bits) {
    Value turns = halfTurnsOf(bits);
    if (function == MathFunction::Cos)
      turns = apply<AddIOp>(turns, int64_t{1} << 62);
    Value quadrant = apply<ShRUIOp>(apply<AddIOp>(turns, int64_t{1} << 61), 62);
    Value angle = radiansOf(apply<SubIOp>(turns, apply<ShLIOp>(quadrant, 62)));

    // Within an eighth of a turn these terms of the series exhaust f32.
    Value square = apply<MulFOp>(angle, angle);
    Value sine = apply<MulFOp>(angle, series(square, 9));
    Value cosine = series(square, 10);
    Value isOdd = hasBit(quadrant, 1);
    Value along = choose(isOdd, cosine, sine);
    if (function == MathFunction::Tan)
      return apply<DivFOp>(along, choose(isOdd, negate(sine), cosine));
    return choose(hasBit(quadrant, 2), negate(along), along);
  }

private:
  template <typename Op>
  Value apply(Value a, Value b) {
    return build.create<Op>(a, b);
  }
  template <typename Op>
  Value apply(Value a, int64_t b) {
    return apply<Op>(a, build.value(b));
  }
  Value real(double number) { return build.real(f32, number); }
  Value choose(Value condition, Value a, Value b) {
    return build.create<SelectOp>(condition, a, b);
  }
  Value negate(Value number) { return build.create<NegFOp>(number); }
  Value hasBit(Value word, int64_t bit) {
    return build.create<CmpIOp>(CmpIPredicate::ne, apply<AndIOp>(word, bit),
                                build.value(0));
  }

  /// The angle over pi, modulo 2, with 63 bits of fraction.
  Value halfTurnsOf(Value bits) {
    constexpr int64_t kOne = int64_t{1} << kSignificandBits;
    Value significand = apply<OrIOp>(apply<AndIOp>(bits, kOne - 1), kOne);
    Value exponent = apply<AndIOp>(apply<ShRUIOp>(bits, kSignificandBits), 255);
    Value skipped = apply<SubIOp>(exponent, kFirstExponent);
    Value skipsWord = hasBit(skipped, 64), shift = apply<AndIOp>(skipped, 63);
    auto word = [&](int at) {
      return choose(skipsWord, build.value(int64_t(kInversePi[at + 1])),
                    build.value(int64_t(kInversePi[at])));
    };
    auto window = [&](int at) {
      Value high = apply<ShLIOp>(word(at), shift);
      Value low = apply<ShRUIOp>(word(at + 1), 1);
      return apply<OrIOp>(high, apply<ShRUIOp>(low, apply<XOrIOp>(shift, 63)));
    };
    Value coarse = apply<MulIOp>(significand, window(0));
    Value fine = apply<MulIOp>(significand, apply<ShRUIOp>(window(1), 32));
    Value turns = apply<AddIOp>(coarse, apply<ShRUIOp>(fine, 32));
    Value backwards = apply<SubIOp>(build.value(0), turns);
    return choose(hasBit(bits, INT64_MIN), backwards, turns);
  }

  /// `turns` has at most 62 bits, which are converted 31 at a time.
  Value radiansOf(Value turns) {
    auto scaled = [&](Value part, double unit) {
      Value number =
          build.convert(build.convert(part, build.integerType(4)), f32);
      return apply<MulFOp>(number, real(unit * std::numbers::pi));
    };
    Value high = scaled(apply<ShRSIOp>(turns, 31), 0x1p-32);
    return apply<AddFOp>(high,
                         scaled(apply<AndIOp>(turns, INT32_MAX), 0x1p-63));
  }

  /// The series of cos(x), or for an odd degree that of sin(x) / x.
  Value series(Value square, int degree) {
    Value sum = real(1);
    for (; degree > 1; degree -= 2) {
      Value ratio = apply<MulFOp>(square, real(1.0 / (degree * (degree - 1))));
      Value term = apply<MulFOp>(ratio, sum);
      sum = apply<SubFOp>(real(1), term);
    }
    return sum;
  }

  CallBuilder &build;
  Type f32;
};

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
      build.set(results, lane,
                ScalarTrigonometry(build).evaluate(function, bits));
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
