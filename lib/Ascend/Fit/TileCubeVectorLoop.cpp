// Splits each iteration of a marked cube or vector loop into slices.
//
// A loop's *anchors* are its products, or its stores and carried tiles. Each
// anchor that no earlier one took along is planned along every axis, and gets a
// loop over the best. A loop's *attempt* is a slice count and a rank among
// those plans. The function is tiled on a copy; while a memory overflows in
// some loop, that loop moves on to its next attempt.

#include "Ascend/Schedule/MemoryProbe.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/HIVM/HIVM.h"
#include "Slicing/SliceLoop.h"
#include "Slicing/Tiles.h"
#include "Target/Chip.h"
#include "Transforms/LiftBuffers.h"

#include <map>

#define GEN_PASS_DEF_TILECUBEVECTORLOOP
#include "Ascend/Fit/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::slicing;

namespace {

// On the copy only, these follow ops through cloning. Both hold a loop's
// number.
constexpr StringLiteral kLoopTag = "tilewright.stage";
constexpr StringLiteral kAnchorTag = "tilewright.anchor";

struct Attempt {
  int64_t count = 1;
  unsigned rank = 0;
};

struct Stage {
  scf::ForOp loop;
  bool isCube;
  /// Whether the count is ours to choose.
  bool searches;
  Attempt attempt;
  /// No attempt fits, or none is left to try.
  bool isSettled = false;

  // What the last attempt found.
  unsigned plans = 0;
  bool canCutFiner = false;
};

std::optional<unsigned> tagOf(Operation *op, StringRef name) {
  if (auto tag = op->getAttrOfType<IntegerAttr>(name))
    return tag.getInt();
  return std::nullopt;
}

bool isProduct(Operation *op) {
  return isa<asctile::MatmulOp, asctile::MatmulAccOp, hivm::MmadL1Op>(op);
}

SmallVector<Operation *> findAnchors(scf::ForOp loop, bool isCube) {
  SmallVector<Operation *> anchors;
  loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto inner = dyn_cast<scf::ForOp>(op);
        inner && inner != loop && hivm::getLoopCoreType(inner))
      return WalkResult::skip();
    bool leavesUB = isa<asctile::CopyOp>(op) &&
                    asctile::isTileIn(op->getOperand(0), Memory::UB) &&
                    !asctile::isTileIn(op->getResult(0), Memory::UB);
    if (isCube ? isProduct(op)
               : leavesUB || isa<asctile::StoreOp, asctile::AtomicRMWOp,
                                 asctile::ScatterOp, asctile::StoreElementsOp,
                                 hivm::StoreOp>(op))
      anchors.push_back(op);
    return WalkResult::advance();
  });
  if (!isCube)
    for (Value yielded : loop.getYieldedValues())
      if (Operation *producer = yielded.getDefiningOp();
          producer && producer->getParentOp() == loop &&
          isa<RankedTensorType>(yielded.getType()))
        anchors.push_back(producer);
  return anchors;
}

InFlightDiagnostic leaveAlone(Location loop, bool isCube) {
  return emitRemark(loop) << (isCube ? "cube" : "vector")
                          << " loop not tiled: ";
}

/// The bytes of L0C that one iteration's products take together.
int64_t resultBytes(ArrayRef<Operation *> products) {
  DenseSet<Value> results;
  int64_t bytes = 0;
  for (Operation *product : products) {
    auto mmad = dyn_cast<hivm::MmadL1Op>(product);
    if (mmad && mmad.getDst().getDefiningOp<hivm::MmadL1Op>())
      continue;
    Value result = product->getNumResults() ? product->getResult(0)
                   : mmad                   ? mmad.getDst()
                                            : product->getOperand(0);
    if (cast<ShapedType>(result.getType()).hasStaticShape() &&
        results.insert(result).second)
      bytes += paddedBytes(result, Memory::L0C);
  }
  return bytes;
}

