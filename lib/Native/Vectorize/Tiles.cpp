// Builds formulas over tiles, and evaluates them into memory.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"
#include "Native/Vectorize/Spaced.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {

/// Recomputing up to this costs about as much as a store and a load.
constexpr int64_t kCheapCost = 2;

static bool isVectorizable(const Tile &tile) {
  size_t axis = innerAxisOf(tile->shape);
  return !tile->view || tile->shape[axis] == 1 ||
         tile->view->isContiguousAlong(axis);
}

Value Emitter::at(const Tile &tile, Point &point) {
  if (Value known = point.known[tile.get()])
    return known;
  if (point.isVector && !point.mask && !tile->upcoming.empty()) {
    Prefetches &group = prefetches.emplace_back(Prefetches{tile, {}});
    for (const View &next : tile->upcoming)
      group.ops.append(prefetch(next.memory, next.addressOf(point.index),
                                machine.lanes * width));
  }
  Value value = tile->view ? readAlong(*this, *tile->view,
                                       innerAxisOf(tile->shape), point)
                           : tile->formula(point);
  return point.known[tile.get()] = value;
}

/// An operand that is reached on several paths is computed only once.
static int64_t totalCostOf(const TileData &tile,
                           SmallPtrSetImpl<const TileData *> &counted) {
  if (!counted.insert(&tile).second)
    return 0;
  int64_t cost = tile.operands.empty() ? tile.cost : tile.ownCost;
  for (const Tile &operand : tile.operands)
    cost += totalCostOf(*operand, counted);
  return cost;
}

Tile Emitter::map(ArrayRef<Tile> operands, Type element, int64_t cost,
                  std::function<Value(ValueRange, Point &)> formula) {
  TileData result{operands.front()->shape, element};
  SmallVector<Tile, 0> &inputs = result.operands;
  for (const Tile &operand : operands) {
    Tile input = vectorizable(operand);
    for (Operation *source : input->borrowed)
      if (!llvm::is_contained(result.borrowed, source))
        result.borrowed.push_back(source);
    inputs.push_back(input);
  }
  SmallPtrSet<const TileData *, 16> counted;
  result.ownCost = cost;
  result.cost = totalCostOf(result, counted);
  result.formula = [this, inputs, formula = std::move(formula)](Point &point) {
    Values values;
    for (const Tile &input : inputs)
      values.push_back(at(input, point));
    return formula(values, point);
  };
  return makeTile(std::move(result));
}

Tile Emitter::fill(ArrayRef<int64_t> shape, Type element, Value scalar) {
  return makeTile(
      {Shape(shape), element, std::nullopt,
       [this, scalar](Point &point) { return splat(scalar, point.isVector); }});
}

void Emitter::copy(const Tile &tile, const View &to, const Box &box) {
  size_t axis = innerAxisOf(tile->shape);
  bool useVectors = movesByVectors(*this, to, axis) &&
                    (!tile->view || movesByVectors(*this, *tile->view, axis));
  forEachPoint(tile->shape, box, useVectors, [&](Point &point) {
    writeAlong(*this, at(tile, point), to, axis, point);
  });
}

void Emitter::copy(const Tile &tile, const View &to) {
  // Below this a block is mostly padding, and scalars do as well.
  constexpr int64_t kLeastSide = 4;
  const Shape &shape = tile->shape;
  Box box = Box::whole(shape);
  size_t inner = innerAxisOf(shape);
  if (isVectorizable(tile) || !to.isContiguousAlong(inner) ||
      shape[inner] < kLeastSide || to.element != tile->element)
    return copy(tile, to, box);
  const View &from = *tile->view;
  for (size_t axis = 0; axis < inner; ++axis) {
    if (!from.isContiguousAlong(axis) || shape[axis] < kLeastSide)
      continue;
    box.high[axis] = box.high[inner] = 1;
    return forEachIndex(box, [&](const Indices &origin) {
      View source = from.from(origin), target = to.from(origin);
      source.strides = {1, from.strides[inner]};
      target.strides = {to.strides[axis], 1};
      transpose(source, target, shape[axis], shape[inner]);
    });
  }
  copy(tile, to, box);
}

