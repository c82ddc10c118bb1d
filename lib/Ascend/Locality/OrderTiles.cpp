// Takes the tiles of a product in an order in which L2 holds what the cores
// share, and joins neighbours that would load the same operand.

#include "Analysis/GlobalOverlap.h"
#include "Ascend/Locality/Checks.h"
#include "Ascend/Locality/Iterations.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Ascend/Traffic.h"
#include "Dialect/AscendC/AscendC.h"
#include "Support/Ops.h"
#include "Support/Remarks.h"
#include "Target/Fractal.h"

#define GEN_PASS_DEF_ORDERTILES
#include "Ascend/Locality/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// The other operand and the results pass through L2 beside a band.
constexpr int64_t kSharesOfL2 = 4;
/// While a cube core loads a byte, it does about so many 16-bit multiply-adds.
constexpr int64_t kProductsPerByte = 51;
/// L0A and L0B hold two useful steps of a side up to this.
constexpr int64_t kLongestSide = 256;
/// A sum this deep hides the store of a result that has all of L0C.
constexpr int64_t kDeepSum = 1024;

constexpr int64_t kSumBytes = 4;

/// A tile's number, as `row * across + column`.
struct Grid {
  Value number, across, row, column;
  /// The load that all the tiles of a column share.
  LoadOp shared;
};

std::optional<Grid> findGrid(Value number, Operation *scope) {
  SmallVector<Operation *> users;
  for (Operation *user : number.getUsers())
    if (isa<arith::ExtSIOp>(user))
      llvm::append_range(users, user->getUsers());
    else
      users.push_back(user);
  Grid grid{number, {}, {}, {}, {}};
  for (Operation *user : users) {
    if (!isa<arith::DivSIOp, arith::RemSIOp>(user))
      continue;
    Value &part = isa<arith::DivSIOp>(user) ? grid.row : grid.column;
    if (part || (grid.across && grid.across != user->getOperand(1)))
      return std::nullopt;
    part = user->getResult(0);
    grid.across = user->getOperand(1);
  }
  if (!grid.row || !grid.column || dependentsOf(number).contains(grid.across))
    return std::nullopt;
  DenseSet<Value> byRow = dependentsOf(grid.row),
                  byColumn = dependentsOf(grid.column);
  for (LoadOp load : collect<LoadOp>(scope))
    if (isTileIn(load, Memory::L1) && shapeOf(load).size() > 1 &&
        byColumn.contains(load) && !byRow.contains(load))
      grid.shared = load;
  return grid.shared ? std::optional(grid) : std::nullopt;
}

/// Numbers the places of a grid band by band.
struct Bands {
  Bands(Index rows, Index columns, Index sharedBytes, const Chip &chip)
      : rows(rows), columns(columns) {
    Index count = max(ceilDiv(sharedBytes, chip.l2Bytes / kSharesOfL2), 1);
    width = max((columns + count - 1) / count, 1);
    size = max(width * rows, 1);
  }

  /// The row and the column, for a number below `rows * columns`.
  std::pair<Index, Index> placeOf(Index number) const {
    Index first = number / size * width, within = number % size;
    Index here = clamp(columns - first, 1, width);
    return {within / here, first + within % here};
  }

  Index rows, columns, width, size;
};

/// Later passes cannot see that a new number is never negative.
Value asNumber(TileBuilder &b, Index number, Type type) {
  return b.max(number.materialize(b, b.getLoc(), type), b.scalar(type, 0));
}

/// How many tiles to join, down and across.
struct Factors {
  int64_t rows = 1, columns = 1;
  /// Whether L0C then holds one result, where it held two.
  bool needsDeepSum = false;

  int64_t count() const { return rows * columns; }
};

