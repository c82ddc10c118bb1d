// Moves elements within UB. In order of preference: copies of whole blocks, the
// transposing instruction, Gather, and the scalar unit, which alone can start
// to write within a block.

#include "Ascend/Lower/Rearrange.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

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
/// Short rows share a Gather, whose table has at most so many offsets. It takes
/// about as long to make as so many calls.
constexpr int64_t kLongestSharedTable = 1024, kCallsPerTable = 16;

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
        maySpill(rowEnd == RowEnd::Spare),
        maySpillBack(rowEnd == RowEnd::SpareStart),
        axes(axesOf(dst, src, counts)), row(axes.back()), rows(axes.end()[-2]) {
  }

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
  /// How many rows one Gather can write, with all that lies between them.
  int64_t rowsPerGather() const;
  /// Whether rows of `dst` follow each other without a gap, and those of `src`
  /// lie further apart.
  bool packsRows() const;
  /// Gather's offsets for `height` rows of `width`, after `lead` spare lanes.
  Value offsetTable(int64_t height, int64_t width, int64_t lead = 0);

  /// Where a row is repeated, one copy can still take the rows of the next axis
  /// out. Exchanges the two axes if so.
  bool takeRowsAlongOuterAxis();

  void copyRows();
  void copyEachRow();
  void transpose();
  void gatherRows(int64_t height, int64_t lead = 0);
  void packRows();
  void copyScalars();

  CallBuilder &build;
  const StridedView &dst, &src;
  int64_t block;
  bool maySpill, maySpillBack;
  SmallVector<Axis> axes;
  const Axis &row, &rows;
};

void Mover::emit() {
  bool fillsBlocks = maySpill || row.count.isMultipleOf(block);
  build.when(row.count > 0 && rows.count > 0, [&] {
    int64_t height = rowsPerGather();
    int64_t lead = maySpillBack ? *dst.offset.constant() % block : 0;
    if (!startsRowsOnBlocks(dst.offset - lead, &Axis::dstStride))
      return height > 1    ? gatherRows(height)
             : packsRows() ? packRows()
                           : copyScalars();
    if (lead > 0)
      return gatherRows(1, lead);
    if (isTranspose())
      return transpose();
    if (!fillsBlocks || row.srcStride != 1 ||
        !startsRowsOnBlocks(src.offset, &Axis::srcStride))
      return row.count.is(1) && !maySpillBack && height == 1
                 ? copyScalars()
                 : gatherRows(height);
    if (rows.srcStride <= 0 && !rows.count.is(1) && !takeRowsAlongOuterAxis())
      return copyEachRow();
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

int64_t Mover::rowsPerGather() const {
  int64_t pitch = rows.dstStride, count = rows.count.constant().value_or(0);
  auto startsBlock = [&](const Axis &axis) {
    return axis.dstStride % block == 0;
  };
  if (count < kCallsPerTable || !row.count.constant() || rows.srcStride < 0 ||
      !hasGather(build.chip, bufferType(src.buffer)) ||
      !dst.offset.isMultipleOf(block) ||
      !llvm::all_of(ArrayRef(axes).drop_back(2), startsBlock) ||
      !(row.count.is(pitch) ||
        (maySpill && pitch == roundUp(row.count.highest(), block))))
    return 1;
  int64_t unit = block / std::gcd(block, pitch);
  int64_t height = std::min(kLongestSharedTable / pitch / unit * unit, count);
  return height < kCallsPerTable ? 1 : height;
}

bool Mover::packsRows() const {
  return axes.size() == 2 && dst.offset.is(0) && row.count.is(rows.dstStride) &&
         row.srcStride == 1 && rows.dstStride > block &&
         rows.srcStride > rows.dstStride &&
         hasGather(build.chip, bufferType(src.buffer));
}

bool Mover::takeRowsAlongOuterAxis() {
  if (axes.size() < 3)
    return false;
  Axis &outer = axes.end()[-3];
  int64_t least = roundUp(row.count.highest(), block);
  if (!outer.count.constant() || outer.srcStride < least ||
      outer.dstStride < least)
    return false;
  std::swap(outer, axes.end()[-2]);
  return true;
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

void Mover::copyEachRow() {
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
          height / block, rows.dstStride, row.srcStride);
    });
  });
}

