// Turns a call into the address ranges that it reads and writes.

#include "Ascend/Schedule/Sync/Plan.h"

#include "Dialect/AscendC/CubeOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::ascendc::sync;

namespace {

/// Each memory gets a range of this size, and the modes one after them.
constexpr int64_t kMemorySpan = int64_t(1) << 32;
constexpr int64_t kModes = int64_t(Memory::Auto) * kMemorySpan;

/// The cube unit orders products into one accumulator from this many fractals.
constexpr uint64_t kSelfOrderedFractals = 10;

bool ordersItself(ApiCall call, bool isWrite) {
  if (!isWrite)
    return false;
  // The loads of one L0 tile fill disjoint fractals, though their bounds
  // overlap.
  if (call.getPipe() == Pipe::MTE1)
    return true;
  auto product = dyn_cast<MmadOp>(call.getOperation());
  return product &&
         (product.getM() / kFractalRows) * (product.getN() / kFractalRows) >=
             kSelfOrderedFractals;
}

void locate(Access &access, Value tensor) {
  View view = traceView(tensor);
  int64_t memory = int64_t(bufferType(tensor).getMemory()) * kMemorySpan;
  access.buffer = view.slot ? view.slot.getResult() : view.root;
  LocalTensorAutoOp allocation = view.allocation();
  if (!allocation) {
    access.begin = memory;
    access.end = memory + kMemorySpan;
    return;
  }
  int64_t address = memory + allocation.getAddress().value_or(0);
  access.slotPitch = allocation.getSlotPitch();
  if (view.slot) {
    Value index = view.slot.getIndex();
    if (std::optional<int64_t> slot = getConstantIntValue(index)) {
      address += *slot * access.slotPitch;
    } else {
      access.slots = allocation.getSlots();
      access.slotIndex = index;
    }
  }
  access.begin = address + view.begin;
  access.end = address + view.end;
}

Access modeAccess(Pipe pipe, bool isSwitch) {
  int64_t address = kModes + int64_t(pipe);
  return {.pipe = pipe,
          .isWrite = isSwitch,
          .begin = address,
          .end = address + 1,
          .isModeSwitch = isSwitch};
}

} // namespace

std::optional<Pipe> sync::pipeOfMode(Operation *op, bool onCubeCore) {
  if (isa<SetAtomicAddOp, SetAtomicMaxOp, SetAtomicMinOp, SetAtomicNoneOp>(op))
    return onCubeCore ? Pipe::FIX : Pipe::MTE3;
  if (isa<SetHF32ModeOp>(op))
    return Pipe::M;
  return std::nullopt;
}

SmallVector<Access, 0> sync::accessesOf(ApiCall call, const Core &core) {
  if (std::optional<Pipe> pipe = pipeOfMode(call, core.isCube))
    return {modeAccess(*pipe, /*isSwitch=*/true)};
  SmallVector<Access, 0> accesses;
  for (auto [tensor, isWrite] : tensorsOf(call)) {
    Access access{.pipe = call.getPipe(),
                  .isWrite = isWrite,
                  .ordersItself = ordersItself(call, isWrite)};
    if (isa<GlobalTensorType>(tensor.getType()))
      access.global = tensor;
    else
      locate(access, tensor);
    accesses.push_back(access);
  }
  if (!accesses.empty() && (core.modalPipes & setOf(call.getPipe())))
    accesses.push_back(modeAccess(call.getPipe(), /*isSwitch=*/false));
  return accesses;
}

bool BlockPlan::owns(const Access &access) const {
  if (!access.buffer)
    return false;
  auto slot = access.buffer.getDefiningOp<SlotOp>();
  return defines(slot ? slot.getSource() : access.buffer);
}

bool BlockPlan::alternates(const Access &access) const {
  auto loop = dyn_cast<scf::ForOp>(block->getParentOp());
  auto choice =
      access.slotIndex ? access.slotIndex.getDefiningOp<FreeSlotOp>() : nullptr;
  return loop && choice && llvm::any_of(choice.getTaken(), [&](Value taken) {
           auto carried = dyn_cast<BlockArgument>(taken);
           return carried && carried.getOwner() == block &&
                  carried.getArgNumber() > 0 &&
                  loop.getTiedLoopYieldedValue(carried)->get() == choice;
         });
}
