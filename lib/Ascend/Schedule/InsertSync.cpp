// Inserts the flags and barriers that order the pipes. Sync/Plan.h has the
// terms.

#include "Ascend/CallBuilder.h"
#include "Ascend/Schedule/Sync/Plan.h"
#include "Support/Ops.h"

#include <set>

#define GEN_PASS_DEF_INSERTSYNCPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

using namespace ascendc::sync;

bool touchesMemory(Region &region) {
  return llvm::any_of(region.getOps(), [](Operation &root) {
    return anyWithin(&root, [](Operation *op) {
      auto call = dyn_cast<ApiCall>(op);
      return call && (call.getPipe() != Pipe::S || !tensorsOf(op).empty());
    });
  });
}

/// Plans and emits the synchronisation of one core's code.
class Synchroniser {
public:
  Synchroniser(Block &body, const Core &core) : body(body), core(core) {}

  void run() {
    std::unique_ptr<BlockPlan> root =
        planBlock(body, Repeats::None, /*inLoop=*/false, /*endsDrained=*/false);
    SmallVector<Flag> tokens;
    for (auto [from, to] : pairs)
      for (int id :
           llvm::seq(assignEventIds(*root, from, to, core.eventIds(from, to))))
        tokens.push_back({from, to, -1, root->size(), 0, id});
    emit(*root);

    Location loc = body.getParentOp()->getLoc();
    auto start = OpBuilder::atBlockBegin(&body);
    OpBuilder end = builderAtEnd(body);
    for (const Flag &token : tokens) {
      emitFlag<SetFlagOp>(start, loc, token);
      emitFlag<WaitFlagOp>(end, loc, token);
    }
  }

private:
  std::unique_ptr<BlockPlan> planBlock(Block &block, Repeats repeats,
                                       bool inLoop, bool endsDrained) {
    auto plan = std::make_unique<BlockPlan>(&block, repeats);
    SmallVector<Barrier> fixed;
    for (Operation &op : block) {
      Node node = makeNode(&op, inLoop);
      if (node.accesses.empty() && !node.drains)
        continue;
      // A call on no pipe in particular may use them all.
      if (node.drains && !isa<PipeBarrierOp, SyncAllOp>(op))
        fixed.append(
            {{Pipe::ALL, plan->size()}, {Pipe::ALL, plan->size() + 1}});
      plan->nodes.push_back(std::move(node));
    }
    if (endsDrained)
      fixed.push_back({Pipe::ALL, plan->size()});

    auto choose = [&] {
      plan->flags.clear();
      plan->barriers = fixed;
      chooseFlags(*plan, findDependences(*plan, core), core);
      for (const Flag &flag : plan->flags)
        pairs.insert({flag.from, flag.to});
    };
    choose();
    if (sinkIntoBranches(*plan))
      choose();
    return plan;
  }

  Node makeNode(Operation *op, bool inLoop) {
    Node node{.op = op, .accesses = {}, .blocks = {}};
    if (auto call = dyn_cast<ApiCall>(op)) {
      node.drains = call.getPipe() == Pipe::ALL;
      if (!node.drains)
        node.accesses = accessesOf(call, core);
    } else if (!isa<CoreRegionOp>(op)) {
      planRegions(node, inLoop);
    }
    for (const Access &access : node.accesses)
      node.pipes |= setOf(access.pipe);
    return node;
  }

  void planRegions(Node &node, bool inLoop) {
    Operation *op = node.op;
    SmallVector<Block *, 2> blocks;
    for (Region &region : op->getRegions())
      if (!region.empty() && (!isLoop(op) || touchesMemory(region)))
        blocks.push_back(&region.front());
    // A flag cannot link the two regions of a `while`, which run unequal times.
    bool drains = isLoop(op) && blocks.size() > 1;
    Repeats repeats = inLoop ? Repeats::OwnBuffers : Repeats::None;
    if (isLoop(op))
      repeats = op->hasAttr(kIndependentAttrName) ? Repeats::OwnBuffers
                                                  : Repeats::All;
    for (Block *block : blocks) {
      node.blocks.push_back(planBlock(*block, drains ? Repeats::None : repeats,
                                      inLoop || isLoop(op), drains));
      summarize(*node.blocks.back(), node.accesses);
    }
    if (node.accesses.empty())
      for (auto &plan : node.blocks)
        emit(*plan);
  }

