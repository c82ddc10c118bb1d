// Moves a clipped window between global memory and UB. One call moves the last
// two axes, and loops walk the others. In UB a call starts each row on a block,
// and a load writes the whole of the block in which a row ends.

#include "Ascend/Lower/RowTransfer.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The most bytes between two rows of one call.
constexpr int64_t kMaxRowGap = UINT32_MAX;

struct Axis : ClippedAxis {
  int64_t tileStride;
};

/// The axes along which the window moves, at least two, the last of them the
/// row. Where whole rows follow one another on both sides they become one.
SmallVector<Axis> axesOf(const GlobalAccess &access, const TileLayout &tile) {
  SmallVector<int64_t> strides = tile.strides();
  ArrayRef<ClippedAxis> spanned =
      ArrayRef(access.axes).take_back(strides.size());
  SmallVector<Axis> axes = {{spanned.back(), 1}};
  for (size_t i = spanned.size() - 1; i-- > 0;) {
    const ClippedAxis &axis = spanned[i];
    Axis &inner = axes.back();
    if (axis.extent == 1)
      continue;
    bool follows = inner.isWhole() && inner.stride.constant() &&
                   axis.stride.is(inner.extent * *inner.stride.constant()) &&
                   strides[i] == inner.extent * inner.tileStride;
    if (follows)
      inner = {{axis.extent * inner.extent, inner.stride,
                axis.skip * inner.extent, axis.count * inner.extent},
               inner.tileStride};
    else
      axes.push_back({axis, strides[i]});
  }
  if (axes.size() == 1)
    axes.push_back({{1, 0, 0, 1}, 0});
  std::reverse(axes.begin(), axes.end());
  return axes;
}

/// Where some rows start on each side, and how many they are.
struct Rows {
  Index tileOffset;
  Index globalOffset;
  Index count;
};

class Transfer {
public:
  Transfer(Lowering &lower, const GlobalAccess &any, Value buffer,
           const TileLayout &tile)
      : lower(lower), access(any), buffer(buffer), axes(axesOf(any, tile)),
        row(axes.back()), rows(axes.end()[-2]), bytes(bytesOf(tile.element)),
        block(perBlock(tile.element)) {}

  void load(Value pad);
  void store();

private:
  using Body = function_ref<void(const Rows &)>;

  /// Runs `body` on as many rows at a time as one call takes, or on each.
  void forBatches(Index width, Body body);
  void forEachRow(Body body, bool isApart = false) {
    nest(0, 1, {}, body, isApart);
  }
  void nest(size_t axis, int64_t batch, Rows start, Body body, bool isApart);
  Value tileRows(const Rows &batch, Index column);
  Index globalGap(const Rows &batch, Index width);
  Index tileGap(const Rows &batch, Index width);

  Lowering &lower;
  const GlobalAccess &access;
  Value buffer;
  SmallVector<Axis> axes;
  const Axis &row, &rows;
  int64_t bytes, block;
};

void Transfer::nest(size_t axis, int64_t batch, Rows start, Body body,
                    bool isApart) {
  const Axis &along = axes[axis];
  bool isRows = &along == &rows;
  auto step = [&](Index at) {
    Rows next{start.tileOffset + (along.skip + at) * along.tileStride,
              start.globalOffset + at * along.stride,
              isRows ? min(along.count - at, batch).within(1) : 1};
    isRows ? body(next) : nest(axis + 1, batch, next, body, isApart);
  };
  lower.forEach(0, along.count, isRows ? batch : 1, step, isApart);
}

void Transfer::forBatches(Index width, Body body) {
  // Rows of a strided tensor may overlap.
  bool isApart = access.isDense();
  if (rows.count.is(1))
    return forEachRow(body, isApart);
  Condition gapFits = true;
  if (!access.isDense() || rows.stride.constant() ||
      rows.stride.highest() > INT32_MAX) {
    Index gap = (rows.stride - width) * bytes;
    gapFits = (access.isDense() ? true : gap >= 0) && gap <= kMaxRowGap;
  }
  lower.when(
      gapFits, [&] { nest(0, kMaxCopyRows, {}, body, isApart); },
      [&] { forEachRow(body, isApart); });
}

