// How the ops of `hivm` are sliced. On-chip operands must be tensors; see
// `liftBuffersToTensors`.

#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Rules.h"
#include "Slicing/Tiles.h"

using namespace mlir;
using namespace tilewright::hivm;

namespace tilewright::slicing {
namespace {

Axes loadAxes(LoadOp load) {
  if (!load.getResult() ||
      (load.getLeftPaddingNum() && !isZeroInteger(load.getLeftPaddingNum())))
    return {};
  Axes axes = tieDimensions({&load.getDstMutable()}, {load.getResult()});
  ShapedType source = load.getSrc().getType(), tile = load.getDst().getType();
  bool isReload =
      isa_and_present<StoreOp, FixpipeOp>(load.getSrc().getDefiningOp());
  for (unsigned dim = 0; dim < axes.size(); ++dim)
    if (isa<MemRefType>(source))
      axes[dim].global = {load.getSrc(), dim, {}};
    else if (isReload && source.getDimSize(dim) == tile.getDimSize(dim))
      axes[dim].operands.push_back({&load.getSrcMutable(), dim});
  return unclipped(axes);
}

Axes copyOutAxes(Operation *op) {
  if (isa<MemRefType>(op->getOperand(0).getType()))
    return {};
  Axes axes = elementwiseAxes(op);
  if (op->getNumResults() == 0)
    for (unsigned dim = 0; dim < axes.size(); ++dim)
      axes[dim].global = {op->getOperand(1), dim, {}};
  return unclipped(axes);
}

Axes productAxes(MmadL1Op mmad) {
  Axes axes = tieDimensions({&mmad.getDstMutable()}, {mmad.getResult()});
  axes[0].operands.push_back({&mmad.getAMutable(), mmad.getATranspose()});
  axes[1].operands.push_back({&mmad.getBMutable(), !mmad.getBTranspose()});
  for (OpAxis &axis : axes)
    axis.granule = cubeGranule(mmad.getA());
  return axes;
}

Axes vectorAxes(Operation *op) {
  Axes axes = elementwiseAxes(op);
  if (auto broadcast = dyn_cast<VBrcOp>(op))
    for (int64_t dim : broadcast.getBroadcastDims())
      llvm::erase_if(axes[dim].operands, [](OperandDim use) {
        return use.operand->getOperandNumber() == 0;
      });
  if (auto reduce = dyn_cast<VReduceOp>(op))
    llvm::erase_if(axes, [&](const OpAxis &axis) {
      return llvm::is_contained(reduce.getReduceDims(), axis.values[0].dim);
    });
  return axes;
}

} // namespace

Axes hivmAxes(Operation *op) {
  if (auto load = dyn_cast<LoadOp>(op))
    return loadAxes(load);
  if (isa<StoreOp, FixpipeOp>(op))
    return copyOutAxes(op);
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return {};
  auto mmad = dyn_cast<MmadL1Op>(op);
  return mmad ? productAxes(mmad) : vectorAxes(op);
}

void narrowHIVMOp(Operation *op, const OpAxis &axis, const Slice &slice) {
  TileBuilder b(op);
  auto source = dyn_cast<ShapedType>(op->getOperand(0).getType());
  // The slicer has left a global operand whole.
  auto cut = [&](OpOperand &global, unsigned dim, bool mayBeShort) {
    global.set(takeWindow(b, global.get(), dim, slice, mayBeShort));
  };
  if (isa<LoadOp>(op) && axis.operands.size() == 1) {
    unsigned dim = axis.values[0].dim;
    cut(op->getOpOperand(0), dim, source.getDimSize(dim) != slice.extent);
  } else if (isa<StoreOp, FixpipeOp>(op) && axis.global.view) {
    unsigned dim = axis.global.dim;
    cut(op->getOpOperand(1), dim, source.isDynamicDim(dim));
  } else if (auto mmad = dyn_cast<MmadL1Op>(op)) {
    OpOperand &real = axis.values[0].dim == 0 ? mmad.getRealMMutable()
                                              : mmad.getRealNMutable();
    bool isWhole = getConstantIntValue(real.get()) >= slice.extent;
    real.set(countInSlice(b, isWhole ? Value() : real.get(), b.getIndexType(),
                          slice));
  }
}

} // namespace tilewright::slicing
