// Element-wise vector instructions: by count (level 2), and by mask, repeats
// and strides (level 0).

#pragma once

#include "ascendc/Tensor.h"

namespace tilewright::sim {

/// A level-0 mask: a count of leading lanes, or two words of bits.
struct Mask {
  TILEWRIGHT_PREBUILT Mask(uint64_t count) : low(count) {}
  template <typename Word>
  Mask(const Word *bits) : low(bits[0]), high(bits[1]), isBits(true) {}
  uint64_t low, high = 0;
  bool isBits = false;
};

/// The elements that a vector instruction works on.
struct Extent {
  enum Kind : uint8_t { Count, Masked, MaskRegister };
  TILEWRIGHT_PREBUILT Extent(int64_t count) : kind(Count), mask(count) {}
  TILEWRIGHT_PREBUILT Extent(Mask mask, int64_t repeats, bool setsMask = true)
      : kind(setsMask ? Masked : MaskRegister), mask(mask), repeats(repeats) {}
  Kind kind;
  Mask mask;
  int64_t repeats = 0;
};

struct Operand {
  enum Kind : uint8_t { None, Tensor, Scalar, FirstElement };
  TILEWRIGHT_PREBUILT Operand() {}
  TILEWRIGHT_PREBUILT Operand(const TensorRef &tensor, Field blockStride = 1,
                              Field repeatStride = 8)
      : kind(Tensor), tensor(tensor), blockStride(blockStride),
        repeatStride(repeatStride) {}
  Kind kind = None;
  TensorRef tensor;
  Field blockStride = 1, repeatStride = 8;
  uint64_t scalar = 0;
};

template <typename T, typename S>
Operand operandOf(const S &scalar, Field = 1, Field = 8) {
  Operand result;
  result.kind = Operand::Scalar;
  result.tensor = result.tensor.as<T>();
  result.scalar = toWord(static_cast<T>(scalar));
  return result;
}
template <typename T, typename S>
Operand operandOf(const AscendC::LocalTensor<S> &tensor, Field blockStride = 1,
                  Field repeatStride = 8) {
  return {tensor.ref, blockStride, repeatStride};
}

enum class VectorOp : uint8_t {
#define TILEWRIGHT_OP(Name, ...) Name,
#include "ascendc/VectorOps.def"
};

struct VectorOptions {
  /// Of two tensors given to a tensor-scalar op, the one whose first element is
  /// the scalar.
  int8_t scalarIndex = 1;
  bool keepsSubnormals = false;
  /// ShiftRight rounds to nearest.
  bool rounds = false;
};

void elementwise(VectorOp op, const Extent &extent, const Operand &dst,
                 const Operand &a, const Operand &b, VectorOptions options,
                 Site site);
void cast(const Extent &extent, const Operand &dst, const Operand &src,
          AscendC::RoundMode mode, Site site);
void truncate(const TensorRef &dst, const TensorRef &src,
              AscendC::RoundMode mode, int64_t count, Site site);
void setMaskMode(bool counts, Site site);
void setVectorMask(const Mask &mask);

} // namespace tilewright::sim

namespace AscendC {

inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
inline constexpr uint64_t FULL_MASK = ~uint64_t(0);
enum class MaskMode : uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  TILEWRIGHT_PREBUILT
  UnaryRepeatParams(sim::Field dstBlock, sim::Field srcBlock,
                    sim::Field dstRepeat, sim::Field srcRepeat)
      : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat),
        srcRepStride(srcRepeat) {}
  sim::Field dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8,
             srcRepStride = 8;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  TILEWRIGHT_PREBUILT
  BinaryRepeatParams(sim::Field dstBlock, sim::Field src0Block,
                     sim::Field src1Block, sim::Field dstRepeat,
                     sim::Field src0Repeat, sim::Field src1Repeat)
      : dstBlkStride(dstBlock), src0BlkStride(src0Block),
        src1BlkStride(src1Block), dstRepStride(dstRepeat),
        src0RepStride(src0Repeat), src1RepStride(src1Repeat) {}
  sim::Field dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1,
             dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct CopyRepeatParams {
  CopyRepeatParams() = default;
  TILEWRIGHT_PREBUILT CopyRepeatParams(sim::Field dstBlock, sim::Field srcBlock,
                                       sim::Field dstRepeat,
                                       sim::Field srcRepeat)
      : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat),
        srcRepeatSize(srcRepeat) {}
  sim::Field dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
