// Lowers accesses by element. The scalar unit reads each index and issues one
// transfer, which has none of its cache's trouble with other cores. A load
// whose elements lie close together copies their span instead, and gathers from
// that.

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/RowTransfer.h"
#include "Ascend/Lower/Rules.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Support/Remarks.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The transfers between two looks at the vector unit.
constexpr int64_t kBatch = 128;

class Elements {
public:
  Elements(Operation *op, Lowering &lower)
      : lower(lower), access(*asctile::ElementAccess::of(op)),
        tile(TileLayout::of(access.data)), width(access.runLength()),
        total(tile.dense().size() / width), batch(std::min(total, kBatch)),
        block(perBlock(tile.element)),
        layout(access.hasRuns() ? tile.withAlignedRows() : tile.dense()),
        start(lower.index(access.start)),
        size(lower.index(lower.builder.createOrFold<asctile::DimOp>(
            lower.loc, lower.integerType(8), access.global, 0u))),
        length(access.count ? min(lower.index(access.count), width) : width) {
    TileLayout table = TileLayout::of(access.indices->get());
    indices = relayout(lower, lower.lowered(access.indices->get()), table,
                       table.dense());
    if (!access.hasRuns())
      remarkDone(lower.loc, "left on the scalar unit",
                 op->hasAttr(asctile::kMayReadSpan) && passesOverSpan() > 0
                     ? "elements that lie far apart take a transfer each"
                     : "each element takes a transfer of its own");
  }

  Value load(Value pad);
  void store();

private:
  GlobalAccess windowAt(Index position, int64_t extent, Index count);
  void forEachInside(Index first, Index count,
                     function_ref<void(Index lane, Index position)> body);
  /// A transfer starts on a block, so each single element has one to itself.
  Value slotOf(Value slots, Index lane) {
    return lower.view(slots, lane * (access.hasRuns() ? layout.pitch : block),
                      width);
  }
  int64_t chunkSize() const {
    return roundUp(std::clamp<int64_t>(16 * total, 8192, 32768), kRepeatBytes) /
           bytesOf(tile.element);
  }
  int64_t passesOverSpan() const;
  void loadEach(Value result, Value pad);
  void loadSpan(Value result, Value offsets, Index low, Index high, Value pad);

  Lowering &lower;
  asctile::ElementAccess access;
  TileLayout tile;
  int64_t width, total, batch, block;
  TileLayout layout;
  Index start, size, length;
  Value indices;
};

GlobalAccess Elements::windowAt(Index position, int64_t extent, Index count) {
  GlobalAccess window(lower, access.global, lower.value(position), extent, {},
                      /*clipped=*/false);
  window.axes[0].count = count.within(1, extent);
  return window;
}

/// A masked lane has the least index. The launch has checked the others, but an
/// undefined one may have any value, and a device checks nothing.
void Elements::forEachInside(Index first, Index count,
                             function_ref<void(Index, Index)> body) {
  int64_t masked = llvm::minIntN(8 * bytesOf(elementOf(indices)));
  Index least = max(0 - start, masked + 1), most = size - start - length;
  lower.forEachApart(Index::select(length > 0, count, 0), 1, [&](Index lane) {
    Index offset = lower.index(lower.get(indices, first + lane));
    lower.when(least <= offset && offset <= most,
               [&] { body(lane, (start + offset).within(0)); });
  });
}

/// The most chunks that cost less than a transfer for each element, in rough
/// cycles.
int64_t Elements::passesOverSpan() const {
  int64_t bytes = bytesOf(tile.element);
  return bytes == 8 ? 0
                    : 22 * total / (400 + total / 3 + chunkSize() * bytes / 60);
}

void Elements::loadEach(Value result, Value pad) {
  lower.forEachApart(total, batch, [&](Index first) {
    Index count = min(total - first, batch).within(1);
    Value slots = lower.compute(Opcode::Duplicate, pad, batch * block);
    forEachInside(first, count, [&](Index lane, Index position) {
      loadRowsOverPad(lower, windowAt(position, 1, 1), slotOf(slots, lane),
                      {{1}, tile.element}, {});
    });
    StridedView to(result, {{total}, tile.element}), from = to;
    to.offset = first;
    from.buffer = slots, from.strides = {block};
    moveElements(lower, to, from, count, RowEnd::Spare);
  });
}

void Elements::loadSpan(Value result, Value offsets, Index low, Index high,
                        Value pad) {
  using enum Opcode;
  // Neither chip can select bytes.
  Type carrier =
      block == kBlockBytes ? lower.builder.getF16Type() : tile.element;
  int64_t most = chunkSize();
  auto with = [&](Opcode opcode, Value buffer, Index number) {
    Value scalar = lower.convert(lower.value(number), elementOf(buffer));
    return lower.compute(opcode, {buffer, scalar}, total);
  };
  Value found =
      carrier == tile.element ? result : lower.allocate(total, carrier);
  lower.apply(Duplicate, found, lower.convert(pad, carrier), total);
  lower.forEach(low, high, most, [&](Index at) {
    Index count = min(high - at, most).within(1);
    Value chunk = lower.allocate(most, tile.element);
    loadRowsOverPad(lower, windowAt(start + at, most, count), chunk,
                    {{most}, tile.element}, {});
    Value wanted = with(Adds, offsets, 0 - at);
    Value nearest = with(Mins, with(Maxs, wanted, 0), count - 1);
    Value isHere = compare(lower, CompareMode::EQ, nearest, wanted, total);
    Value bytes = lower.reinterpret(with(Muls, nearest, bytesOf(carrier)),
                                    lower.unsignedType(4));
    Value source = lower.cast(chunk, carrier, count);
    Value taken = lower.allocate(total, carrier);
    lower.create<GatherL2Op>(taken, source, bytes, Index(0), Index(total));
    lower.copyBlocks(found, select(lower, isHere, taken, found, total), total);
  });
  if (found != result)
    lower.castInto(result, found, total);
}

