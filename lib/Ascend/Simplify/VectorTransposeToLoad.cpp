// Transposes a UB tile as it is loaded.

#include "Ascend/Simplify/Passes.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_VECTORTRANSPOSETOLOAD
#include "Ascend/Simplify/Passes.h.inc"

namespace {

void fuse(TransposeOp op) {
  auto load = op.getSource().getDefiningOp<LoadOp>();
  if (!load || !load->hasOneUse() || !isTileIn(load, Memory::UB) ||
      !isTileIn(op, Memory::UB) || !op.isWellFormed())
    return;
  SmallVector<int64_t> dims = op.getPermutation();
  if (SmallVector<int64_t> earlier = transposeDimsOf(load); !earlier.empty())
    dims = applyPermutation(earlier, dims);
  if (isIdentityPermutation(dims))
    load->removeAttr(kTransposeDims);
  else
    load->setAttr(kTransposeDims,
                  DenseI32ArrayAttr::get(op.getContext(),
                                         llvm::to_vector_of<int32_t>(dims)));
  load.getResult().setType(op.getType());
  replace(op, load.getResult());
}

struct VectorTransposeToLoadPass
    : impl::VectorTransposeToLoadBase<VectorTransposeToLoadPass> {
  void runOnOperation() override {
    for (TransposeOp op : collect<TransposeOp>(getOperation()))
      fuse(op);
  }
};

} // namespace
} // namespace tilewright::asctile
