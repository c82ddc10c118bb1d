// The forms of DataCopy that change the layout: to and from fractals, by
// slices, and with a stride for each dimension.

#include "Api/Copy.h"

namespace tilewright::sim {

using namespace AscendC;

/// The vendor's samples round the last of several matrices up to a whole one,
/// and so read past their array. Hand-written code may, and gets poison there.
static int64_t readableBytes(const Operation &call, const TensorRef &src,
                             int64_t matrixBytes, bool hasSeveral) {
  const auto pointer = reinterpret_cast<int64_t>(src.base),
             start = pointer + src.address;
  const GlobalMemory::Entry *array =
      src.memory == Memory::GM ? call.core.grid->memory.find(pointer, start)
                               : nullptr;
  const bool mayOverrun = call.core.options->assumeAutoSync && hasSeveral &&
                          array && array->end - start >= matrixBytes;
  return mayOverrun ? array->end - start : INT64_MAX;
}

void copyToFractals(const TensorRef &dst, const TensorRef &src,
                    const Nd2NzParams &p, bool byColumns, Site site) {
  Operation call("DataCopy", site, PIPE_MTE2);
  if (!choosePath(call, dst, src))
    return;
  call.require(dst.memory == Memory::L1 || src.memory == Memory::GM,
               "Nd2Nz goes from GM to L1 or UB, or from UB to L1");
  if (byColumns)
    call.requireFeature(Feature::ExtendedCopies, "Dn2Nz");
  const bool wide = call.chip.has(Feature::ExtendedCopies);
  const int64_t width = widthOf(src),
                farthest = wide ? (int64_t(1) << 40) - 1 : 65535;
  call.require(width <= 4, "Nd2Nz takes elements of at most 32 bits");
  call.checkField("ndNum", p.ndNum, 0, 4095);
  call.checkField("nValue", p.nValue, 0, 16384);
  call.checkField("dValue", p.dValue, 0, wide ? (1 << 21) - 1 : 65535);
  if (p.ndNum == 0 || p.nValue == 0 || p.dValue == 0)
    return;
  call.checkField("srcNdMatrixStride", p.srcNdMatrixStride, 0,
                  p.ndNum > 1 ? farthest : INT64_MAX);
  call.checkField("srcDValue", p.srcDValue, 1, farthest);
  call.checkField("dstNzC0Stride", p.dstNzC0Stride, 1, 16384);
  call.checkField("dstNzNStride", p.dstNzNStride, 1, 16384);
  call.checkField("dstNzMatrixStride", p.dstNzMatrixStride, 0,
                  p.ndNum == 1 ? INT64_MAX
                  : wide       ? UINT32_MAX
                               : 65535);

  const int64_t rowBytes = p.dValue * width,
                blocks = divideUp(rowBytes, kBlock),
                pitch = p.srcDValue * width;
  const int64_t srcMatrix = p.ndNum > 1 ? p.srcNdMatrixStride * width : 0,
                dstMatrix = p.ndNum > 1 ? p.dstNzMatrixStride * width : 0;
  call.require(dstMatrix % kBlock == 0,
               "dstNzMatrixStride must be a multiple of 32 bytes");
  const Footprint matrix = byColumns
                               ? run(p.nValue * width).repeated(p.dValue, pitch)
                               : run(rowBytes).repeated(p.nValue, pitch);
  Core &owner = ownerOf(call, dst.memory);
  const Footprint read = matrix.repeated(p.ndNum, srcMatrix);
  const int64_t readable =
      byColumns ? INT64_MAX
                : readableBytes(call, src, matrix.end(), p.ndNum > 1);
  const Place from =
      call.read(src, read.end() > readable ? run(readable) : read);
  const Footprint written = run(kBlock)
                                .repeated(p.nValue, p.dstNzNStride * kBlock)
                                .repeated(blocks, p.dstNzC0Stride * kBlock)
                                .repeated(p.ndNum, dstMatrix);
  const Place to = call.write(dst, written, &owner);

  const bool traces =
      dst.memory == Memory::L1 && p.dstNzNStride == 1 && !byColumns;
  call.issue([=, &owner, address = dst.address](const Context &context) {
    Provenance *provenance =
        traces ? owner.provenance(Memory::L1, address + written.end())
               : nullptr;
    const Place column = context.core.scratch[0].get(rowBytes);
    for (int64_t m = 0; m < p.ndNum; ++m)
      for (int64_t r = 0; r < p.nValue; ++r) {
        Place row = from + (m * srcMatrix + r * (byColumns ? width : pitch));
        for (int64_t c = 0; byColumns && c < p.dValue; ++c)
          (column + c * width).copyFrom(row + c * pitch, width);
        const bool overruns = m * srcMatrix + r * pitch + rowBytes > readable;
        if (overruns)
          column.clobber(rowBytes, context.origin(PoisonKind::Padding));
        row = byColumns || overruns ? column : row;
        const bool isClean = row.isClean(rowBytes);
        for (int64_t b = 0; b < blocks; ++b) {
          const int64_t offset =
              m * dstMatrix +
              (b * p.dstNzC0Stride + r * p.dstNzNStride) * kBlock;
          const int64_t size = std::min(kBlock, rowBytes - b * kBlock);
          const Place block = to + offset;
          block.clean(kBlock);
          if (size == kBlock && isClean) {
            std::memcpy(block.data, row.data + b * kBlock, kBlock);
          } else {
            std::memset(block.data, 0, kBlock);
            block.copyFrom(row + b * kBlock, size);
          }
          if (traces && r % 16 == 0)
            provenance[(address + offset) / kBlock] = {
                static_cast<uint32_t>(reinterpret_cast<uintptr_t>(row.data) +
                                      b * kBlock),
                static_cast<uint32_t>(16 * pitch), kBlock};
        }
      }
  });
}

void copyFromFractals(const TensorRef &dst, const TensorRef &src,
                      const Nz2NdParamsFull &p, Site site) {
  Operation call("DataCopy", site, PIPE_MTE3);
  if (!choosePath(call, dst, src))
    return;
  call.checkField("ndNum", p.ndNum, 0, 4095);
  call.checkField("nValue", p.nValue, 1, 8192);
  call.checkField("dValue", p.dValue, 1, 8192);
  call.checkField("srcNdMatrixStride", p.srcNdMatrixStride, 0, 512);
  call.checkField("srcNStride", p.srcNStride, 0, 4096);
  call.checkField("dstDStride", p.dstDStride, 1, 65535);
  call.checkField("dstNdMatrixStride", p.dstNdMatrixStride, 0, 65535);
  call.require(p.dValue % 16 == 0, "dValue must be a multiple of 16");
  const int64_t width = widthOf(src), piece = 16 * width;
  moveRows(call, dst, src,
           {{p.dValue / 16, piece, p.srcNStride * piece},
            {p.nValue, p.dstDStride * width, piece},
            {p.ndNum, p.dstNdMatrixStride * width,
             p.srcNdMatrixStride * 16 * piece}},
           piece);
}

/// Where each burst of a slice starts, in elements.
static std::vector<int64_t> burstsOf(Operation &call, const SliceInfo *slices,
                                     int rank, int64_t burst) {
  std::vector<int64_t> starts = {0};
  int64_t pitch = 1;
  for (int d = 0; d < rank; pitch *= slices[d++].shapeValue) {
    const SliceInfo &slice = slices[d];
    call.require(0 <= slice.startIndex && slice.startIndex <= slice.endIndex &&
                     slice.stride >= 0,
                 "a slice must not end before it starts");
    call.require(rank == 1 || slice.endIndex < slice.shapeValue,
                 "a slice must end before its shapeValue");
    call.require(d == 0 || slice.burstLen == 1,
                 "burstLen must be 1 beyond the first dimension");
    std::vector<int64_t> next;
    for (int64_t i = slice.startIndex; i <= slice.endIndex;
         i += (d == 0 ? burst : 1) + slice.stride)
      for (int64_t start : starts)
        next.push_back(start + i * pitch);
    starts = std::move(next);
  }
  return starts;
}

void copySlices(const TensorRef &dst, const TensorRef &src,
                const SliceInfo *dstSlices, const SliceInfo *srcSlices,
                int rank, Site site) {
  Operation call("DataCopy", site, PIPE_MTE2);
  call.checkField("dimValue", rank, 1, K_MAX_SHAPE_DIM);
  const int64_t blocks = srcSlices[0].burstLen,
                burst = blocks * kBlock * 8 / src.bits;
  call.require(blocks > 0 && blocks == dstSlices[0].burstLen,
               "both slices must have the same burstLen");
  const std::vector<int64_t> to = burstsOf(call, dstSlices, rank, burst),
                             from = burstsOf(call, srcSlices, rank, burst);
  call.require(to.size() == from.size(),
               "both slices must have the same number of bursts");
  for (size_t i = 0; i < to.size(); ++i)
    copyBlocks(dst.advanced(to[i]), src.advanced(from[i]), {1, blocks, 0, 0}, 0,
               site);
}

void copyStrided(const TensorRef &dst, const TensorRef &src,
                 const NdDmaLoopInfo<5> &loops, int rank, bool padNearest,
                 uint64_t padValue, Site site) {
  Operation call("DataCopy", site, PIPE_MTE2);
  call.requireFeature(Feature::ExtendedCopies,
                      "copy with a stride for each dimension");
  if (!choosePath(call, dst, src))
    return;
  const int width = widthOf(src);
  Footprint read = run(width), written = run(width);
  std::array<int64_t, 5> sizes;
  int64_t total = 1;
  for (int d = 0; d < rank; ++d) {
    call.checkField("loopSize", loops.loopSize[d], 0, (1 << 20) - 1);
    call.checkField("loopSrcStride", loops.loopSrcStride[d], 0,
                    (int64_t(1) << 40) - 1);
    call.checkField("loopDstStride", loops.loopDstStride[d], 0, (1 << 20) - 1);
    call.checkField("loopLpSize", loops.loopLpSize[d], 0, 255);
    call.checkField("loopRpSize", loops.loopRpSize[d], 0, 255);
    sizes[d] = loops.loopLpSize[d] + loops.loopSize[d] + loops.loopRpSize[d];
    total *= sizes[d];
    call.require(total <= call.chip.size(Memory::UB),
                 "the copy has more elements than UB holds");
    read = read.repeated(loops.loopSize[d], loops.loopSrcStride[d] * width);
    written = written.repeated(sizes[d], loops.loopDstStride[d] * width);
  }
  if (read.empty())
    return;
  const Place from = call.read(src, read), to = call.write(dst, written);
  call.issue([=](const Context &) {
    for (int64_t element = 0; element < total; ++element) {
      int64_t source = 0, target = 0, rest = element;
      bool isPadding = false;
      for (int d = 0; d < rank; rest /= sizes[d++]) {
        const int64_t index = rest % sizes[d] - loops.loopLpSize[d],
                      nearest =
                          std::clamp<int64_t>(index, 0, loops.loopSize[d] - 1);
        isPadding |= index != nearest;
        source += nearest * loops.loopSrcStride[d];
        target += rest % sizes[d] * loops.loopDstStride[d];
      }
      if (isPadding && !padNearest)
        (to + target * width).fill(width, padValue, width);
      else
        (to + target * width).copyFrom(from + source * width, width);
    }
  });
}

} // namespace tilewright::sim
