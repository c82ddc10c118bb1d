// Fixpipe, which converts an accumulator on its way out of L0C.

#pragma once

#include "ascendc/Tensor.h"

/// A name that starts with V takes one scale for each column.
enum QuantMode_t {
  NoQuant,
  F322F16,
  F322BF16,
  DEQF16,
  VDEQF16,
  QF322B8_PRE,
  VQF322B8_PRE,
  REQ8,
  VREQ8,
  QF322FP8_PRE,
  VQF322FP8_PRE,
  QF322HIF8_PRE,
  VQF322HIF8_PRE,
  QF322HIF8_PRE_HYBRID,
  VQF322HIF8_PRE_HYBRID,
  QS322BF16_PRE,
  VQS322BF16_PRE,
  QF322F16_PRE,
  VQF322F16_PRE,
  QF322BF16_PRE,
  VQF322BF16_PRE,
  QF322F32_PRE,
  VQF322F32_PRE,
};

namespace AscendC {

using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
  constexpr FixpipeConfig(CO2Layout format, bool isToUB = false)
      : format(format), isToUB(isToUB) {}
  CO2Layout format;
  bool isToUB;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

/// The fields that mean the same on every chip.
struct FixpipeCommon {
  sim::Field nSize = 0, mSize = 0, srcStride = 0, dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  sim::Field unitFlag = 0;
  bool isChannelSplit = false;
};

struct FixpipeParamsV220 : FixpipeCommon {
  FixpipeParamsV220() = default;
  TILEWRIGHT_PREBUILT
  FixpipeParamsV220(sim::Field n, sim::Field m, sim::Field srcStride,
                    sim::Field dstStride, bool relu, QuantMode_t mode = NoQuant,
                    uint64_t scale = 0, sim::Field matrices = 1,
                    sim::Field srcMatrix = 0, sim::Field dstMatrix = 0,
                    sim::Field unitFlag = 0, bool split = false)
      : FixpipeCommon{n,    m,     srcStride, dstStride, relu,
                      mode, scale, unitFlag,  split},
        ndNum(matrices), srcNdStride(srcMatrix), dstNdStride(dstMatrix) {}
  sim::Field ndNum = 1, srcNdStride = 0, dstNdStride = 0;
};

struct Nz2NdParams {
  sim::Field ndNum = 1, srcNdStride = 0, dstNdStride = 0;
};
struct Nz2DnParams {
  sim::Field dnNum = 1, srcNzMatrixStride = 0, dstDnMatrixStride = 0,
             srcNzC0Stride = 0;
};
template <CO2Layout>
struct TransformParams {
  using PARAMS = uint8_t;
};
template <>
struct TransformParams<CO2Layout::ROW_MAJOR> {
  using PARAMS = Nz2NdParams;
};
template <>
struct TransformParams<CO2Layout::COLUMN_MAJOR> {
  using PARAMS = Nz2DnParams;
};

template <CO2Layout Format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 : FixpipeCommon {
  FixpipeParamsArch3510() = default;
  FixpipeParamsArch3510(sim::Field n, sim::Field m, sim::Field srcStride,
                        sim::Field dstStride)
      : FixpipeCommon{n, m, srcStride, dstStride} {}
  /// 1 gives each vector core half of the rows, 2 half of the columns.
  sim::Field dualDstCtl = 0;
  bool subBlockId = false;
  typename TransformParams<Format>::PARAMS params{};
};
template <CO2Layout Format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<Format>;

struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  DataCopyCO12DstParams(sim::Field n, sim::Field m, sim::Field dstStride,
                        sim::Field srcStride, QuantMode_t mode, sim::Field relu,
                        bool split, bool toRows)
      : nSize(n), mSize(m), dstStride(dstStride), srcStride(srcStride),
        reluPre(relu), quantPre(mode), channelSplit(split), nz2ndEn(toRows) {}
  sim::Field nSize = 0, mSize = 0, dstStride = 0, srcStride = 0, reluPre = 0,
             sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
  QuantMode_t quantPre = NoQuant;
  bool channelSplit = false, nz2ndEn = false;
};

} // namespace AscendC

