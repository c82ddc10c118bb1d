// Lanes that lie close together move as one longer vector under a mask, and any
// others by a gather or a scatter, which streaming mode lacks.

#include "Native/Vectorize/Spaced.h"

#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {

static bool isClose(Index stride) { return stride.is(2) || stride.is(4); }

bool movesByVectors(const Emitter &e, const View &view, size_t axis) {
  return !e.machine.hasSME || view.isContiguousAlong(axis) ||
         isClose(view.strides[axis]);
}

/// `lanes` with zeros between them.
static Value spread(Emitter &e, Value lanes, Index stride) {
  for (int64_t apart = 1; !stride.is(apart); apart *= 2)
    lanes = vector::InterleaveOp::create(
        e, lanes, arith::ConstantOp::create(e, e.getZeroAttr(lanes.getType())));
  return lanes;
}

static Value maskOf(Emitter &e, const Point &point) {
  return point.mask ? point.mask : e.splat(e.condition(true));
}

static Value distancesOf(Emitter &e, Index stride) {
  return arith::MulIOp::create(
      e, vector::StepOp::create(e, e.vectorOf(e.getIndexType())),
      e.splat(e.index(stride)));
}

Value readAlong(Emitter &e, const View &view, size_t axis, const Point &point) {
  if (!point.isVector || view.isContiguousAlong(axis))
    return e.read(view, point);
  Index stride = view.strides[axis];
  Value start = e.index(view.addressOf(point.index)), mask = maskOf(e, point);
  VectorType type = e.vectorOf(storageTypeOf(view.element));
  Value lanes = arith::ConstantOp::create(e, e.getZeroAttr(type));
  if (isClose(stride)) {
    lanes = spread(e, lanes, stride);
    lanes = vector::MaskedLoadOp::create(e, lanes.getType(), view.memory, start,
                                         spread(e, mask, stride), lanes);
    while (lanes.getType() != type)
      lanes = vector::DeinterleaveOp::create(e, lanes).getRes1();
  } else {
    lanes = vector::GatherOp::create(e, type, view.memory, start,
                                     distancesOf(e, stride), mask, lanes);
  }
  return fromStorage({e, lanes}, view.element).value;
}

void writeAlong(Emitter &e, Value value, const View &view, size_t axis,
                const Point &point) {
  if (!point.isVector || view.isContiguousAlong(axis))
    return e.write(value, view, point);
  Index stride = view.strides[axis], start = view.addressOf(point.index);
  Value lanes = toStorage({e, value}, view.element).value;
  Value mask = maskOf(e, point);
  if (isClose(stride)) {
    lanes = spread(e, lanes, stride);
    return e.storeRaw(lanes, view.memory, start, spread(e, mask, stride));
  }
  Value distances = distancesOf(e, stride);
  vector::ScatterOp::create(e, Type(), view.memory, e.index(start), distances,
                            mask, lanes);
}

} // namespace tilewright::native
