// Uses the tile-scalar form of ops with a splat operand.

#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_TRANSFORMMATHOPS
#include "Transforms/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

namespace {

enum class Sides : uint8_t { Right, Either };

/// Which operand is the splat that the scalar form will take, if any.
std::optional<unsigned> splatSide(Operation *op, Sides sides) {
  if (matchSplat(op->getOperand(1)))
    return 1;
  if (sides == Sides::Either && matchSplat(op->getOperand(0)))
    return 0;
  return std::nullopt;
}

template <typename ScalarOp>
Value scalarize(Operation *op, Sides sides, TileBuilder &b) {
  auto side = splatSide(op, sides);
  if (!side)
    return {};
  return b.make<ScalarOp>(op->getOperand(1 - *side),
                          b.scalar(matchSplat(op->getOperand(*side))));
}

Value scalarizeCompare(Operation *op, CompareMode mode, TileBuilder &b) {
  auto side = splatSide(op, Sides::Either);
  if (!side)
    return {};
  return b.make<CmpSOp>(*side == 1 ? mode : mirror(mode),
                        op->getOperand(1 - *side),
                        b.scalar(matchSplat(op->getOperand(*side))));
}

template <typename Op>
bool isWithoutNaN(Operation *op) {
  auto typed = dyn_cast<Op>(op);
  return typed &&
         bitEnumContainsAll(typed.getFastmath(), arith::FastMathFlags::nnan);
}

Value transform(Operation *op, TileBuilder &b) {
  using namespace arith;
  if (Value source = matchRelu(op))
    return b.make<ReluOp>(source);
  if (auto mode = compareModeOf(op))
    return scalarizeCompare(op, *mode, b);
  if (isa<AddFOp, AddIOp>(op))
    return scalarize<AddSOp>(op, Sides::Either, b);
  if (isa<MulFOp, MulIOp>(op))
    return scalarize<MulSOp>(op, Sides::Either, b);
  if (isa<MaximumFOp, MaxSIOp>(op) || isWithoutNaN<MaxNumFOp>(op))
    return scalarize<MaxSOp>(op, Sides::Either, b);
  if (isa<MinimumFOp, MinSIOp>(op) || isWithoutNaN<MinNumFOp>(op))
    return scalarize<MinSOp>(op, Sides::Either, b);
  if (isa<SubFOp, SubIOp>(op))
    return scalarize<SubSOp>(op, Sides::Right, b);
  if (isa<DivFOp, DivSIOp>(op))
    return scalarize<DivSOp>(op, Sides::Right, b);
  if (isa<ShLIOp>(op))
    return scalarize<ShLSOp>(op, Sides::Right, b);
  if (isa<ShRSIOp>(op))
    return scalarize<ShRSOp>(op, Sides::Right, b);
  return {};
}

} // namespace

TW_PASS(asctile, TransformMathOps, Operation *root) {
  for (Operation *op : collect(root)) {
    if (op->getNumOperands() != 2 || !isTile(op->getOperand(0)) ||
        getElementTypeOrSelf(op->getOperand(0)).isInteger(1))
      continue;
    TileBuilder b(op);
    if (Value result = transform(op, b))
      replaceDroppingSplats(op, result);
  }
  return success();
}

} // namespace tilewright::asctile
