// The vendor's library level: math functions, broadcasts, reductions along an
// axis, and normalisations. A call without a temporary takes spare UB.

#pragma once

#include "ascendc/Tensor.h"

namespace AscendC {

namespace tiling {
struct SoftMaxTiling {
  uint32_t srcM = 0, srcK = 0, srcSize = 0, outMaxM = 0, outMaxK = 0,
           outMaxSize = 0, splitM = 0, splitK = 0, splitSize = 0, reduceM = 0,
           reduceK = 0, reduceSize = 0, rangeM = 0, tailM = 0,
           tailSplitSize = 0, tailReduceSize = 0;
};
struct RmsNormTiling {
  uint32_t bLength = 0, sLength = 0, hLength = 0, originalHLength = 0;
  float reciprocalOfHLength = 0;
  uint32_t mainBshLength = 0, mainBsLength = 0, mainBsLengthAlign = 0,
           loopRound = 0, inputTailPos = 0, tailBshLength = 0, tailBsLength = 0;
};
} // namespace tiling
using tiling::RmsNormTiling;
using tiling::SoftMaxTiling;

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

namespace Pattern::Reduce {
struct AR {
  static constexpr bool kAlongRows = true;
};
struct RA {
  static constexpr bool kAlongRows = false;
};
} // namespace Pattern::Reduce

} // namespace AscendC

using AscendC::RmsNormTiling;
using AscendC::SoftMaxTiling;

namespace tilewright::sim {

enum class MathFunction : uint8_t {
#define TILEWRIGHT_MATH(Name, ...) Name,
#include "ascendc/MathFunctions.def"
};
enum class AxisReduction : uint8_t { Sum, Max, Min, Prod, Mean };

// A null `scratch` stands for what the TPipe has not handed out.
void applyMath(MathFunction function, const TensorRef &dst,
               const TensorRef &src, const TensorRef *scratch, int64_t count,
               bool reusesSource, Site site);
void broadcast(const TensorRef &dst, const TensorRef &src,
               const TensorRef *scratch, const uint32_t *dstShape,
               const uint32_t *srcShape, int rank, int axis, Site site);
void reduceAxis(AxisReduction kind, bool alongRows, const TensorRef &dst,
                const TensorRef &src, const TensorRef *scratch,
                const uint32_t *shape, bool padded, bool reusesSource,
                Site site);
/// `sum` and `max` are both null, or neither is.
void softmax(const TensorRef &dst, const TensorRef *sum, const TensorRef *max,
             const TensorRef &src, const TensorRef *scratch,
             const AscendC::SoftMaxShapeInfo &shape, Site site);
void rmsNorm(const TensorRef &dst, const TensorRef &src, const TensorRef &gamma,
             const TensorRef *scratch, float epsilon,
             const RmsNormTiling &tiling, Site site);

/// The shape given, or else that of the tensor's ShapeInfo.
inline AscendC::SoftMaxShapeInfo softmaxShape(AscendC::SoftMaxShapeInfo given,
                                              const AscendC::ShapeInfo &info) {
  if (given.srcM != 0 || given.srcK != 0 || info.shapeDim == 0 ||
      info.originalShapeDim == 0)
    return given;
  given = {1, info.shape[info.shapeDim - 1], 1,
           info.originalShape[info.originalShapeDim - 1]};
  for (int i = 0; i + 1 < info.shapeDim; ++i)
    given.srcM *= info.shape[i];
  for (int i = 0; i + 1 < info.originalShapeDim; ++i)
    given.oriSrcM *= info.originalShape[i];
  return given;
}

} // namespace tilewright::sim

namespace AscendC {

#define TILEWRIGHT_MATH(Name, ...)                                             \
  template <typename T, bool ReusesSource = false>                             \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const LocalTensor<uint8_t> &scratch, int64_t count = -1,           \
            TILEWRIGHT_SITE) {                                                 \
    sim::applyMath(sim::MathFunction::Name, dst.ref, src.ref, &scratch.ref,    \
                   count, ReusesSource, site);                                 \
  }                                                                            \
  template <typename T, bool ReusesSource = false>                             \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            int64_t count = -1, TILEWRIGHT_SITE) {                             \
    sim::applyMath(sim::MathFunction::Name, dst.ref, src.ref, nullptr, count,  \
                   ReusesSource, site);                                        \
  }
#include "ascendc/MathFunctions.def"

#define TILEWRIGHT_BROADCAST(Name)                                             \
  template <typename T, int32_t Rank, int32_t Axis, bool = false>              \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const uint32_t *dstShape, const uint32_t *srcShape,                \
            LocalTensor<uint8_t> &scratch, TILEWRIGHT_SITE) {                  \
    sim::broadcast(dst.ref, src.ref, &scratch.ref, dstShape, srcShape, Rank,   \
                   Axis, site);                                                \
  }                                                                            \
  template <typename T, int32_t Rank, int32_t Axis, bool = false>              \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const uint32_t *dstShape, const uint32_t *srcShape,                \
            TILEWRIGHT_SITE) {                                                 \
    sim::broadcast(dst.ref, src.ref, nullptr, dstShape, srcShape, Rank, Axis,  \
                   site);                                                      \
  }
