// Clips the window of an access to its global tensor.

#include "Ascend/Lower/GlobalAccess.h"

#include "Analysis/RegionFlow.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

/// Whether `offset` is the counter of a loop that stops at `size`.
static bool isBelow(Value offset, Value size) {
  scf::ForOp loop = loopCountedBy(offset);
  if (!loop)
    return false;
  auto widened = loop.getUpperBound().getDefiningOp<arith::ExtSIOp>();
  return loop.getUpperBound() == size || (widened && widened.getIn() == size);
}

GlobalAccess::GlobalAccess(Lowering &lower, asctile::GlobalAccessOpInterface op,
                           bool clipped)
    : GlobalAccess(lower, op.getGlobal(), op.getOffsets(), op.getWindowShape(),
                   op.getRealShape(), clipped) {}

GlobalAccess::GlobalAccess(Lowering &lower, Value global, ValueRange offsets,
                           ArrayRef<int64_t> extents, ValueRange realShape,
                           bool clipped)
    : lower(&lower), global(global), offsets(offsets) {
  ArrayRef<int64_t> shape = asctile::shapeOf(global);
  auto tensor = global.getDefiningOp<asctile::TensorOp>();
  size_t rank = shape.size(), nextSize = 0;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (ShapedType::isStatic(size))
      sizes.push_back(lower.value(size));
    else if (tensor)
      sizes.push_back(tensor.getSizes()[nextSize++]);
    else
      sizes.push_back(lower.create<asctile::DimOp>(lower.builder.getI64Type(),
                                                   global, uint32_t(axis)));
  }
  if (tensor) {
    base = tensor.getOffset();
    strides = tensor.getStrides();
    if (!strides.empty())
      strides.push_back(lower.value(1));
  }

  axes.resize(rank);
  firsts.resize(rank);
  Index denseStride = 1;
  for (size_t axis = rank; axis-- > 0;) {
    Index size = lower.index(sizes[axis]), offset = lower.index(offsets[axis]);
    Index skip = 0, end = extents[axis];
    if (clipped) {
      Index room = size - offset;
      end =
          min(end, isBelow(offsets[axis], sizes[axis]) ? room.within(1) : room);
      if (size_t fromEnd = rank - axis; fromEnd <= realShape.size())
        end = min(end, lower.index(realShape[realShape.size() - fromEnd]));
      skip = offset.lowest() >= 0 ? 0 : clamp(0 - offset, 0, extents[axis]);
      end = offset.lowest() >= 0 ? end : max(end, 0);
    }
    axes[axis] = {extents[axis],
                  isDense() ? denseStride : lower.index(strides[axis]), skip,
                  end - skip};
    firsts[axis] = offset + skip;
    if (isDense() && axis > 0)
      denseStride = denseStride * size.within(0);
  }
}

Condition GlobalAccess::movesAny() const {
  Condition any = true;
  for (const ClippedAxis &axis : axes)
    any = any && axis.count > 0;
  return any;
}

Condition GlobalAccess::isPartial() const {
  Condition partial = false;
  for (const ClippedAxis &axis : axes)
    partial = partial || axis.count < axis.extent;
  return partial;
}

GlobalAccess GlobalAccess::assumingAny() const {
  GlobalAccess known = *this;
  for (ClippedAxis &axis : known.axes) {
    axis.count = axis.count.within(1, axis.extent);
    axis.skip = axis.skip.within(0, axis.extent - 1);
  }
  return known;
}

Value GlobalAccess::pointer(Index elements) const {
  Index start = base ? lower->index(base) : 0;
  SmallVector<int64_t> extents;
  for (auto [axis, first] : llvm::zip_equal(axes, firsts)) {
    start = start + first * axis.stride;
    extents.push_back(axis.extent);
  }
  Value source = lower->lowered(global);
  return lower->create<GlobalWindowOp>(source.getType(), source,
                                       start + elements, base, sizes, strides,
                                       offsets, extents);
}