/// Transposes a square of vectors. It takes only the shuffles that need no
/// table of indices: within groups of 128 bits, and then of whole groups.
static Values transposed(Emitter &e, Values rows) {
  int64_t lanes = std::ssize(rows);
  int64_t bits = getElementTypeOrSelf(rows[0]).getIntOrFloatBitWidth();
  int64_t group = std::min(lanes, 128 / bits), groups = lanes / group;
  SmallVector<int64_t> zip[2], unzip[2];
  for (int64_t lane = 0; lane < lanes; ++lane)
    zip[lane % group * 2 / group].append({lane, lanes + lane});
  for (int64_t lane = 0; lane < 2 * lanes; ++lane)
    unzip[lane / group % 2].push_back(lane);

  // Each round moves one bit of the row's number into the lane's.
  for (int64_t done = 1; done < lanes; done *= 2) {
    Values next;
    for (int64_t row = 0; row < lanes; ++row) {
      int64_t set = row / group, place = row % group;
      bool zips = done < group;
      int64_t first =
          zips ? set * group + place / 2 : 2 * set % groups * group + place;
      next.push_back(vector::ShuffleOp::create(
          e, rows[first], rows[first + (zips ? group / 2 : group)],
          zips ? zip[place % 2] : unzip[2 * set / groups]));
    }
    rows = next;
  }
  return rows;
}

void Emitter::transpose(const View &from, const View &to, int64_t rows,
                        int64_t columns) {
  if (machine.hasSME) {
    VectorType tile = sme::getTileType(storageTypeOf(to.element));
    Index side = toIndex(sme::createSliceCount(*this, tile));
    Value source =
        asMatrix(from.memory, from.offset, columns, rows, from.strides[1]);
    Value target = asMatrix(to.memory, to.offset, rows, columns, to.strides[0]);
    return loop(0, columns, side, [&](Index column) {
      loop(0, rows, side, [&](Index row) {
        Value i = index(row), j = index(column);
        Value rowsLeft = index(rows - row),
              columnsLeft = index(columns - column);
        Value block = sme::TileLoadOp::create(*this, tile, source, {j, i},
                                              {columnsLeft, rowsLeft}, Value());
        sme::TileStoreOp::create(*this, block, target, {i, j},
                                 {rowsLeft, columnsLeft}, /*vertical=*/true);
      });
    });
  }

  int64_t lanes = machine.lanes;
  auto leftOf = [&](int64_t size, Index start) {
    return size % lanes ? size - start : Index(lanes);
  };
  loop(0, columns, lanes, [&](Index column) {
    loop(0, rows, lanes, [&](Index row) {
      Index rowsLeft = leftOf(rows, row), columnsLeft = leftOf(columns, column);
      Value rowMask = lanesBelow(rowsLeft),
            columnMask = lanesBelow(columnsLeft);
      Values block;
      for (int64_t k = 0; k < lanes; ++k)
        block.push_back(
            loadRaw(from.memory,
                    from.addressOf({row, column + min(k, columnsLeft - 1)}),
                    /*isVector=*/true, rowMask));
      block = transposed(*this, block);
      for (int64_t k = 0; k < lanes; ++k)
        when(k < rowsLeft, [&] {
          storeRaw(block[k], to.memory, to.addressOf({row + k, column}),
                   columnMask);
        });
    });
  });
}

/// What `tile` will be once it has been written to new scratch memory.
static Tile allocateLike(Emitter &e, const Tile &tile) {
  TileData result{tile->shape, tile->element,
                  e.allocate(tile->shape, tile->element)};
  result.zeroFrom = tile->zeroFrom;
  return makeTile(std::move(result));
}

Tile Emitter::materialize(const Tile &tile) {
  Tile result = allocateLike(*this, tile);
  copy(tile, *result->view);
  return result;
}

SmallVector<Tile> Emitter::materializeTogether(ArrayRef<Tile> tiles) {
  const Shape &shape = tiles.front()->shape;
  SmallVector<Tile> results;
  for (const Tile &tile : tiles)
    results.push_back(allocateLike(*this, tile));
  forEachPoint(shape, Box::whole(shape), /*useVectors=*/true,
               [&](Point &point) {
                 for (auto [tile, result] : llvm::zip(tiles, results))
                   write(at(tile, point), *result->view, point);
               });
  return results;
}

Tile Emitter::contiguous(const Tile &tile) {
  if (!tile->view)
    return materialize(tile);
  int64_t stride = 1;
  for (size_t axis = tile->shape.size(); axis-- > 0;) {
    if (tile->shape[axis] != 1 && !tile->view->strides[axis].is(stride))
      return materialize(tile);
    stride *= tile->shape[axis];
  }
  return tile;
}

Tile Emitter::vectorizable(const Tile &tile) {
  return isVectorizable(tile) ? tile : materialize(tile);
}

Tile Emitter::reusable(const Tile &tile) {
  return tile->cost <= kCheapCost ? vectorizable(tile) : materialize(tile);
}

} // namespace tilewright::native
