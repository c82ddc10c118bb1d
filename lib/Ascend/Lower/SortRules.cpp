// Lowers `sort_by` to the instructions that sort f32 scores, greatest first.
// Integers take a stable sort for each 16 bits, from the lowest up.

#include "Ascend/Lower/Booleans.h"
#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Lower/Rules.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Dialect/AscendC/SortOps.h"

#include <cmath>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;
using enum Opcode;

namespace {

/// The scores of one Sort32, the lists of one merge, and its longest list.
constexpr int64_t kGroup = 32, kWays = 4, kLongestList = 4095;
/// The words of a block, and of a repeat.
constexpr int64_t kBlock = 8, kLanes = 64;

class Sorter {
public:
  Sorter(Lowering &lower, int64_t rows)
      : lower(lower), rows(rows), f32(lower.builder.getF32Type()),
        i32(lower.integerType(4)) {}

  /// Unlike a tile's, it pads a single row too.
  TileLayout layout(int64_t width, int64_t unit) const {
    TileLayout padded({rows, width}, i32);
    padded.pitch = roundUp(width, unit);
    return padded;
  }
  Value with(Opcode opcode, Value words, int64_t number) {
    Value scalar = lower.constant(elementOf(words), number);
    return lower.compute(opcode, {words, scalar}, sizeOf(words));
  }
  Value ramp(int64_t count, int64_t step);
  Value gather(Value words, Value offsets, int64_t base = 0);
  Value scoresOfFloats(Value keys, bool descending);
  Value scoresOfIntegers(Value keys, bool descending) {
    Value scores = lower.cast(keys, f32, sizeOf(keys));
    return descending ? scores : with(Muls, scores, -1);
  }

  /// The labels of the first scores of each row, as many as `to` holds. The
  /// padding of `scores` is overwritten.
  Value sort(Value scores, TileLayout ofScores, Value labels,
             const TileLayout &ofLabels, const TileLayout &to);

private:
  static int64_t sizeOf(Value buffer) { return bufferType(buffer).getSize(); }
  void fillPadding(Value scores, const TileLayout &tile);
  Value likelyBlocks(Value scores, int64_t pitch, int64_t count);
  Value merge(Value records, int64_t pitch, int64_t stride, int64_t count);

