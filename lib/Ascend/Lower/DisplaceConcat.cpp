// Lowers `concat`, building its operands in place where it can.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"
#include "Ascend/Lower/Rearrange.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_DISPLACECONCATPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The allocation that holds `tile` and nothing else, or null.
LocalTensorAutoOp allocationOf(Value tile) {
  Value buffer = tile;
  while (isa_and_present<UnrealizedConversionCastOp>(buffer.getDefiningOp()) &&
         buffer.getDefiningOp()->getNumOperands() == 1)
    buffer = buffer.getDefiningOp()->getOperand(0);
  auto allocation = buffer.getDefiningOp<LocalTensorAutoOp>();
  return allocation && allocation.getType() == storageOf(tile.getType()) &&
                 allocation.getSlots() == 1
             ? allocation
             : nullptr;
}

LogicalResult lowerConcat(asctile::ConcatOp concat, Lowering &lower) {
  TileLayout whole = TileLayout::of(concat.getType());
  if (whole.element.isInteger(1))
    return lower.unsupported(whole.element);
  size_t axis = concat.getAxis();
  int64_t block = perBlock(whole.element);
  bool partsAreContiguous =
      llvm::all_of(ArrayRef(whole.shape).take_front(axis),
                   [](int64_t size) { return size == 1; });
  Value combined = lower.allocateFor(concat);
  Operation *allocation = combined.getDefiningOp();
  StridedView place(combined, whole);

  for (Value input : concat.getInputs()) {
    TileLayout part = TileLayout::of(input);
    int64_t start = *place.offset.constant();
    int64_t size = part.shape[axis] * place.strides[axis];
    // An instruction may write on to the end of a block, so a part owns its
    // own.
    bool fits = partsAreContiguous && start % block == 0 &&
                (size % block == 0 || start + size == whole.size()) &&
                (part.rows == 1 || part.pitch == whole.pitch);
    LocalTensorAutoOp own = fits ? allocationOf(input) : nullptr;
    // In another block it would not be made once for each result.
    if (own && own->getBlock() == concat->getBlock()) {
      if (own->isBeforeInBlock(allocation))
        lower.rewriter.moveOpBefore(allocation, own);
      OpBuilder::InsertionGuard guard(lower.builder);
      lower.builder.setInsertionPoint(own);
      lower.rewriter.replaceOp(
          own, lower.create<SubIndexOp>(own.getType(), combined, Index(start)));
    } else {
      SmallVector<Index> counts(part.shape.begin(), part.shape.end());
      // What a copy spills is overwritten by the next, which starts mid-block.
      bool ownsRowEnds = partsAreContiguous || whole.hasAlignedRows();
      moveElements(lower, place, {lower.lowered(input), part}, counts,
                   ownsRowEnds ? RowEnd::Spare : RowEnd::Exact);
    }
    place.offset = start + size;
  }
  return lower.replace(combined);
}

struct DisplaceConcat : asclower::impl::DisplaceConcatPassBase<DisplaceConcat> {
  void runOnOperation() override {
    LoweringRules rules;
    rules.add(lowerConcat);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
