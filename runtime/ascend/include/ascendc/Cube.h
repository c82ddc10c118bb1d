// The cube core: loads into L0A and L0B, and Mmad.

#pragma once

#include "ascendc/Tensor.h"

namespace AscendC {

struct LoadData2DParams {
  LoadData2DParams() = default;
  TILEWRIGHT_PREBUILT LoadData2DParams(sim::Field start, sim::Field repeats,
                                       sim::Field srcStride, sim::Field sid,
                                       sim::Field dstGap, bool transpose,
                                       sim::Field addrMode)
      : startIndex(start), repeatTimes(repeats), srcStride(srcStride), sid(sid),
        dstGap(dstGap), addrMode(addrMode), ifTranspose(transpose) {}
  sim::Field startIndex = 0, repeatTimes = 0, srcStride = 0, sid = 0,
             dstGap = 0, addrMode = 0;
  bool ifTranspose = false;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
  LoadData2DParamsV2() = default;
  TILEWRIGHT_PREBUILT
  LoadData2DParamsV2(sim::Field mStart, sim::Field kStart, sim::Field mStep,
                     sim::Field kStep, sim::Field srcStride,
                     sim::Field dstStride, bool transpose, sim::Field sid)
      : mStartPosition(mStart), kStartPosition(kStart), mStep(mStep),
        kStep(kStep), srcStride(srcStride), dstStride(dstStride), sid(sid),
        ifTranspose(transpose) {}
  sim::Field mStartPosition = 0, kStartPosition = 0, mStep = 0, kStep = 0,
             srcStride = 0, dstStride = 0, sid = 0;
  bool ifTranspose = false;
};

struct LoadData2dTransposeParams {
  LoadData2dTransposeParams() = default;
  TILEWRIGHT_PREBUILT
  LoadData2dTransposeParams(sim::Field start, sim::Field repeats,
                            sim::Field srcStride, sim::Field dstGap,
                            sim::Field dstFracGap, sim::Field addrMode = 0)
      : startIndex(start), repeatTimes(repeats), srcStride(srcStride),
        dstGap(dstGap), dstFracGap(dstFracGap), addrMode(addrMode) {}
  sim::Field startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0,
             dstFracGap = 0, addrMode = 0;
};

struct LoadData2dTransposeParamsV2 {
  LoadData2dTransposeParamsV2() = default;
  TILEWRIGHT_PREBUILT
  LoadData2dTransposeParamsV2(sim::Field start, sim::Field repeats,
                              sim::Field srcStride, sim::Field dstGap,
                              sim::Field dstFracGap, sim::Field srcFracGap,
                              sim::Field addrMode = 0)
      : startIndex(start), repeatTimes(repeats), srcStride(srcStride),
        dstGap(dstGap), dstFracGap(dstFracGap), srcFracGap(srcFracGap),
        addrMode(addrMode) {}
  sim::Field startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0,
             dstFracGap = 0, srcFracGap = 0, addrMode = 0;
};

inline constexpr int32_t PAD_SIZE = 4;

/// The parameters of an image-to-column load, but for the padding value.
struct Load3DShape {
  /// Left, right, top and bottom.
  uint8_t padList[PAD_SIZE] = {};
  sim::Field l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0,
             kStartPt = 0, mStartPt = 0;
  sim::Field strideW = 1, strideH = 1, filterW = 1, filterH = 1,
             dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false, filterSizeW = false,
       filterSizeH = false, fMatrixCtrl = false;
};
template <typename T>
struct LoadData3DParamsV2 : Load3DShape {
  T padValue{};
};
struct IsResetLoad3dConfig {
  bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };
struct LoadDataRepeatParamWithStride {
  sim::Field repeatStride = 0, repeatTime = 1, repeatMode = 0, dstStride = 0;
};
using LoadDataRepeatParam = LoadDataRepeatParamWithStride;

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(sim::Field repeats, sim::Field blocks, sim::Field gap,
                       T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
  InitConstValueParams(sim::Field repeats, T value)
      : repeatTimes(repeats), initValue(value) {}
  sim::Field repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue{};
};

struct MmadParams {
  MmadParams() = default;
  TILEWRIGHT_PREBUILT MmadParams(sim::Field m, sim::Field n, sim::Field k,
                                 sim::Field unitFlag, bool fromBias,
                                 bool fromZero)
      : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(fromBias),
        cmatrixInitVal(fromZero) {}
  TILEWRIGHT_PREBUILT MmadParams(sim::Field m, sim::Field n, sim::Field k,
                                 bool isBias, int32_t, bool, bool, bool)
      : m(m), n(n), k(k), isBias(isBias) {}
  sim::Field m = 0, n = 0, k = 0, unitFlag = 0;
  bool cmatrixSource = false, cmatrixInitVal = true, isBias = false,
       kDirectionAlign = false, disableGemv = false;
  // No supported chip reads these.
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

} // namespace AscendC

namespace tilewright::sim {

void loadFractals(const TensorRef &dst, const TensorRef &src,
                  const AscendC::LoadData2DParams &params, Site site);
void loadFractals(const TensorRef &dst, const TensorRef &src,
                  const AscendC::LoadData2DParamsV2 &params, Site site);
/// The older form's parameters are a part of these, in other units.
void loadTransposed(const TensorRef &dst, const TensorRef &src,
                    const AscendC::LoadData2dTransposeParamsV2 &params,
                    bool isV2, Site site);
void loadImage(const TensorRef &dst, const TensorRef &src,
               const AscendC::Load3DShape &shape, Site site);
void setImagePadding(uint64_t word);
void fillCube(const TensorRef &dst, Field repeats, Field blocks, Field gap,
              uint64_t word, Site site);
void mmad(const TensorRef &c, const TensorRef &a, const TensorRef &b,
          const TensorRef *bias, const AscendC::MmadParams &params, Site site);

} // namespace tilewright::sim

namespace AscendC {

template <typename T>
void LoadData(const LocalTensor<T> &dst, const Tensor<T> &src,
              const LoadData2DParams &params, TILEWRIGHT_SITE) {
  sim::loadFractals(dst.ref, src.ref, params, site);
}
template <typename T>
void LoadData(const LocalTensor<T> &dst, const Tensor<T> &src,
              const LoadData2DParamsV2 &params, TILEWRIGHT_SITE) {
  sim::loadFractals(dst.ref, src.ref, params, site);
}
template <typename T>
void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                           const LoadData2dTransposeParams &p,
                           TILEWRIGHT_SITE) {
  sim::loadTransposed(dst.ref, src.ref,
                      {p.startIndex, p.repeatTimes, p.srcStride, p.dstGap,
                       p.dstFracGap, 0, p.addrMode},
                      false, site);
}
template <typename T>
void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                           const LoadData2dTransposeParamsV2 &params,
                           TILEWRIGHT_SITE) {
  sim::loadTransposed(dst.ref, src.ref, params, true, site);
}

