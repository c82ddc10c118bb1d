// DataCopy and DataCopyPad by rows. A gap runs from the end of one row to the
// start of the next, and a pitch from start to start.

#include "Api/Copy.h"

namespace tilewright::sim {

using namespace AscendC;
using enum Memory;

bool choosePath(Operation &call, const TensorRef &dst, const TensorRef &src) {
  struct Path {
    Memory from, to;
    pipe_t pipe;
    bool onCube;
    std::optional<Feature> needs = {};
  };
  static constexpr Path kPaths[] = {
      {GM, UB, PIPE_MTE2, false},
      {UB, GM, PIPE_MTE3, false},
      {UB, UB, PIPE_V, false},
      {GM, L1, PIPE_MTE2, true},
      {L1, BT, PIPE_MTE1, true},
      {L1, FB, PIPE_FIX, true},
      {L1, GM, PIPE_MTE3, true, Feature::PathL1ToGM},
      {UB, L1, PIPE_MTE3, false, Feature::PathsBetweenL1AndUB},
      {L1, UB, PIPE_MTE1, true, Feature::PathsBetweenL1AndUB}};
  const Path *path = std::ranges::find_if(kPaths, [&](const Path &known) {
    return known.from == src.memory && known.to == dst.memory;
  });
  if (path != std::end(kPaths) && !call.runsOn(path->onCube))
    return false;
  call.checkPlace("the destination", dst, dst.memory,
                  dst.memory == BT   ? 64
                  : dst.memory == FB ? 128
                                     : kBlock);
  call.checkPlace("the source", src, src.memory);
  if (path == std::end(kPaths) || (path->needs && !call.chip.has(*path->needs)))
    call.fail(FaultKind::InvalidArgument, "%s: %s has no path from %s to %s",
              call.api, call.chip.name, nameOf(src.memory), nameOf(dst.memory));
  call.require(src.memory != L1 || dst.memory != UB ||
                   call.core.grid->kernel.kind.vectorCores == 2,
               "the path from L1 to UB needs a __mix__(1, 2) kernel");
  call.record.pipe = path->pipe;
  return true;
}

Core &ownerOf(Operation &call, Memory memory, int subBlock) {
  if (memory == GM || (memory == UB) != call.core.isCube)
    return call.core;
  const KernelKind &kind = call.core.grid->kernel.kind;
  call.require(kind.cubeCores > 0 && subBlock < kind.vectorCores,
               "the block has no core that owns the destination");
  return *call.core.block->cores[memory == UB ? 1 + subBlock : 0];
}

void moveRows(Operation &call, const TensorRef &dst, const TensorRef &src,
              const Nest &rows, int64_t bytes, int subBlock) {
  if (rows.empty() || bytes == 0)
    return;
  const Place from = call.read(src, rows.source(run(bytes)));
  const Place to = call.write(dst, rows.target(run(bytes)),
                              &ownerOf(call, dst.memory, subBlock));
  if (rows.inner.srcStep != rows.inner.dstStep || to.data != from.data)
    call.forbidOverlap("the source and the destination");
  call.issue([=](const Context &context) {
    rows.forEach([&](int64_t target, int64_t source) {
      context.move(to + target, from + source, bytes);
    });
  });
}

namespace {

/// The rows of a copy, within the two outer loops of the 950's loop mode.
Nest inLoopMode(const Operation &call, const TensorRef &dst,
                const TensorRef &src, Nest::Loop rows) {
  const auto &mode = call.core.registers.loops[dst.memory == UB];
  if (!mode || !((src.memory == GM && dst.memory == UB) ||
                 (src.memory == UB && dst.memory == GM)))
    return {rows};
  return {rows,
          {mode->loop1Size, mode->loop1DstStride, mode->loop1SrcStride},
          {mode->loop2Size, mode->loop2DstStride, mode->loop2SrcStride}};
}

/// `blockLen` counts the source's bytes, and 16-bit floats widen on the way.
void copyBias(Operation &call, const TensorRef &dst, const TensorRef &src,
              const DataCopyParams &params) {
  using namespace types;
  call.checkType(src.type, {F16, F32, I32}, {F16, BF16, F32, I32});
  call.require(dst.type == (src.type == I32 ? I32 : F32),
               "the bias table holds float, or int32_t for an int32_t source");
  const int64_t unit = call.chip.biasBlock, bytes = params.blockLen * unit,
                growth = 4 / widthOf(src.type);
  call.require(bytes * growth % 64 == 0, "blockLen must be even");
  const Nest rows = {{params.blockCount, bytes * growth + params.dstGap * unit,
                      bytes + params.srcGap * kBlock}};
  if (growth == 1 || rows.empty() || bytes == 0)
    return moveRows(call, dst, src, rows, bytes);
  const Place from = call.read(src, rows.source(run(bytes)));
  const Place to = call.write(dst, rows.target(run(2 * bytes)));
  call.issue([=, type = src.type](const Context &) {
    rows.forEach([&](int64_t target, int64_t source) {
      convert(to.data + target, F32, from.data + source, type, bytes / 2);
      for (int64_t i = 0; i < 2 * bytes; ++i) {
        to.poison[target + i] = from.poison[source + i / 2];
        to.origin[target + i] = from.origin[source + i / 2];
      }
    });
  });
}

} // namespace

void copyElements(const TensorRef &dst, const TensorRef &src, int64_t count,
                  Site site) {
  const int64_t bytes = count * src.bits / 8;
  const int64_t unit = dst.memory == FB   ? 128
                       : dst.memory == BT ? Core::current().chip->biasBlock
                                          : kBlock;
  // As on a device, a part of a block is left uncopied.
  copyBlocks(dst, src,
             {1, unit == kBlock ? bytes / unit : divideUp(bytes, unit), 0, 0},
             0, site);
}

void copyBlocks(const TensorRef &dst, const TensorRef &src,
                const DataCopyParams &params, int subBlock, Site site) {
  Operation call("DataCopy", site, PIPE_MTE2);
  if (!choosePath(call, dst, src))
    return;
  call.checkField("blockCount", params.blockCount, 0, 4095);
  call.checkField("blockLen", params.blockLen, 0, 65535);
  call.checkField("srcGap", params.srcGap, 0, 65535);
  call.checkField("dstGap", params.dstGap, 0, 65535);
  if (dst.memory == BT)
    return copyBias(call, dst, src, params);
  call.require(dst.type == src.type,
               "the source and the destination must have one type");
  // The vendor's samples use scales with no barrier after their copy.
  call.record.orderedInPipe =
      dst.memory == FB && call.core.options->assumeAutoSync;
  const int64_t unit = dst.memory == FB ? 128 : kBlock,
                bytes = params.blockLen * unit;
  const Nest::Loop rows = {params.blockCount, bytes + params.dstGap * unit,
                           bytes + params.srcGap * kBlock};
  moveRows(call, dst, src, inLoopMode(call, dst, src, rows), bytes, subBlock);
}

void copyPadded(const TensorRef &dst, const TensorRef &src,
                const DataCopyExtParams &params,
                const DataCopyPadParams &padding, PaddingMode mode, Site site) {
  Operation call("DataCopyPad", site, PIPE_MTE2);
  if (!choosePath(call, dst, src))
    return;
  const bool loads = src.memory == GM, compact = mode == PaddingMode::Compact,
             wide = call.chip.has(Feature::ExtendedCopies);
  const int64_t bytes = params.blockLen, width = widthOf(src);
  const int64_t globalGap = wide ? (int64_t(1) << 40) - 1 : UINT32_MAX,
                localGap = wide ? 65535 : UINT32_MAX;
  call.require(src.memory != L1, "the source must not be in L1");
  if (compact || dst.memory == L1)
    call.requireFeature(Feature::ExtendedCopies,
                        compact ? "compact mode" : "padded copy to L1");
  call.checkField("blockCount", params.blockCount, 0, 4095);
  call.checkField("blockLen", bytes, 0, (1 << 21) - 1);
  call.checkField("srcStride", params.srcStride, loads && wide ? -bytes : 0,
                  loads ? globalGap : localGap);
  call.checkField("dstStride", params.dstStride, 0,
                  loads ? localGap : globalGap);
  call.require(bytes % width == 0,
               "blockLen must be a multiple of the element's size");
  if (!loads) {
    const Nest::Loop rows = {
        params.blockCount, bytes + params.dstStride,
        compact ? bytes : roundUp(bytes, kBlock) + params.srcStride * kBlock};
    return moveRows(call, dst, src, inLoopMode(call, dst, src, rows), bytes);
  }

  call.checkField("leftPadding", padding.leftPadding, 0, kBlock / width);
  call.checkField("rightPadding", padding.rightPadding, 0, kBlock / width);
  call.require(width < 8 || !padding.isPad || padding.paddingValue == 0,
               "64-bit elements can only be padded with 0");
  const int64_t left = compact ? 0 : padding.leftPadding * width;
  const int64_t rowBytes =
      compact ? bytes
              : roundUp(left + bytes + padding.rightPadding * width, kBlock);
  const int64_t tail = compact ? -bytes * params.blockCount & (kBlock - 1) : 0;
  const int64_t pitch = compact ? bytes : rowBytes + params.dstStride * kBlock;
  const Nest rows = inLoopMode(
      call, dst, src, {params.blockCount, pitch, bytes + params.srcStride});
  if (rows.empty() || bytes == 0)
    return;
  // Without padding on either side, the filler repeats the row's first element;
  // the 950 does that only if it is given no value.
  const bool repeatsFirst =
      !compact && padding.leftPadding == 0 && padding.rightPadding == 0 &&
      !(wide && (padding.isPad || call.core.registers.padValue));
  const std::optional<uint64_t> value = repeatsFirst ? std::nullopt
                                        : padding.isPad
                                            ? padding.paddingValue
                                            : call.core.registers.padValue;
  const Place from = call.read(src, rows.source(run(bytes)));
  const Place to = call.write(dst, rows.target(run(rowBytes + tail)));
  call.issue([=](const Context &context) {
    const Origin origin = value || rowBytes + tail == bytes
                              ? kNeverWritten
                              : context.origin(PoisonKind::Padding);
    int64_t done = 0;
    rows.forEach([&](int64_t target, int64_t offset) {
      const Place row = to + target, source = from + offset;
      context.fetch(row + left, source, bytes);
      auto pad = [&](Place place, int64_t size) {
        uint64_t word = value.value_or(kGarbage * 0x0001000100010001u);
        if (repeatsFirst)
          std::memcpy(&word, source.data, std::min<int64_t>(width, 8));
        place.fill(size, word, static_cast<int>(std::min<int64_t>(width, 8)));
        if (!value)
          place.taint(size, origin);
      };
      if (left > 0)
        pad(row, left);
      const bool hasTail = tail > 0 && ++done % rows.inner.count == 0;
      if (const int64_t right = rowBytes - left - bytes + hasTail * tail)
        pad(row + (left + bytes), right);
    });
  });
}

void fillGlobal(const TensorRef &dst, int64_t count, uint64_t value,
                Site site) {
  Operation call("InitOutput", site, PIPE_MTE3);
  if (!call.runsOn(false) || count <= 0)
    return;
  const int width = widthOf(dst);
  const Place to = call.access("the destination", dst, run(count * width),
                               AccessMode::Write);
  call.issue([=](const Context &) { to.fill(count * width, value, width); });
}

void setPadValue(uint64_t word) { Core::current().registers.padValue = word; }

void setLoopMode(const LoopModeParams *loops, DataCopyMVType direction,
                 Site site) {
  Operation call("SetLoopModePara", site, PIPE_S);
  call.requireFeature(Feature::ExtendedCopies, "loop mode");
  auto &mode =
      call.core.registers.loops[direction == DataCopyMVType::OUT_TO_UB];
  mode.reset();
  if (!loops)
    return;
  for (Field size : {loops->loop1Size, loops->loop2Size})
    call.checkField("a loop's size", size, 0, (1 << 21) - 1);
  for (Field stride : {loops->loop1SrcStride, loops->loop1DstStride,
                       loops->loop2SrcStride, loops->loop2DstStride})
    call.checkField("a loop's stride", stride, 0, (int64_t(1) << 40) - 1);
  mode = *loops;
}

void setAtomicType(DType type, Site site) {
  constexpr TypeSet kTypes =
      types::kArithmetic | TypeSet{DType::I8, DType::BF16};
  Operation call("SetAtomicType", site, PIPE_S, "An atomic store");
  call.checkType(type, kTypes, kTypes);
  call.core.registers.atomicType = type;
}

void setAtomicMode(AtomicMode mode, DType type, Site site) {
  setAtomicType(type, site);
  Registers &registers = Core::current().registers;
  registers.atomic = mode;
  registers.atomicSite = site;
}

} // namespace tilewright::sim
