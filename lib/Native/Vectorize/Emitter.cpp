// Builds loops over vectors, and their loads and stores.

#include "Native/Vectorize/Emitter.h"

#include "Native/Vectorize/Numbers.h"
#include "Target/ElementTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {

size_t innerAxisOf(ArrayRef<int64_t> shape) {
  for (size_t axis = shape.size(); axis-- > 0;)
    if (shape[axis] != 1)
      return axis;
  return shape.size() - 1;
}

Type storageTypeOf(Type element) {
  if (element.isBF16() || element.isInteger(1))
    return IntegerType::get(element.getContext(), element.isBF16() ? 16 : 8);
  return element;
}

Type registerTypeOf(Type element) {
  return isNarrowFloat(element) ? Float32Type::get(element.getContext())
                                : element;
}

int64_t storedBytesOf(Type element) {
  return storageTypeOf(element).getIntOrFloatBitWidth() / 8;
}

MemRefType flatMemoryOf(Type element) {
  return MemRefType::get(ShapedType::kDynamic, storageTypeOf(element));
}

Index View::addressOf(ArrayRef<Index> index) const {
  Index address = offset;
  for (auto [position, stride] : llvm::zip(index, strides))
    address = address + position * stride;
  return address;
}

//===----------------------------------------------------------------------===//
// Scalars and vectors
//===----------------------------------------------------------------------===//

Index Emitter::toIndex(Value integer) {
  if (!integer.getType().isIndex())
    integer = createOrFold<arith::IndexCastOp>(getIndexType(), integer);
  return Index::wrapping(*this, getLoc(), integer, bounds);
}

Index Emitter::laneCount() {
  if (!machine.hasSME)
    return machine.lanes;
  return toIndex(vector::VectorScaleOp::create(*this)) * machine.lanes;
}

VectorType Emitter::vectorOf(Type scalar) {
  return VectorType::get(machine.lanes * width, scalar, machine.hasSME);
}

Value Emitter::splat(Value scalar, bool isVector) {
  return isVector ? createOrFold<vector::BroadcastOp>(
                        vectorOf(scalar.getType()), scalar)
                  : scalar;
}

Value Emitter::lanesBelow(Index count) {
  if (!machine.hasSME) {
    if (count.lowest() >= machine.lanes * width)
      return {};
    // Lanes are compared in 32 bits.
    count = clamp(count, INT32_MIN, INT32_MAX);
  }
  return vector::CreateMaskOp::create(*this, vectorOf(getI1Type()),
                                      index(count));
}

