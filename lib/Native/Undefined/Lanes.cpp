// Sets of a tile's lanes: those that a transfer moves, and those of a mask.

#include "Native/Undefined/Lanes.h"
#include "Dialect/AscTile/ElementOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

/// A larger constant stays a term, so that no sum or product here overflows.
constexpr int64_t kLargestConstant = int64_t(1) << 32;
/// How far back the ops that make a mask are read, and the largest factor.
constexpr int kDeepestMask = 8;
constexpr int64_t kLargestFactor = 1 << 16;

Affine Affine::of(OpFoldResult scalar) {
  std::optional<int64_t> known = getConstantIntValue(scalar);
  auto value = dyn_cast<Value>(scalar);
  if (!value ||
      (known && *known >= -kLargestConstant && *known <= kLargestConstant))
    return *known;
  Affine result;
  result.terms.emplace_back(value, 1);
  return result;
}

Affine Affine::lane(ArrayRef<int64_t> shape, size_t axis) {
  Affine result;
  if (shape[axis] > 1) {
    result.slopes.resize(axis + 1);
    result.slopes[axis] = 1;
  }
  return result;
}

Affine Affine::leastAlong(ArrayRef<int64_t> shape, size_t axis) const {
  return *this - lane(shape, axis) * slope(axis) +
         std::min<int64_t>(slope(axis) * (shape[axis] - 1), 0);
}

Affine Affine::least(ArrayRef<int64_t> shape) const {
  Affine result = *this;
  for (size_t axis = 0; axis < slopes.size(); ++axis)
    result = result.leastAlong(shape, axis);
  return result;
}

Affine Affine::at(ArrayRef<Affine> coordinates) const {
  Affine result = *this;
  result.slopes.clear();
  for (auto [factor, coordinate] : llvm::zip(slopes, coordinates))
    result = result + coordinate * factor;
  return result;
}

Affine operator+(Affine a, const Affine &b) {
  a.slopes.resize(std::max(a.slopes.size(), b.slopes.size()));
  for (auto [sum, slope] : llvm::zip(a.slopes, b.slopes))
    sum += slope;
  while (!a.slopes.empty() && a.slopes.back() == 0)
    a.slopes.pop_back();
  for (auto term : b.terms) {
    auto *same = llvm::find_if(
        a.terms, [&](auto other) { return other.first == term.first; });
    if (same == a.terms.end())
      a.terms.push_back(term);
    else if ((same->second += term.second) == 0)
      a.terms.erase(same);
  }
  a.constant += b.constant;
  return a;
}

Affine operator*(Affine a, int64_t factor) {
  if (factor == 0)
    return 0;
  for (int64_t &slope : a.slopes)
    slope *= factor;
  for (auto &term : a.terms)
    term.second *= factor;
  a.constant *= factor;
  return a;
}

bool operator==(const Affine &a, const Affine &b) {
  return a.constant == b.constant && a.slopes == b.slopes &&
         std::ranges::is_permutation(a.terms, b.terms);
}

ArrayRef<int64_t> lanesOf(Value value) {
  static constexpr int64_t kOne[] = {1};
  return isTile(value) ? shapeOf(value) : ArrayRef(kOne);
}

LaneSet below(ArrayRef<int64_t> shape, size_t axis, Value count) {
  if (!count)
    return {};
  // No lane is below 0 either, and a count that is not clamped is easier to
  // compare with a size.
  if (auto clamp = count.getDefiningOp<arith::MaxSIOp>();
      clamp && isZeroInteger(clamp.getRhs()))
    count = clamp.getLhs();
  return {Affine::of(count) - 1 - Affine::lane(shape, axis)};
}

OpFoldResult sizeOf(Value global, size_t axis, Operation *user) {
  if (auto tensor = global.getDefiningOp<TensorOp>())
    return tensor.getMixedSizes()[axis];
  OpBuilder b(user);
  return b.createOrFold<asctile::DimOp>(user->getLoc(), b.getI64Type(), global,
                                        uint32_t(axis));
}

/// For each of the last axes of its source or destination, the axis of the tile
/// that `op` moves along it.
static SmallVector<int64_t> windowAxesOf(Operation *op, size_t rank) {
  if (SmallVector<int64_t> dims = transposeDimsOf(op); !dims.empty())
    return invertPermutationVector(dims);
  auto axes = llvm::to_vector(llvm::seq<int64_t>(rank));
  if (isTransposingCopy(op))
    std::ranges::reverse(axes);
  return axes;
}

/// Where a lane of a window of `shape` lies, in a whole of rank `rank`.
static SmallVector<Affine> placeOf(Operation *op, ArrayRef<int64_t> shape,
                                   ValueRange offsets, size_t rank) {
  SmallVector<Affine> place(rank);
  for (auto [coordinate, offset] : llvm::zip(place, offsets))
    coordinate = Affine::of(offset);
  for (auto [coordinate, axis] :
       llvm::zip(MutableArrayRef(place).take_back(shape.size()),
                 windowAxesOf(op, shape.size())))
    coordinate = coordinate + Affine::lane(shape, axis);
  return place;
}

