// Vector instructions that move elements, and their poison, without changing
// them.

#include "Api/Lanes.h"

namespace tilewright::sim {

using namespace types;
using namespace AscendC;

TensorRef tensorAt(uint64_t address) {
  const auto start = static_cast<int64_t>(address);
  return {.memory = Memory::UB,
          .address = start,
          .bytes = Core::current().chip->size(Memory::UB) - start};
}

/// Records the write of 8 blocks a repeat. False if there is no repeat.
static bool writeBlocks(Operation &call, const Operand &dst, int64_t repeats,
                        Place &to) {
  call.checkField("repeatTime", repeats,
                  call.chip.has(Feature::RegisterVectors), 255);
  call.checkField("dstBlkStride", dst.blockStride, 1, 65535);
  call.checkField("dstRepStride", dst.repeatStride, 0, 4095);
  call.setAmounts(repeats, repeats * 8 * kRepeat / dst.tensor.bits);
  to =
      call.write(dst.tensor, run(kBlock)
                                 .repeated(8, dst.blockStride * kBlock)
                                 .repeated(repeats, dst.repeatStride * kBlock));
  return repeats > 0;
}

static Place blockOf(Place start, const Operand &operand, int64_t index) {
  return start +
         (index / 8 * operand.repeatStride + index % 8 * operand.blockStride) *
             kBlock;
}

void broadcastToBlocks(const Operand &dst, const TensorRef &src,
                       int64_t repeats, Site site) {
  Operation call("Brcb", site, PIPE_V);
  Place to;
  if (!call.startInUB(dst.tensor, src, kWide, kNumbers) ||
      !writeBlocks(call, dst, repeats, to))
    return;
  const int width = widthOf(src.type);
  const Place from = call.read(src, run(8 * repeats * width));
  call.forbidOverlap("the source and the destination");
  call.issue([=](const Context &) {
    for (int64_t i = 0; i < 8 * repeats; ++i)
      for (int64_t offset = 0; offset < kBlock; offset += width)
        (blockOf(to, dst, i) + offset).copyElement(from + i * width, width);
  });
}

/// What can be checked of a tensor before the offsets into it are known.
static void checkIndexed(Operation &call, const char *name,
                         const TensorRef &tensor) {
  call.checkHeld(name, tensor);
  if (tensor.address < 0)
    call.fail(FaultKind::OutOfBounds, "%s: %s starts at byte %ld of UB",
              call.api, name, tensor.address);
}

/// The offsets are data, so the access through them is known only as it runs.
static Place accessIndexed(const Context &context, const TensorRef &tensor,
                           Range bytes, AccessMode mode) {
  Core &core = context.core;
  const Chip &chip = context.chip;
  const int64_t end = chip.has(Feature::AlwaysReservesUB)
                          ? chip.unreservedUB
                          : chip.size(Memory::UB),
                limit = std::min(tensor.bytes, end - tensor.address);
  if (bytes.end > limit)
    context.fail(
        FaultKind::OutOfBounds,
        "%s has an offset that reaches byte %ld of a tensor of %ld bytes",
        context.api, bytes.end - 1, limit);
  const Access access = {
      run(bytes.end - bytes.begin, tensor.address + bytes.begin), Memory::UB,
      mode, false, core.index};
  Instruction instruction = context.instruction("Gather", PIPE_V);
  instruction.orderedInPipe = context.ordersVectorPipe();
  instruction.updatesInPlace = true;
  instruction.accesses = {&access, 1};
  if (bytes.begin < bytes.end)
    core.checkAccesses(instruction);
  return core.memory(Memory::UB).reach(tensor.address + bytes.end) +
         tensor.address;
}

/// Checks one offset, and widens `reach` to cover the `width` bytes there. An
/// undefined offset is a fault, unless arithmetic has kept it below `harmless`.
static void cover(const Context &context, Range &reach, Place offset,
                  int64_t base, int64_t width, int64_t limit,
                  int64_t harmless = 0) {
  const int64_t byte = base + offset.load<uint32_t>();
  if (!offset.isClean(4) && byte >= harmless)
    context.fail(FaultKind::Uninitialized,
                 "%s uses an offset that is undefined", context.api);
  if (byte % width != 0)
    context.fail(FaultKind::Misaligned,
                 "%s has the offset %ld, which is not a multiple of %ld bytes",
                 context.api, byte, width);
  if (byte - base >= limit)
    context.fail(FaultKind::InvalidArgument,
                 "%s has the offset %ld, but takes less than %ld for this type",
                 context.api, byte - base, limit);
  reach = hullOf(reach, {byte, byte + width});
}

void moveIndexed(bool isScatter, const Extent &extent, const Operand &linear,
                 const TensorRef &indexed, const TensorRef &offsets,
                 int64_t base, Site site) {
  VectorCall call(isScatter ? Priced("Scatter") : Priced("Gather"), site,
                  extent);
  if (!call.startInUB(linear.tensor, indexed, isScatter ? kNone : kWide,
                      kNumbers) ||
      !call.resolveLanes(indexed.bits))
    return;
  const Lanes &lanes = call.lanes;
  checkIndexed(call, isScatter ? "the destination" : "the source", indexed);
  call.checkField("the base offset", base, 0, UINT32_MAX);
  call.checkPlace("the offsets", offsets);
  const int width = widthOf(indexed.type);
  const int64_t limit = call.chip.has(Feature::RegisterVectors) && width <= 2
                            ? int64_t(width) << 16
                            : INT64_MAX;
  const Stream walked = isScatter ? call.input("the source", linear, {1, 4095})
                                  : call.output(linear, {1, 4095});
  const Place table = call.read("the offsets", offsets, run(4 * lanes.end()));
  call.issue([=](const Context &context) {
    auto forEachLane = [&](auto visit) {
      for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat)
        lanes.forEachRun(repeat, [&](int64_t first, int64_t count) {
          for (int64_t lane = first; lane < first + count; ++lane)
            visit(walked.at(repeat, lane),
                  table + 4 * (repeat * lanes.perRepeat + lane));
        });
    };
    Range reach = {INT64_MAX, 0};
    forEachLane([&](Place, Place offset) {
      cover(context, reach, offset, base, width, limit,
            isScatter ? 0 : indexed.bytes);
    });
    const Place start =
        accessIndexed(context, indexed, reach,
                      isScatter ? AccessMode::Write : AccessMode::Read);
    forEachLane([&](Place element, Place offset) {
      const Place other = start + (base + offset.load<uint32_t>());
      if (element.data >= start.data + reach.begin &&
          element.data < start.data + reach.end)
        context.fail(FaultKind::InvalidArgument,
                     "%s: the source and the destination must not overlap",
                     context.api);
      isScatter ? other.copyElement(element, width)
                : element.copyElement(other, width);
      if (!offset.isClean(4))
        context.mark(element, width, offset.firstPoison(4));
    });
  });
}