Value Emitter::intersect(Value mask, Value other) {
  if (!mask || !other)
    return mask ? mask : other;
  return arith::AndIOp::create(*this, mask, other);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Values Emitter::loop(Index low, Index high, Index step, ValueRange initial,
                     LoopBody body) {
  if (low.constant() && high.constant()) {
    int64_t length = *high.constant() - *low.constant();
    if (length <= 0)
      return initial;
    if (step.constant() && length <= *step.constant())
      return body(low, initial);
  }
  auto op = scf::ForOp::create(*this, index(low), index(high), index(step),
                               initial, [](OpBuilder &, auto...) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  Values next = body(toIndex(op.getInductionVar()), op.getRegionIterArgs());
  scf::YieldOp::create(*this, next);
  return op.getResults();
}

void Emitter::loop(Index low, Index high, Index step,
                   function_ref<void(Index)> body) {
  loop(low, high, step, {}, [&](Index position, ValueRange) {
    body(position);
    return Values();
  });
}

Values Emitter::unrolledLoop(Index low, Index high, int64_t factor,
                             ValueRange initial, LoopBody body) {
  Index split = low + max(high - low, 0) / factor * factor;
  Values values =
      loop(low, split, factor, initial, [&](Index first, ValueRange carried) {
        Values next = carried;
        for (int64_t copy = 0; copy < factor; ++copy)
          next = body(first + copy, next);
        return next;
      });
  return factor == 1 ? values : loop(split, high, 1, values, body);
}

void Emitter::when(Condition test, function_ref<void()> body,
                   function_ref<void()> otherwise) {
  if (!test.getValue()) {
    if (function_ref<void()> taken = test.isAlways() ? body : otherwise)
      taken();
    return;
  }
  auto op = scf::IfOp::create(*this, condition(test), bool(otherwise));
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  body();
  if (otherwise) {
    setInsertionPointToStart(op.elseBlock());
    otherwise();
  }
}

Values Emitter::loopNest(const Box &box, ValueRange initial,
                         function_ref<Values(Indices, ValueRange)> body) {
  Indices position = box.low;
  auto nest = [&](auto &inner, size_t axis, ValueRange carried) -> Values {
    if (axis == position.size())
      return body(position, carried);
    return loop(box.low[axis], box.high[axis], 1, carried,
                [&](Index next, ValueRange values) {
                  position[axis] = next;
                  return inner(inner, axis + 1, values);
                });
  };
  return nest(nest, 0, initial);
}

void Emitter::forEachIndex(const Box &box, function_ref<void(Indices)> body) {
  loopNest(box, {}, [&](Indices position, ValueRange) {
    body(std::move(position));
    return Values();
  });
}

Values Emitter::alongRow(Index low, Index high, ValueRange initial,
                         function_ref<Values(Index, Value, ValueRange)> body) {
  auto masked = [&](Index start, ValueRange carried) {
    return body(start, lanesBelow(high - start), carried);
  };
  Index lanes = laneCount();
  // Predicates are free under SME, and not on every other machine.
  if (machine.hasSME)
    return loop(low, high, lanes, initial, masked);
  Index split = low + max(high - low, 0) / lanes * lanes;
  Values values =
      loop(low, split, lanes, initial, [&](Index start, ValueRange carried) {
        return body(start, Value(), carried);
      });
  return loop(split, high, lanes, values, masked);
}

void Emitter::forEachPoint(ArrayRef<int64_t> shape, const Box &box,
                           bool useVectors, function_ref<void(Point &)> body) {
  size_t axis = innerAxisOf(shape);
  useVectors &= shape[axis] > 1;
  Box outer = box;
  if (useVectors)
    outer.low[axis] = 0, outer.high[axis] = 1;
  forEachIndex(outer, [&](Indices position) {
    auto visit = [&](Index start, Value mask, ValueRange) {
      position[axis] = start;
      Point point{position, useVectors, mask};
      body(point);
      return Values();
    };
    Index low = box.low[axis], high = box.high[axis];
    if (!useVectors) {
      visit(position[axis], {}, {});
      return;
    }
    int64_t step = kWays * machine.lanes;
    if (machine.hasSME || shape[axis] < step) {
      alongRow(low, high, {}, visit);
      return;
    }
    Index split = low + max(high - low, 0) / step * step;
    width = kWays;
    loop(low, split, step, [&](Index start) { visit(start, {}, {}); });
    width = 1;
    loop(split, high, machine.lanes,
         [&](Index start) { visit(start, lanesBelow(high - start), {}); });
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

View Emitter::allocate(ArrayRef<int64_t> shape, Type element, int64_t pitch) {
  View view{{}, element, 0, Indices(shape.size())};
  int64_t count = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    view.strides[axis] = count;
    count *= std::max(shape[axis], axis + 1 == shape.size() ? pitch : 0);
  }
  // The scratch planner sets the offset.
  view.memory = memref::ViewOp::create(*this, flatMemoryOf(element), scratch,
                                       index(0), index(count));
  buffers.push_back(view.memory);
  return view;
}

View Emitter::chooseView(Condition test, const View &ifTrue,
                         const View &ifFalse) {
  if (!test.getValue())
    return test.isAlways() ? ifTrue : ifFalse;
  View view = ifTrue;
  view.memory = arith::SelectOp::create(*this, condition(test), ifTrue.memory,
                                        ifFalse.memory);
  view.offset = Index::select(test, ifTrue.offset, ifFalse.offset);
  for (auto [stride, other] : llvm::zip(view.strides, ifFalse.strides))
    if (!stride.constant() || !other.is(*stride.constant()))
      stride = Index::select(test, stride, other);
  return view;
}

Value Emitter::reinterpret(const View &bytes, Type element) {
  Index size =
      toIndex(bytes.memory.getDefiningOp<memref::ViewOp>().getSizes()[0]);
  return memref::ViewOp::create(*this, flatMemoryOf(element), bytes.memory,
                                index(0), index(size / storedBytesOf(element)));
}

Value Emitter::asMatrix(Value memory, Index offset, Index rows, Index columns,
                        Index pitch) {
  int64_t unknown = ShapedType::kDynamic;
  auto type = MemRefType::get(
      {unknown, unknown}, getElementTypeOrSelf(memory),
      StridedLayoutAttr::get(getContext(), unknown, {unknown, 1}));
  return memref::ReinterpretCastOp::create(
      *this, type, memory, OpFoldResult(index(offset)),
      ArrayRef<OpFoldResult>{index(rows), index(columns)},
      ArrayRef<OpFoldResult>{index(pitch), getIndexAttr(1)});
}

Value Emitter::loadRaw(Value memory, Index address, bool isVector, Value mask,
                       Value otherwise) {
  if (!isVector)
    return memref::LoadOp::create(*this, memory, index(address));
  VectorType type = vectorOf(getElementTypeOrSelf(memory));
  if (!mask)
    return vector::LoadOp::create(*this, type, memory, index(address));
  if (!otherwise)
    otherwise = arith::ConstantOp::create(*this, getZeroAttr(type));
  return vector::MaskedLoadOp::create(*this, type, memory, index(address), mask,
                                      otherwise);
}

void Emitter::storeRaw(Value stored, Value memory, Index address, Value mask) {
  if (!isa<VectorType>(stored.getType()))
    memref::StoreOp::create(*this, stored, memory, index(address));
  else if (mask)
    vector::MaskedStoreOp::create(*this, memory, index(address), mask, stored);
  else
    vector::StoreOp::create(*this, stored, memory, index(address));
}

SmallVector<Operation *> Emitter::prefetch(Value memory, Index address,
                                           int64_t count) {
  int64_t step = kCacheLineBytes / storedBytesOf(getElementTypeOrSelf(memory));
  SmallVector<Operation *> ops;
  for (int64_t skipped = 0; skipped < count; skipped += step)
    ops.push_back(memref::PrefetchOp::create(
        *this, memory, index(address + skipped), /*isWrite=*/false,
        /*localityHint=*/3, /*isDataCache=*/true));
  return ops;
}

Value Emitter::read(const View &view, const Point &point) {
  Value stored = loadRaw(view.memory, view.addressOf(point.index),
                         point.isVector, point.mask);
  return fromStorage({*this, stored}, view.element).value;
}

void Emitter::write(Value value, const View &view, const Point &point) {
  storeRaw(toStorage({*this, value}, view.element).value, view.memory,
           view.addressOf(point.index), point.mask);
}

} // namespace tilewright::native
