// Keeps large tiles in global memory between the ops that make and use them.

#include "Analysis/RegionFlow.h"
#include "Ascend/Fit/LargeTiles.h"
#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Slicing/Tiles.h"

using namespace mlir;
using namespace tilewright::asctile;
using tilewright::mixed::MixBuilder;

namespace tilewright::slicing {
namespace {

/// A tile of less than one part in this many of UB can stay whole.
constexpr int64_t kLeastShareOfMemory = 16;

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
      if (!viewAsReshaped(tile))
        spill(tile, {});
    return !tiles.empty();
  }

  void spill(Value tile, IsInside keeps) const {
    auto users = llvm::filter_to_vector(tile.getUsers(), [&](Operation *user) {
      return !keeps || !keeps(user);
    });
    MixBuilder builder(tile.getDefiningOp());
    builder.setInsertionPointAfterValue(tile);
    TensorOp home = createHome(tile);
    if (auto concat = tile.getDefiningOp<ConcatOp>(); concat && !keeps) {
      int64_t start = 0;
      for (Value part : concat.getInputs()) {
        store(builder, part, home, concat.getAxis(), start);
        start += shapeOf(part)[concat.getAxis()];
      }
    } else {
      store(builder, tile, home);
    }
    loadFor(users, tile, home);
    eraseIfDead(tile);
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

  void store(MixBuilder &builder, Value tile, Value home, unsigned dim = 0,
             int64_t start = 0) const {
    SmallVector<Value> offsets = originOf(builder, home);
    offsets[1 + dim] = builder.integer(start);
    markAsOwn(StoreOp::create(builder, tile, home, offsets, ValueRange()));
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

  void loadFor(ArrayRef<Operation *> users, Value tile, Value home) const {
    for (Operation *user : SetVector<Operation *>(users.begin(), users.end())) {
      MixBuilder before(user);
      user->replaceUsesOfWith(tile, load(before, tile, home));
    }
  }

  /// Two shapes may share no axis, but in memory they are the same bytes.
  bool viewAsReshaped(Value tile) const {
    auto reshape = tile.getDefiningOp<ReshapeOp>();
    auto source = reshape && canSpill(reshape.getSource())
                      ? reshape.getSource().getDefiningOp<LoadOp>()
                      : nullptr;
    if (!source)
      return false;
    TensorOp home = createHome(tile);
    home.getBaseMutable().set(
        source.getGlobal().getDefiningOp<TensorOp>().getBase());
    loadFor(llvm::to_vector(tile.getUsers()), tile, home);
    reshape.erase();
    source.erase();
    return true;
  }

  func::FuncOp kernel;
  int64_t cores;
};

} // namespace

bool isLarge(Value value) {
  return isTileIn(value, Memory::UB) &&
         paddedBytes(value, Memory::UB) >= leastLargeBytes(value);
}

int64_t leastLargeBytes(Value value) {
  return capacityOf(value.getParentBlock()->getParentOp(), Memory::UB) /
         kLeastShareOfMemory;
}

bool canSpill(Value tile) { return isLarge(tile) && hasWindows(tile); }

void spill(Value tile, IsInside keeps) {
  Spiller(tile.getParentRegion()->getParentOfType<func::FuncOp>())
      .spill(tile, keeps);
}

bool spillTiles(func::FuncOp kernel) { return Spiller(kernel).run(); }

} // namespace tilewright::slicing
