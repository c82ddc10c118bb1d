// Rewrites each access with steps, or of a tensor whose last stride is not 1,
// as a plain access of another view, and a rearrangement of its tile.

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/GlobalOverlap.h"
#include "Analysis/Index.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_EXPANDSTRIDES
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

using Shape = SmallVector<int64_t>;

/// Up to this far apart, it is cheaper to load what lies between two elements.
constexpr int64_t kLongestSkippedBytes = 64;

struct Axis {
  OpFoldResult size;
  Index stride;
  /// Null where a gather or a scatter has none.
  Value offset;
  int64_t extent = 1, step = 1;
  Value real = {};
};

class Expander {
public:
  Expander(GlobalAccessOpInterface op, TensorOp view)
      : op(op), view(view), b(op) {}

  void run(ArrayRef<int64_t> steps, bool mayReadBetween);

private:
  Index index(OpFoldResult integer) {
    return Index::offset(b, b.getLoc(), integer, bounds);
  }
  Value value(Index number) {
    return number.materialize(b, b.getLoc(), b.getI64Type());
  }
  void readAxes(ArrayRef<int64_t> steps);
  void takeStep(Axis &axis);
  void retarget();
  Value transpose(Value tile, ArrayRef<int64_t> dims);
  void rearrangeLoaded(ArrayRef<int64_t> dims, int64_t skip);
  void rearrangeStored(ArrayRef<int64_t> dims);
  /// The shape of the tile that the access now moves.
  Shape movedShape() const {
    return llvm::map_to_vector(ArrayRef(axes).drop_front(leading),
                               [](const Axis &axis) { return axis.extent; });
  }

  GlobalAccessOpInterface op;
  TensorOp view;
  TileBuilder b;
  BoundsAnalysis bounds;
  SmallVector<Axis> axes;
  /// How many of them the tile does not span.
  size_t leading = 0;
  Index shift = 0;
};

void Expander::readAxes(ArrayRef<int64_t> steps) {
  SmallVector<OpFoldResult> sizes = view.getMixedSizes();
  Shape window = op.getWindowShape();
  size_t rank = sizes.size();
  bool hasTile = isTile(op.getData()) && !isa<SetValueOp>(op);
  leading = rank - (hasTile ? shapeOf(op.getData()).size() : 0);
  axes.resize(rank);
  for (size_t at = rank; at-- > 0;) {
    Axis &axis = axes[at];
    axis.size = sizes[at];
    axis.stride = at < view.getStrides().size() ? index(view.getStrides()[at])
                  : at + 1 == rank ? 1
                                   : axes[at + 1].stride * index(sizes[at + 1]);
    axis.offset = at < op.getOffsets().size() ? op.getOffsets()[at] : Value();
    axis.extent = ShapedType::isStatic(window[at]) ? window[at]
                                                   : shapeOf(op.getData())[0];
    if (at >= leading && !steps.empty() && axis.extent > 1)
      axis.step = steps[at - leading];
    if (at >= leading && !op.getRealShape().empty())
      axis.real = op.getRealShape()[at - leading];
  }
}

/// The view keeps only the elements that lie a multiple of the step from the
/// window's first, so clipping stays what it is.
void Expander::takeStep(Axis &axis) {
  Index start = index(axis.offset), phase = start % axis.step;
  if (phase.lowest() < 0)
    phase = (phase + axis.step) % axis.step;
  Index size = (index(axis.size) - phase + (axis.step - 1)) / axis.step;
  axis.size = value(max(size, 0));
  axis.offset = value((start - phase) / axis.step);
  shift = shift + phase * axis.stride;
  axis.stride = axis.stride * axis.step;
}

void Expander::retarget() {
  Shape shape;
  SmallVector<Value> sizes, strides, offsets, real;
  for (const Axis &axis : axes) {
    std::optional<int64_t> size = getConstantIntValue(axis.size);
    shape.push_back(size >= 0 ? *size : ShapedType::kDynamic);
    if (size < 0)
      sizes.push_back(cast<Value>(axis.size));
    if (&axis != &axes.back())
      strides.push_back(value(axis.stride));
    if (axis.offset)
      offsets.push_back(axis.offset);
    if (axis.real)
      real.push_back(axis.real);
  }
  Value base = view.getOffset();
  if (!shift.is(0))
    base = value(base ? index(base) + shift : shift);
  op->replaceUsesOfWith(
      view, b.make<TensorOp>(globalType(shape, getElementTypeOrSelf(view)),
                             view.getBase(), sizes, base, strides,
                             view.getDisableL2Cache()));
  if (isa<GatherOp, ScatterOp>(op))
    return;
  // Each operand in front of the offsets is a segment of its own.
  unsigned first = op.getOffsets().getBeginOperandIndex();
  SmallVector<MutableOperandRange::OperandSegment, 1> segment;
  if (Attribute counts = op->getAttr("operandSegmentSizes"))
    segment.emplace_back(first, b.getNamedAttr("operandSegmentSizes", counts));
  MutableOperandRange(op, first, op.getOffsets().size(), segment)
      .assign(offsets);
  TypeSwitch<Operation *>(op).Case<LoadOp, StoreOp>(
      [&](auto window) { window.getRealShapeMutable().assign(real); });
}

