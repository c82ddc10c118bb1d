// Keeps a reduction's result in the vector unit.

#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#define GEN_PASS_DEF_UNSCALARIZEREDUCTION
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

namespace {

bool isSplat(Operation *op) { return isa<SplatOp, tensor::SplatOp>(op); }

bool canTakeTile(Operation *user) {
  return (isSplat(user) ||
          isa<AddSOp, SubSOp, MulSOp, DivSOp, MinSOp, MaxSOp>(user)) &&
         isTileIn(user->getResult(0), Memory::UB) && !enclosingMask(user);
}

Value withTile(Operation *user, Value single) {
  TileBuilder b(user);
  Value spread = b.make<BroadcastOp>(user->getResult(0).getType(), single);
  if (isSplat(user))
    return spread;
  Value tile = user->getOperand(0);
  if (isa<AddSOp>(user))
    return b.add(tile, spread);
  if (isa<SubSOp>(user))
    return b.sub(tile, spread);
  if (isa<MulSOp>(user))
    return b.mul(tile, spread);
  if (isa<DivSOp>(user))
    return b.div(tile, spread);
  return isa<MinSOp>(user) ? b.min(tile, spread) : b.max(tile, spread);
}

} // namespace

TW_PASS(asctile, UnscalarizeReduction, Operation *root) {
  for (ReduceAs1dOp op : collect<ReduceAs1dOp>(root)) {
    Value result = op.getResult();
    if (isTile(result) || result.use_empty() ||
        !llvm::all_of(result.getUsers(), canTakeTile))
      continue;
    SmallVector<Operation *> users(result.getUsers());
    result.setType(tileType({1}, result.getType()));
    for (Operation *user : users)
      replace(user, withTile(user, result));
  }
  return success();
}

} // namespace tilewright::asctile
