// Lowers the kernel's own loops and branches.
//
// A tile crosses an edge of control flow in a buffer, which the sender fills. A
// global tensor crosses as its memref, offset, sizes and strides.

#include "Native/Vectorize/KernelLowering.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

SmallVector<View> KernelLowering::allocateFor(ValueRange values) {
  SmallVector<View> buffers;
  for (Value value : values)
    if (isTile(value))
      buffers.push_back(
          destinations.contains(value)
              ? destinations.at(value)
              : e.allocate(shapeOf(value), getElementTypeOrSelf(value)));
  return buffers;
}

/// Lets a branch in `block` fill one of the buffers that the block sends its
/// tiles in, which nothing reads meanwhile.
void KernelLowering::aim(Block &block, ArrayRef<View> buffers) {
  for (Value value : block.getTerminator()->getOperands()) {
    if (!isTile(value))
      continue;
    const View &buffer = buffers.consume_front();
    if (value.getDefiningOp<scf::IfOp>() && value.hasOneUse() &&
        value.getParentBlock() == &block)
      destinations.try_emplace(value, buffer);
  }
}

SmallVector<Type> KernelLowering::carriedTypes(TypeRange types) {
  SmallVector<Type> carried;
  for (Type type : types) {
    if (isTile(type))
      continue;
    carried.push_back(isa<ShapedType>(type)
                          ? flatMemoryOf(getElementTypeOrSelf(type))
                          : registerTypeOf(type));
    if (isGlobal(type))
      carried.append(2 * cast<ShapedType>(type).getRank(), e.getIndexType());
  }
  return carried;
}

Values KernelLowering::send(ValueRange values, ArrayRef<View> buffers) {
  Values carried;
  for (Value value : values) {
    if (isTile(value)) {
      const View &buffer = buffers.consume_front();
      if (!destinations.contains(value) && !value.getDefiningOp<EmptyOp>())
        e.copy(tileOf(value), buffer);
    } else if (isGlobal(value)) {
      const auto &[view, sizes] = globals.at(value);
      carried.append({view.memory, e.index(view.offset)});
      for (Index size : sizes)
        carried.push_back(e.index(size));
      for (Index stride : ArrayRef(view.strides).drop_back())
        carried.push_back(e.index(stride));
    } else {
      carried.push_back(scalarOf(value));
    }
  }
  return carried;
}

void KernelLowering::receive(ValueRange values, ValueRange carried,
                             ArrayRef<View> buffers) {
  size_t position = 0;
  auto next = [&] { return carried[position++]; };
  for (Value value : values) {
    Type element = getElementTypeOrSelf(value);
    if (isTile(value)) {
      tiles[value] =
          makeTile({Shape(shapeOf(value)), element, buffers.consume_front()});
    } else if (isGlobal(value)) {
      GlobalTensor tensor{{next(), element, e.toIndex(next()), {}}, {}};
      size_t rank = shapeOf(value).size();
      while (tensor.sizes.size() < rank)
        tensor.sizes.push_back(e.toIndex(next()));
      while (tensor.view.strides.size() + 1 < rank)
        tensor.view.strides.push_back(e.toIndex(next()));
      tensor.view.strides.push_back(1);
      globals[value] = tensor;
    } else {
      scalars[value] = next();
    }
  }
}

void KernelLowering::selectGlobal(arith::SelectOp op) {
  Values chosen = send(op.getTrueValue(), {});
  Values other = send(op.getFalseValue(), {});
  for (auto [value, alternative] : llvm::zip(chosen, other))
    value = arith::SelectOp::create(e, scalarOf(op.getCondition()), value,
                                    alternative);
  receive(op.getResult(), chosen, {});
}

