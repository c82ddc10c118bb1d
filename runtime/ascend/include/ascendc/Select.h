// Compare and Select, which work on masks of one bit an element, and the
// operators on tensors.

#pragma once

#include "ascendc/Vector.h"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t {
  VSEL_CMPMASK_SPR,
  VSEL_TENSOR_SCALAR_MODE,
  VSEL_TENSOR_TENSOR_MODE
};
} // namespace AscendC

namespace tilewright::sim {

/// A `bits` in no memory stands for the compare-mask register. `scalarIndex`
/// is as in `VectorOptions`, or -1 for two whole tensors.
void compare(const Extent &extent, const TensorRef &bits, const Operand &a,
             const Operand &b, AscendC::CMPMODE mode, int scalarIndex,
             Site site);
void select(const Extent &extent, const Operand &dst, const TensorRef &bits,
            const Operand &a, const Operand &b, AscendC::SELMODE mode,
            int scalarIndex, Site site);
void moveCompareMask(const TensorRef &tensor, bool toRegister, Site site);

/// `dst = a + b` covers the whole of `dst`, and `dst = a < b` the whole of `a`.
template <auto Op>
void evaluate(const TensorRef &dst, const Expression &e, Site site) {
  if constexpr (__is_same(decltype(Op), VectorOp))
    elementwise(Op, dst.bytes * 8 / dst.bits, dst, e.a, e.b, {}, site);
  else
    compare(e.a.bytes * 8 / e.a.bits, dst, e.a, e.b, Op, -1, site);
}

/// The element type of whichever of the two is a tensor.
template <typename T, typename B>
T elementOf(const AscendC::LocalTensor<T> &, const B &, int);
template <typename A, typename T>
T elementOf(const A &, const AscendC::LocalTensor<T> &, long);

} // namespace tilewright::sim

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &a,
             const LocalTensor<T> &b, CMPMODE mode, int64_t count,
             TILEWRIGHT_SITE) {
  sim::compare(count, dst.ref, a.ref, b.ref, mode, -1, site);
}
template <typename T, typename U, bool SetsMask = true>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &a,
             const LocalTensor<T> &b, CMPMODE mode, sim::Mask mask,
             int64_t repeats, const BinaryRepeatParams &p, TILEWRIGHT_SITE) {
  sim::compare({mask, repeats, SetsMask}, dst.ref,
               {a.ref, p.src0BlkStride, p.src0RepStride},
               {b.ref, p.src1BlkStride, p.src1RepStride}, mode, -1, site);
}
template <typename T, bool SetsMask = true>
void Compare(const LocalTensor<T> &a, const LocalTensor<T> &b, CMPMODE mode,
             sim::Mask mask, const BinaryRepeatParams &p, TILEWRIGHT_SITE) {
  sim::compare({mask, 1, SetsMask}, {},
               {a.ref, p.src0BlkStride, p.src0RepStride},
               {b.ref, p.src1BlkStride, p.src1RepStride}, mode, -1, site);
}

#define TILEWRIGHT_COMPARE_SCALAR(Name)                                        \
  template <typename = BinaryDefaultType, typename = BinaryDefaultType,        \
            bool = true, const BinaryConfig &Config = DEFAULT_BINARY_CONFIG,   \
            typename U, typename A, typename B>                                \
  void Name(const LocalTensor<U> &dst, const A &a, const B &b, CMPMODE mode,   \
            int64_t count, TILEWRIGHT_SITE) {                                  \
    using T = decltype(sim::elementOf(a, b, 0));                               \
    sim::compare(count, dst.ref, sim::operandOf<T>(a), sim::operandOf<T>(b),   \
                 mode, Config.scalarTensorIndex, site);                        \
  }                                                                            \
  template <typename = BinaryDefaultType, typename = BinaryDefaultType,        \
            bool SetsMask = true,                                              \
            const BinaryConfig &Config = DEFAULT_BINARY_CONFIG, typename U,    \
            typename A, typename B>                                            \
  void Name(const LocalTensor<U> &dst, const A &a, const B &b, CMPMODE mode,   \
            sim::Mask mask, int64_t repeats, const UnaryRepeatParams &p,       \
            TILEWRIGHT_SITE) {                                                 \
    using T = decltype(sim::elementOf(a, b, 0));                               \
    sim::compare({mask, repeats, SetsMask}, dst.ref,                           \
                 sim::operandOf<T>(a, p.srcBlkStride, p.srcRepStride),         \
                 sim::operandOf<T>(b, p.srcBlkStride, p.srcRepStride), mode,   \
                 Config.scalarTensorIndex, site);                              \
  }
