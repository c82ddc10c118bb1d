// -asctile-pipeline-cores: turns a mixed loop into a loop over groups of
// iterations, which holds one loop for each stage.
//
// Where a tile goes to the other core and an answer comes back, the stages from
// the answer on are *late*: they work on the previous group. The round trip
// then passes while the early stages work on this one.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/HandOver.h"
#include "Ascend/Mixed/Stages.h"
#include "Dialect/HIVM/HIVMDialect.h"
#include "Support/Remarks.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

#define GEN_PASS_DEF_PIPELINECORES
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;

namespace {

/// A flag counts to 15, and may hold the credits of two groups less one.
constexpr int64_t kMostSlots = 8;
/// The part of UB that one group's tiles may take while they wait for a later
/// stage. Two groups may wait at once.
constexpr int64_t kWaitingShare = 6;

/// The tiles that a later stage needs from an earlier one.
SetVector<Value> findPassedTiles(const StagePlan &plan, scf::ForOp loop) {
  SetVector<Value> passed;
  for (Operation &op : loop.getBody()->without_terminator())
    if (auto found = plan.stageOfOp.find(&op); found != plan.stageOfOp.end())
      for (Value input : inputsOf(&op))
        if (plan.stageOf(input).value_or(found->second) != found->second)
          passed.insert(input);
  return passed;
}

/// The first late stage, which takes the answer of the one before it.
constexpr unsigned kAnswerStage = 2;

/// That stage runs before the one that feeds it, so that it empties the slots
/// in time. No other hand-over may wait for a late stage.
bool canRunLate(const StagePlan &plan, scf::ForOp loop) {
  auto stageAround = [&](Operation *op) {
    return plan.stageOfOp.lookup(loop.getBody()->findAncestorOpInBlock(*op));
  };
  return plan.cores.size() > kAnswerStage &&
         plan.stageOfCarried.size() == loop.getNumRegionIterArgs() &&
         llvm::all_of(HandOver::collect(loop), [&](const HandOver &handOver) {
           unsigned from = stageAround(handOver.stores.front());
           unsigned to = stageAround(handOver.loads.front());
           return from >= kAnswerStage || to < kAnswerStage ||
                  (from + 1 == kAnswerStage && to == kAnswerStage);
         });
}

RankedTensorType stackType(Value tile, int64_t slots) {
  SmallVector<int64_t> shape{slots};
  llvm::append_range(shape, shapeOf(tile));
  return withShape(tile.getType(), shape);
}

class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, const StagePlan &plan, SetVector<Value> passed,
            int64_t depth)
      : loop(loop), plan(plan), passed(std::move(passed)), depth(depth),
        hasLateStages(depth > 1 && canRunLate(plan, loop)), builder(loop),
        type(loop.getInductionVar().getType()) {}

  void run() {
    for (HandOver &handOver : HandOver::collect(loop))
      setSlotCount(handOver.tensor, depth);

    SmallVector<Value> inits = loop.getInitArgs();
    auto early = llvm::filter_to_vector(passed, [&](Value tile) {
      return hasLateStages && !isLate(*plan.stageOf(tile));
    });
    for (Value tile : early)
      inits.push_back(
          EmptyOp::create(builder, tile.getLoc(), stackType(tile, depth)));
    trips = countTrips();
    Value end = builder.value(trips + (hasLateStages ? depth : 0), type);
    auto groups = scf::ForOp::create(
        builder, builder.integer(0, type), end, builder.integer(depth, type),
        inits, [](OpBuilder &, Location, Value, ValueRange) {});
    builder.setInsertionPointToStart(groups.getBody());
    carriedIn = carriedOut =
        llvm::to_vector_of<Value>(groups.getRegionIterArgs());
    size_t firstStack = loop.getNumResults();
    for (auto [index, tile] : llvm::enumerate(early))
      previousStacks[tile] = carriedIn[firstStack + index];

    Index first = builder.index(groups.getInductionVar());
    thisGroup = groupAt(first);
    auto order = llvm::to_vector(llvm::seq<unsigned>(plan.cores.size()));
    if (hasLateStages) {
      previousGroup = groupAt(first - depth);
      std::swap(order[kAnswerStage - 1], order[kAnswerStage]);
    }
    loop.getBody()->walk([&](AssertOp assertion) {
      Operation *op = loop.getBody()->findAncestorOpInBlock(*assertion);
      if (!plan.stageOfOp.contains(op))
        unchecked.insert(op);
    });
    for (unsigned stage : order)
      buildStage(stage, /*isLast=*/stage == order.back());
    for (auto [index, tile] : llvm::enumerate(early))
      carriedOut[firstStack + index] = stacks.lookup(tile);
    scf::YieldOp::create(builder, carriedOut);

    replace(loop, groups.getResults().take_front(firstStack));
  }

