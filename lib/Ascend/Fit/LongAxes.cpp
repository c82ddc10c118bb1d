// Replaces the ops that need all of an axis which is too long for UB.

#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Mixed/Builders.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Ascend/Simplify/RowOps.h"
#include "Slicing/Rules.h"
#include "Slicing/SliceLoop.h"
#include "Slicing/Tiles.h"
#include "Target/Chip.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::slicing {
namespace {

/// A slice of at most one part in this many is worth making by itself.
constexpr int64_t kSmallShare = 16;
constexpr StringLiteral kByRows = "asctile.by_rows";

/// Whether `tile` is large even if all but `dims` are cut to one element.
bool isLongAlong(Value tile, ArrayRef<unsigned> dims) {
  ArrayRef<int64_t> shape = shapeOf(tile);
  int64_t bytes = llvm::is_contained(dims, shape.size() - 1)
                      ? llvm::divideCeil(widthOf(tile.getType()), 8)
                      : kBlockBytes;
  for (unsigned dim : dims)
    bytes *= shape[dim];
  return isLarge(tile) && bytes >= leastLargeBytes(tile);
}

/// Makes `tile`, whose chain is `own` and which has no users yet, only its
/// `window` along `dim`. A workspace is `isPrivate`: all of it may be read.
bool narrowChain(Value tile, unsigned dim, Slice window, TileBuilder b,
                 const SetVector<Operation *> &own, bool isPrivate) {
  Operation *producer = tile.getDefiningOp();
  Axes axes = getAxes(producer);
  const OpAxis *along = llvm::find_if(axes, [&](const OpAxis &axis) {
    return !axis.values.empty() && axis.values.front().dim == dim;
  });
  if (along == axes.end())
    return false;
  Axis axis = traceAxis(producer, *along,
                        [&](Operation *op) { return own.contains(op); });
  if (!axis.obstacles.empty() || axis.hasReduction() || !axis.outputs.empty())
    return false;
  int64_t extent = shapeOf(tile)[dim], scale = extent / axis.extent;
  Bounds start = mixed::offsetBounds(window.offset);
  bool overhangs = start.high > extent - window.size;
  if (!start.isMultipleOf(scale * axis.granule) || window.size % scale != 0 ||
      (start.low < 0 && !isPrivate) ||
      (overhangs && (!axis.canClip || scale > 1)))
    return false;
  Type type = window.offset.getType();
  if (overhangs && !isPrivate)
    window.valid = countInSlice(b, b.scalar(type, extent), {}, window);
  window.offset =
      b.createOrFold<arith::DivSIOp>(window.offset, b.scalar(type, scale));
  window.size /= scale;
  narrow(axis, window);
  return true;
}

/// A `copy` or a `slice`.
class Window {
public:
  explicit Window(Operation *op)
      : op(op), slice(dyn_cast<SliceOp>(op)), source(op->getOpOperand(0)),
        shape(shapeOf(op->getResult(0))) {}

  bool free() {
    SmallVector<unsigned> dims = movedDims();
    bool isLong = isLongAlong(source.get(), dims);
    if (dims.empty() || (slice && !isLong &&
                         llvm::product_of(shape) * kSmallShare >
                             typeOf(source.get()).getNumElements()))
      return false;
    // A flip or a stride can be cut as it is, if nothing else needs its source.
    if (slice && getAxes(op).size() == shape.size() &&
        source.get().hasOneUse() && isCostly(source.get()))
      return false;
    // Windows that cover much of a tile, or lie in a loop, would each repeat
    // it.
    bool repeats = op->getBlock() != source.get().getParentBlock() ||
                   (isLarge(op->getResult(0)) && !source.get().hasOneUse());
    if (!(repeats && isCostly(source.get())) &&
        narrowSource(dims, /*isPrivate=*/false))
      return true;
    if (!isLong || !canSpill(source.get()) || !source.get().getDefiningOp())
      return false;
    spill(source.get());
    return narrowSource(dims, /*isPrivate=*/true);
  }

private:
  SmallVector<unsigned> movedDims() {
    return llvm::filter_to_vector(
        llvm::seq<unsigned>(shape.size()), [&](unsigned dim) {
          return shape[dim] != shapeOf(source.get())[dim] ||
                 (slice ? slice.getSteps()[dim] != 1
                        : !isZeroInteger(op->getOperand(1 + dim)));
        });
  }

