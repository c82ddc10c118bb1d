// DataCopy and DataCopyPad, and the modes that change what they do.

#pragma once

#include "ascendc/Tensor.h"

namespace AscendC {

struct DataCopyParams {
  DataCopyParams() {}
  TILEWRIGHT_PREBUILT DataCopyParams(sim::Field count, sim::Field length,
                                     sim::Field srcGap, sim::Field dstGap)
      : blockCount(count), blockLen(length), srcGap(srcGap), dstGap(dstGap) {}
  sim::Field blockCount = 1, blockLen = 0;
  union {
    sim::Field srcGap = 0;
    sim::Field srcStride;
  };
  union {
    sim::Field dstGap = 0;
    sim::Field dstStride;
  };
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  TILEWRIGHT_PREBUILT DataCopyExtParams(sim::Field count, sim::Field bytes,
                                        sim::Field srcGap, sim::Field dstGap,
                                        uint32_t reserved)
      : blockCount(count), blockLen(bytes), srcStride(srcGap),
        dstStride(dstGap), rsv(reserved) {}
  sim::Field blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool isPad, sim::Field left, sim::Field right, T value)
      : isPad(isPad), leftPadding(left), rightPadding(right),
        paddingValue(value) {}
  bool isPad = false;
  sim::Field leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

/// Its value is the element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct Nd2NzParams {
  Nd2NzParams() = default;
  TILEWRIGHT_PREBUILT Nd2NzParams(sim::Field matrices, sim::Field rows,
                                  sim::Field columns, sim::Field srcMatrix,
                                  sim::Field srcRow, sim::Field dstBlock,
                                  sim::Field dstRow, sim::Field dstMatrix)
      : ndNum(matrices), nValue(rows), dValue(columns),
        srcNdMatrixStride(srcMatrix), srcDValue(srcRow),
        dstNzC0Stride(dstBlock), dstNzNStride(dstRow),
        dstNzMatrixStride(dstMatrix) {}
  sim::Field ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0,
             srcDValue = 0, dstNzC0Stride = 0, dstNzNStride = 0,
             dstNzMatrixStride = 0;
};

struct Dn2NzParams {
  Dn2NzParams() = default;
  TILEWRIGHT_PREBUILT Dn2NzParams(sim::Field matrices, sim::Field rows,
                                  sim::Field columns, sim::Field srcMatrix,
                                  sim::Field srcColumn, sim::Field dstBlock,
                                  sim::Field dstRow, sim::Field dstMatrix)
      : dnNum(matrices), nValue(rows), dValue(columns),
        srcDnMatrixStride(srcMatrix), srcDValue(srcColumn),
        dstNzC0Stride(dstBlock), dstNzNStride(dstRow),
        dstNzMatrixStride(dstMatrix) {}
  sim::Field dnNum = 0, nValue = 0, dValue = 0, srcDnMatrixStride = 0,
             srcDValue = 0, dstNzC0Stride = 0, dstNzNStride = 0,
             dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  Nz2NdParamsFull(sim::Field matrices, sim::Field rows, sim::Field columns,
                  sim::Field srcMatrix, sim::Field srcBlock, sim::Field dstRow,
                  sim::Field dstMatrix)
      : ndNum(matrices), nValue(rows), dValue(columns),
        srcNdMatrixStride(srcMatrix), srcNStride(srcBlock), dstDStride(dstRow),
        dstNdMatrixStride(dstMatrix) {}
  sim::Field ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1,
             srcNStride = 0, dstDStride = 0, dstNdMatrixStride = 1;
};

struct SliceInfo {
  SliceInfo() = default;
  SliceInfo(sim::Field first, sim::Field last, sim::Field gap, sim::Field burst,
            sim::Field size = 0)
      : startIndex(first), endIndex(last), stride(gap), burstLen(burst),
        shapeValue(size) {}
  sim::Field startIndex = 0, endIndex = 31, stride = 0, burstLen = 32,
             shapeValue = 0;
};

struct LoopModeParams {
  sim::Field loop1Size = 0, loop2Size = 0, loop1SrcStride = 0,
             loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xffff;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t Rank>
struct NdDmaLoopInfo {
  static_assert(Rank >= 1 && Rank <= 5, "a copy has 1 to 5 dimensions");
  sim::Field loopSrcStride[Rank] = {}, loopDstStride[Rank] = {},
             loopSize[Rank] = {}, loopLpSize[Rank] = {}, loopRpSize[Rank] = {};
};
template <typename T, uint8_t Rank>
struct NdDmaParams {
  NdDmaLoopInfo<Rank> loopInfo;
  T constantValue;
};
using MultiCopyConfig = NdDmaConfig;
template <uint8_t Rank>
using MultiCopyLoopInfo = NdDmaLoopInfo<Rank>;
template <typename T, uint8_t Rank>
using MultiCopyParams = NdDmaParams<T, Rank>;

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR
};
/// Only paths that neither chip has read these.
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
};

