// Parts the words of i64 elements, and joins them. Seen as a matrix and
// transposed, the low and the high words lie in alternate rows. Two transposes
// are quicker than one Gather, which takes only what fills no matrix.

#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Lower/Rules.h"
#include "Dialect/AscTile/WordOps.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The rows that one transposing call takes.
constexpr int64_t kSide = 16;

/// The first elements of a tile, as a matrix that is about square.
struct Matrix {
  explicit Matrix(int64_t size)
      : rows(size >= 2048  ? 4 * kSide
             : size >= 512 ? 2 * kSide
                           : kSide),
        columns(size / rows / kSide * kSide) {}

  int64_t size() const { return rows * columns; }

  int64_t rows, columns;
};

StridedView viewOf(Value buffer, int64_t offset, ArrayRef<int64_t> strides) {
  StridedView view(buffer, TileLayout({1}, elementOf(buffer)));
  view.offset = offset;
  view.strides.assign(strides);
  return view;
}

/// The buffer of `tile`, with its rows `pitch` apart.
Value withPitch(Lowering &lower, Value tile, int64_t pitch) {
  TileLayout own = TileLayout::of(tile);
  return relayout(lower, lower.lowered(tile), own,
                  {own.shape, own.element, pitch});
}

LogicalResult lowerWord(asctile::WordOp op, Lowering &lower) {
  TileLayout to = TileLayout::of(op.getType());
  Value words =
      lower.reinterpret(withPitch(lower, op.getSource(), to.pitch), to.element);
  Value result = lower.allocateFor(op);
  Matrix matrix(to.size());
  auto [rows, columns] = matrix;
  int64_t done = matrix.size(), which = op.getHigh();
  if (done > 0) {
    Value turned = gatherTile(lower, {{2 * columns, rows}, to.element},
                              viewOf(words, 0, {1, 2 * columns}));
    moveElements(lower, viewOf(result, 0, {columns, 1}),
                 viewOf(turned, which * rows, {1, 2 * rows}), {rows, columns},
                 RowEnd::Exact);
  }
  moveElements(lower, viewOf(result, done, 1),
               viewOf(words, 2 * done + which, 2), Index(to.size() - done),
               RowEnd::Spare);
  return lower.replace(result);
}

LogicalResult lowerFromWords(asctile::FromWordsOp op, Lowering &lower) {
  TileLayout to = TileLayout::of(op.getType());
  Type word = lower.integerType(4);
  Value halves[] = {withPitch(lower, op.getLow(), to.pitch),
                    withPitch(lower, op.getHigh(), to.pitch)};
  Value result = lower.allocateFor(op), words = lower.reinterpret(result, word);
  Matrix matrix(to.size());
  auto [rows, columns] = matrix;
  int64_t done = matrix.size(), rest = to.size() - done;
  if (done > 0) {
    Value turned = lower.allocate(2 * done, word);
    for (int64_t which : {0, 1})
      moveElements(lower, viewOf(turned, which * rows, {2 * rows, 1}),
                   viewOf(halves[which], 0, {1, columns}), {columns, rows},
                   RowEnd::Exact);
    moveElements(lower, viewOf(words, 0, {2 * columns, 1}),
                 viewOf(turned, 0, {1, rows}), {rows, 2 * columns},
                 RowEnd::Exact);
  }
  if (rest > 0) {
    // A Gather has one source.
    int64_t apart = roundUp(rest, perBlock(word));
    Value both = lower.allocate(2 * apart, word);
    for (int64_t which : {0, 1})
      lower.copyBlocks(lower.view(both, which * apart, rest),
                       lower.view(halves[which], done, rest), rest);
    moveElements(lower, viewOf(words, 2 * done, {2, 1}),
                 viewOf(both, 0, {1, apart}), {rest, 2}, RowEnd::Exact);
  }
  return lower.replace(result);
}

} // namespace

void asclower::addWordRules(LoweringRules &rules) {
  rules.add(lowerWord);
  rules.add(lowerFromWords);
}
