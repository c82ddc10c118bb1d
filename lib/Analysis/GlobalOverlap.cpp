// May two windows of global memory share a byte?
//
// Windows behind one address are disjoint if the spans from their first to
// their last element are, or, in tensors with the same strides, if their
// ranges along one dimension are. That second test supposes an overlap and
// looks for a contradiction, so one dimension can settle a quotient that
// another depends on.

#include "Analysis/GlobalOverlap.h"

#include "Analysis/IndexModel.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

enum class Addresses : uint8_t { Disjoint, Same, Unrelated };

struct Axis {
  Polynomial size, stride, offset, extent;
};

/// A window with every index evaluated.
struct Box {
  Polynomial base;
  SmallVector<Axis, 4> axes;
};

} // namespace

static Addresses relateArguments(Value a, Value b) {
  if (!isParameter(a) || !isParameter(b))
    return Addresses::Unrelated;
  if (a == b)
    return Addresses::Same;
  Attribute first = parameterAttr(a, kAliasGroup);
  Attribute second = parameterAttr(b, kAliasGroup);
  if (first && first == second)
    return getElementTypeOrSelf(a) == getElementTypeOrSelf(b)
               ? Addresses::Same
               : Addresses::Unrelated;
  if (first || second || parameterAttr(a, kNoAlias) ||
      parameterAttr(b, kNoAlias))
    return Addresses::Disjoint;
  return Addresses::Unrelated;
}

/// The pointers among which `pointer` is selected, or else itself.
static SmallVector<Value> choicesOf(Value pointer) {
  llvm::SmallSetVector<Value, 4> found;
  found.insert(pointer);
  SmallVector<Value> choices;
  for (size_t next = 0; next < found.size(); ++next)
    if (auto select = found[next] ? found[next].getDefiningOp<arith::SelectOp>()
                                  : nullptr)
      found.insert_range(select->getOperands().drop_front());
    else
      choices.push_back(found[next]);
  return choices;
}

/// The worst case. `Same` then means one address, or else disjoint arrays.
static Addresses relate(Value a, Value b) {
  Addresses worst = Addresses::Disjoint;
  for (Value first : choicesOf(a))
    for (Value second : choicesOf(b))
      worst = std::max(worst, relateArguments(first, second));
  return worst;
}

static bool isLocated(const GlobalWindow &window) {
  size_t rank = window.sizes.size();
  return rank > 0 && window.offsets.size() == rank &&
         window.extents.size() == rank &&
         (window.strides.empty() || window.strides.size() + 1 >= rank);
}

static Box evaluate(const GlobalWindow &window, IndexModel &model,
                    Iteration iteration) {
  auto value = [&](OpFoldResult index) {
    return model.evaluate(index, iteration);
  };
  Box box;
  box.axes.resize(window.sizes.size());
  Polynomial denseStride = 1;
  for (size_t d = box.axes.size(); d-- > 0;) {
    Axis &axis = box.axes[d];
    axis.size = window.sizes[d] ? value(window.sizes[d])
                                : model.sizeOf(window.pointer, d);
    // An empty tensor is never touched.
    model.assumePositive(axis.size);
    axis.stride =
        d < window.strides.size() ? value(window.strides[d]) : denseStride;
    denseStride = denseStride * axis.size;
  }
  if (window.base)
    box.base = value(window.base);
  for (auto [axis, offset, extent] :
       llvm::zip(box.axes, window.offsets, window.extents)) {
    axis.offset = extent ? value(offset) : 0;
    axis.extent = extent ? value(extent) : axis.size;
  }
  return box;
}

/// Whether all of `a` lies below all of `b` in memory.
static bool liesBelow(const Box &a, const Box &b, IndexModel &model) {
  Polynomial windowLast = a.base, tensorLast = a.base, windowFirst = b.base;
  for (const Axis &axis : a.axes) {
    windowLast = windowLast + (axis.offset + axis.extent - 1) * axis.stride;
    tensorLast = tensorLast + (axis.size - 1) * axis.stride;
  }
  for (const Axis &axis : b.axes)
    windowFirst = windowFirst + axis.offset * axis.stride;
  return model.provesNonNegative(windowFirst - windowLast - 1) ||
         model.provesNonNegative(b.base - tensorLast - 1);
}

static bool hasForwardStrides(const Box &box, IndexModel &model) {
  return llvm::all_of(box.axes, [&](const Axis &axis) {
    return model.provesNonNegative(axis.stride);
  });
}

static bool overlapsItself(const Box &box, IndexModel &model) {
  for (auto [outer, inner] : llvm::zip(box.axes, llvm::drop_begin(box.axes))) {
    Polynomial slack = outer.stride - inner.size * inner.stride;
    if (outer.stride == 0 || slack.asConstant().value_or(0) < 0 ||
        model.provesNonNegative(slack * -1 - 1))
      return true;
  }
  return false;
}

