// What the parts of the cube core's lowering share.

#include "Ascend/Lower/Cube.h"

#include "Ascend/Traffic.h"

using namespace mlir;
using namespace tilewright::ascendc;

namespace tilewright::asclower {

FractalBuffer::FractalBuffer(Value buffer, Type tile, const Chip &chip)
    : FractalLayout(FractalLayout::of(cast<RankedTensorType>(tile),
                                      asctile::memoryOf(tile), chip)),
      buffer(buffer) {}

Value FractalBuffer::from(CallBuilder &calls, Index row, Index column) const {
  Index offset = column.within(0) * bandRows;
  row = row.within(0, rows - 1);
  if (isOneBand())
    offset = offset + row * stripColumns;
  else
    offset = offset + row / bandRows * (bandRows * columns) +
             row % bandRows * stripColumns;
  return calls.view(buffer, offset, bufferType(buffer).getSize());
}

WindowPart::WindowPart(Index offset, int64_t window, int64_t source)
    : inWindow(max(0 - offset, 0)), inSource(max(offset, 0)),
      count(min(window, source - offset) - inWindow) {}

LogicalResult checkCubeTile(Operation *op, Value tile, bool allowsVector) {
  RankedTensorType type = asctile::typeOf(tile);
  Memory memory = asctile::memoryOf(tile);
  if (type.getRank() != 2 && !(allowsVector && type.getRank() == 1) &&
      !(isa<asctile::LoadOp>(op) && type.getRank() > 2))
    return op->emitError("a tile of rank ")
           << type.getRank() << " cannot be in " << stringifyMemory(memory);
  Type element = type.getElementType();
  const Chip &chip = Chip::of(op);
  bool isSum = chip.has(Instruction::MmadSum, element);
  // A bias that this chip cannot widen is refused on its way to BT.
  bool isAllowed = memory == Memory::L0C ? isSum
                   : type.getRank() == 1
                       ? isSum || Chip::anyHas(Instruction::FloatBias, element)
                       : chip.has(Instruction::MmadFactor, element);
  if (!isAllowed)
    return unsupported(op, "'", op->getName(), "' on ", element, " in ",
                       stringifyMemory(memory));
  return success();
}

LogicalResult checkAligned(Operation *op, Index offset, int64_t granule) {
  // Unrolling can show the offset of a transfer that its guard never reaches.
  if (!offset.constant() || *offset.constant() % granule == 0 ||
      op->getParentOp()->hasAttr(asctile::kRareAttrName))
    return success();
  return op->emitError("the cube core needs a multiple of ")
         << granule << " here, not the offset " << *offset.constant()
         << "; run -asctile-legalize-cube-moves first";
}

void fillWithZeros(CallBuilder &calls, Value buffer) {
  calls.create<FillOp>(
      calls.reinterpret(buffer, calls.integerType(2)), Index(1),
      Index(bufferType(buffer).getBytes() / kBlockBytes), Index(0));
}

void copyToFractals(CallBuilder &calls, const FractalBuffer &dst, Index row,
                    Value src, int64_t srcPitch, Index rows, int64_t columns) {
  int64_t strip = dst.stripColumns;
  calls.forEachApart(rows, kMaxCopyRows, [&](Index done) {
    Index count = min(rows - done, kMaxCopyRows);
    calls.forEachApart(columns, strip, [&](Index column) {
      Value to = dst.from(calls, row + done, column);
      Value from =
          calls.view(src, done * srcPitch + column, bufferType(src).getSize());
      calls.create<DataCopyL0Op>(to, from, count, Index(1),
                                 Index(ceilDiv(srcPitch, strip) - 1), Index(0));
    });
  });
}

} // namespace tilewright::asclower