enum class PaddingMode : uint8_t { Normal, Compact };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

} // namespace AscendC

namespace tilewright::sim {

enum class AtomicMode : uint8_t { None, Add, Max, Min };

void copyElements(const TensorRef &dst, const TensorRef &src, int64_t count,
                  Site site);
/// `subBlock` names the vector core of a copy from L1 to UB.
void copyBlocks(const TensorRef &dst, const TensorRef &src,
                const AscendC::DataCopyParams &params, int subBlock, Site site);
void copyPadded(const TensorRef &dst, const TensorRef &src,
                const AscendC::DataCopyExtParams &params,
                const AscendC::DataCopyPadParams &padding,
                AscendC::PaddingMode mode, Site site);
/// With `byColumns` the source is DN: `srcDValue` is the pitch of its columns.
void copyToFractals(const TensorRef &dst, const TensorRef &src,
                    const AscendC::Nd2NzParams &params, bool byColumns,
                    Site site);
void copyFromFractals(const TensorRef &dst, const TensorRef &src,
                      const AscendC::Nz2NdParamsFull &params, Site site);
void copySlices(const TensorRef &dst, const TensorRef &src,
                const AscendC::SliceInfo *dstSlices,
                const AscendC::SliceInfo *srcSlices, int rank, Site site);
void copyStrided(const TensorRef &dst, const TensorRef &src,
                 const AscendC::NdDmaLoopInfo<5> &loops, int rank,
                 bool padNearest, uint64_t padValue, Site site);
void fillGlobal(const TensorRef &dst, int64_t count, uint64_t value, Site site);
void setPadValue(uint64_t word);
/// Null `loops` ends the mode.
void setLoopMode(const AscendC::LoopModeParams *loops,
                 AscendC::DataCopyMVType direction, Site site);
void setAtomicMode(AtomicMode mode, DType type, Site site);
void setAtomicType(DType type, Site site);

} // namespace tilewright::sim

namespace AscendC {

template <typename T>
void DataCopy(const Tensor<T> &dst, const Tensor<T> &src, int64_t count,
              TILEWRIGHT_SITE) {
  sim::copyElements(dst.ref, src.ref, count, site);
}
template <typename T, typename U = T>
void DataCopy(const Tensor<T> &dst, const Tensor<U> &src,
              const DataCopyParams &params, TILEWRIGHT_SITE) {
  sim::copyBlocks(dst.ref, src.ref, params, 0, site);
}
template <typename T, bool SmallC0 = false>
void DataCopy(const LocalTensor<T> &dst, const Tensor<T> &src,
              const Nd2NzParams &params, TILEWRIGHT_SITE) {
  if (SmallC0)
    sim::unsupported("DataCopy with enableSmallC0", site);
  sim::copyToFractals(dst.ref, src.ref, params, false, site);
}
template <typename T, bool SmallC0 = false, typename Params,
          typename = decltype(Params::dnNum)>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
              const Params &p, TILEWRIGHT_SITE) {
  if (SmallC0)
    sim::unsupported("DataCopy with enableSmallC0", site);
  sim::copyToFractals(dst.ref, src.ref,
                      {p.dnNum, p.nValue, p.dValue, p.srcDnMatrixStride,
                       p.srcDValue, p.dstNzC0Stride, p.dstNzNStride,
                       p.dstNzMatrixStride},
                      true, site);
}
template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
              const Nz2NdParamsFull &params, TILEWRIGHT_SITE) {
  sim::copyFromFractals(dst.ref, src.ref, params, site);
}
template <typename T>
void DataCopy(const Tensor<T> &dst, const Tensor<T> &src,
              const SliceInfo *dstSlices, const SliceInfo *srcSlices,
              int rank = 1, TILEWRIGHT_SITE) {
  sim::copySlices(dst.ref, src.ref, dstSlices, srcSlices, rank, site);
}
template <typename T, uint8_t Rank,
          const NdDmaConfig &Config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
              const NdDmaParams<T, Rank> &params, TILEWRIGHT_SITE) {
  const NdDmaLoopInfo<Rank> &given = params.loopInfo;
  NdDmaLoopInfo<5> loops;
  for (int i = 0; i < Rank; ++i) {
    loops.loopSrcStride[i] = given.loopSrcStride[i];
    loops.loopDstStride[i] = given.loopDstStride[i];
    loops.loopSize[i] = given.loopSize[i];
    loops.loopLpSize[i] = Config.loopLpSize == Config.unsetPad
                              ? given.loopLpSize[i]
                              : Config.loopLpSize;
    loops.loopRpSize[i] = Config.loopRpSize == Config.unsetPad
                              ? given.loopRpSize[i]
                              : Config.loopRpSize;
  }
  sim::copyStrided(dst.ref, src.ref, loops, Rank, Config.isNearestValueMode,
                   sim::toWord(params.constantValue), site);
}
inline void NdDmaDci() {}
template <typename T>
void DataCopy(const Tensor<T> &dst, const Tensor<T> &src,
              const DataCopyParams &params, const DataCopyEnhancedParams &,
              TILEWRIGHT_SITE) {
  sim::copyBlocks(dst.ref, src.ref, params, 0, site);
}

