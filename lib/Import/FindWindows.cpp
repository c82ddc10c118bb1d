// Turns accesses by element into windows or runs, where their indices and masks
// are made from ranges.

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Index.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Support/Remarks.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

#define GEN_PASS_DEF_FINDWINDOWS
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// The most sums, products and conjunctions that are followed in a row.
constexpr int kDeepest = 10;

/// For each dimension of a tile, the axis of the access that it runs along.
using Axes = SmallVector<int>;
constexpr int kNoAxis = -1;

/// In each lane: `base`, each coordinate times its slope, and `rest`, a tile
/// that broadcasts to the access or is null.
struct Linear {
  Index base;
  Indices slopes;
  Value rest = {};

  bool isUniform() const {
    return !rest && llvm::all_of(slopes, [](Index s) { return s.is(0); });
  }
};

/// What makes `tile`, if that means the same at the access.
Operation *producerOf(Value tile) {
  Operation *op = tile.getDefiningOp();
  return op && !isMasked(op) &&
                 llvm::none_of(
                     op->getOperands(),
                     [](Value operand) {
                       return isTile(operand) &&
                              (operand.getDefiningOp<AccumulatorOp>() ||
                               isAccumulatedInto(operand));
                     })
             ? op
             : nullptr;
}

/// The axes of the source of a broadcast, or of a reshape that keeps its axes.
std::optional<Axes> axesBehind(Operation *op, const Axes &axes) {
  if (!isa<BroadcastOp, ReshapeOp>(op))
    return std::nullopt;
  auto isLong = [](int64_t size) { return size > 1; };
  ArrayRef<int64_t> from = shapeOf(op->getOperand(0));
  if (isa<ReshapeOp>(op) &&
      llvm::filter_to_vector(from, isLong) !=
          llvm::filter_to_vector(shapeOf(op->getResult(0)), isLong))
    return std::nullopt;
  Axes left = axes, found(from.size(), kNoAxis);
  if (isa<ReshapeOp>(op))
    llvm::erase(left, kNoAxis);
  for (size_t dim = from.size(); dim-- > 0;)
    if (from[dim] > 1)
      found[dim] = left.pop_back_val();
    else if (isa<BroadcastOp>(op))
      left.pop_back();
  return found;
}

/// If a loop only adds one scalar to `tile` in each iteration, computes it from
/// the counter instead.
Value countedAfresh(Value tile) {
  auto carried = dyn_cast<BlockArgument>(tile);
  auto loop = dyn_cast<scf::ForOp>(ownerOf(tile));
  auto next =
      carried && loop && isTile(tile)
          ? loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp<AddSOp>()
          : nullptr;
  if (!next || next->getOperand(0) != tile || isMasked(next))
    return tile;
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [](Operation *op, Region *) {
        return isPure(op) && op->getNumRegions() == 0 &&
               op->getNumResults() == 1 &&
               op->getResult(0).getType().isInteger();
      },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
  Value step = next.getScalar();
  if (!loop.isDefinedOutsideOfLoop(step))
    return tile;
  TileBuilder b(&loop.getBody()->front());
  Value trips = b.make<arith::DivUIOp>(
      b.sub(loop.getInductionVar(), loop.getLowerBound()), loop.getStep());
  if (trips.getType().isIndex())
    trips = b.make<arith::IndexCastOp>(step.getType(), trips);
  Value afresh =
      b.make<AddSOp>(loop.getTiedLoopInit(carried)->get(),
                     b.mul(b.convertScalar(trips, step.getType()), step));
  tile.replaceAllUsesWith(afresh);
  return afresh;
}

class Finder {
public:
  Finder(const ElementAccess &access, BoundsAnalysis &bounds)
      : access(access), op(access.op), b(op), bounds(bounds),
        shape(shapeOf(access.data)), last(int(shape.size()) - 1),
        low(shape.size(), 0), high(shape.begin(), shape.end()) {}

