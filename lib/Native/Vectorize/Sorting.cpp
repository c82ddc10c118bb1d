// Lowers `sort_by` to a bitonic network. Its records ascend, and hold each
// key's position below the key, so no two are equal and the sort is stable.

#include "Dialect/AscTile/OrderOps.h"
#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {
namespace {

/// A multiple of every machine's lanes.
constexpr int64_t kMostLanes = 64;

/// Scalars or vectors of i64: one, or two for a key of 64 bits.
using Record = Values;

class Network {
public:
  Network(Emitter &e, const Tile &keys, bool descending, int64_t count)
      : e(e), keys(keys), descending(descending), i64(e.getI64Type()),
        width(keys->shape[1]), count(count),
        // Of a long row, only so many are candidates at a time.
        size(llvm::PowerOf2Ceil(std::min(width, 2 * count + kMostLanes))),
        total(llvm::alignTo(keys->shape[0] * size, kMostLanes)) {
    for (int word = keys->element.isInteger(64) ? 2 : 1; word > 0; --word)
      planes.push_back(e.allocate({total}, i64).memory);
    if (e.machine.hasSME)
      neighbours = e.allocate({3 * kMostLanes}, i64).memory;
  }

  Tile run(const Tile &labels);

private:
  Expr number(Index value, Type type, bool isVector = true) {
    return {e, e.splat(e.integer(value, type), isVector)};
  }
  Expr counting(Index start, Type type, bool isVector = true);
  Record recordAt(Point point);
  Record load(Index at, bool isVector = true);
  void store(const Record &record, Index at, Value mask = {});
  Expr precedes(const Record &a, const Record &b);
  Record choose(Expr test, const Record &a, const Record &b);
  Value partnerOf(Value own, Index gap, Expr isUpper);
  void pad(Index from, Index to);
  void sort(Index from, Index to);
  void sift(Index row);

