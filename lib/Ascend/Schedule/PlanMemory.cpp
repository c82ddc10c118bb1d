// Gives each allocation an address.

#include "Ascend/Kernel.h"
#include "Ascend/Schedule/CarriedTiles.h"
#include "Ascend/Schedule/Planner.h"
#include "Support/Ops.h"
#include "Support/Remarks.h"

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// On a planned function: for each buffer a dictionary of `memory`, `address`,
/// `bytes` (of one slot), `slots`, `loc`, and its lifetime from `first` to
/// `last`, which count ops in the order of the text.
constexpr StringLiteral kMemoryMapAttrName = "ascendc.memory_map";

/// Makes the users of `allocation` do with fewer slots.
void cutSlots(LocalTensorAutoOp allocation, int64_t slots) {
  allocation.setSlots(slots);
  for (Operation *user : llvm::to_vector(allocation->getUsers())) {
    auto slot = dyn_cast<SlotOp>(user);
    Operation *index = slot ? slot.getIndex().getDefiningOp() : nullptr;
    if (auto choice = dyn_cast_if_present<FreeSlotOp>(index))
      choice->setOperands(
          llvm::to_vector(choice.getTaken().take_front(choice.getLive())));
    if (!isa_and_present<RotationOp>(index))
      continue;
    if (slots > 1)
      slot.getIndexMutable().assign(rotationOf(index->getBlock(), slots));
    else
      replace(slot, allocation.getResult());
    if (index->use_empty())
      index->erase();
  }
}

/// Says what became of the slots that were wished for to overlap iterations.
void explainSlots(Placement placement) {
  LocalTensorAutoOp allocation = placement.allocation;
  int64_t wished = allocation.getSlots();
  int64_t needed = allocation.getMinSlots().value_or(wished);
  if (wished <= needed)
    return;
  StringRef memory = stringifyEnum(allocation.getType().getMemory());
  int64_t bytes = allocation.getSlotPitch();
  if (placement.slots > needed)
    remarkDone(allocation.getLoc(), "double-buffered",
               llvm::formatv("this tile takes turns in {0} buffers of {1} "
                             "bytes in {2}",
                             placement.slots, bytes, memory));
  else
    remarkDeclined(
        allocation.getLoc(), "double-buffered",
        llvm::formatv("{0} has no room for another {1} bytes", memory, bytes));
}

Attribute describe(Builder &builder, Placement placement) {
  LocalTensorAutoOp allocation = placement.allocation;
  Memory memory = allocation.getType().getMemory();
  auto number = [&](StringRef name, int64_t value) {
    return builder.getNamedAttr(name, builder.getI64IntegerAttr(value));
  };
  return builder.getDictionaryAttr(
      {builder.getNamedAttr("memory",
                            builder.getStringAttr(stringifyEnum(memory))),
       builder.getNamedAttr("loc", LocationAttr(allocation.getLoc())),
       number("address", placement.address),
       number("bytes", allocation.getSlotPitch()),
       number("slots", placement.slots),
       number("first", placement.lifetime.first),
       number("last", placement.lifetime.last)});
}

void apply(Placement placement) {
  LocalTensorAutoOp allocation = placement.allocation;
  if (placement.slots != int64_t(allocation.getSlots()))
    cutSlots(allocation, placement.slots);
  allocation.setAddress(placement.address);
  allocation.setExclusive(false);
  allocation.removeMinSlotsAttr();
  allocation.removeBankOffsetAttr();
}

} // namespace

TW_PASS(ascendc, PlanMemoryPass, func::FuncOp function) {
  if (auto carried = findCarriedTiles(function); !carried.empty())
    return carried.front().op->emitError(
        "a carried tile has no fixed buffer; run "
        "ascendc-place-carried-tiles first");
  Builder builder(function);
  NamedAttrList used;
  SmallVector<Attribute> map;
  for (const Planner &planner : Planner::forFunction(function)) {
    std::optional<SmallVector<Placement>> placements = planner.plan();
    if (!placements)
      return emitOverflow(planner.measure());
    int64_t end = 0;
    for (Placement placement : *placements) {
      explainSlots(placement);
      apply(placement);
      end = std::max(end,
                     placement.address + placement.allocation.getTotalBytes());
      map.push_back(describe(builder, placement));
    }
    used.set(stringifyEnum(planner.memory()), builder.getI64IntegerAttr(end));
  }
  function->setAttr(kMemoryAttrName, used.getDictionary(function.getContext()));
  function->setAttr(kMemoryMapAttrName, builder.getArrayAttr(map));
  return success();
}