template <typename T, uint8_t SubBlock = 0>
void DataCopyL1ToUB(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                    const DataCopyParams &params, TILEWRIGHT_SITE) {
  sim::copyBlocks(dst.ref, src.ref, params, SubBlock, site);
}
template <typename T, uint8_t SubBlock = 0>
void DataCopyL1ToUB(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                    int64_t count, TILEWRIGHT_SITE) {
  sim::copyBlocks(dst.ref, src.ref, {1, count * sim::kBitsOf<T> / 256, 0, 0},
                  SubBlock, site);
}

template <typename T, PaddingMode Mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
                 const DataCopyExtParams &params,
                 const DataCopyPadExtParams<sim::Same<T>> &pad,
                 TILEWRIGHT_SITE) {
  sim::copyPadded(dst.ref, src.ref, params,
                  {pad.isPad, pad.leftPadding, pad.rightPadding,
                   sim::toWord(pad.paddingValue)},
                  Mode, site);
}
template <typename T, PaddingMode Mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
                 const DataCopyParams &params, const DataCopyPadParams &pad,
                 TILEWRIGHT_SITE) {
  sim::copyPadded(
      dst.ref, src.ref,
      {params.blockCount, params.blockLen, params.srcGap, params.dstGap, 0},
      pad, Mode, site);
}
template <typename T, PaddingMode Mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
                 const DataCopyExtParams &params, TILEWRIGHT_SITE) {
  sim::copyPadded(dst.ref, src.ref, params, {}, Mode, site);
}
template <typename T, PaddingMode Mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
                 const DataCopyParams &params, TILEWRIGHT_SITE) {
  sim::copyPadded(
      dst.ref, src.ref,
      {params.blockCount, params.blockLen, params.srcGap, params.dstGap, 0}, {},
      Mode, site);
}

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  sim::setPadValue(sim::toWord(value));
}
inline void SetLoopModePara(const LoopModeParams &loops,
                            DataCopyMVType direction, TILEWRIGHT_SITE) {
  sim::setLoopMode(&loops, direction, site);
}
inline void ResetLoopModePara(DataCopyMVType direction, TILEWRIGHT_SITE) {
  sim::setLoopMode(nullptr, direction, site);
}

template <typename T>
void InitOutput(const GlobalTensor<T> &dst, int64_t count,
                sim::Same<T> value = 0, TILEWRIGHT_SITE) {
  sim::fillGlobal(dst.ref, count, sim::toWord(value), site);
}
template <typename T>
void Fill(const GlobalTensor<T> &dst, int64_t count, sim::Same<T> value,
          TILEWRIGHT_SITE) {
  InitOutput(dst, count, value, site);
}
template <typename T>
void InitGlobalMemory(const GlobalTensor<T> &dst, int64_t count,
                      sim::Same<T> value, TILEWRIGHT_SITE) {
  InitOutput(dst, count, value, site);
}

template <typename T>
void SetAtomicAdd(TILEWRIGHT_SITE) {
  sim::setAtomicMode(sim::AtomicMode::Add, sim::kTypeOf<T>, site);
}
template <typename T>
void SetAtomicMax(TILEWRIGHT_SITE) {
  sim::setAtomicMode(sim::AtomicMode::Max, sim::kTypeOf<T>, site);
}
template <typename T>
void SetAtomicMin(TILEWRIGHT_SITE) {
  sim::setAtomicMode(sim::AtomicMode::Min, sim::kTypeOf<T>, site);
}
template <typename T>
void SetAtomicType(TILEWRIGHT_SITE) {
  sim::setAtomicType(sim::kTypeOf<T>, site);
}
inline void DisableDmaAtomic(TILEWRIGHT_SITE) {
  sim::setAtomicMode(sim::AtomicMode::None, sim::DType::F32, site);
}
inline void SetAtomicNone(TILEWRIGHT_SITE) { DisableDmaAtomic(site); }

} // namespace AscendC
