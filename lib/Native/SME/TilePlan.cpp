// Decides where each tile value lives, while tiles are still values.
//
// Some values must share a tile: an accumulator and its sum, and all that meets
// in a loop or a branch. Such a set is a web.
//
// 1. Isolate. Copy every value into and out of such ties, which makes any
//    program safe, swaps in a loop included.
// 2. Coalesce. Merge the two sides of each copy unless they are live together,
//    the hottest copies first.
// 3. Place the webs by first fit. If one is left over, start again but keep the
//    copies around loops, so that a tile can be in ZA for its own loop and on
//    the stack during another, and place the hottest webs first.

#include "Native/SME/TilePlan.h"

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"
#include "Native/SME/TileLiveness.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

namespace {

OpOperand *getUpdatedOperand(Operation *op) {
  if (auto product = dyn_cast<OuterProductOp>(op))
    return &product.getAccMutable();
  if (auto insert = dyn_cast<InsertSliceOp>(op))
    return &insert.getDestMutable();
  return nullptr;
}

/// A guess at how often an op runs.
double heatOf(Operation *op) {
  int depth = 0;
  while ((op = op->getParentOfType<LoopLikeOpInterface>()))
    ++depth;
  return std::pow(16.0, depth);
}

bool isScalableMatrix(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.getNumScalableDims() > 1;
}

LogicalResult checkIsKnown(Operation *op) {
  auto load = dyn_cast<TileLoadOp>(op);
  auto store = dyn_cast<TileStoreOp>(op);
  if ((load && load.getMask()) || (store && store.getMask()) ||
      isa<GetTileOp, ExtractTileSliceOp, InsertTileSliceOp, LoadTileSliceOp,
          StoreTileSliceOp>(op))
    return op->emitOpError("must first go through convert-vector-to-arm-sme, "
                           "which takes only a rectangle as a tile's mask");
  auto types = llvm::filter_to_vector(op->getOperandTypes(), isScalableMatrix);
  auto results = llvm::filter_to_vector(op->getResultTypes(), isScalableMatrix);
  types.append(results);
  bool takesTiles =
      isa_and_present<ArmSMEDialect>(op->getDialect()) ||
      isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp,
          scf::ExecuteRegionOp, scf::YieldOp, scf::ConditionOp>(op);
  if (types.empty() || (takesTiles && llvm::all_of(results, isTileType)))
    return success();
  return op->emitOpError("on ")
         << types[0] << " has no lowering to SME"
         << (isTileType(types[0]) ? " in this form"
                                  : ": the type is not made of whole ZA tiles, "
                                    "such as vector<[4]x[4]xf32>");
}

class Planner {
public:
  explicit Planner(func::FuncOp function)
      : function(function), builder(function) {}

  TilePlan run(bool place) {
    rematerializeZeros();
    isolate();
    coalesce(/*acrossLoops=*/true);
    place &= webs.inPackingOrder().size() > 1;
    if (place && !placeByFirstFit()) {
      copyLoopInvariants();
      coalesce(/*acrossLoops=*/false);
      placeHottestFirst();
    }
    eraseIdleCopies();
    return place ? describe() : TilePlan();
  }

private:
  /// Zeroing a tile is one instruction, far less than keeping or copying one.
  void rematerializeZeros() {
    for (ZeroOp zero : collect<ZeroOp>(function)) {
      for (OpOperand &use : llvm::make_early_inc_range(zero->getUses())) {
        builder.setInsertionPoint(use.getOwner());
        use.set(builder.clone(*zero)->getResult(0));
      }
      zero.erase();
    }
  }

  void isolate() {
    SmallVector<OpOperand *> tiedUses;
    function.walk([&](Operation *op) {
      if (OpOperand *updated = getUpdatedOperand(op))
        tiedUses.push_back(updated);
    });
    for (auto &[operand, inputs] : findFlows(function))
      if (isTileType(operand->get().getType()))
        tiedUses.push_back(operand);

    for (Value tile : findTiles(function)) {
      Operation *definition = tile.getDefiningOp();
      if (definition && definition->getNumRegions() == 0)
        continue;
      builder.setInsertionPointAfterValue(tile);
      CopyTileOp isolated = copy(tile);
      tile.replaceAllUsesExcept(isolated, isolated);
      if (isa_and_present<LoopLikeOpInterface>(definition))
        copiesAroundLoops.insert(isolated);
    }
    for (OpOperand *use : tiedUses) {
      builder.setInsertionPoint(use->getOwner());
      if (auto zero = use->get().getDefiningOp<ZeroOp>()) {
        zero->moveBefore(use->getOwner());
        continue;
      }
      CopyTileOp isolated = copy(use->get());
      use->set(isolated);
      if (isa<LoopLikeOpInterface>(use->getOwner()))
        copiesAroundLoops.insert(isolated);
    }
  }

  /// Lets a tile that a loop only reads be in ZA for that loop alone.
  void copyLoopInvariants() {
    for (Value tile : findTiles(function)) {
      DenseMap<Operation *, Value> copies;
      for (OpOperand &use : llvm::make_early_inc_range(tile.getUses())) {
        auto loop = use.getOwner()->getParentOfType<LoopLikeOpInterface>();
        if (!loop || !loop.isDefinedOutsideOfLoop(tile))
          continue;
        Value &local = copies[loop];
        if (!local) {
          builder.setInsertionPoint(loop);
          local = copy(tile);
          copiesAroundLoops.insert(local.getDefiningOp());
        }
        use.set(local);
      }
    }
  }