struct BinaryDefaultType {};

/// The 950's choices of algorithm. They differ here only in subnormals.
enum class MathAlgo {
  INTRINSIC,
  DIFF_COMPENSATION,
  FAST_INVERSE,
  PRECISION_1ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_FALSE,
  PRECISION_1ULP_FTZ_FALSE,
};
struct MathConfig {
  MathAlgo algo = MathAlgo::INTRINSIC;
  TILEWRIGHT_PREBUILT constexpr sim::VectorOptions options() const {
    return {1, algo >= MathAlgo::PRECISION_0ULP_FTZ_FALSE};
  }
};
inline constexpr MathConfig kDefaultMathConfig;
using DivAlgo = MathAlgo;
using ExpAlgo = MathAlgo;
using LnAlgo = MathAlgo;
using SqrtAlgo = MathAlgo;
using RsqrtAlgo = MathAlgo;
using ReciprocalAlgo = MathAlgo;
using DivConfig = MathConfig;
using ExpConfig = MathConfig;
using LnConfig = MathConfig;
using SqrtConfig = MathConfig;
using RsqrtConfig = MathConfig;
using ReciprocalConfig = MathConfig;

inline void SetMaskCount(TILEWRIGHT_SITE) { sim::setMaskMode(true, site); }
inline void SetMaskNorm(TILEWRIGHT_SITE) { sim::setMaskMode(false, site); }
inline void ResetMask() { sim::setVectorMask(128); }
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  const uint64_t bits[] = {low, high};
  sim::setVectorMask(bits);
}
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(int64_t count) {
  sim::setVectorMask(count);
}

#define TILEWRIGHT_UNARY(Name)                                                 \
  template <typename T, const MathConfig &Config = kDefaultMathConfig>         \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            int64_t count, TILEWRIGHT_SITE) {                                  \
    sim::elementwise(sim::VectorOp::Name, count, dst.ref, src.ref, {},         \
                     Config.options(), site);                                  \
  }                                                                            \
  template <typename T, bool SetsMask = true,                                  \
            const MathConfig &Config = kDefaultMathConfig>                     \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            sim::Mask mask, int64_t repeats, const UnaryRepeatParams &p,       \
            TILEWRIGHT_SITE) {                                                 \
    sim::elementwise(sim::VectorOp::Name, {mask, repeats, SetsMask},           \
                     {dst.ref, p.dstBlkStride, p.dstRepStride},                \
                     {src.ref, p.srcBlkStride, p.srcRepStride}, {},            \
                     Config.options(), site);                                  \
  }

// `Source` is the sources' element type, and the rest declares it.
#define TILEWRIGHT_BINARY_FROM(Name, Op, Source, ...)                          \
  template <__VA_ARGS__, const MathConfig &Config = kDefaultMathConfig>        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<Source> &a,           \
            const LocalTensor<Source> &b, int64_t count, TILEWRIGHT_SITE) {    \
    sim::elementwise(sim::VectorOp::Op, count, dst.ref, a.ref, b.ref,          \
                     Config.options(), site);                                  \
  }                                                                            \
  template <__VA_ARGS__, bool SetsMask = true,                                 \
            const MathConfig &Config = kDefaultMathConfig>                     \
  void Name(const LocalTensor<T> &dst, const LocalTensor<Source> &a,           \
            const LocalTensor<Source> &b, sim::Mask mask, int64_t repeats,     \
            const BinaryRepeatParams &p, TILEWRIGHT_SITE) {                    \
    sim::elementwise(sim::VectorOp::Op, {mask, repeats, SetsMask},             \
                     {dst.ref, p.dstBlkStride, p.dstRepStride},                \
                     {a.ref, p.src0BlkStride, p.src0RepStride},                \
                     {b.ref, p.src1BlkStride, p.src1RepStride},                \
                     Config.options(), site);                                  \
  }
