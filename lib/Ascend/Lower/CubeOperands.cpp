// Lowers the copies that feed a product: UB to L1, and L1 to L0A, L0B and BT.

#include "Ascend/Lower/Cube.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;
using asctile::CopyOp;

namespace {

/// The unit of a move to BT on every chip; some count it as two blocks.
constexpr int64_t kBiasUnitBytes = 64;

/// Copies a window of L1 to L0A or L0B, in steps of fractals or of squares.
class OperandCopy {
public:
  OperandCopy(Lowering &lower, CopyOp copy)
      : lower(lower), src(lower, copy.getSource()),
        dst(FractalBuffer::allocateFor(lower, copy)) {
    Memory memory = asctile::memoryOf(copy.getResult());
    bool swapsShape = asctile::isTransposingCopy(copy);
    transposes = transposesFractals(memory, swapsShape);
    for (unsigned dim : {0, 1}) {
      int64_t granule = windowGranule(asctile::typeOf(copy.getSource()), memory,
                                      swapsShape, dim);
      int64_t size = copy.getType().getDimSize(swapsShape ? 1 - dim : dim);
      axes.push_back({WindowPart(lower.index(copy.getOffsets()[dim]),
                                 roundUp(size, granule),
                                 dim == 0 ? src.rows : src.columns),
                      granule});
    }
  }

  LogicalResult build(CopyOp copy) {
    for (auto [axis, offset] : llvm::zip(axes, copy.getOffsets()))
      if (failed(checkAligned(copy, lower.index(offset), axis.granule)))
        return failure();
    lower.when(axes[0].part.count > 0 && axes[1].part.count > 0, [&] {
      for (Axis &axis : axes)
        axis.part.count = axis.part.count.within(axis.granule);
      if (lower.chip.has(Feature::LoadData2DV2))
        copyRectangle();
      else if (isOneRun())
        copyOneRun();
      else
        copyLineByLine();
    });
    return lower.replace(dst.buffer);
  }

private:
  struct Axis {
    WindowPart part;
    int64_t granule;

    Index steps() const { return part.count / granule; }
  };

  /// The destination and the source, `down` and `across` past the first step.
  std::pair<Value, Value> buffersAt(Index down, Index across) {
    Index row = axes[0].part.inWindow + down;
    Index column = axes[1].part.inWindow + across;
    Value to = transposes ? dst.from(lower, column, row)
                          : dst.from(lower, row, column);
    Index srcRow = axes[0].part.inSource + down;
    return {to, src.from(lower, srcRow, axes[1].part.inSource + across)};
  }

  void copyRectangle() {
    auto [to, from] = buffersAt(0, 0);
    Index rows = axes[0].part.count / kFractalRows;
    lower.create<LoadDataG2LV2Op>(
        to, from, rows, axes[1].part.count / src.stripColumns,
        src.rows / kFractalRows, dst.rows / kFractalRows, transposes);
  }

  bool isOneRun() const {
    return !transposes && src.isOneBand() && dst.isOneBand() &&
           axes[0].part.count.is(src.rows) && src.rows == dst.rows;
  }

  void copyOneRun() {
    auto [to, from] = buffersAt(0, 0);
    lower.create<LoadDataG2LOp>(
        to, from, axes[1].steps() * (src.rows / kFractalRows), 1, 0);
  }

  /// The fractals from one step to the next, along `dim` of `layout`.
  static int64_t fractalsPerStep(const FractalLayout &layout, unsigned dim,
                                 int64_t granule) {
    int64_t elements =
        dim == 0 ? granule / kFractalRows * layout.rowPitch()
                 : granule / layout.stripColumns * layout.stripPitch();
    return elements / layout.fractalElements();
  }