  void run();

private:
  Index index(OpFoldResult number) {
    return Index::offset(b, b.getLoc(), number, bounds);
  }
  Value value(Index number, unsigned bits = 64) {
    return number.materialize(b, b.getLoc(), b.getIntegerType(bits));
  }
  Value anywhere(Value tile, ArrayRef<int64_t> to) {
    return b.make<ReshapeOp>(
        tileType(to, getElementTypeOrSelf(tile), Memory::Auto), tile);
  }
  Value place(Value tile, const Axes &axes);
  Value joint(Value tile, Value other);
  Linear scale(Linear x, Index factor);
  Linear add(Linear x, const Linear &y);
  Linear linearOf(Value integers, const Axes &axes, int depth = kDeepest);
  void noteNarrow(const Linear &x);
  void requireNoWrap();
  std::optional<int> confine(Operation *compare, const Axes &axes);
  void readMask(Value mask, const Axes &axes, int depth = kDeepest);
  bool makeWindow(const Linear &places, TensorOp array);
  void makeRuns(const Linear &places);

  ElementAccess access;
  Operation *op;
  TileBuilder b;
  BoundsAnalysis &bounds;
  SmallVector<int64_t> shape;
  int last;

  /// The mask is at most these lanes, and exactly them if it `isBox`.
  Indices low, high;
  Condition isOn = true;
  bool isBox = true;
  /// If it `keepsRuns`, it is these, and the start of each row.
  SmallVector<Value> rowMasks;
  bool keepsRuns = true;
  /// The mask is read without wrapping, which is its meaning only if this
  /// holds.
  Condition staysNarrow = true;
};

Value Finder::place(Value tile, const Axes &axes) {
  SmallVector<int64_t> placed(shape.size(), 1);
  for (int axis : axes)
    if (axis != kNoAxis)
      placed[axis] = shape[axis];
  return anywhere(tile, placed);
}

/// `tile`, broadcast to the shape in which it meets `other`.
Value Finder::joint(Value tile, Value other) {
  SmallVector<int64_t> both;
  for (auto [x, y] : llvm::zip(shapeOf(tile), shapeOf(other)))
    both.push_back(std::max(x, y));
  return b.broadcast(tile, both);
}

Linear Finder::scale(Linear x, Index factor) {
  x.base = x.base * factor;
  for (Index &slope : x.slopes)
    slope = slope * factor;
  if (x.rest)
    x.rest = b.make<MulSOp>(
        x.rest, b.convertScalar(value(factor), getElementTypeOrSelf(x.rest)));
  return x;
}

Linear Finder::add(Linear x, const Linear &y) {
  x.base = x.base + y.base;
  for (auto [slope, other] : llvm::zip(x.slopes, y.slopes))
    slope = slope + other;
  if (x.rest && y.rest) {
    Value left = joint(x.rest, y.rest);
    x.rest = b.add(left, joint(y.rest, x.rest));
  } else if (y.rest) {
    x.rest = y.rest;
  }
  return x;
}

