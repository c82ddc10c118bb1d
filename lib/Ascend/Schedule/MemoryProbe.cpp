// Asks how much on-chip memory a kernel needs, and which ops need it.

#include "Ascend/Schedule/MemoryProbe.h"

#include "Ascend/Schedule/Planner.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Tiles.h"
#include "Support/Ops.h"
#include "Support/RunPasses.h"
#include "Transforms/Calls.h"

#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

/// The value whose buffer `value` takes over, or else `value`.
Value storageOf(Value value) {
  while (true) {
    Value earlier;
    Operation *producer = value.getDefiningOp();
    if (auto loop = dyn_cast<scf::ForOp>(ownerOf(value))) {
      OpOperand *init = producer
                            ? loop.getTiedLoopInit(cast<OpResult>(value))
                            : loop.getTiedLoopInit(cast<BlockArgument>(value));
      // Each loop fills a constant's buffer for itself.
      if (init && !init->get().hasOneUse() && !producer)
        return loop.getTiedLoopResult(init);
      if (init && init->get().hasOneUse())
        earlier = init->get();
    } else if (isa_and_present<asctile::InsertOp, tensor::InsertSliceOp>(
                   producer)) {
      earlier = producer->getOperand(1);
    } else if (auto mmad = dyn_cast_if_present<hivm::MmadL1Op>(producer)) {
      if (!mmad.getDst().getDefiningOp<tensor::EmptyOp>())
        earlier = mmad.getDst();
    }
    if (!earlier)
      return value;
    value = earlier;
  }
}

/// The live ranges of a function's tiles, over its ops numbered in order.
class LiveRanges {
public:
  explicit LiveRanges(Operation *function) : timeline(function) {
    function->walk([&](Operation *op) {
      for (Value result : op->getResults())
        add(result, op);
      for (Region &region : op->getRegions())
        for (Value argument : region.getArguments())
          add(argument, op);
    });
  }

  Demand peak(Memory memory, Operation *within) const {
    ascendc::Interval window = timeline.span(within);
    SmallVector<ascendc::PackItem> items;
    for (const Buffer &buffer : llvm::make_second_range(buffers))
      if (ascendc::Interval part{std::max(buffer.life.first, window.first),
                                 std::min(buffer.life.last, window.last)};
          buffer.memory == memory && !part.isEmpty())
        items.push_back({part, buffer.bytes, /*alignment=*/1});
    auto [bytes, time] = ascendc::findPeak(items);

    Demand best{memory, bytes, capacityOf(within, memory), {}};
    for (const Buffer &buffer : llvm::make_second_range(buffers))
      if (bytes > 0 && buffer.memory == memory && buffer.life.contains(time))
        best.live.emplace_back(buffer.op, buffer.bytes);
    std::ranges::sort(best.live,
                      [](auto a, auto b) { return a.second > b.second; });
    return best;
  }

private:
  struct Buffer {
    std::optional<Memory> memory;
    Operation *op = nullptr;
    int64_t bytes = 0;
    ascendc::Interval life;
  };

  void add(Value value, Operation *owner) {
    if (!isa<RankedTensorType>(value.getType()))
      return;
    Buffer &buffer = buffers[storageOf(value)];
    if (std::optional<Memory> memory = findMemory(value);
        memory && !buffer.memory) {
      buffer.memory = memory;
      buffer.op = owner;
      buffer.bytes = paddedBytes(value, *memory);
    }
    buffer.life.cover(timeline.span(owner));
    // A use in a region keeps the tile until that region's op ends.
    for (Operation *user : value.getUsers())
      buffer.life.cover(timeline.span(
          value.getParentRegion()->findAncestorOpInRegion(*user)));
  }

  ascendc::Timeline timeline;
  llvm::MapVector<Value, Buffer> buffers;
};

} // namespace

std::optional<int64_t> findSpecBits(Operation *op, StringRef key) {
  auto module = op->getParentOfType<ModuleOp>();
  auto spec = module ? module->getAttrOfType<TargetSystemSpecInterface>(
                           DLTIDialect::kTargetSystemDescAttrName)
                     : nullptr;
  if (!spec)
    return std::nullopt;
  auto device =
      spec.getDeviceSpecForDeviceID(StringAttr::get(op->getContext(), "NPU"));
  if (!device || !*device)
    return std::nullopt;
  DataLayoutEntryInterface entry =
      device->getSpecForIdentifier(StringAttr::get(op->getContext(), key));
  auto bits = entry ? dyn_cast<IntegerAttr>(entry.getValue()) : nullptr;
  if (!bits)
    return std::nullopt;
  return bits.getValue().getLimitedValue(INT64_MAX);
}

int64_t capacityOf(Operation *op, Memory memory) {
  if (std::optional<int64_t> bits =
          findSpecBits(op, (stringifyMemory(memory) + "_SIZE").str()))
    return *bits / 8;
  return Chip::of(op).capacity(memory);
}

SmallVector<Demand> measureByLiveness(Operation *within) {
  LiveRanges ranges(isa<func::FuncOp>(within)
                        ? within
                        : within->getParentOfType<func::FuncOp>());
  SmallVector<Demand> demands;
  for (const MemorySpec &spec : Chip::of(within).memories)
    demands.push_back(ranges.peak(spec.memory, within));
  return demands;
}

SmallVector<Demand> measureByLowering(func::FuncOp kernel,
                                      const AddLowering &lowering) {
  // Allocations keep their op's location, so each location names its op.
  Trial trial(kernel);
  kernel.getBody().walk([&](Operation *op) {
    trial.mapping.lookup(op)->setLoc(OpaqueLoc::get(op, kernel.getContext()));
  });
  PassManager passes(kernel.getContext());
  lowering(passes, Chip::of(kernel));
  ScopedDiagnosticHandler quiet(kernel.getContext(),
                                [](Diagnostic &) { return success(); });
  if (failed(refuseCalls(kernel)) || failed(runPasses(passes, *trial.module)))
    return {};

  SmallVector<Demand> demands;
  for (auto lowered : trial.module->getOps<func::FuncOp>())
    for (const auto &planner : ascendc::Planner::forFunction(lowered))
      for (auto &[op, bytes] : demands.emplace_back(planner.measure()).live) {
        auto named = op->getLoc()->findInstanceOf<OpaqueLoc>();
        op = named ? OpaqueLoc::getUnderlyingLocationOrNull<Operation *>(named)
                   : nullptr;
        op = op ? op : kernel.getOperation();
      }
  return demands;
}

void addDependentDialects(DialectRegistry &registry,
                          const AddLowering &lowering) {
  registry
      .insert<arith::ArithDialect, asctile::AscTileDialect, math::MathDialect,
              memref::MemRefDialect, scf::SCFDialect, tensor::TensorDialect>();
  if (!lowering)
    return;
  OpPassManager passes(ModuleOp::getOperationName());
  lowering(passes, Chip::all().front());
  passes.getDependentDialects(registry);
}

Trial::Trial(func::FuncOp original)
    : original(original), module(ModuleOp::create(original.getLoc())) {
  if (auto parent = original->getParentOfType<ModuleOp>())
    (*module)->setAttrs(parent->getAttrDictionary());
  copy = cast<func::FuncOp>(original->clone(mapping));
  module->push_back(copy);
}

} // namespace tilewright::slicing
