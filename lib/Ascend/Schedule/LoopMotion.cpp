// What the passes that move calls out of an iteration share.

#include "Ascend/Schedule/LoopMotion.h"

#include "Dialect/AscendC/CubeOps.h"
#include "Transforms/Needs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

Effects::Effects(Operation *op) {
  op->walk([&](Operation *nested) {
    auto call = dyn_cast<ApiCall>(nested);
    bool touches = false;
    if (call)
      for (auto [tensor, isWrite] : tensorsOf(call)) {
        touches = true;
        if (isa<GlobalTensorType>(tensor.getType()))
          (isWrite ? stores : loads).push_back(windowOf(tensor));
        else if (Value root = traceView(tensor).root;
                 !op->isAncestor(root.getParentBlock()->getParentOp()))
          (isWrite ? writes : reads).insert(root);
      }
    if (touches)
      pipes |= setOf(call.getPipe());
    else if (!isa<scf::ForOp, scf::IfOp, LocalTensorAutoOp, AssertOp>(nested))
      isOpaque |= !isMemoryEffectFree(nested);
    isOpaque |=
        isa<DumpTensorOp>(nested) || (call && call.getPipe() == Pipe::ALL);
    meetsOtherCores |= isa<CrossCoreWaitFlagOp, CrossCoreSetFlagOp>(nested) ||
                       (call && call.getPipe() == Pipe::ALL);
    stallsIssue |= isa<LocalTensorGetValueOp>(nested);
  });
  for (const asctile::GlobalWindow &store : stores)
    storedPointers.insert(store.pointer);
}

bool Effects::mayWriteArrayOf(const asctile::GlobalWindow &window) const {
  return llvm::any_of(storedPointers, [&](Value pointer) {
    return asctile::mayShareArray(pointer, window.pointer);
  });
}

Producers::Producers(scf::ForOp loop, Motion motion,
                     function_ref<bool(const Effects &)> accepts)
    : body(loop.getBody()), motion(motion) {
  for (Operation &op : body->without_terminator()) {
    if (isa<LocalTensorAutoOp>(op) || isPure(&op)) {
      movable.insert(&op);
      continue;
    }
    const Effects &own = effects.try_emplace(&op, &op).first->second;
    written.insert_range(own.writes);
    if (accepts(own) && op.getNumResults() == 0 && !own.isOpaque &&
        !own.writes.empty() && own.stores.empty())
      movable.insert(&op);
  }
  settle();
}

SmallVector<Operation *> Producers::usersOf(Value buffer) const {
  return llvm::map_to_vector(usesOf(buffer), [&](OpOperand *use) {
    return body->findAncestorOpInBlock(*use->getOwner());
  });
}

bool Producers::hasMovableOperands(Operation *op) const {
  return llvm::all_of(inputsOf(op), [&](Value value) {
    Operation *producer = value.getDefiningOp();
    return producer ? movable.contains(producer)
                    : motion == Motion::OneIteration &&
                          value == body->getArgument(0);
  });
}

bool Producers::isMovable(Operation *op) const {
  if (auto buffer = dyn_cast<LocalTensorAutoOp>(op)) {
    // It must be finished before anything that stays reads it.
    Operation *lastWriter = nullptr, *firstStaying = nullptr;
    for (Operation *user : usersOf(buffer)) {
      auto found = effects.find(user);
      if (found == effects.end())
        return false;
      if (found->second.writes.contains(buffer) &&
          (motion == Motion::OutOfLoop || movable.contains(user)) &&
          (!lastWriter || lastWriter->isBeforeInBlock(user)))
        lastWriter = user;
      if (!movable.contains(user) &&
          (!firstStaying || user->isBeforeInBlock(firstStaying)))
        firstStaying = user;
    }
    return lastWriter && buffer.getSlots() == 1 &&
           (!firstStaying || lastWriter->isBeforeInBlock(firstStaying));
  }
  if (!hasMovableOperands(op))
    return false;
  auto found = effects.find(op);
  if (found == effects.end())
    return true;
  auto isOwn = [&](Value root) {
    return movable.contains(root.getDefiningOp());
  };
  auto isSteady = [&](Value root) {
    // The other core of a mixed kernel may write what is allocated outside.
    auto buffer = root.getDefiningOp<LocalTensorAutoOp>();
    return isOwn(root) ||
           (buffer && buffer->getBlock() != body && !written.contains(root) &&
            buffer->getParentOfType<CoreRegionOp>() ==
                op->getParentOfType<CoreRegionOp>());
  };
  return llvm::all_of(found->second.writes, isOwn) &&
         llvm::all_of(found->second.reads, isSteady);
}

void Producers::settle() {
  for (bool changed = true; std::exchange(changed, false);)
    for (Operation &op : body->without_terminator()) {
      if (movable.contains(&op) && !isMovable(&op))
        changed = movable.erase(&op);
      // Its buffers stay with it at once, so one sweep settles a whole chain.
      auto found = effects.find(&op);
      if (motion == Motion::OutOfLoop && found != effects.end() &&
          !movable.contains(&op))
        for (Value buffer : found->second.writes)
          changed |= movable.erase(buffer.getDefiningOp());
    }
}

void Producers::exclude(LocalTensorAutoOp result) {
  movable.erase(result);
  settle();
}

SmallVector<LocalTensorAutoOp> Producers::results() const {
  return llvm::filter_to_vector(
      body->getOps<LocalTensorAutoOp>(), [&](LocalTensorAutoOp buffer) {
        return movable.contains(buffer) &&
               !llvm::all_of(usersOf(buffer), [&](Operation *user) {
                 return movable.contains(user);
               });
      });
}

SmallVector<Operation *> Producers::ops() const {
  DenseSet<Operation *> needed;
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::reverse(body->without_terminator())) {
    if (!movable.contains(&op) ||
        !(effects.contains(&op) || needed.contains(&op)))
      continue;
    ops.push_back(&op);
    for (Value input : inputsOf(&op))
      needed.insert(input.getDefiningOp());
  }
  std::reverse(ops.begin(), ops.end());
  return ops;
}

void ascendc::enterIfLoopRuns(OpBuilder &builder, scf::ForOp loop) {
  Value runs = builder.createOrFold<arith::CmpIOp>(
      loop.getLoc(),
      loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                            : arith::CmpIPredicate::slt,
      loop.getLowerBound(), loop.getUpperBound());
  if (!matchPattern(runs, m_One()))
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, loop.getLoc(), runs).thenBlock());
}