private:
  /// Its first iteration, and how many it has.
  struct Group {
    Value first, count;
  };

  bool isLate(unsigned stage) const {
    return hasLateStages && stage >= kAnswerStage;
  }

  /// With late stages there is an empty group at each end.
  Group groupAt(Index first) {
    Index count = min(trips - first, depth);
    if (hasLateStages)
      count = Index::select(first < 0, 0, max(count, 0));
    return {builder.value(max(first, 0), type), builder.value(count, type)};
  }

  /// The span is divided without sign, since it may not fit with one.
  Index countTrips() {
    Index lower = builder.index(loop.getLowerBound());
    Index upper = builder.index(loop.getUpperBound());
    Index count = (upper - lower - 1) / builder.index(loop.getStep()) + 1;
    if (!loop.getUnsignedCmp())
      return Index::select(lower < upper, count, 0);
    Value runs = builder.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::ult, loop.getLowerBound(), loop.getUpperBound());
    return Index::select({builder, runs}, count, 0);
  }

  /// The loop's counter in iteration `first + number`.
  Value counterAt(Value first, Value number) {
    using enum arith::IntegerOverflowFlags;
    // No term is then larger than the counter itself.
    auto flags =
        !loop.getUnsignedCmp() && offsetBounds(loop.getLowerBound()).low >= 0
            ? nsw
            : none;
    Value trip = builder.createOrFold<arith::AddIOp>(first, number, flags);
    return builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(trip, loop.getStep(), flags),
        loop.getLowerBound(), flags);
  }

  /// The ops of `stage`, and those that it repeats to get them and `results`.
  DenseSet<Operation *> findMembers(unsigned stage, ArrayRef<Value> results,
                                    ArrayRef<Operation *> checks = {}) {
    DenseSet<Operation *> members;
    DenseSet<Value> needed(llvm::from_range, results);
    for (Operation &op : llvm::reverse(loop.getBody()->without_terminator())) {
      auto pinned = plan.stageOfOp.find(&op);
      bool isMember = pinned != plan.stageOfOp.end()
                          ? pinned->second == stage
                          : llvm::any_of(op.getResults(), [&](Value result) {
                              return needed.contains(result);
                            });
      if (!isMember && !llvm::is_contained(checks, &op))
        continue;
      members.insert(&op);
      needed.insert_range(inputsOf(&op));
    }
    return members;
  }

  /// An assertion that has no stage joins the first that can check it for free.
  DenseSet<Operation *> findMembersAndChecks(unsigned stage, bool isLast,
                                             ArrayRef<Value> results) {
    DenseSet<Operation *> members = findMembers(stage, results);
    auto checks = llvm::filter_to_vector(unchecked, [&](Operation *check) {
      return isLast || llvm::all_of(findMembers(stage, results, check),
                                    [&](Operation *op) {
                                      return members.contains(op) ||
                                             isFreeWork(op);
                                    });
    });
    unchecked.set_subtract(checks);
    return findMembers(stage, results, checks);
  }

  void buildStage(unsigned stage, bool isLast) {
    auto [first, count] = isLate(stage) ? previousGroup : thisGroup;
    SmallVector<unsigned> carried;
    SmallVector<Value> inits, yields;
    for (auto [index, argument] : llvm::enumerate(loop.getRegionIterArgs())) {
      if (plan.stageOf(argument).value_or(stage) != stage)
        continue;
      carried.push_back(index);
      inits.push_back(carriedIn[index]);
      yields.push_back(loop.getYieldedValues()[index]);
    }
    auto kept = llvm::filter_to_vector(
        passed, [&](Value tile) { return plan.stageOf(tile) == stage; });
    for (Value tile : kept)
      inits.push_back(
          EmptyOp::create(builder, tile.getLoc(), stackType(tile, depth)));

    auto inner = scf::ForOp::create(
        builder, builder.integer(0, type), count, builder.integer(1, type),
        inits, [](OpBuilder &, Location, Value, ValueRange) {});
    inner->setAttr(
        hivm::kLoopCoreTypeAttrName,
        builder.getAttr<hivm::CoreTypeAttr>(plan.cores[stage] == CoreKind::Cube
                                                ? hivm::CoreType::Cube
                                                : hivm::CoreType::Vector));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(inner.getBody());

    IRMapping mapping;
    mapping.map(loop.getInductionVar(),
                counterAt(first, inner.getInductionVar()));
    for (auto [position, original] : llvm::enumerate(carried)) {
      mapping.map(loop.getRegionIterArg(original),
                  inner.getRegionIterArg(position));
      carriedOut[original] = inner.getResult(position);
    }
    Value slot = getValueOrCreateCastToIndexLike(
        builder, loop.getLoc(), builder.getI32Type(), inner.getInductionVar());
    cloneMembers(stage, findMembersAndChecks(stage, isLast, yields), slot,
                 mapping);

    for (Value &value : yields)
      value = mapping.lookupOrDefault(value);
    for (Value tile : kept) {
      stacks[tile] = inner.getResult(yields.size());
      yields.push_back(push(mapping.lookup(tile),
                            inner.getRegionIterArg(yields.size()), slot));
    }
    scf::YieldOp::create(builder, yields);
  }

  void cloneMembers(unsigned stage, const DenseSet<Operation *> &members,
                    Value slot, IRMapping &mapping) {
    for (Operation &op : loop.getBody()->without_terminator()) {
      if (!members.contains(&op))
        continue;
      for (Value input : inputsOf(&op))
        if (!mapping.contains(input))
          mapping.map(input, pick(input, stage, slot));
      builder.clone(op, mapping)->walk([&](GlobalAccessOpInterface access) {
        if (isHandOverAccess(access))
          access->setOperand(access.getOffsets().getBeginOperandIndex(), slot);
      });
    }
  }

  SmallVector<Value> slotOffsets(Value stack, Value slot) {
    SmallVector<Value> offsets = builder.zeroOffsets(shapeOf(stack).size());
    offsets.front() = slot;
    return offsets;
  }

  Value push(Value tile, Value stack, Value slot) {
    Value layer =
        ReshapeOp::create(builder, tile.getLoc(), stackType(tile, 1), tile);
    return InsertOp::create(builder, tile.getLoc(), stack.getType(), layer,
                            stack, slotOffsets(stack, slot));
  }

  Value pick(Value tile, unsigned stage, Value slot) {
    bool isFromPrevious = isLate(stage) && previousStacks.contains(tile);
    Value stack = (isFromPrevious ? previousStacks : stacks).lookup(tile);
    Value layer = CopyOp::create(builder, tile.getLoc(), stackType(tile, 1),
                                 stack, slotOffsets(stack, slot));
    return ReshapeOp::create(builder, tile.getLoc(), tile.getType(), layer);
  }

  scf::ForOp loop;
  const StagePlan &plan;
  SetVector<Value> passed;
  int64_t depth;
  bool hasLateStages;
  MixBuilder builder;
  Type type;
  Index trips;
  Group thisGroup, previousGroup;
  /// The body's ops with assertions that no stage has taken yet.
  SetVector<Operation *> unchecked;
  SmallVector<Value> carriedIn, carriedOut;
  /// For each passed tile, its values in all the iterations of the group.
  DenseMap<Value, Value> stacks, previousStacks;
};

} // namespace

