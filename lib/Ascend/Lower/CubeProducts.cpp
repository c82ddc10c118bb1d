// Lowers matrix products to Mmad.

#include "Ascend/Lower/Cube.h"
#include "Transforms/StorageFormats.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

LogicalResult asclower::checkProduct(Operation *op, Value lhs, Value rhs,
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

template <typename Op>
void asclower::multiply(Op product, Lowering &lower, Value dst, Value bias,
                        Value isFresh) {
  RankedTensorType lhsType = product.getLhs().getType();
  Value lhs = lower.lowered(product.getLhs()),
        rhs = lower.lowered(product.getRhs());
  if (auto types =
          dyn_cast_if_present<ArrayAttr>(product->getAttr(asctile::kStoredAs)))
    for (auto [factor, type] : llvm::zip(std::array{&lhs, &rhs}, types))
      *factor = lower.reinterpret(*factor, cast<TypeAttr>(type).getValue());
  Type element = lhsType.getElementType();
  int64_t rows = lhsType.getDimSize(0), k = lhsType.getDimSize(1);
  int64_t columns = asctile::shapeOf(product.getRhs())[1];
  int64_t m = sizeForLayout(rows, elementOf(dst));
  int64_t n = sizeForLayout(columns, elementOf(dst));
  // 8-bit floats may be padded further than their product. Each call then takes
  // one strip of them, in which that makes no difference.
  int64_t side = squareSide(element);
  bool isAlike =
      m == sizeForLayout(rows, element) && n == sizeForLayout(columns, element);
  int64_t first = isAlike ? k : std::min(k, side);
  // With one row Mmad would read its left factor as a flat vector.
  bool disableGemv = m == 1 && lower.chip.has(Feature::CanDisableGemv);
  if (m == 1 && !disableGemv)
    m = 2;
  bool alignsK =
      !lower.chip.has(Feature::L0AIsNZ) &&
      roundUp(k, perBlock(element)) != roundUp(k, squareSide(element));
  auto call = [&](Value fromZero, Value start) {
    lower.create<MmadOp>(dst, lhs, rhs, fromZero, start, m, n, first, alignsK,
                         disableGemv);
  };

  bool rounds = product.getHf32() && element.isF32();
  if (rounds)
    lower.create<SetHF32ModeOp>(true);
  if (bias) {
    Value never = lower.constant(isFresh.getType(), 0);
    lower.when(
        Condition(lower.builder, isFresh), [&] { call(never, bias); },
        [&] { call(never, Value()); });
  } else {
    call(isFresh, Value());
  }
  auto addStrip = [&](Index at, int64_t depth) {
    int64_t height = roundUp(rows, side), width = roundUp(columns, side);
    Value left = lower.view(lhs, at * height, side * height);
    Value right = lower.view(rhs, at * width, side * width);
    lower.create<MmadOp>(dst, left, right, lower.constant(isFresh.getType(), 0),
                         Value(), m, n, depth, alignsK, disableGemv);
  };
  int64_t rest = (k - first) % side;
  lower.forEach(first, k - rest, side, [&](Index at) { addStrip(at, side); });
  if (rest > 0)
    addStrip(k - rest, rest);
  if (rounds)
    lower.create<SetHF32ModeOp>(false);
}

template void asclower::multiply(asctile::MatmulAccOp, Lowering &, Value, Value,
                                 Value);

static LogicalResult lowerMatmul(asctile::MatmulOp matmul, Lowering &lower) {
  if (failed(checkProduct(matmul, matmul.getLhs(), matmul.getRhs(), matmul)))
    return failure();
  Value dst = lower.allocateFor(matmul);
  Value bias = matmul.getBias() ? lower.lowered(matmul.getBias()) : Value();
  multiply(matmul, lower, dst, bias,
           lower.constant(lower.builder.getI1Type(), 1));
  return lower.replace(dst);
}

/// One that is left adds to a tile that came from outside, and holds a value.
static LogicalResult lowerMatmulAcc(asctile::MatmulAccOp matmul,
                                    Lowering &lower) {
  if (failed(checkProduct(matmul, matmul.getLhs(), matmul.getRhs(),
                          matmul.getAcc())))
    return failure();
  multiply(matmul, lower, lower.lowered(matmul.getAcc()), Value(),
           lower.constant(lower.builder.getI1Type(), 0));
  return lower.erase();
}

void asclower::addCubeProductRules(LoweringRules &rules) {
  rules.add(lowerMatmul, isOnCubeCore);
  rules.add(lowerMatmulAcc, isOnCubeCore);
}
