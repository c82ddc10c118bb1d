// Keeps large tiles in global memory between the ops that make and use them.

#include "Analysis/RegionFlow.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"
#include "Slicing/Tiles.h"

using namespace mlir;
using namespace tilewright::asctile;
using tilewright::mixed::MixBuilder;

namespace tilewright::slicing {
namespace {

bool canSpill(Value tile) { return isLarge(tile) && hasWindows(tile); }

/// Whether the tile's op can be cut along whichever axis its users are.
bool followsItsUsers(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (llvm::any_of(tile.getUsers(), llvm::IsaPred<ReshapeOp>))
    return false;
  if (isCheapToRepeat(op))
    return true;
  return (op->hasTrait<OpTrait::Elementwise>() || isa<BroadcastOp>(op)) &&
         tile.hasOneUse() && tile.user_begin()->getBlock() == op->getBlock();
}

class Spiller {
public:
  explicit Spiller(func::FuncOp kernel)
      : kernel(kernel), cores(mixed::vectorCoresOf(kernel)) {}

  bool run() {
    for (Operation *op : collect(kernel)) {
      for (const RegionFlow &flow : findCarried(op))
        if (canSpill(flow.values.front()))
          passThroughMemory(flow);
      stopCarrying(op, canSpill);
    }
    SmallVector<Value> tiles;
    kernel.walk([&](Operation *op) {
      for (Value tile : op->getResults())
        if (canSpill(tile) && !followsItsUsers(tile))
          tiles.push_back(tile);
    });
    // A walk meets an op before its users, and so a reshape after its source.
    for (Value tile : tiles)
      spill(tile);
    return !tiles.empty();
  }

private:
  /// Each vector core has a slot of its own.
  TensorOp createHome(Value tile) const {
    TensorOp home = mixed::createWorkspace(kernel, tile.getLoc(), typeOf(tile));
    mixed::setSlotCount(home, cores);
    return home;
  }

  SmallVector<Value> originOf(MixBuilder &builder, Value home) const {
    SmallVector<Value> offsets = builder.zeroOffsets(shapeOf(home).size());
    if (cores > 1)
      offsets[0] = builder.value(builder.subBlock());
    return offsets;
  }

  void markAsOwn(Operation *access) const {
    if (cores > 1)
      access->setAttr(mixed::kPartAttrName,
                      Builder(access).getDenseI64ArrayAttr({0, 1, cores}));
  }

  void store(MixBuilder &builder, Value tile, Value home) const {
    markAsOwn(StoreOp::create(builder, tile, home, originOf(builder, home),
                              ValueRange()));
  }

  Value load(MixBuilder &builder, Value tile, Value home) const {
    LoadOp load = builder.load(home, typeOf(tile), originOf(builder, home));
    markAsOwn(load);
    return load;
  }

  /// The loads are spilled in turn, so `a, b = b, a` reads both before it
  /// writes.
  void passThroughMemory(const RegionFlow &carried) const {
    TensorOp home = createHome(carried.values.front());
    for (OpOperand *source : carried.sources) {
      MixBuilder builder(source->getOwner());
      store(builder, source->get(), home);
    }
    for (Value tile : carried.values) {
      MixBuilder builder(carried.sources.front()->getOwner());
      builder.setInsertionPointAfterValue(tile);
      if (!tile.use_empty())
        tile.replaceAllUsesWith(load(builder, tile, home));
    }
  }

  void spill(Value tile) const {
    Operation *producer = tile.getDefiningOp();
    llvm::SetVector<Operation *> users(tile.user_begin(), tile.user_end());
    MixBuilder builder(producer);
    builder.setInsertionPointAfter(producer);
    TensorOp home = createHome(tile);
    // Two shapes may share no axis, but in memory they are the same bytes.
    LoadOp source;
    if (isa<ReshapeOp>(producer) && canSpill(producer->getOperand(0)))
      source = producer->getOperand(0).getDefiningOp<LoadOp>();
    if (source)
      home.getBaseMutable().set(
          source.getGlobal().getDefiningOp<TensorOp>().getBase());
    else
      store(builder, tile, home);
    for (Operation *user : users) {
      MixBuilder before(user);
      user->replaceUsesOfWith(tile, load(before, tile, home));
    }
    if (source) {
      producer->erase();
      source.erase();
    }
  }

  func::FuncOp kernel;
  int64_t cores;
};

} // namespace

bool spillTiles(func::FuncOp kernel) { return Spiller(kernel).run(); }

} // namespace tilewright::slicing
