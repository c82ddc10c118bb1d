// Moves synchronisation into the branches that need it.
//
// A flag around a branch is paid by every iteration, those that skip the branch
// too. That matters for the code of partial tiles, which seldom runs: were the
// load of each tile to wait for a fill that only the last one needs, it would
// wait for all earlier vector work, and nothing would overlap.

#include "Ascend/Schedule/Sync/Plan.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::ascendc::sync;

namespace {

/// Data flows from lower stages to higher ones.
int stageOf(Pipe pipe) {
  switch (pipe) {
  case Pipe::MTE2:
    return 0;
  case Pipe::MTE1:
    return 1;
  case Pipe::MTE3:
  case Pipe::FIX:
    return 3;
  default:
    return 2;
  }
}

bool isBranch(const Node &node) { return isa<scf::IfOp>(node.op); }

/// The nodes of `plan` that have an access which `isOpen` accepts.
Interval findNodes(const BlockPlan &plan,
                   function_ref<bool(const Access &)> isOpen) {
  Interval nodes;
  for (auto [index, node] : llvm::enumerate(plan.nodes))
    if (llvm::any_of(node.accesses, isOpen))
      nodes.cover({int(index), int(index)});
  return nodes;
}

void order(BlockPlan &plan, Pipe from, Pipe to, int after, int before) {
  if (from == to)
    plan.barriers.push_back({to, before});
  else
    plan.flags.push_back({from, to, after, before});
}

/// Orders each branch's work on `from` before what `to` does after it.
void close(Node &branch, Pipe from, Pipe to) {
  auto isOpen = [&](const Access &access) {
    return access.pipe == from && !(access.doneBefore & setOf(to));
  };
  for (auto &plan : branch.blocks) {
    Interval nodes = findNodes(*plan, isOpen);
    if (nodes.first == nodes.last && isBranch(plan->nodes[nodes.last]))
      close(plan->nodes[nodes.last], from, to);
    else if (!nodes.isEmpty())
      order(*plan, from, to, nodes.last, plan->size());
  }
  for (Access &access : branch.accesses)
    if (access.pipe == from)
      access.doneBefore |= setOf(to);
}

/// Orders the work on `from` before a branch ahead of the branch's on `to`.
void open(Node &branch, Pipe from, Pipe to) {
  auto isOpen = [&](const Access &access) {
    return access.pipe == to && !(access.startsAfter & setOf(from));
  };
  for (auto &plan : branch.blocks) {
    Interval nodes = findNodes(*plan, isOpen);
    if (nodes.isEmpty())
      continue;
    // Deeper down, the set would also wait for this block's own work.
    bool isFirst = llvm::none_of(
        ArrayRef(plan->nodes).take_front(nodes.first),
        [&](const Node &node) { return node.pipes & setOf(from); });
    if (isFirst && nodes.first == nodes.last &&
        isBranch(plan->nodes[nodes.first]))
      open(plan->nodes[nodes.first], from, to);
    else
      order(*plan, from, to, -1, from == to ? 0 : nodes.first);
  }
  for (Access &access : branch.accesses)
    if (access.pipe == to)
      access.startsAfter |= setOf(from);
}

/// Whether no node strictly between these two uses `pipe`.
bool isIdle(const BlockPlan &plan, Pipe pipe, int after, int before) {
  return llvm::none_of(
      ArrayRef(plan.nodes).slice(after + 1, before - after - 1),
      [&](const Node &node) { return node.pipes & setOf(pipe); });
}

bool sink(BlockPlan &plan, const Flag &flag) {
  Node &source = plan.nodes[flag.setAfter],
       &target = plan.nodes[flag.waitBefore];
  // Nothing is issued while the scalar pipe waits.
  if (flag.to == Pipe::S) {
    if (isBranch(target))
      open(target, flag.from, flag.to);
    return isBranch(target);
  }
  // A flag along the flow of data waits for what is needed anyway.
  if (stageOf(flag.from) <= stageOf(flag.to) || flag.distance > 1 ||
      &source == &target)
    return false;
  // Such a branch is a pipeline of its own, which only shares memory with ours.
  auto hasBothPipes = [&](const Node &node) {
    return isBranch(node) && (node.pipes & setOf(flag.from)) &&
           (node.pipes & setOf(flag.to));
  };
  if (hasBothPipes(source) ||
      (isBranch(source) && flag.distance == 0 &&
       isIdle(plan, flag.to, flag.setAfter, flag.waitBefore))) {
    close(source, flag.from, flag.to);
    return true;
  }
  if (hasBothPipes(target))
    open(target, flag.from, flag.to);
  return hasBothPipes(target);
}

bool sink(BlockPlan &plan, Barrier barrier) {
  // The vector pipe has barriers all along, and each serves many calls.
  if (barrier.pipe == Pipe::ALL || barrier.pipe == Pipe::V)
    return false;
  if (barrier.source >= 0 && isBranch(plan.nodes[barrier.source]) &&
      isIdle(plan, barrier.pipe, barrier.source, barrier.before)) {
    close(plan.nodes[barrier.source], barrier.pipe, barrier.pipe);
    return true;
  }
  Node &target = plan.nodes[barrier.before];
  if (isBranch(target))
    open(target, barrier.pipe, barrier.pipe);
  return isBranch(target);
}

} // namespace

bool sync::sinkIntoBranches(BlockPlan &plan) {
  bool changed = false;
  for (const Flag &flag : plan.flags)
    changed |= sink(plan, flag);
  for (Barrier barrier : plan.barriers)
    changed |= sink(plan, barrier);
  return changed;
}