void gatherBlocks(const Operand &dst, const TensorRef &src,
                  const TensorRef &offsets, int64_t repeats, Site site) {
  Operation call("Gatherb", site, PIPE_V);
  Place to;
  if (!call.startInUB(dst.tensor, src, {U16, U32}, kNumbers) ||
      !writeBlocks(call, dst, repeats, to))
    return;
  checkIndexed(call, "the source", src);
  call.checkPlace("the offsets", offsets);
  const Place table = call.read("the offsets", offsets, run(32 * repeats));
  call.issue([=](const Context &context) {
    Range reach = {INT64_MAX, 0};
    for (int64_t i = 0; i < 8 * repeats; ++i)
      cover(context, reach, table + 4 * i, 0, kBlock, INT64_MAX);
    const Place from = accessIndexed(context, src, reach, AccessMode::Read);
    for (int64_t i = 0; i < 8 * repeats; ++i)
      blockOf(to, dst, i).copyFew<kBlock>(from + table.load<uint32_t>(i));
  });
}

uint64_t gatherMasked(const TensorRef &dst, const TensorRef &src,
                      const Operand &pattern, bool counts, int64_t count,
                      const GatherMaskParams &p, Site site) {
  Operation call("GatherMask", site, PIPE_V);
  if (!call.startInUB(dst, src, kWide, kWide | kInt8))
    return 0;
  checkIndexed(call, "the destination", dst);
  const int width = widthOf(src.type);
  const int64_t perRepeat = counts ? count : kRepeat / width;
  call.checkField("repeatTimes", p.repeatTimes, 0, 65535);
  call.checkField("src0BlockStride", p.src0BlockStride, 0, 255);
  call.checkField("src0RepeatStride", p.src0RepeatStride, 0, 65535);
  call.checkField("src1RepeatStride", p.src1RepeatStride, 0, 255);
  call.checkField("the count", perRepeat, 0, call.chip.size(Memory::UB));
  if (p.repeatTimes == 0 || perRepeat == 0)
    return 0;
  call.setAmounts(p.repeatTimes * divideUp(perRepeat * width, kRepeat),
                  p.repeatTimes * perRepeat);
  const Footprint repeat =
      p.src0BlockStride == 1
          ? run(perRepeat * width)
          : run(kBlock).repeated(divideUp(perRepeat * width, kBlock),
                                 p.src0BlockStride * kBlock);
  const Stream from = {
      .bits = src.bits,
      .start = call.read(
          src, repeat.repeated(p.repeatTimes, p.src0RepeatStride * kBlock)),
      .blockStride = p.src0BlockStride * kBlock,
      .repeatStride = p.src0RepeatStride * kBlock};
  Place bits;
  if (pattern.kind == Operand::Tensor) {
    call.checkPlace("the pattern", pattern.tensor);
    bits = call.read("the pattern", pattern.tensor,
                     run(divideUp(perRepeat, 8))
                         .repeated(p.repeatTimes, p.src1RepeatStride * kBlock));
  } else {
    call.checkField("the pattern", static_cast<int64_t>(pattern.scalar), 1, 7);
  }

  uint64_t kept = 0;
  call.issue([=, &kept](const Context &context) {
    static constexpr uint8_t kPatterns[] = {0,    0x55, 0xaa, 0x11,
                                            0x22, 0x44, 0x88, 0xff};
    std::vector<Place> chosen;
    for (int64_t i = 0; i < p.repeatTimes; ++i)
      for (int64_t lane = 0; lane < perRepeat; ++lane) {
        const int64_t byte = i * p.src1RepeatStride * kBlock + lane / 8;
        if (bits.data && bits.poison[byte] >> lane % 8 & 1)
          context.fail(
              FaultKind::Uninitialized,
              "GatherMask uses a bit of its pattern that is undefined");
        if ((bits.data ? bits.data[byte] : kPatterns[pattern.scalar]) >>
                lane % 8 &
            1)
          chosen.push_back(from.at(i, lane));
      }
    const Place to = accessIndexed(
        context, dst, {0, std::ssize(chosen) * width}, AccessMode::Write);
    for (Place element : chosen)
      (to + static_cast<int64_t>(kept++) * width).copyElement(element, width);
  });
  // The scalar pipe waits for the count.
  call.core.finishQueued(PIPE_V);
  return kept;
}