/// The loop as a stage to tile, or nothing, and then a remark if it was asked.
std::optional<Stage> selectStage(scf::ForOp loop, unsigned cubeCount,
                                 unsigned vectorCount) {
  std::optional<hivm::CoreType> core = hivm::getLoopCoreType(loop);
  if (!core)
    return std::nullopt;
  bool isCube = core == hivm::CoreType::Cube;
  int64_t count = isCube ? cubeCount : vectorCount;
  SmallVector<Operation *> anchors = findAnchors(loop, isCube);
  IntegerAttr forced;
  if (isCube && !anchors.empty())
    forced =
        anchors[0]->getAttrOfType<IntegerAttr>(hivm::kCubeSliceCountAttrName);
  if (forced) {
    count = forced.getValue().getLimitedValue(INT32_MAX);
    anchors[0]->emitWarning() << "'" << hivm::kCubeSliceCountAttrName
                              << "' overrides tile-mix-cube-loop";
  }
  if (count == 1)
    return std::nullopt;
  if (anchors.empty()) {
    leaveAlone(loop.getLoc(), isCube)
        << (isCube ? "it has no matmul"
                   : "it neither stores nor carries a tile");
    return std::nullopt;
  }
  if (isCube && !forced && count != 0) {
    int64_t bytes = resultBytes(anchors), limit = capacityOf(loop, Memory::L0C);
    if (bytes <= limit &&
        llvm::none_of(measureByLiveness(loop), [](const Demand &demand) {
          return demand.memory == Memory::L1 && demand.overflows();
        })) {
      leaveAlone(loop.getLoc(), isCube)
          << "its block of " << bytes << " bytes already fits L0C (" << limit
          << " bytes)";
      return std::nullopt;
    }
  }
  return Stage{loop, isCube, count == 0, {std::max<int64_t>(count, 1), 0}};
}

/// Whether a factor on the axis is loaded outside the new loop.
bool leavesOperandWhole(const Axis &axis) {
  auto isOnCube = [](OperandDim use) {
    return findMemory(use.operand->get()).value_or(Memory::UB) != Memory::UB;
  };
  return llvm::any_of(axis.inputs, isOnCube) ||
         llvm::any_of(axis.repeated, isOnCube);
}

/// Carries out every stage's attempt on a copy of the function.
class Tiler {
public:
  Tiler(func::FuncOp function, MutableArrayRef<Stage> stages, bool remarks)
      : trial(function), stages(stages), remarks(remarks) {
    Builder builder(function);
    for (auto [index, stage] : llvm::enumerate(stages)) {
      stage.plans = 0;
      stage.canCutFiner = stage.attempt.count == 1;
      auto loop =
          cast<scf::ForOp>(trial.mapping.lookup(stage.loop.getOperation()));
      loop->setAttr(kLoopTag, builder.getI32IntegerAttr(index));
      if (stage.attempt.count > 1)
        for (Operation *anchor : findAnchors(loop, stage.isCube))
          anchor->setAttr(kAnchorTag, builder.getI32IntegerAttr(index));
    }
    while (Operation *anchor = nextAnchor())
      tile(anchor);
  }

  /// The unsettled stage that needs the most of the overflowing memory.
  Stage *findCulprit(const Demand &demand) const {
    for (auto [op, bytes] : demand.live) {
      SmallVector<Operation *> involved{op};
      llvm::append_range(involved, op->getUsers());
      for (Operation *at : involved)
        for (; at; at = at->getParentOp())
          if (std::optional<unsigned> index = tagOf(at, kLoopTag);
              index && !stages[*index].isSettled)
            return &stages[*index];
    }
    return nullptr;
  }

  void commit() {
    trial.copy.walk([](scf::ForOp loop) { loop->removeAttr(kLoopTag); });
    trial.commit();
  }

  Trial trial;

private:
  Operation *nextAnchor() {
    Operation *found = nullptr;
    trial.copy.walk([&](Operation *op) {
      if (!op->hasAttr(kAnchorTag))
        return WalkResult::advance();
      found = op;
      return WalkResult::interrupt();
    });
    return found;
  }