TW_PASS(mixed, PipelineCores, func::FuncOp function) {
  if (depth < 1 || depth > kMostSlots)
    return function.emitError("cv_depth must be from 1 to ")
           << kMostSlots << ", not " << depth.getValue();
  if (!isMixed(function))
    return success();

  // No loop that has a plan holds another, so all the plans stay valid.
  CorePrograms programs(function);
  SmallVector<std::pair<scf::ForOp, StagePlan>> plans;
  function.walk([&](scf::ForOp loop) {
    if (programs.bothNeed(loop.getOperation()))
      if (std::optional<StagePlan> plan = planStages(loop, programs))
        plans.emplace_back(loop, std::move(*plan));
  });

  int64_t room = Chip::of(function).capacity(Memory::UB) *
                 vectorCoresOf(function) / kWaitingShare;
  for (auto &[loop, plan] : plans) {
    SetVector<Value> passed = findPassedTiles(plan, loop);
    int64_t bytes = 1;
    for (Value tile : passed)
      bytes += bitsOf(tile) / 8;
    int64_t slots = std::min<int64_t>(depth, room / bytes);
    if (slots > 1)
      remarkDone(loop.getLoc(), "pipelined",
                 "the cube and vector cores have " + Twine(slots) +
                     " iterations of this loop in flight");
    else
      remarkDeclined(loop.getLoc(), "pipelined",
                     depth > 1 ? "UB has no room for the tiles that would wait"
                               : "cv_depth is 1");
    if (slots > 0)
      Pipeliner(loop, plan, std::move(passed), slots).run();
  }
  return success();
}
