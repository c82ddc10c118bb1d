// Finds an op's slicing rules, and holds what they share.

#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Rules.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {

Axes getAxes(Operation *op) {
  if (op->hasTrait<OpTrait::Elementwise>())
    return elementwiseAxes(op);
  if (isa_and_present<AscTileDialect>(op->getDialect()))
    return tileAxes(op);
  return hivm::isHIVMOp(op) ? hivmAxes(op) : upstreamAxes(op);
}

void narrowOp(Operation *op, const OpAxis &axis, const Slice &slice) {
  if (isa<AscTileDialect>(op->getDialect()))
    narrowTileOp(op, axis, slice);
  else if (hivm::isHIVMOp(op))
    narrowHIVMOp(op, axis, slice);
  else
    narrowUpstreamOp(op, axis, slice);
}

bool isCheapToRepeat(Operation *op) {
  if (isa<CopyOp, CopyFixpipeOp>(op))
    return isTileIn(op->getOperand(0), Memory::L1);
  return isa<arith::ConstantOp, tensor::EmptyOp, tensor::SplatOp, EmptyOp,
             SplatOp, ArangeOp>(op);
}

Axes tieDimensions(ArrayRef<OpOperand *> operands, ArrayRef<Value> values) {
  Axes axes;
  auto rankOf = [&](Value value) -> unsigned {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    unsigned rank = type ? type.getRank() : 0;
    axes.resize(std::max<size_t>(axes.size(), rank));
    return rank;
  };
  for (OpOperand *operand : operands)
    for (unsigned dim = 0, rank = rankOf(operand->get()); dim < rank; ++dim)
      axes[dim].operands.push_back({operand, dim});
  for (Value value : values)
    for (unsigned dim = 0, rank = rankOf(value); dim < rank; ++dim)
      axes[dim].values.push_back({value, dim});
  return axes;
}

Axes elementwiseAxes(Operation *op) {
  Axes axes = tieDimensions(
      llvm::to_vector(llvm::make_pointer_range(op->getOpOperands())),
      llvm::to_vector_of<Value>(op->getResults()));
  // An integer division may trap on what lies past the end.
  bool mayTrap = isa<ConditionallySpeculatable>(op) && !isSpeculatable(op);
  return mayTrap ? unclipped(axes) : axes;
}

Axes resultAxes(Operation *op) {
  Value result = op->getResult(0);
  bool isStatic = cast<ShapedType>(result.getType()).hasStaticShape();
  return isStatic ? tieDimensions({}, result) : Axes();
}

OpAxis link(Operation *op, unsigned from, unsigned to) {
  return {.operands = {{&op->getOpOperand(0), from}},
          .values = {{op->getResult(0), to}}};
}

Axes unclipped(Axes axes) {
  for (OpAxis &axis : axes)
    axis.canClip = false;
  return axes;
}

Value castIndex(TileBuilder &b, Value index, Type type) {
  return getValueOrCreateCastToIndexLike(b, b.getLoc(), type, index);
}

Value addOffset(TileBuilder b, Value start, const Slice &slice) {
  b.setLoc(start.getLoc());
  return b.createOrFold<arith::AddIOp>(
      start, castIndex(b, slice.offset, start.getType()));
}

Value countInSlice(TileBuilder &b, Value count, Type type, const Slice &slice) {
  if (count)
    type = count.getType();
  Value limit = slice.valid ? castIndex(b, slice.valid, type)
                            : b.scalar(type, slice.size);
  if (!count)
    return limit;
  // Raising the count first keeps a very negative one from wrapping.
  Value offset = castIndex(b, slice.offset, type);
  Value raised = b.createOrFold<arith::MaxSIOp>(count, offset);
  Value rest = b.createOrFold<arith::SubIOp>(raised, offset);
  return b.createOrFold<arith::MinSIOp>(rest, limit);
}

int64_t cubeGranule(Value operand) {
  return getElementTypeOrSelf(operand).getIntOrFloatBitWidth() == 8 ? 32 : 16;
}

} // namespace tilewright::slicing