TILEWRIGHT_BROADCAST(Broadcast)
TILEWRIGHT_BROADCAST(BroadCast)
#undef TILEWRIGHT_BROADCAST

/// The 950's broadcast of any rank.
struct BroadcastTiling {
  int rank = 0;
};
template <typename T, int = -1>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t *, const uint32_t *,
                            bool padded, BroadcastTiling &tiling,
                            TILEWRIGHT_SITE) {
  if (padded)
    sim::unsupported("Broadcast with srcInnerPad", site);
  tiling.rank = static_cast<int>(rank);
}
template <typename T, int = -1>
void Broadcast(const LocalTensor<T> &dst, const LocalTensor<T> &src,
               const uint32_t *dstShape, const uint32_t *srcShape,
               BroadcastTiling *tiling, TILEWRIGHT_SITE) {
  sim::broadcast(dst.ref, src.ref, nullptr, dstShape, srcShape, tiling->rank,
                 -1, site);
}

#define TILEWRIGHT_REDUCE(Kind)                                                \
  template <typename T, typename Axis, bool ReusesSource = false>              \
  void Reduce##Kind(const LocalTensor<T> &dst, const LocalTensor<T> &src,      \
                    const LocalTensor<uint8_t> &scratch,                       \
                    const uint32_t *shape, bool padded, TILEWRIGHT_SITE) {     \
    sim::reduceAxis(sim::AxisReduction::Kind, Axis::kAlongRows, dst.ref,       \
                    src.ref, &scratch.ref, shape, padded, ReusesSource, site); \
  }                                                                            \
  template <typename T, typename Axis, bool ReusesSource = false>              \
  void Reduce##Kind(const LocalTensor<T> &dst, const LocalTensor<T> &src,      \
                    const uint32_t *shape, bool padded, TILEWRIGHT_SITE) {     \
    sim::reduceAxis(sim::AxisReduction::Kind, Axis::kAlongRows, dst.ref,       \
                    src.ref, nullptr, shape, padded, ReusesSource, site);      \
  }
TILEWRIGHT_REDUCE(Sum)
TILEWRIGHT_REDUCE(Max)
TILEWRIGHT_REDUCE(Min)
TILEWRIGHT_REDUCE(Prod)
TILEWRIGHT_REDUCE(Mean)
#undef TILEWRIGHT_REDUCE

// The vendor recomputes a tiling that does not fit the shape, so it is unused.
template <typename T, bool = false, bool = false>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const SoftMaxTiling &, const SoftMaxShapeInfo &shape = {},
             TILEWRIGHT_SITE) {
  sim::softmax(dst.ref, nullptr, nullptr, src.ref, nullptr,
               sim::softmaxShape(shape, src.GetShapeInfo()), site);
}
template <typename T, bool = false, bool = false>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint8_t> &scratch, const SoftMaxTiling &,
             const SoftMaxShapeInfo &shape = {}, TILEWRIGHT_SITE) {
  sim::softmax(dst.ref, nullptr, nullptr, src.ref, &scratch.ref,
               sim::softmaxShape(shape, src.GetShapeInfo()), site);
}
template <typename T, bool = false, bool = false, typename U>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<U> &sum,
             const LocalTensor<U> &max, const LocalTensor<T> &src,
             const SoftMaxTiling &, const SoftMaxShapeInfo &shape = {},
             TILEWRIGHT_SITE) {
  sim::softmax(dst.ref, &sum.ref, &max.ref, src.ref, nullptr,
               sim::softmaxShape(shape, src.GetShapeInfo()), site);
}
template <typename T, bool = false, bool = false, typename U>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<U> &sum,
             const LocalTensor<U> &max, const LocalTensor<T> &src,
             const LocalTensor<uint8_t> &scratch, const SoftMaxTiling &,
             const SoftMaxShapeInfo &shape = {}, TILEWRIGHT_SITE) {
  sim::softmax(dst.ref, &sum.ref, &max.ref, src.ref, &scratch.ref,
               sim::softmaxShape(shape, src.GetShapeInfo()), site);
}

template <typename T, bool = false>
void RmsNorm(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<T> &gamma, const LocalTensor<uint8_t> &scratch,
             sim::Same<T> epsilon, const RmsNormTiling &tiling,
             TILEWRIGHT_SITE) {
  sim::rmsNorm(dst.ref, src.ref, gamma.ref, &scratch.ref, epsilon, tiling,
               site);
}
template <typename T, bool = false>
void RmsNorm(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<T> &gamma, sim::Same<T> epsilon,
             const RmsNormTiling &tiling, TILEWRIGHT_SITE) {
  sim::rmsNorm(dst.ref, src.ref, gamma.ref, nullptr, epsilon, tiling, site);
}

} // namespace AscendC