/// Each carried tile has two buffers that trade places, so the next value never
/// overwrites one that is still being read.
LogicalResult KernelLowering::lowerFor(scf::ForOp op) {
  if (op.getUnsignedCmp())
    return op.emitError("the cpu and sme targets have no unsigned loops");
  SmallVector<View> current = allocateFor(op.getResults());
  SmallVector<View> spare = allocateFor(op.getResults());
  Values initial = send(op.getInitArgs(), current);
  size_t scalarCount = initial.size();
  auto appendBuffers = [](Values &values, ArrayRef<View> now,
                          ArrayRef<View> later) {
    for (auto [first, second] : llvm::zip(now, later))
      values.append({first.memory, second.memory});
  };
  auto takeBuffers = [&](ValueRange values) {
    for (size_t i = 0; i < current.size(); ++i) {
      current[i].memory = values[scalarCount + 2 * i];
      spare[i].memory = values[scalarCount + 2 * i + 1];
    }
  };
  appendBuffers(initial, current, spare);

  // In 64 bits, so that stepping past an i32 bound cannot wrap.
  Indices bounds =
      indicesOf({op.getLowerBound(), op.getUpperBound(), op.getStep()});
  Index low = bounds[0], high = bounds[1], step = bounds[2];
  if (!step.is(1) && !op.getStep().getType().isInteger(32))
    runtime.faultIf(low < high && INT64_MAX - max(step, 1) + 1 < high,
                    "the loop's counter would pass the end of int64");
  LogicalResult result = success();
  auto body = [&](Index i, ValueRange carried) -> Values {
    runtime.returnIfStopped();
    Value counter = op.getInductionVar();
    scalars[counter] = e.integer(i, counter.getType());
    iterations[op] = {i.equals(low), high <= i + step};
    takeBuffers(carried);
    receive(op.getRegionIterArgs(), carried, current);
    aim(*op.getBody(), spare);
    result = lowerBlock(*op.getBody());
    if (failed(result))
      return carried;
    Values next = send(op.getYieldedValues(), spare);
    appendBuffers(next, spare, current);
    return next;
  };
  Values results = e.loop(low, high, max(step, 1), initial, body);
  takeBuffers(results);
  receive(op.getResults(), results, current);
  if (succeeded(result) && findOnlyProduct(op))
    e.when(high <= low, [&] { finishEmptyLoop(op); });
  return result;
}

LogicalResult KernelLowering::lowerWhile(scf::WhileOp op) {
  SmallVector<View> before = allocateFor(op.getInits());
  SmallVector<View> after = allocateFor(op.getResults());
  Values initial = send(op.getInits(), before);
  SmallVector<Type> types = carriedTypes(op.getResultTypes());
  auto loop = scf::WhileOp::create(e, types, initial);
  auto startBlock = [&](Region &region, TypeRange arguments) {
    SmallVector<Location> locations(arguments.size(), op.getLoc());
    return e.createBlock(&region, {}, arguments, locations)->getArguments();
  };

  receive(op.getBeforeArguments(),
          startBlock(loop.getBefore(), ValueRange(initial).getTypes()), before);
  runtime.returnIfStopped();
  if (failed(lowerBlock(*op.getBeforeBody())))
    return failure();
  scf::ConditionOp condition = op.getConditionOp();
  Values forwarded = send(condition.getArgs(), after);
  scf::ConditionOp::create(e, scalarOf(condition.getCondition()), forwarded);

  receive(op.getAfterArguments(), startBlock(loop.getAfter(), types), after);
  if (failed(lowerBlock(*op.getAfterBody())))
    return failure();
  Values next = send(op.getYieldOp().getOperands(), before);
  scf::YieldOp::create(e, next);

  e.setInsertionPointAfter(loop);
  receive(op.getResults(), loop.getResults(), after);
  return success();
}

LogicalResult KernelLowering::lowerBranches(Operation *op) {
  SmallVector<View> buffers = allocateFor(op->getResults());
  Operation *lowered = cloneWithoutRegions(
      e, op, carriedTypes(op->getResultTypes()), send(op->getOperands(), {}));
  for (auto [source, target] :
       llvm::zip(op->getRegions(), lowered->getRegions())) {
    if (source.empty())
      continue;
    if (!source.hasOneBlock())
      return op->emitOpError("needs a single block on the cpu and sme targets");
    e.createBlock(&target);
    aim(source.front(), buffers);
    if (failed(lowerBlock(source.front())))
      return failure();
    Values yielded =
        send(source.front().getTerminator()->getOperands(), buffers);
    scf::YieldOp::create(e, yielded);
  }
  e.setInsertionPointAfter(lowered);
  receive(op->getResults(), lowered->getResults(), buffers);
  return success();
}

} // namespace tilewright::native
