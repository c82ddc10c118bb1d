// Moves elements within UB. In order of preference: copies of whole blocks, the
// transposing instruction, Gather with a table of one row, and the scalar unit,
// which alone can write to an address that starts no block.

#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Lower/ScalarUnit.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

struct Axis {
  Index count;
  int64_t dstStride;
  int64_t srcStride;
};

/// The rows that one repeat of the transposing instruction takes.
constexpr int64_t kTransposedRows = 16;

/// At least two axes, the last of which is the row.
SmallVector<Axis> axesOf(const StridedView &dst, const StridedView &src,
                         ArrayRef<Index> counts) {
  SmallVector<Axis> axes;
  for (auto [count, dstStride, srcStride] :
       llvm::zip_equal(counts, dst.strides, src.strides)) {
    if (count.is(1))
      continue;
    std::optional<int64_t> size = count.constant();
    if (size && !axes.empty() && axes.back().dstStride == *size * dstStride &&
        axes.back().srcStride == *size * srcStride)
      axes.back() = {axes.back().count * count, dstStride, srcStride};
    else
      axes.push_back({count, dstStride, srcStride});
  }
  if (axes.empty() || axes.back().dstStride != 1)
    axes.push_back({1, 1, 1});
  if (axes.size() == 1)
    axes.insert(axes.begin(), {1, 0, 0});
  return axes;
}

class Mover {
public:
  Mover(CallBuilder &build, const StridedView &dst, const StridedView &src,
        ArrayRef<Index> counts, RowEnd rowEnd)
      : build(build), dst(dst), src(src),
        block(perBlock(elementOf(dst.buffer))),
        maySpill(rowEnd == RowEnd::Spare), axes(axesOf(dst, src, counts)),
        row(axes.back()), rows(axes.end()[-2]) {}

  void emit();

private:
  using Body = function_ref<void(Index dstOffset, Index srcOffset)>;

  /// Runs `body` at each position along all but the last `inner` axes.
  void forOuterAxes(size_t inner, Body body) {
    nest(ArrayRef(axes).drop_back(inner), dst.offset, src.offset, body);
  }
  void nest(ArrayRef<Axis> outer, Index dstOffset, Index srcOffset, Body body);
  bool startsRowsOnBlocks(Index offset, int64_t Axis::*stride) const;
  /// The elements from the first to the last of the last `inner` axes.
  int64_t span(size_t inner, int64_t Axis::*stride) const;
  bool isTranspose() const;

  void copyRows();
  void repeatRow();
  void transpose();
  void gatherRows();
  void copyScalars();

  CallBuilder &build;
  const StridedView &dst, &src;
  int64_t block;
  bool maySpill;
  SmallVector<Axis> axes;
  const Axis &row, &rows;
};

void Mover::emit() {
  bool fillsBlocks = maySpill || row.count.isMultipleOf(block);
  build.when(row.count > 0 && rows.count > 0, [&] {
    if (!startsRowsOnBlocks(dst.offset, &Axis::dstStride))
      return copyScalars();
    if (isTranspose())
      return transpose();
    if (!fillsBlocks || row.srcStride != 1 || rows.srcStride < 0 ||
        !startsRowsOnBlocks(src.offset, &Axis::srcStride))
      return row.count.is(1) ? copyScalars() : gatherRows();
    if (rows.srcStride == 0 && !rows.count.is(1))
      return repeatRow();
    copyRows();
  });
}

void Mover::nest(ArrayRef<Axis> outer, Index dstOffset, Index srcOffset,
                 Body body) {
  if (outer.empty())
    return body(dstOffset, srcOffset);
  const Axis &axis = outer.front();
  build.forEachApart(axis.count, 1, [&](Index at) {
    nest(outer.drop_front(), dstOffset + at * axis.dstStride,
         srcOffset + at * axis.srcStride, body);
  });
}

bool Mover::startsRowsOnBlocks(Index offset, int64_t Axis::*stride) const {
  return offset.isMultipleOf(block) &&
         llvm::all_of(ArrayRef(axes).drop_back(), [&](const Axis &axis) {
           return axis.*stride % block == 0;
         });
}

int64_t Mover::span(size_t inner, int64_t Axis::*stride) const {
  int64_t last = 0;
  for (const Axis &axis : ArrayRef(axes).take_back(inner))
    last += (axis.count.highest() - 1) * std::abs(axis.*stride);
  return last + 1;
}

