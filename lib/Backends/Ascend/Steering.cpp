// Whether a kernel's time can be modelled without its arithmetic.

#include "Backends/Ascend/AscendExecutable.h"

#include "Dialect/AscTile/Tiles.h"
#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

/// Whether `tensor` is surely part of an array that the kernel never changes.
static bool isInput(Value tensor, func::FuncOp kernel,
                    ArrayRef<Parameter> parameters) {
  while (Operation *view = tensor.getDefiningOp()) {
    if (view->getNumOperands() == 0 || view->getNumRegions() > 0 ||
        isa<arith::SelectOp>(view))
      return false;
    tensor = view->getOperand(0);
  }
  unsigned index = cast<BlockArgument>(tensor).getArgNumber();
  return tensor.getParentBlock() == &kernel.front() &&
         index < parameters.size() && !parameters[index].isWritten &&
         kernel.getArgAttr(index, asctile::kNoAlias);
}

bool tilewright::isSteeredByData(func::FuncOp kernel,
                                 ArrayRef<Parameter> parameters) {
  SetVector<Value> data;
  RegionBranchSuccessorMapping forwarded;
  kernel.walk([&](Operation *op) {
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
      branch.getSuccessorOperandInputMapping(forwarded);
    if (isa<LocalTensorGetValueOp, ScalarAtomicOp>(op) ||
        (isa<GlobalTensorGetValueOp>(op) &&
         !isInput(op->getOperand(0), kernel, parameters)))
      data.insert(op->getResult(0));
  });
  for (size_t next = 0; next < data.size(); ++next) {
    Value value = data[next];
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      bool isStored =
          isa<LocalTensorSetValueOp, GlobalTensorSetValueOp>(user) &&
          &use == &user->getOpOperands().back();
      if (forwarded.contains(&use))
        data.insert_range(forwarded.at(&use));
      else if (isPure(user) && user->getNumRegions() == 0 &&
               user->getNumResults() == 1 &&
               user->getResult(0).getType().isIntOrIndexOrFloat())
        data.insert(user->getResult(0));
      else if (!isStored && !value.getType().isFloat())
        return true;
    }
  }
  return false;
}