/// Whether equal addresses mean equal coordinates, once `b`'s last coordinate
/// is shifted by how far its tensor starts after `a`'s.
static bool sharesCoordinates(const Box &a, const Box &b, IndexModel &model) {
  if (!llvm::equal(a.axes, b.axes,
                   [](auto &x, auto &y) { return x.stride == y.stride; }) ||
      overlapsItself(a, model) || overlapsItself(b, model))
    return false;
  Polynomial shift = b.base - a.base;
  if (shift == 0 || a.axes.size() == 1)
    return true;
  const Polynomial &pitch = a.axes[a.axes.size() - 2].stride;
  // With steps, a plane's last row may end less than a pitch before the next.
  for (size_t d = 1; d + 1 < a.axes.size(); ++d)
    if (a.axes[d].size != b.axes[d].size ||
        !model.provesNonNegative(a.axes[d - 1].stride -
                                 a.axes[d].size * a.axes[d].stride))
      return false;
  return model.provesNonNegative(shift) &&
         model.provesNonNegative(pitch - shift - b.axes.back().size);
}

/// Given `low <= value <= high`: whether that is impossible. If it leaves one
/// possibility, that is assumed, and `learned` is set.
static bool refutesRange(const Polynomial &value, int64_t low, int64_t high,
                         IndexModel &model, bool &learned) {
  int64_t unit = value.variableGcd(), constant = value.constantTerm();
  if (unit == 0 || llvm::SubOverflow(low, constant, low) ||
      llvm::SubOverflow(high, constant, high))
    return false;
  int64_t least = llvm::divideCeilSigned(low, unit);
  int64_t most = llvm::divideFloorSigned(high, unit);
  if (least == most)
    learned |=
        model.assumeZero(*(value - constant).divideExactly(unit) - least);
  return least > most;
}

static bool differAlongAnAxis(const Box &a, const Box &b, IndexModel &model) {
  Polynomial shift = b.base - a.base;
  if (model.provesNonNegative(shift - a.axes.back().size))
    return true;
  for (bool learned = true; std::exchange(learned, false);)
    for (auto [x, y] : llvm::zip(a.axes, b.axes)) {
      Polynomial gap = y.offset - x.offset + (&x == &a.axes.back() ? shift : 0);
      if (model.provesNonNegative(gap - x.extent) ||
          model.provesNonNegative(gap * -1 - y.extent))
        return true;
      auto below = y.extent.asConstant(), above = x.extent.asConstant();
      if (below > 0 && above > 0 &&
          refutesRange(model.simplify(gap), 1 - *below, *above - 1, model,
                       learned))
        return true;
    }
  return false;
}

bool mayShareArray(Value a, Value b) {
  return relate(a, b) != Addresses::Disjoint;
}

bool mayOverlapAcross(const GlobalWindow &earlier, const GlobalWindow &later,
                      Operation *loop, std::optional<int64_t> distance) {
  Addresses addresses = relate(earlier.pointer, later.pointer);
  if (addresses != Addresses::Same)
    return addresses == Addresses::Unrelated;
  if (!isLocated(earlier) || !isLocated(later))
    return true;
  IndexModel model(loop, distance);
  Box a = evaluate(earlier, model, Iteration::Earlier);
  Box b = evaluate(later, model, Iteration::Later);
  if (sharesCoordinates(a, b, model))
    return !differAlongAnAxis(a, b, model);
  if (sharesCoordinates(b, a, model))
    return !differAlongAnAxis(b, a, model);
  return !(hasForwardStrides(a, model) && hasForwardStrides(b, model) &&
           (liesBelow(a, b, model) || liesBelow(b, a, model)));
}

bool mayOverlap(const GlobalWindow &a, const GlobalWindow &b) {
  return mayOverlapAcross(a, b, nullptr, 0);
}

GlobalWindow windowOf(Operation *op) {
  auto access = cast<GlobalAccessOpInterface>(op);
  Builder builder(op->getContext());
  GlobalWindow window;
  if (auto view = access.getGlobal().getDefiningOp<TensorOp>()) {
    window.pointer = view.getBase();
    if (view.getOffset())
      window.base = view.getOffset();
    window.sizes = view.getMixedSizes();
    window.strides = getAsOpFoldResult(view.getStrides());
  } else {
    // A global tensor passed as an argument is its own, dense view.
    window.pointer = access.getGlobal();
    for (int64_t size : shapeOf(access.getGlobal()))
      window.sizes.push_back(ShapedType::isDynamic(size)
                                 ? OpFoldResult()
                                 : builder.getIndexAttr(size));
  }

  window.offsets = getAsOpFoldResult(access.getOffsets());
  window.offsets.resize(window.sizes.size(), builder.getIndexAttr(0));
  SmallVector<int64_t> extents = access.getWindowShape();
  OperandRange realShape = access.getRealShape();
  for (auto [extent, real] : llvm::zip(
           MutableArrayRef(extents).take_back(realShape.size()), realShape))
    extent = std::clamp(getConstantIntValue(real).value_or(extent), int64_t{0},
                        extent);
  for (int64_t extent : extents)
    window.extents.push_back(ShapedType::isDynamic(extent)
                                 ? OpFoldResult()
                                 : builder.getIndexAttr(extent));
  // Until import has rewritten it, such an access may lie anywhere.
  if (op->hasAttr(kSteps) ||
      hasLastStride(access.getGlobal().getDefiningOp<TensorOp>()))
    window.extents.clear();
  return window;
}

} // namespace tilewright::asctile
