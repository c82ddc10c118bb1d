// Lowers the ops of `math`, or rewrites them with others that the chips have.

#include "Ascend/Lower/Rules.h"
#include "Transforms/TileBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/MathExtras.h"

#define GEN_PASS_DEF_EXPANDMATHPASS
#define GEN_PASS_DEF_LOWERMATHPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;
using asctile::TileBuilder;

namespace {

struct LibraryFunction {
  StringLiteral opName;
  MathFunction function;
  /// The scratch that it needs, as a multiple of the bytes that it does at
  /// once.
  int64_t f32Factor;
  int64_t f16Factor;
};

constexpr LibraryFunction kLibrary[] = {
    {"math.log", MathFunction::Log, 0, 0},
    {"math.log2", MathFunction::Log2, 1, 2},
    {"math.erf", MathFunction::Erf, 3, 8},
    {"math.sin", MathFunction::Sin, 3, 8},
    {"math.cos", MathFunction::Cos, 3, 8},
    {"math.tan", MathFunction::Tan, 4, 10},
    {"math.asin", MathFunction::Asin, 2, 6},
    {"math.acos", MathFunction::Acos, 2, 6},
    {"math.sinh", MathFunction::Sinh, 1, 4},
    {"math.cosh", MathFunction::Cosh, 2, 6},
    {"math.tanh", MathFunction::Tanh, 1, 4},
    {"math.ceil", MathFunction::Ceil, 1, 2},
    {"math.floor", MathFunction::Floor, 1, 2},
};

/// The library goes through its input in as many pieces as its scratch demands.
/// At this size each piece's instructions outweigh their start-up.
constexpr int64_t kMostScratchBytes = int64_t(32) * 1024;

/// Calls a library function on a tile, so that the result is right for every
/// argument, though the vendor gives some functions a narrower range.
class LibraryCall {
public:
  LibraryCall(CallBuilder &build, const LibraryFunction &entry, int64_t count)
      : build(build), entry(entry), count(count) {}

  Value of(Value x) {
    using enum MathFunction;
    switch (entry.function) {
    case Sin:
    case Cos:
    case Tan:
      return ofAngle(x);
    case Asin:
    case Acos:
      return call(orNaNPastOne(x));
    case Log2:
      return elementOf(x).isF32() && build.chip.has(Feature::FlushesSubnormals)
                 ? log2WithSubnormals(x)
                 : call(x);
    default:
      return call(x);
    }
  }

private:
  Value call(Value x) {
    Type element = elementOf(x);
    Value dst = build.allocate(count, element), scratch;
    if (int64_t factor = element.isF16() ? entry.f16Factor : entry.f32Factor) {
      int64_t repeats =
          std::min<int64_t>(llvm::divideCeil(count, perRepeat(element)),
                            kMostScratchBytes / (factor * kRepeatBytes));
      scratch = build.allocateBytes(repeats * factor * kRepeatBytes);
    }
    build.create<MathOp>(dst, x, Index(count), scratch, entry.function);
    return dst;
  }

  Value with(Opcode opcode, Value x, double number) {
    return build.computeWith(opcode, x, number, count);
  }

  Value ofAngle(Value x) {
    constexpr double kLargestF16 = 65504;
    bool isF16 = elementOf(x).isF16();
    double limit = isF16 ? kLargestF16 : kWidestAngle;
    Value y = call(with(Opcode::Maxs, with(Opcode::Mins, x, limit), -limit));
    if (!isF16)
      redoWideAngles(build, entry.function, y, x, count);
    // An infinity times zero is the NaN that is due.
    return build.compute(Opcode::Add, {y, with(Opcode::Muls, x, 0)}, count);
  }

  /// Subtracts sqrt(1 - max(|x|, 1)), which is zero or NaN.
  Value orNaNPastOne(Value x) {
    Value size = with(Opcode::Maxs, build.compute(Opcode::Abs, x, count), 1);
    Value gap = with(Opcode::Adds, with(Opcode::Muls, size, -1), 1);
    return build.compute(Opcode::Sub,
                         {x, build.compute(Opcode::Sqrt, gap, count)}, count);
  }

  /// Of the plain logarithm and that of the scaled argument, the greater is
  /// right.
  Value log2WithSubnormals(Value x) {
    Value scaled = with(Opcode::Muls, with(Opcode::Mins, x, 0x1p-126), 0x1p24);
    Value ofSmall = with(Opcode::Adds, call(scaled), -24);
    return build.compute(Opcode::Max, {call(x), ofSmall}, count);
  }

