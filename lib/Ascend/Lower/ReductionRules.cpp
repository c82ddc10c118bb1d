// Lowers reductions and normalisations to library calls, with the scratch that
// the vendor's host functions ask for.

#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Lower/Rules.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// What a library call may take where it can do with less, at some cost in
/// time.
constexpr int64_t kPreferredScratchBytes = int64_t(16) * 1024;
constexpr int64_t kFloatBytes = sizeof(float);

std::optional<Reduction> reductionOf(asctile::ReduceKind kind) {
  return symbolizeReduction(llvm::convertToCamelFromSnakeCase(
      stringifyReduceKind(kind), /*capitalizeFirst=*/true));
}

/// The library first folds the reduced axis to a power of two below its size.
int64_t foldedSize(int64_t size) {
  return std::max<int64_t>(llvm::PowerOf2Ceil(size) / 2, 1);
}

/// Whether `reduceRowsByBlocks` takes the tile. Only in f32 is a reduction of
/// blocks as quick as any other instruction.
bool reducesByBlocks(Reduction kind, const TileLayout &tile) {
  return kind != Reduction::Prod && tile.element.isF32() &&
         tile.width >= perRepeat(tile.element) &&
         llvm::isPowerOf2_64(tile.width);
}

/// Shrinks all rows at once, by reducing blocks or else by joining neighbouring
/// ones. The library ends with a slow instruction for each row.
Value reduceRowsByBlocks(Lowering &lower, Reduction kind, Value buffer,
                         const TileLayout &tile) {
  int64_t lanes = perRepeat(tile.element), block = perBlock(tile.element);
  for (int64_t width = tile.width; width > 1;) {
    bool joins = width != block && width < lanes;
    int64_t read = joins ? 2 * lanes : lanes, written = joins ? lanes : block;
    int64_t repeats = llvm::divideCeil(tile.rows * width, read);
    width = width * written / read;
    // The next step reads whole repeats, two at a time if it joins.
    Value dst = lower.allocate(
        roundUp(tile.rows * width, width > 1 ? 2 * lanes : 1), tile.element);
    lower.forEachApart(repeats, kMaxRepeats, [&](Index first) {
      Index count = min(repeats - first, kMaxRepeats);
      Value to = lower.view(dst, first * written, count.highest() * written);
      auto from = [&](int64_t skipped) {
        return lower.view(buffer, first * read + skipped,
                          count.highest() * read - skipped);
      };
      if (!joins) {
        lower.create<ReduceBlocksOp>(to, from(0), Index(lanes), count, kind);
        return;
      }
      Value sources[] = {from(0), from(block)}, mask = lower.value(lanes);
      int64_t blockStrides[] = {1, 2, 2};
      int64_t repeatStrides[] = {kBlocksPerRepeat, 2 * kBlocksPerRepeat,
                                 2 * kBlocksPerRepeat};
      lower.create<VectorL0Op>(opcodeOf(kind), to, ArrayRef(sources), Value(),
                               mask, count, ArrayRef(blockStrides),
                               ArrayRef(repeatStrides));
    });
    buffer = dst;
  }
  return buffer;
}

/// Reduces each row of `tile` into one dense vector.
Value reduceRows(Lowering &lower, Reduction kind, Value buffer,
                 const TileLayout &tile) {
  buffer = relayout(lower, buffer, tile, tile.aligned());
  if (reducesByBlocks(kind, tile))
    return reduceRowsByBlocks(lower, kind, buffer, tile);
  int64_t lanes = perRepeat(tile.element), perRow = 0;
  if (kind != Reduction::Sum)
    perRow = tile.width < lanes ? perBlock(tile.element) : lanes;
  else if (tile.width > lanes)
    perRow = tile.rows == 1 ? llvm::bit_floor(uint64_t(tile.width))
                            : foldedSize(tile.width);
  Value dst = lower.allocate(tile.rows, tile.element);
  Value scratch =
      lower.allocateBytes(tile.rows * perRow * bytesOf(tile.element));
  int64_t shape[] = {tile.rows, tile.width};
  lower.create<ReduceOp>(dst, buffer, scratch, ArrayRef(shape), kind,
                         ReducePattern::AR);
  return dst;
}

