// Lowers the ops that create tiles or rearrange their elements. Most of them
// only make another view or formula, and emit nothing.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

/// The same elements of memory as `source`, seen another way.
static Tile viewOf(const Tile &source, ArrayRef<int64_t> shape, View view,
                   Indices zeroFrom = {}) {
  TileData tile{Shape(shape), source->element, std::move(view)};
  tile.borrowed = source->borrowed;
  tile.zeroFrom = std::move(zeroFrom);
  return makeTile(std::move(tile));
}

/// A formula that reads `source` at other points.
static Tile formulaOver(const Tile &source, ArrayRef<int64_t> shape,
                        std::function<Value(Point &)> formula) {
  return makeTile({Shape(shape), source->element, std::nullopt,
                   std::move(formula), source->cost + 1, source->borrowed});
}

Tile permute(Emitter &e, const Tile &tile, ArrayRef<int64_t> dims) {
  Tile source = e.inMemory(tile);
  View view = *source->view;
  Shape shape = source->shape;
  Indices zeroFrom = source->zeroFrom;
  applyPermutationToVector(view.strides, dims);
  applyPermutationToVector(shape, dims);
  if (!zeroFrom.empty())
    applyPermutationToVector(zeroFrom, dims);
  return viewOf(source, shape, view, zeroFrom);
}

/// The axes whose size is not 1.
static SmallVector<size_t> realAxesOf(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(llvm::seq(shape.size()),
                                [&](size_t axis) { return shape[axis] != 1; });
}

Tile reshape(Emitter &e, const Tile &tile, ArrayRef<int64_t> shape) {
  SmallVector<size_t> from = realAxesOf(tile->shape), to = realAxesOf(shape);
  if (!llvm::equal(from, to, [&](size_t a, size_t b) {
        return tile->shape[a] == shape[b];
      })) {
    Tile source = e.contiguous(tile);
    View view = *source->view;
    view.strides = Indices(ArrayRef<int64_t>(computeStrides(shape)));
    return viewOf(source, shape, view);
  }
  if (tile->view) {
    View view = *tile->view;
    view.strides.assign(shape.size(), 1);
    for (auto [old, now] : llvm::zip(from, to))
      view.strides[now] = tile->view->strides[old];
    return viewOf(tile, shape, view);
  }
  return formulaOver(tile, shape, [&e, tile, from, to](Point &point) {
    Point moved = point.movedTo(Indices(tile->shape.size(), 0));
    for (auto [old, now] : llvm::zip(from, to))
      moved.index[old] = point.index[now];
    return e.at(tile, moved);
  });
}

Tile broadcast(Emitter &e, const Tile &tile, ArrayRef<int64_t> shape) {
  Tile source = e.reusable(tile);
  size_t added = shape.size() - source->shape.size();
  size_t inner = innerAxisOf(shape);
  bool isRepeated = inner < added || source->shape[inner - added] == 1;
  return formulaOver(
      source, shape, [&e, source, added, isRepeated](Point &point) {
        Point moved = point.movedTo({});
        for (auto [axis, size] : llvm::enumerate(source->shape))
          moved.index.push_back(size == 1 ? 0 : point.index[added + axis]);
        if (!isRepeated)
          return e.at(source, moved);
        Point single{moved.index};
        return e.splat(e.at(source, single), point.isVector);
      });
}

Tile convertTile(Emitter &e, const Tile &tile, Type element) {
  Type from = tile->element;
  if (from == element)
    return tile;
  return e.map(tile, element, 1, [&e, from, element](ValueRange x, Point &) {
    return convert({e, x[0]}, from, element).value;
  });
}

Tile applyFixpipe(Emitter &e, Tile tile, bool relu, Type element) {
  if (relu)
    tile = e.map(tile, tile->element, 1, [&e](ValueRange x, Point &) {
      return formula::maximum({e, x[0]}, 0).value;
    });
  return convertTile(e, tile, element);
}

template <typename Op>
Tile KernelLowering::lowerCopy(Op op) {
  Tile tile = tileOf(op.getSource());
  if (isWholeCopy(op))
    return tile;
  Shape shape(shapeOf(op));
  if (isTransposingCopy(op))
    std::reverse(shape.begin(), shape.end());
  Tile source = e.inMemory(tile);
  Indices offsets = indicesOf(op.getOffsets());
  Window window = clipWindow({*source->view, Indices(ArrayRef(source->shape))},
                             offsets, shape);
  Indices zeroFrom;
  if (source->zeroFrom.size() == shape.size())
    for (auto [from, offset, size] :
         llvm::zip(source->zeroFrom, offsets, shape))
      zeroFrom.push_back(clamp(from - offset, 0, size));
  View read = readWindow(e, window, shape, createZero(e, source->element));
  tile = viewOf(source, shape, read, zeroFrom);
  return isTransposingCopy(op) ? permute(e, tile, {1, 0}) : tile;
}

