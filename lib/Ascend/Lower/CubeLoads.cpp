// Lowers loads from global memory into the fractals of L1.

#include "Ascend/Lower/Cube.h"
#include "Ascend/Lower/GlobalAccess.h"
#include "Ascend/Traffic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The longest row pitch that `Nd2NzParams` holds.
constexpr int64_t kMaxSourcePitch = 65535;

class FractalLoad {
public:
  FractalLoad(Lowering &lower, asctile::LoadOp load)
      : lower(lower), access(lower, load),
        dst(FractalBuffer::allocateFor(lower, load)),
        shape(asctile::shapeOf(load)), isMatrix(shape.size() > 1),
        read{dst.rows, dst.columns} {
    auto steps = load->getAttrOfType<DenseI64ArrayAttr>(asctile::kReadInSteps);
    if (!steps || load.getRealShape().size() != 2)
      return;
    Index real = lower.index(load.getRealShape()[steps[0]]);
    read[steps[0]] = min(alignUp(max(real, 0), steps[1]), read[steps[0]]);
  }

  Value build() {
    ClippedAxis rows = rowsOf(access);
    Condition pitchFits =
        rows.extent == 1 ? true
                         : rows.stride >= 1 && rows.stride <= kMaxSourcePitch;
    // Where a single row cannot be multiplied alone, the next is read with it.
    bool needsZeroRow = isMatrix && llvm::product_of(shape.drop_back()) == 1 &&
                        !lower.chip.has(Feature::CanDisableGemv);
    Condition isPlain = pitchFits && !needsZeroRow;
    for (const ClippedAxis &axis : access.axes)
      isPlain = isPlain && axis.count >= axis.extent;

    lower.when(
        isPlain, [&] { copyPlanes(assumingWhole(), true); },
        [&] {
          if (isClippedAtEnds() && !needsZeroRow)
            fillEnds();
          else
            lower.when(access.isPartial() || needsZeroRow,
                       [&] { fillWithZeros(lower, dst.buffer); });
          lower.when(access.movesAny(),
                     [&] { copyPlanes(access.assumingAny(), pitchFits); });
        });
    return dst.buffer;
  }

private:
  ClippedAxis rowsOf(const GlobalAccess &window) const {
    return isMatrix ? window.axes.end()[-2] : ClippedAxis{1, 0, 0, 1};
  }

  bool isClippedAtEnds() const {
    return shape.size() == 2 && dst.isOneBand() && rowsOf(access).skip.is(0) &&
           access.axes.back().skip.is(0);
  }

  /// Zeroes what is read and not loaded. A load pads its own last strip.
  void fillEnds() {
    Condition any = access.movesAny();
    Index rows =
        Index::select(any, rowsOf(access).count, 0).within(0, shape[0]);
    Index columns =
        Index::select(any, access.axes.back().count, 0).within(0, shape[1]);
    Index strips = ceilDiv(columns, dst.stripColumns);
    auto fill = [&](Index row, Index strip, Index endStrip) {
      Index count = (endStrip - strip).within(1),
            height = (read[0] - row).within(1);
      Value start = dst.from(lower, row, strip * dst.stripColumns);
      lower.create<FillOp>(lower.reinterpret(start, lower.integerType(2)),
                           count, height, dst.rows - height);
    };
    lower.when(any && rows < min(read[0], shape[0]),
               [&] { fill(rows, 0, strips); });
    lower.when(columns < min(read[1], shape[1]) && read[0] > 0, [&] {
      Index end = read[1] / dst.stripColumns;
      lower.when(strips < end, [&] { fill(0, strips, end); });
    });
  }

  GlobalAccess assumingWhole() const {
    GlobalAccess whole = access;
    for (ClippedAxis &axis : whole.axes) {
      axis.skip = 0;
      axis.count = axis.extent;
    }
    return whole;
  }

  /// The matrices along the tile's leading axes lie one below the other.
  void copyPlanes(const GlobalAccess &window, Condition pitchFits,
                  size_t axis = 0, Index plane = 0, Index source = 0) {
    if (axis + 2 >= shape.size())
      return copyRows(window, pitchFits, plane, source);
    ClippedAxis along = ArrayRef(window.axes).take_back(shape.size())[axis];
    lower.forEachApart(along.count, 1, [&](Index at) {
      copyPlanes(window, pitchFits, axis + 1,
                 plane * along.extent + along.skip + at,
                 source + at * along.stride);
    });
  }

  /// One call moves a band, or a row if the pitch is too long for it.
  void copyRows(const GlobalAccess &window, Condition pitchFits, Index plane,
                Index source) {
    ClippedAxis rows = rowsOf(window), columns = window.axes.back();
    Index atOnce = Index::select(pitchFits, dst.bandRows, 1);
    Index pitch = rows.extent == 1
                      ? columns.count
                      : Index::select(pitchFits, rows.stride, columns.count);
    Index top = plane * rows.extent;
    Index end = top + (rows.skip + rows.count).within(1, rows.extent);
    rows.skip = top + rows.skip;
    lower.forEach(
        rows.skip / atOnce, (end - 1) / atOnce + 1, 1,
        [&](Index call) {
          Index first = max(call * atOnce, rows.skip);
          Index count = min((call + 1) * atOnce, end) - first;
          Value to = dst.from(lower, first, columns.skip);
          Value from =
              window.pointer(source + (first - rows.skip) * rows.stride);
          SmallVector<Value> fields;
          for (Index field : {Index(1), count, columns.count, Index(0), pitch,
                              Index(dst.bandRows), Index(1), Index(0)})
            fields.push_back(lower.value(field));
          lower.create<DataCopyL2Op>(to, from, fields);
        },
        /*isIndependent=*/true);
  }

  Lowering &lower;
  GlobalAccess access;
  FractalBuffer dst;
  ArrayRef<int64_t> shape;
  bool isMatrix;
  /// The rows and the columns that the tile's users may read.
  Index read[2];
};

LogicalResult lowerLoad(asctile::LoadOp load, Lowering &lower) {
  if (!asctile::isTileIn(load.getResult(), Memory::L1))
    return load.emitError("a load reaches ")
           << stringifyMemory(asctile::memoryOf(load.getResult()))
           << " only through L1; run -asctile-split-cube-load first";
  if (failed(checkCubeTile(load, load, /*allowsVector=*/true)) ||
      failed(checkAligned(load, min(lower.index(load.getOffsets().back()), 0),
                          perBlock(load.getType().getElementType()))))
    return failure();
  return lower.replace(FractalLoad(lower, load).build());
}

LogicalResult lowerStacking(asctile::ReshapeOp op, Lowering &lower) {
  if (!asctile::isTileIn(op.getSource(), Memory::L1) ||
      storageOf(op.getType()) != storageOf(op.getSource().getType()) ||
      asctile::shapeOf(op).back() != asctile::shapeOf(op.getSource()).back())
    return op.emitError("the cube core can only run together the leading axes "
                        "of a tile in L1");
  return lower.replace(lower.lowered(op.getSource()));
}

} // namespace

void asclower::addCubeLoadRules(LoweringRules &rules) {
  rules.add(lowerLoad, isOnCubeCore);
}

void asclower::addCubeShapeRules(LoweringRules &rules) {
  rules.add(lowerStacking, isOnCubeCore);
}