Value Elements::load(Value pad) {
  Value result = lower.allocate(layout.size(), tile.element);
  if (access.hasRuns()) {
    lower.apply(Opcode::Duplicate, result, pad, layout.size());
    forEachInside(0, total, [&](Index row, Index position) {
      loadRowsOverPad(lower, windowAt(position, width, length),
                      slotOf(result, row), {{width}, tile.element}, pad);
    });
  } else if (!access.op->hasAttr(asctile::kMayReadSpan) ||
             passesOverSpan() == 0) {
    loadEach(result, pad);
  } else {
    // Every chip reduces floats. Both casts keep the order, and masked lanes
    // least.
    Type f32 = lower.builder.getF32Type();
    Value offsets = lower.cast(indices, lower.integerType(4), total);
    Value rounded = lower.cast(offsets, f32, total);
    auto extreme = [&](Reduction kind, Value buffer) {
      Value real = lower.get(reduceWhole(lower, kind, buffer, total), 0);
      return lower.index(lower.convert(real, lower.integerType(8)))
          .within(INT32_MIN, -int64_t(INT32_MIN));
    };
    Value isOn = compare(lower, CompareMode::GT, rounded,
                         lower.real(f32, INT32_MIN), total);
    Value far =
        lower.compute(Opcode::Duplicate, lower.real(f32, INT32_MAX), total);
    Index least =
        extreme(Reduction::Min, select(lower, isOn, rounded, far, total));
    Index most = extreme(Reduction::Max, rounded);
    Index error = max(max(most, 0 - least), 0) / (1 << 23);
    Index low = max(least - error, 0 - start);
    Index high = min(most + error + 1, size - start);
    constexpr int64_t kFar = 1 << 30;
    lower.when(
        high - low <= passesOverSpan() * chunkSize() && high < kFar &&
            start < kFar,
        [&] { loadSpan(result, offsets, low, high, pad); },
        [&] { loadEach(result, pad); });
  }
  return relayout(lower, result, layout, tile);
}

void Elements::store() {
  Value source = relayout(lower, lower.lowered(access.data), tile, layout);
  bool needsOrder = !access.kind && total > 1;
  auto storeBatch = [&](Index first) {
    Index count = min(total - first, batch).within(1);
    Value slots = source;
    if (!access.hasRuns()) {
      slots = lower.allocate(batch * block, tile.element);
      StridedView to(slots, {{batch, block}, tile.element}), from = to;
      from.buffer = source, from.offset = first, from.strides = {1, 0};
      bool fills = hasGather(lower.chip, bufferType(source));
      moveElements(lower, to, from, {count, fills ? block : 1}, RowEnd::Spare);
    }
    // Transfers may overtake each other, and waiting for each takes a trip to
    // memory. So a table of hashes says where this batch may have written.
    int64_t cells = 32 * batch - 3;
    Type flag = lower.integerType(2);
    Value written = needsOrder ? lower.compute(Opcode::Duplicate,
                                               lower.constant(flag, 0), cells)
                               : Value();
    auto mark = [&](Index position) {
      Index cell = position / width % cells;
      Index old = lower.index(lower.get(written, cell));
      lower.set(written, cell, lower.constant(flag, 1));
      lower.when(old > 0, [&] { lower.create<PipeBarrierOp>(Pipe::MTE3); });
    };
    forEachInside(first, count, [&](Index lane, Index position) {
      if (needsOrder) {
        mark(position);
        lower.when(position % width + length > width,
                   [&] { mark(position + width); });
      }
      storeRows(lower, windowAt(position, width, length),
                slotOf(slots, access.hasRuns() ? first + lane : lane),
                {{width}, tile.element});
    });
  };
  lower.forEach(0, total, batch, storeBatch, /*isIndependent=*/!needsOrder);
}

LogicalResult lowerLoad(asctile::LoadElementsOp op, Lowering &lower) {
  Value pad = op.getPad() ? op.getPad()
                          : lower.constant(op.getType().getElementType(), 0);
  return lower.replace(Elements(op, lower).load(pad));
}

LogicalResult lowerStore(asctile::StoreElementsOp op, Lowering &lower) {
  return storeInMode(lower, op.getKind(), getElementTypeOrSelf(op.getValue()),
                     [&] { Elements(op, lower).store(); });
}

LogicalResult lowerUpdate(asctile::AtomicUpdateOp op, Lowering &lower) {
  Type type = op.getType(), word = type;
  if (!lower.chip.has(Instruction::ScalarAtomic, type))
    return lower.unsupported(type);
  std::string function = op.getExpected() ? "Cas" : "Exch";
  if (op.getKind())
    function = stringifyAtomicKind(*op.getKind());
  else
    word = lower.integerType(bytesOf(type));
  auto as = [&](Type to, Value scalar) {
    return lower.builder.createOrFold<arith::BitcastOp>(lower.loc, to, scalar);
  };
  SmallVector<Value> values{as(word, op.getValue())};
  if (op.getExpected())
    values.insert(values.begin(), as(word, op.getExpected()));
  Value pointer = GlobalAccess(lower, op, /*clipped=*/false).pointer();
  Type called = op.getKind() ? type : lower.unsignedType(bytesOf(type));
  return lower.replace(as(type, lower.create<ScalarAtomicOp>(
                                    word, function, called, pointer, values)));
}

} // namespace

void asclower::addElementRules(LoweringRules &rules) {
  rules.add(lowerLoad);
  rules.add(lowerStore);
  rules.add(lowerUpdate, always);
}
