// Lowers the ops that read or write global memory.

#include "Native/Vectorize/KernelLowering.h"

#include "Dialect/AscTile/Debugging.h"
#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

Window clipWindow(const GlobalTensor &tensor, ArrayRef<Index> offsets,
                  ArrayRef<int64_t> shape, ArrayRef<Index> limits) {
  size_t leading = offsets.size() - shape.size();
  Window window{tensor.view.from(offsets), {}, true};
  window.view.strides.assign(tensor.view.strides.begin() + leading,
                             tensor.view.strides.end());
  Condition exists = true;
  for (size_t axis = 0; axis < leading; ++axis)
    exists = exists && 0 <= offsets[axis] && offsets[axis] < tensor.sizes[axis];
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Index offset = offsets[leading + axis];
    Index low = 0 - clamp(offset, -size, 0);
    Index high = clamp(tensor.sizes[leading + axis] - offset, 0, size);
    if (axis + limits.size() >= shape.size())
      high = clamp(limits[axis + limits.size() - shape.size()], 0, high);
    if (axis == 0)
      high = Index::select(exists, high, 0);
    window.inside.low.push_back(low);
    window.inside.high.push_back(high);
    window.isWhole = window.isWhole && low <= 0 && size <= high;
  }
  return window;
}

static void copyPadded(Emitter &e, const Window &window,
                       ArrayRef<int64_t> shape, Value pad, const View &to) {
  const auto &[low, high] = window.inside;
  const View &from = window.view;
  size_t inner = innerAxisOf(shape);
  Value padding = toStorage({e, pad}, to.element).value;
  Box rows = Box::whole(shape);
  if (shape[inner] == 1 || !from.isContiguousAlong(inner)) {
    e.copy(e.fill(shape, to.element, pad), to);
    return e.copy(makeTile({Shape(shape), to.element, from}), to,
                  window.inside);
  }
  rows.high[inner] = 1;
  e.forEachIndex(rows, [&](Indices index) {
    Condition isInside = true;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (axis != inner)
        isInside =
            isInside && low[axis] <= index[axis] && index[axis] < high[axis];
    Index end = Index::select(isInside, high[inner], 0);
    e.alongRow(0, shape[inner], {}, [&](Index start, Value tail, ValueRange) {
      index[inner] = start;
      Value mask = e.lanesBelow(end - start);
      if (!low[inner].is(0)) {
        Value all = e.splat(e.condition(true));
        Value before = e.intersect(e.lanesBelow(low[inner] - start), all);
        mask = e.intersect(mask, arith::XOrIOp::create(e, before, all));
      }
      Value loaded = e.loadRaw(from.memory, from.addressOf(index),
                               /*isVector=*/true, mask, e.splat(padding));
      e.storeRaw(loaded, to.memory, to.addressOf(index), tail);
      return Values();
    });
  });
}

View readWindow(Emitter &e, const Window &window, ArrayRef<int64_t> shape,
                Value pad) {
  const View &view = window.view;
  if (window.isWhole.isAlways())
    return view;
  View buffer = e.allocate(shape, view.element);
  if (window.isWhole.isNever() || !view.isContiguousAlong(innerAxisOf(shape))) {
    copyPadded(e, window, shape, pad, buffer);
    return buffer;
  }
  // Deciding once, here, spares every reader the masks.
  e.when(
      window.isWhole, [] {},
      [&] { copyPadded(e, window, shape, pad, buffer); });
  return e.chooseView(window.isWhole, view, buffer);
}

void KernelLowering::lowerTensor(TensorOp op) {
  GlobalTensor tensor{{scalarOf(op.getBase()),
                       getElementTypeOrSelf(op.getType()),
                       op.getOffset() ? indexOf(op.getOffset()) : 0,
                       indicesOf(op.getStrides())},
                      {}};
  for (OpFoldResult size : op.getMixedSizes())
    tensor.sizes.push_back(isa<Value>(size) ? indexOf(cast<Value>(size))
                                            : *getConstantIntValue(size));
  Indices &strides = tensor.view.strides;
  bool isDense = strides.empty();
  strides.resize(tensor.sizes.size(), 1);
  for (size_t axis = strides.size() - 1; isDense && axis > 0; --axis)
    strides[axis - 1] = strides[axis] * tensor.sizes[axis];
  globals[op] = tensor;
}

void KernelLowering::checkBounds(GlobalAccessOpInterface op,
                                 const Window &window) {
  // Larger than any array, yet small enough that a span cannot wrap.
  constexpr int64_t kLongestStride = int64_t(1) << 32;
  Index first = window.view.addressOf(window.inside.low), last = first;
  Condition isEmpty = false;
  for (auto [low, high, stride] :
       llvm::zip(window.inside.low, window.inside.high, window.view.strides)) {
    isEmpty = isEmpty || high <= low;
    // The range of an empty window is never looked at.
    Index steps = (high - low - 1).within(0);
    Index span = steps * stride;
    if (!stride.constant())
      span = Index::select(
          1 < steps && (kLongestStride < stride || stride < -kLongestStride),
          int64_t(1) << 56, span);
    first = first + (stride.is(1) ? 0 : min(span, 0));
    last = last + max(span, 0);
  }
  StringRef verb = op.writesGlobal() ? "writes" : "reads";
  runtime.checkRange(window.view.memory, first, last, isEmpty, verb);
  runtime.checkGaps(window.view, window.inside, verb);
}

