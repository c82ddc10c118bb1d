// Element types at run time, and conversions between them.

#pragma once

#include "ascendc/Types.h"

#include <initializer_list>
#include <type_traits>

namespace tilewright::sim {

const char *nameOf(DType type);
/// In bytes; not for 4-bit types, nor for `Other`.
constexpr int widthOf(DType type) {
  constexpr int kWidths[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 1, 1, 2, 2, 4, 8, 1, 1};
  return kWidths[static_cast<int>(type)];
}
constexpr bool isFloat(DType type) {
  return type >= DType::F8E4M3 && type <= DType::F64;
}

class TypeSet {
public:
  constexpr TypeSet(std::initializer_list<DType> types = {}) {
    for (DType type : types)
      bits |= 1u << static_cast<int>(type);
  }
  constexpr bool has(DType type) const {
    return bits >> static_cast<int>(type) & 1;
  }
  constexpr bool empty() const { return bits == 0; }
  constexpr bool meets(TypeSet other) const { return bits & other.bits; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits |= bits;
    return other;
  }

private:
  uint32_t bits = 0;
};

namespace types {
using enum DType;
inline constexpr TypeSet kNone, kI32 = {I32}, kI64 = {I64}, kF16 = {F16},
                                kBF16 = {BF16}, kF32 = {F32},
                                kReal = {F16, F32}, kF8 = {F8E4M3, F8E5M2};
inline constexpr TypeSet kInt8 = {I8, U8}, kInt16 = {I16, U16},
                         kInt32 = {I32, U32}, kInt64 = {I64, U64};
inline constexpr TypeSet kInts = kInt8 | kInt16 | kInt32 | kInt64;
inline constexpr TypeSet kUnsigned = {U8, U16, U32, U64, Bool};
inline constexpr TypeSet kArithmetic = {F16, F32, I16, I32};
inline constexpr TypeSet kWide = kInt16 | kInt32 | kReal | kBF16;
inline constexpr TypeSet kNumbers = kInts | kReal | kBF16;
} // namespace types

constexpr bool isUnsigned(DType type) { return types::kUnsigned.has(type); }

/// Exact for floats of up to 32 bits, and for integers of up to 16.
void loadValues(float *values, const uint8_t *bytes, DType type, int64_t count);
/// To f16, bf16 or f32, with ties to even.
void storeValues(uint8_t *bytes, const float *values, DType type,
                 int64_t count);
/// Makes infinities the largest f16 or bf16 values, and NaNs 0.
void saturateFloats(uint8_t *bytes, DType type, int64_t count);

void loadValues(int64_t *values, const uint8_t *bytes, DType type,
                int64_t count);
/// Keeps the low bits.
void storeValues(uint8_t *bytes, const int64_t *values, DType type,
                 int64_t count);

/// Converts elements with the given rounding. Integers saturate, unless
/// `wraps`. From a float type to itself, it rounds to whole numbers.
void convert(void *to, DType toType, const void *from, DType fromType,
             int64_t count,
             AscendC::RoundMode mode = AscendC::RoundMode::CAST_RINT,
             bool wraps = false);

double toDouble(uint64_t word, DType type);
bool isNan(const uint8_t *element, DType type);

/// The type to compute in, so that integers wrap.
template <typename T>
using Wrapping = std::conditional_t<std::is_same_v<T, float>, float, uint64_t>;

/// As on the device, a NaN wins.
template <typename T>
constexpr T largerOf(T a, T b) {
  // Of two zeros, -0 is the lesser.
  if (a == b && __builtin_signbit(static_cast<float>(a)))
    return b;
  return a < b || __builtin_isnan(static_cast<float>(b)) ? b : a;
}
template <typename T>
constexpr T smallerOf(T a, T b) {
  if (a == b && __builtin_signbit(static_cast<float>(b)))
    return b;
  return b < a || __builtin_isnan(static_cast<float>(b)) ? b : a;
}

} // namespace tilewright::sim