TILEWRIGHT_COMPARE_SCALAR(Compares)
TILEWRIGHT_COMPARE_SCALAR(CompareScalar)
#undef TILEWRIGHT_COMPARE_SCALAR

template <typename T>
void GetCmpMask(const LocalTensor<T> &dst, TILEWRIGHT_SITE) {
  sim::moveCompareMask(dst.ref, false, site);
}
template <typename T>
void SetCmpMask(const LocalTensor<T> &src, TILEWRIGHT_SITE) {
  sim::moveCompareMask(src.ref, true, site);
}

template <typename = BinaryDefaultType, typename = BinaryDefaultType,
          const BinaryConfig &Config = DEFAULT_BINARY_CONFIG, typename T,
          typename U, typename A, typename B>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const A &a,
            const B &b, SELMODE mode, int64_t count, TILEWRIGHT_SITE) {
  sim::select(count, dst.ref, bits.ref, sim::operandOf<T>(a),
              sim::operandOf<T>(b), mode, Config.scalarTensorIndex, site);
}
template <typename = BinaryDefaultType, typename = BinaryDefaultType,
          bool SetsMask = true,
          const BinaryConfig &Config = DEFAULT_BINARY_CONFIG, typename T,
          typename U, typename A, typename B>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const A &a,
            const B &b, SELMODE mode, sim::Mask mask, int64_t repeats,
            const BinaryRepeatParams &p, TILEWRIGHT_SITE) {
  sim::select({mask, repeats, SetsMask},
              {dst.ref, p.dstBlkStride, p.dstRepStride}, bits.ref,
              sim::operandOf<T>(a, p.src0BlkStride, p.src0RepStride),
              sim::operandOf<T>(b, p.src1BlkStride, p.src1RepStride), mode,
              Config.scalarTensorIndex, site);
}
template <typename T, SELMODE Mode>
void Select(const LocalTensor<T> &dst, const LocalTensor<T> &a,
            const LocalTensor<T> &b, int64_t repeats,
            const BinaryRepeatParams &p, TILEWRIGHT_SITE) {
  sim::select({MASK_PLACEHOLDER, repeats, false},
              {dst.ref, p.dstBlkStride, p.dstRepStride}, {},
              {a.ref, p.src0BlkStride, p.src0RepStride},
              {b.ref, p.src1BlkStride, p.src1RepStride}, Mode, 1, site);
}
/// The scalar is in the compare-mask register.
template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits,
            const LocalTensor<T> &a, int64_t repeats,
            const BinaryRepeatParams &p, TILEWRIGHT_SITE) {
  sim::select({MASK_PLACEHOLDER, repeats, false},
              {dst.ref, p.dstBlkStride, p.dstRepStride}, bits.ref,
              {a.ref, p.src0BlkStride, p.src0RepStride}, {},
              SELMODE::VSEL_TENSOR_SCALAR_MODE, 1, site);
}

#define TILEWRIGHT_OPERATOR(symbol, Op)                                        \
  template <typename T>                                                        \
  sim::Expression operator symbol(const LocalTensor<T> &a,                     \
                                  const LocalTensor<T> &b) {                   \
    return {a.ref, b.ref, sim::evaluate<Op>};                                  \
  }
TILEWRIGHT_OPERATOR(+, sim::VectorOp::Add)
TILEWRIGHT_OPERATOR(-, sim::VectorOp::Sub)
TILEWRIGHT_OPERATOR(*, sim::VectorOp::Mul)
TILEWRIGHT_OPERATOR(/, sim::VectorOp::Div)
TILEWRIGHT_OPERATOR(&, sim::VectorOp::And)
TILEWRIGHT_OPERATOR(|, sim::VectorOp::Or)
TILEWRIGHT_OPERATOR(<, CMPMODE::LT)
TILEWRIGHT_OPERATOR(>, CMPMODE::GT)
TILEWRIGHT_OPERATOR(==, CMPMODE::EQ)
TILEWRIGHT_OPERATOR(<=, CMPMODE::LE)
TILEWRIGHT_OPERATOR(>=, CMPMODE::GE)
TILEWRIGHT_OPERATOR(!=, CMPMODE::NE)
#undef TILEWRIGHT_OPERATOR

} // namespace AscendC
