// Which bytes of which buffer or array a call touches, and when a buffer is
// live.

#include "Ascend/Schedule/Buffers.h"

#include "Target/Chip.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using asctile::GlobalWindow;

static bool isView(Operation *op) {
  return isa_and_present<SlotOp, SubIndexOp, LocalTensorReinterpretCastOp>(op);
}

int64_t ascendc::blockBytesOf(Value tensor) {
  return llvm::alignTo(bufferType(tensor).getBytes(), kBlockBytes);
}

bool View::isWhole() const {
  return !slot && isExact && begin == 0 && end == blockBytesOf(root);
}

View ascendc::traceView(Value tensor) {
  SmallVector<Operation *, 4> steps;
  for (; isView(tensor.getDefiningOp()); tensor = steps.back()->getOperand(0))
    steps.push_back(tensor.getDefiningOp());

  View view{.root = tensor, .slot = {}, .end = blockBytesOf(tensor)};
  for (Operation *step : llvm::reverse(steps)) {
    if (auto slot = dyn_cast<SlotOp>(step))
      view.slot = slot;
    if (auto part = dyn_cast<SubIndexOp>(step)) {
      std::optional<int64_t> offset = getConstantIntValue(part.getOffset());
      view.isExact &= offset && *offset >= 0 && *offset <= view.end;
      if (view.isExact)
        view.begin = std::min(
            view.end, view.begin + *offset * part.getType().getElementBytes());
    }
    if (view.isExact)
      view.end =
          std::min(view.end, view.begin + blockBytesOf(step->getResult(0)));
  }
  return view;
}

GlobalWindow ascendc::windowOf(Value tensor) {
  GlobalWindow window;
  // A call may start past its window's start, and stays within the window.
  while (auto view = tensor.getDefiningOp<GlobalWindowOp>()) {
    tensor = view.getSource();
    if (!tensor.getDefiningOp<GlobalTensorOp>())
      continue;
    if (view.getBase())
      window.base = getAsOpFoldResult(view.getBase());
    window.sizes = getAsOpFoldResult(view.getSizes());
    window.strides = getAsOpFoldResult(view.getStrides());
    window.offsets = getAsOpFoldResult(view.getOffsets());
    for (int64_t extent : view.getExtents())
      window.extents.push_back(
          extent < 0 ? OpFoldResult()
                     : getAsIndexOpFoldResult(view.getContext(), extent));
  }
  if (auto array = tensor.getDefiningOp<GlobalTensorOp>())
    window.pointer = array.getPointer();
  return window;
}

llvm::SmallMapVector<Value, bool, 4> ascendc::tensorsOf(Operation *call) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto effectsOf = dyn_cast<MemoryEffectOpInterface>(call))
    effectsOf.getEffects(effects);
  llvm::SmallMapVector<Value, bool, 4> written;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    Value tensor = effect.getValue();
    if (tensor && isa<LocalTensorType, GlobalTensorType>(tensor.getType()) &&
        isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect()))
      written[tensor] |= isa<MemoryEffects::Write>(effect.getEffect());
  }
  return written;
}

SmallVector<OpOperand *> ascendc::usesOf(Value tensor) {
  SmallVector<OpOperand *> uses;
  for (SmallVector<Value, 4> pending{tensor}; !pending.empty();)
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      if (isView(use.getOwner()))
        pending.push_back(use.getOwner()->getResult(0));
      else
        uses.push_back(&use);
    }
  return uses;
}

PipeSet ascendc::pipesOf(Value tensor) {
  PipeSet pipes = 0;
  for (OpOperand *use : usesOf(tensor))
    if (auto call = dyn_cast<ApiCall>(use->getOwner()))
      pipes |= setOf(call.getPipe());
  return pipes;
}

void ascendc::replaceBuffer(LocalTensorAutoOp buffer, Value other) {
  OpBuilder builder(buffer);
  if (other.getType() != buffer.getType())
    other = LocalTensorReinterpretCastOp::create(builder, buffer.getLoc(),
                                                 buffer.getType(), other);
  buffer.replaceAllUsesWith(other);
  buffer.erase();
}

Value ascendc::rotationOf(Block *block, int64_t period) {
  for (Operation &op : *block) {
    auto rotation = dyn_cast<RotationOp>(op);
    if (!rotation)
      break;
    if (int64_t(rotation.getPeriod()) == period)
      return rotation;
  }
  auto builder = OpBuilder::atBlockBegin(block);
  return RotationOp::create(builder, block->getParentOp()->getLoc(),
                            builder.getI32Type(), period);
}

bool ascendc::isLoop(Operation *op) { return isa<LoopLikeOpInterface>(op); }

Operation *ascendc::enclosingLoop(Operation *op) {
  return op->getParentOfType<LoopLikeOpInterface>();
}

void Timeline::number(Operation *op) {
  int first = spans.size();
  spans[op] = {first, first};
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      number(&nested);
  int last = spans.size() - 1;
  spans[op].last = last;
}

Interval Timeline::lifetime(Value tensor) const {
  Region *home = tensor.getParentRegion();
  Interval lifetime;
  for (OpOperand *use : usesOf(tensor)) {
    Operation *op = use->getOwner();
    lifetime.cover({position(op), position(op)});
    while (op->getParentRegion() != home) {
      op = op->getParentOp();
      if (isLoop(op))
        lifetime.cover(span(op));
    }
  }
  return lifetime;
}

static Buffer describe(LocalTensorAutoOp allocation, const Timeline &timeline) {
  Buffer buffer;
  buffer.lifetime = timeline.lifetime(allocation);
  buffer.hasSlots = allocation.getSlots() > 1 ||
                    llvm::any_of(allocation->getUsers(), llvm::IsaPred<SlotOp>);
  auto core = allocation->getParentOfType<CoreRegionOp>();
  for (OpOperand *use : usesOf(allocation)) {
    auto call = dyn_cast<ApiCall>(use->getOwner());
    if (!call || call->getParentOfType<CoreRegionOp>() != core) {
      buffer.escapes = true;
      continue;
    }
    buffer.pipes |= setOf(call.getPipe());
    int position = timeline.position(call);
    if (!buffer.firstCall || position < timeline.position(buffer.firstCall))
      buffer.firstCall = call;
    if (!buffer.lastCall || position > timeline.position(buffer.lastCall))
      buffer.lastCall = call;
  }
  return buffer;
}

Buffers ascendc::findBuffers(Operation *function, const Timeline &timeline) {
  Buffers buffers;
  function->walk([&](LocalTensorAutoOp allocation) {
    Buffer buffer = describe(allocation, timeline);
    if (buffer.escapes)
      buffer.lifetime = timeline.span(function);
    buffers.insert({allocation, buffer});
  });
  return buffers;
}