Linear Finder::linearOf(Value integers, const Axes &axes, int depth) {
  Linear found{0, Indices(shape.size(), 0)};
  integers = countedAfresh(integers);
  Operation *maker = depth > 0 ? producerOf(integers) : nullptr;
  if (OpFoldResult scalar = !isTile(integers) ? integers
                            : maker           ? matchSplat(integers)
                                              : OpFoldResult())
    return {index(scalar), found.slopes};
  auto operand = [&](unsigned number) {
    return linearOf(maker->getOperand(number), axes, depth - 1);
  };
  if (auto range = dyn_cast_if_present<ArangeOp>(maker)) {
    if (axes[0] != kNoAxis)
      found.slopes[axes[0]] = 1;
    return {index(range.getStart()), found.slopes};
  }
  if (auto behind = maker ? axesBehind(maker, axes) : std::nullopt)
    return linearOf(maker->getOperand(0), *behind, depth);
  if (isa_and_present<CastOp>(maker) &&
      getElementTypeOrSelf(maker->getOperand(0)).isInteger(32)) {
    found = operand(0);
    noteNarrow(found);
    if (found.rest)
      found.rest = b.convert(found.rest, getElementTypeOrSelf(integers));
    return found;
  }
  if (isa_and_present<arith::AddIOp, AddSOp, arith::SubIOp, SubSOp,
                      arith::MulIOp, MulSOp>(maker)) {
    Linear x = operand(0), y = operand(1);
    if (!isa<arith::MulIOp, MulSOp>(maker))
      return add(x, isa<arith::AddIOp, AddSOp>(maker) ? y : scale(y, -1));
    if (x.isUniform() || y.isUniform())
      return y.isUniform() ? scale(x, y.base) : scale(y, x.base);
  }
  found.rest = place(integers, axes);
  return found;
}

void Finder::noteNarrow(const Linear &x) {
  if (x.rest)
    return;
  Index least = x.base, most = x.base;
  for (auto [slope, size] : llvm::zip(x.slopes, shape)) {
    least = least + min(slope * (size - 1), 0);
    most = most + max(slope * (size - 1), 0);
  }
  staysNarrow = staysNarrow && least >= INT32_MIN && most <= INT32_MAX;
}

void Finder::requireNoWrap() {
  if (!staysNarrow.isAlways())
    AssertOp::create(b, staysNarrow.materialize(b, b.getLoc()),
                     "the int32 arithmetic of this mask wraps; use int64");
}

/// If `compare` only bounds the lanes along one axis, does that and gives the
/// axis.
std::optional<int> Finder::confine(Operation *compare, const Axes &axes) {
  using enum CompareMode;
  if (!isa_and_present<CmpOp, CmpSOp>(compare))
    return std::nullopt;
  Type type = getElementTypeOrSelf(compare->getOperand(0));
  CompareMode mode = isa<CmpOp>(compare) ? cast<CmpOp>(compare).getMode()
                                         : cast<CmpSOp>(compare).getMode();
  if ((!type.isInteger(32) && !type.isInteger(64)) || mode == EQ || mode == NE)
    return std::nullopt;
  auto side = [&](bool isSecond) {
    constexpr int64_t kFar = int64_t(1) << 61;
    Linear x = linearOf(compare->getOperand(isSecond), axes);
    if (type.isInteger(32))
      noteNarrow(x);
    x.base = clamp(x.base, -kFar, kFar);
    return x;
  };
  bool isBelow = mode == LT || mode == LE;
  Linear greater = side(isBelow), gap = add(greater, scale(side(!isBelow), -1));
  Index room = gap.base - (mode == LT || mode == GT);
  if (gap.isUniform()) {
    isOn = isOn && room >= 0;
    return kNoAxis;
  }
  auto *slope = llvm::find_if(gap.slopes, [](Index s) { return !s.is(0); });
  if (slope == gap.slopes.end())
    return std::nullopt;
  int axis = int(slope - gap.slopes.begin());
  Index step = std::exchange(*slope, 0);
  if (!gap.isUniform() || (!step.is(1) && !step.is(-1)))
    return std::nullopt;
  if (step.is(1))
    low[axis] = clamp(0 - room, low[axis], shape[axis]);
  else
    high[axis] = clamp(room + 1, 0, high[axis]);
  return axis;
}