  void coalesce(bool acrossLoops) {
    liveness.emplace(function);
    webs = {};
    for (Value tile : findTiles(function))
      webs.add(tile, liveness->rangeOf(tile));
    for (auto &[operand, inputs] : findFlows(function))
      for (Value input : inputs)
        if (webs.contains(input))
          webs.merge(operand->get(), input);

    SmallVector<CopyTileOp> copies;
    function.walk([&](Operation *op) {
      if (OpOperand *updated = getUpdatedOperand(op))
        webs.merge(updated->get(), op->getResult(0));
      if (isa<CopyTileOp>(op) &&
          (acrossLoops || !copiesAroundLoops.contains(op)))
        copies.push_back(cast<CopyTileOp>(op));
    });
    llvm::sort(copies, [&](CopyTileOp a, CopyTileOp b) {
      return std::pair(-heatOf(a), liveness->pointAfter(a)) <
             std::pair(-heatOf(b), liveness->pointAfter(b));
    });
    for (CopyTileOp op : copies)
      if (!webs.interfere(op.getSource(), op))
        webs.merge(op.getSource(), op);
  }

  bool placeByFirstFit() {
    return llvm::all_of(webs.inPackingOrder(), [&](Webs::Web *web) {
      web->tile = webs.findFreeTile(web->range, web->elementBytes);
      return web->tile.has_value();
    });
  }

  void placeHottestFirst() {
    DenseMap<Webs::Web *, double> heat;
    DenseMap<Webs::Web *, SmallVector<Webs::Web *>> neighbours;
    forEachTileOp([&](Operation *op, Value operand, Value result) {
      if (isa<CopyTileOp>(op)) {
        Webs::Web *from = &webs.of(operand), *to = &webs.of(result);
        neighbours[from].push_back(to);
        neighbours[to].push_back(from);
      } else {
        heat[&webs.of(operand ? operand : result)] += heatOf(op);
      }
    });

    SmallVector<Webs::Web *> order = webs.inPackingOrder();
    llvm::sort(order, [&](Webs::Web *a, Webs::Web *b) {
      return std::tuple(-heat.lookup(a), a->range.find_first(), a) <
             std::tuple(-heat.lookup(b), b->range.find_first(), b);
    });
    for (Webs::Web *web : order) {
      SmallVector<unsigned> preferred;
      for (Webs::Web *neighbour : neighbours[web])
        if (neighbour->tile)
          preferred.push_back(*neighbour->tile);
      web->tile = webs.findFreeTile(web->range, web->elementBytes, preferred);
    }

    // Both sides of a copy may share a stack slot as well as a tile.
    for (CopyTileOp op : collect<CopyTileOp>(function))
      if (!webs.of(op).tile && !webs.of(op.getSource()).tile &&
          !webs.interfere(op.getSource(), op))
        webs.merge(op.getSource(), op);
  }

  void eraseIdleCopies() {
    function.walk([&](CopyTileOp op) {
      Webs::Web &from = webs.of(op.getSource()), &to = webs.of(op);
      if (&from == &to || (from.tile && from.tile == to.tile))
        replace(op, op.getSource());
    });
  }

  TilePlan describe() {
    TilePlan plan;
    DenseMap<Webs::Web *, Value> slots;
    auto slotOf = [&](Value tile) -> Value {
      if (!tile || webs.of(tile).tile)
        return {};
      Value &slot = slots[&webs.of(tile)];
      if (!slot)
        slot = createTileSlot(function, cast<VectorType>(tile.getType()));
      return slot;
    };
    forEachTileOp([&](Operation *op, Value operand, Value result) {
      Webs::Web &web = webs.of(result ? result : operand);
      std::optional<unsigned> tile = web.tile;
      if (!tile) {
        llvm::BitVector here(web.range.size());
        here.set(liveness->pointBefore(op)).set(liveness->pointAfter(op));
        tile = webs.findFreeTile(here, web.elementBytes);
      }
      plan[op] = {tile, slotOf(operand), slotOf(result)};
    });
    return plan;
  }

  /// Visits each `arm_sme` op that takes or gives a tile, with those tiles.
  void forEachTileOp(function_ref<void(Operation *, Value, Value)> visit) {
    function.walk([&](Operation *op) {
      Value operand = findTile(op->getOperands());
      Value result = findTile(op->getResults());
      if (isa_and_present<ArmSMEDialect>(op->getDialect()) &&
          (operand || result))
        visit(op, operand, result);
    });
  }

  CopyTileOp copy(Value tile) {
    return CopyTileOp::create(builder, tile.getLoc(), tile.getType(), tile);
  }

  func::FuncOp function;
  OpBuilder builder;
  DenseSet<Operation *> copiesAroundLoops;
  std::optional<TileLiveness> liveness;
  Webs webs;
};

} // namespace

FailureOr<TilePlan> sme::planTiles(func::FuncOp function, bool place) {
  // Canonicalization makes these out of small `scf.if` ops.
  function.walk([](arith::SelectOp select) {
    if (isTileType(select.getType()) &&
        select.getCondition().getType().isInteger(1))
      asctile::selectToBranch(select);
  });
  if (failed(checkTilesStayInside(function)))
    return failure();
  for (Operation *op : collect(function)) {
    if (failed(checkIsKnown(op)))
      return failure();
    place &= !isa<GetTileIdOp, CastTileToVectorOp, CastVectorToTileOp>(op);
  }
  return Planner(function).run(place);
}