Value Transfer::tileRows(const Rows &batch, Index column) {
  return lower.view(buffer, batch.tileOffset + column,
                    (batch.count.highest() - 1) * rows.tileStride + row.extent);
}

Index Transfer::globalGap(const Rows &batch, Index width) {
  return batch.count.is(1) ? 0 : (rows.stride - width) * bytes;
}

Index Transfer::tileGap(const Rows &batch, Index width) {
  return batch.count.is(1) ? 0
                           : rows.tileStride / block - ceilDiv(width, block);
}

void Transfer::load(Value pad) {
  Type element = elementOf(buffer);
  Index left = row.skip % block, column = row.skip - left;
  Index end = row.skip + row.count, filled = left + row.count;
  SmallVector<Value> padding;
  // The hardware pads 64-bit elements only with zero.
  bool padsLater = pad && bytes == 8;
  bool padsRight = pad && !row.isWhole() && !end.isMultipleOf(block);
  if (padsRight || !left.is(0))
    padding = {lower.value(left), lower.value(alignUp(filled, block) - filled),
               pad && !padsLater ? pad : lower.constant(element, 0)};
  forBatches(row.count, [&](const Rows &batch) {
    lower.create<DataCopyPadExtL0Op>(
        tileRows(batch, column), access.pointer(batch.globalOffset),
        batch.count, row.count * bytes, globalGap(batch, row.count),
        tileGap(batch, filled), padding);
  });
  if (!padsLater || padding.empty())
    return;
  forEachRow([&](const Rows &one) {
    auto fill = [&](Index at) { lower.set(buffer, one.tileOffset + at, pad); };
    if (!left.is(0))
      lower.forEach(column, row.skip, 1, fill);
    lower.forEach(end, min(alignUp(end, block), row.extent), 1, fill);
  });
}

void Transfer::store() {
  // A row that starts left of the tensor is cut within a block. The scalar unit
  // moves the rest of that block to the start of another.
  Index head = min(alignUp(row.skip, block) - row.skip, row.count).within(0);
  lower.when(head > 0, [&] {
    forEachRow([&](const Rows &one) {
      Value aligned = lower.allocate(block, elementOf(buffer));
      lower.forEach(0, head, 1, [&](Index at) {
        lower.set(aligned, at,
                  lower.get(buffer, one.tileOffset + row.skip + at));
      });
      lower.create<DataCopyPadExtL2Op>(access.pointer(one.globalOffset),
                                       aligned, Index(1), head * bytes,
                                       Index(0), Index(0));
    });
  });
  Index width = row.count - head;
  lower.when(width > 0, [&] {
    forBatches(width, [&](const Rows &batch) {
      lower.create<DataCopyPadExtL2Op>(
          access.pointer(batch.globalOffset + head),
          tileRows(batch, row.skip + head), batch.count, width * bytes,
          tileGap(batch, width), globalGap(batch, width));
    });
  });
}

/// Fills the end of `rows` rows, from column `start`, which begins a block.
void fillColumns(Lowering &lower, Value buffer, Index rows, int64_t pitch,
                 Index start, int64_t width, Value pad) {
  int64_t lanes = perRepeat(pad.getType()), block = perBlock(pad.getType());
  constexpr int64_t kFewRows = 4;
  bool takesAllRows = (block == 8 || block == 16) &&
                      rows.highest() > kFewRows &&
                      pitch / block <= kMaxRepeatStride;
  lower.when(start < width, [&] {
    Index missing = (width - start).within(1, width);
    if (!takesAllRows)
      return lower.forEachApart(rows, 1, [&](Index row) {
        lower.apply(Opcode::Duplicate,
                    lower.view(buffer, row * pitch + start, missing.highest()),
                    pad, missing);
      });
    lower.forEachApart(rows, kMaxRepeats, [&](Index row) {
      lower.forEachApart(missing, lanes, [&](Index column) {
        Value dst = lower.view(buffer, row * pitch + start + column,
                               (rows.highest() - 1) * pitch + lanes);
        Value mask = lower.value(min(missing - column, lanes));
        lower.create<VectorL0Op>(Opcode::Duplicate, dst, ValueRange(), pad,
                                 mask, min(rows - row, kMaxRepeats),
                                 ArrayRef<int64_t>{1},
                                 ArrayRef<int64_t>{pitch / block});
      });
    });
  });
}