  static OpBuilder builderAtEnd(Block &block) {
    return block.mightHaveTerminator() ? OpBuilder::atBlockTerminator(&block)
                                       : OpBuilder::atBlockEnd(&block);
  }

  template <typename FlagOp>
  static void emitFlag(OpBuilder &builder, Location loc, const Flag &flag) {
    Value turn =
        flag.ids > 1 ? rotationOf(builder.getBlock(), flag.ids) : Value();
    FlagOp::create(builder, loc, flag.from, flag.to, flag.id, turn, flag.ids);
  }

  /// Between two nodes come the sets, the waits, and then the barriers.
  static void emit(BlockPlan &plan) {
    auto before = [&](int node) {
      return node == plan.size() ? builderAtEnd(*plan.block)
                                 : OpBuilder(plan.nodes[node].op);
    };
    auto locOf = [&](int node) {
      return plan.nodes.empty()
                 ? plan.block->getParentOp()->getLoc()
                 : plan.nodes[std::clamp(node, 0, plan.size() - 1)]
                       .op->getLoc();
    };
    for (const Flag &flag : plan.flags) {
      OpBuilder builder = before(0);
      if (flag.setAfter >= 0)
        builder.setInsertionPointAfter(plan.nodes[flag.setAfter].op);
      emitFlag<SetFlagOp>(builder, locOf(flag.setAfter), flag);
    }
    for (const Flag &flag : plan.flags) {
      OpBuilder builder = before(flag.waitBefore);
      emitFlag<WaitFlagOp>(builder, locOf(flag.waitBefore), flag);
    }
    for (Barrier barrier : plan.barriers) {
      OpBuilder builder = before(barrier.before);
      PipeBarrierOp::create(builder, locOf(barrier.before), barrier.pipe);
    }
    for (Node &node : plan.nodes)
      for (auto &inner : node.blocks)
        emit(*inner);
  }

  Block &body;
  const Core &core;
  /// The pairs of pipes that have flags.
  std::set<std::pair<Pipe, Pipe>> pairs;
};

Core describeCore(Operation *owner) {
  auto region = dyn_cast<CoreRegionOp>(owner);
  bool isCube =
      region ? region.getKind() == CoreKind::Cube : allocatesOnCube(owner);
  Core core{Chip::of(owner), isCube, 0};
  owner->walk([&](Operation *op) {
    if (std::optional<Pipe> pipe = pipeOfMode(op, core.isCube))
      core.modalPipes |= setOf(*pipe);
  });
  return core;
}

/// Refuses what the pass would get wrong.
LogicalResult checkInput(func::FuncOp function) {
  SmallVector<CoreRegionOp> cores(function.getOps<CoreRegionOp>());
  return tryEach(function, [&](Operation *op) -> LogicalResult {
    if (llvm::any_of(op->getRegions(), [](Region &region) {
          return llvm::hasNItemsOrMore(region, 2);
        }))
      return op->emitError("cannot synchronise unstructured control flow");
    if (isa<SetFlagOp, WaitFlagOp>(op))
      return op->emitError("the function is already synchronised");
    if (auto buffer = dyn_cast<LocalTensorAutoOp>(op);
        buffer && !buffer.getAddress())
      return op->emitError(
          "a buffer has no address; run ascendc-plan-memory first");
    if (auto core = dyn_cast<CoreRegionOp>(op)) {
      auto first = llvm::find_if(cores, [&](CoreRegionOp other) {
        return other.getKind() == core.getKind();
      });
      if (first == cores.end() || *first != core)
        return op->emitError("a kernel has one region for each kind of core, "
                             "at its top level");
    }
    if (!cores.empty() && isa<ApiCall>(op) &&
        !op->getParentOfType<CoreRegionOp>() && !tensorsOf(op).empty())
      return op->emitError("in a mixed kernel, only a core region may touch "
                           "memory");
    return success();
  });
}

} // namespace

TW_PASS(ascendc, InsertSyncPass, func::FuncOp function) {
  if (function.isExternal())
    return success();
  if (failed(checkInput(function)))
    return failure();
  SmallVector<Operation *> owners;
  llvm::append_range(owners, function.getOps<CoreRegionOp>());
  if (owners.empty())
    owners.push_back(function);
  for (Operation *owner : owners)
    Synchroniser(owner->getRegion(0).front(), describeCore(owner)).run();
  return success();
}
