// Transposes matmul operands on their way into L0A or L0B.

#include "Ascend/Simplify/Passes.h"
#include "Transforms/Rewrites.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_CUBETRANSPOSETOLOAD
#include "Ascend/Simplify/Passes.h.inc"

namespace {

void setFlag(Operation *op, StringRef flag, bool isSet) {
  if (isSet)
    op->setAttr(flag, UnitAttr::get(op->getContext()));
  else
    op->removeAttr(flag);
}

struct CubeTransposeToLoadPass
    : impl::CubeTransposeToLoadBase<CubeTransposeToLoadPass> {
  using Base::Base;

  void fuse(TransposeOp op) {
    bool isA = isTileIn(op, Memory::L0A);
    auto copy = op.getSource().getDefiningOp<CopyOp>();
    if ((!isA && !isTileIn(op, Memory::L0B)) || !copy || !op.isWellFormed() ||
        op.getPermutation() != SmallVector<int64_t>{1, 0} ||
        !isTileIn(copy.getSource(), Memory::L1))
      return;
    auto load = copy.getSource().getDefiningOp<LoadOp>();
    bool ownsLoad = load && load->hasOneUse() && copy->hasOneUse();
    if (!ownsLoad && !anySource)
      return;
    if (!copy->hasOneUse())
      copy = cast<CopyOp>(OpBuilder(op).clone(*copy));

    bool wasTransposed = isTransposingCopy(copy);
    for (StringRef newest : {kTransposeAL0, kTransposeBL0}) {
      wasTransposed |= copy->removeAttr(newest) != nullptr;
      if (ownsLoad)
        load->removeAttr(newest);
    }
    StringRef flag = isA ? kTransposeA : kTransposeB;
    setFlag(copy, flag, !wasTransposed);
    if (ownsLoad)
      setFlag(load, flag, !wasTransposed);
    Value original = op.getSource();
    copy.getResult().setType(op.getType());
    replace(op, copy.getResult());
    if (original != copy.getResult())
      eraseIfDead(original);
  }

  void runOnOperation() override {
    for (TransposeOp op : collect<TransposeOp>(getOperation()))
      fuse(op);
  }
};

} // namespace
} // namespace tilewright::asctile
