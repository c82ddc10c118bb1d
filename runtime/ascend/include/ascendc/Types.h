// Element types, and the vocabulary that every part of the API shares.

#pragma once

#include "tilewright/sim/Entry.h"
#include "tilewright/sim/Float16.h"

namespace tilewright::sim {

/// Where the user's code makes a call.
struct Site {
  const char *file = "";
  int line = 0;
};

/// The last parameter of every call that can fault. As a reference it takes the
/// fewest instructions at each call.
#define TILEWRIGHT_SITE                                                        \
  const ::tilewright::sim::Site &site = {__builtin_FILE(), __builtin_LINE()}

/// A parameter of an instruction. It is wider than the hardware's field, so
/// that a value which would be cut short on a device is reported.
using Field = int64_t;

enum class DType : uint8_t {
  I4,
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  I64,
  U64,
  F8E4M3,
  F8E5M2,
  F16,
  BF16,
  F32,
  F64,
  Bool,
  Other,
};

enum class Memory : uint8_t { UB, L1, L0A, L0B, L0C, BT, FB, GM, None };

/// `half` and `bfloat16_t`. Arithmetic happens in float.
template <int MantissaBits>
struct Float16 {
  uint16_t bits;

  Float16() = default;
  template <typename T, typename = decltype(static_cast<double>(T()))>
  constexpr Float16(T value)
      : bits(narrowToFloat16(
            __builtin_bit_cast(uint64_t, static_cast<double>(value)),
            MantissaBits)) {}

  constexpr operator float() const {
    return __builtin_bit_cast(float, widenFloat16(bits, MantissaBits));
  }
  constexpr float ToFloat() const { return *this; }
  constexpr Float16 operator-() const { return -ToFloat(); }
  constexpr Float16 &operator+=(float other) {
    return *this = ToFloat() + other;
  }
  constexpr Float16 &operator-=(float other) {
    return *this = ToFloat() - other;
  }
  constexpr Float16 &operator*=(float other) {
    return *this = ToFloat() * other;
  }
  constexpr Float16 &operator/=(float other) {
    return *this = ToFloat() / other;
  }
};

/// A type that kernels store and convert, but do no scalar arithmetic on.
template <DType Type, int Variant = 0>
struct Opaque {
  uint8_t bits;
};

template <typename T>
inline constexpr DType kTypeOf = DType::Other;
template <typename T>
inline constexpr DType kTypeOf<const T> = kTypeOf<T>;
template <DType Type, int Variant>
inline constexpr DType kTypeOf<Opaque<Type, Variant>> = Type;
#define TILEWRIGHT_TYPE(T, Name)                                               \
  template <>                                                                  \
  inline constexpr DType kTypeOf<T> = DType::Name
TILEWRIGHT_TYPE(bool, Bool);
TILEWRIGHT_TYPE(char, I8);
TILEWRIGHT_TYPE(int8_t, I8);
TILEWRIGHT_TYPE(uint8_t, U8);
TILEWRIGHT_TYPE(int16_t, I16);
TILEWRIGHT_TYPE(uint16_t, U16);
TILEWRIGHT_TYPE(int32_t, I32);
TILEWRIGHT_TYPE(uint32_t, U32);
TILEWRIGHT_TYPE(long, I64);
TILEWRIGHT_TYPE(unsigned long, U64);
TILEWRIGHT_TYPE(long long, I64);
TILEWRIGHT_TYPE(unsigned long long, U64);
TILEWRIGHT_TYPE(Float16<10>, F16);
TILEWRIGHT_TYPE(Float16<7>, BF16);
TILEWRIGHT_TYPE(float, F32);
TILEWRIGHT_TYPE(double, F64);
#undef TILEWRIGHT_TYPE

template <typename T>
inline constexpr int kBitsOf = kTypeOf<T> == DType::I4 ? 4 : 8 * sizeof(T);

template <typename T>
TILEWRIGHT_INLINE uint64_t toWord(T value) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  uint64_t word = 0;
  __builtin_memcpy(&word, &value, sizeof(T));
  return word;
}
using entry::fromWord;

template <typename T>
struct Identity {
  using Type = T;
};
/// Keeps a scalar parameter out of template deduction.
template <typename T>
using Same = typename Identity<T>::Type;

/// Ends the launch: the simulator lacks `what`.
[[noreturn]] void unsupported(const char *what, Site site);

} // namespace tilewright::sim

using half = tilewright::sim::Float16<10>;
using bfloat16_t = tilewright::sim::Float16<7>;
using fp8_e4m3fn_t = tilewright::sim::Opaque<tilewright::sim::DType::F8E4M3>;
using fp8_e5m2_t = tilewright::sim::Opaque<tilewright::sim::DType::F8E5M2>;
using fp8_e8m0_t = tilewright::sim::Opaque<tilewright::sim::DType::Other, 0>;
using hifloat8_t = tilewright::sim::Opaque<tilewright::sim::DType::Other, 1>;

enum pipe_t {
  PIPE_S,
  PIPE_V,
  PIPE_M,
  PIPE_MTE1,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_FIX,
  PIPE_ALL
};

namespace AscendC {

namespace sim = ::tilewright::sim;

using int4b_t = sim::Opaque<sim::DType::I4>;

enum class TPosition : uint8_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX,
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, GM, MAX };

constexpr Hardware GetPhyType(TPosition position) {
  switch (position) {
  case TPosition::GM:
  case TPosition::CO2:
    return Hardware::GM;
  case TPosition::A1:
  case TPosition::B1:
  case TPosition::C1:
  case TPosition::SPM:
  case TPosition::TSCM:
    return Hardware::L1;
  case TPosition::A2:
    return Hardware::L0A;
  case TPosition::B2:
    return Hardware::L0B;
  case TPosition::CO1:
    return Hardware::L0C;
  case TPosition::C2:
    return Hardware::BIAS;
  case TPosition::C2PIPE2GM:
  case TPosition::C2PIPE2LOCAL:
    return Hardware::FIXBUF;
  default:
    return Hardware::UB;
  }
}

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
};

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr int32_t CUBE_MAX_SIZE = 256;
inline constexpr int32_t DEFAULT_C0_SIZE = 32;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr int32_t K_MAX_DIM = 8;
inline constexpr int32_t K_MAX_SHAPE_DIM = 8;

} // namespace AscendC