void Finder::readMask(Value mask, const Axes &axes, int depth) {
  Operation *maker = depth > 0 ? producerOf(mask) : nullptr;
  if (auto behind = maker ? axesBehind(maker, axes) : std::nullopt)
    return readMask(maker->getOperand(0), *behind, depth);
  if (isa_and_present<arith::AndIOp>(maker)) {
    for (Value part : maker->getOperands())
      readMask(part, axes, depth - 1);
    return;
  }
  if (Value scalar =
          maker ? dyn_cast_if_present<Value>(matchSplat(mask)) : Value()) {
    isOn = isOn && Condition(b, scalar);
    return;
  }
  std::optional<int> axis = confine(maker, axes);
  isBox &= axis.has_value();
  if (!llvm::is_contained(axes, last))
    rowMasks.push_back(place(mask, axes));
  else
    keepsRuns &= axis == last || axis == kNoAxis;
}

/// Tells whether the window replaces the op. If its rows may meet at run time,
/// the op stays, for that case.
bool Finder::makeWindow(const Linear &places, TensorOp array) {
  // The axis whose slope is 1 goes last; if there is none, one of size 1 does.
  SmallVector<int64_t> kept, order;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size > 1)
      kept.push_back(int64_t(axis));
  auto slopeOf = [&](int64_t dim) { return places.slopes[kept[dim]]; };
  order = llvm::to_vector(llvm::seq<int64_t>(kept.size()));
  for (int64_t dim = int64_t(kept.size()) - 1; dim >= 0; --dim)
    if (slopeOf(dim).is(1)) {
      std::rotate(&order[dim], &order[dim] + 1, order.end());
      break;
    }
  SmallVector<int64_t> squeezed =
      llvm::map_to_vector(kept, [&](int64_t axis) { return shape[axis]; });
  Indices sizes, strides, skipped;
  Index first = index(access.start) + places.base, below = 0, above = 0;
  for (int64_t dim : order) {
    Index from = low[kept[dim]], stride = slopeOf(dim);
    sizes.push_back(max(high[kept[dim]] - from, 0));
    strides.push_back(stride);
    skipped.push_back(from);
    first = first + from * stride;
  }
  if (order.empty() || !strides.back().is(1)) {
    order.push_back(int64_t(order.size()));
    squeezed.push_back(1);
    sizes.push_back(1), strides.push_back(1), skipped.push_back(0);
  }
  Condition isApart = true, movesAny = isOn;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    Index span = (size - 1) * strides[dim];
    below = below + min(span, 0), above = above + max(span, 0);
    movesAny = movesAny && size > 0;
    if (dim > 0 && access.op.writesGlobal())
      isApart = isApart && strides[dim - 1] >= max(size, 1) * strides[dim];
  }
  if (isApart.isNever())
    return false;
  if (!isApart.isAlways()) {
    auto branch = scf::IfOp::create(b, isApart.getValue(), /*else=*/true);
    op->moveBefore(branch.elseYield());
    b.setInsertionPoint(branch.thenYield());
  }

  requireNoWrap();
  Index length = index(array.getMixedSizes()[0]);
  Condition isInside = first >= 0 && first < length && first + below >= 0 &&
                       above < length - first;
  AssertOp::create(b, (isInside || !movesAny).materialize(b, b.getLoc()),
                   kOffsetIsOutside);
  // A device checks no assertion.
  sizes[0] = Index::select(isInside && isOn, sizes[0], 0);
  SmallVector<int64_t> type;
  SmallVector<Value> unknown, origin;
  for (auto [size, skip] : llvm::zip(sizes, skipped)) {
    type.push_back(size.constant().value_or(ShapedType::kDynamic));
    if (!size.constant())
      unknown.push_back(value(size, 32));
    origin.push_back(value(0 - skip, 32));
  }
  Type element = getElementTypeOrSelf(access.data);
  Value offset =
      value(array.getOffset() ? first + index(array.getOffset()) : first);
  auto steps = llvm::map_to_vector(ArrayRef(strides).drop_back(),
                                   [&](Index stride) { return value(stride); });
  Value view =
      b.make<TensorOp>(globalType(type, element), array.getBase(), unknown,
                       offset, steps, array.getDisableL2Cache());

  auto permute = [&](Value tile, ArrayRef<int64_t> dims) {
    return isIdentityPermutation(dims) ? tile : b.make<TransposeOp>(tile, dims);
  };
  if (auto load = dyn_cast<LoadElementsOp>(op)) {
    Value tile = b.make<LoadOp>(
        withShape(load.getType(), applyPermutation(squeezed, order)), view,
        origin, load.getPad() ? load.getPad() : b.scalar(element, 0),
        ValueRange());
    replace(op,
            b.reshape(permute(tile, invertPermutationVector(order)), shape));
    return true;
  }
  Value tile = permute(b.reshape(access.data, squeezed), order);
  Operation *store =
      access.kind ? AtomicRMWOp::create(b, *access.kind, tile, view, origin)
                        .getOperation()
                  : StoreOp::create(b, tile, view, origin, ValueRange());
  store->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  if (isApart.isAlways())
    op->erase();
  return isApart.isAlways();
}

