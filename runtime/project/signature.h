// Describes a kernel to the programs that launch it.

#pragma once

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

struct Signature {
  std::vector<Parameter> parameters;
  /// Whether the last two are the block counts along axes 1 and 2 of the grid.
  bool takesGrid;
  int64_t workspaceBytesPerBlock;
  int (*launch)(uint32_t blocks, void *stream, const Value *arguments,
                void *workspace);
  Overrun (*findOverrun)(const Value *arguments, int64_t blocks);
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

/// The fields of f16 or bf16.
struct NarrowFloat {
  explicit NarrowFloat(DType dtype)
      : fractionBits(infoOf(dtype).fractionBits),
        leastExponent(2 - (1 << (14 - fractionBits))),
        infinity(0x7FFF >> fractionBits << fractionBits) {}

  int fractionBits, leastExponent, infinity;
};

/// The bits of the nearest value of a float type.
inline uint64_t encodeFloat(DType dtype, double value) {
  if (dtype == DType::F64)
    return fromBits<uint64_t>(value);
  if (dtype == DType::F32)
    return fromBits<uint32_t>(static_cast<float>(value));
  NarrowFloat format(dtype);
  uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value))
    return 0x7FFF;
  if (std::isinf(value))
    return sign | format.infinity;
  int exponent = value == 0 ? format.leastExponent : std::ilogb(value);
  if (exponent < format.leastExponent)
    exponent = format.leastExponent;
  // The leading one adds to the exponent's field, and so does a carry.
  double steps = std::ldexp(std::fabs(value), format.fractionBits - exponent);
  int bits = ((exponent - format.leastExponent) << format.fractionBits) +
             static_cast<int>(std::nearbyint(steps));
  return sign | (bits < format.infinity ? bits : format.infinity);
}

inline double decodeFloat(DType dtype, uint64_t bits) {
  if (dtype == DType::F64)
    return fromBits<double>(bits);
  if (dtype == DType::F32)
    return fromBits<float>(bits);
  NarrowFloat format(dtype);
  int magnitude = bits & 0x7FFF;
  if (magnitude > format.infinity)
    return NAN;
  int field = magnitude >> format.fractionBits;
  int above = field ? field - 1 : 0;
  double value =
      magnitude == format.infinity
          ? INFINITY
          : std::ldexp(magnitude - (above << format.fractionBits),
                       format.leastExponent + above - format.fractionBits);
  return bits & 0x8000 ? -value : value;
}

} // namespace tilewright_project