  /// Each call repeats along the longer axis, and a loop covers the other.
  void copyLineByLine() {
    unsigned along = axes[1].part.count.highest() / axes[1].granule >=
                     axes[0].part.count.highest() / axes[0].granule;
    const Axis &inner = axes[along], &outer = axes[1 - along];
    int64_t srcPitch = fractalsPerStep(src, along, inner.granule);
    int64_t dstGap =
        fractalsPerStep(dst, transposes ? 1 - along : along, inner.granule) - 1;
    Index repeats = inner.steps();
    lower.forEachApart(outer.part.count, outer.granule, [&](Index at) {
      auto [to, from] = along == 1 ? buffersAt(at, 0) : buffersAt(0, at);
      if (!transposes) {
        lower.create<LoadDataG2LOp>(to, from, repeats, srcPitch, dstGap);
        return;
      }
      // The halves of a square lie one below the other at 8 bits, and side by
      // side at 32.
      int64_t halves = inner.granule * inner.granule / src.fractalElements();
      int64_t halfPitch = dst.stripColumns > kFractalRows
                              ? fractalsPerStep(dst, 0, kFractalRows)
                              : fractalsPerStep(dst, 1, dst.stripColumns);
      lower.create<LoadDataWithTransposeOp>(to, from, repeats,
                                            srcPitch / halves, dstGap,
                                            halves > 1 ? halfPitch - 1 : 0);
    });
  }

  Lowering &lower;
  FractalBuffer src;
  FractalBuffer dst;
  bool transposes;
  /// The source's rows and columns.
  SmallVector<Axis, 2> axes;
};

LogicalResult copyBias(CopyOp copy, Lowering &lower) {
  Type element = copy.getType().getElementType();
  if (element.isFloat() && !lower.chip.has(Instruction::FloatBias, element))
    return lower.unsupported(element);
  Index offset = lower.index(copy.getOffsets().back());
  if (failed(checkAligned(copy, offset, perBlock(element))))
    return failure();
  FractalBuffer src(lower, copy.getSource());
  Value dst = lower.allocateFor(copy);
  Index count = min(copy.getType().getNumElements(),
                    asctile::shapeOf(copy.getSource()).back() - offset);
  lower.when(count > 0, [&] {
    Index units = ceilDiv(count.within(1) * bytesOf(element), kBiasUnitBytes);
    if (lower.chip.has(Feature::BiasBlocks32B))
      units = units * (kBiasUnitBytes / kBlockBytes);
    lower.create<DataCopyL0Op>(dst, src.from(lower, 0, offset), Index(1), units,
                               Index(0), Index(0));
  });
  return lower.replace(dst);
}

/// In a kernel this is a hand-over, and is gone before the lowering.
LogicalResult copyFromUB(CopyOp copy, Lowering &lower) {
  TileLayout layout = TileLayout::of(copy.getSource());
  if (!lower.chip.has(Feature::PathUBToL1) || !layout.hasAlignedRows() ||
      asctile::shapeOf(copy.getSource()) != copy.getType().getShape() ||
      !llvm::all_of(copy.getOffsets(), isZeroInteger))
    return copy.emitError("on ")
           << lower.chip.name
           << " this copy from UB to L1 goes through global memory, which only "
              "a kernel can do; run -asctile-partition-cores first";
  FractalBuffer dst = FractalBuffer::allocateFor(lower, copy);
  copyToFractals(lower, dst, 0, lower.lowered(copy.getSource()), layout.pitch,
                 layout.rows, layout.width);
  return lower.replace(dst.buffer);
}

LogicalResult lowerCopy(CopyOp copy, Lowering &lower) {
  Memory from = asctile::memoryOf(copy.getSource());
  Memory to = asctile::memoryOf(copy.getResult());
  bool isOperand = to == Memory::L0A || to == Memory::L0B;
  if (failed(checkCubeTile(copy, copy, /*allowsVector=*/!isOperand)))
    return failure();
  if (copy.getType().getRank() == asctile::typeOf(copy.getSource()).getRank()) {
    if (from == Memory::UB && to == Memory::L1)
      return copyFromUB(copy, lower);
    if (from == Memory::L1 && to == Memory::BT && copy.getType().getRank() == 1)
      return copyBias(copy, lower);
    if (from == Memory::L1 && isOperand)
      return OperandCopy(lower, copy).build(copy);
  }
  return copy.emitError("there is no such copy from ")
         << stringifyMemory(from) << " to " << stringifyMemory(to);
}

} // namespace

void asclower::addCubeOperandRules(LoweringRules &rules) {
  rules.add(lowerCopy, [](Operation *op) {
    return isOnCubeCore(op) &&
           !asctile::isTileIn(op->getOperand(0), Memory::L0C);
  });
}