void Finder::makeRuns(const Linear &places) {
  b.setInsertionPoint(op);
  requireNoWrap();
  Type type = getElementTypeOrSelf(access.indices->get());
  SmallVector<int64_t> rows = shape;
  rows.back() = 1;
  Value starts = places.rest ? b.broadcast(places.rest, rows)
                             : b.full(tileType(rows, type, Memory::Auto), 0);
  for (int axis = 0; axis < last; ++axis) {
    if (places.slopes[axis].is(0))
      continue;
    Value range = b.make<ArangeOp>(tileType({shape[axis]}, type, Memory::Auto),
                                   b.scalar(type, 0));
    Linear term = scale({0, {}, place(range, {axis})}, places.slopes[axis]);
    starts = b.add(starts, b.broadcast(term.rest, rows));
  }
  Value mask;
  for (Value part : rowMasks) {
    part = b.broadcast(part, rows);
    mask = mask ? b.make<arith::AndIOp>(mask, part) : part;
  }
  Index length = Index::select(isOn, high[last], 0);
  Value count = length.is(shape[last]) ? Value() : value(length, 32);
  Value start = value(index(access.start) + places.base);
  Operation *runs;
  if (auto load = dyn_cast<LoadElementsOp>(op))
    runs = LoadElementsOp::create(b, load.getType(), access.global, start,
                                  starts, mask, count, load.getPad());
  else
    runs = StoreElementsOp::create(b, cast<StoreElementsOp>(op).getKindAttr(),
                                   access.data, access.global, start, starts,
                                   mask, count);
  runs->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  replace(op, runs->getResults());
}

void Finder::run() {
  Axes axes;
  for (auto [axis, size] : llvm::enumerate(shape))
    axes.push_back(size > 1 ? int(axis) : kNoAxis);
  Linear places = linearOf(access.indices->get(), axes);
  // An offset that would wrap reaches the place that was meant.
  staysNarrow = true;
  if (access.mask)
    readMask(access.mask, axes);
  auto array = access.global.getDefiningOp<TensorOp>();
  if (array && !hasLastStride(array) && isBox && !places.rest &&
      makeWindow(places, array))
    return remarkDone(b.getLoc(), "coalesced", "these elements are a window");
  if (!keepsRuns || !low[last].is(0) || !places.slopes[last].is(1) ||
      (places.rest && shapeOf(places.rest).back() > 1))
    return remarkDeclined(b.getLoc(), "coalesced",
                          "along the last axis, the offsets are no `arange` or "
                          "the mask is no upper bound on it");
  remarkDone(b.getLoc(), "coalesced", "each row of these elements is one run");
  makeRuns(places);
}

} // namespace

TW_PASS(asctile, FindWindows, Operation *root) {
  for (Operation *op : collect(root))
    if (auto access = ElementAccess::of(op); access && !access->hasRuns()) {
      BoundsAnalysis bounds;
      Finder(*access, bounds).run();
    }
  return success();
}

} // namespace tilewright::asctile
