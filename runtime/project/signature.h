// Describes a kernel to the programs that launch it.

#pragma once

#include "float16.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace tilewright_project {

enum class DType {
#define TILEWRIGHT_DTYPE(Id, ...) Id,
#include "dtypes.def"
};

struct DTypeInfo {
  enum Kind { Boolean, Signed, Unsigned, Float };

  const char *name;
  Kind kind;
  int bits, fractionBits;
  const char *npyCode;
};

inline const DTypeInfo &infoOf(DType dtype) {
  static constexpr DTypeInfo kRows[] = {
#define TILEWRIGHT_DTYPE(Id, ir, numpy, Kind, bits, Semantics, fraction,       \
                         ComputedIn, npy, ...)                                 \
  {ir, DTypeInfo::Kind, bits, fraction, npy},
#include "dtypes.def"
  };
  return kRows[static_cast<int>(dtype)];
}

/// The group of the arrays that were compiled to overlap each other in any way.
constexpr int kMayOverlap = -1;

struct Parameter {
  const char *name;
  DType dtype;
  bool isArray;
  bool isWritten;
  /// The kernel was compiled on the promise that arrays of different groups do
  /// not overlap, and that those of one group do only if they start together.
  int group;
};

/// An array in device memory, or a scalar in the low bytes of `bits`.
struct Value {
  void *data = nullptr;
  size_t bytes = 0;
  uint64_t bits = 0;
};

/// An element that an array lacks.
struct Overrun {
  /// Negative if there is none.
  int parameter = -1;
  double element = 0;
};

/// A size or a stride of the array that is parameter number `array`.
struct Axis {
  size_t array;
  int64_t index;
  bool isStride;
};

struct Signature {
  std::vector<Parameter> parameters;
  /// What the parameters after the kernel's own stand for, up to the grid's.
  std::vector<Axis> axes;
  /// Whether the last two are the block counts along axes 1 and 2 of the grid.
  bool takesGrid;
  int64_t workspaceBytesPerBlock;
  int (*launch)(uint32_t blocks, void *stream, const Value *arguments,
                void *workspace);
  Overrun (*findOverrun)(const Value *arguments, int32_t blocks);
};

template <typename To, typename From>
To fromBits(From bits) {
  To value;
  std::memcpy(static_cast<void *>(&value), &bits, sizeof value);
  return value;
}

inline bool isFloat(DType dtype) {
  return infoOf(dtype).kind == DTypeInfo::Float;
}

inline size_t sizeOf(DType dtype) { return (infoOf(dtype).bits + 7) / 8; }

inline bool fits(DType dtype, int64_t value) {
  int64_t top = value >> (infoOf(dtype).bits - 1);
  return top == 0 || top == (infoOf(dtype).kind == DTypeInfo::Signed ? -1 : 1);
}

/// An 8-bit float is the top of an f16, at this scale if its exponent is short.
constexpr double kE4M3Scale = 256;

inline uint64_t encodeFloat8(DType dtype, double value) {
  bool isE4M3 = dtype == DType::F8E4M3FN;
  int fraction = infoOf(dtype).fractionBits, sign = std::signbit(value) << 7;
  if (std::isnan(value))
    return sign | 0x7f;
  // One step past the largest number is NaN or the infinity.
  double size = std::fmin(std::fabs(value), isE4M3 ? 480 : 65536);
  size /= isE4M3 ? kE4M3Scale : 1;
  int exponent = std::ilogb(std::fmax(size, 0x1p-14));
  long steps = std::lrint(std::ldexp(size, fraction - exponent));
  return sign | (steps + ((exponent + 14) << fraction));
}

/// The bits of the nearest value of a float type.
inline uint64_t encodeFloat(DType dtype, double value) {
  if (dtype == DType::F64)
    return fromBits<uint64_t>(value);
  if (dtype == DType::F32)
    return fromBits<uint32_t>(static_cast<float>(value));
  if (sizeOf(dtype) == 1)
    return encodeFloat8(dtype, value);
  return tilewright::sim::narrowToFloat16(fromBits<uint64_t>(value),
                                          infoOf(dtype).fractionBits);
}

inline double decodeFloat(DType dtype, uint64_t bits) {
  if (dtype == DType::F64)
    return fromBits<double>(bits);
  if (dtype == DType::F32)
    return fromBits<float>(bits);
  if (dtype == DType::F8E5M2)
    return decodeFloat(DType::F16, bits << 8);
  if (dtype == DType::F8E4M3FN)
    return (bits & 0x7f) == 0x7f
               ? NAN
               : decodeFloat(DType::F16, (bits & 0x80) << 8 | (bits & 0x7f)
                                                                  << 7) *
                     kE4M3Scale;
  return fromBits<float>(
      tilewright::sim::widenFloat16(bits, infoOf(dtype).fractionBits));
}

} // namespace tilewright_project
