// Issues an iteration's loads one iteration early, where the scalar pipe
// stalls.

#include "Ascend/Schedule/CarriedTiles.h"
#include "Ascend/Schedule/LoopMotion.h"
#include "Ascend/Schedule/Planner.h"
#include "Dialect/AscTile/Tiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#define GEN_PASS_DEF_PREFETCHPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// Beyond this many stores, a loop's loads from the same arrays stay in place.
constexpr size_t kMostStores = 32;

/// The calls that a pipe's queue holds; the next stalls the scalar pipe.
constexpr int64_t kQueueDepth = 32;

using CallCounts = std::array<int64_t, kPipeCount>;

/// The calls that one execution of `block` queues on each pipe, up to a full
/// queue. A branch counts as its lighter side: the other is for partial tiles.
CallCounts countCalls(Block &block) {
  CallCounts counts = {};
  auto add = [&](const CallCounts &more, int64_t times) {
    for (auto [count, extra] : llvm::zip_equal(counts, more))
      count = std::min(count + extra * times, kQueueDepth);
  };
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      std::optional<APInt> trips = loop.getStaticTripCount();
      add(countCalls(*loop.getBody()),
          trips ? trips->getLimitedValue(kQueueDepth) : kQueueDepth);
    } else if (auto branch = dyn_cast<scf::IfOp>(op);
               branch && branch.elseBlock()) {
      add(std::min(countCalls(*branch.thenBlock()),
                   countCalls(*branch.elseBlock())),
          1);
    } else if (auto call = dyn_cast<ApiCall>(op);
               call && call.getPipe() != Pipe::ALL && !isa<AssertOp>(op)) {
      ++counts[unsigned(call.getPipe())];
    }
  }
  return counts;
}

/// Whether the scalar pipe waits in every iteration: for a value in UB, or for
/// room in the queue of a pipe that consumes the loads.
bool stallsIssue(scf::ForOp loop) {
  CallCounts counts = countCalls(*loop.getBody());
  return counts[unsigned(Pipe::MTE1)] >= kQueueDepth ||
         counts[unsigned(Pipe::V)] >= kQueueDepth ||
         llvm::any_of(loop.getBody()->without_terminator(), [](Operation &op) {
           return !isa<scf::IfOp>(op) && Effects(&op).stallsIssue;
         });
}

/// Whether `load` may rise above the stores of the iteration before, and above
/// those of its own if it `followsStore`.
bool mayLoadEarly(const asctile::GlobalWindow &load, const Effects &body,
                  scf::ForOp loop, bool followsStore) {
  return llvm::none_of(body.stores, [&](const asctile::GlobalWindow &store) {
    return asctile::mayShareArray(store.pointer, load.pointer) &&
           (body.stores.size() > kMostStores ||
            (followsStore && asctile::mayOverlap(store, load)) ||
            asctile::mayOverlapAcross(store, load, loop, /*distance=*/1));
  });
}

void loadOneIterationAhead(scf::ForOp loop, const Producers &producers) {
  SmallVector<Operation *> ops = producers.ops();
  SmallVector<LocalTensorAutoOp> tiles = producers.results();
  Location loc = loop.getLoc();
  IRRewriter rewriter(loop);
  // Copies the loads for the iteration at `counter`, and returns their tiles.
  auto loadAt = [&](Value counter, function_ref<void()> enterGuard) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), counter);
    SmallVector<Value> loaded;
    for (LocalTensorAutoOp tile : tiles)
      loaded.push_back(rewriter.clone(*tile, mapping)->getResult(0));
    enterGuard();
    for (Operation *op : ops)
      if (!llvm::is_contained(tiles, op))
        rewriter.clone(*op, mapping);
    return loaded;
  };
  SmallVector<Value> first =
      loadAt(loop.getLowerBound(), [&] { enterIfLoopRuns(rewriter, loop); });

  rewriter.setInsertionPointToStart(loop.getBody());
  Value counter = loop.getInductionVar(), step = loop.getStep();
  // The distance to the bound always fits as an unsigned number.
  Value hasNext = arith::CmpIOp::create(
      rewriter, loc, arith::CmpIPredicate::ugt,
      arith::SubIOp::create(rewriter, loc, loop.getUpperBound(), counter),
      step);
  SmallVector<Value> next =
      loadAt(arith::AddIOp::create(rewriter, loc, counter, step), [&] {
        rewriter.setInsertionPointToStart(
            scf::IfOp::create(rewriter, loc, hasNext).thenBlock());
      });

  DictionaryAttr attributes = loop->getDiscardableAttrDictionary();
  auto carrying = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return next; }));
  carrying->setDiscardableAttrs(attributes);
  for (auto [tile, current] : llvm::zip_equal(
           tiles, carrying.getRegionIterArgs().take_back(tiles.size())))
    tile.replaceAllUsesWith(current);
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty())
      op->erase();
}

bool prefetch(scf::ForOp loop, std::optional<slicing::Trial> &checkpoint) {
  if (loop.getOps<LocalTensorAutoOp>().empty() ||
      loop->hasAttr(asctile::kUnrolledBy) || !stallsIssue(loop))
    return false;
  Effects body(loop);
  if (body.meetsOtherCores)
    return false;
  bool hasStored = false;
  Producers producers(loop, Motion::OneIteration, [&](const Effects &op) {
    hasStored |= !op.stores.empty();
    return op.pipes == setOf(Pipe::MTE2) && op.reads.empty() &&
           llvm::all_of(op.loads, [&](const asctile::GlobalWindow &load) {
             return mayLoadEarly(load, body, loop, hasStored);
           });
  });
  if (producers.results().empty())
    return false;
  if (!checkpoint)
    checkpoint.emplace(loop->getParentOfType<func::FuncOp>());
  loadOneIterationAhead(loop, producers);
  return true;
}

} // namespace

TW_PASS(ascendc, PrefetchPass, func::FuncOp function) {
  std::optional<slicing::Trial> checkpoint;
  // An outer loop would prefetch an inner one's first tiles, at yet more
  // slots.
  DenseSet<Operation *> outer;
  function.walk([&](scf::ForOp loop) {
    Operation *parent = enclosingLoop(loop);
    if (outer.contains(loop) || prefetch(loop, checkpoint))
      outer.insert(parent);
  });
  if (!checkpoint)
    return success();
  if (failed(carryCubeTilesBySlots(function)))
    return failure();
  carryPrefetchedTilesBySlots(function);
  undoOverflow(*checkpoint);
  return success();
}
