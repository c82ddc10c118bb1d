// Binary instructions that read a repeated row or column in place. A column is
// first spread to one block for each row, which every block of the row reads.

#include "Ascend/Lower/Rules.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

enum class Repeats : uint8_t { Nothing, Row, Column, Element };

/// How an operand is read: its blocks from row to row, and along a row.
struct Operand {
  Value buffer;
  int64_t rowStride;
  int64_t blockStride;
};

/// The elements that one repeat of Brcb spreads.
constexpr int64_t kSpreadPerRepeat = 8;

Repeats classify(Value operand, const TileLayout &tile) {
  auto broadcast = operand.getDefiningOp<asctile::BroadcastOp>();
  if (!broadcast)
    return Repeats::Nothing;
  TileLayout source = TileLayout::of(broadcast.getSource());
  if (source.size() == 1)
    return Repeats::Element;
  if (!tile.hasAlignedRows())
    return Repeats::Nothing;
  if (source.rows == 1 && source.width == tile.width)
    return Repeats::Row;
  if (source.pitch == 1 && source.rows == tile.rows &&
      tile.rows <= kMaxRepeats * kSpreadPerRepeat)
    return Repeats::Column;
  return Repeats::Nothing;
}

Value spread(Lowering &lower, Value column, int64_t rows) {
  Type element = elementOf(column);
  int64_t repeats = llvm::divideCeil(rows, kSpreadPerRepeat);
  Value blocks = lower.allocate(repeats * perRepeat(element), element);
  lower.create<BrcbOp>(blocks, column, Index(repeats), 1, kBlocksPerRepeat);
  return blocks;
}

/// Covers a matrix with level-0 calls whose repeats go down it, or along it.
class Sweep {
public:
  Sweep(Lowering &lower, Opcode opcode, ArrayRef<Operand> operands)
      : lower(lower), opcode(opcode), operands(operands),
        block(perBlock(elementOf(operands[0].buffer))),
        lanes(block * kBlocksPerRepeat) {}

  void cover(int64_t rows, int64_t width) {
    int64_t strips = llvm::divideCeil(width, lanes);
    int64_t callsDown = strips * llvm::divideCeil(rows, kMaxRepeats);
    int64_t callsAlong = rows * (1 + (width > lanes && width % lanes != 0));
    if (callsDown < callsAlong && operands[0].rowStride <= kMaxRepeatStride)
      return goDown(rows, width);
    lower.forEachApart(rows, 1, [&](Index row) { goAlong(row, width); });
  }

private:
  void goDown(int64_t rows, int64_t width) {
    lower.forEachApart(rows, kMaxRepeats, [&](Index row) {
      lower.forEachApart(width, lanes, [&](Index column) {
        call(row, column, min(width - column, lanes),
             min(rows - row, kMaxRepeats), /*goesDown=*/true);
      });
    });
  }

  void goAlong(Index row, int64_t width) {
    int64_t whole = width / lanes;
    for (int64_t done = 0; done < whole; done += kMaxRepeats)
      call(row, done * lanes, lanes, std::min(whole - done, kMaxRepeats),
           false);
    if (width % lanes != 0)
      call(row, whole * lanes, width % lanes, 1, false);
  }

  void call(Index row, Index column, Index mask, Index repeats, bool goesDown) {
    SmallVector<Value> views;
    SmallVector<int64_t> blockStrides, repeatStrides;
    for (const Operand &operand : operands) {
      int64_t stride =
          goesDown ? operand.rowStride : operand.blockStride * kBlocksPerRepeat;
      Index start =
          row * (operand.rowStride * block) + column * operand.blockStride;
      int64_t span = (repeats.highest() - 1) * stride * block +
                     (operand.blockStride ? mask.highest() : block);
      views.push_back(lower.view(operand.buffer, start, span));
      blockStrides.push_back(operand.blockStride);
      repeatStrides.push_back(stride);
    }
    Value count = lower.value(mask);
    lower.create<VectorL0Op>(opcode, views[0], ValueRange(views).drop_front(),
                             Value(), count, repeats, blockStrides,
                             repeatStrides);
  }

  Lowering &lower;
  Opcode opcode;
  ArrayRef<Operand> operands;
  int64_t block, lanes;
};

} // namespace

Value asclower::applyToRepeatedOperand(Lowering &lower, Operation *op,
                                       Opcode opcode) {
  if (op->getNumOperands() != 2 || !asctile::isTile(op->getOperand(1)))
    return {};
  TileLayout tile = TileLayout::of(op->getResult(0));
  Repeats kinds[] = {classify(op->getOperand(0), tile),
                     classify(op->getOperand(1), tile)};
  if (!hasLevel0(lower.chip, opcode, tile.element) ||
      isCheaperInF32(lower.chip, opcode, tile.element) ||
      asctile::isMasked(op) ||
      (kinds[0] == Repeats::Nothing && kinds[1] == Repeats::Nothing))
    return {};

  int64_t pitch = tile.pitch / perBlock(tile.element);
  SmallVector<Operand> operands = {{{}, pitch, 1}};
  for (auto [value, kind] : llvm::zip_equal(op->getOperands(), kinds)) {
    if (kind == Repeats::Nothing) {
      operands.push_back({lower.lowered(value), pitch, 1});
      continue;
    }
    Value source = lower.lowered(value.getDefiningOp()->getOperand(0));
    bool isColumn = kind == Repeats::Column;
    operands.push_back(
        kind == Repeats::Row
            ? Operand{source, 0, 1}
            : Operand{spread(lower, source, isColumn ? tile.rows : 1), isColumn,
                      0});
  }
  operands[0].buffer = lower.allocateFor(op->getResult(0));
  // With no row or column to follow, the tile is one long row.
  if (llvm::is_contained(kinds, Repeats::Row) ||
      llvm::is_contained(kinds, Repeats::Column))
    Sweep(lower, opcode, operands).cover(tile.rows, tile.width);
  else
    Sweep(lower, opcode, operands).cover(1, tile.size());
  return operands[0].buffer;
}
