// Lowers reductions, running sums and the normalisations that are built on
// them.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {
namespace {

/// Independent partial results, which hide the latency of each step.
constexpr int64_t kChains = 4;
/// A long sum of floats starts afresh after this many steps, or its rounding
/// error would grow with its length.
constexpr int64_t kStepsInPart = 64;

class Reducer {
public:
  Reducer(Emitter &e, ReduceKind kind, const Tile &tile)
      : e(e), kind(kind), tile(e.vectorizable(tile)),
        type(registerTypeOf(tile->element)), inner(innerAxisOf(tile->shape)) {}

  /// Keeps the reduced axes, with size 1, and does not round the result.
  /// `count` limits the last axis.
  Tile run(ArrayRef<int64_t> dims, std::optional<Index> count = std::nullopt);

private:
  arith::AtomicRMWKind upstreamKind() const;
  Value identity() {
    return arith::getIdentityValue(upstreamKind(), type, e, e.getLoc());
  }
  Value acrossLanes(Value vector);
  Values alongPart(Indices index, Index begin, Index end, ValueRange partials);
  Values alongRow(const Indices &index, Index end, ValueRange partials);

  Emitter &e;
  ReduceKind kind;
  Tile tile;
  Type type;
  size_t inner;
};

arith::AtomicRMWKind Reducer::upstreamKind() const {
  using enum arith::AtomicRMWKind;
  // In the order of `ReduceKind`.
  constexpr arith::AtomicRMWKind kKinds[2][4] = {
      {addi, maxs, mins, muli}, {addf, maximumf, minimumf, mulf}};
  return kKinds[type.isFloat()][size_t(kind)];
}

Value Reducer::acrossLanes(Value vector) {
  if (!e.machine.hasSME) {
    int64_t lanes = e.machine.lanes;
    for (int64_t half = lanes / 2; half > 0; half /= 2) {
      auto part = [&](int64_t first) {
        return vector::ShuffleOp::create(
            e, vector, vector, llvm::to_vector(llvm::seq(first, first + half)));
      };
      vector = combine(e, kind, part(0), part(half));
    }
    return vector::ExtractOp::create(e, vector, ArrayRef<int64_t>{0});
  }
  if (kind == ReduceKind::Sum)
    return vector::ReductionOp::create(e, vector::CombiningKind::ADD, vector,
                                       arith::FastMathFlags::reassoc);
  if (kind != ReduceKind::Prod)
    return vector::getVectorReductionOp(upstreamKind(), e, e.getLoc(), vector);
  // SVE has no instruction for a product.
  return e.loop(
      0, e.laneCount(), 1, identity(), [&](Index lane, ValueRange sum) {
        Value next =
            vector::ExtractOp::create(e, vector, OpFoldResult(e.index(lane)));
        return Values{combine(e, kind, sum[0], next)};
      })[0];
}

Values Reducer::alongPart(Indices index, Index begin, Index end,
                          ValueRange partials) {
  auto step = [&](Index start, Value mask, Value partial) -> Value {
    index[inner] = start;
    Point point{index, /*isVector=*/true, mask};
    Value next = combine(e, kind, partial, e.at(tile, point));
    return mask ? arith::SelectOp::create(e, mask, next, partial) : next;
  };
  Values sums = partials;
  Index split = begin;
  if (sums.size() > 1) {
    Index lanes = e.laneCount(), stride = lanes * sums.size();
    split = begin + (end - begin) / stride * stride;
    sums = e.loop(
        begin, split, stride, sums, [&](Index start, ValueRange carried) {
          Values next;
          for (auto [chain, partial] : llvm::enumerate(carried))
            next.push_back(step(start + lanes * chain, Value(), partial));
          return next;
        });
  }
  sums[0] = e.alongRow(split, end, sums[0],
                       [&](Index start, Value mask, ValueRange carried) {
                         return Values{step(start, mask, carried[0])};
                       })[0];
  return sums;
}

Values Reducer::alongRow(const Indices &index, Index end, ValueRange partials) {
  int64_t vectors = kStepsInPart * std::ssize(partials);
  if (kind != ReduceKind::Sum || !type.isFloat() ||
      tile->shape[inner] <= 4 * vectors * e.machine.lanes)
    return alongPart(index, 0, end, partials);
  Index length = e.laneCount() * vectors;
  return e.loop(0, end, length, partials, [&](Index begin, ValueRange totals) {
    Values sums = alongPart(index, begin, min(begin + length, end),
                            Values(totals.size(), e.splat(identity())));
    for (auto [sum, total] : llvm::zip(sums, totals))
      sum = combine(e, kind, total, sum);
    return sums;
  });
}

Tile Reducer::run(ArrayRef<int64_t> dims, std::optional<Index> count) {
  Shape shape = tile->shape;
  Box reduced = Box::whole(Shape(shape.size(), 1));
  for (int64_t axis : dims)
    reduced.high[axis] = std::exchange(shape[axis], 1);
  if (count)
    reduced.high.back() = *count;
  View result = e.allocate(shape, type);
  bool isAlongVectors = shape[inner] != tile->shape[inner];
  Index rowLength = isAlongVectors ? std::exchange(reduced.high[inner], 1) : 0;
  int64_t chains = isAlongVectors && tile->cost < 16 &&
                           tile->shape[inner] >= 2 * kChains * e.machine.lanes
                       ? kChains
                       : 1;

  e.forEachPoint(shape, Box::whole(shape), !isAlongVectors, [&](Point &point) {
    Values start(chains, e.splat(identity(), isAlongVectors || point.isVector));
    Values sums =
        e.loopNest(reduced, start, [&](Indices index, ValueRange carried) {
          for (auto [position, base] : llvm::zip(index, point.index))
            position = position + base;
          if (isAlongVectors)
            return alongRow(index, rowLength, carried);
          Point moved = point.movedTo(index);
          return Values{combine(e, kind, carried[0], e.at(tile, moved))};
        });
    for (size_t half = sums.size() / 2; half > 0; half /= 2)
      for (size_t chain = 0; chain < half; ++chain)
        sums[chain] = combine(e, kind, sums[chain], sums[chain + half]);
    e.write(isAlongVectors ? acrossLanes(sums[0]) : sums[0], result, point);
  });
  return makeTile({shape, type, result});
}

Tile runningSum(Emitter &e, const Tile &source, size_t axis) {
  Tile tile = e.vectorizable(source);
  View result = e.allocate(tile->shape, tile->element);
  Box starts = Box::whole(tile->shape);
  starts.high[axis] = 1;
  bool useVectors = axis != innerAxisOf(tile->shape);
  e.forEachPoint(tile->shape, starts, useVectors, [&](Point &start) {
    Value zero = e.splat(createZero(e, tile->element), start.isVector);
    e.loop(0, tile->shape[axis], 1, zero,
           [&](Index position, ValueRange carried) {
             Point point = start.movedTo(start.index);
             point.index[axis] = position;
             Value sum =
                 combine(e, ReduceKind::Sum, carried[0], e.at(tile, point));
             e.write(roundTo({e, sum}, tile->element).value, result, point);
             return Values{sum};
           });
  });
  return makeTile({tile->shape, tile->element, result});
}

/// Arithmetic on the first `count` elements of each row, without rounding.
class Rows {
public:
  Rows(Emitter &e, const Tile &source, Index limit)
      : e(e), shape(source->shape), element(source->element),
        type(registerTypeOf(element)), count(clamp(limit, 0, shape.back())) {}

