// The slicing interface, and the axes of element-wise ops.

#include "Slicing/SlicingInterface.h"

#include "Slicing/Models.h"

using namespace mlir;

#include "Slicing/SlicingInterface.cpp.inc"

namespace tilewright::slicing {

SmallVector<OpAxis> tieDimensions(ArrayRef<OpOperand *> operands,
                                  ArrayRef<Value> values) {
  SmallVector<OpAxis> axes;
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

SmallVector<OpAxis> elementwiseAxes(Operation *op) {
  SmallVector<OpAxis> axes = tieDimensions(
      llvm::to_vector(llvm::make_pointer_range(op->getOpOperands())),
      llvm::to_vector_of<Value>(op->getResults()));
  // An integer division may trap on what lies past the end.
  for (OpAxis &axis : axes)
    axis.canClip = !isa<ConditionallySpeculatable>(op) || isSpeculatable(op);
  return axes;
}

SmallVector<OpAxis> getAxes(Operation *op) {
  if (auto sliceable = dyn_cast<SlicingInterface>(op))
    return sliceable.getAxes();
  if (op->hasTrait<OpTrait::Elementwise>())
    return elementwiseAxes(op);
  return {};
}

Value addOffset(OpBuilder &builder, Value start, const Slice &slice) {
  Location loc = start.getLoc();
  return builder.createOrFold<arith::AddIOp>(
      loc, start,
      getValueOrCreateCastToIndexLike(builder, loc, start.getType(),
                                      slice.offset));
}

Value integerLike(OpBuilder &builder, Location loc, Type type, int64_t value) {
  return arith::ConstantOp::create(builder, loc,
                                   builder.getIntegerAttr(type, value));
}

Value countInSlice(OpBuilder &builder, Location loc, Value count, Type type,
                   const Slice &slice) {
  if (count)
    type = count.getType();
  Value limit = slice.valid ? getValueOrCreateCastToIndexLike(builder, loc,
                                                              type, slice.valid)
                            : integerLike(builder, loc, type, slice.size);
  if (!count)
    return limit;
  // Raising the count first keeps a very negative one from wrapping.
  Value offset =
      getValueOrCreateCastToIndexLike(builder, loc, type, slice.offset);
  Value raised = builder.createOrFold<arith::MaxSIOp>(loc, count, offset);
  Value rest = builder.createOrFold<arith::SubIOp>(loc, raised, offset);
  return builder.createOrFold<arith::MinSIOp>(loc, rest, limit);
}

int64_t cubeGranule(Value operand) {
  return getElementTypeOrSelf(operand).getIntOrFloatBitWidth() == 8 ? 32 : 16;
}

void registerSlicingModels(DialectRegistry &registry) {
  registerUpstreamModels(registry);
  registerAscTileModels(registry);
  registerHIVMModels(registry);
}

} // namespace tilewright::slicing