#define TILEWRIGHT_BINARY(Name)                                                \
  TILEWRIGHT_BINARY_FROM(Name, Name, T, typename T)
#define TILEWRIGHT_CONVERTING(Name)                                            \
  TILEWRIGHT_BINARY_FROM(Name, Name, U, typename T, typename U)

// On the 950 the scalar may come first, or be a tensor's first element.
#define TILEWRIGHT_WITH_SCALAR(Name)                                           \
  template <typename = BinaryDefaultType, bool = true,                         \
            const BinaryConfig &Config = DEFAULT_BINARY_CONFIG, typename T,    \
            typename A, typename B>                                            \
  void Name(const LocalTensor<T> &dst, const A &a, const B &b, int64_t count,  \
            TILEWRIGHT_SITE) {                                                 \
    sim::elementwise(sim::VectorOp::Name, count, dst.ref,                      \
                     sim::operandOf<T>(a), sim::operandOf<T>(b),               \
                     {Config.scalarTensorIndex}, site);                        \
  }                                                                            \
  template <typename = BinaryDefaultType, bool SetsMask = true,                \
            const BinaryConfig &Config = DEFAULT_BINARY_CONFIG, typename T,    \
            typename A, typename B>                                            \
  void Name(const LocalTensor<T> &dst, const A &a, const B &b, sim::Mask mask, \
            int64_t repeats, const UnaryRepeatParams &p, TILEWRIGHT_SITE) {    \
    sim::elementwise(sim::VectorOp::Name, {mask, repeats, SetsMask},           \
                     {dst.ref, p.dstBlkStride, p.dstRepStride},                \
                     sim::operandOf<T>(a, p.srcBlkStride, p.srcRepStride),     \
                     sim::operandOf<T>(b, p.srcBlkStride, p.srcRepStride),     \
                     {Config.scalarTensorIndex}, site);                        \
  }

// On the 950 the distance may be a tensor.
#define TILEWRIGHT_SHIFT(Name)                                                 \
  template <typename T, bool = true, typename B>                               \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const B &distance, int64_t count, TILEWRIGHT_SITE) {               \
    sim::elementwise(sim::VectorOp::Name, count, dst.ref, src.ref,             \
                     sim::operandOf<T>(distance), {}, site);                   \
  }                                                                            \
  template <typename T, bool SetsMask = true>                                  \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            sim::Same<T> distance, sim::Mask mask, int64_t repeats,            \
            const UnaryRepeatParams &p, bool rounds = false,                   \
            TILEWRIGHT_SITE) {                                                 \
    sim::elementwise(sim::VectorOp::Name, {mask, repeats, SetsMask},           \
                     {dst.ref, p.dstBlkStride, p.dstRepStride},                \
                     {src.ref, p.srcBlkStride, p.srcRepStride},                \
                     sim::operandOf<T>(distance), {1, false, rounds}, site);   \
  }

// Overloads that no other op shares are written out below.
#define TILEWRIGHT_OWN(Name)

#define TILEWRIGHT_OP(Name, Overloads, ...) TILEWRIGHT_##Overloads(Name)
#include "ascendc/VectorOps.def"

// Former names.
TILEWRIGHT_BINARY_FROM(FusedAbsSub, AbsSub, T, typename T)
TILEWRIGHT_BINARY_FROM(FusedMulAddRelu, MulAddRelu, T, typename T)
TILEWRIGHT_BINARY_FROM(FusedExpSub, ExpSub, U, typename T, typename U)

