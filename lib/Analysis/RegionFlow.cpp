// Where the arguments and results of loops and branches come from.

#include "Analysis/RegionFlow.h"

using namespace mlir;
using namespace tilewright;

static bool isFinished(Region &region) {
  return region.hasOneBlock() && region.front().mightHaveTerminator();
}

RegionFlow tilewright::flowThroughRegions(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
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
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {{value},
              {&op->getOpOperand(index), yielded(loop.getAfterBody())}};
    return {{loop.getAfterArguments()[index], op->getResult(index)},
            {&loop.getConditionOp().getArgsMutable()[index]}};
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || loop.getUnsignedCmp())
    return {{value}, {}};
  if (value == loop.getInductionVar())
    return {{value},
            {&loop.getLowerBoundMutable(), &loop.getUpperBoundMutable(),
             &loop.getStepMutable()}};
  index -= argument ? 1 : 0;
  return {{loop.getRegionIterArg(index), op->getResult(index)},
          {&loop.getInitArgsMutable()[index], yielded(loop.getBody())}};
}

scf::ForOp tilewright::loopCountedBy(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}
