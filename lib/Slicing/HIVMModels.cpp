// The slicing interface for the ops of `hivm`. On-chip operands must be
// tensors; see `liftBuffersToTensors`.

#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Models.h"
#include "Slicing/Tiles.h"

using namespace mlir;
using namespace tilewright::hivm;

namespace tilewright::slicing {
namespace {

bool hasMemRefOperand(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>);
}

/// Cuts a global operand that the slicer has left whole.
void narrowGlobal(OpBuilder &builder, OpOperand &global, unsigned dim,
                  const Slice &slice, bool mayBeShort) {
  global.set(takeWindow(builder, global.getOwner()->getLoc(), global.get(), dim,
                        slice, mayBeShort));
}

struct LoadModel : SlicingInterface::ExternalModel<LoadModel, LoadOp> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto load = cast<LoadOp>(op);
    if (!load.getResult() ||
        (load.getLeftPaddingNum() && !isZeroInteger(load.getLeftPaddingNum())))
      return {};
    SmallVector<OpAxis> axes =
        tieDimensions({&load.getDstMutable()}, {load.getResult()});
    ShapedType source = load.getSrc().getType();
    bool isReload =
        isa_and_present<StoreOp, FixpipeOp>(load.getSrc().getDefiningOp());
    for (auto [index, axis] : llvm::enumerate(axes)) {
      unsigned dim = index;
      axis.canClip = false;
      if (isa<MemRefType>(source))
        axis.global = {load.getSrc(), dim, {}};
      else if (isReload && source.getDimSize(dim) ==
                               load.getDst().getType().getDimSize(dim))
        axis.operands.push_back({&load.getSrcMutable(), dim});
    }
    return axes;
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto load = cast<LoadOp>(op);
    if (axis.operands.size() > 1)
      return;
    unsigned dim = axis.values[0].dim;
    bool mayBeShort = load.getSrc().getType().getDimSize(dim) != slice.extent;
    narrowGlobal(builder, load.getSrcMutable(), dim, slice, mayBeShort);
  }
};

template <typename Op>
struct CopyOutModel : SlicingInterface::ExternalModel<CopyOutModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto store = cast<Op>(op);
    if (isa<MemRefType>(store.getSrc().getType()))
      return {};
    SmallVector<OpAxis> axes = elementwiseAxes(op);
    for (auto [dim, axis] : llvm::enumerate(axes)) {
      axis.canClip = false;
      if (!store.getResult())
        axis.global = {store.getDst(), static_cast<unsigned>(dim), {}};
    }
    return axes;
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto store = cast<Op>(op);
    if (axis.global.view)
      narrowGlobal(builder, store.getDstMutable(), axis.global.dim, slice,
                   store.getSrc().getType().isDynamicDim(axis.global.dim));
  }
};

struct MmadModel : SlicingInterface::ExternalModel<MmadModel, MmadL1Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    auto mmad = cast<MmadL1Op>(op);
    if (hasMemRefOperand(op))
      return {};
    SmallVector<OpAxis> axes =
        tieDimensions({&mmad.getDstMutable()}, {mmad.getResult()});
    axes[0].operands.push_back({&mmad.getAMutable(), mmad.getATranspose()});
    axes[1].operands.push_back({&mmad.getBMutable(), !mmad.getBTranspose()});
    for (OpAxis &axis : axes)
      axis.granule = cubeGranule(mmad.getA());
    return axes;
  }

  void narrow(Operation *op, OpBuilder &builder, const OpAxis &axis,
              const Slice &slice) const {
    auto mmad = cast<MmadL1Op>(op);
    OpOperand &real = axis.values[0].dim == 0 ? mmad.getRealMMutable()
                                              : mmad.getRealNMutable();
    std::optional<int64_t> known = getConstantIntValue(real.get());
    Value count = known && *known >= slice.extent ? Value() : real.get();
    real.set(countInSlice(builder, op->getLoc(), count, builder.getIndexType(),
                          slice));
  }
};

template <typename Op>
struct VectorModel : SlicingInterface::ExternalModel<VectorModel<Op>, Op> {
  SmallVector<OpAxis> getAxes(Operation *op) const {
    if (hasMemRefOperand(op))
      return {};
    SmallVector<OpAxis> axes = elementwiseAxes(op);
    if constexpr (std::is_same_v<Op, VBrcOp>)
      for (int64_t dim : cast<Op>(op).getBroadcastDims())
        llvm::erase_if(axes[dim].operands, [](OperandDim use) {
          return use.operand->getOperandNumber() == 0;
        });
    if constexpr (std::is_same_v<Op, VReduceOp>)
      llvm::erase_if(axes, [&](const OpAxis &axis) {
        return llvm::is_contained(cast<Op>(op).getReduceDims(),
                                  axis.values[0].dim);
      });
    return axes;
  }
};

} // namespace

void registerHIVMModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, HIVMDialect *) {
    LoadOp::attachInterface<LoadModel>(*context);
    MmadL1Op::attachInterface<MmadModel>(*context);
    attachModel<CopyOutModel, StoreOp, FixpipeOp>(context);
    attachModel<VectorModel, VAddOp, VSubOp, VMulOp, VDivOp, VMaxOp, VExpOp,
                VCastOp, VReduceOp, VBrcOp, VCmpOp>(context);
  });
}

} // namespace tilewright::slicing