  Emitter &e;
  Tile keys;
  bool descending;
  Type i64;
  int64_t width, count, size, total;
  Values planes;
  Value neighbours;
};

Expr Network::counting(Index start, Type type, bool isVector) {
  if (!isVector)
    return number(start, type, false);
  Expr lanes(e, vector::StepOp::create(e, e.vectorOf(e.getIndexType())));
  return number(start, type) + lanes.as<arith::IndexCastOp>(type);
}

Record Network::recordAt(Point point) {
  Expr key(e, e.at(keys, point));
  if (key.element().isFloat()) {
    Expr bits = key.bits(), magnitude = bits & INT32_MAX;
    key = select(magnitude > 0x7f800000, INT32_MAX,
                 select(bits < 0, 0 - magnitude, magnitude));
  }
  key = (descending ? ~key : key).to(i64);
  Expr position = counting(point.index[1], i64, point.isVector);
  if (planes.size() == 2)
    return {key.value, position.value};
  return {(key << 32 | position).value};
}

Record Network::load(Index at, bool isVector) {
  return llvm::map_to_vector(
      planes, [&](Value plane) { return e.loadRaw(plane, at, isVector); });
}

void Network::store(const Record &record, Index at, Value mask) {
  for (auto [word, plane] : llvm::zip(record, planes))
    e.storeRaw(word, plane, at, mask);
}

Expr Network::precedes(const Record &a, const Record &b) {
  Expr x(e, a[0]), y(e, b[0]);
  return a.size() == 1 ? x < y
                       : (x < y) | ((x == y) & (Expr(e, a[1]) < Expr(e, b[1])));
}

Record Network::choose(Expr test, const Record &a, const Record &b) {
  Record chosen;
  for (auto [x, y] : llvm::zip(a, b))
    chosen.push_back(arith::SelectOp::create(e, test.value, x, y));
  return chosen;
}

/// Lane i of the result is lane `i ^ gap`.
Value Network::partnerOf(Value own, Index gap, Expr isUpper) {
  if (!neighbours)
    return vector::ShuffleOp::create(
        e, own, own,
        llvm::map_to_vector(llvm::seq(e.machine.lanes), [&](int64_t lane) {
          return lane ^ *gap.constant();
        }));
  // A scalable vector has no such shuffle.
  e.storeRaw(own, neighbours, kMostLanes);
  Value below = e.loadRaw(neighbours, kMostLanes - gap, true);
  return choose(isUpper, {below},
                {e.loadRaw(neighbours, kMostLanes + gap, true)})[0];
}

void Network::pad(Index from, Index to) {
  e.alongRow(from, to, {}, [&](Index at, Value mask, ValueRange) {
    store(Record(planes.size(), number(INT64_MAX, i64).value), at, mask);
    return Values();
  });
}

/// Sorts each `size` records between two multiples of the lanes.
void Network::sort(Index from, Index to) {
  Index lanes = e.laneCount();
  auto twoTo = [&](Index power) {
    return e.toIndex(arith::ShLIOp::create(e, e.index(1), e.index(power)));
  };
  e.loop(1, llvm::Log2_64(size) + 1, 1, [&](Index stage) {
    // Runs of this length go up and down in turn, but for the last stage's.
    Index run = twoTo(stage), turn = run % size;
    e.loop(0, stage, 1, [&](Index step) {
      Index gap = twoTo(stage - 1 - step);
      e.when(gap >= lanes, [&] {
        e.loop(from, to, gap * 2, [&](Index start) {
          Condition rises =
              e.toIndex(arith::AndIOp::create(e, e.index(start), e.index(turn)))
                  .equals(0);
          Index up = Index::select(rises, 0, gap);
          e.loop(start, start + gap, lanes, [&](Index at) {
            Index low = at + up, high = at + gap - up;
            Record a = load(low), b = load(high);
            Expr swaps = precedes(b, a);
            store(choose(swaps, b, a), low);
            store(choose(swaps, a, b), high);
          });
        });
      });
    });
    // The steps that are left stay within a vector.
    e.loop(from, to, lanes, [&](Index at) {
      Record own = load(at);
      Expr falls = (counting(at, i64) & number(turn, i64)) != 0;
      auto exchange = [&](Index gap, const Record &mine) {
        Expr isUpper = (counting(0, i64) & number(gap, i64)) != 0;
        Record other = llvm::map_to_vector(
            mine, [&](Value word) { return partnerOf(word, gap, isUpper); });
        Expr isDue(e, e.splat(e.condition(gap < min(run, lanes))));
        return choose((precedes(other, mine) ^ isUpper ^ falls) & isDue, other,
                      mine);
      };
      if (neighbours) {
        // The logarithm of the lanes, which are at least 4.
        Index bits = 2;
        for (int64_t more = 8; more <= kMostLanes; more *= 2)
          bits = bits + Index::select(lanes >= more, 1, 0);
        bits = min(bits, stage);
        own = e.loop(0, bits, 1, own, [&](Index step, ValueRange mine) {
          return exchange(twoTo(bits - 1 - step), mine);
        });
      } else {
        for (int64_t gap = std::min(size, e.machine.lanes) / 2; gap; gap /= 2)
          own = exchange(gap, own);
      }
      store(own, at);
    });
  });
}

/// Goes through the rest of a row. Few records precede the last of the first
/// `count` so far, and the others cost one comparison.
void Network::sift(Index row) {
  Index base = row * size;
  auto step = [&](Index start, ValueRange carried) {
    Index end = min(start + kMostLanes / 2, width);
    Record bar = load(base + (count - 1), false);
    Record bars =
        llvm::map_to_vector(bar, [&](Value word) { return e.splat(word); });
    Value found =
        e.alongRow(start, end, number(0, e.getI32Type()).value,
                   [&](Index at, Value mask, ValueRange soFar) {
                     Expr passes =
                         precedes(recordAt({{row, at}, true, mask}), bars);
                     passes.value = e.intersect(passes.value, mask);
                     return Values{select(passes, 1, {e, soFar[0]}).value};
                   })[0];
    Index any = e.toIndex(
        vector::ReductionOp::create(e, vector::CombiningKind::MAXSI, found));
    Index filled = e.toIndex(e.loop(
        start, Index::select(any > 0, end, start), 1, carried,
        [&](Index at, ValueRange next) {
          Record record = recordAt({{row, at}});
          store(record, base + e.toIndex(next[0]));
          Expr place(e, next[0]);
          return Values{select(precedes(record, bar), place + 1, place).value};
        })[0]);
    Condition sorts = filled > size - kMostLanes / 2 || end >= width;
    e.when(sorts, [&] {
      pad(base + filled, base + size);
      sort(base, base + size);
    });
    return Values{e.index(Index::select(sorts, count, filled))};
  };
  e.loop(size, width, kMostLanes / 2, e.index(count), step);
}

Tile Network::run(const Tile &labels) {
  int64_t rows = keys->shape[0];
  if (total != rows * std::min(width, size))
    pad(0, total);
  e.loop(0, rows, 1, [&](Index row) {
    e.alongRow(
        0, std::min(width, size), {}, [&](Index at, Value mask, ValueRange) {
          store(recordAt({{row, at}, true, mask}), row * size + at, mask);
          return Values();
        });
  });
  sort(0, total);
  View result = e.allocate({rows, count}, labels->element);
  e.loop(0, rows, 1, [&](Index row) {
    if (width > size)
      sift(row);
    e.loop(0, count, 1, [&](Index at) {
      Expr last(e, load(row * size + at, false).back());
      Point source{{row, e.toIndex((last & INT32_MAX).value)}};
      e.write(e.at(labels, source), result, {{row, at}});
    });
  });
  return makeTile({{rows, count}, labels->element, result});
}

} // namespace

LogicalResult KernelLowering::lowerSort(Operation *op) {
  auto sort = cast<asctile::SortByOp>(op);
  Tile keys = tileOf(sort.getKeys()), labels = tileOf(sort.getLabels());
  if (keys->shape.size() != 2 || widthOf(keys->element) < 32)
    return op->emitError("run -asctile-expand-sorts first");
  int64_t count = asctile::shapeOf(sort)[1];
  define(sort, keys->shape[1] == 1 ? labels
                                   : Network(e, e.vectorizable(keys),
                                             sort.getDescending(), count)
                                         .run(labels));
  return success();
}

} // namespace tilewright::native
