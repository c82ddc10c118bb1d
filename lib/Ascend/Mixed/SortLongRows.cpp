// Sorts rows that UB cannot hold, by a merge sort in a workspace.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Support/Remarks.h"
#include "Target/Chip.h"
#include "Transforms/Calls.h"
#include "Transforms/Expr.h"

#define GEN_PASS_DEF_SORTLONGROWS
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright::asctile;
using tilewright::formula::Expr;

namespace tilewright::mixed {
namespace {

/// Fitting keeps up to so many first elements in UB, as it cuts their row.
constexpr int64_t kMostKept = 1024;
/// Four of the longest lists that the merging instruction is given.
constexpr int64_t kMostMerged = 8192;
/// The elements that one step sorts. A merge keeps half of them.
constexpr int64_t kWindow = 2048, kStep = kWindow / 2;

bool isLong(SortByOp op) {
  Type key = getElementTypeOrSelf(op.getKeys());
  int64_t bytesForEach = key.isFloat() ? 24 : 32 + widthOf(key) / 4;
  int64_t most = Chip::of(op).capacity(Memory::UB) / bytesForEach;
  return shapeOf(op).size() == 2 && shapeOf(op)[1] > kMostKept &&
         shapeOf(op.getKeys())[1] > std::min(most, kMostMerged);
}

class MergeSort {
public:
  explicit MergeSort(SortByOp op)
      : op(op), b(op), i32(b.getI32Type()), length(shapeOf(op.getKeys())[1]),
        cores(vectorCoresOf(op->getParentOfType<func::FuncOp>())) {}

  void run();

private:
  /// Keys, and their labels.
  using Pair = std::array<Value, 2>;

  Expr number(Expr x) { return x.like({b, zero}); }
  /// `body` takes the counter and a carried number, and gives the next one.
  void loop(Expr end, Expr step, function_ref<Expr(Expr, Expr)> body);
  SmallVector<Value> place(Expr half, Expr at);
  template <typename Op>
  Op own(Op access);
  Pair load(Expr half, Expr at, Expr count);
  Value positions();
  /// Stores the first `count`, and gives their positions.
  Value sort(Pair tiles, int64_t count, Expr half, Expr at);
  void merge(Expr level);

