// Uses the tile-scalar form of ops with a splat operand.

#include "Transforms/Rewrites.h"
#include "Transforms/ScalarForms.h"

#define GEN_PASS_DEF_TRANSFORMMATHOPS
#include "Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

Value transform(Operation *op, TileBuilder &b) {
  using namespace arith;
  if (Value source = matchRelu(op))
    return b.make<ReluOp>(source);
  bool isOnRight = bool(matchSplat(op->getOperand(1)));
  Value tile = op->getOperand(isOnRight ? 0 : 1);
  OpFoldResult splat = matchSplat(op->getOperand(isOnRight ? 1 : 0));
  if (!splat)
    return {};
  if (auto test = comparisonOf(op);
      test && !test->isNegated && !test->isUnsigned) {
    CompareMode mode = test->mode;
    return b.make<CmpSOp>(isOnRight ? mode : mirror(mode), tile,
                          b.scalar(splat));
  }
  if (isa<AddFOp, AddIOp>(op))
    return b.make<AddSOp>(tile, b.scalar(splat));
  if (isa<MulFOp, MulIOp>(op))
    return b.make<MulSOp>(tile, b.scalar(splat));
  if (isa<MaximumFOp, MaxSIOp>(op) || (isa<MaxNumFOp>(op) && isWithoutNaN(op)))
    return b.make<MaxSOp>(tile, b.scalar(splat));
  if (isa<MinimumFOp, MinSIOp>(op) || (isa<MinNumFOp>(op) && isWithoutNaN(op)))
    return b.make<MinSOp>(tile, b.scalar(splat));
  // The rest do not commute.
  if (!isOnRight)
    return {};
  if (isa<SubFOp, SubIOp>(op))
    return b.make<SubSOp>(tile, b.scalar(splat));
  if (isa<DivFOp, DivSIOp>(op))
    return b.make<DivSOp>(tile, b.scalar(splat));
  if (isa<ShLIOp>(op))
    return b.make<ShLSOp>(tile, b.scalar(splat));
  if (isa<ShRSIOp>(op))
    return b.make<ShRSOp>(tile, b.scalar(splat));
  return {};
}

} // namespace

void asctile::useScalarForms(Operation *root) {
  for (Operation *op : collect(root)) {
    if (op->getNumOperands() != 2 || !isTile(op->getOperand(0)) ||
        getElementTypeOrSelf(op->getOperand(0)).isInteger(1))
      continue;
    TileBuilder b(op);
    if (Value result = transform(op, b))
      replaceDroppingSplats(op, result);
  }
}

TW_PASS(asctile, TransformMathOps, Operation *root) {
  useScalarForms(root);
  return success();
}
