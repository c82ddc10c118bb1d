// How the ops of `arith`, `tensor` and `scf` are sliced.

#include "Analysis/RegionFlow.h"
#include "Slicing/Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

/// A dimension is an axis if it starts at 0, and is whole or of run-time size.
Axes extractAxes(tensor::ExtractSliceOp op) {
  RankedTensorType source = op.getSourceType();
  Axes axes;
  if (!op.hasUnitStride() || !source.hasStaticShape())
    return axes;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (unsigned dim = 0, kept = 0; dim < source.getRank(); ++dim) {
    if (dropped[dim])
      continue;
    if (isZeroInteger(op.getMixedOffsets()[dim]) &&
        (op.isDynamicSize(dim) ||
         op.getStaticSize(dim) == source.getDimSize(dim)))
      axes.push_back(link(op, dim, kept));
    ++kept;
  }
  return unclipped(axes);
}

void narrowExtract(tensor::ExtractSliceOp op, unsigned dim,
                   const Slice &slice) {
  TileBuilder b(op);
  if (op.isDynamicSize(dim))
    return op->setOperand(op.getIndexOfDynamicSize(dim),
                          countInSlice(b, op.getDynamicSize(dim), {}, slice));
  SmallVector<int64_t> sizes(op.getStaticSizes());
  sizes[dim] = slice.size;
  op.setStaticSizes(sizes);
}

/// A collapsed dimension runs with the first of its parts that is not 1.
template <typename Op>
Axes reshapeAxes(Op op) {
  bool expands = std::is_same_v<Op, tensor::ExpandShapeOp>;
  RankedTensorType expanded = expands ? op.getResultType() : op.getSrcType();
  Axes axes;
  if (!expanded.hasStaticShape())
    return axes;
  for (auto [whole, parts] : llvm::enumerate(op.getReassociationIndices())) {
    const int64_t *part = llvm::find_if(
        parts, [&](int64_t dim) { return expanded.getDimSize(dim) > 1; });
    if (part != parts.end())
      axes.push_back(expands ? link(op, whole, *part) : link(op, *part, whole));
  }
  return axes;
}

Axes carriedAxes(Operation *op) {
  Axes axes;
  for (const RegionFlow &flow : findCarried(op))
    llvm::append_range(axes, tieDimensions(flow.sources, flow.values));
  return axes;
}

} // namespace

Axes upstreamAxes(Operation *op) {
  return TypeSwitch<Operation *, Axes>(op)
      .Case([&](arith::ConstantOp constant) {
        return isa<SplatElementsAttr>(constant.getValue()) ? resultAxes(op)
                                                           : Axes();
      })
      .Case<tensor::EmptyOp, tensor::SplatOp>(resultAxes)
      .Case<tensor::ExtractSliceOp>(extractAxes)
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
          [](auto reshape) { return reshapeAxes(reshape); })
      .Default(carriedAxes);
}

void narrowUpstreamOp(Operation *op, const OpAxis &axis, const Slice &slice) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue())
            .resizeSplat(cast<ShapedType>(constant.getType())));
  } else if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op)) {
    narrowExtract(extract, axis.operands[0].dim, slice);
  } else if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    expand.setStaticOutputShape(expand.getResultType().getShape());
    expand.getOutputShapeMutable().clear();
  }
}

} // namespace tilewright::slicing
