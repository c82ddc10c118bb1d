// Lowers matrix products to Mmad.

#include "Ascend/Lower/Cube.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

LogicalResult Product::check(Operation *op, Value lhs, Value rhs,
                             Value result) {
  for (Value tile : {lhs, rhs, result})
    if (failed(checkCubeTile(op, tile)))
      return failure();
  if (!asctile::isTileIn(lhs, Memory::L0A) ||
      !asctile::isTileIn(rhs, Memory::L0B) ||
      !asctile::isTileIn(result, Memory::L0C))
    return op->emitError("a product needs its factors in L0A and L0B, and its "
                         "result in L0C");
  return success();
}

/// Mmad pads a size to 16 and takes the layout from that, so a size that the
/// tile pads further must reach into its last fractal.
static int64_t sizeForLayout(int64_t size, Type element) {
  return std::max(size, roundUp(size, squareSide(element)) - kFractalRows + 1);
}

void Product::build(CallBuilder &calls, Value isFresh) const {
  Type element = lhsType.getElementType();
  int64_t m = sizeForLayout(lhsType.getDimSize(0), element);
  int64_t n = sizeForLayout(rhsType.getDimSize(1), element);
  int64_t k = lhsType.getDimSize(1);
  // With one row Mmad would read its left factor as a flat vector.
  bool disableGemv = m == 1 && calls.chip.has(Feature::CanDisableGemv);
  if (m == 1 && !disableGemv)
    m = 2;
  bool alignsK =
      !calls.chip.has(Feature::L0AIsNZ) &&
      roundUp(k, perBlock(element)) != roundUp(k, squareSide(element));
  auto multiply = [&](Value fromZero, Value start) {
    calls.create<MmadOp>(dst, lhs, rhs, fromZero, start, m, n, k, alignsK,
                         disableGemv);
  };

  bool rounds = hf32 && element.isF32();
  if (rounds)
    calls.create<SetHF32ModeOp>(true);
  if (bias) {
    Value never = calls.constant(isFresh.getType(), 0);
    std::optional<int64_t> known = getConstantIntValue(isFresh);
    calls.when(
        known ? Condition(*known != 0) : Condition(calls.builder, isFresh),
        [&] { multiply(never, bias); }, [&] { multiply(never, Value()); });
  } else {
    multiply(isFresh, Value());
  }
  if (rounds)
    calls.create<SetHF32ModeOp>(false);
}

static LogicalResult lowerMatmul(asctile::MatmulOp matmul, Lowering &lower) {
  if (failed(Product::check(matmul, matmul.getLhs(), matmul.getRhs(), matmul)))
    return failure();
  Product product{.dst = lower.allocateFor(matmul),
                  .lhs = lower.lowered(matmul.getLhs()),
                  .rhs = lower.lowered(matmul.getRhs()),
                  .bias = matmul.getBias() ? lower.lowered(matmul.getBias())
                                           : Value(),
                  .lhsType = matmul.getLhs().getType(),
                  .rhsType = matmul.getRhs().getType(),
                  .hf32 = matmul.getHf32()};
  product.build(lower, lower.constant(lower.builder.getI1Type(), 1));
  return lower.replace(product.dst);
}

/// One that is left adds to a tile that came from outside, and holds a value.
static LogicalResult lowerMatmulAcc(asctile::MatmulAccOp matmul,
                                    Lowering &lower) {
  if (failed(Product::check(matmul, matmul.getLhs(), matmul.getRhs(),
                            matmul.getAcc())))
    return failure();
  Product product{.dst = lower.lowered(matmul.getAcc()),
                  .lhs = lower.lowered(matmul.getLhs()),
                  .rhs = lower.lowered(matmul.getRhs()),
                  .lhsType = matmul.getLhs().getType(),
                  .rhsType = matmul.getRhs().getType(),
                  .hf32 = matmul.getHf32()};
  product.build(lower, lower.constant(lower.builder.getI1Type(), 0));
  return lower.erase();
}

void asclower::addCubeProductRules(LoweringRules &rules) {
  rules.add(lowerMatmul, LoweringRules::isOnCubeCore);
  rules.add(lowerMatmulAcc, LoweringRules::isOnCubeCore);
}