bool Mover::isTranspose() const {
  auto isAligned = [&](const Axis &axis) {
    return &axis == &rows || axis.srcStride % block == 0;
  };
  return (block == 8 || block == 16) && rows.srcStride == 1 &&
         row.srcStride > 0 && src.offset.isMultipleOf(block) &&
         llvm::all_of(axes, isAligned) && row.count.constant() &&
         row.count.isMultipleOf(kTransposedRows) && rows.count.constant() &&
         rows.count.isMultipleOf(block) &&
         rows.count.highest() <= kMaxRepeats * block;
}

void Mover::copyRows() {
  forOuterAxes(2, [&](Index dstOffset, Index srcOffset) {
    build.forEachApart(rows.count.within(1), kMaxCopyRows, [&](Index first) {
      Value to = build.view(dst.buffer, dstOffset + first * rows.dstStride,
                            span(2, &Axis::dstStride));
      Value from = build.view(src.buffer, srcOffset + first * rows.srcStride,
                              span(2, &Axis::srcStride));
      if (rows.count.is(1))
        return build.copyBlocks(to, from, row.count);
      Index blocks = ceilDiv(row.count, block);
      build.create<DataCopyL0Op>(
          to, from, min(rows.count - first, kMaxCopyRows), blocks,
          rows.srcStride / block - blocks, rows.dstStride / block - blocks);
    });
  });
}

void Mover::repeatRow() {
  forOuterAxes(1, [&](Index dstOffset, Index srcOffset) {
    build.copyBlocks(build.view(dst.buffer, dstOffset, row.count.highest()),
                     build.view(src.buffer, srcOffset, row.count.highest()),
                     row.count);
  });
}

void Mover::transpose() {
  Type bits = build.integerType(kBlockBytes / block);
  Value to = build.reinterpret(dst.buffer, bits);
  Value from = build.reinterpret(src.buffer, bits);
  int64_t height = *rows.count.constant();
  forOuterAxes(2, [&](Index dstOffset, Index srcOffset) {
    build.forEachApart(row.count, kTransposedRows, [&](Index column) {
      build.create<TransposeBlocksOp>(
          build.view(to, dstOffset + column,
                     (height - 1) * rows.dstStride + kTransposedRows),
          build.view(from, srcOffset + column * row.srcStride,
                     (kTransposedRows - 1) * row.srcStride + height),
          uint64_t(height / block), uint64_t(rows.dstStride),
          uint64_t(row.srcStride));
    });
  });
}

void Mover::gatherRows() {
  int64_t width = row.count.highest(), bytes = kBlockBytes / block;
  // Offsets are unsigned, so a row that runs backwards counts from its far end.
  int64_t last = row.srcStride < 0 ? width - 1 : 0;
  Type i32 = build.integerType(4);
  Value table = build.allocate(width, i32);
  build.create<CreateVecIndexOp>(table, build.constant(i32, -last),
                                 Index(width));
  build.apply(Opcode::Muls, table,
              {table, build.constant(i32, row.srcStride * bytes)}, width);
  Value offsets = build.reinterpret(table, build.unsignedType(4));
  forOuterAxes(1, [&](Index dstOffset, Index srcOffset) {
    build.create<GatherL2Op>(
        build.view(dst.buffer, dstOffset, width), src.buffer, offsets,
        (srcOffset + last * row.srcStride) * bytes, row.count);
  });
}

void Mover::copyScalars() {
  remarkOnScalarUnit(build, "this rearrangement", elementOf(dst.buffer));
  forOuterAxes(0, [&](Index dstOffset, Index srcOffset) {
    build.set(dst.buffer, dstOffset, build.get(src.buffer, srcOffset));
  });
}

} // namespace

void asclower::moveElements(CallBuilder &build, const StridedView &dst,
                            const StridedView &src, ArrayRef<Index> counts,
                            RowEnd rowEnd) {
  if (llvm::all_of(counts, [](Index count) { return count.highest() > 0; }))
    Mover(build, dst, src, counts, rowEnd).emit();
}

Value asclower::gatherTile(CallBuilder &build, const TileLayout &to,
                           const StridedView &src) {
  Value buffer = build.allocate(to.size(), to.element);
  SmallVector<Index> counts(to.shape.begin(), to.shape.end());
  moveElements(build, {buffer, to}, src, counts, RowEnd::Spare);
  return buffer;
}

Value asclower::relayout(CallBuilder &build, Value buffer,
                         const TileLayout &from, const TileLayout &to) {
  return from.pitch == to.pitch ? buffer
                                : gatherTile(build, to, {buffer, from});
}

Value asclower::reshape(CallBuilder &build, Value buffer,
                        const TileLayout &from, const TileLayout &to) {
  if (from.width == to.width)
    return relayout(build, buffer, {to.shape, to.element, from.pitch}, to);
  return relayout(build, relayout(build, buffer, from, from.dense()),
                  to.dense(), to);
}
