// What some ops need through values and control flow, and erasing the rest.

#include "Transforms/Needs.h"

#include "Analysis/RegionFlow.h"
#include "Support/Ops.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tilewright {

SetVector<Value> inputsOf(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  inputs.remove_if(
      [&](Value value) { return value.getParentBlock() != op->getBlock(); });
  return inputs;
}

SmallVector<Value> consumedBy(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  SmallVector<Value> consumed = op->getOperands();
  if (findCarried(op).empty())
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (block.mightHaveTerminator())
          llvm::append_range(consumed, block.getTerminator()->getOperands());
  return consumed;
}

SmallVector<Value> carriedWith(Value value) {
  SmallVector<Value> found;
  for (const RegionFlow &flow : findCarried(ownerOf(value))) {
    if (!llvm::is_contained(flow.values, value))
      continue;
    found.append(flow.values);
    for (OpOperand *source : flow.sources)
      found.push_back(source->get());
  }
  return found;
}

Operation *addResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(),
                       op->getAttrDictionary().getValue());
  state.addTypes(types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wider = OpBuilder(op).create(state);
  replace(op, wider->getResults().drop_back(types.size()));
  return wider;
}

void stopCarrying(Operation *op, function_ref<bool(Value)> isDropped) {
  SmallVector<RegionFlow> flows = findCarried(op);
  BitVector results(op->getNumResults());
  // From the back, since erasing an operand moves those behind it.
  for (RegionFlow &flow : llvm::reverse(flows)) {
    if (!isDropped(flow.values.front()))
      continue;
    for (OpOperand *source : flow.sources)
      source->getOwner()->eraseOperand(source->getOperandNumber());
    for (Value value : flow.values) {
      value.dropAllUses();
      if (auto argument = dyn_cast<BlockArgument>(value))
        argument.getOwner()->eraseArgument(argument.getArgNumber());
      else
        results.set(cast<OpResult>(value).getResultNumber());
    }
  }
  if (results.any())
    IRRewriter(op).eraseOpResults(op, results);
}

void Needs::add(Operation *op) {
  for (; !isa<func::FuncOp>(op) && ops.insert(op).second;
       op = op->getParentOp())
    addValues(consumedBy(op));
}

void Needs::addValues(ArrayRef<Value> more) {
  for (Value value : more)
    if (values.insert(value).second)
      pending.push_back(value);
}

void Needs::close(function_ref<bool(Value)> isFollowed) {
  while (!pending.empty())
    if (Value value = pending.pop_back_val(); isFollowed(value)) {
      add(ownerOf(value));
      addValues(carriedWith(value));
    }
}

void Needs::eraseRest(func::FuncOp function) const {
  function.getBody().walk([&](Operation *op) {
    if (needs(op)) {
      stopCarrying(op, [&](Value value) { return !needs(value); });
    } else if (!op->hasTrait<OpTrait::IsTerminator>()) {
      op->dropAllUses();
      op->erase();
    }
  });
}

} // namespace tilewright
