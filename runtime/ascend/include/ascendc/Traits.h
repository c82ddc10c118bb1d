// The type traits and scalar helpers of Ascend C.

#pragma once

#include "ascendc/Types.h"

namespace tilewright::sim {
/// Converts the scalar in `word` as the vector Cast would.
uint64_t castScalar(uint64_t word, DType from, DType to,
                    AscendC::RoundMode mode);
} // namespace tilewright::sim

namespace AscendC {

template <typename T, T Value>
struct IntegralConstant {
  static constexpr T value = Value;
};
template <typename A, typename B>
struct IsSameType : IntegralConstant<bool, __is_same(A, B)> {};
template <bool Condition, typename Then, typename Else>
struct Conditional {
  using type = Then;
};
template <typename Then, typename Else>
struct Conditional<false, Then, Else> {
  using type = Else;
};
template <typename T>
using PrimT = T;
template <typename T, typename... Candidates>
constexpr bool SupportType() {
  return (__is_same(T, Candidates) || ...);
}

namespace Std {
template <typename A, typename B>
using is_same = IsSameType<A, B>;
template <typename A, typename B>
inline constexpr bool is_same_v = __is_same(A, B);
template <bool Condition, typename Then, typename Else>
using conditional = Conditional<Condition, Then, Else>;
template <bool Condition, typename Then, typename Else>
using conditional_t = typename Conditional<Condition, Then, Else>::type;
template <bool Condition, typename T = void>
struct enable_if {};
template <typename T>
struct enable_if<true, T> {
  using type = T;
};
template <bool Condition, typename T = void>
using enable_if_t = typename enable_if<Condition, T>::type;
template <typename T>
constexpr T min(T a, sim::Same<T> b) {
  return b < a ? b : a;
}
template <typename T>
constexpr T max(T a, sim::Same<T> b) {
  return a < b ? b : a;
}
template <typename T>
constexpr T abs(T a) {
  return a < 0 ? -a : a;
}
template <typename A, typename B>
constexpr auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}
template <typename A, typename B>
constexpr auto ceil_align(A a, B b) {
  return ceil_div(a, b) * b;
}
} // namespace Std

constexpr int32_t CeilDivision(int32_t a, int32_t b) {
  return b == 0 ? 0 : (a + b - 1) / b;
}
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }

template <int Bit>
int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(Bit ? value : ~value);
}
template <int Bit>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<Bit>(value);
}
template <int Bit>
int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(static_cast<long long>(Bit ? value : ~value)) - 1;
}
template <int Bit>
int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<Bit>(value);
}
inline int64_t CountLeadingZero(uint64_t value) {
  return value ? __builtin_clzll(value) : 64;
}
inline int64_t ScalarCountLeadingZero(uint64_t value) {
  return CountLeadingZero(value);
}
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <typename From, typename To, RoundMode Mode>
To Cast(From value) {
  return sim::fromWord<To>(sim::castScalar(
      sim::toWord(value), sim::kTypeOf<From>, sim::kTypeOf<To>, Mode));
}
template <typename From, typename To, RoundMode Mode>
To ScalarCast(From value) {
  return Cast<From, To, Mode>(value);
}
inline bfloat16_t Cast(float value) { return value; }
inline float Cast(bfloat16_t value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return value; }
inline float ToFloat(bfloat16_t value) { return value; }

template <typename T>
class NumericLimits {
  static constexpr bool kIsFloat =
      sim::kTypeOf<T> >= sim::DType::F16 && sim::kTypeOf<T> <= sim::DType::F32;
  static constexpr bool kIsHalf = sim::kTypeOf<T> == sim::DType::F16,
                        kIsSingle = sim::kTypeOf<T> == sim::DType::F32;

public:
  static constexpr T Max() {
    if constexpr (kIsFloat)
      return kIsHalf ? 65504.0f : kIsSingle ? 0x1.fffffep127f : 0x1.fep127f;
    else
      return static_cast<T>(~uint64_t(0) >> (64 - 8 * sizeof(T) + (T(-1) < 0)));
  }
  static constexpr T Lowest() {
    if constexpr (kIsFloat)
      return -Max();
    else
      return static_cast<T>(~Max());
  }
  static constexpr T Min() {
    return kIsFloat ? T(kIsHalf ? 0x1p-14f : 0x1p-126f) : Lowest();
  }
  static constexpr T DeNormMin() {
    return kIsHalf ? 0x1p-24f : kIsSingle ? 0x1p-149f : 0x1p-133f;
  }
  static constexpr T Infinity() { return __builtin_inff(); }
  static constexpr T NegativeInfinity() { return -__builtin_inff(); }
  static constexpr T QuietNaN() { return __builtin_nanf(""); }
};

} // namespace AscendC