static SmallVector<Affine> placeInSource(Operation *copy) {
  return placeOf(copy, shapeOf(copy->getResult(0)),
                 copy->getOperands().drop_front(),
                 shapeOf(copy->getOperand(0)).size());
}

LaneSet movedLanes(Operation *op) {
  LaneSet bounds;
  auto confine = [&](const Affine &coordinate, const Affine &size) {
    bounds.append({coordinate, size - 1 - coordinate});
  };
  auto access = dyn_cast<GlobalAccessOpInterface>(op);
  if (!access) {
    for (auto [coordinate, size] :
         llvm::zip(placeInSource(op), shapeOf(op->getOperand(0))))
      confine(coordinate, size);
    return bounds;
  }
  if (isa<GetValueOp, SetValueOp, AtomicUpdateOp>(op))
    return {};

  ArrayRef<int64_t> shape = shapeOf(access.getData());
  if (auto elements = ElementAccess::of(op))
    return below(shape, shape.size() - 1, elements->count);
  size_t rank = shapeOf(access.getGlobal()).size();
  bool isIndexed = isa<GatherOp, ScatterOp>(op);
  SmallVector<Affine> place = placeOf(op, shape, access.getOffsets(), rank);
  for (auto [axis, coordinate] : llvm::enumerate(place))
    if (!isIndexed || axis != rank - shape.size())
      confine(coordinate, Affine::of(sizeOf(access.getGlobal(), axis, op)));
  SmallVector<int64_t> axes = windowAxesOf(op, shape.size());
  ValueRange limits = access.getRealShape().take_back(axes.size());
  for (auto [limit, axis] :
       llvm::zip(limits, ArrayRef(axes).take_back(limits.size())))
    bounds.append(below(shape, axis, limit));
  if (auto gather = dyn_cast<GatherOp>(op))
    bounds.append(below(shape, 0, gather.getCount()));
  if (auto scatter = dyn_cast<ScatterOp>(op))
    bounds.append(below(shape, 0, scatter.getCount()));
  return bounds;
}

Affine reshape(const Affine &function, ArrayRef<int64_t> from,
               ArrayRef<int64_t> to, bool *isExact) {
  Affine result = function;
  result.slopes.clear();
  // From the back, runs of axes with as many lanes on both sides.
  size_t source = from.size(), target = to.size();
  while (source > 0) {
    size_t end = source;
    int64_t sourceLanes = from[--source], targetLanes = 1;
    Affine position;
    while (sourceLanes != targetLanes) {
      if (sourceLanes < targetLanes) {
        sourceLanes *= from[--source];
        continue;
      }
      position = position + Affine::lane(to, --target) * targetLanes;
      targetLanes *= to[target];
    }
    int64_t unit = function.slope(end - 1), stride = 1, least = 0;
    bool isLinear = true;
    for (size_t axis = end; axis-- > source; stride *= from[axis]) {
      isLinear &= from[axis] == 1 || function.slope(axis) == unit * stride;
      least += std::min<int64_t>(function.slope(axis) * (from[axis] - 1), 0);
    }
    result = result + (isLinear ? position * unit : least);
    if (isExact)
      *isExact &= isLinear;
  }
  return result;
}

SmallVector<Affine> broadcastFrom(ArrayRef<int64_t> from,
                                  ArrayRef<int64_t> to) {
  SmallVector<Affine> place;
  for (auto [axis, size] : llvm::enumerate(from))
    place.push_back(
        size == 1 ? 0 : Affine::lane(to, to.size() - from.size() + axis));
  return place;
}

static bool onlyMoves(Operation *op) {
  return isa<SplatOp, ReshapeOp, BroadcastOp, TransposeOp, SliceOp, CopyOp,
             ReadOp>(op);
}

bool isLaneWise(Operation *op) {
  return onlyMoves(op) || isa<CopyFixpipeOp, ArangeOp>(op) ||
         op->hasTrait<OpTrait::Elementwise>();
}

Affine follow(Operation *op, Value operand, const Affine &function,
              bool *isExact) {
  ArrayRef<int64_t> from = lanesOf(operand), to = lanesOf(op->getResult(0));
  if (function.isUniform())
    return function;
  if (isa<ReshapeOp>(op))
    return reshape(function, from, to, isExact);
  if (isa<CopyOp, CopyFixpipeOp>(op))
    return function.at(placeInSource(op));
  SmallVector<Affine> place(from.size());
  if (auto transpose = dyn_cast<TransposeOp>(op))
    for (auto [axis, origin] : llvm::enumerate(transpose.getPermutation()))
      place[origin] = Affine::lane(to, axis);
  else if (auto slice = dyn_cast<SliceOp>(op))
    for (size_t axis = 0; axis < from.size(); ++axis)
      place[axis] = Affine::lane(to, axis) * slice.getSteps()[axis] +
                    slice.getStarts()[axis];
  else
    place = broadcastFrom(from, to);
  return function.at(place);
}

