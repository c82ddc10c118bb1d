#include "Ascend/Simplify/RowOps.h"

#include "Ascend/Simplify/Moves.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// A longer axis is summed in groups, as `_language/scans.py` does any scan. A
/// ragged row must be longer still, since its groups transpose slowly.
constexpr int64_t kScanGroup = 128, kLongestPlainScan = 16 * kScanGroup,
                  kLongestRaggedScan = 4 * kLongestPlainScan;

/// So many rows fill blocks once they are columns, and then move as blocks.
constexpr int64_t kFewestTransposedRows = 8;

/// A longer row of a softmax pays for a reciprocal, since division is slow.
constexpr int64_t kLongestDividedRow = 1024;

/// Statistics over the valid part of each row of a tile, in f32.
class Rows {
public:
  Rows(Value tile, Value count, TileBuilder &b)
      : b(b), original(tile), shape(shapeOf(tile)) {
    int64_t width = shape.back();
    length = b.scalar(b.getF32Type(), width);
    if (!count)
      return;
    valid = b.leadingLanes(shape, width, count);
    count =
        b.createOrFold<arith::MinSIOp>(count, b.scalar(count.getType(), width));
    count = b.createOrFold<arith::MaxSIOp>(count, b.scalar(count.getType(), 1));
    length = b.convertScalar(count, b.getF32Type());
  }

  Value values() { return widen(original, b); }
  Value validOr(Value tile, double fill) {
    return valid ? b.select(valid, tile, fill) : tile;
  }
  Value reduce(ReduceKind kind, Value tile) {
    SmallVector<int64_t> column(shape);
    column.back() = 1;
    return b.make<ReduceOp>(withShape(tile.getType(), column), kind, tile,
                            b.getI32ArrayAttr(shape.size() - 1));
  }
  Value mean(Value tile) {
    return b.make<DivSOp>(reduce(ReduceKind::Sum, tile), length);
  }
  Value inverseRoot(Value column, Value epsilon) {
    Value shifted =
        b.make<AddSOp>(column, b.convertScalar(epsilon, b.getF32Type()));
    return b.div(b.full(column.getType(), 1), b.make<math::SqrtOp>(shifted));
  }
  Value spread(Value tile) { return b.broadcast(widen(tile, b), shape); }
  Value finish(Value tile) { return narrowLike(validOr(tile, 0), original, b); }

private:
  TileBuilder &b;
  Value original, valid, length;
  ArrayRef<int64_t> shape;
};

Value softmax(SoftmaxOp op, TileBuilder &b) {
  Rows rows(op.getSource(), op.getCount(), b);
  // A finite fill keeps an empty row from computing inf - inf.
  Value x = rows.validOr(rows.values(), std::numeric_limits<float>::lowest());
  Value shifted = b.sub(x, rows.spread(rows.reduce(ReduceKind::Max, x)));
  Value weights = b.make<math::ExpOp>(shifted);
  Value total = rows.reduce(ReduceKind::Sum, weights);
  if (shapeOf(x).back() <= kLongestDividedRow)
    return rows.finish(b.div(weights, rows.spread(total)));
  Value scale = b.div(b.full(total.getType(), 1), total);
  return rows.finish(b.mul(weights, rows.spread(scale)));
}

Value rmsNorm(RmsNormOp op, TileBuilder &b) {
  Rows rows(op.getSource(), op.getCount(), b);
  Value x = rows.validOr(rows.values(), 0);
  Value scale = rows.inverseRoot(rows.mean(b.mul(x, x)), op.getEpsilon());
  Value normal = b.mul(x, rows.spread(scale));
  return rows.finish(b.mul(normal, rows.spread(op.getGamma())));
}

void decomposeLayerNorm(LayerNormOp op) {
  TileBuilder b(op);
  Rows rows(op.getSource(), op.getCount(), b);
  Value x = rows.validOr(rows.values(), 0);
  Value mean = rows.mean(x);
  Value centred = rows.validOr(b.sub(x, rows.spread(mean)), 0);
  Value variance = rows.mean(b.mul(centred, centred));
  Value scale = rows.inverseRoot(variance, op.getEpsilon());
  Value y = b.mul(centred, rows.spread(scale));
  y = b.mul(y, rows.spread(op.getGamma()));
  y = rows.finish(b.add(y, rows.spread(op.getBeta())));
  ArrayRef<int64_t> column = shapeOf(op.getMean());
  replace(op, {y, b.reshape(mean, column),
               b.reshape(op.getOutputRstd() ? scale : variance, column)});
}