void transpose(const TensorRef &dst, const TensorRef &src,
               const TensorRef *scratch, const TransposeParamsExt &p,
               Site site) {
  Operation call("Transpose", site, PIPE_V);
  const bool isPlain = p.transposeType == TransposeType::TRANSPOSE_ND2ND_B16;
  const TypeSet accepted =
      isPlain ? kInt16 | TypeSet{F16} : kInt8 | kInt16 | kInt32 | kReal;
  if (!call.startInUB(dst, src, accepted, accepted))
    return;
  const int width = widthOf(src.type);
  for (Field size : {p.nSize, p.cSize, p.hSize, p.wSize})
    call.checkField("a size", size, 0, 65535);
  call.require(!isPlain || (p.hSize == 16 && p.wSize == 16),
               "this form takes 16 by 16 elements");
  call.require(p.hSize * p.wSize * width % kBlock == 0,
               "a plane must be a multiple of 32 bytes");
  int64_t rows = isPlain ? 16 : p.cSize,
          columns = isPlain ? 16 : p.hSize * p.wSize;
  const int64_t matrices = isPlain ? 1 : p.nSize,
                bytes = matrices * rows * columns * width;
  if (p.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW)
    std::swap(rows, columns);
  if (bytes == 0)
    return;
  call.setAmounts(divideUp(bytes, kRepeat), bytes / width);
  const Place to = call.write(dst, run(bytes));
  Place spare;
  int64_t spareBytes = 0;
  if (!isPlain) {
    const bool toLast = p.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    spareBytes =
        (p.cSize + (toLast ? 2 : 1 + p.cSize)) * (width == 1 ? 1024 : kFractal);
    call.checkPlace("the temporary", *scratch);
    spare = call.write("the temporary", *scratch, run(spareBytes));
  }
  call.record.updatesInPlace = !isPlain;
  const Place from = call.read(src, run(bytes));
  if (!isPlain || to.data != from.data)
    call.forbidOverlap("its operands");
  call.issue([=](const Context &context) {
    const Place copy = context.core.scratch[0].get(bytes);
    copy.copyFrom(from, bytes);
    for (int64_t base = 0; base < matrices * rows * columns;
         base += rows * columns)
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t column = 0; column < columns; ++column)
          (to + (base + column * rows + row) * width)
              .copyElement(copy + (base + row * columns + column) * width,
                           width);
    context.clobber(spare, spareBytes, PoisonKind::Scratch);
  });
}

