// Vector instructions that move elements without changing them.

#pragma once

#include "ascendc/Vector.h"

namespace AscendC {

inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct BrcbRepeatParams {
  BrcbRepeatParams() = default;
  TILEWRIGHT_PREBUILT BrcbRepeatParams(sim::Field block, sim::Field repeat)
      : dstBlkStride(block), dstRepStride(repeat) {}
  sim::Field dstBlkStride = 1, dstRepStride = 8;
};
using GatherRepeatParams = BrcbRepeatParams;

struct GatherMaskParams {
  GatherMaskParams() = default;
  GatherMaskParams(sim::Field block, sim::Field repeats, sim::Field srcRepeat,
                   sim::Field patternRepeat)
      : src0BlockStride(block), repeatTimes(repeats),
        src0RepeatStride(srcRepeat), src1RepeatStride(patternRepeat) {}
  sim::Field src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8,
             src1RepeatStride = 8;
};

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, sim::Field repeats,
                                 sim::Field dstRepeat, sim::Field srcRepeat)
      : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats),
        dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}
  bool dstHighHalf = false, srcHighHalf = false;
  sim::Field repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
};

enum class TransposeType : uint8_t {
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};
struct TransposeParamsExt {
  constexpr TransposeParamsExt() = default;
  constexpr TransposeParamsExt(sim::Field n, sim::Field c, sim::Field h,
                               sim::Field w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
  sim::Field nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

} // namespace AscendC

namespace tilewright::sim {

void broadcastToBlocks(const Operand &dst, const TensorRef &src,
                       int64_t repeats, Site site);
/// `linear` is the operand that is walked in order; `indexed` the other.
void moveIndexed(bool isScatter, const Extent &extent, const Operand &linear,
                 const TensorRef &indexed, const TensorRef &offsets,
                 int64_t base, Site site);
void gatherBlocks(const Operand &dst, const TensorRef &src,
                  const TensorRef &offsets, int64_t repeats, Site site);
/// `pattern` is a tensor of bits, or a scalar that names a built-in one.
uint64_t gatherMasked(const TensorRef &dst, const TensorRef &src,
                      const Operand &pattern, bool counts, int64_t count,
                      const AscendC::GatherMaskParams &params, Site site);
void transpose(const TensorRef &dst, const TensorRef &src,
               const TensorRef *scratch,
               const AscendC::TransposeParamsExt &params, Site site);
void transposeBlocks(const TensorRef *dst, const TensorRef *src,
                     const AscendC::TransDataTo5HDParams &params, Site site);
void interleave(bool undo, const TensorRef &dst0, const TensorRef &dst1,
                const TensorRef &src0, const TensorRef &src1, int64_t count,
                Site site);
/// UB from `address` on.
TensorRef tensorAt(uint64_t address);

} // namespace tilewright::sim

namespace AscendC {

template <typename T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t repeats,
          const BrcbRepeatParams &p, TILEWRIGHT_SITE) {
  sim::broadcastToBlocks({dst.ref, p.dstBlkStride, p.dstRepStride}, src.ref,
                         repeats, site);
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, int64_t base, int64_t count,
            TILEWRIGHT_SITE) {
  sim::moveIndexed(false, count, dst.ref, src.ref, offsets.ref, base, site);
}
template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, int64_t base, sim::Mask mask,
            int64_t repeats, sim::Field repeatStride, TILEWRIGHT_SITE) {
  sim::moveIndexed(false, {mask, repeats}, {dst.ref, 1, repeatStride}, src.ref,
                   offsets.ref, base, site);
}
template <typename T>
void Scatter(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &offsets, int64_t base, int64_t count,
             TILEWRIGHT_SITE) {
  sim::moveIndexed(true, count, src.ref, dst.ref, offsets.ref, base, site);
}
template <typename T>
void Scatter(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &offsets, int64_t base, sim::Mask mask,
             int64_t repeats, sim::Field repeatStride, TILEWRIGHT_SITE) {
  sim::moveIndexed(true, {mask, repeats}, {src.ref, 1, repeatStride}, dst.ref,
                   offsets.ref, base, site);
}
template <typename T>
void Gatherb(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &offsets, int64_t repeats,
             const GatherRepeatParams &p, TILEWRIGHT_SITE) {
  sim::gatherBlocks({dst.ref, p.dstBlkStride, p.dstRepStride}, src.ref,
                    offsets.ref, repeats, site);
}
template <typename T, typename Pattern>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                const Pattern &pattern, bool counts, int64_t count,
                const GatherMaskParams &params, uint64_t &kept,
                TILEWRIGHT_SITE) {
  kept = sim::gatherMasked(dst.ref, src.ref, sim::operandOf<uint8_t>(pattern),
                           counts, count, params, site);
}

template <typename T>
void Transpose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
               TILEWRIGHT_SITE) {
  sim::transpose(dst.ref, src.ref, nullptr,
                 {1, 1, 16, 16, TransposeType::TRANSPOSE_ND2ND_B16}, site);
}
template <typename T>
void Transpose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
               const LocalTensor<uint8_t> &scratch,
               const TransposeParamsExt &params, TILEWRIGHT_SITE) {
  sim::transpose(dst.ref, src.ref, &scratch.ref, params, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[16],
                    const LocalTensor<T> (&srcList)[16],
                    const TransDataTo5HDParams &params, TILEWRIGHT_SITE) {
  sim::TensorRef dst[16], src[16];
  for (int i = 0; i < 16; ++i) {
    dst[i] = dstList[i].ref;
    src[i] = srcList[i].ref;
  }
  sim::transposeBlocks(dst, src, params, site);
}
template <typename T>
void TransDataTo5HD(const uint64_t *dstList, const uint64_t *srcList,
                    const TransDataTo5HDParams &params, TILEWRIGHT_SITE) {
  sim::TensorRef dst[16], src[16];
  for (int i = 0; i < 16; ++i) {
    dst[i] = sim::tensorAt(dstList[i]).as<T>();
    src[i] = sim::tensorAt(srcList[i]).as<T>();
  }
  sim::transposeBlocks(dst, src, params, site);
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t> &dstList,
                    const LocalTensor<uint64_t> &srcList,
                    const TransDataTo5HDParams &params, TILEWRIGHT_SITE) {
  uint64_t dst[16], src[16];
  for (int i = 0; i < 16; ++i) {
    dst[i] = dstList.GetValue(i, site);
    src[i] = srcList.GetValue(i, site);
  }
  TransDataTo5HD<T>(dst, src, params, site);
}

template <typename T>
void Interleave(const LocalTensor<T> &dst0, const LocalTensor<T> &dst1,
                const LocalTensor<T> &src0, const LocalTensor<T> &src1,
                int64_t count, TILEWRIGHT_SITE) {
  sim::interleave(false, dst0.ref, dst1.ref, src0.ref, src1.ref, count, site);
}
template <typename T>
void DeInterleave(const LocalTensor<T> &dst0, const LocalTensor<T> &dst1,
                  const LocalTensor<T> &src0, const LocalTensor<T> &src1,
                  int64_t count, TILEWRIGHT_SITE) {
  sim::interleave(true, dst0.ref, dst1.ref, src0.ref, src1.ref, count, site);
}
template <typename T>
void DeInterleave(const LocalTensor<T> &dst0, const LocalTensor<T> &dst1,
                  const LocalTensor<T> &src, int64_t count, TILEWRIGHT_SITE) {
  sim::interleave(true, dst0.ref, dst1.ref, src.ref,
                  src.ref.advanced(count / 2), count / 2, site);
}

} // namespace AscendC
