// Prepares products of 8-bit floats for a target that multiplies none.

#include "Import/Float8Factors.h"

#include "Support/Ops.h"
#include "Transforms/StorageFormats.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tilewright::asctile {

MutableArrayRef<OpOperand> float8FactorsOf(Operation *op) {
  if (!isa<MatmulOp, MatmulAccOp>(op))
    return {};
  auto factors = op->getOpOperands().slice(isa<MatmulAccOp>(op), 2);
  for (OpOperand &factor : factors)
    if (!isFloat8(getElementTypeOrSelf(factor.get())))
      return {};
  return factors;
}

/// The cast goes in front of windows and transposes, which the cube then makes.
static Value widened(Value tile, DenseMap<Value, Value> &known) {
  if (Value wide = known.lookup(tile))
    return wide;
  TileBuilder b(ImplicitLocOpBuilder(tile.getLoc(), tile.getContext()));
  b.setInsertionPointAfterValue(tile);
  Type type = tileType(shapeOf(tile), b.getF16Type(), Memory::Auto);
  Operation *op = tile.getDefiningOp();
  if (isa_and_present<CopyOp, tensor::CastOp, TransposeOp, ReshapeOp, SliceOp,
                      BroadcastOp, ConcatOp>(op)) {
    Operation *twin = b.clone(*op);
    for (OpOperand &operand : twin->getOpOperands())
      if (isTile(operand.get()))
        operand.set(widened(operand.get(), known));
    twin->getResult(0).setType(type);
    return known[tile] = twin->getResult(0);
  }
  Value source = tile;
  // What the load of a factor does not read is zero.
  if (auto load = dyn_cast_if_present<LoadOp>(op); load && !load.getPad()) {
    Value zero = b.scalar(tile.getType(), 0);
    load = cast<LoadOp>(b.clone(*op));
    load.getPadMutable().assign(zero);
    source = load;
  }
  return known[tile] = b.make<CastOp>(type, RoundMode::Default, source);
}

void widenFloat8Factors(Operation *root) {
  DenseMap<Value, Value> known;
  for (Operation *op : collect(root))
    for (OpOperand &factor : float8FactorsOf(op))
      factor.set(widened(factor.get(), known));
}

} // namespace tilewright::asctile