Window KernelLowering::windowOf(GlobalAccessOpInterface op,
                                ArrayRef<int64_t> shape) {
  Window window =
      clipWindow(globals.at(op.getGlobal()), indicesOf(op.getOffsets()), shape,
                 indicesOf(op.getRealShape()));
  checkBounds(op, window);
  return window;
}

void KernelLowering::lowerLoad(LoadOp op) {
  SmallVector<int64_t> dims = transposeDimsOf(op);
  Shape shape(shapeOf(op));
  if (!dims.empty())
    applyPermutationToVector(shape, invertPermutationVector(dims));
  bool isVector = isTileIn(op.getType(), Memory::UB);
  Value pad = op.getPad() && isVector
                  ? scalarOf(op.getPad())
                  : createZero(e, op.getType().getElementType());
  Window window = windowOf(op, shape);
  TileData tile{shape, window.view.element, readWindow(e, window, shape, pad)};
  tile.borrowed = {op};
  if (!isVector)
    tile.zeroFrom = window.inside.high;
  else if (dims.empty())
    tile.upcoming = findUpcoming(op);
  Tile loaded = makeTile(std::move(tile));
  define(op, dims.empty() ? loaded : permute(e, loaded, dims));
}

Epilogue KernelLowering::prepareStore(Operation *op) {
  auto access = cast<GlobalAccessOpInterface>(op);
  Tile tile = tileOf(access.getData());
  if (SmallVector<int64_t> dims = transposeDimsOf(op); !dims.empty())
    tile = permute(e, tile, invertPermutationVector(dims));
  if (auto fixpipe = dyn_cast<StoreFixpipeOp>(op))
    tile = applyFixpipe(e, tile, fixpipe.getRelu(),
                        getElementTypeOrSelf(access.getGlobal()));
  tile = e.vectorizable(tile);
  Window window = windowOf(access, tile->shape);
  return {tile, window.view, window.inside};
}

/// One lock for all arrays costs less than an atomic instruction per element.
void KernelLowering::lowerAtomic(AtomicRMWOp op) {
  Tile update = e.reusable(tileOf(op.getValue()));
  Window window = windowOf(op, update->shape);
  runtime.withLock([&] {
    combineInto(e, op.getKind(), update, window.view, window.inside);
  });
}

/// The window of one slab of a gather or scatter, without the indexed axis.
template <typename Op>
Window KernelLowering::slabOf(Op op, Index slab, const Tile &indices) {
  GlobalTensor tensor = globals.at(op.getGlobal());
  Indices offsets = indicesOf(op.getOffsets());
  Point point{{slab}};
  size_t axis = op.getDim();
  Index position = offsets[axis] + e.toIndex(e.at(indices, point));
  Condition isWanted = op.getCount() ? slab < indexOf(op.getCount()) : true;
  // Even without `checkBounds`: an undefined index may have any value.
  isWanted = isWanted && 0 <= position && position < tensor.sizes[axis];
  tensor.view.offset =
      tensor.view.offset + position * tensor.view.strides[axis];
  tensor.sizes[axis] = Index::select(isWanted, 1, 0);
  offsets[axis] = 0;
  offsets.resize(tensor.sizes.size(), 0);
  Window window =
      clipWindow(tensor, offsets, shapeOf(op.getData()).drop_front());
  checkBounds(op, window);
  return window;
}

static View slabIn(const View &slabs, Index slab) {
  View view = slabs.from(slab);
  view.strides.erase(view.strides.begin());
  return view;
}

void KernelLowering::lowerGather(GatherOp op) {
  ArrayRef<int64_t> shape = shapeOf(op);
  Type element = op.getType().getElementType();
  Value pad = op.getPad() ? scalarOf(op.getPad()) : createZero(e, element);
  View result = e.allocate(shape, element);
  e.loop(0, shape[0], 1, [&](Index slab) {
    copyPadded(e, slabOf(op, slab, tileOf(op.getIndices())), shape.drop_front(),
               pad, slabIn(result, slab));
  });
  define(op, makeTile({Shape(shape), element, result}));
}

void KernelLowering::lowerScatter(ScatterOp op) {
  Tile slabs = e.inMemory(e.vectorizable(tileOf(op.getValue())));
  Shape shape(ArrayRef(slabs->shape).drop_front());
  e.loop(0, slabs->shape[0], 1, [&](Index slab) {
    Window window = slabOf(op, slab, tileOf(op.getIndices()));
    e.copy(makeTile({shape, slabs->element, slabIn(*slabs->view, slab)}),
           window.view, window.inside);
  });
}

void KernelLowering::lowerScalarAccess(GlobalAccessOpInterface op) {
  View view = globals.at(op.getGlobal()).view;
  Point point{indicesOf(op.getOffsets())};
  Index address = view.addressOf(point.index);
  runtime.checkElement(view, address, op.writesGlobal() ? "writes" : "reads");
  Value data = op.getData();
  if (!op.writesGlobal()) {
    scalars[data] = e.read(view, point);
    return;
  }
  Point origin{Indices(isTile(data) ? shapeOf(data).size() : 0, 0)};
  e.write(isTile(data) ? e.at(tileOf(data), origin) : scalarOf(data), view,
          point);
}

/// The elements alone: the brackets and the rows have been spelt out.
void KernelLowering::lowerDump(DumpTensorOp op) {
  e.forEachIndex(
      Box::whole(shapeOf(op.getSource())), [&](const Indices &index) {
        Condition follows = false;
        for (Index position : index)
          follows = follows || 0 < position;
        e.when(follows, [&] { runtime.print(", "); });
        Point point{index};
        runtime.print(e.at(tileOf(op.getSource()), point), formatOf(op, 0));
      });
}

} // namespace tilewright::native
