// Brings sorts to the one form that back ends lower.

#include "Analysis/BoundsAnalysis.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#define GEN_PASS_DEF_EXPANDSORTS
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

Value asRows(TileBuilder &b, Value tile) {
  int64_t width = shapeOf(tile).back();
  return b.reshape(tile, {typeOf(tile).getNumElements() / width, width});
}

Value permute(TileBuilder &b, Value tile, ArrayRef<int64_t> dims) {
  SmallVector<int64_t> moved = llvm::filter_to_vector(
      dims, [&](int64_t dim) { return shapeOf(tile)[dim] > 1; });
  return llvm::is_sorted(moved)
             ? b.reshape(tile, applyPermutation(shapeOf(tile), dims))
             : b.make<TransposeOp>(tile, dims);
}

void expand(SortOp op) {
  TileBuilder b(op);
  auto dims = llvm::to_vector(llvm::seq(typeOf(op.getSource()).getRank()));
  std::swap(dims[op.getAxis()], dims.back());
  SmallVector<int64_t> kept = applyPermutation(shapeOf(op.getValues()), dims);
  Value keys = asRows(b, permute(b, op.getSource(), dims));
  int64_t rows = shapeOf(keys)[0], width = shapeOf(keys)[1];
  Type i32 = b.getI32Type();
  auto ramp = [&](int64_t count) {
    return b.make<ArangeOp>(tileType({count}, i32), b.scalar(i32, 0));
  };
  Value indices = b.make<SortByOp>(tileType({rows, kept.back()}, i32), keys,
                                   b.broadcast(ramp(width), shapeOf(keys)),
                                   op.getDescending());
  auto restore = [&](Value tile) {
    return permute(b, b.reshape(tile, kept), dims);
  };
  op.getIndices().replaceAllUsesWith(restore(indices));
  if (op.getValues().use_empty())
    return op.erase();
  if (rows > 1) {
    Value starts = b.make<MulSOp>(ramp(rows), b.scalar(i32, width));
    indices = b.add(
        indices, b.broadcast(b.reshape(starts, {rows, 1}), shapeOf(indices)));
  }
  auto values = ReindexOp::create(
      b, withShape(keys.getType(), shapeOf(indices)), keys, indices);
  if (rows > 1)
    values->setAttr("asctile.by_rows", b.getUnitAttr());
  op.getValues().replaceAllUsesWith(restore(values));
  op.erase();
}

void normalize(SortByOp op) {
  TileBuilder b(op);
  Value keys = op.getKeys();
  Type element = getElementTypeOrSelf(keys);
  auto isExact = [](Bounds bounds) {
    return llvm::isInt<25>(bounds.low) && llvm::isInt<25>(bounds.high);
  };
  if (element.isFloat() || isExact(BoundsAnalysis().of(keys)))
    element = b.getF32Type();
  keys = b.convert(asRows(b, keys), element);
  Type type = tileType({shapeOf(keys)[0], shapeOf(op).back()}, b.getI32Type());
  Value sorted = b.make<SortByOp>(type, keys, asRows(b, op.getLabels()),
                                  op.getDescending());
  replace(op, b.reshape(sorted, shapeOf(op)));
}

bool isInUB(Operation *op) {
  auto test = [](Type tile) { return isTileIn(tile, Memory::UB); };
  return llvm::all_of(op->getOperandTypes(), test) &&
         llvm::all_of(op->getResultTypes(), test);
}

} // namespace

TW_PASS(asctile, ExpandSorts, Operation *root) {
  for (SortOp op : collect<SortOp>(root))
    if (isInUB(op))
      expand(op);
  for (SortByOp op : collect<SortByOp>(root))
    if (isInUB(op))
      normalize(op);
  return success();
}

} // namespace tilewright::asctile
