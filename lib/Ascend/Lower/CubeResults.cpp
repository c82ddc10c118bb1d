// Lowers the stores and copies from L0C, which all go through the fixpipe.

#include "Ascend/Lower/Cube.h"
#include "Ascend/Lower/GlobalAccess.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The longest row pitch that the fixpipe's parameters hold.
constexpr int64_t kMaxRowPitch = UINT32_MAX;

bool hasRelu(Operation *op) {
  if (auto store = dyn_cast<asctile::StoreFixpipeOp>(op))
    return store.getRelu();
  auto copy = dyn_cast<asctile::CopyFixpipeOp>(op);
  return copy && copy.getRelu();
}

LogicalResult lowerStore(Operation *op, Lowering &lower) {
  auto store = cast<asctile::GlobalAccessOpInterface>(op);
  if (failed(checkCubeTile(op, store.getData())) ||
      failed(checkAligned(op, min(lower.index(store.getOffsets().back()), 0),
                          kFractalRows)))
    return failure();
  FractalBuffer src(lower, store.getData());
  GlobalAccess window(lower, store);
  lower.when(window.movesAny(), [&] {
    GlobalAccess access = window.assumingAny();
    ClippedAxis rows = access.axes.end()[-2], columns = access.axes.back();
    auto move = [&](Index first, Index count, Index pitch) {
      Value to = access.pointer(first * rows.stride);
      lower.create<FixpipeOp>(
          to, src.from(lower, rows.skip + first, columns.skip), count,
          columns.count, pitch, src.rows, hasRelu(op));
    };
    // A view's rows may run backwards, or lie too far apart.
    Condition pitchFits = rows.stride <= kMaxRowPitch;
    if (!access.isDense())
      pitchFits = pitchFits && rows.stride >= columns.count;
    lower.when(
        pitchFits, [&] { move(0, rows.count, rows.stride); },
        [&] {
          lower.forEach(0, rows.count, 1,
                        [&](Index row) { move(row, 1, columns.count); });
        });
  });
  return lower.erase();
}

/// Rows move one by one, and columns in whole strips of the source and whole
/// blocks of the destination.
LogicalResult lowerCopy(Operation *copy, Lowering &lower) {
  Value source = copy->getOperand(0), result = copy->getResult(0);
  RankedTensorType type = asctile::typeOf(result);
  bool toL1 = asctile::isTileIn(result, Memory::L1);
  if (failed(checkCubeTile(copy, source)) ||
      (toL1 && failed(checkCubeTile(copy, result))))
    return failure();
  if (toL1 && !lower.chip.has(Instruction::FixpipeToL1, type.getElementType()))
    return copy->emitError("the fixpipe writes no 32-bit operand to L1; run "
                           "-asctile-legalize-cube-moves first");
  if (!toL1 && (!lower.chip.has(Feature::PathL0CToUB) || type.getRank() != 2 ||
                !asctile::isTileIn(result, Memory::UB) ||
                !TileLayout::of(result).hasAlignedRows()))
    return copy->emitError("on ")
           << lower.chip.name
           << " this copy from L0C goes through global memory, which only a "
              "kernel can do; run -asctile-partition-cores first";

  int64_t block = perBlock(type.getElementType());
  Index column = lower.index(copy->getOperand(2));
  if (failed(checkAligned(copy, column, kFractalRows)))
    return failure();
  FractalBuffer src(lower, source);
  WindowPart rows(lower.index(copy->getOperand(1)), type.getDimSize(0),
                  asctile::shapeOf(source)[0]);
  WindowPart columns(column, roundUp(type.getDimSize(1), block), src.columns);
  Value dst = lower.allocateFor(result);
  lower.when(rows.count > 0 && columns.count > 0, [&] {
    Value to;
    int64_t pitch;
    if (toL1) {
      FractalBuffer fractals(dst, type, lower.chip);
      to = fractals.from(lower, rows.inWindow, columns.inWindow);
      pitch = fractals.stripPitch();
    } else {
      pitch = TileLayout::of(result).pitch;
      to = lower.view(dst, rows.inWindow * pitch + columns.inWindow,
                      bufferType(dst).getSize());
    }
    lower.create<FixpipeOp>(
        to, src.from(lower, rows.inSource, columns.inSource), rows.count,
        columns.count, Index(pitch), src.rows, hasRelu(copy));
  });
  return lower.replace(dst);
}

bool readsL0C(Operation *op) {
  return isOnCubeCore(op) && asctile::isTileIn(op->getOperand(0), Memory::L0C);
}

} // namespace

void asclower::addCubeResultRules(LoweringRules &rules) {
  rules.add<asctile::StoreOp, asctile::StoreFixpipeOp>(lowerStore, readsL0C);
  rules.add<asctile::CopyOp, asctile::CopyFixpipeOp>(lowerCopy, readsL0C);
}