Tile KernelLowering::lowerConstant(DenseElementsAttr values) {
  ArrayRef<int64_t> shape = values.getType().getShape();
  Type element = values.getElementType(), stored = storageTypeOf(element);
  if (values.isSplat())
    return e.fill(shape, element,
                  createConstant(e, values.getSplatValue<TypedAttr>()));
  if (element.isBF16())
    values = values.bitcast(stored);
  else if (element != stored)
    values =
        values.mapValues(stored, [](const APInt &bit) { return bit.zext(8); });
  int64_t count = values.size();
  auto type = MemRefType::get(count, stored);
  OpBuilder outside(e.getContext());
  auto table = memref::GlobalOp::create(
      outside, e.getLoc(), "tilewright.table", e.getStringAttr("private"), type,
      values.reshape(RankedTensorType::get(count, stored)), /*constant=*/true,
      e.getI64IntegerAttr(64));
  Operation *module = kernel->getParentOp();
  table.setSymName(SymbolTable::generateSymbolName<32>(
      "tilewright.table",
      [&](StringRef name) { return SymbolTable::lookupSymbolIn(module, name); },
      tableCount));
  module->getRegion(0).front().push_front(table);
  Value memory = memref::CastOp::create(
      e, flatMemoryOf(element),
      memref::GetGlobalOp::create(e, type, table.getSymName()));
  return makeTile({Shape(shape), element,
                   View{memory, element, 0,
                        Indices(ArrayRef<int64_t>(computeStrides(shape)))}});
}

static Tile arange(Emitter &e, Value start, int64_t size, Type element) {
  auto formula = [&e, start, element](Point &point) {
    Type counter = element.isFloat() ? e.getI32Type() : element;
    Expr steps(e, e.splat(e.integer(point.index[0], counter), point.isVector));
    if (point.isVector) {
      Expr lanes(e, vector::StepOp::create(e, e.vectorOf(e.getIndexType())));
      steps = steps + lanes.as<arith::IndexCastOp>(counter);
    }
    Expr first(e, e.splat(start, point.isVector));
    return roundTo(first + steps.to(first.element()), element).value;
  };
  return makeTile({{size}, element, std::nullopt, formula, 2});
}

static Tile reindex(Emitter &e, const Tile &source, const Tile &indices) {
  int64_t count = computeProduct(source->shape);
  Tile flat = reshape(e, e.contiguous(source), count);
  View result = e.allocate(indices->shape, source->element);
  Tile places = e.vectorizable(indices);
  // Streaming mode has no gathers.
  bool useVectors = !e.machine.hasSME && indices->element.isInteger(32);
  e.forEachPoint(
      indices->shape, Box::whole(indices->shape), useVectors,
      [&](Point &point) {
        // Lanes of padding may hold any index.
        Value index = e.at(places, point);
        if (!point.isVector) {
          Point chosen{{clamp(e.toIndex(index), 0, count - 1)}};
          return e.write(e.at(flat, chosen), result, point);
        }
        const View &from = *flat->view;
        Value zeros = e.splat(
            toStorage({e, createZero(e, from.element)}, from.element).value);
        Value taken = vector::GatherOp::create(
            e, cast<VectorType>(zeros.getType()), from.memory,
            e.index(from.offset),
            minimum(maximum(Expr(e, index), 0), count - 1).value,
            e.splat(e.condition(true)), zeros);
        e.storeRaw(taken, result.memory, result.addressOf(point.index),
                   point.mask);
      });
  return makeTile({indices->shape, source->element, result});
}

Tile KernelLowering::lowerShapeOp(Operation *op) {
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)))
    return nullptr;
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  Type element = getElementTypeOrSelf(op->getResult(0));
  auto source = [&] { return tileOf(op->getOperand(0)); };
  return llvm::TypeSwitch<Operation *, Tile>(op)
      .Case([&](arith::ConstantOp constant) {
        auto values = dyn_cast<DenseElementsAttr>(constant.getValue());
        return values ? lowerConstant(values) : nullptr;
      })
      .Case([&](SplatOp splat) {
        return e.fill(shape, element, scalarOf(splat.getScalar()));
      })
      .Case([&](EmptyOp) {
        return e.fill(shape, element, createZero(e, element));
      })
      .Case([&](ArangeOp range) {
        return arange(e, scalarOf(range.getStart()), shape[0], element);
      })
      .Case([&](ReadOp) { return source(); })
      .Case([&](ReshapeOp) { return reshape(e, source(), shape); })
      .Case([&](BroadcastOp) { return broadcast(e, source(), shape); })
      .Case([&](TransposeOp transpose) {
        return transpose.isWellFormed()
                   ? permute(e, source(), transpose.getPermutation())
                   : nullptr;
      })
      .Case([&](CopyOp copy) { return lowerCopy(copy); })
      .Case([&](CopyFixpipeOp copy) {
        return applyFixpipe(e, lowerCopy(copy), copy.getRelu(), element);
      })
      .Case([&](SliceOp slice) {
        Tile whole = e.inMemory(source());
        View view = whole->view->from(Indices(slice.getStarts()));
        for (auto [stride, step] : llvm::zip(view.strides, slice.getSteps()))
          stride = stride * step;
        return viewOf(whole, shape, view);
      })
      .Case([&](ConcatOp concat) {
        View result = e.allocate(shape, element);
        Indices origin(shape.size(), 0);
        for (Value input : concat.getInputs()) {
          e.copy(tileOf(input), result.from(origin));
          Index &position = origin[concat.getAxis()];
          position = position + shapeOf(input)[concat.getAxis()];
        }
        return makeTile({Shape(shape), element, result});
      })
      .Case([&](InsertOp insert) {
        Tile result = e.materialize(tileOf(insert.getDestination()));
        Window window = clipWindow({*result->view, Indices(shape)},
                                   indicesOf(insert.getOffsets()),
                                   shapeOf(insert.getSource()));
        e.copy(source(), window.view, window.inside);
        return result;
      })
      .Case([&](ReindexOp take) {
        return reindex(e, source(), tileOf(take.getIndices()));
      })
      .Default(Tile());
}

} // namespace tilewright::native