template <typename T, typename U>
void Axpy(const LocalTensor<T> &dst, const LocalTensor<U> &src,
          sim::Same<U> scalar, int64_t count, TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::Axpy, count, dst.ref, src.ref,
                   sim::operandOf<U>(scalar), {}, site);
}
template <typename T, typename U, bool SetsMask = true>
void Axpy(const LocalTensor<T> &dst, const LocalTensor<U> &src,
          sim::Same<U> scalar, sim::Mask mask, int64_t repeats,
          const UnaryRepeatParams &p, TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::Axpy, {mask, repeats, SetsMask},
                   {dst.ref, p.dstBlkStride, p.dstRepStride},
                   {src.ref, p.srcBlkStride, p.srcRepStride},
                   sim::operandOf<U>(scalar), {}, site);
}
template <typename = BinaryDefaultType, typename = BinaryDefaultType,
          const BinaryConfig &Config = DEFAULT_BINARY_CONFIG, typename T,
          typename A, typename B>
void MulsCast(const LocalTensor<T> &dst, const A &a, const B &b, int64_t count,
              TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::MulsCast, count, dst.ref,
                   sim::operandOf<float>(a), sim::operandOf<float>(b),
                   {Config.scalarTensorIndex}, site);
}

template <typename T, typename S = T>
void Duplicate(const LocalTensor<T> &dst, const S &value, int64_t count,
               TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::Duplicate, count, dst.ref,
                   sim::operandOf<T>(value), {}, {0}, site);
}
template <typename T, bool SetsMask = true>
void Duplicate(const LocalTensor<T> &dst, sim::Same<T> value, sim::Mask mask,
               int64_t repeats, sim::Field blockStride, sim::Field repeatStride,
               TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::Duplicate, {mask, repeats, SetsMask},
                   {dst.ref, blockStride, repeatStride},
                   sim::operandOf<T>(value), {}, {}, site);
}
template <typename T>
void CreateVecIndex(const LocalTensor<T> &dst, sim::Same<T> first,
                    int64_t count, TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::CreateVecIndex, count, dst.ref,
                   sim::operandOf<T>(first), {}, {}, site);
}
template <typename T>
void CreateVecIndex(const LocalTensor<T> &dst, sim::Same<T> first,
                    sim::Mask mask, int64_t repeats, sim::Field blockStride,
                    sim::Field repeatStride, TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::CreateVecIndex, {mask, repeats},
                   {dst.ref, blockStride, repeatStride},
                   sim::operandOf<T>(first), {}, {}, site);
}
template <typename T, bool = true>
void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t count,
          TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::Copy, count, dst.ref, src.ref, {}, {}, site);
}
template <typename T, bool SetsMask = true>
void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, sim::Mask mask,
          int64_t repeats, const CopyRepeatParams &p, TILEWRIGHT_SITE) {
  sim::elementwise(sim::VectorOp::Copy, {mask, repeats, SetsMask},
                   {dst.ref, p.dstStride, p.dstRepeatSize},
                   {src.ref, p.srcStride, p.srcRepeatSize}, {}, {}, site);
}

template <typename T, typename U>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, RoundMode mode,
          int64_t count, TILEWRIGHT_SITE) {
  sim::cast(count, dst.ref, src.ref, mode, site);
}
template <typename T, typename U, bool SetsMask = true>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, RoundMode mode,
          sim::Mask mask, int64_t repeats, const UnaryRepeatParams &p,
          TILEWRIGHT_SITE) {
  sim::cast({mask, repeats, SetsMask},
            {dst.ref, p.dstBlkStride, p.dstRepStride},
            {src.ref, p.srcBlkStride, p.srcRepStride}, mode, site);
}
void SetDeqScale(half scale);

template <typename T, RoundMode Mode>
void Truncate(const LocalTensor<T> &dst, const LocalTensor<T> &src,
              int64_t count, TILEWRIGHT_SITE) {
  sim::truncate(dst.ref, src.ref, Mode, count, site);
}

} // namespace AscendC