  Tile widen(const Tile &tile) { return convertTile(e, tile, type); }
  Tile spread(const Tile &tile) { return broadcast(e, widen(tile), shape); }

  template <typename Op>
  Tile apply(ArrayRef<Tile> operands) {
    return e.map(operands, type, 1, [&e = e](ValueRange values, Point &) {
      return Op::create(e, TypeRange(values[0].getType()), values);
    });
  }
  Tile scalarLike(const Tile &like, Value scalar) {
    return e.fill(like->shape, type,
                  convert({e, scalar}, scalar.getType(), type).value);
  }
  Tile reciprocal(const Tile &tile) {
    return e.map(tile, type, 8, [&e = e](ValueRange x, Point &) {
      return (1 / Expr(e, x[0])).value;
    });
  }
  Tile reduce(ReduceKind kind, const Tile &tile) {
    return Reducer(e, kind, tile).run(shape.size() - 1, count);
  }
  Tile mean(const Tile &tile) {
    Tile sum = reduce(ReduceKind::Sum, tile);
    Tile divisor = scalarLike(sum, e.integer(count, e.getI32Type()));
    return e.materialize(apply<arith::DivFOp>({sum, divisor}));
  }
  Tile inverseRoot(const Tile &square, Value epsilon) {
    Tile sum = apply<arith::AddFOp>({square, scalarLike(square, epsilon)});
    return e.materialize(reciprocal(apply<math::SqrtOp>(sum)));
  }

