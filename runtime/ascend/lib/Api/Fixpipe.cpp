// Fixpipe. Each row is gathered from the fractals of L0C, converted, and
// written in the layout that was asked for.

#include "Api/Copy.h"

namespace tilewright::sim {

namespace {

using namespace types;
using AscendC::CO2Layout;

/// The 16 results of one row of a fractal.
constexpr int64_t kPiece = 64;

struct Quantisation {
  QuantMode_t mode;
  DType from;
  TypeSet to;
  bool needsV2;
};

// Each mode that takes a scale is followed, in the enumeration, by its V form.
constexpr Quantisation kQuantisations[] = {
    {NoQuant, F32, {F32}, false},       {NoQuant, I32, {I32}, false},
    {F322F16, F32, {F16}, false},       {F322BF16, F32, {BF16}, false},
    {DEQF16, I32, {F16}, false},        {QF322B8_PRE, F32, kInt8, false},
    {REQ8, I32, kInt8, false},          {QF322FP8_PRE, F32, {F8E4M3}, true},
    {QS322BF16_PRE, I32, {BF16}, true}, {QF322F16_PRE, F32, {F16}, true},
    {QF322BF16_PRE, F32, {BF16}, true}, {QF322F32_PRE, F32, {F32}, true}};

bool takesScale(QuantMode_t mode) { return mode >= DEQF16; }
bool takesColumnScales(QuantMode_t mode) {
  return takesScale(mode) && (mode - DEQF16) % 2 == 1;
}

struct Task {
  FixpipeRequest request;
  DType type, sourceType;
  /// What each destination takes.
  int64_t rows, columns;
  /// In bytes.
  int64_t srcMatrix, dstMatrix, dstStride;
  /// The columns of a fractal of an NZ result.
  int64_t fractalWidth;
  bool shifts;
  Place from = {}, scales = {};
  /// The second is the other vector core's, for a split result.
  Place to[2] = {};
};

/// Bits 13 to 31 are the top of an f32 scale, 32 to 36 a shift, 37 to 45 an
/// offset, and 46 says that an 8-bit result is signed.
void quantise(const Task &task, uint8_t *result, Place source, int64_t index,
              uint64_t word) {
  float value = source.load<float>(index);
  if (task.sourceType == I32) {
    int32_t whole = source.load<int32_t>(index);
    if (task.shifts && word >> 36 & 1)
      whole =
          std::clamp(whole >> ((word >> 32 & 15) + 1), INT16_MIN, INT16_MAX);
    value = static_cast<float>(whole);
  }
  value = task.request.reluEn && value < 0
              ? 0
              : value * std::bit_cast<float>(static_cast<uint32_t>(word) &
                                             0xffffe000);
  if (isFloat(task.type))
    return convert(result, task.type, &value, F32, 1);
  const int offset = static_cast<int>(static_cast<int64_t>(word << 18) >> 55);
  const int whole =
      (std::isnan(value)
           ? 0
           : static_cast<int>(std::rint(std::clamp(value, -256.0f, 255.0f)))) +
      offset;
  *result = static_cast<uint8_t>(word >> 46 & 1 ? std::clamp(whole, -128, 127)
                                                : std::clamp(whole, 0, 255));
}

/// Converts the row in `raw`, and gives the place of the result.
Place convertRow(const Context &context, const Task &task, Place raw,
                 Place result) {
  const FixpipeRequest &request = task.request;
  const int64_t n = request.nSize, width = widthOf(task.type);
  if (takesScale(request.quantPre)) {
    for (int64_t i = 0; i < n; ++i)
      quantise(task, result.data + i * width, raw, i,
               task.scales.data ? task.scales.load<uint64_t>(i)
                                : request.deqScalar);
  } else {
    for (int64_t i = 0; request.reluEn && i < n; ++i)
      if (task.sourceType == I32 ? raw.load<int32_t>(i) < 0
                                 : raw.load<float>(i) < 0)
        std::memset(raw.data + 4 * i, 0, 4);
    if (request.quantPre == NoQuant)
      return raw;
    convert(result.data, task.type, raw.data, F32, n);
  }
  if (context.saturates)
    saturateFloats(result.data, task.type, n);
  result.clean(n * width);
  const bool isClean = raw.isClean(4 * n) && task.scales.isClean(8 * n);
  for (int64_t i = 0; !isClean && i < n; ++i)
    for (const std::optional<Origin> &origin :
         {(raw + 4 * i).firstPoison(4),
          task.scales.data ? (task.scales + 8 * i).firstPoison(8)
                           : std::nullopt})
      if (origin)
        (result + i * width).taint(width, *origin);
  return result;
}

void writeRow(const Context &context, const Task &task, Place matrix,
              int64_t row, Place values) {
  const int64_t width = widthOf(task.type);
  if (task.request.layout == CO2Layout::ROW_MAJOR)
    return context.move(matrix + row * task.dstStride, values,
                        task.columns * width);
  const int64_t step =
      task.request.layout == CO2Layout::NZ ? task.fractalWidth : 1;
  for (int64_t column = 0; column < task.columns; column += step) {
    // A last, narrower fractal of 8-bit results is not merged with a neighbour.
    const int64_t bytes = std::min(step, task.columns - column) * width;
    context.move(matrix + (column / step * task.dstStride + row * bytes),
                 values + column * width, bytes);
  }
}

void execute(const Context &context, Task task) {
  const FixpipeRequest &request = task.request;
  // The scales go to FB first, so the result may overwrite them in L1.
  if (task.scales.data) {
    const Place copy = context.core.scratch[2].get(8 * request.nSize);
    copy.copyFrom(std::exchange(task.scales, copy), 8 * request.nSize);
  }
  const int64_t groups = divideUp(request.nSize, 16);
  const Place raw = context.core.scratch[0].get(groups * kPiece),
              converted = context.core.scratch[1].get(groups * kPiece);
  for (int64_t matrix = 0; matrix < request.matrices.dnNum; ++matrix)
    for (int64_t row = 0; row < request.mSize; ++row) {
      for (int64_t group = 0; group < groups; ++group)
        (raw + group * kPiece)
            .copyFew<kPiece>(task.from +
                             (matrix * task.srcMatrix +
                              (group * request.srcStride +
                               row * request.matrices.srcNzC0Stride) *
                                  kPiece));
      const Place values = convertRow(context, task, raw, converted);
      writeRow(context, task,
               task.to[row / task.rows] + matrix * task.dstMatrix,
               row % task.rows, values);
      if (task.columns < request.nSize)
        writeRow(context, task, task.to[1] + matrix * task.dstMatrix, row,
                 values + task.columns * widthOf(task.type));
    }
}

void checkRequest(Operation &call, const TensorRef &dst, const TensorRef &src,
                  const FixpipeRequest &r) {
  const bool wide = call.chip.has(Feature::FixpipeV2),
             toRows = r.layout == CO2Layout::ROW_MAJOR;
  // The page asks for 64 bytes, but the 950's header asserts 256 in a debug
  // build.
  const bool isStrict = !call.core.options->assumeAutoSync;
  call.checkPlace("the source", src, Memory::L0C,
                  wide && isStrict ? 4 * kPiece : kPiece);
  call.checkPlace("the destination", dst,
                  dst.memory == Memory::L1 || dst.memory == Memory::UB
                      ? dst.memory
                      : Memory::GM);
  if (r.needsV2)
    call.requireFeature(Feature::FixpipeV2, "FixpipeParamsArch3510");
  if (dst.memory == Memory::UB)
    call.requireFeature(Feature::PathL0CToUB, "path from L0C to UB");
  call.require(!isStrict || dst.memory != Memory::UB ||
                   call.core.grid->kernel.kind.vectorCores == 2,
               "the path from L0C to UB needs a __mix__(1, 2) kernel");
  if (r.layout == CO2Layout::COLUMN_MAJOR)
    call.requireFeature(Feature::FixpipeV2, "column-major output");
  if (!wide && dst.memory == Memory::L1 && (dst.bits > 16 || toRows))
    call.fail(FaultKind::InvalidArgument,
              "%s: %s writes to L1 only NZ results of 8 or 16 bits", call.api,
              call.chip.name);
  call.checkField("nSize", r.nSize, 0, 4095);
  call.checkField("mSize", r.mSize, 0, toRows && !wide ? 8192 : 65535);
  call.checkField("srcStride", r.srcStride, 0, 65535);
  call.checkField("dstStride", r.dstStride, r.mSize > 0 && r.nSize > 0,
                  UINT32_MAX);
  call.checkField("ndNum", r.matrices.dnNum, 0, 65535);
  if (r.matrices.dnNum > 1) {
    call.checkField("srcNdStride", r.matrices.srcNzMatrixStride, 0,
                    wide ? 65535 : 512);
    call.checkField("dstNdStride", r.matrices.dstDnMatrixStride, 0,
                    wide ? UINT32_MAX : 65535);
  }
  call.checkField("srcNzC0Stride", r.matrices.srcNzC0Stride, 1, 65535);
  call.checkField("dualDstCtl", r.split, 0, dst.memory == Memory::UB ? 2 : 0);
  call.require(r.unitFlag == 0 || r.unitFlag == 2 || r.unitFlag == 3,
               "unitFlag must be 0, 2 or 3");
  call.require(r.layout != CO2Layout::NZ ||
                   r.nSize % (r.isChannelSplit ? 8 : 16) == 0,
               "an NZ result needs an nSize that fills its fractals");
  call.require(!r.isChannelSplit ||
                   (r.layout == CO2Layout::NZ && dst.type == F32),
               "channel split needs an NZ result of float");
  call.require(r.split == 0 || (r.quantPre == NoQuant && !r.reluEn &&
                                r.layout != CO2Layout::COLUMN_MAJOR),
               "a result for both vector cores takes no conversion");
  call.require(r.split != 1 || r.mSize % 2 == 0,
               "to split the rows, mSize must be even");
  call.require(r.split != 2 || r.nSize % 32 == 0,
               "to split the columns, nSize must be a multiple of 32");
  call.require(dst.memory != Memory::UB || !toRows ||
                   r.dstStride * dst.bits % (8 * kBlock) == 0,
               "rows in UB must be a multiple of 32 bytes apart");

  if (dst.type == Other)
    unsupported("Fixpipe to hifloat8_t", call.site);
  const int mode = r.quantPre - takesColumnScales(r.quantPre);
  if (std::ranges::none_of(kQuantisations, [&](const Quantisation &q) {
        return q.mode == mode && q.from == src.type && q.to.has(dst.type) &&
               (wide || !q.needsV2);
      }))
    call.fail(FaultKind::InvalidArgument,
              "%s: quantPre does not convert %s to %s on %s; the mode is never "
              "inferred",
              call.api, nameOf(src.type), nameOf(dst.type), call.chip.name);
}

/// `nzStrideInElements` is otherwise in 32-byte blocks.
void issue(Operation &call, const TensorRef &dst, const TensorRef &src,
           const TensorRef *scales, FixpipeRequest r, bool nzStrideInElements) {
  if (!call.runsOn(true))
    return;
  if (r.layout == CO2Layout::NZ)
    r.matrices = {1, 0, 0, 1};
  checkRequest(call, dst, src, r);
  if (r.mSize == 0 || r.nSize == 0 || r.matrices.dnNum == 0)
    return;
  const int64_t width = widthOf(dst.type), count = r.matrices.dnNum;
  const bool wide = call.chip.has(Feature::FixpipeV2),
             inBlocks = r.layout == CO2Layout::NZ && !nzStrideInElements;
  // The 950 counts rows of a fractal where the 910B counts fractals.
  const int64_t srcUnit = wide ? kPiece : 16 * kPiece;
  Task task = {.request = r,
               .type = dst.type,
               .sourceType = src.type,
               .rows = r.mSize >> (r.split == 1),
               .columns = r.nSize >> (r.split == 2),
               .srcMatrix = r.matrices.srcNzMatrixStride * srcUnit,
               .dstMatrix = r.matrices.dstDnMatrixStride * width,
               .dstStride = r.dstStride * (inBlocks ? kBlock : width),
               .fractalWidth =
                   r.isChannelSplit ? 8 : std::max<int64_t>(16, kBlock / width),
               .shifts = !wide};
  call.setAmounts(r.mSize, r.nSize, count);
  task.from = call.read(
      src, run(((r.mSize - 1) * r.matrices.srcNzC0Stride + 1) * kPiece)
               .repeated(divideUp(r.nSize, 16), r.srcStride * kPiece)
               .repeated(count, task.srcMatrix));
  if (takesColumnScales(r.quantPre)) {
    call.require(scales && scales->memory != Memory::None,
                 "this quantPre needs a tensor of scales");
    call.checkPlace("the scales", *scales,
                    scales->memory == Memory::FB ? Memory::FB : Memory::L1);
    task.scales = call.read("the scales", *scales, run(8 * r.nSize));
  }

  Footprint parts[2] = {
      run(task.columns * width).repeated(task.rows, task.dstStride), {}};
  if (r.layout != CO2Layout::ROW_MAJOR) {
    const int64_t step = r.layout == CO2Layout::NZ ? task.fractalWidth : 1,
                  whole = task.columns / step;
    parts[0] = run(task.rows * step * width).repeated(whole, task.dstStride);
    parts[1] =
        run(task.rows * (task.columns % step) * width, whole * task.dstStride);
  }
  for (int side = 0; side < (r.split ? 2 : 1); ++side)
    for (const Footprint &part : parts)
      if (!part.empty())
        task.to[side] =
            call.write(dst, part.repeated(count, task.dstMatrix),
                       &ownerOf(call, dst.memory, r.split ? side : r.subBlock));

  call.record.unitFlag = r.unitFlag != 0;
  if (call.record.unitFlag && !call.core.registers.unitFlagRaised)
    call.fail(FaultKind::Deadlock,
              "%s waits for a unit flag, but no Mmad before it has unitFlag 3",
              call.api);
  if (call.record.unitFlag)
    call.core.finishQueued(PIPE_M);
  call.issue([=](const Context &context) { execute(context, task); });
}

} // namespace

void fixpipe(const TensorRef &dst, const TensorRef &src,
             const TensorRef *scales, const FixpipeRequest &request,
             Site site) {
  Operation call("Fixpipe", site, PIPE_FIX);
  // The 950 reads FixpipeParamsV220 in its own units.
  issue(call, dst, src, scales, request, call.chip.has(Feature::FixpipeV2));
}

void copyAccumulator(const TensorRef &dst, const TensorRef &src,
                     const AscendC::DataCopyCO12DstParams &p, Site site) {
  Operation call("Fixpipe", site, PIPE_FIX, "DataCopy");
  if (p.reluPre > 1 || p.clipReluPre != 0 || p.eltWiseOp != 0)
    unsupported("reluPre beyond 1, clipReluPre and eltWiseOp", site);
  const Registers &registers = call.core.registers;
  const AscendC::Nz2NdParams &matrices = registers.fixpipeMatrices;
  FixpipeRequest request({p.nSize, p.mSize, p.srcStride, p.dstStride,
                          p.reluPre == 1, p.quantPre, registers.fixpipeScale,
                          matrices.ndNum, matrices.srcNdStride,
                          matrices.dstNdStride, p.unitFlag, p.channelSplit},
                         p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ);
  issue(call, dst, src, &registers.fixpipeScales, request, false);
}

void setFixpipeScales(const TensorRef &scales) {
  Core::current().registers.fixpipeScales = scales;
}

} // namespace tilewright::sim

void AscendC::SetFixpipeNz2ndFlag(sim::Field matrices, sim::Field srcStride,
                                  sim::Field dstStride) {
  sim::Core::current().registers.fixpipeMatrices = {matrices, srcStride,
                                                    dstStride};
}

void AscendC::SetFixpipePreQuantFlag(uint64_t scale) {
  sim::Core::current().registers.fixpipeScale = scale;
}
