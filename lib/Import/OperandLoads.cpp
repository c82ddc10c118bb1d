#include "Import/OperandLoads.h"

#include "Analysis/Dependence.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// The last op up to `user` in front of which `load` reads the same. Loads that
/// are made there take turns in L1.
Operation *lastPlaceFor(LoadOp load, Operation *user) {
  Operation *place = load;
  if (user->getBlock() == load->getBlock())
    while (place != user && !mustKeepOrder(load, place))
      place = place->getNextNode();
  return place;
}

Value loadMatrix(LoadOp load, ArrayRef<int64_t> batch, Operation *user) {
  TileBuilder b(load);
  if (llvm::product_of(shapeOf(load).drop_back(2)) > 1)
    b.setInsertionPoint(lastPlaceFor(load, user));
  SmallVector<Value> offsets = load.getOffsets(), real = load.getRealShape();
  for (auto [offset, at] :
       llvm::zip(MutableArrayRef(offsets).take_back(batch.size() + 2), batch))
    offset = b.createOrFold<arith::AddIOp>(
        offset, b.scalar(offset.getType(), double(at)));
  // A matrix past the real shape has no rows.
  for (auto [size, at] : llvm::zip(real, batch)) {
    Value &rows = real[batch.size()];
    Value isReal = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::sgt, size, b.scalar(size.getType(), double(at)));
    rows = b.createOrFold<arith::SelectOp>(isReal, rows,
                                           b.scalar(rows.getType(), 0));
  }
  return b.make<LoadOp>(withShape(load.getType(), shapeOf(load).take_back(2)),
                        load.getGlobal(), offsets, load.getPad(),
                        ArrayRef(real).take_back(2));
}

/// The matrix at `batch` of the tile's leading axes, loaded for `user`.
/// Null if it is no window of a load.
Value matrixAt(Value tile, SmallVector<int64_t> batch, Operation *user) {
  Operation *op = tile.getDefiningOp();
  if (!isa_and_present<LoadOp, ReshapeOp, SliceOp, TransposeOp>(op) ||
      !isTileIn(tile, Memory::Auto) || op->hasAttr(kTransposeDims))
    return {};
  if (auto load = dyn_cast<LoadOp>(op))
    return loadMatrix(load, batch, user);
  Value source = op->getOperand(0);
  ArrayRef<int64_t> from = shapeOf(source), to = shapeOf(tile);
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    auto swap = llvm::to_vector(llvm::seq<int64_t>(to.size()));
    std::swap(swap.back(), swap[batch.size()]);
    Value matrix = transpose.getPermutation() == swap
                       ? matrixAt(source, batch, user)
                       : Value();
    return matrix ? TileBuilder(user).make<TransposeOp>(matrix,
                                                        ArrayRef<int64_t>{1, 0})
                  : matrix;
  }
  if (from.take_back(2) != to.take_back(2))
    return {};
  auto slice = dyn_cast<SliceOp>(op);
  if (!slice)
    return matrixAt(
        source,
        delinearize(linearize(batch, computeStrides(to.drop_back(2))),
                    computeStrides(from.drop_back(2))),
        user);
  for (auto [at, start, step] :
       llvm::zip(batch, slice.getStarts(), slice.getSteps()))
    at = start + at * step;
  bool isFlipped = llvm::min_element(slice.getSteps().take_back(2))[0] < 0;
  return isFlipped ? Value() : matrixAt(source, batch, user);
}

struct Tracer {
  /// `tile` with zeros for padding. `isDirect` says that only windows and
  /// transposes follow it, which the cube makes itself.
  Value padded(Value tile, bool isDirect);

  DenseMap<std::pair<Value, unsigned>, Value> known;
};

Value Tracer::padded(Value tile, bool isDirect) {
  Operation *op = tile.getDefiningOp();
  if (!isa_and_present<LoadOp, CopyOp, TransposeOp, ReshapeOp, SliceOp,
                       BroadcastOp, ConcatOp>(op))
    return tile;
  if (Value twin = known.lookup({tile, isDirect}))
    return twin;
  if (isa<ReshapeOp>(op) && shapeOf(tile).size() == 2)
    if (Value matrix = matrixAt(tile, {}, op)) {
      Value twin = padded(matrix, isDirect);
      return known[{tile, isDirect}] = twin;
    }

  TileBuilder b(op);
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands)
    if (isTile(operand))
      operand = padded(operand, isDirect && isa<CopyOp, TransposeOp>(op));
  auto load = dyn_cast<LoadOp>(op);
  bool lacksPad =
      load && !isDirect && !load.getPad() && isTileIn(tile, Memory::Auto);
  if (lacksPad || !llvm::equal(operands, op->getOperands())) {
    Value zero = lacksPad ? b.scalar(tile.getType(), 0) : Value();
    op = b.clone(*op);
    op->setOperands(operands);
    if (lacksPad)
      cast<LoadOp>(op).getPadMutable().assign(zero);
  }
  return known[{tile, isDirect}] = op->getResult(0);
}