/// Reduces an axis other than the last. The result keeps the tile's row pitch.
Value reduceSlabs(Lowering &lower, Reduction kind, Value buffer,
                  const TileLayout &tile, size_t axis) {
  int64_t slabs = tile.shape[axis], slab = tile.strides()[axis];
  int64_t groups = tile.size() / (slabs * slab);
  Value dst = lower.allocate(groups * slab, tile.element);
  lower.forEach(0, groups, 1, [&](Index group) {
    Value to = lower.view(dst, group * slab, slab);
    Value from = lower.view(buffer, group * (slabs * slab), slabs * slab);
    Value scratch =
        lower.allocateBytes(foldedSize(slabs) * slab * bytesOf(tile.element));
    int64_t shape[] = {slabs, slab};
    lower.create<ReduceOp>(to, from, scratch, ArrayRef(shape), kind,
                           ReducePattern::RA);
  });
  return dst;
}

/// A tile's axes with those of size 1 dropped, and neighbours that are both
/// reduced or both kept joined. A padded last axis stays by itself.
struct Runs {
  Runs(const TileLayout &tile, ArrayRef<int64_t> dims) {
    for (auto [axis, size] : llvm::enumerate(tile.shape)) {
      bool reduces = llvm::is_contained(dims, int64_t(axis));
      bool isPaddedRow = axis + 1 == tile.shape.size() && !tile.isDense();
      if (size == 1 && !isPaddedRow)
        continue;
      if (!shape.empty() && isReduced.back() == reduces && !isPaddedRow) {
        shape.back() *= size;
        continue;
      }
      shape.push_back(size);
      isReduced.push_back(reduces);
    }
  }

  SmallVector<int64_t> shape;
  SmallVector<bool> isReduced;
};

Value reduceAxes(Lowering &lower, Reduction kind, Value buffer, TileLayout tile,
                 ArrayRef<int64_t> dims, const TileLayout &result) {
  Runs runs(tile, dims);
  if (runs.shape.empty())
    return buffer;
  tile = {runs.shape, tile.element, tile.isDense() ? 0 : tile.pitch};
  // Slabs go first: they take whole repeats, and leave fewer rows.
  for (size_t axis = runs.shape.size() - 1; axis-- > 0;) {
    if (!runs.isReduced[axis])
      continue;
    TileLayout aligned = tile.withAlignedRows();
    buffer = reduceSlabs(lower, kind, relayout(lower, buffer, tile, aligned),
                         aligned, axis);
    runs.shape[axis] = 1;
    tile = {runs.shape, tile.element, aligned.pitch};
  }
  if (runs.isReduced.back()) {
    buffer = reduceRows(lower, kind, buffer, tile);
    tile = {{tile.rows}, tile.element};
  }
  return lower.view(reshape(lower, buffer, tile, result), 0, result.size());
}

LogicalResult refuse(Operation *op, asctile::ReduceKind kind) {
  return unsupported(op, "the reduction '", stringifyReduceKind(kind), "'");
}

LogicalResult lowerReduce(asctile::ReduceOp op, Lowering &lower) {
  if (!reductionOf(op.getKind()))
    return refuse(op, op.getKind());
  TileLayout tile = TileLayout::of(op.getSource()),
             result = TileLayout::of(op.getType());
  SmallVector<int64_t> dims = op.getReducedDims();
  int64_t kept = 1;
  for (auto [axis, size] : llvm::enumerate(tile.shape))
    kept *= llvm::is_contained(dims, int64_t(axis)) ? 1 : size;
  if (kept != result.dense().size())
    return op.emitError("the result's shape is not that of the reduction");
  return lower.replace(reduceAxes(lower, *reductionOf(op.getKind()),
                                  lower.lowered(op.getSource()), tile, dims,
                                  result));
}

LogicalResult lowerReduceAs1d(asctile::ReduceAs1dOp op, Lowering &lower) {
  if (!reductionOf(op.getKind()))
    return refuse(op, op.getKind());
  Reduction kind = *reductionOf(op.getKind());
  TileLayout tile = TileLayout::of(op.getSource());
  Value buffer = lower.lowered(op.getSource());
  // The scalar unit would end the product of each row.
  if (kind == Reduction::Prod) {
    buffer = relayout(lower, buffer, tile, tile.dense());
    tile = tile.dense();
  }
  int64_t count = tile.size();
  if (!tile.isDense()) {
    buffer = reduceRows(lower, kind, buffer, tile);
    count = tile.rows;
  }
  if (count > 1)
    buffer = hasWholeReduction(lower.chip, kind, tile.element)
                 ? reduceWhole(lower, kind, buffer, count)
                 : reduceRows(lower, kind, buffer, {{count}, tile.element});
  return lower.replace(asctile::isTile(op.getType()) ? buffer
                                                     : lower.get(buffer, 0));
}

