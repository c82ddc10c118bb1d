// Element types at run time, and conversions between them.

#include "Numeric/Numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tilewright::sim {

using AscendC::RoundMode;
using enum DType;

const char *nameOf(DType type) {
  static constexpr const char *kNames[] = {
      "int4b_t",    "int8_t",   "uint8_t",    "int16_t",  "uint16_t",
      "int32_t",    "uint32_t", "int64_t",    "uint64_t", "fp8_e4m3fn_t",
      "fp8_e5m2_t", "half",     "bfloat16_t", "float",    "double",
      "bool",       "this type"};
  return kNames[static_cast<int>(type)];
}

namespace {

template <typename T>
T loadAt(const uint8_t *bytes, int64_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
void storeAt(uint8_t *bytes, int64_t index, T value) {
  std::memcpy(bytes + index * sizeof(T), &value, sizeof(T));
}

template <typename From, typename To>
void widen(To *values, const uint8_t *bytes, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    values[i] = static_cast<To>(loadAt<From>(bytes, i));
}

/// Calls `visit` with a zero of the C++ integer that holds the type's bits.
template <typename Visit>
void withInteger(DType type, Visit visit) {
  const bool isSigned = !isUnsigned(type);
  switch (widthOf(type)) {
  case 1:
    return isSigned ? visit(int8_t{}) : visit(uint8_t{});
  case 2:
    return isSigned ? visit(int16_t{}) : visit(uint16_t{});
  case 4:
    return isSigned ? visit(int32_t{}) : visit(uint32_t{});
  default:
    return visit(int64_t{});
  }
}

template <typename To>
void loadWholes(To *values, const uint8_t *bytes, DType type, int64_t count) {
  if (type == I4) {
    for (int64_t i = 0; i < count; ++i)
      values[i] = static_cast<int8_t>(bytes[i / 2] << (i % 2 ? 0 : 4)) >> 4;
    return;
  }
  withInteger(type,
              [=](auto zero) { widen<decltype(zero)>(values, bytes, count); });
}

#ifdef __x86_64__
// Every processor with AVX2 has F16C. These leave the last `count % 8` alone.
[[gnu::target("avx,f16c")]] void loadHalves(float *values, const uint8_t *bytes,
                                            int64_t count) {
  for (int64_t i = 0; i + 8 <= count; i += 8)
    _mm256_storeu_ps(values + i,
                     _mm256_cvtph_ps(_mm_loadu_si128(
                         reinterpret_cast<const __m128i *>(bytes + 2 * i))));
}

[[gnu::target("avx,f16c")]] void
storeHalves(uint8_t *bytes, const float *values, int64_t count) {
  for (int64_t i = 0; i + 8 <= count; i += 8)
    _mm_storeu_si128(reinterpret_cast<__m128i *>(bytes + 2 * i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(values + i),
                                     _MM_FROUND_TO_NEAREST_INT));
}
#endif

struct FloatFormat {
  int mantissaBits, minExponent;
  double largest;
};

FloatFormat formatOf(DType type) {
  static constexpr FloatFormat kFormats[] = {
      {3, -6, 448},
      {2, -14, 57344},
      {10, -14, 65504},
      {7, -126, 0x1.fep127},
      {23, -126, 0x1.fffffep127},
      {52, -1022, 0x1.fffffffffffffp1023}};
  return kFormats[static_cast<int>(type) - static_cast<int>(F8E4M3)];
}

float decodeF8(uint8_t bits, DType type) {
  if (type == F8E5M2)
    return std::bit_cast<half>(static_cast<uint16_t>(bits << 8));
  if ((bits & 0x7f) == 0x7f)
    return NAN;
  // As a half, its exponent is 8 too small.
  return std::bit_cast<half>(
             static_cast<uint16_t>((bits & 0x80) << 8 | (bits & 0x7f) << 7)) *
         256.0f;
}

/// `value` must be one that the type holds, or not be finite.
uint64_t encodeExact(double value, DType type) {
  switch (type) {
  case F8E4M3: {
    const uint16_t bits = half(value / 256).bits;
    return (bits >> 8 & 0x80) |
           (std::isfinite(value) ? bits >> 7 & 0x7f : 0x7f);
  }
  case F8E5M2:
    return half(value).bits >> 8;
  case F16:
    return half(value).bits;
  case BF16:
    return bfloat16_t(value).bits;
  case F32:
    return toWord(static_cast<float>(value));
  default:
    return toWord(value);
  }
}

template <typename Real>
Real roundToWhole(Real value, RoundMode mode) {
  switch (mode) {
  case RoundMode::CAST_FLOOR:
    return std::floor(value);
  case RoundMode::CAST_CEIL:
    return std::ceil(value);
  case RoundMode::CAST_ROUND:
    return std::round(value);
  case RoundMode::CAST_TRUNC:
    return std::trunc(value);
  case RoundMode::CAST_ODD: {
    const Real whole = std::trunc(value);
    return whole == value || std::fmod(whole, Real(2)) != 0
               ? whole
               : whole + std::copysign(Real(1), value);
  }
  default:
    return std::rint(value);
  }
}

template <typename Real>
uint64_t roundToFloat(Real value, DType type, RoundMode mode) {
  if (!std::isfinite(value) || value == 0)
    return encodeExact(static_cast<double>(value), type);
  const FloatFormat format = formatOf(type);
  const int unit =
      std::max(std::ilogb(value), format.minExponent) - format.mantissaBits;
  Real rounded =
      std::scalbn(roundToWhole(std::scalbn(value, -unit), mode), unit);
  if (std::abs(rounded) > format.largest) {
    const bool towardZero =
        mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
        mode == (value > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
    rounded = std::copysign(
        static_cast<Real>(towardZero ? format.largest : HUGE_VAL), value);
  }
  return encodeExact(static_cast<double>(rounded), type);
}

template <typename Real>
uint64_t roundToInteger(Real value, DType type, RoundMode mode, bool wraps) {
  if (std::isnan(value))
    return 0;
  value = roundToWhole(value, mode);
  const uint64_t largest =
      ~uint64_t(0) >>
      (64 - (type == I4 ? 4 : 8 * widthOf(type)) + !isUnsigned(type));
  if (!wraps || std::abs(value) >= 0x1p63) {
    if (value >= static_cast<Real>(largest))
      return largest;
    if (isUnsigned(type) ? value < 0 : value < -static_cast<Real>(largest))
      return isUnsigned(type) ? 0 : ~largest;
  }
  return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                   : static_cast<uint64_t>(value);
}

constexpr int64_t kChunk = 256;

template <typename Real>
void convertChunk(uint8_t *to, DType toType, const uint8_t *from,
                  DType fromType, int64_t count, RoundMode mode, bool wraps) {
  float floats[kChunk];
  int64_t words[kChunk];
  if (!isFloat(fromType))
    loadValues(words, from, fromType, count);
  else if (fromType != F64)
    loadValues(floats, from, fromType, count);
  for (int64_t i = 0; i < count; ++i) {
    Real value;
    if (isFloat(fromType))
      value = fromType == F64 ? loadAt<double>(from, i) : floats[i];
    else
      value = fromType == U64
                  ? static_cast<Real>(static_cast<uint64_t>(words[i]))
                  : static_cast<Real>(words[i]);
    if (toType == fromType)
      value = roundToWhole(value, mode);
    words[i] = static_cast<int64_t>(
        isFloat(toType) ? roundToFloat(value, toType, mode)
                        : roundToInteger(value, toType, mode, wraps));
  }
  storeValues(to, words, toType, count);
}

} // namespace

void loadValues(float *values, const uint8_t *bytes, DType type,
                int64_t count) {
  int64_t done = 0;
  switch (type) {
  case F16:
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
      loadHalves(values, bytes, count);
      done = count & ~7;
    }
#endif
    return widen<half>(values + done, bytes + 2 * done, count - done);
  case BF16:
    return widen<bfloat16_t>(values, bytes, count);
  case F32:
    return widen<float>(values, bytes, count);
  case F8E4M3:
  case F8E5M2:
    for (int64_t i = 0; i < count; ++i)
      values[i] = decodeF8(bytes[i], type);
    return;
  default:
    return loadWholes(values, bytes, type, count);
  }
}

void storeValues(uint8_t *bytes, const float *values, DType type,
                 int64_t count) {
  int64_t i = 0;
  if (type == F32) {
    std::memmove(bytes, values, count * sizeof(float));
  } else if (type == F16) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
      storeHalves(bytes, values, count);
      i = count & ~7;
    }
#endif
    for (; i < count; ++i)
      storeAt(bytes, i, half(values[i]));
  } else {
    for (; i < count; ++i) {
      const auto bits = std::bit_cast<uint32_t>(values[i]);
      storeAt(bytes, i,
              static_cast<uint16_t>(std::isnan(values[i])
                                        ? bits >> 16 | 0x40
                                        : (bits + 0x7fff + (bits >> 16 & 1)) >>
                                              16));
    }
  }
}