  /// The sound ways to cut the anchor, best first.
  static std::multimap<int, SlicePlan>
  planAll(Operation *anchor, Operation *loop,
          SmallVector<Obstacle> &obstacles) {
    enum Rank : uint8_t { Best, WholeOperand, ReducedAxis, AroundTheLoop };
    std::multimap<int, SlicePlan> plans;
    for (auto [index, axis] : llvm::enumerate(getAxes(anchor))) {
      if (axis.kind != AxisKind::Parallel)
        continue;
      for (Operation *at = anchor; !isa<func::FuncOp>(at);
           at = at->getParentOp()) {
        auto planned = planSlices(
            {anchor, static_cast<unsigned>(index), at->getBlock(), {}});
        auto *plan = std::get_if<SlicePlan>(&planned);
        if (plan && plan->axis.extent == 1)
          break;
        const Obstacle *obstacle =
            plan ? plan->findUncutComputation() : &std::get<Obstacle>(planned);
        if (obstacle) {
          if (at->getParentOp() == loop)
            obstacles.push_back(*obstacle);
          continue;
        }
        bool isClosed = plan->axis.inputs.empty() && plan->axis.outputs.empty();
        Rank rank = !loop->isProperAncestor(at)      ? AroundTheLoop
                    : !plan->axis.isParallel()       ? ReducedAxis
                    : leavesOperandWhole(plan->axis) ? WholeOperand
                                                     : Best;
        if (isClosed || at->getParentOp() == loop)
          plans.emplace(rank, std::move(*plan));
        if (isClosed)
          break;
      }
    }
    return plans;
  }

  /// A tile of the axis whose slice would be smaller than UB's alignment.
  static Value findMisaligned(const Axis &axis, int64_t size,
                              int64_t alignment) {
    for (auto [tile, dim] : axis.values) {
      auto type = cast<ShapedType>(tile.getType());
      if (findMemory(tile) != Memory::UB)
        continue;
      int64_t bits = type.getElementTypeBitWidth();
      if (type.getNumElements() / axis.extent * size * bits <
          (bits == 1 ? 8 : alignment))
        return tile;
    }
    return {};
  }

  void tile(Operation *anchor) {
    unsigned index = *tagOf(anchor, kAnchorTag);
    anchor->removeAttr(kAnchorTag);
    Stage &stage = stages[index];
    Operation *loop = anchor->getParentOp();
    while (tagOf(loop, kLoopTag) != index)
      loop = loop->getParentOp();

    SmallVector<Obstacle> obstacles;
    std::vector<std::pair<SlicePlan, int64_t>> cuts;
    int64_t alignment =
        findSpecBits(loop, "UB_ALIGN_SIZE").value_or(kBlockBytes * 8);
    std::string tooSmall;
    for (auto &[rank, plan] : planAll(anchor, loop, obstacles)) {
      const Axis &axis = plan.axis;
      int64_t share = llvm::divideCeil(axis.extent, stage.attempt.count);
      int64_t size = llvm::alignTo(share, axis.preferredGranule);
      if (size >= axis.extent)
        size = llvm::alignTo(share, axis.granule);
      Value misaligned =
          stage.isCube ? Value() : findMisaligned(axis, share, alignment);
      if (misaligned) {
        tooSmall = llvm::formatv("a slice of {0} would be below the UB "
                                 "alignment of {1} bits",
                                 misaligned.getType(), alignment);
      } else if (size < axis.extent) {
        cuts.emplace_back(std::move(plan), size);
      } else {
        obstacles.push_back(
            {anchor, llvm::formatv("has an axis of {0}, which is cut only at "
                                   "multiples of {1}",
                                   axis.extent, axis.granule)});
      }
    }
    if (cuts.empty()) {
      if (obstacles.empty())
        obstacles.push_back({anchor, getAxes(anchor).empty()
                                         ? "cannot work on slices"
                                         : "has no axis longer than 1"});
      if (remarks && explained.insert(index).second)
        explainRefusal(loop->getLoc(), stage, tooSmall, obstacles);
      return;
    }

    stage.plans = std::max<unsigned>(stage.plans, cuts.size());
    for (const auto &[plan, size] : cuts)
      stage.canCutFiner |= size > plan.axis.granule;
    const auto &[plan, size] =
        cuts[std::min<size_t>(stage.attempt.rank, cuts.size() - 1)];
    for (const auto &entry : plan.axis.ops)
      entry.first->removeAttr(kAnchorTag);
    buildSliceLoop(plan, size);
  }