/// A tile as the normalising calls take it: f16 or f32, its rows padded to the
/// next block and no further.
struct Rows {
  Rows(Lowering &lower, Value source, Type element)
      : lower(lower), given(TileLayout::of(source)),
        widened(given.shape, element, given.pitch), layout(widened.aligned()),
        pitch(roundUp(given.width, perBlock(element))),
        src(relayout(lower,
                     lower.cast(lower.lowered(source), element, given.size()),
                     widened, layout)),
        dst(lower.allocate(layout.size(), element)) {}

  Value result() {
    return lower.cast(relayout(lower, dst, layout, widened), given.element,
                      given.size());
  }

  /// How many rows fit the preferred scratch, at `rowBytes` each.
  int64_t atOnce(int64_t rowBytes) const {
    return std::clamp<int64_t>(kPreferredScratchBytes / rowBytes, 1,
                               std::min(given.rows, kMaxRepeats));
  }

  Lowering &lower;
  TileLayout given, widened, layout;
  int64_t pitch;
  Value src, dst;
};

LogicalResult lowerSoftmax(asctile::SoftmaxOp op, Lowering &lower) {
  Type element = op.getType().getElementType();
  Rows rows(lower, op.getSource(),
            element.isF16() ? element : lower.builder.getF32Type());
  int64_t count = rows.given.rows, lanes = kRepeatBytes / kFloatBytes;
  int64_t rowFloats = rows.pitch + perBlock(rows.layout.element);
  int64_t floats = lower.chip.has(Feature::WholeTileSoftmax)
                       ? count * rowFloats + 4 * lanes + roundUp(count, 8)
                       : rows.atOnce((rowFloats + lanes) * kFloatBytes) *
                             (rowFloats + lanes);
  lower.create<SoftMaxOp>(rows.dst, rows.src,
                          lower.allocateBytes(floats * kFloatBytes), count,
                          rows.given.width, rows.pitch);
  return lower.replace(rows.result());
}

LogicalResult lowerRmsNorm(asctile::RmsNormOp op, Lowering &lower) {
  Type element = op.getType().getElementType();
  TileLayout weights = TileLayout::of(op.getGamma());
  if (weights.size() != op.getType().getShape().back())
    return op.emitError("gamma must have one element for each column");
  // The call takes one type for the tile, gamma and epsilon.
  bool isHalf = element.isF16() && weights.element == element &&
                op.getEpsilon().getType() == element;
  element = isHalf ? element : lower.builder.getF32Type();
  Rows rows(lower, op.getSource(), element);
  Value gamma =
      lower.cast(lower.lowered(op.getGamma()), element, weights.size());
  int64_t rowBytes = (isHalf ? 2 : 1) * rows.pitch * kFloatBytes;
  int64_t atOnce = rows.atOnce(rowBytes);
  Value scratch = lower.allocateBytes(atOnce * rowBytes +
                                      roundUp(atOnce, 16) * kFloatBytes);
  lower.create<RmsNormOp>(rows.dst, rows.src, gamma, scratch,
                          lower.convert(op.getEpsilon(), element),
                          rows.given.rows, rows.given.width, rows.pitch,
                          atOnce);
  return lower.replace(rows.result());
}

/// `asctile-decompose` takes the forms with a count.
template <typename Op>
bool takesWholeRows(Operation *op) {
  return isOnVectorCore(op) && !cast<Op>(op).getCount();
}

} // namespace

Value asclower::reduceWhole(CallBuilder &build, Reduction kind, Value buffer,
                            int64_t count) {
  Type element = elementOf(buffer);
  // The first round leaves a value and an index for each repeat.
  int64_t partials = 2 * llvm::divideCeil(count, perRepeat(element));
  Value dst = build.allocate(1, element);
  Value scratch = build.allocate(roundUp(partials, perBlock(element)), element);
  build.create<ReduceL2Op>(dst, buffer, scratch, Index(count), kind);
  return dst;
}

void asclower::addReductionRules(LoweringRules &rules) {
  rules.add(lowerReduce, isOnVectorCore, Takes::Computable);
  rules.add(lowerReduceAs1d, isOnVectorCore, Takes::Computable);
  rules.add(lowerSoftmax, takesWholeRows<asctile::SoftmaxOp>,
            Takes::Computable);
  rules.add(lowerRmsNorm, takesWholeRows<asctile::RmsNormOp>,
            Takes::Computable);
}