  /// What is left of a slice is a flip or a stride, which can be cut.
  bool narrowSource(ArrayRef<unsigned> dims, bool isPrivate) {
    if (!canRemake(source.get()))
      return false;
    TileBuilder b(op);
    Value zero = b.scalar(b.getI32Type(), 0);
    IRMapping made;
    Value part = remake(source, made);
    b.setInsertionPointAfterValue(zero);
    SetVector<Operation *> own;
    for (auto [original, copy] : made.getOperationMap())
      own.insert(copy);
    SmallVector<Value> offsets(op->getOperands().drop_front());
    SmallVector<int64_t> starts(slice ? slice.getStarts()
                                      : ArrayRef<int64_t>());
    for (unsigned dim : dims) {
      Slice window{{}, shape[dim]};
      int64_t extent = shapeOf(part)[dim];
      if (slice) {
        int64_t step = slice.getSteps()[dim];
        window.size *= std::abs(step);
        int64_t start =
            std::min({starts[dim], starts[dim] + (shape[dim] - 1) * step,
                      std::max<int64_t>(extent - window.size, 0)});
        window.offset = b.scalar(zero.getType(), start);
        starts[dim] -= start;
      } else {
        window.offset = std::exchange(offsets[dim], zero);
      }
      if (!(slice && window.size == extent) &&
          !narrowChain(part, dim, window, b, own, isPrivate))
        return false;
    }
    offsets.insert(offsets.begin(), part);
    op->setOperands(offsets);
    if (slice)
      slice.setStarts(starts);
    if (movedDims().empty())
      replace(op, part);
    return true;
  }

  Operation *op;
  SliceOp slice;
  OpOperand &source;
  ArrayRef<int64_t> shape;
};

/// Whether `op` is a `concat` that cannot be cut far enough, or else spreads a
/// scan of totals, which is done with an axis before that is cut again.
Value findTileToSpill(Operation *op) {
  if (auto concat = dyn_cast<ConcatOp>(op))
    return isLongAlong(concat, concat.getAxis()) ? concat : Value();
  return isa<BroadcastOp>(op) && llvm::any_of(findChain(op->getOperand(0)),
                                              llvm::IsaPred<ConcatOp>)
             ? op->getOperand(0)
             : Value();
}

/// Whether the source of a `reindex` is cut along with the rows of its indices.
bool goesByRows(Operation *reindex) {
  return getAxes(reindex).back().kind == AxisKind::Parallel;
}

bool hasLongSource(Operation *op) {
  if (!isa<ReindexOp>(op))
    return false;
  Value source = op->getOperand(0);
  return paddedBytes(source, Memory::UB) /
             (goesByRows(op) ? shapeOf(source)[0] : 1) >
         capacityOf(op, Memory::UB) / 2;
}

bool cutSource(Operation *reindex) {
  unsigned along = goesByRows(reindex) ? 0 : getAxes(reindex).size() - 1;
  auto planned = planSlices({reindex, along, reindex->getBlock(), {}});
  auto *plan = std::get_if<SlicePlan>(&planned);
  if (!plan || plan->axis.granule >= plan->axis.extent ||
      !plan->axis.values.contains(reindex->getOperand(0)))
    return false;
  // A quarter of UB, and as much again for the second buffer.
  int64_t size = plan->axis.extent * capacityOf(reindex, Memory::UB) /
                 (4 * paddedBytes(reindex->getOperand(0), Memory::UB));
  int64_t granule = size >= plan->axis.preferredGranule
                        ? plan->axis.preferredGranule
                        : plan->axis.granule;
  buildSliceLoop(*plan, std::max(size / granule * granule, granule));
  return true;
}

} // namespace

bool cutLongSources(func::FuncOp kernel, bool onlyByRows) {
  // A cut replaces the ops of its axis, so each walk ends at the first.
  auto cutOne = [&] {
    return llvm::any_of(collect(kernel), [&](Operation *op) {
      return hasLongSource(op) && isLarge(op->getResult(0)) &&
             (!onlyByRows || goesByRows(op)) &&
             (cutSource(op) || op->removeAttr(kByRows));
    });
  };
  bool changed = false;
  while (cutOne())
    changed = true;
  return changed;
}

bool expandLongRows(func::FuncOp kernel) {
  bool changed = false;
  for (Operation *op : collect(kernel))
    changed |=
        isa<SoftmaxOp, RmsNormOp>(op) &&
        isLongAlong(op->getOperand(0), shapeOf(op->getOperand(0)).size() - 1) &&
        expandRowOp(op);
  return changed;
}

bool freeLongAxes(func::FuncOp kernel) {
  bool changed = false;
  for (Operation *op : collect(kernel)) {
    if (isa<CopyOp, SliceOp>(op) && isLarge(op->getOperand(0)) &&
        isTileIn(op->getResult(0), Memory::UB)) {
      changed |= Window(op).free();
    } else if (hasLongSource(op) &&
               (isLarge(op->getResult(0)) || goesByRows(op))) {
      // The source is cut by itself, and made once for each slice of the
      // indices.
      if (Value source = op->getOperand(0);
          isCostly(source) && canSpill(source))
        spill(source);
      IRMapping own;
      op->setOperand(0, remake(op->getOpOperand(0), own));
      if (!isLarge(op->getResult(0)))
        op->removeAttr(kByRows);
      changed = true;
    } else if (Value tile = findTileToSpill(op); tile && canSpill(tile)) {
      spill(tile);
      changed = true;
    }
  }
  return changed;
}

} // namespace tilewright::slicing
