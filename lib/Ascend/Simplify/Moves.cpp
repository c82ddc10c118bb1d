// What the passes that rewrite rearrangements share.

#include "Ascend/Simplify/Moves.h"

#include "Target/Chip.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::asctile {

/// The last axis whose size is not 1.
static size_t innerAxisOf(Value tile) {
  ArrayRef<int64_t> shape = shapeOf(tile);
  while (shape.size() > 1 && shape.back() == 1)
    shape.consume_back();
  return shape.size() - 1;
}

bool isMove(Operation *op) {
  return isa<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, ConcatOp, ReindexOp>(
             op) &&
         isTileIn(op->getOperand(0), Memory::UB) &&
         isTileIn(op->getResult(0), Memory::UB);
}

OperandRange movedBy(Operation *move) {
  return move->getOperands().drop_back(isa<ReindexOp>(move));
}

bool needsGather(Operation *move) {
  Value from = move->getOperand(0), to = move->getResult(0);
  if (typeOf(to).getNumElements() < kFewestForVectors / 2)
    return false;
  int64_t block = kBlockBytes * 8 / typeOf(to).getElementTypeBitWidth();
  size_t inner = innerAxisOf(to), last = shapeOf(to).size() - 1;
  auto isUnpadded = [&](Value tile) {
    int64_t width = shapeOf(tile).back();
    return width == 1 || width % block == 0 ||
           width == typeOf(tile).getNumElements();
  };
  return TypeSwitch<Operation *, bool>(move)
      .Case([&](ReshapeOp) {
        return shapeOf(from).back() != shapeOf(to).back() &&
               !(isUnpadded(from) && isUnpadded(to));
      })
      .Case([&](BroadcastOp) {
        return typeOf(from).getNumElements() > 1 &&
               (inner < last || shapeOf(from).back() == 1);
      })
      .Case([&](TransposeOp op) {
        return inner < last || op.getPermutation().back() != int64_t(last);
      })
      .Case([&](SliceOp op) {
        return inner != innerAxisOf(from) || op.getSteps()[inner] != 1 ||
               op.getStarts()[inner] % block != 0;
      })
      .Case([&](ConcatOp op) {
        return op.getAxis() == inner &&
               llvm::any_of(op.getInputs().drop_back(), [&](Value part) {
                 return shapeOf(part)[inner] % block != 0;
               });
      })
      .Default(true);
}

Value moveAlike(TileBuilder &b, Operation *move, ValueRange tiles) {
  Operation *alike = b.clone(*move);
  alike->setOperands(0, tiles.size(), tiles);
  Value result = alike->getResult(0);
  result.setType(withElement(result.getType(), getElementTypeOrSelf(tiles[0])));
  return result;
}

Value partOf(TileBuilder &b, Value tile, unsigned axis, int64_t start,
             int64_t count, int64_t step) {
  SmallVector<int64_t> shape(shapeOf(tile)), starts(shape.size(), 0),
      steps(shape.size(), 1);
  shape[axis] = count;
  starts[axis] = start;
  steps[axis] = step;
  return b.createOrFold<SliceOp>(withShape(tile.getType(), shape), tile, starts,
                                 steps);
}

} // namespace tilewright::asctile