namespace tilewright::sim {

/// Either chip's parameters.
struct FixpipeRequest : AscendC::FixpipeCommon {
  TILEWRIGHT_PREBUILT FixpipeRequest(const AscendC::FixpipeParamsV220 &p,
                                     AscendC::CO2Layout layout)
      : FixpipeCommon(p), layout(layout),
        matrices{p.ndNum, p.srcNdStride, p.dstNdStride, 1} {}
  template <AscendC::CO2Layout Format>
  FixpipeRequest(const AscendC::FixpipeParamsArch3510<Format> &p,
                 AscendC::CO2Layout)
      : FixpipeCommon(p), layout(Format), needsV2(true), split(p.dualDstCtl),
        subBlock(p.subBlockId) {
    if constexpr (Format == AscendC::CO2Layout::ROW_MAJOR)
      matrices = {p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride,
                  1};
    if constexpr (Format == AscendC::CO2Layout::COLUMN_MAJOR)
      matrices = p.params;
  }
  AscendC::CO2Layout layout;
  AscendC::Nz2DnParams matrices{1, 0, 0, 1};
  bool needsV2 = false;
  Field split = 0;
  int subBlock = 0;
};

void fixpipe(const TensorRef &dst, const TensorRef &src,
             const TensorRef *scales, const FixpipeRequest &request, Site site);
/// Takes the rest of its parameters from the core's registers.
void copyAccumulator(const TensorRef &dst, const TensorRef &src,
                     const AscendC::DataCopyCO12DstParams &params, Site site);
void setFixpipeScales(const TensorRef &scales);

} // namespace tilewright::sim

namespace AscendC {

#define TILEWRIGHT_FIXPIPE(Params)                                             \
  template <typename T, typename U,                                            \
            const FixpipeConfig &Config = CFG_ROW_MAJOR>                       \
  void Fixpipe(const Tensor<T> &dst, const LocalTensor<U> &src,                \
               const Params &params, TILEWRIGHT_SITE) {                        \
    sim::fixpipe(dst.ref, src.ref, nullptr, {params, Config.format}, site);    \
  }                                                                            \
  template <typename T, typename U,                                            \
            const FixpipeConfig &Config = CFG_ROW_MAJOR>                       \
  void Fixpipe(const Tensor<T> &dst, const LocalTensor<U> &src,                \
               const LocalTensor<uint64_t> &scales, const Params &params,      \
               TILEWRIGHT_SITE) {                                              \
    sim::fixpipe(dst.ref, src.ref, &scales.ref, {params, Config.format},       \
                 site);                                                        \
  }
TILEWRIGHT_FIXPIPE(FixpipeParamsV220)
TILEWRIGHT_FIXPIPE(FixpipeParamsArch3510<Config.format>)
#undef TILEWRIGHT_FIXPIPE

template <typename T, typename U, typename Params,
          typename = decltype(Params::nz2ndEn)>
void DataCopy(const Tensor<T> &dst, const LocalTensor<U> &src,
              const Params &params, TILEWRIGHT_SITE) {
  sim::copyAccumulator(dst.ref, src.ref, params, site);
}
void SetFixpipeNz2ndFlag(sim::Field matrices, sim::Field srcStride,
                         sim::Field dstStride);
void SetFixpipePreQuantFlag(uint64_t scale);
template <typename T, bool IsRelu = false>
void SetFixPipeConfig(const LocalTensor<T> &scales, bool = false,
                      TILEWRIGHT_SITE) {
  if (IsRelu)
    sim::unsupported("SetFixPipeConfig for ReLU", site);
  sim::setFixpipeScales(scales.ref);
}

} // namespace AscendC