/// Fills what a load of two axes, clipped only at their ends, left out.
void fillEnds(Lowering &lower, Value buffer, const Axis &rows, const Axis &row,
              Condition any, Value pad) {
  int64_t block = perBlock(pad.getType());
  if (rows.extent == 1) {
    Index start = Index::select(any, alignUp(row.count.within(1), block), 0);
    return fillColumns(lower, buffer, 1, 0, start, row.extent, pad);
  }
  Index loaded = Index::select(any, rows.count.within(1), 0);
  if (!row.isWhole())
    fillColumns(lower, buffer, loaded, rows.tileStride,
                alignUp(max(row.count, 0), block), row.extent, pad);
  lower.when(loaded < rows.extent, [&] {
    Index missing = (rows.extent - loaded).within(1) * rows.tileStride;
    lower.apply(Opcode::Duplicate,
                lower.view(buffer, loaded * rows.tileStride, missing.highest()),
                pad, missing);
  });
}

} // namespace

bool asclower::isTransferable(const GlobalAccess &access,
                              const TileLayout &tile) {
  return tile.hasAlignedRows() ||
         llvm::all_of(ArrayRef<Axis>(axesOf(access, tile)).drop_back(),
                      [&](const Axis &axis) {
                        return axis.tileStride % perBlock(tile.element) == 0;
                      });
}

void asclower::loadRowsOverPad(Lowering &lower, const GlobalAccess &access,
                               Value buffer, const TileLayout &tile,
                               Value pad) {
  lower.when(access.movesAny(), [&] {
    Transfer(lower, access.assumingAny(), buffer, tile).load(pad);
  });
}

void asclower::loadRows(Lowering &lower, const GlobalAccess &access,
                        Value buffer, const TileLayout &tile, Value pad) {
  SmallVector<Axis> axes = axesOf(access, tile);
  // Filling afterwards keeps the load from waiting for the vector unit.
  bool fillsAfter =
      axes.size() == 2 && axes[0].skip.is(0) && axes[1].skip.is(0);
  if (pad && !fillsAfter)
    lower.when(access.isPartial(), [&] {
      lower.apply(Opcode::Duplicate, buffer, pad, tile.size());
    });
  loadRowsOverPad(lower, access, buffer, tile, pad);
  if (pad && fillsAfter)
    fillEnds(lower, buffer, axes[0], axes[1], access.movesAny(), pad);
}

void asclower::storeRows(Lowering &lower, const GlobalAccess &access,
                         Value buffer, const TileLayout &tile) {
  lower.when(access.movesAny(), [&] {
    Transfer(lower, access.assumingAny(), buffer, tile).store();
  });
}

void asclower::checkRowGap(asctile::TensorOp tensor) {
  int64_t bytes = bytesOf(tensor.getType().getElementType());
  bool movesRows = llvm::any_of(tensor->getUsers(), [](Operation *user) {
    auto access = dyn_cast<asctile::GlobalAccessOpInterface>(user);
    return access && asctile::isTileIn(access.getData(), Memory::UB) &&
           ShapedType::getNumElements(
               asctile::shapeOf(access.getData()).drop_back()) > 1;
  });
  if (!movesRows || tensor.getSizes().empty() || !tensor.getStrides().empty() ||
      tensor.getType().getRank() < 2)
    return;
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfter(tensor);
  CallBuilder build(builder, tensor);
  Index stride = 1;
  Condition fits = true;
  SmallVector<OpFoldResult> sizes = tensor.getMixedSizes();
  for (OpFoldResult size : llvm::reverse(ArrayRef(sizes).drop_front())) {
    stride = stride * build.index(size).within(0);
    if (!stride.constant() && stride.highest() <= INT32_MAX)
      fits = fits && stride * bytes <= kMaxRowGap;
  }
  if (fits.getValue())
    build.create<AssertOp>(
        fits.getValue(), "rows over 4 GiB apart need a tensor with i64 sizes");
}