  /// Clears the rest of each row, and rounds.
  Tile finish(Tile tile) {
    if (!count.is(shape.back())) {
      bool hasRows = shape.back() > 1;
      auto clear = [&e = e, count = count, hasRows](ValueRange x,
                                                    Point &point) {
        Index left = count - point.index.back();
        Value keep = point.isVector && hasRows ? e.lanesBelow(left)
                                               : e.condition(0 < left);
        return keep ? formula::select({e, keep}, {e, x[0]}, 0).value : x[0];
      };
      tile = e.map(tile, type, 1, clear);
    }
    return convertTile(e, tile, element);
  }

private:
  Emitter &e;
  Shape shape;
  Type element, type;
  Index count;
};

} // namespace

LogicalResult KernelLowering::lowerReduction(Operation *op) {
  Tile source = tileOf(op->getOperand(0));
  Value result = op->getResult(0);
  if (auto sum = dyn_cast<CumSumOp>(op)) {
    define(result, runningSum(e, source, sum.getAxis()));
    return success();
  }
  if (isa<ReduceOp, ReduceAs1dOp>(op)) {
    auto along = dyn_cast<ReduceOp>(op);
    ReduceKind kind =
        along ? along.getKind() : cast<ReduceAs1dOp>(op).getKind();
    if (kind > ReduceKind::Prod || source->element.isInteger(1))
      return op->emitOpError("is not legal; run asctile-check-legality");
    Tile reduced = Reducer(e, kind, source)
                       .run(along ? along.getReducedDims()
                                  : llvm::to_vector(llvm::seq<int64_t>(
                                        source->shape.size())));
    reduced = convertTile(e, reduced, source->element);
    Point origin{Indices(reduced->shape.size(), 0)};
    if (isTile(result))
      define(result, reshape(e, reduced, shapeOf(result)));
    else
      scalars[result] = e.at(reduced, origin);
    return success();
  }

  using arith::AddFOp, arith::MulFOp, arith::SubFOp;
  Value count = llvm::TypeSwitch<Operation *, Value>(op)
                    .Case<SoftmaxOp, RmsNormOp, LayerNormOp>(
                        [](auto norm) { return norm.getCount(); });
  if (isa<SoftmaxOp>(op) && source->element.isF64())
    return op->emitError("the cpu and sme targets have no softmax of f64");
  source = e.reusable(source);
  Rows rows(e, source, count ? indexOf(count) : source->shape.back());
  auto weightsOf = [&](Value weights) {
    return rows.spread(reshape(e, tileOf(weights), source->shape.back()));
  };
  Tile x = rows.widen(source);
  if (isa<SoftmaxOp>(op)) {
    Tile peak = rows.spread(rows.reduce(ReduceKind::Max, x));
    Tile weights =
        e.materialize(rows.apply<math::ExpOp>(rows.apply<SubFOp>({x, peak})));
    Tile scale = rows.reciprocal(rows.reduce(ReduceKind::Sum, weights));
    define(result,
           rows.finish(rows.apply<MulFOp>({weights, rows.spread(scale)})));
  } else if (auto norm = dyn_cast<RmsNormOp>(op)) {
    Tile scale = rows.inverseRoot(rows.mean(rows.apply<MulFOp>({x, x})),
                                  scalarOf(norm.getEpsilon()));
    Tile unit = rows.apply<MulFOp>({x, rows.spread(scale)});
    define(result,
           rows.finish(rows.apply<MulFOp>({unit, weightsOf(norm.getGamma())})));
  } else {
    auto layer = cast<LayerNormOp>(op);
    Tile mean = rows.mean(x);
    Tile centred = rows.apply<SubFOp>({x, rows.spread(mean)});
    Tile variance = rows.mean(rows.apply<MulFOp>({centred, centred}));
    Tile scale = rows.inverseRoot(variance, scalarOf(layer.getEpsilon()));
    Tile unit = rows.apply<MulFOp>({centred, rows.spread(scale)});
    Tile scaled = rows.apply<MulFOp>({unit, weightsOf(layer.getGamma())});
    define(result, rows.finish(rows.apply<AddFOp>(
                       {scaled, weightsOf(layer.getBeta())})));
    auto defineStatistic = [&](Value value, const Tile &tile) {
      define(value,
             reshape(e, convertTile(e, tile, e.getF32Type()), shapeOf(value)));
    };
    defineStatistic(layer.getMean(), mean);
    defineStatistic(layer.getVariance(),
                    layer.getOutputRstd() ? scale : variance);
  }
  return success();
}

} // namespace tilewright::native