static std::optional<Affine> formulaOfScalar(OpFoldResult scalar) {
  auto value = dyn_cast<Value>(scalar);
  Attribute constant = dyn_cast<Attribute>(scalar);
  if (value && !matchPattern(value, m_Constant(&constant))) {
    if (auto converted = value.getDefiningOp<arith::SIToFPOp>())
      value = converted.getIn();
    if (value.getType().isFloat() || value.getType().isInteger(1))
      return std::nullopt;
    return Affine::of(value);
  }
  auto real = dyn_cast<FloatAttr>(constant);
  double number = real ? real.getValueAsDouble()
                       : double(cast<IntegerAttr>(constant).getInt());
  if (number != std::floor(number) || std::abs(number) > kLargestConstant)
    return std::nullopt;
  return int64_t(number);
}

/// The value of each lane, if it comes from `arange` and scalars. Narrow
/// integers wrap and floats round, so those get no arithmetic.
static std::optional<Affine> formulaOf(Value value, int depth) {
  Type element = getElementTypeOrSelf(value);
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  if (OpFoldResult scalar = isTile(value) ? matchSplat(value) : value)
    return formulaOfScalar(scalar);
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || op->getNumOperands() == 0)
    return std::nullopt;
  std::optional<Affine> first = formulaOf(op->getOperand(0), depth - 1);
  if (!first)
    return std::nullopt;
  if (isa<ArangeOp, CastOp>(op)) {
    if (element.isFloat() && !first->terms.empty())
      return std::nullopt;
    return isa<CastOp>(op) ? *first : *first + Affine::lane(shapeOf(value), 0);
  }
  if (onlyMoves(op)) {
    bool isExact = true;
    Affine moved = follow(op, op->getOperand(0), *first, &isExact);
    return isExact ? std::optional(moved) : std::nullopt;
  }
  if (element.isFloat() ||
      !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, AddSOp, SubSOp, MulSOp>(
          op))
    return std::nullopt;
  std::optional<Affine> second = formulaOf(op->getOperand(1), depth - 1);
  if (!second)
    return std::nullopt;
  if (!isa<arith::MulIOp, MulSOp>(op))
    return *first + *second * (isa<arith::AddIOp, AddSOp>(op) ? 1 : -1);
  auto isSmall = [](int64_t number) {
    return std::abs(number) <= kLargestFactor;
  };
  if (*second == second->constant && isSmall(second->constant) &&
      first->terms.empty() && isSmall(first->constant) &&
      llvm::all_of(first->slopes, isSmall))
    return *first * second->constant;
  return std::nullopt;
}

static LaneSet impliedByComparison(Operation *op, CompareMode mode,
                                   bool outcome) {
  std::optional<Affine> left = formulaOf(op->getOperand(0), kDeepestMask),
                        right = formulaOf(op->getOperand(1), kDeepestMask);
  if (!left || !right)
    return {};
  Affine gap = *right - *left;
  if (mode == CompareMode::EQ || mode == CompareMode::NE)
    return outcome == (mode == CompareMode::EQ) ? LaneSet{gap, gap * -1}
                                                : LaneSet();
  if (mode == CompareMode::GT || mode == CompareMode::GE)
    gap = gap * -1;
  if (mode == CompareMode::LT || mode == CompareMode::GT)
    gap = gap - 1;
  return {outcome ? gap : gap * -1 - 1};
}

static LaneSet impliedBy(Value mask, bool outcome, int depth) {
  Operation *op = mask.getDefiningOp();
  if (!op || depth == 0 || !isTile(mask))
    return {};
  if (auto compare = dyn_cast<CmpOp>(op))
    return impliedByComparison(op, compare.getMode(), outcome);
  if (auto compare = dyn_cast<CmpSOp>(op))
    return impliedByComparison(op, compare.getMode(), outcome);
  if (isa<BitwiseNotOp>(op))
    return impliedBy(op->getOperand(0), !outcome, depth - 1);
  if (isa<arith::XOrIOp>(op)) {
    OpFoldResult flips = matchSplat(op->getOperand(1));
    std::optional<int64_t> bit =
        flips ? getConstantIntValue(flips) : std::nullopt;
    return bit ? impliedBy(op->getOperand(0), outcome == (*bit == 0), depth - 1)
               : LaneSet();
  }
  LaneSet bounds;
  if (outcome ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value operand : op->getOperands())
      bounds.append(impliedBy(operand, outcome, depth - 1));
  if (onlyMoves(op))
    for (const Affine &bound :
         impliedBy(op->getOperand(0), outcome, depth - 1)) {
      bool isExact = true;
      Affine moved = follow(op, op->getOperand(0), bound, &isExact);
      if (isExact)
        bounds.push_back(moved);
    }
  return bounds;
}

LaneSet impliedBy(Value mask, bool outcome) {
  return impliedBy(mask, outcome, kDeepestMask);
}

} // namespace tilewright::native
