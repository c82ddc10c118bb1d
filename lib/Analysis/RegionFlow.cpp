// Where the arguments and results of loops and branches come from.

#include "Analysis/RegionFlow.h"

#include "Support/Ops.h"

using namespace mlir;
using namespace tilewright;

static bool isFinished(Region &region) {
  return region.hasOneBlock() && region.front().mightHaveTerminator();
}

RegionFlow tilewright::flowThroughRegions(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = ownerOf(value);
  if (!op || !llvm::all_of(op->getRegions(), isFinished))
    return {{value}, {}};
  unsigned index = argument ? argument.getArgNumber()
                            : cast<OpResult>(value).getResultNumber();
  auto yielded = [&](Block *block) {
    return &block->getTerminator()->getOpOperand(index);
  };
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {{value},
            {yielded(branch.thenBlock()), yielded(branch.elseBlock())}};
  if (isa<scf::ExecuteRegionOp>(op))
    return {{value}, {yielded(&op->getRegion(0).front())}};
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {{value},
              {&op->getOpOperand(index), yielded(loop.getAfterBody())}};
    return {{loop.getAfterArguments()[index], op->getResult(index)},
            {&loop.getConditionOp().getArgsMutable()[index]}};
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || (loop.getUnsignedCmp() && value == loop.getInductionVar()))
    return {{value}, {}};
  if (value == loop.getInductionVar())
    return {{value},
            {&loop.getLowerBoundMutable(), &loop.getUpperBoundMutable(),
             &loop.getStepMutable()}};
  index -= argument ? 1 : 0;
  return {{loop.getRegionIterArg(index), op->getResult(index)},
          {&loop.getInitArgsMutable()[index], yielded(loop.getBody())}};
}

SmallVector<RegionFlow> tilewright::findCarried(Operation *op) {
  SmallVector<Value> values;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    llvm::append_range(values, loop.getBeforeArguments());
  llvm::append_range(values, op->getResults());
  SmallVector<RegionFlow> flows;
  for (Value value : values)
    if (RegionFlow flow = flowThroughRegions(value); !flow.sources.empty())
      flows.push_back(std::move(flow));
  return flows;
}

scf::ForOp tilewright::loopCountedBy(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}
