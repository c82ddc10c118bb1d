// Turns the on-chip memrefs of `hivm` ops into tensors.

#include "Transforms/LiftBuffers.h"

#include "Dialect/HIVM/HIVM.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::hivm;

namespace {

/// A use of a buffer, directly or through a view of its leading corner.
struct BufferUse {
  OpOperand *operand;
  memref::SubViewOp corner;

  Operation *user() const { return operand->getOwner(); }
  bool writes() const {
    auto op = dyn_cast<DestinationStyleOpInterface>(user());
    return op && op.isDpsInit(operand);
  }
};

bool isLeadingCorner(memref::SubViewOp view) {
  return view.hasZeroOffset() && view.hasUnitStride() &&
         view.getType().getRank() == view.getSourceType().getRank();
}

/// The uses in program order.
SmallVector<BufferUse> collectUses(memref::AllocOp alloc) {
  SmallVector<BufferUse> uses;
  alloc->getBlock()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto view = dyn_cast<memref::SubViewOp>(op);
    if (isa<memref::DeallocOp>(op) ||
        (view && view.getSource() == alloc && isLeadingCorner(view)))
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      auto corner = operand.get().getDefiningOp<memref::SubViewOp>();
      if (operand.get() == alloc || (corner && corner.getSource() == alloc))
        uses.push_back({&operand, corner});
    }
  });
  return uses;
}

bool canLift(memref::AllocOp alloc, ArrayRef<BufferUse> uses) {
  if (!alloc.getType().hasStaticShape() || uses.empty() || !uses[0].writes())
    return false;
  // In a loop, the first write must not need what the last iteration left.
  Block *block = uses[0].user()->getBlock();
  auto mmad = dyn_cast<MmadL1Op>(uses[0].user());
  if (block != alloc->getBlock() && mmad &&
      !matchPattern(mmad.getClear(), m_One()))
    return false;
  return llvm::all_of(uses, [&](const BufferUse &use) {
    Operation *user = use.user();
    if (!isa<bufferization::ToTensorOp>(user) && !isHIVMOp(user))
      return false;
    if (!use.writes())
      return block->findAncestorOpInBlock(*user) != nullptr;
    // A load through a corner becomes a short load, which keeps nothing.
    return user->getBlock() == block && !isa<StoreOp, FixpipeOp>(user) &&
           (!use.corner || (isa<LoadOp>(user) && &use == uses.begin()));
  });
}

void lift(memref::AllocOp alloc, ArrayRef<BufferUse> uses) {
  OpBuilder builder(uses[0].user());
  Value contents = tensor::EmptyOp::create(builder, alloc.getLoc(),
                                           alloc.getType().getShape(),
                                           alloc.getType().getElementType());
  for (BufferUse use : uses) {
    Operation *user = use.user();
    builder.setInsertionPoint(user);
    Value seen = contents;
    if (use.corner && !use.writes())
      seen = tensor::ExtractSliceOp::create(
          builder, user->getLoc(), contents, use.corner.getMixedOffsets(),
          use.corner.getMixedSizes(), use.corner.getMixedStrides());
    if (isa<bufferization::ToTensorOp>(user)) {
      replace(user, seen);
      continue;
    }
    use.operand->set(seen);
    if (!use.writes())
      continue;
    OperationState state(user->getLoc(), user->getName(), user->getOperands(),
                         seen.getType(), user->getAttrs());
    contents = builder.create(state)->getResult(0);
    user->erase();
  }
  for (Operation *user : llvm::make_early_inc_range(alloc->getUsers()))
    user->erase();
  alloc.erase();
}

} // namespace

void tilewright::hivm::liftBuffersToTensors(Operation *root) {
  for (memref::AllocOp alloc : collect<memref::AllocOp>(root))
    if (SmallVector<BufferUse> uses = collectUses(alloc); canLift(alloc, uses))
      lift(alloc, uses);
}
