// Loads of fractals into L0A and L0B, and Fill. A fractal is 16 rows of one
// block. A transposing load works on squares: one fractal of 16-bit elements,
// two side by side of 32-bit ones, or two on top of each other of 8-bit ones.

#include "Api/Copy.h"

namespace tilewright::sim {

using namespace AscendC;

namespace {

/// Fractals of a tensor, by their offsets in bytes.
struct Fractals {
  Place start;
  Memory memory;
  int64_t address;

  Provenance *provenance(Core &core, int64_t offset) const {
    if (memory == Memory::GM)
      return nullptr;
    return core.provenance(memory, address + offset + kFractal) +
           (address + offset) / (memory == Memory::L1 ? kBlock : kFractal);
  }
};

struct Transfer {
  Fractals to, from;
  int width;

  void copy(Core &core, int64_t dst, int64_t src) const {
    (to.start + dst).copyFrom(from.start + src, kFractal);
    if (const Provenance *known = from.provenance(core, src))
      *to.provenance(core, dst) = *known;
  }

  /// `dstStep` and `srcStep` lead to a square's second fractal.
  void transpose(Core &core, int64_t dst, int64_t dstStep, int64_t src,
                 int64_t srcStep) const {
    const Place target = to.start + dst, source = from.start + src;
    const auto square = width == 1   ? transposeSquare<1>
                        : width == 2 ? transposeSquare<2>
                                     : transposeSquare<4>;
    const int parts = width == 2 ? 1 : 2;
    square(target.data, dstStep, source.data, srcStep);
    const bool isClean = source.isClean(kFractal) &&
                         (parts == 1 || (source + srcStep).isClean(kFractal));
    if (!isClean) {
      square(target.poison, dstStep, source.poison, srcStep);
      square(target.origin, dstStep, source.origin, srcStep);
    }
    const Provenance known = *from.provenance(core, src);
    Provenance turned = {
        known.address, known.outerStep ? 16u * width : 0,
        static_cast<uint32_t>(known.outerStep / 16 * (kBlock / width))};
    for (int part = 0; part < parts; ++part) {
      if (isClean)
        (target + part * dstStep).clean(kFractal);
      *to.provenance(core, dst + part * dstStep) = turned;
      turned.address += width == 4 ? turned.kStep : turned.outerStep;
    }
  }