Value Expander::transpose(Value tile, ArrayRef<int64_t> dims) {
  if (llvm::is_sorted(dims))
    return tile;
  Type type = tileType(applyPermutation(shapeOf(tile), dims),
                       getElementTypeOrSelf(tile), Memory::Auto);
  auto moved = llvm::filter_to_vector(
      dims, [&](int64_t dim) { return shapeOf(tile)[dim] > 1; });
  if (llvm::is_sorted(moved))
    return b.make<ReshapeOp>(type, tile);
  return b.make<TransposeOp>(
      type, tile, b.getI32ArrayAttr(llvm::to_vector_of<int32_t>(dims)));
}

/// Axis `k` of the user's tile is axis `dims[k]` of the one that is moved.
void Expander::rearrangeLoaded(ArrayRef<int64_t> dims, int64_t skip) {
  Value tile = op.getData();
  RankedTensorType wanted = typeOf(tile);
  Memory memory = memoryOf(wanted);
  auto uses = llvm::to_vector(llvm::make_pointer_range(tile.getUses()));
  if (auto load = dyn_cast<LoadOp>(*op);
      load && !load.getPad() && memory != Memory::UB && memory != Memory::Auto)
    load.getPadMutable().assign(b.scalar(wanted, 0));
  op->setDiscardableAttrs(ArrayRef<NamedAttribute>());

  Shape shape = movedShape(), steps(shape.size(), 1);
  tile.setType(tileType(shape, wanted.getElementType(), Memory::Auto));
  b.setInsertionPointAfter(op);
  shape.back() /= steps.back() = skip;
  if (skip > 1)
    tile = b.make<SliceOp>(withShape(tile.getType(), shape), tile,
                           Shape(shape.size(), 0), steps);
  tile =
      transpose(b.reshape(tile, ArrayRef(shape).take_front(dims.size())), dims);
  if (memory != Memory::Auto)
    tile = b.copy(tile, memory);
  for (OpOperand *use : uses)
    use->set(tile);
}

void Expander::rearrangeStored(ArrayRef<int64_t> dims) {
  Value given = op.getData();
  Value tile = transpose(given, invertPermutationVector(dims));
  if (Shape shape = movedShape(); shapeOf(tile) != ArrayRef(shape))
    tile = b.make<ReshapeOp>(
        tileType(shape, getElementTypeOrSelf(tile), Memory::Auto), tile);
  op->removeAttr(kTransposeDims);
  if (auto scatter = dyn_cast<ScatterOp>(*op))
    scatter.getValueMutable().set(tile);
  else
    op->setOperand(0, tile);
}

void Expander::run(ArrayRef<int64_t> steps, bool mayReadBetween) {
  // What does not depend on the access is built once, beside the old view.
  if (steps.empty())
    b.setInsertionPointAfter(view);
  readAxes(steps);
  size_t rank = axes.size(), first = leading + isa<GatherOp, ScatterOp>(op);
  int64_t skip = 1, bits = typeOf(view).getElementTypeBitWidth();
  size_t row = rank;
  for (size_t at = std::min(first, rank - 1); at < rank; ++at)
    if (const Axis &axis = axes[at];
        axis.stride.is(1) &&
        (axis.extent > 1 || (at + 1 == rank && row == rank)) &&
        (axis.step == 1 ||
         (mayReadBetween && axis.step * bits <= 8 * kLongestSkippedBytes)))
      row = at;
  if (row < rank && axes[row].step > 1) {
    Axis &axis = axes[row];
    skip = std::exchange(axis.step, 1);
    if (axis.real)
      axis.real = value(clamp(index(axis.real), 0, axis.extent) * skip);
    axis.extent *= skip;
  }
  for (Axis &axis : axes)
    if (axis.step > 1)
      takeStep(axis);

  // The contiguous axis goes last. With none, each element is a row.
  auto dims = llvm::to_vector(llvm::seq<int64_t>(rank - leading));
  if (row == rank) {
    axes.push_back({b.getI64IntegerAttr(1), 1, value(0), 1, 1,
                    axes.back().real ? value(1) : Value()});
  } else if (row + 1 < rank) {
    std::rotate(&axes[row], &axes[row + 1], axes.end());
    std::rotate(&dims[row - leading], dims.end() - 1, dims.end());
  }
  retarget();
  b.setInsertionPoint(op);
  if (leading == rank || (row + 1 == rank && skip == 1))
    return;
  if (Shape given = transposeDimsOf(op); !given.empty())
    dims = applyPermutation(dims, given);
  op.writesGlobal() ? rearrangeStored(dims) : rearrangeLoaded(dims, skip);
}