  CallBuilder &build;
  const LibraryFunction &entry;
  int64_t count;
};

/// Gives each rounded element the sign of its source, which a zero may lose.
Value withSignOf(CallBuilder &build, Value rounded, Value source,
                 int64_t count) {
  if (build.chip.has(Feature::RoundingKeepsMinusZero))
    return rounded;
  Type element = elementOf(source), word = build.integerType(bytesOf(element));
  Value places = build.constant(word, element.getIntOrFloatBitWidth() - 1);
  Value sign = build.reinterpret(source, word);
  for (Opcode shift : {Opcode::ShiftRight, Opcode::ShiftLeft})
    sign = build.compute(shift, {sign, places}, count);
  Value bits = build.reinterpret(rounded, word);
  build.apply(Opcode::Or, bits, {bits, sign}, count);
  return rounded;
}

LogicalResult lowerToLibrary(const LibraryFunction &entry, Operation *op,
                             Lowering &lower) {
  using enum MathFunction;
  TileLayout tile = TileLayout::of(op->getResult(0));
  Value source = lower.lowered(op->getOperand(0));
  // The library's Log has no form that keeps subnormals.
  if (entry.function == Log && lower.chip.has(Feature::FlushesSubnormals))
    return lower.replaceWith(Opcode::Ln, source);
  int64_t count = tile.size();
  // The largest f16 is past the range of Tan.
  Type element = tile.element.isF16() && entry.function != Tan
                     ? tile.element
                     : lower.builder.getF32Type();
  Value result =
      LibraryCall(lower, entry, count).of(lower.cast(source, element, count));
  result = lower.cast(result, tile.element, count);
  bool rounds = entry.function == Floor || entry.function == Ceil;
  return lower.replace(rounds ? withSignOf(lower, result, source, count)
                              : result);
}

/// The library's Round takes ties to even; a cast from f32 to f32 rounds as
/// told.
template <typename Op, RoundMode Mode>
LogicalResult lowerRounding(Op op, Lowering &lower) {
  TileLayout tile = TileLayout::of(op->getResult(0));
  Type f32 = lower.builder.getF32Type();
  Value source = lower.lowered(op->getOperand(0));
  Value wide = lower.cast(source, f32, tile.size());
  Value dst = lower.allocate(tile.size(), f32);
  lower.castInto(dst, wide, tile.size(), Mode);
  return lower.replace(withSignOf(
      lower, lower.cast(dst, tile.element, tile.size()), source, tile.size()));
}

/// Upstream's expansions work in the tile's own type, which in f16 makes
/// exp2(10) 1026.
template <typename Op, Value (*Expand)(TileBuilder &, Value)>
LogicalResult expandInF32(Op op, Lowering &lower) {
  TileBuilder b(op);
  Value wide = Expand(b, b.convert(op.getOperand(), b.getF32Type()));
  return lower.replace(b.convert(wide, getElementTypeOrSelf(op.getType())));
}

Value inverseRoot(TileBuilder &b, Value x) {
  Value one = b.make<arith::ConstantOp>(
      DenseElementsAttr::get(asctile::typeOf(x), 1.0f));
  return b.div(one, b.make<math::SqrtOp>(x));
}

Value powerOfTwo(TileBuilder &b, Value x) {
  Value ln2 = b.scalar(x.getType(), llvm::numbers::ln2f);
  return b.make<math::ExpOp>(b.make<asctile::MulSOp>(x, ln2));
}

} // namespace

TW_PASS(asclower, LowerMathPass, func::FuncOp function) {
  LoweringRules rules;
  rules.add<math::AbsFOp, math::AbsIOp>(Opcode::Abs);
  rules.add<math::ExpOp>(Opcode::Exp);
  rules.add<math::SqrtOp>(Opcode::Sqrt);
  rules.add<math::RsqrtOp>(Opcode::Rsqrt);
  for (const LibraryFunction &entry : kLibrary)
    rules.add(entry.opName, std::bind_front(lowerToLibrary, entry),
              isOnVectorCore, Takes::Computable);
  rules.add(lowerRounding<math::RoundOp, RoundMode::CAST_ROUND>, isOnVectorCore,
            Takes::Computable);
  rules.add(lowerRounding<math::RoundEvenOp, RoundMode::CAST_RINT>,
            isOnVectorCore, Takes::Computable);
  rules.add(lowerRounding<math::TruncOp, RoundMode::CAST_TRUNC>, isOnVectorCore,
            Takes::Computable);
  rules.claim([](Operation *op) {
    return isa_and_present<math::MathDialect>(op->getDialect());
  });
  return rules.applyTo(function);
}

TW_PASS(asclower, ExpandMathPass, func::FuncOp function) {
  LoweringRules rules;
  rules.add(expandInF32<math::RsqrtOp, inverseRoot>, isOnVectorCore,
            Takes::Computable);
  rules.add(expandInF32<math::Exp2Op, powerOfTwo>, isOnVectorCore,
            Takes::Computable);
  return rules.applyTo(function);
}