void transposeBlocks(const TensorRef *dst, const TensorRef *src,
                     const TransDataTo5HDParams &p, Site site) {
  Operation call("TransDataTo5HD", site, PIPE_V);
  const TypeSet accepted = kInt8 | kInt16 | kInt32 | kReal;
  if (!call.startInUB(*dst, *src, accepted, accepted | kBF16))
    return;
  call.checkField("repeatTimes", p.repeatTimes, 0, 255);
  call.checkField("dstRepStride", p.dstRepStride, 0, 65535);
  call.checkField("srcRepStride", p.srcRepStride, 0, 65535);
  if (p.repeatTimes == 0)
    return;
  const int width = widthOf(src->type);
  // A single repeat starts one stride in. 8-bit elements fill half of a block.
  const int64_t skipped = p.repeatTimes == 1,
                bytes = width == 1 ? kBlock / 2 : kBlock;
  const int64_t dstStart =
      skipped * p.dstRepStride * kBlock + (p.dstHighHalf ? kBlock - bytes : 0);
  const int64_t srcStart =
      skipped * p.srcRepStride * kBlock + (p.srcHighHalf ? kBlock - bytes : 0);
  std::array<Place, 16> to, from;
  for (int i = 0; i < 16; ++i) {
    call.checkPlace("a destination", dst[i]);
    call.checkPlace("a source", src[i]);
    to[i] = call.write("a destination", dst[i],
                       run(bytes, dstStart)
                           .repeated(p.repeatTimes, p.dstRepStride * kBlock)) +
            dstStart;
    from[i] = call.read("a source", src[i],
                        run(bytes, srcStart)
                            .repeated(p.repeatTimes, p.srcRepStride * kBlock)) +
              srcStart;
  }
  call.setAmounts(p.repeatTimes, p.repeatTimes * 16 * bytes / width);
  call.issue([=](const Context &context) {
    const Place turned = context.core.scratch[0].get(kFractal);
    for (int64_t repeat = 0; repeat < p.repeatTimes; ++repeat) {
      for (int64_t row = 0; row < 16; ++row)
        for (int64_t column = 0; column * width < bytes; ++column)
          (turned + (column * 16 + row) * width)
              .copyElement(from[row] + (repeat * p.srcRepStride * kBlock +
                                        column * width),
                           width);
      for (int i = 0; i < 16; ++i)
        (to[i] + repeat * p.dstRepStride * kBlock)
            .copyFrom(turned + i * bytes, bytes);
    }
  });
}

void interleave(bool undo, const TensorRef &dst0, const TensorRef &dst1,
                const TensorRef &src0, const TensorRef &src1, int64_t count,
                Site site) {
  Operation call(undo ? Priced("DeInterleave") : Priced("Interleave"), site,
                 PIPE_V);
  if (!call.startInUB(dst0, src0, kNone, kNumbers))
    return;
  call.checkPlace("the second destination", dst1);
  call.checkField("the count", count, 1, INT32_MAX);
  const int width = widthOf(src0.type);
  call.setAmounts(divideUp(2 * count * width, kRepeat), 2 * count);
  const std::array to = {
      call.write("the first destination", dst0, run(count * width)),
      call.write("the second destination", dst1, run(count * width))};
  const std::array from = {
      call.read("the first source", src0, run(count * width)),
      call.read("the second source", src1, run(count * width))};
  call.forbidOverlap("its operands");
  call.issue([=](const Context &) {
    for (int64_t i = 0; i < 2 * count; ++i) {
      const int64_t joined = i % count * width, apart = i / 2 * width;
      undo ? (to[i % 2] + apart).copyElement(from[i / count] + joined, width)
           : (to[i / count] + joined).copyElement(from[i % 2] + apart, width);
    }
  });
}

} // namespace tilewright::sim
