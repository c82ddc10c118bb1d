// Transposes a tile as it is moved: a matmul operand on its way into L0A or
// L0B, and a UB tile as it is loaded.

#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#define GEN_PASS_DEF_CUBETRANSPOSETOLOAD
#define GEN_PASS_DEF_VECTORTRANSPOSETOLOAD
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

namespace {

void setFlag(Operation *op, StringRef flag, bool isSet) {
  if (isSet)
    op->setAttr(flag, UnitAttr::get(op->getContext()));
  else
    op->removeAttr(flag);
}

void fuseIntoCopy(TransposeOp op, bool anySource) {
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

void fuseIntoLoad(TransposeOp op) {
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

} // namespace

TW_PASS(asctile, CubeTransposeToLoad, Operation *root) {
  for (TransposeOp op : collect<TransposeOp>(root))
    fuseIntoCopy(op, anySource);
  return success();
}

TW_PASS(asctile, VectorTransposeToLoad, Operation *root) {
  for (TransposeOp op : collect<TransposeOp>(root))
    fuseIntoLoad(op);
  return success();
}

} // namespace tilewright::asctile