  Lowering &lower;
  int64_t rows;
  Type f32, i32;
};

Value Sorter::ramp(int64_t count, int64_t step) {
  Value steps = lower.allocate(count, i32);
  lower.create<CreateVecIndexOp>(steps, lower.constant(i32, 0), Index(count));
  return with(Muls, steps, step);
}

Value Sorter::gather(Value words, Value offsets, int64_t base) {
  Value taken = lower.allocate(sizeOf(offsets), elementOf(words));
  lower.create<GatherL2Op>(taken, words,
                           lower.reinterpret(offsets, lower.unsignedType(4)),
                           Index(base), Index(sizeOf(offsets)));
  return taken;
}

/// Adding zero leaves one kind of zero. To ascend, NaN must come last, so it
/// takes the place of -inf, and each other score moves up by one float.
Value Sorter::scoresOfFloats(Value keys, bool descending) {
  if (descending)
    return with(Adds, keys, 0);
  int64_t size = sizeOf(keys);
  Value negated = with(Adds, with(Muls, keys, -1), 0);
  Value isNumber = compare(lower, CompareMode::EQ, keys, keys, size);
  Value bits = lower.reinterpret(negated, i32);
  Value step = with(Adds, with(Muls, with(ShiftRight, bits, 31), 2), 1);
  Value raised = lower.reinterpret(lower.compute(Add, {bits, step}, size), f32);
  Value least = lower.compute(Duplicate, lower.real(f32, -INFINITY), size);
  return select(lower, isNumber, raised, least, size);
}

/// Padding comes last in its row, so it loses even to -inf.
void Sorter::fillPadding(Value scores, const TileLayout &tile) {
  bool repeats = tile.pitch / kBlock <= kMaxRepeatStride;
  int64_t blockStride = 1, rowStride = repeats ? tile.pitch / kBlock : 0;
  int64_t most = repeats ? kMaxRepeats : 1;
  for (int64_t at = tile.width / kBlock * kBlock; at < tile.pitch;
       at += kLanes) {
    int64_t lanes = std::min(tile.pitch - at, kLanes);
    uint64_t bits =
        llvm::maxUIntN(lanes) & ~0ULL << std::max<int64_t>(tile.width - at, 0);
    Value mask[] = {lower.value(int64_t(bits)), lower.value(0)};
    lower.forEachApart(rows, most, [&](Index row) {
      Index count = min(rows - row, most);
      Value dst = lower.view(scores, row * tile.pitch + at,
                             (count.highest() - 1) * tile.pitch + lanes);
      lower.create<VectorL0Op>(
          Duplicate, dst, ValueRange(), lower.real(f32, -INFINITY),
          ValueRange(mask), count, ArrayRef(blockStride), ArrayRef(rowStride));
    });
  }
}

/// The first `count` scores of a row lie in the `count` blocks with the
/// greatest maxima. Gives the offsets of those blocks' words, in their order.
Value Sorter::likelyBlocks(Value scores, int64_t pitch, int64_t count) {
  auto inRepeats = [&](int64_t repeats, auto emit) {
    lower.forEachApart(repeats, kMaxRepeats, [&](Index first) {
      Index some = min(repeats - first, kMaxRepeats);
      emit(some, [&](Value buffer, int64_t unit) {
        return lower.view(buffer, first * unit, some.highest() * unit);
      });
    });
  };
  TileLayout blocks = layout(pitch / kBlock, 1), few = layout(count, 1);
  Value maxima = lower.allocate(blocks.size(), f32);
  inRepeats(blocks.size() / kBlock, [&](Index repeats, auto part) {
    lower.create<ReduceBlocksOp>(part(maxima, kBlock), part(scores, kLanes),
                                 Index(kLanes), repeats, Reduction::Max);
  });
  Value starts =
      sort(maxima, blocks, ramp(blocks.size(), kBlockBytes), blocks, few);
  starts = sort(scoresOfIntegers(starts, false), few, starts, few, few);
  int64_t total = rows * count;
  starts = lower.compute(Sub, {starts, ramp(total, kBlockBytes)}, total);
  Value spread = lower.allocate(total * kBlock, i32);
  inRepeats(total / kBlock, [&](Index repeats, auto part) {
    lower.create<BrcbOp>(part(spread, kLanes), part(starts, kBlock), repeats, 1,
                         kBlocksPerRepeat);
  });
  return lower.compute(Add, {spread, ramp(total * kBlock, 4)}, total * kBlock);
}

/// Merges the lists that start every `stride` records, four at a time. Only
/// the first `count` of each matter.
Value Sorter::merge(Value records, int64_t pitch, int64_t stride,
                    int64_t count) {
  int64_t length = std::min(stride, count), span = kWays * stride;
  // A list that the instruction cannot take counts as too large for UB, so that
  // fitting cuts its row.
  Value merged = lower.allocate(
      std::max(sizeOf(records),
               length > kLongestList ? lower.chip.capacity(Memory::UB) / 4 : 0),
      f32);
  auto mergeAt = [&](Index at, int64_t size, Index repeats) {
    int64_t skipped = (repeats.highest() - 1) * span, total = 0;
    SmallVector<int64_t> lengths;
    SmallVector<Value> lists;
    for (int64_t start = 0; start < size; start += stride) {
      total += lengths.emplace_back(std::min(length, size - start));
      lists.push_back(lower.view(records, (at + start) * 2,
                                 2 * (skipped + lengths.back())));
    }
    Value dst = lower.view(merged, at * 2, 2 * (skipped + total));
    if (lists.size() == 1)
      return lower.copyBlocks(dst, lists[0], 2 * total);
    int64_t valid = (1 << lists.size()) - 1;
    lengths.resize(kWays, 0);
    lists.resize(kWays, Value(lists[0]));
    lower.create<MergeSortedOp>(dst, lists[0], lists[1], lists[2], lists[3],
                                repeats, ArrayRef(lengths), valid);
  };
  int64_t lines = pitch % span == 0 ? 1 : rows, line = rows * pitch / lines;
  int64_t whole = line / span, most = length == stride ? kMaxRepeats : 1;
  lower.forEachApart(lines, 1, [&](Index row) {
    lower.forEachApart(whole, most, [&](Index first) {
      mergeAt(row * line + first * span, span, min(whole - first, most));
    });
    if (line % span != 0)
      mergeAt(row * line + whole * span, line % span, 1);
  });
  return merged;
}

Value Sorter::sort(Value scores, TileLayout ofScores, Value labels,
                   const TileLayout &ofLabels, const TileLayout &to) {
  int64_t width = ofScores.width, blocks = roundUp(to.width, kBlock);
  bool sifts = width >= 4 * kBlock * blocks;
  TileLayout padded = layout(width, sifts ? kGroup * kBlock : kGroup);
  int64_t pitch = padded.pitch;
  labels = relayout(lower, labels, ofLabels, padded);
  ofScores.element = padded.element = f32;
  scores = relayout(lower, scores, ofScores, padded);
  fillPadding(scores, padded);
  if (sifts) {
    Value offsets = likelyBlocks(scores, pitch, blocks);
    TileLayout few = layout(blocks * kBlock, 1);
    scores = gather(scores, offsets);
    return sort(scores, few, gather(labels, offsets), few, to);
  }

  Value records = lower.allocate(2 * padded.size(), f32);
  labels = lower.reinterpret(labels, lower.unsignedType(4));
  int64_t groups = padded.size() / kGroup;
  lower.forEachApart(groups, kMaxRepeats, [&](Index first) {
    Index repeats = min(groups - first, kMaxRepeats);
    auto part = [&](Value buffer, int64_t unit) {
      return lower.view(buffer, first * unit, repeats.highest() * unit);
    };
    lower.create<Sort32Op>(part(records, 2 * kGroup), part(scores, kGroup),
                           part(labels, kGroup), repeats);
  });
  for (int64_t stride = kGroup; stride < pitch; stride *= kWays)
    records = merge(records, pitch, stride, to.width);
  StridedView sorted(lower.reinterpret(records, i32), padded);
  sorted.offset = 1;
  sorted.strides = {2 * pitch, 2};
  return gatherTile(lower, to, sorted);
}

LogicalResult lowerSortBy(asctile::SortByOp op, Lowering &lower) {
  TileLayout from = TileLayout::of(op.getKeys()), to = TileLayout::of(op);
  int64_t bytes = bytesOf(from.element);
  if (from.shape.size() != 2 || bytes < 4)
    return op.emitError("run -asctile-expand-sorts first");
  Sorter sorter(lower, from.rows);
  Value keys = lower.lowered(op.getKeys());
  Value labels = lower.lowered(op.getLabels());
  TileLayout ofLabels = TileLayout::of(op.getLabels());
  auto finish = [&](Value scores, const TileLayout &ofScores) {
    return lower.replace(sorter.sort(scores, ofScores, labels, ofLabels, to));
  };
  if (from.element.isFloat())
    return finish(sorter.scoresOfFloats(keys, op.getDescending()), from);

  // `order` holds the offsets of words in `padded`. Its padding is sorted too,
  // and stays at the end, so every offset is valid.
  TileLayout padded = sorter.layout(from.width, kGroup);
  TileLayout ofWords({from.rows, from.width * bytes / 4}, padded.element,
                     from.pitch * bytes / 4);
  Value words =
      relayout(lower, lower.reinterpret(keys, padded.element), ofWords,
               sorter.layout(ofWords.width, kGroup * bytes / 4));
  Value order = sorter.ramp(padded.size(), 4);
  for (int64_t digit = 0;; ++digit) {
    bool isLast = digit == bytes / 2 - 1;
    Value part = words;
    if (bytes == 8)
      part = sorter.gather(words, sorter.with(Muls, order, 2), digit / 2 * 4);
    else if (isLast)
      part = sorter.gather(words, order);
    if (digit % 2 == 0)
      part = sorter.with(ShiftLeft, part, 16);
    // Only the highest digit has a sign.
    if (!isLast)
      part = sorter.with(Adds, part, INT32_MIN);
    Value scores = sorter.scoresOfIntegers(sorter.with(ShiftRight, part, 16),
                                           op.getDescending());
    if (isLast) {
      labels = sorter.gather(relayout(lower, labels, ofLabels, padded), order);
      ofLabels = padded;
      return finish(scores, padded);
    }
    order = sorter.sort(scores, padded, order, padded,
                        sorter.layout(padded.pitch, 1));
  }
}

} // namespace

void asclower::addSortRules(LoweringRules &rules) {
  rules.add(lowerSortBy, isOnVectorCore, Takes::Computable);
}