void SetFmatrix(sim::Field height, sim::Field width, const uint8_t *padding,
                FmatrixMode);
template <typename T>
void SetLoadDataPaddingValue(T value) {
  sim::setImagePadding(sim::toWord(value));
}
void SetLoadDataRepeat(const LoadDataRepeatParam &repeat);
inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParam &repeat) {
  SetLoadDataRepeat(repeat);
}
inline void SetLoadDataBoundary(uint32_t boundary, TILEWRIGHT_SITE) {
  if (boundary != 0)
    sim::unsupported("SetLoadDataBoundary", site);
}
template <typename T,
          const IsResetLoad3dConfig &Config = IS_RESER_LOAD3D_DEFAULT_CONFIG,
          typename U>
void LoadData(const LocalTensor<T> &dst, const LocalTensor<T> &src,
              const LoadData3DParamsV2<U> &params, TILEWRIGHT_SITE) {
  if (Config.isSetFMatrix)
    SetFmatrix(params.l1H, params.l1W, params.padList, {});
  if (Config.isSetPadding)
    SetLoadDataPaddingValue(params.padValue);
  sim::loadImage(dst.ref, src.ref, params, site);
}
template <typename T,
          const IsResetLoad3dConfig &Config = IS_RESER_LOAD3D_DEFAULT_CONFIG,
          typename U>
void LoadDataWithStride(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                        const LoadData3DParamsV2<U> &params, TILEWRIGHT_SITE) {
  LoadData<T, Config>(dst, src, params, site);
}

template <typename T>
void Fill(const LocalTensor<T> &dst,
          const InitConstValueParams<sim::Same<T>> &p, TILEWRIGHT_SITE) {
  sim::fillCube(dst.ref, p.repeatTimes, p.blockNum, p.dstGap,
                sim::toWord(p.initValue), site);
}
template <typename T>
void InitConstValue(const LocalTensor<T> &dst,
                    const InitConstValueParams<sim::Same<T>> &p,
                    TILEWRIGHT_SITE) {
  Fill(dst, p, site);
}

template <typename C, typename A, typename B>
void Mmad(const LocalTensor<C> &c, const LocalTensor<A> &a,
          const LocalTensor<B> &b, const MmadParams &params, TILEWRIGHT_SITE) {
  sim::mmad(c.ref, a.ref, b.ref, nullptr, params, site);
}
template <typename C, typename A, typename B, typename Bias>
void Mmad(const LocalTensor<C> &c, const LocalTensor<A> &a,
          const LocalTensor<B> &b, const LocalTensor<Bias> &bias,
          const MmadParams &params, TILEWRIGHT_SITE) {
  sim::mmad(c.ref, a.ref, b.ref, &bias.ref, params, site);
}

void SetHF32Mode(bool enabled);
inline void SetHF32Mode(HF32Mode mode) {
  SetHF32Mode(mode == HF32Mode::ENABLE);
}
void SetHF32TransMode(bool towardZero);
inline void SetHF32TransMode(HF32TransMode mode) {
  SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO);
}

// These choose the order in which Mmad writes fractals, which changes no value.
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}
inline void SetMMLayoutTransform(bool) {}

} // namespace AscendC