/// The fixpipe writes only rows, so what it makes is rearranged in UB.
StoreOp storeThroughUB(StoreFixpipeOp op) {
  TileBuilder b(op);
  ArrayRef<int64_t> shape = shapeOf(op.getValue());
  Value tile = b.make<CopyFixpipeOp>(
      tileType(shape, getElementTypeOrSelf(op.getGlobal())), op.getValue(),
      b.zeroOffsets(shape.size()), op.getQuantize(), op.getRelu(),
      DistribModeAttr());
  auto store = StoreOp::create(b, tile, op.getGlobal(), op.getOffsets(),
                               op.getRealShape());
  store->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  op.erase();
  return store;
}

FailureOr<Shape> removeSteps(GlobalAccessOpInterface op) {
  Attribute given = op->removeAttr(kSteps);
  if (!given)
    return Shape();
  auto steps = dyn_cast<DenseI64ArrayAttr>(given);
  if (!steps || !isa<LoadOp, StoreOp, AtomicRMWOp>(op) ||
      steps.asArrayRef().size() != shapeOf(op.getData()).size() ||
      !llvm::all_of(steps.asArrayRef(),
                    [](int64_t step) { return step > 0 && step <= INT32_MAX; }))
    return emitError(op.getLoc(), "'")
           << kSteps
           << "' must be an array<i64> with a step from 1 to 2147483647 for "
              "each axis of the tile";
  bool hasSteps = *llvm::max_element(steps.asArrayRef()) > 1;
  return hasSteps ? Shape(steps.asArrayRef()) : Shape();
}

LogicalResult refuseCarried(Operation *user) {
  return emitError(user->getLoc(),
                   "a global tensor that is read or written with steps, or "
                   "whose last stride is not 1, cannot be carried by a loop or "
                   "chosen by a branch; carry its sizes and strides instead");
}

LogicalResult expandStrides(Operation *root) {
  SmallVector<TensorOp> views = collect<TensorOp>(root);
  for (TensorOp view : views)
    if (hasLastStride(view) && isOneInteger(view.getStrides().back()))
      view.getStridesMutable().erase(view.getStrides().size() - 1);
  SetVector<Value> written;
  root->walk([&](GlobalAccessOpInterface op) {
    if (op.writesGlobal())
      written.insert(windowOf(op).pointer);
  });

  for (auto op : collect<GlobalAccessOpInterface>(root)) {
    FailureOr<Shape> steps = removeSteps(op);
    auto view = op.getGlobal().getDefiningOp<TensorOp>();
    if (failed(steps))
      return failure();
    if (steps->empty() && !hasLastStride(view))
      continue;
    if (!view)
      return refuseCarried(op);
    if (auto fixpipe = dyn_cast<StoreFixpipeOp>(*op))
      op = storeThroughUB(fixpipe);
    if (isTile(op.getData()) &&
        !isa<LoadOp, StoreOp, AtomicRMWOp, GatherOp, ScatterOp, SetValueOp>(op))
      return emitError(op.getLoc(), "this takes a tensor whose last stride is "
                                    "1; multiply its indices instead");
    // Another block may be writing the elements between.
    bool isWritten = llvm::any_of(written, [&](Value pointer) {
      return mayShareArray(pointer, view.getBase());
    });
    Expander(op, view).run(*steps, isa<LoadOp>(op) && !isWritten);
  }

  for (TensorOp view : llvm::make_filter_range(views, hasLastStride)) {
    for (Operation *user : llvm::make_early_inc_range(view->getUsers())) {
      auto dim = dyn_cast<DimOp>(user);
      if (!dim)
        return refuseCarried(user);
      TileBuilder b(dim);
      Value size = getValueOrCreateConstantIntOp(
          b, b.getLoc(), view.getMixedSizes()[dim.getIndex()]);
      replace(dim, b.convertScalar(size, dim.getType()));
    }
    view.erase();
  }
  return success();
}

} // namespace

TW_PASS(asctile, ExpandStrides, Operation *root) {
  return tryEach<FunctionOpInterface>(root, expandStrides);
}

} // namespace tilewright::asctile