Value Mover::offsetTable(int64_t height, int64_t width, int64_t lead) {
  int64_t pitch = rows.dstStride, bytes = kBlockBytes / block;
  int64_t size = (height - 1) * pitch + lead + width;
  // Offsets are unsigned, so a row that runs backwards counts from its far end.
  int64_t last = row.srcStride < 0 ? width - 1 : 0;
  Type i32 = build.integerType(4);
  Value table = build.allocate(size, i32), down;
  auto apply = [&](Opcode opcode, Value to, Value from, int64_t number) {
    build.apply(opcode, to, {from, build.constant(i32, number)}, size);
  };
  build.create<CreateVecIndexOp>(
      table, build.constant(i32, height > 1 ? 0 : -lead - last), Index(size));
  if (height > 1) {
    // A product with the reciprocal, which is exact in so short a table.
    constexpr int kFractionBits = 20;
    down = build.allocate(size, i32);
    apply(Opcode::Muls, down, table,
          llvm::divideCeil(1 << kFractionBits, pitch));
    apply(Opcode::ShiftRight, down, down, kFractionBits);
    Value starts =
        build.compute(Opcode::Muls, {down, build.constant(i32, pitch)}, size);
    build.apply(Opcode::Sub, table, {table, starts}, size);
    if (width < pitch)
      apply(Opcode::Mins, table, table, width - 1);
    if (last > 0)
      apply(Opcode::Adds, table, table, -last);
    apply(Opcode::Muls, down, down, rows.srcStride * bytes);
  }
  if (lead > 0)
    apply(Opcode::Maxs, table, table, -last);
  apply(Opcode::Muls, table, table, row.srcStride * bytes);
  if (down)
    build.apply(Opcode::Add, table, {table, down}, size);
  return build.reinterpret(table, build.unsignedType(4));
}

void Mover::gatherRows(int64_t height, int64_t lead) {
  int64_t width = row.count.highest(), bytes = kBlockBytes / block;
  Value offsets = offsetTable(height, width, lead);
  int64_t back = std::min<int64_t>((width - 1) * row.srcStride, 0);
  forOuterAxes(2, [&](Index dstOffset, Index srcOffset) {
    build.forEachApart(rows.count, height, [&](Index first) {
      Index more = height > 1 ? min(rows.count - first, height) - 1 : 0;
      Index count = more * rows.dstStride + lead + row.count;
      Value to =
          build.view(dst.buffer, dstOffset - lead + first * rows.dstStride,
                     count.highest());
      build.create<GatherL2Op>(
          to, src.buffer, offsets,
          (srcOffset + first * rows.srcStride + back) * bytes, count);
    });
  });
}

/// Each row is written from the start of its block. The last goes first, so
/// that the one before it mends what it spoils.
void Mover::packRows() {
  int64_t longest = rows.dstStride + block - 1, bytes = kBlockBytes / block;
  Value offsets = offsetTable(1, longest);
  build.forEach(0, rows.count, 1, [&](Index turn) {
    Index at = (rows.count - 1 - turn).within(0);
    Index start = at * rows.dstStride, lead = start % block;
    build.create<GatherL2Op>(
        build.view(dst.buffer, start / block * block, longest), src.buffer,
        offsets, (src.offset + at * rows.srcStride - lead) * bytes,
        row.count + lead);
  });
}

void Mover::copyScalars() {
  build.remarkOnScalarUnit("this rearrangement", elementOf(dst.buffer));
  forOuterAxes(0, [&](Index dstOffset, Index srcOffset) {
    build.set(dst.buffer, dstOffset, build.get(src.buffer, srcOffset));
  });
}

} // namespace

void asclower::moveElements(CallBuilder &build, const StridedView &dst,
                            const StridedView &src, ArrayRef<Index> counts,
                            RowEnd rowEnd) {
  if (llvm::any_of(counts, [](Index count) { return count.highest() <= 0; }))
    return;
  if (bytesOf(elementOf(src.buffer)) < 8 || src.strides.back() <= 1 ||
      counts.back().lowest() < kCallsPerTable || rowEnd == RowEnd::SpareStart)
    return Mover(build, dst, src, counts, rowEnd).emit();
  // No Gather takes such elements, but each is a row of two words.
  auto inWords = [&](StridedView view) {
    view.buffer = build.reinterpret(view.buffer, build.integerType(4));
    view.offset = view.offset * 2;
    for (int64_t &stride : view.strides)
      stride *= 2;
    view.strides.push_back(1);
    return view;
  };
  SmallVector<Index> inPairs(counts);
  inPairs.push_back(2);
  moveElements(build, inWords(dst), inWords(src), inPairs, RowEnd::Exact);
}

Value asclower::gatherTile(CallBuilder &build, const TileLayout &to,
                           const StridedView &src) {
  Value buffer = build.allocate(to.size(), to.element);
  SmallVector<Index> counts(to.shape.begin(), to.shape.end());
  moveElements(build, {buffer, to}, src, counts, RowEnd::Spare);
  return buffer;
}

Value asclower::relayout(CallBuilder &build, Value buffer,
                         const TileLayout &from, const TileLayout &to,
                         ArrayRef<int64_t> dims) {
  StridedView source(buffer, from);
  if (!dims.empty())
    applyPermutationToVector(source.strides, dims);
  else if (from.pitch == to.pitch)
    return buffer;
  return gatherTile(build, to, source);
}

Value asclower::reshape(CallBuilder &build, Value buffer,
                        const TileLayout &from, const TileLayout &to) {
  if (from.width == to.width)
    return relayout(build, buffer, {to.shape, to.element, from.pitch}, to);
  return relayout(build, relayout(build, buffer, from, from.dense()),
                  to.dense(), to);
}
