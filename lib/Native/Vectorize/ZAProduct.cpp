// The matrix product of the `sme` target.
//
// An outer product takes a column of A and a row of B, as vectors of 32-bit
// words that each hold one, two or four consecutive k. So both operands are
// first made *depth-major*: one row of words for each step along the depth. The
// result is then computed two by two ZA tiles at a time, which stay in ZA for
// the whole depth: four loads feed four outer products.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"
#include "Native/Vectorize/Products.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {

constexpr int64_t kUnrolledSteps = 4;

static int64_t elementsPerWord(Type element) {
  return 32 / element.getIntOrFloatBitWidth();
}

/// Where k is contiguous a word already holds what it should, and the matrix
/// of words only needs a transpose, which goes through ZA.
static View transposeWords(Emitter &e, const Tile &tile) {
  int64_t ways = elementsPerWord(tile->element);
  int64_t depth = tile->shape[0], width = tile->shape[1];
  int64_t steps = llvm::divideCeil(depth, ways);
  View bytes = e.allocate({width, steps, 4}, e.getI8Type());
  View rows{
      e.reinterpret(bytes, tile->element), tile->element, 0, {steps * ways, 1}};
  e.copy(permute(e, tile, {1, 0}), rows);
  e.copy(e.fill({width, steps * ways}, tile->element,
                createZero(e, tile->element)),
         rows, {{0, depth}, {width, steps * ways}});
  Type word = e.getI32Type();
  View columns{e.reinterpret(bytes, word), word, 0, {1, steps}};
  return *e.materialize(makeTile({{steps, width}, word, columns}))->view;
}

/// Otherwise each word is put together from neighbouring rows.
static View interleaveRows(Emitter &e, const Tile &source) {
  Tile tile = e.vectorizable(source);
  int64_t ways = elementsPerWord(tile->element), bits = 32 / ways;
  int64_t depth = tile->shape[0], width = tile->shape[1];
  Shape shape{static_cast<int64_t>(llvm::divideCeil(depth, ways)), width};
  View words = e.allocate(shape, e.getI32Type());
  e.forEachPoint(shape, Box::whole(shape), width > 1, [&](Point &point) {
    Expr word(e, e.splat(createZero(e, words.element), point.isVector));
    for (int64_t part = 0; part < ways; ++part) {
      Index k = point.index[0] * ways + part;
      Point moved = point.movedTo({min(k, depth - 1), point.index[1]});
      Expr stored = toStorage({e, e.at(tile, moved)}, tile->element).bits();
      Expr field = stored.as<arith::ExtUIOp>(words.element) << part * bits;
      Expr exists(e, e.condition(depth % ways ? k < depth : 1));
      word = select(exists, word | field, word);
    }
    e.write(word.value, words, point);
  });
  return words;
}

/// `tile` has the depth as its first axis.
static View makeDepthMajor(Emitter &e, const Tile &tile) {
  if (tile->element.isF32())
    return *e.inMemory(e.vectorizable(tile))->view;
  bool isDepthContiguous = tile->view && tile->view->isContiguousAlong(0);
  return isDepthContiguous ? transposeWords(e, tile) : interleaveRows(e, tile);
}

void multiplyInZA(Emitter &e, const Product &product) {
  const auto &extents = product.extents;
  View a = makeDepthMajor(e, permute(e, product.lhs, {1, 0}));
  View b = makeDepthMajor(e, product.rhs);
  Type element = product.lhs->element;
  int64_t ways = elementsPerWord(element);
  Index steps = (extents.depth + ways - 1) / ways;
  VectorType slice = sme::getSliceType(sme::getTileType(element));
  VectorType tile = sme::getTileType(product.result->element);
  auto asMatrix = [&](const View &view) {
    return e.asMatrix(view.memory, view.offset, extents.rows, extents.columns,
                      view.strides[0]);
  };
  // The last step can store from ZA to the array, which clips for free.
  Condition isDirect = false;
  View target = *product.result->view;
  Indices ends{extents.rows, extents.columns};
  if (isOnlyCopiedOut(product)) {
    const auto &[low, high] = product.epilogue->box;
    isDirect = product.isFinal && low[0] <= 0 && low[1] <= 0;
    target = e.chooseView(isDirect, product.epilogue->destination, target);
    for (size_t axis : {0, 1})
      ends[axis] = Index::select(isDirect, high[axis], ends[axis]);
  }
  Value c = asMatrix(target), addend = asMatrix(addendOf(e, product));
  Index side = e.laneCount();

  auto multiplyBlock = [&](Index row, Index column) {
    auto placeOf = [&](int quarter) -> std::pair<Values, Values> {
      Index i = row + side * (quarter / 2), j = column + side * (quarter % 2);
      return {{e.index(i), e.index(j)},
              {e.index(ends[0] - i), e.index(ends[1] - j)}};
    };
    Values sums, rowMasks, columnMasks;
    for (int quarter = 0; quarter < 4; ++quarter) {
      auto [origin, clip] = placeOf(quarter);
      sums.push_back(product.accumulates
                         ? Value(sme::TileLoadOp::create(e, tile, addend,
                                                         origin, clip, Value()))
                         : sme::ZeroOp::create(e, tile));
    }
    for (int half : {0, 1}) {
      rowMasks.push_back(e.lanesBelow(extents.rows - row - side * half));
      columnMasks.push_back(
          e.lanesBelow(extents.columns - column - side * half));
    }
    auto loadHalves = [&](const View &view, Index step, Index first,
                          Values masks) {
      Index address = view.offset + step * view.strides[0] + first;
      Values halves;
      for (int half : {0, 1})
        halves.push_back(e.createOrFold<vector::BitCastOp>(
            slice, e.loadRaw(view.memory, address + side * half,
                             /*isVector=*/true, masks[half])));
      return halves;
    };
    sums = e.unrolledLoop(
        0, steps, kUnrolledSteps, sums, [&](Index step, ValueRange old) {
          Values lhs = loadHalves(a, step, row, rowMasks);
          Values rhs = loadHalves(b, step, column, columnMasks);
          Values next;
          for (int quarter = 0; quarter < 4; ++quarter)
            next.push_back(sme::OuterProductOp::create(
                e, tile, lhs[quarter / 2], rhs[quarter % 2], old[quarter],
                ValueRange()));
          return next;
        });
    for (int quarter = 0; quarter < 4; ++quarter) {
      auto [origin, clip] = placeOf(quarter);
      sme::TileStoreOp::create(e, sums[quarter], c, origin, clip);
    }
  };

  e.loop(0, extents.rows, side * 2, [&](Index row) {
    e.loop(0, extents.columns, side * 2,
           [&](Index column) { multiplyBlock(row, column); });
    Box strip{{row, 0}, {row + side * 2, extents.columns}};
    e.when(isDirect, [] {}, [&] { finishStrip(e, product, strip); });
  });
}

} // namespace tilewright::native