  SortByOp op;
  MixBuilder b;
  Type i32;
  int64_t length, cores;
  /// Each has two halves, which the levels read and write in turn.
  Pair homes;
  Value zero, row;
};

void MergeSort::loop(Expr end, Expr step, function_ref<Expr(Expr, Expr)> body) {
  auto loop = scf::ForOp::create(b, zero, number(end).value, number(step).value,
                                 ValueRange(zero));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Expr next = body({b, loop.getInductionVar()}, {b, loop.getRegionIterArg(0)});
  scf::YieldOp::create(b, number(next).value);
}

SmallVector<Value> MergeSort::place(Expr half, Expr at) {
  return {cores > 1 ? b.value(b.subBlock()) : zero, number(half).value, row,
          number(at).value};
}

template <typename Op>
Op MergeSort::own(Op access) {
  if (cores > 1)
    access->setAttr(kPartAttrName, b.getDenseI64ArrayAttr({0, 1, cores}));
  return access;
}

/// What follows the first `count` is padded with the key that comes last.
MergeSort::Pair MergeSort::load(Expr half, Expr at, Expr count) {
  Type key = getElementTypeOrSelf(homes[0]);
  Expr last = key.isFloat()        ? (op.getDescending() ? -INFINITY : NAN)
              : op.getDescending() ? llvm::minIntN(widthOf(key)) * 1.0L
                                   : llvm::maxIntN(widthOf(key));
  Pair pads{last.like({b, b.scalar(key, 0)}).value, b.scalar(i32, 0)}, tiles;
  Value real[] = {b.scalar(i32, 1),
                  atLeast(atMost(number(count), kWindow), 0).to(i32).value};
  for (auto [tile, home, pad] : llvm::zip(tiles, homes, pads))
    tile = own(LoadOp::create(b, tileType({1, kWindow}, pad.getType()), home,
                              place(half, at), pad, real));
  return tiles;
}

Value MergeSort::positions() {
  return b.reshape(b.make<ArangeOp>(tileType({kWindow}, i32), b.scalar(i32, 0)),
                   {1, kWindow});
}

Value MergeSort::sort(Pair tiles, int64_t count, Expr half, Expr at) {
  Value order = b.make<SortByOp>(tileType({1, count}, i32), tiles[0],
                                 positions(), op.getDescending());
  for (auto [tile, home] : llvm::zip(tiles, homes)) {
    Value sorted =
        b.make<ReindexOp>(withShape(tile.getType(), {1, count}), tile, order);
    own(StoreOp::create(b, sorted, home, place(half, at), ValueRange()));
  }
  return order;
}

/// Each step sorts the next elements of two runs together.
void MergeSort::merge(Expr level) {
  Expr run = formula::make<arith::ShLIOp>(number(kWindow), level);
  Expr half = level & 1, kept = llvm::alignTo(shapeOf(op)[1], kStep);
  loop((length - 1) / (run * 2) + 1, 1, [&](Expr pair, Expr) {
    Expr start = pair * run * 2, middle = start + run;
    auto sizeFrom = [&](Expr from, Expr most) {
      return minimum(minimum(length - from, most), kept);
    };
    Expr lefts = sizeFrom(start, run), rights = sizeFrom(middle, run);
    loop(sizeFrom(start, run * 2), kStep, [&](Expr done, Expr taken) {
      // The right ones follow at once, so that padding comes after both.
      Expr count = atLeast(atMost(lefts - taken, kStep), 0);
      Expr skipped = done - taken - count;
      Pair tiles = load(half, start + taken, count);
      Pair right = load(half, middle + skipped, rights - skipped);
      Expr limit = count.to(i32), isLeft = Expr(b, positions()) < limit;
      for (auto [tile, other] : llvm::zip(tiles, right))
        tile = b.select(isLeft.value, tile, other);
      Expr order(b, sort(tiles, kStep, 1 - half, start + done));
      Value ones =
          atLeast(atMost(limit - order, 1), 0).to(b.getF32Type()).value;
      Expr more(b, b.make<ReduceAs1dOp>(b.getF32Type(), ReduceKind::Sum, ones));
      return taken + more.to(i32).to(zero.getType());
    });
    return 0;
  });
}

void MergeSort::run() {
  remarkDone(op.getLoc(), "fitted",
             "a row of " + Twine(length) + " is sorted in global memory");
  int64_t rows = shapeOf(op)[0];
  int64_t levels = llvm::Log2_64_Ceil(llvm::divideCeil(length, kWindow));
  row = zero = b.integer(0, b.getI64Type());
  for (auto [home, tile] : llvm::zip(homes, op->getOperands())) {
    TensorOp workspace =
        createWorkspace(op->getParentOfType<func::FuncOp>(), op.getLoc(),
                        withShape(tile.getType(), {2, rows, length}));
    setSlotCount(workspace, cores);
    own(StoreOp::create(b, tile, home = workspace, place(0, 0), ValueRange()));
  }
  loop(rows, 1, [&](Expr next, Expr) {
    row = next.value;
    loop(length, kWindow, [&](Expr at, Expr) {
      sort(load(0, at, kWindow), kWindow, 0, at);
      return 0;
    });
    loop(levels, 1, [&](Expr level, Expr) {
      merge(level);
      return 0;
    });
    return 0;
  });
  row = zero;
  replace(
      op,
      own(b.load(homes[1], op.getType(), place(levels % 2, 0))).getResult());
}

} // namespace

TW_PASS(mixed, SortLongRows, func::FuncOp function) {
  if (failed(refuseCalls(function)))
    return failure();
  for (SortByOp op : collect<SortByOp>(function))
    if (isLong(op) && isTileIn(op.getResult(), Memory::UB))
      MergeSort(op).run();
  return success();
}

} // namespace tilewright::mixed