void saturateFloats(uint8_t *bytes, DType type, int64_t count) {
  const uint16_t infinity = type == F16 ? 0x7c00 : 0x7f80;
  for (int64_t i = 0; i < count && (type == F16 || type == BF16); ++i) {
    const auto bits = loadAt<uint16_t>(bytes, i);
    if ((bits & 0x7fff) >= infinity)
      storeAt<uint16_t>(bytes, i, (bits & 0x7fff) == infinity ? bits - 1 : 0);
  }
}

void loadValues(int64_t *values, const uint8_t *bytes, DType type,
                int64_t count) {
  loadWholes(values, bytes, type, count);
}

void storeValues(uint8_t *bytes, const int64_t *values, DType type,
                 int64_t count) {
  if (type == I4) {
    for (int64_t i = 0; i + 1 < count; i += 2)
      bytes[i / 2] =
          static_cast<uint8_t>((values[i] & 15) | values[i + 1] << 4);
    return;
  }
  withInteger(type, [=]<typename To>(To) {
    for (int64_t i = 0; i < count; ++i)
      storeAt(bytes, i, static_cast<To>(values[i]));
  });
}

void convert(void *to, DType toType, const void *from, DType fromType,
             int64_t count, RoundMode mode, bool wraps) {
  auto bytesOf = [](DType type, int64_t elements) {
    return type == I4 ? elements / 2 : elements * widthOf(type);
  };
  const bool roundsOnce = fromType == F32 || widthOf(fromType) <= 2 ||
                          (fromType == I32 && toType == F32);
  const bool throughFloat = mode <= RoundMode::CAST_RINT &&
                            toType != fromType && toType >= F16 &&
                            toType <= F32 && roundsOnce;
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t size = std::min(kChunk, count - done);
    const uint8_t *source =
        static_cast<const uint8_t *>(from) + bytesOf(fromType, done);
    uint8_t *target = static_cast<uint8_t *>(to) + bytesOf(toType, done);
    if (throughFloat) {
      float floats[kChunk];
      loadValues(floats, source, fromType, size);
      storeValues(target, floats, toType, size);
    } else if (fromType == I64 || fromType == U64) {
      convertChunk<long double>(target, toType, source, fromType, size, mode,
                                wraps);
    } else {
      convertChunk<double>(target, toType, source, fromType, size, mode, wraps);
    }
  }
}

double toDouble(uint64_t word, DType type) {
  double value = fromWord<double>(word);
  if (type != F64)
    convert(&value, F64, &word, type, 1);
  return value;
}

bool isNan(const uint8_t *element, DType type) {
  if (type == F16 || type == BF16)
    return (loadAt<uint16_t>(element, 0) & 0x7fff) >
           (type == F16 ? 0x7c00 : 0x7f80);
  return type == F32 ? std::isnan(loadAt<float>(element, 0))
                     : type == F64 && std::isnan(loadAt<double>(element, 0));
}

} // namespace tilewright::sim