  template <int Width>
  static void transposeSquare(uint8_t *dst, int64_t dstStep, const uint8_t *src,
                              int64_t srcStep) {
    constexpr int kPerBlock = kBlock / Width, kSide = std::max(16, kPerBlock);
    auto at = [](int row, int column, int64_t step) {
      return (row / 16 + column / kPerBlock) * step + row % 16 * kBlock +
             column % kPerBlock * Width;
    };
    for (int row = 0; row < kSide; ++row)
      for (int column = 0; column < kSide; ++column)
        std::memcpy(dst + at(row, column, dstStep),
                    src + at(column, row, srcStep), Width);
  }
};

bool startLoad(Operation &call, const TensorRef &dst, const TensorRef &src,
               bool transposes) {
  if (!call.runsOn(true))
    return false;
  const bool fromGlobal = src.memory == Memory::GM,
             toL0 = dst.memory == Memory::L0A || dst.memory == Memory::L0B;
  call.checkPlace("the source", src, fromGlobal ? Memory::GM : Memory::L1);
  call.checkPlace("the destination", dst,
                  toL0         ? dst.memory
                  : fromGlobal ? Memory::L1
                               : Memory::L0A,
                  toL0 ? kFractal : kBlock);
  if (fromGlobal && toL0)
    call.requireFeature(Feature::PathGMToL0, "path from GM to L0A or L0B");
  call.require(!fromGlobal || !transposes, "only a load from L1 can transpose");
  call.require(src.bits <= 32, "it takes elements of at most 32 bits");
  if (transposes && src.bits < 8)
    unsupported("transposing loads of 4-bit elements", call.site);
  call.record.pipe = fromGlobal ? PIPE_MTE2 : PIPE_MTE1;
  return true;
}

Transfer openTransfer(Operation &call, const TensorRef &dst,
                      const Footprint &written, const TensorRef &src,
                      const Footprint &read) {
  const Place from = call.read(src, read);
  return {{call.write(dst, written), dst.memory, dst.address},
          {from, src.memory, src.address},
          widthOf(src)};
}

Nest::Loop inFractals(int64_t count, int64_t dstStep, int64_t srcStep) {
  return {count, dstStep * kFractal, srcStep * kFractal};
}

/// The inner loop leads to a square's second fractal.
void issueLoad(Operation &call, const Transfer &transfer, int64_t first,
               Nest nest, bool transposes) {
  const Nest::Loop part = std::exchange(nest.inner, {});
  call.issue([=](const Context &context) {
    nest.forEach([&](int64_t dst, int64_t src) {
      if (transposes)
        transfer.transpose(context.core, dst, part.dstStep, first + src,
                           part.srcStep);
      else
        transfer.copy(context.core, dst, first + src);
    });
  });
}

void loadSquares(Operation &call, const TensorRef &dst, const TensorRef &src,
                 int64_t first, const Nest &nest, bool transposes) {
  if (!nest.empty())
    issueLoad(call,
              openTransfer(call, dst, nest.target(run(kFractal)), src,
                           nest.source(run(kFractal, first))),
              first, nest, transposes);
}

template <typename Params>
void checkRepeats(Operation &call, const Params &p) {
  call.checkField("startIndex", p.startIndex, 0, 65535);
  call.checkField("repeatTimes", p.repeatTimes, 0, 255);
  call.checkField("srcStride", p.srcStride, 0, 65535);
  call.checkField("dstGap", p.dstGap, 0, 65535);
}

} // namespace

void loadFractals(const TensorRef &dst, const TensorRef &src,
                  const LoadData2DParams &p, Site site) {
  Operation call("LoadData", site, PIPE_MTE1);
  if (!startLoad(call, dst, src, p.ifTranspose))
    return;
  checkRepeats(call, p);
  call.require(!p.ifTranspose || src.bits == 16,
               "ifTranspose takes only 16-bit elements");
  int64_t first = p.startIndex;
  // The 950 emulates this form, and its header gives startIndex another
  // meaning.
  if (call.chip.has(Feature::LoadDataV2) && src.memory == Memory::L1)
    first *= p.ifTranspose && dst.memory == Memory::L0B ? 0 : p.srcStride;
  const Nest::Loop repeats = inFractals(
      p.repeatTimes, p.dstGap + 1, p.addrMode ? -p.srcStride : p.srcStride);
  loadSquares(call, dst, src, first * kFractal, {{}, repeats}, p.ifTranspose);
}

void loadFractals(const TensorRef &dst, const TensorRef &src,
                  const LoadData2DParamsV2 &p, Site site) {
  Operation call("LoadData", site, PIPE_MTE1);
  call.requireFeature(Feature::LoadDataV2, "form with LoadData2DParamsV2");
  if (!startLoad(call, dst, src, p.ifTranspose))
    return;
  call.checkField("mStartPosition", p.mStartPosition, 0,
                  src.memory == Memory::GM ? UINT32_MAX : 65535);
  call.checkField("kStartPosition", p.kStartPosition, 0,
                  src.memory == Memory::GM ? UINT32_MAX : 65535);
  call.checkField("mStep", p.mStep, 0, 255);
  call.checkField("kStep", p.kStep, 0, 255);
  call.checkField("srcStride", p.srcStride, INT32_MIN, INT32_MAX);
  call.checkField("dstStride", p.dstStride, 0, 65535);
  if (p.mStep == 0 || p.kStep == 0)
    return;
  // How many fractals make a square, downwards and across.
  const int64_t down = p.ifTranspose && src.bits == 8 ? 2 : 1,
                across = p.ifTranspose && src.bits == 32 ? 2 : 1;
  call.require(p.mStep % down == 0,
               "to transpose 8-bit elements, mStep must be even");
  call.require(p.kStep % across == 0,
               "to transpose 32-bit elements, kStep must be even");
  const int64_t first =
      (p.kStartPosition * std::abs(p.srcStride) + p.mStartPosition) * kFractal;
  const int64_t dstRows = p.ifTranspose ? p.kStep * down / across : p.mStep,
                dstColumns = p.mStep * p.kStep / dstRows;
  const Transfer transfer = openTransfer(
      call, dst,
      run(dstRows * kFractal).repeated(dstColumns, p.dstStride * kFractal), src,
      run(p.mStep * kFractal, first).repeated(p.kStep, p.srcStride * kFractal));
  issueLoad(call, transfer, first,
            {across == 2 ? inFractals(2, p.dstStride, p.srcStride)
                         : inFractals(down, 1, 1),
             inFractals(p.mStep / down,
                        p.ifTranspose ? across * p.dstStride : 1, down),
             inFractals(p.kStep / across, p.ifTranspose ? down : p.dstStride,
                        across * p.srcStride)},
            p.ifTranspose);
}

void loadTransposed(const TensorRef &dst, const TensorRef &src,
                    const LoadData2dTransposeParamsV2 &p, bool isV2,
                    Site site) {
  Operation call("LoadDataWithTranspose", site, PIPE_MTE1);
  if (isV2)
    call.requireFeature(Feature::LoadDataV2,
                        "form with LoadData2dTransposeParamsV2");
  if (isV2 && src.bits == 32)
    unsupported("LoadData2dTransposeParamsV2 with 32-bit elements", site);
  if (!startLoad(call, dst, src, true))
    return;
  if (dst.memory != Memory::L0B && call.chip.has(Feature::LoadDataV2))
    call.fail(FaultKind::InvalidArgument, "%s: on %s it reaches only L0B",
              call.api, call.chip.name);
  checkRepeats(call, p);
  call.checkField("dstFracGap", p.dstFracGap, 0, 65535);
  call.checkField("srcFracGap", p.srcFracGap, 0, 65535);
  // The older form's startIndex and srcStride count squares.
  const int64_t parts = src.bits == 16 ? 1 : 2, unit = isV2 ? 1 : parts;
  loadSquares(call, dst, src, p.startIndex * unit * kFractal,
              {inFractals(parts, p.dstFracGap + 1, p.srcFracGap + 1),
               inFractals(p.repeatTimes, p.dstGap + 1,
                          (p.addrMode ? -unit : unit) * p.srcStride)},
              true);
}

void fillCube(const TensorRef &dst, Field repeats, Field blocks, Field gap,
              uint64_t word, Site site) {
  const bool inL0 = dst.memory == Memory::L0A || dst.memory == Memory::L0B;
  Operation call("Fill", site, inL0 ? PIPE_MTE1 : PIPE_MTE2);
  if (!call.runsOn(true))
    return;
  const int64_t unit = inL0 ? kFractal : kBlock;
  call.checkPlace("the destination", dst,
                  inL0 && !call.chip.has(Feature::LoadDataV2) ? dst.memory
                                                              : Memory::L1,
                  unit);
  call.checkType(dst.type, types::kWide, types::kWide);
  call.checkField("repeatTimes", repeats, 0, 32767);
  call.checkField("blockNum", blocks, 0, 32767);
  call.checkField("dstGap", gap, 0, 32767);
  const Footprint written =
      run(blocks * unit).repeated(repeats, (blocks + gap) * unit);
  if (written.empty())
    return;
  const Place to = call.write(dst, written);
  call.issue([=, width = widthOf(dst.type)](const Context &) {
    written.forEachRun([&](int64_t offset) {
      (to + offset).fill(written.bytes, word, width);
    });
  });
}

} // namespace tilewright::sim
