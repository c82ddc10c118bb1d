// The matrix product of the `cpu` target.
//
// B is packed, one cache-sized block of columns at a time, into panels as wide
// as the micro-kernel. Each strip of a few rows of A then meets every panel:
// the strip stays in the level 1 cache, the panels stream from level 2, and the
// strip's part of the result stays in registers for the whole depth. The
// micro-kernel broadcasts single elements of A, so an f32 A is read in place.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"
#include "Native/Vectorize/Products.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {
namespace {

class RegisterProduct {
public:
  RegisterProduct(Emitter &e, const Product &product);
  void run();

private:
  void pack(Index first, Index end);
  void multiplyStrip(Index row, int64_t rowCount, Index first, Index end);
  void microKernel(Index row, int64_t rowCount, Index column,
                   int64_t vectorCount, const View &panel);
  void prefetchNextStrip(Index row, Index column);
  Condition isStoredDirectly(Index row, Index first, Index end);
  View panelAt(Index columnInBlock) const;

  Emitter &e;
  const Product &product;
  Type type;
  int64_t rows, columns, depth, lanes;
  int64_t stripRows, panelColumns, blockColumns;
  Tile b;
  View a, packed, addend;
  /// Where the current strip goes, and what it should have in cache by then.
  View target;
  SmallVector<View, 2> neededLater;
};

RegisterProduct::RegisterProduct(Emitter &e, const Product &product)
    : e(e), product(product), type(product.result->element),
      rows(product.lhs->shape[0]), columns(product.rhs->shape[1]),
      depth(product.lhs->shape[1]), lanes(e.machine.lanes) {
  // Three quarters of the registers hold sums: 6 by 4 vectors, or 6 by 2.
  int64_t sums = std::max<int64_t>(e.machine.registers, 8) * 3 / 4;
  int64_t vectors =
      std::min<int64_t>(sums / 6, llvm::divideCeil(columns, lanes));
  stripRows = std::min<int64_t>(sums / vectors, 8);
  panelColumns = vectors * lanes;
  // A block takes half of the cache, and blocks are of about equal width.
  int64_t panels = llvm::divideCeil(columns, panelColumns);
  int64_t panelsThatFit = std::max<int64_t>(
      e.machine.cacheBytes / 2 / (depth * panelColumns * 4), 1);
  blockColumns =
      panelColumns *
      llvm::divideCeil(panels, llvm::divideCeil(panels, panelsThatFit));
}

View RegisterProduct::panelAt(Index columnInBlock) const {
  return {packed.memory, type, columnInBlock * depth, {panelColumns, 1}};
}

void RegisterProduct::pack(Index first, Index end) {
  bool isTransposed = b->view && b->element == type && columns > 1 &&
                      !b->view->isContiguousAlong(1);
  if (isTransposed) {
    auto packPanel = [&](Index column, int64_t width) {
      e.copy(makeTile({{depth, width}, type, b->view->from({0, column})}),
             panelAt(column - first));
    };
    int64_t whole = columns / panelColumns * panelColumns;
    e.loop(first, min(end, whole), panelColumns,
           [&](Index column) { packPanel(column, panelColumns); });
    if (whole < columns)
      e.when(whole < end, [&] { packPanel(whole, columns - whole); });
    return;
  }
  // The hardware does not follow rows from one page to the next.
  constexpr int64_t kRowsAhead = 4;
  Tile source = convertTile(e, b, type);
  Index stop = min(first + alignUp(end - first, panelColumns), columns);
  e.loop(0, product.extents.depth, 1, [&](Index k) {
    e.alongRow(first, stop, {}, [&](Index column, Value mask, ValueRange) {
      Point point{{k, column}, /*isVector=*/columns > 1, mask};
      if (b->view)
        e.prefetch(b->view->memory,
                   b->view->addressOf({k + kRowsAhead, column}), 1);
      Index inPanel = (column - first) % panelColumns;
      View panel = panelAt(column - first - inPanel);
      e.storeRaw(e.splat(e.at(source, point), columns == 1), panel.memory,
                 panel.addressOf({k, inPanel}));
      return Values();
    });
  });
}

void RegisterProduct::microKernel(Index row, int64_t rowCount, Index column,
                                  int64_t vectorCount, const View &panel) {
  auto forEachSum = [&](function_ref<void(size_t, Indices)> body) {
    for (int64_t i = 0; i < rowCount; ++i)
      for (int64_t j = 0; j < vectorCount; ++j)
        body(i * vectorCount + j, {row + i, column + j * lanes});
  };
  // These are needed at the end, by when they have arrived.
  for (const View &view : neededLater)
    for (int64_t i = 0; i < rowCount; ++i)
      e.prefetch(view.memory, view.addressOf({row + i, column}),
                 vectorCount * lanes);
  prefetchNextStrip(row, column);

  Values zeros(rowCount * vectorCount, e.splat(createZero(e, type)));
  // With half as many sums, the loop itself is twice the share of a step.
  int64_t copies = e.machine.registers < 32 ? 4 : 1;
  Values sums = e.unrolledLoop(
      0, product.extents.depth, copies, zeros, [&](Index k, ValueRange old) {
        Values bRow, next;
        for (int64_t j = 0; j < vectorCount; ++j)
          bRow.push_back(
              e.loadRaw(panel.memory, panel.addressOf({k, j * lanes}), true));
        for (int64_t i = 0; i < rowCount; ++i) {
          Expr factor(e, e.splat(e.read(a, Point{{row + i, k}})));
          for (Value part : bRow) {
            Value sum = old[next.size()];
            next.push_back(
                type.isFloat()
                    ? vector::FMAOp::create(e, factor.value, part, sum)
                    : (factor * Expr(e, part) + Expr(e, sum)).value);
          }
        }
        return next;
      });

  forEachSum([&](size_t index, const Indices &place) {
    Value sum = sums[index];
    if (product.accumulates)
      sum = combine(e, asctile::ReduceKind::Sum, sum,
                    e.loadRaw(addend.memory, addend.addressOf(place), true));
    e.storeRaw(sum, target.memory, target.addressOf(place));
  });
}

/// Each panel of a block fetches its share of the next rows of A.
void RegisterProduct::prefetchNextStrip(Index row, Index column) {
  constexpr int64_t kCacheLineLanes = kCacheLineBytes / sizeof(float);
  if (!a.isContiguousAlong(1) || rows <= stripRows)
    return;
  int64_t panels = blockColumns / panelColumns;
  int64_t share =
      llvm::divideCeil(llvm::divideCeil(depth, kCacheLineLanes), panels) *
      kCacheLineLanes;
  Index first = column / panelColumns % panels * share;
  e.loop(first, min(first + share, depth), kCacheLineLanes, [&](Index k) {
    for (int64_t i = 0; i < stripRows; ++i)
      e.prefetch(a.memory, a.addressOf({row + stripRows + i, k}), 1);
  });
}

/// Whether a strip can go straight from the registers to the store's array.
Condition RegisterProduct::isStoredDirectly(Index row, Index first, Index end) {
  if (!isOnlyCopiedOut(product))
    return 0;
  Index stop = min(alignUp(end, panelColumns), llvm::alignTo(columns, lanes));
  const auto &[low, high] = product.epilogue->box;
  return product.isFinal && low[0] <= row &&
         min(row + stripRows, rows) <= high[0] && low[1] <= first &&
         stop <= high[1];
}

void RegisterProduct::multiplyStrip(Index row, int64_t rowCount, Index first,
                                    Index end) {
  int64_t rest = llvm::divideCeil(columns, lanes) % (panelColumns / lanes);
  int64_t whole = llvm::alignTo(columns, lanes) - rest * lanes;
  e.loop(first, min(end, whole), panelColumns, [&](Index column) {
    microKernel(row, rowCount, column, panelColumns / lanes,
                panelAt(column - first));
  });
  if (rest > 0)
    e.when(whole < end, [&] {
      microKernel(row, rowCount, whole, rest, panelAt(whole - first));
    });
}

void RegisterProduct::run() {
  b = product.rhs->element == type ? product.rhs : e.vectorizable(product.rhs);
  a = *e.inMemory(convertTile(e, product.lhs, type))->view;
  packed = e.allocate({blockColumns, depth}, type);
  addend = addendOf(e, product);
  int64_t lastRows = rows % stripRows;
  e.loop(0, product.extents.columns, blockColumns, [&](Index first) {
    Index end = min(first + blockColumns, product.extents.columns);
    pack(first, end);
    e.loop(0, product.extents.rows, stripRows, [&](Index row) {
      Condition isDirect = isStoredDirectly(row, first, end);
      target = *product.result->view;
      neededLater = {target};
      if (product.epilogue) {
        const View &array = product.epilogue->destination;
        if (array.element == type)
          neededLater.push_back(e.chooseView(product.isFinal, array, target));
        target = e.chooseView(isDirect, array, target);
        neededLater[0] = e.chooseView(isDirect, addend, neededLater[0]);
      }
      Condition isWhole = lastRows == 0 || rows < stripRows
                              ? Condition(lastRows == 0)
                              : row < rows - lastRows;
      e.when(
          isWhole, [&] { multiplyStrip(row, stripRows, first, end); },
          [&] { multiplyStrip(row, lastRows, first, end); });
      e.when(
          isDirect, [] {},
          [&] {
            finishStrip(e, product, {{row, first}, {row + stripRows, end}});
          });
    });
  });
}

} // namespace

void multiplyInRegisters(Emitter &e, const Product &product) {
  RegisterProduct(e, product).run();
}

} // namespace tilewright::native
