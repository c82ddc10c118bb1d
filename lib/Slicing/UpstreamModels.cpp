// The slicing interface for the ops of `arith`, `tensor` and `scf`.

#include "Slicing/Models.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tilewright::slicing {

SmallVector<OpAxis> yieldedAxes(Operation *op) {
  SmallVector<OpAxis> axes;
  if (!llvm::all_of(op->getRegions(), std::mem_fn(&Region::hasOneBlock)))
    return axes;
  for (OpResult result : op->getResults()) {
    SmallVector<OpOperand *> yielded;
    for (Region &region : op->getRegions())
      yielded.push_back(&region.front().getTerminator()->getOpOperand(
          result.getResultNumber()));
    llvm::append_range(axes, tieDimensions(yielded, {result}));
  }
  return axes;
}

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
    if (source.getRank() != extract.getType().getRank() ||
        !extract.hasUnitStride() || !source.hasStaticShape())
      return axes;
    for (unsigned dim = 0; dim < source.getRank(); ++dim)
      if (isZeroInteger(extract.getMixedOffsets()[dim]) &&
          (extract.isDynamicSize(dim) ||
           extract.getStaticSize(dim) == source.getDimSize(dim)))
        axes.push_back({.operands = {{&extract.getSourceMutable(), dim}},
                        .values = {{extract, dim}},
                        .canClip = false});
    return axes;
  }
  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto extract = cast<tensor::ExtractSliceOp>(op);
    unsigned dim = axis.values[0].dim;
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

struct ForModel : SlicingInterface::ExternalModel<ForModel, scf::ForOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto loop = cast<scf::ForOp>(op);
    SmallVector<OpAxis> axes;
    for (BlockArgument carried : loop.getRegionIterArgs())
      llvm::append_range(
          axes, tieDimensions({loop.getTiedLoopInit(carried),
                               loop.getTiedLoopYieldedValue(carried)},
                              {carried, loop.getTiedLoopResult(carried)}));
    return axes;
  }
};

struct WhileModel : SlicingInterface::ExternalModel<WhileModel, scf::WhileOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto loop = cast<scf::WhileOp>(op);
    SmallVector<OpAxis> axes;
    for (auto [init, yielded, argument] : llvm::zip(
             loop.getInitsMutable(), loop.getYieldOp().getResultsMutable(),
             loop.getBeforeArguments()))
      llvm::append_range(axes, tieDimensions({&init, &yielded}, {argument}));
    for (auto [passed, argument, result] :
         llvm::zip(loop.getConditionOp().getArgsMutable(),
                   loop.getAfterArguments(), loop.getResults()))
      llvm::append_range(axes, tieDimensions({&passed}, {argument, result}));
    return axes;
  }
};

template <typename Op>
struct BranchModel : SlicingInterface::ExternalModel<BranchModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const { return yieldedAxes(op); }
};

} // namespace

void registerUpstreamModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, arith::ArithDialect *) {
    arith::ConstantOp::attachInterface<ConstantModel>(*context);
  });
  registry.addExtension(+[](MLIRContext *context, tensor::TensorDialect *) {
    attachModel<FillModel, tensor::EmptyOp, tensor::SplatOp>(context);
    tensor::ExtractSliceOp::attachInterface<ExtractSliceModel>(*context);
  });
  registry.addExtension(+[](MLIRContext *context, scf::SCFDialect *) {
    scf::ForOp::attachInterface<ForModel>(*context);
    scf::WhileOp::attachInterface<WhileModel>(*context);
    attachModel<BranchModel, scf::IfOp, scf::ExecuteRegionOp>(context);
  });
}

} // namespace tilewright::slicing
