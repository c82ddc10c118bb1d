// Divides the body of a mixed loop into stages.
//
// The nodes are the body's ops and its carried values. An edge says that its
// head may not run in an earlier stage than its tail; a dependence on an
// earlier iteration is an edge like any other. Cube stages get even numbers and
// vector stages odd ones, and each node takes the first that its edges allow.
// A cycle through both kinds of core never settles.

#include "Ascend/Mixed/Stages.h"

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/HandOver.h"
#include "Support/Ops.h"

#include <deque>

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::mixed {

std::optional<unsigned> StagePlan::stageOf(Value value) const {
  if (auto found = stageOfCarried.find(value); found != stageOfCarried.end())
    return found->second;
  auto found = stageOfOp.find(value.getDefiningOp());
  return found == stageOfOp.end() ? std::optional<unsigned>() : found->second;
}

namespace {

/// Whether a stage can keep `value`, for each iteration, for a later stage.
bool canPassOn(Value value) {
  return isTileIn(value, Memory::UB) &&
         !getElementTypeOrSelf(value).isInteger(1);
}

bool isPlainLoad(Operation *op) {
  auto access = dyn_cast<Access>(op);
  return access && !access.writesGlobal() && !isHandOverAccess(op);
}

bool mustRunOnce(Operation *op) {
  return op->getNumRegions() == 0 && !isMemoryEffectFree(op) &&
         !isa<AssertOp>(op) && !isPlainLoad(op);
}

class Planner {
public:
  Planner(scf::ForOp loop, const CorePrograms &programs)
      : loop(loop), programs(programs) {}

  std::optional<StagePlan> run() {
    addNodes();
    if (!addHandOverEdges())
      return std::nullopt;
    addMemoryEdges();
    pinDependentNodes();
    if (!assignCores())
      return std::nullopt;
    addValueEdges();
    if (!settle())
      return std::nullopt;
    delayExpandingOps();
    return toPlan();
  }

private:
  struct Node {
    Operation *op;
    Value carried;
    SetVector<Value> inputs;
    /// Whether it runs in one stage only.
    bool isPinned;
    unsigned stage = 0;
  };

  void addNodes() {
    for (Operation &op : loop.getBody()->without_terminator())
      nodeOfOp[&op] = &nodes.emplace_back(
          Node{&op, {}, inputsOf(&op), anyWithin(&op, mustRunOnce)});
    for (auto [carried, next] :
         llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
      Node &node =
          nodes.emplace_back(Node{nullptr, carried, {}, isTile(carried)});
      node.inputs.insert(next);
      nodeOfCarried[carried] = &node;
    }
  }

  Node *producerOf(Value value) {
    Operation *op = value.getDefiningOp();
    return op ? nodeOfOp.lookup(op) : nodeOfCarried.lookup(value);
  }

  /// The node of the body's op around `op`, or null.
  Node *nodeAround(Operation *op) {
    return nodeOfOp.lookup(loop.getBody()->findAncestorOpInBlock(*op));
  }

  void order(Node &first, Node &second) {
    first.isPinned = second.isPinned = true;
    edges.emplace_back(&first, &second);
  }
  void tie(Node &a, Node &b) {
    order(a, b);
    order(b, a);
  }

  bool addHandOverEdges() {
    std::vector<HandOver> handOvers = HandOver::collect(loop);
    for (const HandOver &handOver : handOvers) {
      if (handOver.stores.size() != 1 || handOver.loads.size() != 1)
        return false;
      order(*nodeAround(handOver.stores[0]), *nodeAround(handOver.loads[0]));
    }
    lastStage = 2 * handOvers.size() + 3;
    return !handOvers.empty();
  }

  void addMemoryEdges() {
    SmallVector<Access> accesses = collect<Access>(loop);
    llvm::erase_if(accesses, isHandOverAccess);
    for (auto [index, first] : llvm::enumerate(accesses))
      for (Access second : ArrayRef(accesses).drop_front(index + 1)) {
        if (mayConflict(first, second) || mayConflict(first, second, loop))
          order(*nodeAround(first), *nodeAround(second));
        if (mayConflict(second, first, loop))
          order(*nodeAround(second), *nodeAround(first));
      }

    // The users of one accumulator share a stage, as do all the prints.
    DenseMap<Value, Node *> lastUser;
    auto join = [&](Value state, Operation *user) {
      Node *node = nodeAround(user);
      if (Node *last = std::exchange(lastUser[state], node))
        tie(*last, *node);
    };
    loop.getBody()->walk([&](Operation *op) {
      if (isa<PrintOp, DumpTensorOp>(op))
        join(loop.getInductionVar(), op);
      if (nodeAround(op))
        for (Value operand : op->getOperands())
          if (operand.getDefiningOp<AccumulatorOp>())
            join(operand, op);
    });
  }

  void pinDependentNodes() {
    for (bool changed = true; std::exchange(changed, false);)
      for (Node &node : nodes)
        if (!node.isPinned && llvm::any_of(node.inputs, [&](Value input) {
              return producerOf(input) && producerOf(input)->isPinned;
            }))
          changed = node.isPinned = true;
  }

  bool assignCores() {
    for (Node &node : nodes) {
      if (!node.isPinned) {
        // Repeating it in a stage must not bring in the other core's tiles.
        if (node.op && programs.bothNeed(node.op) &&
            anyWithin(node.op, [](Operation *op) {
              return fixedCoreOf(op).has_value();
            }))
          return false;
        continue;
      }
      std::optional<CoreKind> core = node.op
                                         ? programs.onlyCoreOf(node.op)
                                         : programs.onlyCoreOf(node.carried);
      if (!core)
        return false;
      node.stage = core == CoreKind::Vector;
    }
    return true;
  }

  void addValueEdges() {
    for (Node &node : nodes)
      for (Value input : node.inputs) {
        Node *producer = producerOf(input);
        if (!producer || !producer->isPinned)
          continue;
        order(*producer, node);
        if (node.carried || !canPassOn(input))
          order(node, *producer);
      }
  }

  bool settle() {
    for (bool changed = true; std::exchange(changed, false);)
      for (auto [first, second] : edges)
        while (second->stage < first->stage) {
          second->stage += 2;
          changed = true;
          if (second->stage > lastStage)
            return false;
        }
    return true;
  }

  /// A broadcast, say, waits for its users, so that less is passed on.
  void delayExpandingOps() {
    for (Node &node : llvm::reverse(nodes)) {
      if (!node.isPinned || !node.op || !isMemoryEffectFree(node.op) ||
          node.op->getNumResults() != 1 || !canPassOn(node.op->getResult(0)))
        continue;
      int64_t saved = bitsOf(node.op->getResult(0));
      for (Value input : node.inputs)
        if (Node *producer = producerOf(input); producer && producer->isPinned)
          saved = canPassOn(input) ? saved - bitsOf(input) : 0;
      unsigned firstUser = lastStage + 1;
      for (auto [first, second] : edges)
        if (first == &node)
          firstUser = std::min(firstUser, second->stage);
      if (saved > 0 && firstUser <= lastStage)
        node.stage = firstUser;
    }
  }

  StagePlan toPlan() {
    std::map<unsigned, unsigned> positions;
    for (const Node &node : nodes)
      if (node.isPinned)
        positions.try_emplace(node.stage);
    StagePlan plan;
    for (auto &[stage, position] : positions) {
      position = plan.cores.size();
      plan.cores.push_back(stage % 2 ? CoreKind::Vector : CoreKind::Cube);
    }
    for (const Node &node : nodes) {
      if (node.isPinned && node.op)
        plan.stageOfOp[node.op] = positions[node.stage];
      else if (node.isPinned)
        plan.stageOfCarried[node.carried] = positions[node.stage];
    }
    return plan;
  }

  scf::ForOp loop;
  const CorePrograms &programs;
  std::deque<Node> nodes;
  DenseMap<Operation *, Node *> nodeOfOp;
  DenseMap<Value, Node *> nodeOfCarried;
  SmallVector<std::pair<Node *, Node *>> edges;
  unsigned lastStage = 0;
};

} // namespace

std::optional<StagePlan> planStages(scf::ForOp loop,
                                    const CorePrograms &programs) {
  return Planner(loop, programs).run();
}

} // namespace tilewright::mixed
