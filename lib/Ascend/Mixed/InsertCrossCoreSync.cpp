// -asctile-insert-cross-core-sync: orders the cores of a block. Hand-overs get
// the flags of a channel. Any other dependence through global memory gets a
// barrier, placed by walking the kernel with the accesses since the last one.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Channels.h"
#include "Ascend/Traffic.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Dialect/AscendC/CubeOps.h"
#include "Target/Chip.h"

#define GEN_PASS_DEF_INSERTCROSSCORESYNC
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;
using ascendc::CrossCoreSetFlagOp;
using ascendc::CrossCoreWaitFlagOp;
using enum ascendc::BarrierFlag;

namespace {

constexpr int64_t kVectorPairMode = 1;

/// Finds the ops that need a barrier in front of them.
struct BarrierPlacer {
  SetVector<Operation *> &barriers;
  /// `loop` is null, or the loop whose back edge lies between the two.
  function_ref<bool(Access, Access, Operation *loop)> conflict;
  /// Whether all the cores that meet run this op, unless they diverge in it.
  function_ref<bool(Operation *)> isCommon;

  void run(func::FuncOp function) {
    Pending pending;
    visit(function.front(), pending);
  }

private:
  /// Each access, with the back edge that it has come over, if any.
  using Pending = SetVector<std::pair<Operation *, Operation *>>;

  bool mustWait(Operation *op, const Pending &pending) {
    for (Access later : collect<Access>(op))
      for (auto [earlier, loop] : pending)
        if (conflict(cast<Access>(earlier), later,
                     loop && loop->isAncestor(later) ? loop : nullptr))
          return true;
    return false;
  }

  void visit(Block &block, Pending &pending) {
    for (Operation &op : block) {
      bool descends =
          op.getNumRegions() > 0 && isCommon(&op) && !isDivergent(&op);
      bool isLoop = isa<LoopLikeOpInterface>(op);
      // What came before a loop is waited for once, in front of it.
      if ((!descends || isLoop) && mustWait(&op, pending))
        barriers.insert(&op);
      if (barriers.contains(&op) || isa<SyncAllOp>(op))
        pending.clear();
      if (!descends)
        for (Access access : collect<Access>(&op))
          pending.insert({access, nullptr});
      else if (isLoop)
        visitLoop(&op, pending);
      else
        visitBranches(&op, pending);
    }
  }

  void visitLoop(Operation *loop, Pending &pending) {
    Pending inside;
    for (bool isFirst : {true, false}) {
      for (Region &region : loop->getRegions()) {
        visit(region.front(), inside);
        if (!isFirst)
          for (auto [access, edge] : inside)
            pending.insert({access, nullptr});
      }
      Pending wrapped;
      for (auto [access, edge] : inside)
        wrapped.insert({access, loop});
      inside = std::move(wrapped);
    }
  }

  void visitBranches(Operation *op, Pending &pending) {
    Pending merged;
    for (Region &region : op->getRegions()) {
      Pending inside = pending;
      if (!region.empty())
        visit(region.front(), inside);
      merged.insert_range(inside);
    }
    pending = std::move(merged);
  }
};

/// Whether each element that both touch is touched by one vector core only.
bool haveOneOwner(Access a, Access b) {
  auto part = a->getAttrOfType<DenseI64ArrayAttr>(kPartAttrName);
  return part && part == b->getAttr(kPartAttrName) &&
         (part.empty() || a.getGlobal() == b.getGlobal());
}

SetVector<Operation *> placeBlockBarriers(func::FuncOp function,
                                          const CorePrograms &programs,
                                          const DenseSet<Value> &guarded) {
  SetVector<Operation *> barriers;
  function.walk([&](scf::IfOp branch) {
    if (!branch->hasAttr(asctile::kRareAttrName) || isDivergent(branch) ||
        !programs.bothNeed(branch.getOperation()))
      return;
    barriers.insert(&branch.thenBlock()->front());
    barriers.insert(branch.thenYield());
  });
  // A fence is for the whole block, unless the source tells its cores apart.
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<FenceOp>(op))
      barriers.insert(op);
    return isDivergent(op) ? WalkResult::skip() : WalkResult::advance();
  });
  auto conflict = [&](Access earlier, Access later, Operation *loop) {
    auto crosses = [&](CoreKind from) {
      return programs.of(from).needs(earlier.getOperation()) &&
             programs.of(otherCore(from)).needs(later.getOperation());
    };
    return !guarded.contains(earlier.getGlobal()) &&
           llvm::any_of(kCoreKinds, crosses) &&
           mayConflict(earlier, later, loop);
  };
  auto isCommon = [&](Operation *op) { return programs.bothNeed(op); };
  BarrierPlacer{barriers, conflict, isCommon}.run(function);
  return barriers;
}

/// Where the source tells the vector cores apart, it orders them itself.
void placeVectorBarriers(func::FuncOp function, const CorePrograms &programs,
                         const DenseSet<Value> &guarded,
                         SetVector<Operation *> &barriers) {
  if (function->hasAttr(kExplicitAttrName))
    return;
  auto isCommon = [&](Operation *op) {
    return programs.of(CoreKind::Vector).needs(op);
  };
  auto conflict = [&](Access earlier, Access later, Operation *) {
    return !guarded.contains(earlier.getGlobal()) && isCommon(earlier) &&
           isCommon(later) && !haveOneOwner(earlier, later) &&
           mayConflictAnywhere(earlier, later);
  };
  BarrierPlacer{barriers, conflict, isCommon}.run(function);
}

} // namespace

TW_PASS(mixed, InsertCrossCoreSync, func::FuncOp function) {
  if (!isMixed(function))
    return success();
  int64_t idCount = Chip::of(function).crossCoreFlags;

  std::vector<Channel> channels =
      planChannels(function, idCount - kBetweenVectors);
  DenseSet<Value> guarded;
  for (const Channel &channel : channels)
    for (const HandOver &handOver : channel.handOvers)
      guarded.insert(handOver.getGlobal());
  for (const HandOver &handOver : HandOver::collect(function))
    if (!guarded.contains(handOver.getGlobal()))
      handOver.tensor->removeAttr(kOnChipAttrName);

  CorePrograms programs(function);
  SetVector<Operation *> barriers =
      placeBlockBarriers(function, programs, guarded);
  size_t blockBarriers = barriers.size();
  if (vectorCoresOf(function) > 1)
    placeVectorBarriers(function, programs, guarded, barriers);

  for (auto [index, op] : llvm::enumerate(barriers)) {
    MixBuilder builder(op);
    auto signal = [&](CoreKind from, CoreKind to, ascendc::BarrierFlag flag) {
      int64_t mode = from == to ? kVectorPairMode : 2;
      CrossCoreSetFlagOp::create(builder, from, Pipe::ALL, idCount - flag,
                                 mode);
      CrossCoreWaitFlagOp::create(builder, to, Pipe::ALL, idCount - flag, mode);
    };
    if (index >= blockBarriers) {
      signal(CoreKind::Vector, CoreKind::Vector, kBetweenVectors);
      continue;
    }
    signal(CoreKind::Vector, CoreKind::Cube, kToCube);
    signal(CoreKind::Cube, CoreKind::Vector, kToVector);
  }
  for (const Channel &channel : channels)
    insertFlags(function, channel);
  return success();
}