  static void explainRefusal(Location loop, const Stage &stage,
                             StringRef tooSmall, ArrayRef<Obstacle> obstacles) {
    InFlightDiagnostic remark = leaveAlone(loop, stage.isCube);
    if (!tooSmall.empty()) {
      remark << tooSmall.str();
      return;
    }
    remark << "no axis can be cut";
    DenseSet<Operation *> named;
    for (const Obstacle &obstacle : obstacles)
      if (named.insert(obstacle.op).second)
        explain(remark, obstacle);
  }

  MutableArrayRef<Stage> stages;
  bool remarks;
  DenseSet<unsigned> explained;
};

/// Moves a stage on from an attempt that overflowed.
void advance(Stage &stage, const Demand &overflow) {
  Attempt &attempt = stage.attempt;
  if (attempt.rank + 1 < stage.plans) {
    ++attempt.rank;
  } else if (stage.searches && stage.canCutFiner) {
    // Fewer slices than this cannot fit even if every buffer shrinks.
    int64_t bound = attempt.count == 1 && overflow.capacity > 0
                        ? llvm::divideCeil(overflow.bytes, overflow.capacity)
                        : 0;
    attempt = {std::max(bound, attempt.count + 1 + attempt.count / 32), 0};
  } else {
    attempt = {stage.searches ? 1 : attempt.count, 0};
    stage.isSettled = true;
  }
}

class TileCubeVectorLoopPass
    : public slicing::impl::TileCubeVectorLoopBase<TileCubeVectorLoopPass> {
public:
  TileCubeVectorLoopPass() = default;
  explicit TileCubeVectorLoopPass(TileCubeVectorLoopOptions options,
                                  AddLowering lowering = {})
      : TileCubeVectorLoopBase(options), lowering(std::move(lowering)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    addDependentDialects(registry, lowering);
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      tileFunction(function);
  }

private:
  void tileFunction(func::FuncOp function) {
    bool isAsked = false;
    function.walk([&](scf::ForOp loop) {
      std::optional<hivm::CoreType> core = hivm::getLoopCoreType(loop);
      isAsked |=
          core && (core == hivm::CoreType::Cube ? cubeCount : vectorCount) != 1;
    });
    if (isAsked)
      hivm::liftBuffersToTensors(function);
    SmallVector<Stage> stages;
    function.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      if (std::optional<Stage> stage =
              selectStage(loop, cubeCount, vectorCount))
        stages.push_back(*stage);
    });
    if (stages.empty())
      return;

    while (advanceOverflowingStage(function, stages)) {
    }
    for (const Stage &stage : stages)
      if (stage.searches && stage.attempt.count == 1)
        leaveAlone(stage.loop->getLoc(), stage.isCube)
            << (stage.isSettled ? "no number of slices makes it fit"
                                : "it already fits");
    Tiler(function, stages, /*remarks=*/true).commit();
  }

  /// Tries the attempts, and tells whether one had to change.
  bool advanceOverflowingStage(func::FuncOp function,
                               MutableArrayRef<Stage> stages) const {
    Tiler tiler(function, stages, /*remarks=*/false);
    bool lowers =
        lowering && llvm::any_of(stages, std::mem_fn(&Stage::searches));
    for (Demand &demand : lowers ? measureByLowering(tiler.trial.copy, lowering)
                                 : measureByLiveness(tiler.trial.copy)) {
      demand.capacity =
          std::min(demand.capacity, capacityOf(function, demand.memory));
      if (Stage *stage =
              demand.overflows() ? tiler.findCulprit(demand) : nullptr) {
        advance(*stage, demand);
        return true;
      }
    }
    return false;
  }

  AddLowering lowering;
};

} // namespace

std::unique_ptr<Pass>
slicing::createTileCubeVectorLoop(TileCubeVectorLoopOptions options,
                                  AddLowering lowering) {
  return std::make_unique<TileCubeVectorLoopPass>(options, std::move(lowering));
}