Factors chooseFactors(scf::ForOp loop, int64_t rows, int64_t columns,
                      Type factor) {
  int64_t bytes = 0, capacity = slicing::capacityOf(loop, Memory::L0C);
  bool usesVectorCore = false;
  loop.walk([&](Operation *op) {
    if (isa<AccumulatorOp, MatmulOp>(op))
      bytes += cubeStorageElements(typeOf(op->getResult(0)), Memory::L0C) *
               kSumBytes;
    usesVectorCore |= llvm::any_of(op->getResults(), [](Value result) {
      return isTileIn(result, Memory::UB);
    });
  });
  // An f32 product takes at least twice as long for each byte.
  int64_t side = 2 * kProductsPerByte / (factor.isF32() ? 2 : 1);
  Factors factors;
  while (!usesVectorCore && 2 * factors.count() * bytes <= capacity &&
         (rows + columns) * side > rows * columns &&
         2 * std::min(rows, columns) <= kLongestSide) {
    (rows < columns ? factors.rows : factors.columns) *= 2;
    (rows < columns ? rows : columns) *= 2;
  }
  factors.needsDeepSum =
      factors.count() > 1 && 2 * factors.count() * bytes > capacity;
  return factors;
}

/// Gives a loop over tiles another range, and its body other numbers.
void renumber(scf::ForOp loop, Value end, function_ref<Index(Index)> numberOf,
              TileBuilder &b) {
  Value counter = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  loop.setUpperBound(end);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  BoundsAnalysis bounds;
  Index turn = Index::offset(b, b.getLoc(), counter, bounds).within(0);
  Value number = asNumber(b, numberOf(turn), counter.getType());
  for (OpOperand *use : uses)
    use->set(number);
}

/// Once tiles have other numbers, nothing shows that such a load is safe.
bool loadsWhatItStores(scf::ForOp loop) {
  SmallVector<GlobalAccessOpInterface> all =
      collect<GlobalAccessOpInterface>(loop);
  return llvm::any_of(all, [&](GlobalAccessOpInterface load) {
    return llvm::any_of(all, [&](GlobalAccessOpInterface store) {
      return store.writesGlobal() && !load.writesGlobal() &&
             mayShareArray(windowOf(load).pointer, windowOf(store).pointer);
    });
  });
}

void orderLoop(scf::ForOp loop, Grid grid) {
  TileBuilder b(loop);
  Lookahead ahead(b, loop);
  std::optional<Index> given = ahead.index(grid.across),
                       bytes = ahead.bytesOf(grid.shared.getGlobal());
  if (!given || !bytes)
    return;
  if (!canChangeBlocks(loop) || loadsWhatItStores(loop) ||
      !areIndependent(loop))
    return remarkDeclined(
        loop.getLoc(), "reordered",
        "the tiles may depend on each other, or on their block");
  Factors factors;
  Direction along[] = {{grid.row}, {grid.column}};
  if (findAxes(loop, along, grid.across))
    factors = chooseFactors(loop, traceAxis(loop, along[0]).extent,
                            traceAxis(loop, along[1]).extent,
                            getElementTypeOrSelf(grid.shared));

  Index across = max(*given, 1),
        count = max(*ahead.index(loop.getUpperBound()), 0);
  Bands bands(count / across / factors.rows, across / factors.columns, *bytes,
              Chip::of(loop));
  Index groups = bands.rows * bands.columns, joined = 0;
  auto firstOf = [&](Index group) {
    auto [row, column] = bands.placeOf(group);
    return row * factors.rows * across + column * factors.columns;
  };
  Type type = loop.getInductionVar().getType();
  auto value = [&](Index index) {
    return index.materialize(b, b.getLoc(), type);
  };
  if (factors.count() > 1) {
    Index blocks = ahead.index(loop.getStep())->within(1);
    Condition pays = *given > 0;
    if (factors.needsDeepSum) {
      int64_t side = traceAxis(loop, along[1]).extent;
      int64_t each = side * widthOf(grid.shared.getType()) / 8;
      pays = pays && *bytes + each * kDeepSum > across * (each * kDeepSum);
    }
    joined = Index::select(pays, groups / blocks * blocks, 0);
  }
  if (!joined.is(0)) {
    Value end = value(joined);
    setChecksApart(loop);
    auto wide = cast<scf::ForOp>(b.clone(*loop));
    widen(wide, along[0], factors.rows);
    widen(wide, along[1], factors.columns);
    renumber(wide, end, firstOf, b);
    remarkDone(
        loop.getLoc(), "joined",
        Twine(factors.rows) + " by " + Twine(factors.columns) +
            " tiles share their operands, while every block has so many");
  }

  // What is left: groups, then the columns beside them, then the rows below.
  Index inGroups = (groups - joined) * factors.count();
  Index width = bands.columns * factors.columns, spare = across - width;
  Index height = bands.rows * factors.rows, beside = height * spare;
  auto numberOf = [&](Index turn) {
    Index part = turn % factors.count(), rest = max(turn - inGroups, 0);
    Index grouped = firstOf(joined + turn / factors.count()) +
                    part / factors.columns * across + part % factors.columns;
    Index below = height * across + rest - beside;
    if (factors.columns > 1)
      below = Index::select(
          rest < beside,
          rest / max(spare, 1) * across + width + rest % max(spare, 1), below);
    return Index::select(turn < inGroups, grouped, below);
  };
  renumber(loop, value(count - joined * factors.count()), numberOf, b);
  remarkDone(loop.getLoc(), "reordered",
             "the tiles go down bands of columns whose operand stays in L2");
}