/// The load that `part` is, or stacks the rows of, if the cube can make it.
LoadOp cubeLoadOf(Value part) {
  Operation *op = part.getDefiningOp();
  auto load = dyn_cast_if_present<LoadOp>(
      stacksLoadedRows(op) ? op->getOperand(0).getDefiningOp() : op);
  return load && isTileIn(load, Memory::Auto) &&
                 !load->hasAttr(kTransposeDims) &&
                 (!load.getPad() || isZeroIntegerOrFloat(load.getPad()))
             ? load
             : nullptr;
}

/// `count` rows of a right factor, from `start` on.
Value rowsOf(TileBuilder &b, Value factor, int64_t start, int64_t count) {
  int64_t depth = shapeOf(factor)[0], width = shapeOf(factor)[1];
  Operation *op = factor.getDefiningOp();
  SmallVector<Value> offsets = b.zeroOffsets(2);
  offsets[0] = b.scalar(b.getI32Type(), double(start));
  if (!stacksLoadedRows(op) || start % count != 0 ||
      shapeOf(op->getOperand(0)).end()[-2] != count)
    return b.make<CopyOp>(withShape(factor.getType(), {count, width}), factor,
                          offsets);
  // As one matrix of a batch, it gets a load of its own.
  Value batch = b.reshape(op->getOperand(0), {depth / count, count, width});
  Value one = b.make<SliceOp>(withShape(batch.getType(), {1, count, width}),
                              batch, ArrayRef<int64_t>{start / count, 0, 0},
                              ArrayRef<int64_t>{1, 1, 1});
  return b.reshape(one, {count, width});
}

void splitJoinedFactor(Operation *product) {
  unsigned left = isa<MatmulAccOp>(product);
  auto joined = product->getOperand(left).getDefiningOp<ConcatOp>();
  Value right = product->getOperand(left + 1);
  if (!joined || joined.getAxis() != 1 || shapeOf(joined).size() != 2 ||
      shapeOf(right).size() != 2 || shapeOf(right)[0] != shapeOf(joined)[1] ||
      !isTileIn(right, Memory::Auto) ||
      !llvm::all_of(joined.getInputs(), cubeLoadOf))
    return;
  SmallVector<Value> parts = joined.getInputs();
  Value sum = left ? product->getOperand(0) : product->getResult(0);
  TileBuilder b(product);
  Operation *last = product;
  int64_t start = 0;
  for (Value part : parts) {
    if (start > 0) {
      b.setInsertionPointAfter(last);
      last = MatmulAccOp::create(b, sum, part, right,
                                 product->getAttr("hf32") != nullptr);
      last->setDiscardableAttrs(product->getDiscardableAttrDictionary());
      b.setInsertionPoint(last);
    }
    unsigned at = isa<MatmulAccOp>(last);
    last->setOperand(at, part);
    last->setOperand(at + 1, rowsOf(b, right, start, shapeOf(part)[1]));
    start += shapeOf(part)[1];
  }
  eraseIfDead(joined);
  for (Value part : parts) {
    LoadOp load = cubeLoadOf(part);
    if (!part.hasOneUse() || !load->hasOneUse())
      continue;
    Operation *place = lastPlaceFor(load, *part.user_begin());
    if (place != *part.user_begin())
      continue;
    load->moveBefore(place);
    part.getDefiningOp()->moveBefore(place);
  }
}

} // namespace

bool stacksLoadedRows(Operation *op) {
  auto reshape = dyn_cast_if_present<ReshapeOp>(op);
  auto load = reshape ? reshape.getSource().getDefiningOp<LoadOp>() : nullptr;
  return load && shapeOf(load).size() > 2 && shapeOf(reshape).size() == 2 &&
         shapeOf(load).back() == shapeOf(reshape).back();
}

void splitJoinedFactors(Operation *root) {
  for (Operation *op : collect(root))
    if (isa<MatmulOp, MatmulAccOp>(op))
      splitJoinedFactor(op);
}

void traceFactorsToLoads(Operation *root) {
  SmallVector<Operation *> used = collect(root);
  llvm::erase_if(used, [](Operation *op) { return op->use_empty(); });
  Tracer tracer;
  for (Operation *op : collect(root))
    if (isa<MatmulOp, MatmulAccOp>(op))
      for (OpOperand &factor :
           op->getOpOperands().slice(isa<MatmulAccOp>(op), 2))
        factor.set(tracer.padded(factor.get(), /*isDirect=*/true));
  for (Operation *op : llvm::reverse(used))
    eraseIfDead(op->getResult(0));
}

} // namespace tilewright::asctile
