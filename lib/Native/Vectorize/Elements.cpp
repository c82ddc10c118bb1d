// Lowers the accesses by element, and the scalar atomics.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"
#include "Native/Vectorize/Spaced.h"
#include "Support/Remarks.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

static Value combineAtomically(Emitter &e, AtomicKind kind, Value old,
                               Value update) {
  return combine(e,
                 kind == AtomicKind::Add   ? ReduceKind::Sum
                 : kind == AtomicKind::Max ? ReduceKind::Max
                                           : ReduceKind::Min,
                 old, update);
}

void combineInto(Emitter &e, AtomicKind kind, const Tile &update,
                 const View &view, const Box &box) {
  size_t axis = innerAxisOf(update->shape);
  bool useVectors = movesByVectors(e, view, axis);
  e.forEachPoint(update->shape, box, useVectors, [&](Point &point) {
    Value old = readAlong(e, view, axis, point);
    Expr sum(e, combineAtomically(e, kind, old, e.at(update, point)));
    writeAlong(e, roundTo(sum, view.element).value, view, axis, point);
  });
}

/// Lanes outside the tensor are skipped. The kernel has checked all but those
/// whose index is undefined, and so may have any value.
void KernelLowering::lowerElements(ElementAccess access) {
  const GlobalTensor &tensor = globals.at(access.global);
  const View &array = tensor.view;
  bool writes = access.op.writesGlobal();
  StringRef verb = writes ? "writes" : "reads";
  Index start = indexOf(access.start), size = tensor.sizes[0];
  runtime.checkRange(array.memory, array.offset, array.offset + size - 1,
                     size <= 0, verb);
  Shape shape(shapeOf(access.data));
  Tile indices = e.vectorizable(tileOf(access.indices->get()));
  Tile mask = access.mask ? e.vectorizable(tileOf(access.mask)) : nullptr;
  // Streaming mode has no gathers or scatters.
  bool useVectors = !access.hasRuns() && !access.kind && !e.machine.hasSME &&
                    shape[innerAxisOf(shape)] > 1;
  if (!useVectors && !access.hasRuns())
    remarkDone(e.getLoc(), "left on the scalar unit",
               "each element is moved by itself");
  // Formulas are faster by vectors.
  auto settled = [&](const Tile &tile) {
    return tile && !useVectors ? e.inMemory(tile) : tile;
  };
  indices = settled(indices), mask = settled(mask);
  Value pad;
  if (auto load = dyn_cast<LoadElementsOp>(*access.op))
    pad =
        load.getPad() ? scalarOf(load.getPad()) : createZero(e, array.element);
  Tile data =
      writes
          ? settled(e.vectorizable(tileOf(access.data)))
          : makeTile({shape, array.element, e.allocate(shape, array.element)});
  int64_t width = access.runLength();
  Index length = access.count ? clamp(indexOf(access.count), 0, width) : width;

  auto moveLanes = [&](Point &point) {
    Expr offsets(e, e.at(indices, point));
    // Narrow offsets make for fewer instructions. Those past their type's range
    // are none of the lanes'.
    auto bound = [&](Index edge) {
      Index fitted =
          offsets.width() == 32 ? clamp(edge, INT32_MIN, INT32_MAX) : edge;
      return Expr(e, e.splat(e.integer(fitted, offsets.element())));
    };
    Condition reaches = offsets.width() == 64 ? true
                                              : 0 - start <= INT32_MAX &&
                                                    size - start > INT32_MIN;
    Expr isOn = (offsets >= bound(0 - start)) &
                (offsets <= bound(size - start - 1)) &
                Expr(e, e.splat(e.condition(reaches)));
    Value lanes =
        e.intersect(e.intersect(isOn.value, mask ? e.at(mask, point) : Value()),
                    point.mask);
    Value base = e.index(array.offset + start);
    if (writes) {
      Value stored = toStorage({e, e.at(data, point)}, array.element).value;
      vector::ScatterOp::create(e, Type(), array.memory, base, offsets.value,
                                lanes, stored);
      return;
    }
    Value other = e.splat(toStorage({e, pad}, array.element).value);
    e.storeRaw(vector::GatherOp::create(e, cast<VectorType>(other.getType()),
                                        array.memory, base, offsets.value,
                                        lanes, other),
               data->view->memory, data->view->addressOf(point.index),
               point.mask);
  };
  Box moved{{0}, {length}};
  auto forEachRun = [&](function_ref<void(const View &, Point &)> body) {
    e.forEachPoint(indices->shape, Box::whole(indices->shape), false,
                   [&](Point &point) {
                     Index offset = e.toIndex(e.at(indices, point));
                     Condition isOn =
                         0 - start <= offset && offset <= size - start - length;
                     if (mask)
                       isOn = isOn && Condition(e, e.at(mask, point));
                     e.when(isOn && length > 0,
                            [&] { body(array.from(start + offset), point); });
                   });
  };
  auto moveRuns = [&] {
    forEachRun([&](const View &place, Point &point) {
      View run = data->view->from(point.index);
      run.strides = {run.strides.back()};
      Tile source = makeTile({{width}, array.element, writes ? run : place});
      if (access.kind)
        combineInto(e, *access.kind, source, place, moved);
      else
        e.copy(source, writes ? place : run, moved);
    });
  };
  // Apart from the moves, since a fault must not leave the lock held.
  if (!runtime.strided.empty())
    forEachRun([&](const View &place, Point &) {
      runtime.checkGaps(place, moved, verb);
    });
  if (useVectors) {
    e.forEachPoint(shape, Box::whole(shape), true, moveLanes);
  } else if (access.kind) {
    runtime.withLock(moveRuns);
  } else {
    if (!writes)
      e.copy(e.fill(shape, array.element, pad), *data->view);
    moveRuns();
  }
  if (!writes)
    define(access.data, data);
}

void KernelLowering::lowerUpdate(AtomicUpdateOp op) {
  View view = globals.at(op.getGlobal()).view;
  Point point{indicesOf(op.getOffsets())};
  runtime.checkElement(view, view.addressOf(point.index), "writes");
  // The atomics of tiles take this lock, so an instruction would not do.
  runtime.withLock([&] {
    Value old = scalars[op] = e.read(view, point);
    Value next = scalarOf(op.getValue());
    if (op.getKind())
      next = combineAtomically(e, *op.getKind(), old, next);
    auto bitsOf = [&](Value scalar) {
      return e.toIndex(scalar.getType().isFloat() ? Expr(e, scalar).bits().value
                                                  : scalar);
    };
    e.when(op.getExpected()
               ? bitsOf(old).equals(bitsOf(scalarOf(op.getExpected())))
               : true,
           [&] { e.write(next, view, point); });
  });
}

} // namespace tilewright::native