/// Blocks have no order, unless they wait for each other or print.
void orderBlocks(func::FuncOp kernel, Grid grid) {
  auto isOrdered = [&](Operation *op) {
    return op != kernel && !isMemoryEffectFree(op) &&
           !isa<LoadOp, StoreOp, StoreFixpipeOp, AtomicRMWOp, AssertOp,
                AccumulatorOp, ReadOp, MatmulAccOp, CopyFixpipeOp, scf::ForOp,
                scf::IfOp>(op);
  };
  Block &body = kernel.front();
  Operation *first = nullptr;
  for (Operation *user : grid.number.getUsers())
    if (Operation *at = body.findAncestorOpInBlock(*user);
        !first || at->isBeforeInBlock(first))
      first = at;
  if (anyWithin(kernel, isOrdered) ||
      !DominanceInfo().properlyDominates(grid.across, first))
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(grid.number.getUses()));
  TileBuilder b(first);
  Lookahead ahead(b, kernel);
  ahead.known.map(grid.across, grid.across);
  ahead.known.map(grid.number, grid.number);
  std::optional<Index> bytes = ahead.bytesOf(grid.shared.getGlobal());
  if (!bytes)
    return;
  Type type = grid.number.getType();
  Value blocks = b.make<ascendc::GetBlockNumOp>(type);
  ahead.known.map(blocks, blocks);
  Index across = max(*ahead.index(grid.across), 1),
        block = *ahead.index(grid.number);
  Bands bands(*ahead.index(blocks) / across, across, *bytes, Chip::of(kernel));
  auto [row, column] = bands.placeOf(block);
  Value number = asNumber(
      b,
      Index::select(block < bands.rows * across, row * across + column, block),
      type);
  for (OpOperand *use : uses)
    use->set(number);
  remarkDone(grid.row.getLoc(), "reordered",
             "the blocks go down bands of columns whose operand stays in L2");
}

} // namespace

TW_PASS(asctile, OrderTiles, func::FuncOp kernel) {
  if (!kernel.getBody().hasOneBlock() ||
      anyWithin(
          kernel,
          llvm::IsaPred<ascendc::GetSubBlockIdxOp, ascendc::GetSubBlockNumOp>))
    return success();
  for (auto loop : llvm::to_vector(kernel.getOps<scf::ForOp>()))
    if (strideAmongBlocks(loop) == 1)
      if (std::optional<Grid> grid = findGrid(loop.getInductionVar(), loop))
        orderLoop(loop, *grid);
  auto queries = collect<ascendc::GetBlockIdxOp>(kernel);
  if (queries.size() == 1)
    if (std::optional<Grid> grid = findGrid(queries[0], kernel))
      orderBlocks(kernel, *grid);
  return success();
}

} // namespace tilewright::asctile
