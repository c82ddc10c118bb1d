// The slicing interface for the ops of `arith`, `tensor` and `scf`.

#include "Slicing/Models.h"
#include "Slicing/Tiles.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

struct ConstantModel
    : SlicingInterface::ExternalModel<ConstantModel, arith::ConstantOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    if (!isa<SplatElementsAttr>(cast<arith::ConstantOp>(op).getValue()))
      return {};
    return tieDimensions({}, {op->getResult(0)});
  }
  void narrow(Operation *op, OpBuilder &, const OpAxis &, const Slice &) const {
    auto constant = cast<arith::ConstantOp>(op);
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue())
            .resizeSplat(cast<ShapedType>(constant.getType())));
  }
  bool isCheapToRepeat(Operation *) const { return true; }
};

/// A dimension is an axis if it starts at 0, and is whole or of run-time size.
struct ExtractSliceModel
    : SlicingInterface::ExternalModel<ExtractSliceModel,
                                      tensor::ExtractSliceOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto extract = cast<tensor::ExtractSliceOp>(op);
    RankedTensorType source = extract.getSourceType();
    SmallVector<OpAxis> axes;
    if (!extract.hasUnitStride() || !source.hasStaticShape())
      return axes;
    llvm::SmallBitVector dropped = extract.getDroppedDims();
    for (unsigned dim = 0, kept = 0; dim < source.getRank(); ++dim) {
      if (dropped[dim])
        continue;
      if (isZeroInteger(extract.getMixedOffsets()[dim]) &&
          (extract.isDynamicSize(dim) ||
           extract.getStaticSize(dim) == source.getDimSize(dim)))
        axes.push_back({.operands = {{&extract.getSourceMutable(), dim}},
                        .values = {{extract, kept}},
                        .canClip = false});
      ++kept;
    }
    return axes;
  }
  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto extract = cast<tensor::ExtractSliceOp>(op);
    unsigned dim = axis.operands[0].dim;
    if (extract.isDynamicSize(dim)) {
      op->setOperand(extract.getIndexOfDynamicSize(dim),
                     countInSlice(builder, op->getLoc(),
                                  extract.getDynamicSize(dim), {}, slice));
      return;
    }
    SmallVector<int64_t> sizes(extract.getStaticSizes());
    sizes[dim] = slice.size;
    extract.setStaticSizes(sizes);
  }
};

/// A collapsed dimension runs with the first of its parts that is not 1.
template <typename Op>
struct ReshapeModel : SlicingInterface::ExternalModel<ReshapeModel<Op>, Op> {
  static constexpr bool kExpands = std::is_same_v<Op, tensor::ExpandShapeOp>;

  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto reshape = cast<Op>(op);
    RankedTensorType expanded =
        kExpands ? reshape.getResultType() : reshape.getSrcType();
    SmallVector<OpAxis> axes;
    if (!expanded.hasStaticShape())
      return axes;
    for (auto [index, parts] :
         llvm::enumerate(reshape.getReassociationIndices())) {
      const int64_t *first = llvm::find_if(
          parts, [&](int64_t dim) { return expanded.getDimSize(dim) > 1; });
      if (first == parts.end())
        continue;
      unsigned whole = index, part = *first;
      axes.push_back(
          {.operands = {{&reshape.getSrcMutable(), kExpands ? whole : part}},
           .values = {{reshape.getResult(), kExpands ? part : whole}}});
    }
    return axes;
  }
  void narrow(Operation *op, OpBuilder &, const OpAxis &, const Slice &) const {
    if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
      expand.setStaticOutputShape(expand.getResultType().getShape());
      expand.getOutputShapeMutable().clear();
    }
  }
};

template <typename Op>
struct CarrierModel : SlicingInterface::ExternalModel<CarrierModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    SmallVector<OpAxis> axes;
    for (const RegionFlow &flow : findCarried(op))
      llvm::append_range(axes, tieDimensions(flow.sources, flow.values));
    return axes;
  }
};

} // namespace

void registerUpstreamModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, arith::ArithDialect *) {
    arith::ConstantOp::attachInterface<ConstantModel>(*context);
  });
  registry.addExtension(+[](MLIRContext *context, tensor::TensorDialect *) {
    attachModel<FillModel, tensor::EmptyOp, tensor::SplatOp>(context);
    tensor::ExtractSliceOp::attachInterface<ExtractSliceModel>(*context);
    attachModel<ReshapeModel, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
        context);
  });
  registry.addExtension(+[](MLIRContext *context, scf::SCFDialect *) {
    attachModel<CarrierModel, scf::ForOp, scf::WhileOp, scf::IfOp,
                scf::ExecuteRegionOp>(context);
  });
}

} // namespace tilewright::slicing