/// Each element moves `shift` places on, and zeros follow.
Value shifted(Value tile, unsigned axis, int64_t shift, TileBuilder &b) {
  SmallVector<int64_t> gap(shapeOf(tile));
  int64_t length = std::exchange(gap[axis], shift);
  Value zeros = b.full(withShape(tile.getType(), gap), -0.0);
  Value front = b.takeFront(tile, axis, length - shift);
  return b.make<ConcatOp>(tile.getType(), ValueRange{zeros, front}, axis);
}

/// The groups are independent but for their totals, so the axis can be cut.
/// With the place in a group as the first axis, each step moves whole rows.
Value runningSums(Value tile, unsigned axis, TileBuilder &b) {
  SmallVector<int64_t> shape(shapeOf(tile));
  int64_t length = shape[axis], groups = length / kScanGroup;
  bool isRagged = axis + 1 == shape.size() && length % kLongestPlainScan != 0;
  if (length <= (isRagged ? kLongestRaggedScan : kLongestPlainScan)) {
    int64_t rows = typeOf(tile).getNumElements() / length;
    if (axis + 1 == shape.size() && rows >= kFewestTransposedRows &&
        length > 1) {
      const SmallVector<int64_t> swapped{1, 0};
      Value columns =
          b.make<TransposeOp>(b.reshape(tile, {rows, length}), swapped);
      return b.reshape(b.make<TransposeOp>(runningSums(columns, 0, b), swapped),
                       shape);
    }
    // Parts along the first axis are read and joined where they lie.
    bool isOutermost =
        rows > 1 && llvm::product_of(ArrayRef(shape).take_front(axis)) == 1;
    for (int64_t shift = 1; shift < length; shift *= 2) {
      if (!isOutermost) {
        tile = b.add(tile, shifted(tile, axis, shift, b));
        continue;
      }
      Value done = b.takeFront(tile, axis, shift);
      Value sums = b.add(partOf(b, tile, axis, shift, length - shift),
                         b.takeFront(tile, axis, length - shift));
      tile = b.make<ConcatOp>(tile.getType(), ValueRange{done, sums}, axis);
    }
    return tile;
  }
  Value front = b.takeFront(tile, axis, groups * kScanGroup);
  shape[axis] = groups;
  SmallVector<int64_t> grouped(shape);
  grouped.insert(grouped.begin() + axis + 1, kScanGroup);
  auto order = llvm::to_vector(llvm::seq<int64_t>(grouped.size()));
  std::ranges::rotate(order.begin(), order.begin() + axis + 1,
                      order.begin() + axis + 2);
  Value sums =
      runningSums(b.make<TransposeOp>(b.reshape(front, grouped), order), 0, b);
  Value totals = runningSums(
      b.reshape(partOf(b, sums, 0, kScanGroup - 1, 1), shape), axis, b);
  sums = b.add(sums, b.broadcast(shifted(totals, axis, 1, b), shapeOf(sums)));
  sums = b.reshape(b.make<TransposeOp>(sums, invertPermutationVector(order)),
                   shapeOf(front));
  if (front == tile)
    return sums;
  Value rest = runningSums(
      partOf(b, tile, axis, groups * kScanGroup, length % kScanGroup), axis, b);
  rest = b.add(
      rest, b.broadcast(partOf(b, totals, axis, groups - 1, 1), shapeOf(rest)));
  return b.make<ConcatOp>(tile.getType(), ValueRange{sums, rest}, axis);
}

} // namespace

bool expandRowOp(Operation *op) {
  TileBuilder b(op);
  if (auto rows = dyn_cast<SoftmaxOp>(op))
    replace(op, softmax(rows, b));
  else if (auto rms = dyn_cast<RmsNormOp>(op))
    replace(op, rmsNorm(rms, b));
  else if (auto norm = dyn_cast<LayerNormOp>(op))
    decomposeLayerNorm(norm);
  else if (auto sums = dyn_cast<CumSumOp>(op))
    replace(op, narrowLike(
                    runningSums(widen(sums.getSource(), b), sums.getAxis(), b),
                    sums, b));
  else
    return false;
  return true;
}

} // namespace tilewright::asctile
