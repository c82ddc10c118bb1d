// Lowers the ops of `math`.

#include "tilewright/Conversion/AscTileToAscendC/Passes.h"

#include "Conversion/AscTileToAscendC/Lowering.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERMATHPASS
#include "tilewright/Conversion/AscTileToAscendC/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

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

LogicalResult lowerToLibrary(Operation *op, Lowering &lower,
                             const LibraryFunction &entry) {
  TileLayout tile = TileLayout::of(op->getResult(0));
  if (tile.element.isF64())
    return lower.unsupported(tile.element);
  int64_t count = tile.size();
  Type element =
      tile.element.isF16() ? tile.element : lower.builder.getF32Type();
  Value src = lower.cast(lower.lowered(op->getOperand(0)), element, count);
  Value dst = lower.allocate(count, element), scratch;
  if (int64_t factor = element.isF16() ? entry.f16Factor : entry.f32Factor) {
    int64_t repeats =
        std::min<int64_t>(llvm::divideCeil(count, perRepeat(element)),
                          kMostScratchBytes / (factor * kRepeatBytes));
    scratch = lower.allocateBytes(repeats * factor * kRepeatBytes);
  }
  lower.create<MathOp>(dst, src, Index(count), scratch, entry.function);
  return lower.replace(lower.cast(dst, tile.element, count));
}

/// The library's Round takes ties to even; a cast from f32 to f32 rounds as
/// told.
LogicalResult lowerRounding(Operation *op, Lowering &lower, RoundMode mode) {
  TileLayout tile = TileLayout::of(op->getResult(0));
  if (tile.element.isF64())
    return lower.unsupported(tile.element);
  Type f32 = lower.builder.getF32Type();
  Value src = lower.cast(lower.lowered(op->getOperand(0)), f32, tile.size());
  Value dst = lower.allocate(tile.size(), f32);
  lower.castInto(dst, src, tile.size(), mode);
  return lower.replace(lower.cast(dst, tile.element, tile.size()));
}

struct LowerMath : asclower::impl::LowerMathPassBase<LowerMath> {
  void runOnOperation() override {
    LoweringRules rules;
    rules.add<math::AbsFOp>(Opcode::Abs);
    rules.add<math::AbsIOp>(Opcode::Abs);
    rules.add<math::ExpOp>(Opcode::Exp);
    rules.add<math::SqrtOp>(Opcode::Sqrt);
    rules.add<math::RsqrtOp>(Opcode::Rsqrt);
    for (const LibraryFunction &entry : kLibrary)
      rules.add(entry.opName, LoweringRules::isOnVectorCore,
                [&entry](Operation *op, Lowering &lower) {
                  return lowerToLibrary(op, lower, entry);
                });
    rules.add(math::RoundOp::getOperationName(), LoweringRules::isOnVectorCore,
              [](Operation *op, Lowering &lower) {
                return lowerRounding(op, lower, RoundMode::CAST_ROUND);
              });
    rules.add(math::RoundEvenOp::getOperationName(),
              LoweringRules::isOnVectorCore,
              [](Operation *op, Lowering &lower) {
                return lowerRounding(op, lower, RoundMode::CAST_RINT);
              });
    rules.claim([](Operation *op) {
      return isa_and_present<math::MathDialect>(op->getDialect());
    });
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
