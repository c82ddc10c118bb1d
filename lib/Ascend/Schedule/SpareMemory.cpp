// Lets an optimisation spend memory, but never so much that a kernel overflows.

#include "Ascend/Schedule/SpareMemory.h"

#include "Ascend/Schedule/InPlace.h"
#include "Ascend/Schedule/MemoryPlan.h"
#include "Ascend/Schedule/Slots.h"
#include "Target/Chip.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

void Checkpoint::undoOverflow() {
  if (!llvm::all_of(measureMemory(function),
                    [](const MemoryDemand &demand) { return demand.fits(); }))
    function.getBody().takeBody(original->getBody());
}

SpareMemory::SpareMemory(func::FuncOp function) {
  // A copy needs a module of its own to name the chip.
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  (*module)->setAttr(kArchAttrName,
                     StringAttr::get(function.getContext(),
                                     Chip::of(function).attributeValue()));
  func::FuncOp trial = function.clone();
  module->push_back(trial);
  computeInPlace(trial);
  assignSlots(trial, /*multiBuffer=*/true);
  for (const MemoryDemand &demand : measureMemory(trial))
    spare[size_t(demand.memory)] = demand.capacity - demand.bytesWithSlots;
}

bool SpareMemory::take(Memory memory, int64_t bytes) {
  if (bytes > 0 && bytes > spare[size_t(memory)])
    return false;
  spare[size_t(memory)] -= bytes;
  return true;
}
